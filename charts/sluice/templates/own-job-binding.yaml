{{- /*
The binding of Flink's service account is annotated to be kept, so Helm leaves it when it is no longer rendered. In
Sluice's own namespace it lets a job act as Sluice. Once no job needs it, this hook of the same name deletes it: Helm
deletes the old object before it creates a hook, and the hook afterwards.
*/}}
{{- if eq (include "sluice.ownJobBinding" .) "unused" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ quote .Values.rbac.jobRoleBinding.name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ quote .Values.rbac.jobRole.name }}
{{- end }}

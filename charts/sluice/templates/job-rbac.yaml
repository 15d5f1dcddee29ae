{{- /*
Running JobManagers need these, so they outlive the release. Sluice's own namespace gets none unless it is listed:
an account that may start pods there can act as Sluice.
*/}}
{{- $rbac := .Values.rbac }}
{{- $account := .Values.jobServiceAccount }}
{{- range $namespace := .Values.watchNamespaces }}
{{- if $account.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $account.name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
  annotations: {{- merge (include "sluice.keep" $ | fromYaml) $account.annotations | toYaml | nindent 4 }}
{{- end }}
{{- if and $rbac.create $rbac.jobRole.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $rbac.jobRole.name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
  annotations: {{- include "sluice.keep" $ | nindent 4 }}
rules: {{- include "sluice.jobRules" $ | nindent 2 }}
{{- end }}
{{- if and $rbac.create $rbac.jobRoleBinding.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ quote $rbac.jobRoleBinding.name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
  annotations: {{- include "sluice.keep" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ quote $rbac.jobRole.name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $account.name }}
    namespace: {{ quote $namespace }}
{{- end }}
{{- end }}

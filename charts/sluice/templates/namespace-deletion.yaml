{{- /*
Kubernetes deletes all that a namespace holds at once, Sluice's Role and RoleBinding included, and Sluice could then
not remove its finalizers. These policies refuse that one deletion while Flink resources remain, and Kubernetes tries
again later. Unlike a finalizer, they leave nothing behind that only a running Sluice could remove.

A policy has one kind of parameter, and is passed over in a namespace that has none of that kind.
*/}}
{{- if and .Values.watchNamespaces .Values.reconciler.enabled .Values.rbac.create }}
{{- $fullname := include "sluice.fullname" . }}
{{- /* An upgrade that drops a namespace deletes those rights by name, so it must wait too. */}}
{{- $installed := lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" (printf "%s-awaits-flinkdeployments" $fullname) }}
{{- range $selector := dig "spec" "matchConstraints" "namespaceSelector" "matchExpressions" list $installed }}
{{- range $namespace := $selector.values }}
{{- if not (has $namespace $.Values.watchNamespaces) }}
{{- $phase := dig "status" "phase" "" (lookup "v1" "Namespace" "" $namespace) }}
{{- if and (eq $phase "Terminating") (lookup "rbac.authorization.k8s.io/v1" "RoleBinding" $namespace (printf "%s-watched" $fullname)) }}
{{- fail (printf "The namespace %s is still being deleted, and needs Sluice for that. Keep it in watchNamespaces until it is gone." $namespace) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $kind := list "FlinkDeployment" "FlinkSessionJob" "FlinkStateSnapshot" }}
{{- $name := printf "%s-awaits-%ss" $fullname (lower $kind) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  # Without the CRD there is nothing to wait for.
  failurePolicy: Ignore
  paramKind: {apiVersion: flink.apache.org/v1beta1, kind: {{ $kind }}}
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson $.Values.watchNamespaces }}}
    resourceRules:
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings]
        operations: [DELETE]
  matchConditions:
    # Kubernetes empties a namespace by collections. Helm and people delete by name, which is never refused.
    - name: deletes-a-collection
      expression: request.?name.orValue('') == ''
    - name: holds-the-rights-of-sluice
      expression: oldObject.metadata.name == '{{ $fullname }}-watched'
  validations:
    - expression: namespaceObject.status.phase != 'Terminating'
      reason: Forbidden
      message: Sluice keeps its rights in the namespace until the last {{ $kind }} is gone
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
{{- end }}
{{- end }}

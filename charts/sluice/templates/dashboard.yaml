{{- /* The value is absent after an upgrade with --reuse-values from a chart that lacked it. */}}
{{- $values := .Values.metrics.dashboard | default dict }}
{{- if $values.create }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sluice.fullname" . }}-dashboard
  namespace: {{ $values.namespace | default .Release.Namespace | quote }}
  labels: {{- merge (include "sluice.labels" . | fromYaml) ($values.labels | default (dict "grafana_dashboard" "1")) | toYaml | nindent 4 }}
  {{- with $values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  sluice.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}

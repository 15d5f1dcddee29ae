{{- /* The value is absent after an upgrade with --reuse-values from a chart that lacked it. */}}
{{- $values := .Values.metrics.prometheusRule | default dict }}
{{- if $values.create }}
{{- $file := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $fullname := include "sluice.fullname" . }}
{{- $leases := list $fullname }}
{{- range .Values.shards }}
{{- $leases = append $leases (printf "%s-shard-%s" $fullname .name) }}
{{- end }}
{{- $all := .Values.reconciler.enabled | ternary $file.forResources list }}
{{- $reconciles := .Values.reconciler.enabled | ternary $file.reconciles "" }}
{{- range $leases }}
{{- $all = append $all (toJson $file.forEachLease | replace "LEASE" . | replace "RECONCILES" $reconciles | fromJson) }}
{{- end }}
{{- $all = concat $all $file.forAdmission }}
{{- $names := list }}
{{- $rules := list }}
{{- range $all }}
{{- $names = append $names .alert }}
{{- $_ := set .annotations "runbook_url" (printf "%s#%s" ($values.runbookURL | default "docs/guides/runbook.md") (lower .alert)) }}
{{- if not (has .alert ($values.disabled | default list)) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
{{- range $file.forResources }}
{{- $names = append $names .alert }}
{{- end }}
{{- range $values.disabled }}
{{- if not (has . $names) }}
{{- fail (printf "metrics.prometheusRule.disabled: there is no alert %q, only %s" . (uniq $names | join ", ")) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $fullname }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "sluice.labels" . | fromYaml) ($values.labels | default dict) | toYaml | nindent 4 }}
spec:
  groups:
    - name: sluice
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}

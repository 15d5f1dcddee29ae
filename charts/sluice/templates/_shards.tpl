{{/* Refuses a list of shards with which no pod of any shard would start. */}}
{{- define "sluice.checkShards" }}
{{- $word := `[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?` }}
{{- $key := printf `([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?%s` $word }}
{{- $value := printf `\s*(%s)?\s*` $word }}
{{- $test := printf `\s*(==?|!=)%s|\s*[<>]\s*\d+|\s+(in|notin)\s*\(%s(,%s)*\)` $value $value $value }}
{{- $requirement := printf `\s*(!\s*%s|%s(%s)?)\s*` $key $key $test }}
{{- $names := list "default" }}
{{- range .Values.shards }}
{{- if has .name $names }}
{{- fail (printf "shards: the name %q is taken" .name) }}
{{- end }}
{{- $names = append $names .name }}
{{- if not (regexMatch (printf `^%s(,%s)*$` $requirement $requirement) .selector) }}
{{- fail (printf "shards: %q is not a label selector, such as team=payments or \"tier in (batch, test)\"" .selector) }}
{{- end }}
{{- end }}
{{- end }}

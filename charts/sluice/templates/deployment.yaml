{{- $name := include "sluice.fullname" . }}
{{- $pod := .Values.operatorPod }}
{{- $ownerKinds := list }}
{{- range .Values.ownerKinds }}
{{- $ownerKinds = list .kind .group | compact | join "." | append $ownerKinds }}
{{- end }}
{{- /* An upgrade that reuses the values of an older chart has no tls. */}}
{{- $tls := .Values.tls | default dict }}
{{- $restTLS := and $tls.create .Values.reconciler.enabled }}
{{- /* The API server is in no mesh, so Istio's STRICT mode would refuse its calls. Without Istio this does nothing. */}}
{{- $mesh := dict "traffic.sidecar.istio.io/excludeInboundPorts" (toString .Values.webhook.port) }}
{{- /* Sluice reads its settings at start, so a change to them has to replace the pods. */}}
{{- $checksum := list .Values.artifacts .Values.defaultConfiguration | toJson | sha256sum }}
{{- if and .Values.shards (not .Values.reconciler.enabled) }}
{{- fail "shards: gate-only mode has no reconciler to divide" }}
{{- end }}
{{- include "sluice.checkShards" . }}
{{- /* The first Deployment is the default shard. Only its pods are behind the webhooks' Service. */}}
{{- range $shard := prepend (.Values.shards | default list) dict }}
{{- with $ }}
{{- $selector := include "sluice.selector" . | fromYaml }}
{{- with $shard.name }}
{{- $selector = merge (dict "app.kubernetes.io/component" "shard" "sluice.dev/shard" .) $selector }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}{{ with $shard.name }}-shard-{{ . }}{{ end }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  replicas: {{ dig "replicas" .Values.replicas $shard }}
  strategy:
    type: {{ .Values.strategy.type }}
    {{- if eq .Values.strategy.type "RollingUpdate" }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $selector (include "sluice.labels" . | fromYaml) $pod.labels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" $checksum) $pod.annotations $mesh | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "sluice.serviceAccount" . | quote }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      {{- include "sluice.podSettings" . | nindent 6 }}
      {{- with $pod.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with $pod.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with $pod.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: sluice
          {{- include "sluice.containerSettings" . | nindent 10 }}
          command: [/sluice, serve]
          args:
            - --namespace={{ .Release.Namespace }}
            {{- with .Values.watchNamespaces }}
            - --watch-namespaces={{ join "," . }}
            {{- end }}
            - --reconciler={{ .Values.reconciler.enabled }}
            {{- with .Values.reconciler.takeoverNamespaces }}
            - --takeover-namespaces={{ join "," . }}
            {{- end }}
            {{- range .Values.shards }}
            - {{ printf "--shards=%s=%s" .name .selector | quote }}
            {{- end }}
            {{- with $shard.name }}
            - --shard={{ . }}
            {{- end }}
            {{- if .Values.rbac.create }}
            - --job-cluster-role={{ $name }}-job
            {{- end }}
            - --service={{ $name }}
            - --webhook-configuration={{ $name }}
            - --webhook-port={{ .Values.webhook.port }}
            - --health-address=:{{ .Values.operatorHealth.port }}
            - --metrics-address=:{{ .Values.metrics.port }}
            - --defaults=/etc/sluice/defaults
            - --artifacts=/etc/sluice/artifacts/artifacts.yaml
            - --owner-kinds={{ join "," $ownerKinds }}
            {{- if $restTLS }}
            - --rest-tls-dir=/etc/sluice/rest-tls
            - --rest-tls-password-file=/etc/sluice/rest-tls-password/password
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --certs-mode={{ .Values.certs.mode }}
            - --certs-secret={{ include "sluice.certSecret" . }}
            {{- if eq .Values.certs.mode "cert-manager" }}
            - --certs-certificate={{ $name }}
            {{- else }}
            - --certs-lifetime={{ .Values.certs.lifetime }}
            {{- end }}
          {{- if or .Values.extraCAConfigMap $pod.env }}
          env:
            {{- if .Values.extraCAConfigMap }}
            # Go reads this directory besides the image's bundle.
            - {name: SSL_CERT_DIR, value: /etc/sluice/ca}
            {{- end }}
            {{- with $pod.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          {{- with $pod.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            - {name: health, containerPort: {{ .Values.operatorHealth.port }}}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: defaults, mountPath: /etc/sluice/defaults, readOnly: true}
            - {name: artifacts, mountPath: /etc/sluice/artifacts, readOnly: true}
            {{- if .Values.extraCAConfigMap }}
            - {name: extra-ca, mountPath: /etc/sluice/ca, readOnly: true}
            {{- end }}
            {{- if $restTLS }}
            - {name: rest-tls, mountPath: /etc/sluice/rest-tls, readOnly: true}
            - {name: rest-tls-password, mountPath: /etc/sluice/rest-tls-password, readOnly: true}
            {{- end }}
            {{- with and .Values.operatorVolumeMounts.create .Values.operatorVolumeMounts.data }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: defaults
          configMap: {name: {{ $name }}-defaults}
        - name: artifacts
          configMap: {name: {{ $name }}-artifacts}
        {{- with .Values.extraCAConfigMap }}
        - name: extra-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- if $restTLS }}
        # Both are optional, so that admission does not wait for them. The password is a file, so that it can change too.
        - name: rest-tls
          secret: {secretName: {{ $tls.secretName | default "flink-operator-cert" | quote }}, optional: true}
        - name: rest-tls-password
          secret:
            secretName: {{ ($tls.secretKeyRef).name | default "operator-certificate-password" | quote }}
            items: [{key: {{ ($tls.secretKeyRef).key | default "password" | quote }}, path: password}]
            optional: true
        {{- end }}
        {{- with and .Values.operatorVolumes.create .Values.operatorVolumes.data }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}

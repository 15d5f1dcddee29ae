# Every optional branch of the templates but a user's issuer.
image: {digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
imagePullSecrets: [{name: registry}]
watchNamespaces: [etl, "2024"]
webhook: {failurePolicy: Ignore, annotations: {a: b}, serviceLabels: {a: b}}
certs: {mode: cert-manager}
tls: {create: true}
artifacts:
  allow:
    - https://nexus.example/
    - {prefix: "s3://jars/", namespaces: [etl], secretName: jars}
  s3: {pathStyle: true}
extraCAConfigMap: corporate-roots
ownerKinds:
  - {kind: Pod, resource: pods}
  - {group: argoproj.io, kind: Workflow, resource: workflows}
defaultConfiguration:
  append: true
  config.yaml: |
    note: "{{ kept }}"
operatorServiceAccount: {annotations: {a: b}}
jobServiceAccount: {annotations: {a: b}}
operatorPod:
  env: [{name: HTTPS_PROXY, value: "http://proxy.example:3128"}]
  envFrom: [{secretRef: {name: cloud}}]
  annotations: {a: b}
  labels: {a: b}
  nodeSelector: {pool: system}
  affinity: {podAntiAffinity: {}}
  tolerations: [{operator: Exists}]
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]
  priorityClassName: system-cluster-critical
operatorVolumes: {create: true, data: [{name: extra, emptyDir: {}}]}
operatorVolumeMounts: {create: true, data: [{name: extra, mountPath: /extra}]}
shutdownDelaySeconds: 20
metrics:
  serviceMonitor: {create: true, labels: {release: prometheus}}
  prometheusRule: {create: true, labels: {release: prometheus}, disabled: [SluicePolicyInvalid]}
  dashboard: {create: true, namespace: grafana, labels: {dashboard: "true"}, annotations: {grafana_folder: Flink}}

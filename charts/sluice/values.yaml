# Values that the Apache operator's chart also has keep their names and meaning.

image:
  # No image is hosted. This is the name that `make image` gives; `make push` sends it to your registry.
  repository: localhost/sluice
  # The chart's appVersion when empty.
  tag: ""
  # Used instead of the tag when set.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
strategy:
  type: RollingUpdate
podDisruptionBudget:
  create: true

# The namespaces that Sluice guards and has rights in. Empty means all.
watchNamespaces: []

reconciler:
  # False is gate-only mode: webhooks beside the Apache operator, on its CRDs.
  enabled: true
  # Namespaces in which resources that the Apache operator has run are adopted, with no label on each.
  takeoverNamespaces: []
crds:
  # Install and upgrade the CRDs with the release. In gate-only mode, only that of FlinkPolicy.
  create: true

webhook:
  # What happens to a Flink resource while Sluice cannot be reached: Fail or Ignore.
  failurePolicy: Fail
  port: 9443
  # Added to both webhook configurations.
  annotations: {}
  serviceLabels: {}

certs:
  # self-managed or cert-manager.
  mode: self-managed
  # How long a self-managed CA is valid. It is replaced after two thirds of that.
  lifetime: 8760h
  certManager:
    # Your own issuer: {name, kind, group}. When empty, the chart makes a CA of its own.
    issuerRef: {}
    duration: 2160h

artifacts:
  # Where jars may come from, besides public http(s) addresses and local://.
  #   - https://nexus.corp.example/repository/flink/
  #   - {prefix: "s3://team-a-jars/", namespaces: [team-a], secretName: team-a-s3}
  allow: []
  # {endpoint, region, pathStyle}
  s3: {}
  # {endpoint}, where it is not the public cloud's.
  gcs: {}
  azure: {}

# A ConfigMap in the release's namespace with PEM certificates to trust, besides the public roots, when fetching jars.
extraCAConfigMap: ""

# What the annotation sluice.dev/owner may name. Sluice gets the right to read each.
ownerKinds:
  - {group: "", kind: Pod, resource: pods}
  - {group: batch, kind: Job, resource: jobs}
  - {group: batch, kind: CronJob, resource: cronjobs}
  - {group: "", kind: ConfigMap, resource: configmaps}

# Defaults for every Flink cluster, as text under the keys flink-conf.yaml or config.yaml, log4j-console.properties
# and logback-console.xml.
defaultConfiguration:
  # False mounts your own ConfigMap, named as the Deployment with "-defaults" added.
  create: true

rbac:
  create: true
  # Add the Flink resources to Kubernetes' roles view, edit and admin.
  aggregate: true
  jobRole:
    create: true
    name: flink
  jobRoleBinding:
    create: true
    name: flink-role-binding
operatorServiceAccount:
  create: true
  # The Deployment's name when empty.
  name: ""
  annotations: {}
# For Flink's pods: made in each of watchNamespaces, and nowhere else. It outlives the release.
jobServiceAccount:
  create: true
  name: flink
  annotations: {}

operatorPod:
  # The requests cover a few hundred jobs, and the limit 10,000: see docs/performance.md.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  env: []
  envFrom: []
  annotations: {}
  labels: {}
  nodeSelector: {}
  affinity: {}
  tolerations: []
  # When empty, replicas prefer different nodes and zones.
  topologySpreadConstraints: []
  priorityClassName: ""
# The image's own user, 9999, applies unless one is set here or by the platform.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
operatorSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
operatorVolumes:
  create: false
  data: []
operatorVolumeMounts:
  create: false
  data: []

# How long a stopping pod goes on answering while it is taken out of the Service.
shutdownDelaySeconds: 5
logLevel: info

operatorHealth:
  port: 8085
metrics:
  port: 8080
  # Needs the Prometheus operator's CRDs.
  serviceMonitor:
    create: false
    labels: {}
    interval: 30s

nameOverride: ""
fullnameOverride: ""

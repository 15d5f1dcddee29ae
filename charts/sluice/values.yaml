# Values that the Apache operator's chart also has keep their names and meaning.
# `make generate` copies the comment above each value to docs/reference/chart-values.md.

image:
  # No image is hosted. This is the name that `make image` gives it. `make push` sends it to your registry.
  repository: localhost/sluice
  # The image's tag. If empty, it is the chart's `appVersion`.
  tag: ""
  # The image's digest. If set, it is used instead of the tag.
  digest: ""
  # When to pull the image: `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
# Secrets for pulling the image, each as `{name}`.
imagePullSecrets: []

# The number of pods. All answer admission requests, and one reconciles.
replicas: 2
strategy:
  # How an upgrade replaces the pods: `RollingUpdate` or `Recreate`.
  type: RollingUpdate
podDisruptionBudget:
  # Creates a PodDisruptionBudget for the pods.
  create: true

# The namespaces that Sluice serves and has rights in. Each gets the service account and role for Flink's pods.
# If empty, Sluice serves all namespaces.
watchNamespaces: []

reconciler:
  # `false` is gate-only mode, in which the Apache operator runs the resources and provides their CRDs.
  enabled: true
  # Namespaces in which Sluice takes over the resources that the Apache operator has run, with no label on each.
  takeoverNamespaces: []
# More reconcilers, each as `{name, selector, replicas}`. A resource belongs to the first whose label selector matches,
# or else to the default shard: see docs/guides/shards.md.
shards: []
crds:
  # Installs and upgrades the CRDs with the release. In gate-only mode, that is only the CRD of FlinkPolicy.
  create: true
  # Lets an upgrade replace the Apache operator's CRD of FlinkBlueGreenDeployment, with Helm's `--take-ownership`.
  # Otherwise a release that already has the other Flink CRDs leaves that one alone, and runs no such resource.
  replaceBlueGreen: false

webhook:
  # While Sluice is down, `Fail` refuses Flink resources, and `Ignore` admits them unchecked.
  failurePolicy: Fail
  # The port on which the pods serve the webhooks.
  port: 9443
  # Annotations for both webhook configurations.
  annotations: {}
  # Labels for the webhooks' Service.
  serviceLabels: {}

certs:
  # Who issues the webhooks' certificate: `self-managed` or `cert-manager`.
  mode: self-managed
  # How long a self-managed CA is valid. Sluice replaces it after two thirds of that time.
  lifetime: 8760h
  certManager:
    # Your own issuer, as `{name, kind, group}`. If empty, the chart creates a CA of its own.
    issuerRef: {}
    # How long a certificate from cert-manager is valid.
    duration: 2160h

tls:
  # Gives Sluice the certificates to reach JobManagers that serve their REST API over TLS. It creates no Secret.
  create: false
  # The Secret in the release's namespace that holds them, as PEM, JKS or PKCS #12.
  secretName: flink-operator-cert
  # Where the password of JKS and PKCS #12 stores is, as `{name, key}` of a Secret. PEM needs none.
  secretKeyRef: {name: operator-certificate-password, key: password}

artifacts:
  # Private hosts and buckets that jars may come from. An entry is a URL prefix, such as
  # `https://nexus.corp.example/repository/flink/`, or has the form
  # `{prefix: "s3://team-a-jars/", namespaces: [team-a], secretName: team-a-s3}`.
  allow: []
  # How to reach S3 or a compatible store, as `{endpoint, region, pathStyle}`.
  s3: {}
  # Another address for Google Cloud Storage, as `{endpoint}`.
  gcs: {}
  # Another address for Azure Blob Storage, as `{endpoint}`.
  azure: {}

# A ConfigMap in the release's namespace with PEM certificates. When Sluice fetches jars, it trusts them besides
# the public roots.
extraCAConfigMap: ""

# The kinds that the annotation `sluice.dev/owner` may name. Sluice gets the right to read each.
ownerKinds:
  - {group: "", kind: Pod, resource: pods}
  - {group: batch, kind: Job, resource: jobs}
  - {group: batch, kind: CronJob, resource: cronjobs}
  - {group: "", kind: ConfigMap, resource: configmaps}

# Defaults for every Flink cluster, as text under the keys `flink-conf.yaml` or `config.yaml`,
# `log4j-console.properties` and `logback-console.xml`. With `create: false`, the chart mounts a ConfigMap of your own
# instead, whose name is that of the Deployment with `-defaults` added.
defaultConfiguration:
  create: true
  # Appends your `log4j-console.properties` to the chart's `files/log4j-console.properties`. With `false`, yours is the
  # whole file. Sluice's defaults for Flink's keys apply either way.
  append: true

rbac:
  # Creates the roles and their bindings.
  create: true
  # Adds the Flink resources to Kubernetes' roles `view`, `edit` and `admin`.
  aggregate: true
  # The Role for Flink's pods, in each of `watchNamespaces`.
  jobRole:
    create: true
    name: flink
  # The binding of that Role to the service account of Flink's pods.
  jobRoleBinding:
    create: true
    name: flink-role-binding
# Sluice's own service account. If its name is empty, it has that of the Deployment.
operatorServiceAccount:
  create: true
  name: ""
  annotations: {}
# The service account of Flink's pods. The chart creates it only in `watchNamespaces`, and it outlives the release.
jobServiceAccount:
  create: true
  name: flink
  annotations: {}

operatorPod:
  # The requests cover a few hundred jobs, and the limit 10,000: see docs/reference/performance.md.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  # Environment variables for Sluice, such as `HTTPS_PROXY`.
  env: []
  # ConfigMaps and Secrets to take environment variables from.
  envFrom: []
  # Annotations for the pods.
  annotations: {}
  # Labels for the pods.
  labels: {}
  # The node selector of the pods.
  nodeSelector: {}
  # The affinity of the pods.
  affinity: {}
  # The tolerations of the pods.
  tolerations: []
  # If empty, the pods prefer different nodes and zones.
  topologySpreadConstraints: []
  # The priority class of the pods.
  priorityClassName: ""
# The security context of the pods. They run as the image's user, 9999, unless this or the platform sets another.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
# The security context of Sluice's container.
operatorSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# With `create: true`, the pods get the volumes in `data`.
operatorVolumes:
  create: false
  data: []
# With `create: true`, Sluice's container gets the volume mounts in `data`.
operatorVolumeMounts:
  create: false
  data: []

# How long a stopping pod goes on answering while Kubernetes takes it out of the Service.
shutdownDelaySeconds: 5
# `debug`, `info`, `warn` or `error`.
logLevel: info

operatorHealth:
  # The port of `/healthz` and `/readyz`.
  port: 8085
metrics:
  # The port of `/metrics`.
  port: 8080
  # With `create: true`, the chart creates a ServiceMonitor. That needs the Prometheus operator's CRDs.
  serviceMonitor:
    create: false
    labels: {}
    interval: 30s
  prometheusRule:
    # Creates a PrometheusRule with Sluice's alerts. That needs the Prometheus operator's CRDs.
    create: false
    # The labels by which your Prometheus selects rules.
    labels: {}
    # The names of the alerts to leave out.
    disabled: []
    # Where your copy of the runbook is. Each alert links to its own entry there. The default is the path in Sluice's source.
    runbookURL: docs/guides/runbook.md
  dashboard:
    # Creates a ConfigMap with a Grafana dashboard, for Grafana's sidecar to load.
    create: false
    # The ConfigMap's namespace, if the sidecar does not watch the release's.
    namespace: ""
    # The labels by which the sidecar selects dashboards. If there are none, it is `grafana_dashboard: "1"`.
    labels: {}
    # The ConfigMap's annotations, such as the one that names Grafana's folder.
    annotations: {}

# Replaces the chart's name in the names and labels of its objects.
nameOverride: ""
# Replaces the whole name of the Deployment, which the names of the other objects begin with.
fullnameOverride: ""

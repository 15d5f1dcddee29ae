apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-configuration
  annotations:
    sluice.dev/expect: error production/no-inline-credentials
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
    s3: {secret-key: not-a-real-key}
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-env
  annotations:
    sluice.dev/expect: error production/no-credentials-in-env
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  podTemplate:
    spec:
      containers:
        - name: flink-main-container
          env: [{name: DB_PASSWORD, value: not-a-real-password}]
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-arguments
  annotations:
    sluice.dev/expect: error production/no-credentials-in-job
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
    args: [--db-password, not-a-real-password]
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-header
  annotations:
    sluice.dev/expect: error production/no-inline-credentials
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
    kubernetes.operator.user.artifacts.http.header: Authorization:Bearer not-a-real-token
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-jvm-options
  annotations:
    sluice.dev/expect: error production/no-inline-credentials
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
    env.java.opts.all: -Djavax.net.ssl.keyStorePassword=not-a-real-password
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: in-init-container
  annotations:
    sluice.dev/expect: error production/no-credentials-in-env
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  podTemplate:
    spec:
      initContainers:
        - name: fetch
          image: registry.example.com/curl:8.1.0
          command: [curl, -u, "ann:not-a-real-password", https://jars.example.com/orders.jar]
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: from-secrets
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
    kubernetes.secrets: "kafka:/etc/kafka"
  podTemplate:
    spec:
      containers:
        - name: flink-main-container
          env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
    args: [--password-file, /etc/kafka/password]

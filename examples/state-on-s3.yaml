# A job that keeps its state in the bucket acme-state, with the keys in the Secret s3-state: see docs/guides/state-on-s3.md.
# Apply it in a namespace that has the service account `flink`: see docs/guides/install.md.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: orders
spec:
  image: flink:2.1.0
  flinkVersion: v2_1
  flinkConfiguration:
    execution.checkpointing.interval: 1 min
    execution.checkpointing.dir: s3://acme-state/orders/checkpoints
    execution.checkpointing.savepoint-dir: s3://acme-state/orders/savepoints
    high-availability.type: kubernetes
    high-availability.storageDir: s3://acme-state/orders/ha
  jobManager:
    resource: {cpu: 0.5, memory: 1024m}
  taskManager:
    resource: {cpu: 1, memory: 2048m}
  podTemplate:
    spec:
      containers:
        - name: flink-main-container
          env:
            - name: ENABLE_BUILT_IN_PLUGINS
              value: flink-s3-fs-hadoop-2.1.0.jar
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: {name: s3-state, key: access-key}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: {name: s3-state, key: secret-key}
  job:
    jarURI: local:///opt/flink/examples/streaming/StateMachineExample.jar
    parallelism: 2
    upgradeMode: last-state

# A job in Flink SQL, on the stock image and with no jar: see docs/guides/sql.md.
# Apply it in a namespace that has the service account `flink`: see docs/guides/install.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sql-state
spec:
  # This suits one node, as in kind or minikube. On more, use ReadWriteMany or an object store.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: sql
spec:
  image: flink:2.1
  flinkVersion: v2_1
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    execution.checkpointing.interval: 10s
    execution.checkpointing.dir: file:///state/checkpoints
    execution.checkpointing.savepoint-dir: file:///state/savepoints
  jobManager:
    resource: {cpu: 0.5, memory: 1024m}
  taskManager:
    resource: {cpu: 0.5, memory: 2048m}
  podTemplate:
    spec:
      # Lets the image's user `flink` write to the volume.
      securityContext: {runAsUser: 9999, runAsGroup: 9999, fsGroup: 9999}
      containers:
        - name: flink-main-container
          volumeMounts:
            - {name: state, mountPath: /state}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: sql-state}
  job:
    sql:
      script: |
        CREATE TABLE orders (product INT, amount INT) WITH (
          'connector' = 'datagen',
          'rows-per-second' = '1',
          'fields.product.min' = '1', 'fields.product.max' = '5',
          'fields.amount.min' = '1', 'fields.amount.max' = '100'
        );

        -- The rows go to the TaskManager's log.
        CREATE TABLE totals (product INT, total BIGINT) WITH ('connector' = 'print');

        INSERT INTO totals SELECT product, SUM(amount) FROM orders GROUP BY product;
    parallelism: 2
    upgradeMode: savepoint

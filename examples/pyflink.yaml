# A PyFlink job. The stock image has no Python, so first build the image pyflink:2.1: see docs/guides/pyflink.md.
# Apply it in a namespace that has the service account `flink`: see docs/guides/install.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pyflink-program
data:
  totals.py: |
    from pyflink.table import EnvironmentSettings, TableEnvironment
    from pyflink.table.udf import udf

    tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    tables.create_temporary_function("kind_of", udf(lambda amount: "odd" if amount % 2 else "even", result_type="STRING"))
    tables.execute_sql("CREATE TABLE orders (amount INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1')")
    tables.execute_sql("CREATE TABLE totals (kind STRING, total BIGINT) WITH ('connector' = 'print')")
    tables.execute_sql("INSERT INTO totals SELECT kind_of(amount), COUNT(*) FROM orders GROUP BY kind_of(amount)")
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pyflink-state
spec:
  # This suits one node, as in kind or minikube. On more, use ReadWriteMany or an object store.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: pyflink
spec:
  image: pyflink:2.1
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
            - {name: program, mountPath: /program}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: pyflink-state}
        - name: program
          configMap: {name: pyflink-program}
  job:
    entryClass: org.apache.flink.client.python.PythonDriver
    args: [-py, /program/totals.py]
    parallelism: 1
    upgradeMode: savepoint

apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "22"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
  flinkVersion: v2_1
  image: registry.example.com/flink:1
  job:
    args:
    - --release
    - "2"
    entryClass: sluice.test.Count
    jarURI: local:///opt/flink/usrlib/orders.jar
    upgradeMode: savepoint
  jobManager:
    resource:
      memory: 1024m
  taskManager:
    resource:
      memory: 2048m
status:
  clusterInfo:
    flink-revision: 0000000 @ 2025-01-01T00:00:00+00:00
    flink-version: 2.1.0
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Stopped, with s3://state/savepoints/savepoint-4a535a-2 to go on from.
    observedGeneration: 2
    reason: Stopping
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:16Z"
    message: The job is FINISHED.
    observedGeneration: 2
    reason: Finished
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Stopped, with s3://state/savepoints/savepoint-4a535a-2 to go on from.
    observedGeneration: 2
    reason: Stopping
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04bdc16e9610001c6c57efd
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: FINISHED
    updateTime: "1767225616000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-2
  lifecycleState: UPGRADING
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"suspended","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225616000
    state: UPGRADING
  sluice:
    restore:
      jobId: 4a535a6eb04bdc16e9610001c6c57efd
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    runs: 1
    seal: 9e40029508e7bfacdd27d54e2a1258d3
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: ""
    replicas: 0

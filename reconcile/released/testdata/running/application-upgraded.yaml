apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 4
  name: orders
  namespace: etl
  resourceVersion: "68"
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
    checkpointTriggerNonce: 1
    entryClass: sluice.test.Count
    jarURI: local:///opt/flink/usrlib/orders.jar
    savepointTriggerNonce: 1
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
    total-cpu: "2.0"
    total-memory: "3221225472"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:25Z"
    message: All tasks run.
    observedGeneration: 4
    reason: JobRunning
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:24Z"
    message: The job is RUNNING.
    observedGeneration: 4
    reason: Running
    status: "True"
    type: Running
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b3b1ae0ef0002789a137c
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225624000"
    state: RUNNING
    updateTime: "1767225624000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-2
  lifecycleState: STABLE
  observedGeneration: 4
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","2"],"state":"running","upgradeMode":"savepoint","savepointTriggerNonce":1,"checkpointTriggerNonce":1},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","2"],"state":"running","upgradeMode":"savepoint","savepointTriggerNonce":1,"checkpointTriggerNonce":1},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    reconciliationTimestamp: 1767225620000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04bdc16e9610001d6a02a2f
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    run:
      from:
        jobId: 4a535a6eb04bdc16e9610001d6a02a2f
        path: s3://state/savepoints/savepoint-4a535a-2
        source: Savepoint
      generation: 2
      id: 961a9578693e7d7e8d704510789a137c
      jobId: 4a535a6eb04b3b1ae0ef0002789a137c
      jobManager: 4de843d7a904b38a
      step: Started
      time: "2026-01-01T00:00:20Z"
      worked: true
    runs: 2
    seal: 131dd618d5aec9b3b7f2cf33aed2edb4
    snapshots:
      checkpoints: 1
      registered: s3://state/savepoints/savepoint-4a535a-2
      savepoints: 1
    upgradeMode: savepoint
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinksessionjobs.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  ownerReferences:
  - apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
    name: shared
    uid: 00000000-uid
  resourceVersion: "41"
  uid: 00000001-uid
spec:
  deploymentName: shared
  job:
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    jarURI: https://jars.example.com/orders.jar
    state: suspended
    upgradeMode: last-state
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:19Z"
    message: Suspended. It would resume from s3://state/checkpoints/4a535a6eb04b864ccd36000161592c7f/chk-4.
    observedGeneration: 2
    reason: Suspended
    status: "True"
    type: Ready
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b864ccd36000161592c7f
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225604000"
    state: CANCELED
    updateTime: "1767225615000"
    upgradeSavepointPath: s3://state/checkpoints/4a535a6eb04b864ccd36000161592c7f/chk-4
  lifecycleState: SUSPENDED
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"suspended","upgradeMode":"savepoint"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"suspended","upgradeMode":"savepoint"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    reconciliationTimestamp: 1767225619000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04b864ccd36000161592c7f
      path: s3://state/checkpoints/4a535a6eb04b864ccd36000161592c7f/chk-4
      source: Checkpoint
    runs: 1
    seal: 73f2b926c9eef4c61f7bc71b14c92886
    upgradeMode: last-state
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: shared
  namespace: etl
  resourceVersion: "36"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
    high-availability.storageDir: s3://state/ha
    high-availability.type: kubernetes
  flinkVersion: v2_1
  image: registry.example.com/flink:1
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
  - lastTransitionTime: "2026-01-01T00:00:04Z"
    message: The JobManager answers.
    observedGeneration: 1
    reason: ClusterReady
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:04Z"
    message: The JobManager is READY.
    observedGeneration: 1
    reason: JobManagerReady
    status: "True"
    type: Running
  jobManagerDeploymentStatus: READY
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      flinkVersion: v2_1
      source: HighAvailability
    run:
      from:
        flinkVersion: v2_1
        source: HighAvailability
      generation: 1
      id: d958ea72df8a9aa27f5bb6f605d45c17
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a07542153a7052649c3453e94c716d41
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "21"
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
    total-cpu: "2.0"
    total-memory: "3221225472"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Stopping the job with a savepoint.
    observedGeneration: 2
    reason: Stopping
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:05Z"
    message: The job is RUNNING.
    observedGeneration: 2
    reason: Running
    status: "True"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Stopping the job with a savepoint.
    observedGeneration: 2
    reason: Stopping
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04bdc16e961000124d82615
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RUNNING
    updateTime: "1767225605000"
  lifecycleState: UPGRADING
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: UPGRADING
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: 53811b0a5f2e21a68cffcb8e24d82615
      jobId: 4a535a6eb04bdc16e961000124d82615
      jobManager: 57489e6c349d4fa5
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: 4f18027792a25132bc45d2feeaa87734
    stop:
      method: Savepoint
      time: "2026-01-01T00:00:15Z"
      triggerId: 398fd4fc2612243c160963f1cd9a23d8
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

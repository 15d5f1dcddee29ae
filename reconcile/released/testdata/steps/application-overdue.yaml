apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "48"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
  flinkVersion: v2_1
  image: registry.example.com/missing:1
  job:
    args:
    - --release
    - "1"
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
    message: 'No progress by the deadline. The pod orders-hash-44 cannot pull the
      image registry.example.com/missing:1: not found'
    observedGeneration: 2
    reason: ImagePullFailed
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:16Z"
    message: The job is RECONCILING.
    observedGeneration: 2
    reason: Reconciling
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:05:16Z"
    message: 'No progress by the deadline. The pod orders-hash-44 cannot pull the
      image registry.example.com/missing:1: not found'
    observedGeneration: 2
    reason: ImagePullFailed
    status: "True"
    type: Stalled
  error: '{"message":"No progress by the deadline. The pod orders-hash-44 cannot pull
    the image registry.example.com/missing:1: not found","type":"ImagePullFailed"}'
  jobManagerDeploymentStatus: ERROR
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b98f6d4e6000212436787
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    state: RECONCILING
    updateTime: "1767225620000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-2
  lifecycleState: DEPLOYED
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/missing:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225620000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04bdc16e96100012d297316
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    run:
      from:
        jobId: 4a535a6eb04bdc16e96100012d297316
        path: s3://state/savepoints/savepoint-4a535a-2
        source: Savepoint
      generation: 2
      id: 6a5c2b50bc86dc96e3e928d012436787
      jobId: 4a535a6eb04b98f6d4e6000212436787
      step: Started
      time: "2026-01-01T00:00:20Z"
    runs: 2
    seal: 166e45ade7ba06ba95cb6fc56c0dcd27
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

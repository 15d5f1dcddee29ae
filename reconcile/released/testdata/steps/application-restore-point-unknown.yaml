apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: orders
  namespace: etl
  resourceVersion: "37"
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
    total-cpu: "2.0"
    total-memory: "3221225472"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The job is gone, and its last restore point is not known. Its checkpoints
      lie under s3://state/checkpoints/4a535a6eb04bdc16e96100015f1b4f6d. To go on,
      set initialSavepointPath to the newest savepoint or checkpoint and change savepointRedeployNonce;
      or set upgradeMode to stateless to start empty, which admission will ask you
      to confirm.
    observedGeneration: 1
    reason: RestorePointUnknown
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The job is RECONCILING.
    observedGeneration: 1
    reason: Reconciling
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:19Z"
    message: The job is gone, and its last restore point is not known. Its checkpoints
      lie under s3://state/checkpoints/4a535a6eb04bdc16e96100015f1b4f6d. To go on,
      set initialSavepointPath to the newest savepoint or checkpoint and change savepointRedeployNonce;
      or set upgradeMode to stateless to start empty, which admission will ask you
      to confirm.
    observedGeneration: 1
    reason: RestorePointUnknown
    status: "True"
    type: Stalled
  error: '{"message":"The job is gone, and its last restore point is not known. Its
    checkpoints lie under s3://state/checkpoints/4a535a6eb04bdc16e96100015f1b4f6d.
    To go on, set initialSavepointPath to the newest savepoint or checkpoint and change
    savepointRedeployNonce; or set upgradeMode to stateless to start empty, which
    admission will ask you to confirm.","type":"RestorePointUnknown"}'
  jobManagerDeploymentStatus: MISSING
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04bdc16e96100015f1b4f6d
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RECONCILING
    updateTime: "1767225615000"
    upgradeSavepointPath: KUBERNETES_OPERATOR_LAST_STATE
  lifecycleState: FAILED
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"suspended","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225615000
    state: UPGRADING
  sluice:
    restore:
      jobId: 4a535a6eb04bdc16e96100015f1b4f6d
      source: Unknown
    runs: 1
    seal: b31d4e0dbbfc352a2e8c084293da1cc5
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: ""
    replicas: 0

apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinksessionjobs.flink.apache.org/finalizer
  generation: 1
  name: orders
  namespace: etl
  ownerReferences:
  - apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
    name: shared
    uid: 00000000-uid
  resourceVersion: "33"
  uid: 00000001-uid
spec:
  deploymentName: shared
  job:
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    jarURI: https://jars.example.com/orders.jar
    upgradeMode: savepoint
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: The job is gone, and its last restore point is not known. Its checkpoints
      lie under s3://state/checkpoints/4a535a6eb04b864ccd3600015a7bbace. To go on,
      set initialSavepointPath to the newest savepoint or checkpoint and change savepointRedeployNonce;
      or set upgradeMode to stateless to start empty, which admission will ask you
      to confirm.
    observedGeneration: 1
    reason: RestorePointUnknown
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: The job is gone, and its last restore point is not known. Its checkpoints
      lie under s3://state/checkpoints/4a535a6eb04b864ccd3600015a7bbace. To go on,
      set initialSavepointPath to the newest savepoint or checkpoint and change savepointRedeployNonce;
      or set upgradeMode to stateless to start empty, which admission will ask you
      to confirm.
    observedGeneration: 1
    reason: RestorePointUnknown
    status: "True"
    type: Stalled
  error: '{"message":"The job is gone, and its last restore point is not known. Its
    checkpoints lie under s3://state/checkpoints/4a535a6eb04b864ccd3600015a7bbace.
    To go on, set initialSavepointPath to the newest savepoint or checkpoint and change
    savepointRedeployNonce; or set upgradeMode to stateless to start empty, which
    admission will ask you to confirm.","type":"RestorePointUnknown"}'
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b864ccd3600015a7bbace
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225604000"
    state: RECONCILING
    updateTime: "1767225614000"
    upgradeSavepointPath: KUBERNETES_OPERATOR_LAST_STATE
  lifecycleState: FAILED
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"suspended","upgradeMode":"savepoint"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225614000
    state: UPGRADING
  sluice:
    restore:
      jobId: 4a535a6eb04b864ccd3600015a7bbace
      source: Unknown
    runs: 1
    seal: d23a4767b788dd6bf6dbe5bda76e1497
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:14Z"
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
  resourceVersion: "31"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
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
    total-cpu: "2.0"
    total-memory: "3221225472"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: 'The container flink-main-container of the pod shared-hash-16 exits with
      code 1: Error'
    observedGeneration: 1
    reason: PodCrashing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: The JobManager is ERROR.
    observedGeneration: 1
    reason: Error
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: 'The container flink-main-container of the pod shared-hash-16 exits with
      code 1: Error'
    observedGeneration: 1
    reason: PodCrashing
    status: "True"
    type: Reconciling
  error: '{"message":"The container flink-main-container of the pod shared-hash-16
    exits with code 1: Error","type":"PodCrashing"}'
  jobManagerDeploymentStatus: ERROR
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: 0dbf7ebf839f89b3b8e01d970588bcf6
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a7db53cbaee7f84dda038f8c2d8d2b20
    waitingSince: "2026-01-01T00:00:14Z"
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

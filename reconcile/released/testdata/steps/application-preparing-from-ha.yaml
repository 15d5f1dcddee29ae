apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "40"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
    high-availability.storageDir: s3://state/ha
    high-availability.type: kubernetes
    kubernetes.operator.job.upgrade.last-state.job-cancel.enabled: "false"
  flinkVersion: v2_1
  image: registry.example.com/flink:1
  job:
    args:
    - --release
    - "2"
    entryClass: sluice.test.Count
    jarURI: local:///opt/flink/usrlib/orders.jar
    upgradeMode: last-state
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
    message: Creating the cluster, to start the job from the checkpoint in its high-availability
      data.
    observedGeneration: 2
    reason: Deploying
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:16Z"
    message: The job is RECONCILING.
    observedGeneration: 2
    reason: Reconciling
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Creating the cluster, to start the job from the checkpoint in its high-availability
      data.
    observedGeneration: 2
    reason: Deploying
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: MISSING
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b61d263a7000180054fcd
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RECONCILING
    updateTime: "1767225616000"
    upgradeSavepointPath: KUBERNETES_OPERATOR_LAST_STATE
  lifecycleState: UPGRADING
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","2"],"state":"suspended","upgradeMode":"last-state"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","kubernetes.operator.job.upgrade.last-state.job-cancel.enabled":"false"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","kubernetes.operator.job.upgrade.last-state.job-cancel.enabled":"false"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225619000
    state: UPGRADING
  sluice:
    restore:
      flinkVersion: v2_1
      jobId: 4a535a6eb04b61d263a7000180054fcd
      source: HighAvailability
    run:
      from:
        flinkVersion: v2_1
        jobId: 4a535a6eb04b61d263a7000180054fcd
        source: HighAvailability
      generation: 2
      id: af030526beceb2ed03dd7a2064874bcd
      jobId: 4a535a6eb04b61d263a7000180054fcd
      step: Preparing
      time: "2026-01-01T00:00:19Z"
    runs: 2
    seal: 908cbee3b73a45f6bc2bea2aff3a2aa1
    upgradeMode: last-state
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

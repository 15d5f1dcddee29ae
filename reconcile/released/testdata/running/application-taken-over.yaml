apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  labels:
    sluice.dev/takeover: "true"
  name: orders
  namespace: etl
  resourceVersion: "33"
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
  job:
    args:
    - --release
    - "1"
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
    message: All tasks run.
    observedGeneration: 1
    reason: JobRunning
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The job is RUNNING.
    observedGeneration: 1
    reason: Running
    status: "True"
    type: Running
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b61d263a700013deb7293
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RUNNING
    updateTime: "1767225605000"
    upgradeSavepointPath: KUBERNETES_OPERATOR_LAST_STATE
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution":{"checkpointing":{"interval":"2s"}},"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","imagePullPolicy":null,"ingress":null,"job":{"allowNonRestoredState":null,"args":["--release","1"],"autoscalerResetNonce":null,"checkpointTriggerNonce":null,"entryClass":"sluice.test.Count","initialSavepointPath":null,"jarURI":"local:///opt/flink/usrlib/orders.jar","parallelism":1,"savepointRedeployNonce":null,"savepointTriggerNonce":null,"state":"running","upgradeMode":"stateless"},"jobManager":{"podTemplate":null,"replicas":1,"resource":{"cpu":null,"ephemeralStorage":null,"memory":"1024m"}},"mode":null,"podTemplate":null,"restartNonce":null,"taskManager":{"podTemplate":null,"replicas":null,"resource":{"cpu":null,"ephemeralStorage":null,"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution":{"checkpointing":{"interval":"2s"}},"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","imagePullPolicy":null,"ingress":null,"job":{"allowNonRestoredState":null,"args":["--release","1"],"autoscalerResetNonce":null,"checkpointTriggerNonce":null,"entryClass":"sluice.test.Count","initialSavepointPath":null,"jarURI":"local:///opt/flink/usrlib/orders.jar","parallelism":1,"savepointRedeployNonce":null,"savepointTriggerNonce":null,"state":"running","upgradeMode":"stateless"},"jobManager":{"podTemplate":null,"replicas":1,"resource":{"cpu":null,"ephemeralStorage":null,"memory":"1024m"}},"mode":null,"podTemplate":null,"restartNonce":null,"taskManager":{"podTemplate":null,"replicas":null,"resource":{"cpu":null,"ephemeralStorage":null,"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04b61d263a700013deb7293
      source: Unknown
    run:
      from:
        jobId: 4a535a6eb04b61d263a700013deb7293
        source: Unknown
      generation: 1
      jobId: 4a535a6eb04b61d263a700013deb7293
      jobManager: 50131bf1adf48683
      step: Started
      time: "2026-01-01T00:00:15Z"
      worked: true
    runs: 1
    seal: 012bcffb2434e9803b55b69fa3764f98
    upgradeMode: last-state
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

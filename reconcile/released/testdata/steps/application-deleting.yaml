apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  deletionTimestamp: "2026-01-01T00:00:14Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "24"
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
    message: Cancelling the job. To stop waiting, annotate the resource sluice.dev/force-delete=true.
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
    message: Cancelling the job. To stop waiting, annotate the resource sluice.dev/force-delete=true.
    observedGeneration: 2
    reason: Stopping
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b61d263a70001e815245c
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RUNNING
    updateTime: "1767225605000"
  lifecycleState: DELETING
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: UPGRADING
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: f15ec1bb33167f8d8dc432c2e815245c
      jobId: 4a535a6eb04b61d263a70001e815245c
      jobManager: 50131bf1adf48683
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: 8a8c002eca6da94926cb913ebb2004bf
    stop:
      method: Cancel
      time: "2026-01-01T00:00:15Z"
    upgradeMode: last-state
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

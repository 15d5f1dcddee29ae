apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "59"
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
    entryClass: sluice.test.Throw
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
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: 'The job failed: java.lang.IllegalArgumentException: main was told to
      throw'
    observedGeneration: 2
    reason: JobFailed
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The job is FAILED.
    observedGeneration: 2
    reason: Failed
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:28Z"
    message: 'The job failed: java.lang.IllegalArgumentException: main was told to
      throw'
    observedGeneration: 2
    reason: JobFailed
    status: "True"
    type: Stalled
  error: '{"message":"The job failed: java.lang.IllegalArgumentException: main was
    told to throw","type":"JobFailed"}'
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04be6fff4b200024031536f
    jobName: (application driver)
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225628000"
    state: FAILED
    updateTime: "1767225628000"
    upgradeSavepointPath: s3://state/checkpoints/4a535a6eb04b61d263a7000151e9c58e/chk-4
  lifecycleState: FAILED
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Throw","args":["--release","1"],"state":"running","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225624000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04b61d263a7000151e9c58e
      path: s3://state/checkpoints/4a535a6eb04b61d263a7000151e9c58e/chk-4
      source: Checkpoint
    run:
      end:
        collected: true
        failure: 'java.lang.IllegalArgumentException: main was told to throw'
        state: FAILED
        time: "2026-01-01T00:00:28Z"
      from:
        jobId: 4a535a6eb04b61d263a7000151e9c58e
        path: s3://state/checkpoints/4a535a6eb04b61d263a7000151e9c58e/chk-4
        source: Checkpoint
      generation: 2
      id: ddc044ecea299956e656c06e4031536f
      jobId: 4a535a6eb04be6fff4b200024031536f
      step: Ended
      time: "2026-01-01T00:00:24Z"
    runs: 2
    seal: ac08bf4864f14a672eb049de1e59bbd9
    upgradeMode: last-state
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: ""
    replicas: 0

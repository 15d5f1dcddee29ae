apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: orders
  namespace: etl
  resourceVersion: "26"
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
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:06Z"
    message: The job has finished.
    observedGeneration: 1
    reason: JobFinished
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The job is FINISHED.
    observedGeneration: 1
    reason: Finished
    status: "False"
    type: Running
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b61d263a700016e4cf02f
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: FINISHED
    updateTime: "1767225615000"
    upgradeSavepointPath: KUBERNETES_OPERATOR_LAST_STATE
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      source: Unknown
    run:
      end:
        collected: true
        state: FINISHED
        time: "2026-01-01T00:00:15Z"
      from:
        source: Empty
      generation: 1
      id: 30c1cdccb25ad5bd419bbbe66e4cf02f
      jobId: 4a535a6eb04b61d263a700016e4cf02f
      jobManager: 50131bf1adf48683
      step: Ended
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: 167448226de2722d0b01a1e32b07439b
    upgradeMode: last-state
  taskManager:
    labelSelector: ""
    replicas: 0

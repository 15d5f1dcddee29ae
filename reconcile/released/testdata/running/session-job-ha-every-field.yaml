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
  resourceVersion: "31"
  uid: 00000001-uid
spec:
  deploymentName: shared
  flinkConfiguration:
    kubernetes.operator.job.restart.failed: "true"
    pipeline:
      max-parallelism: 120
    pipeline.jobvertex-parallelism-overrides: "00000000000000000000000000000002:3"
    state.checkpoints.num-retained: 2
  job:
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    initialSavepointPath: s3://state/savepoints/old
    jarURI: https://jars.example.com/orders.jar
    parallelism: 2
    upgradeMode: last-state
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:05Z"
    message: All tasks run.
    observedGeneration: 1
    reason: JobRunning
    status: "True"
    type: Ready
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b35843a9400017ea83733
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225604000"
    state: RUNNING
    updateTime: "1767225604000"
    upgradeSavepointPath: s3://state/savepoints/old
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":2,"state":"running","upgradeMode":"savepoint","initialSavepointPath":"s3://state/savepoints/old"},"flinkConfiguration":{"pipeline.jobvertex-parallelism-overrides":"00000000000000000000000000000002:3","kubernetes.operator.job.restart.failed":"true","pipeline":{"max-parallelism":120},"state.checkpoints.num-retained":2},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":2,"state":"running","upgradeMode":"savepoint","initialSavepointPath":"s3://state/savepoints/old"},"flinkConfiguration":{"pipeline.jobvertex-parallelism-overrides":"00000000000000000000000000000002:3","kubernetes.operator.job.restart.failed":"true","pipeline":{"max-parallelism":120},"state.checkpoints.num-retained":2},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225604000
    state: DEPLOYED
  sluice:
    restore:
      path: s3://state/savepoints/old
      source: Savepoint
    run:
      from:
        path: s3://state/savepoints/old
        source: Savepoint
      generation: 1
      id: 146bb9e20a65428814ecce117ea83733
      jobId: 4a535a6eb04b35843a9400017ea83733
      jobManager: d5a090d6f81c04fb
      step: Started
      time: "2026-01-01T00:00:04Z"
      worked: true
    runs: 1
    seal: 933cf6456dfa661456a861018ad10a51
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
  resourceVersion: "30"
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
    total-cpu: "2.0"
    total-memory: "3221225472"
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
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.type":"kubernetes","high-availability.storageDir":"s3://state/ha"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.type":"kubernetes","high-availability.storageDir":"s3://state/ha"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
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
      id: a6907fb86d8eda2a08e4cf0ef1b00ee8
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a719f60a394425bd26d99500c8dea7b2
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

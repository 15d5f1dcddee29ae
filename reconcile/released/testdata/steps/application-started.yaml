apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "43"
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
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: Creating the cluster, to start the job from s3://state/savepoints/savepoint-4a535a-2.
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
    message: Creating the cluster, to start the job from s3://state/savepoints/savepoint-4a535a-2.
    observedGeneration: 2
    reason: Deploying
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: DEPLOYING
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b3b1ae0ef0002da2d1b1b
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
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","2"],"state":"running","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225620000
    state: DEPLOYED
  sluice:
    restore:
      jobId: 4a535a6eb04bdc16e9610001dfde40d9
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    run:
      from:
        jobId: 4a535a6eb04bdc16e9610001dfde40d9
        path: s3://state/savepoints/savepoint-4a535a-2
        source: Savepoint
      generation: 2
      id: 8fe944b8575895bcf80597a5da2d1b1b
      jobId: 4a535a6eb04b3b1ae0ef0002da2d1b1b
      step: Started
      time: "2026-01-01T00:00:20Z"
    runs: 2
    seal: 6903926f73f7102438e6c5bcb83dd949
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:15Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

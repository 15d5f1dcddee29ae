apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: orders
  namespace: etl
  resourceVersion: "19"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.interval: 2s
    state.checkpoints.dir: s3://state/checkpoints
    state.savepoints.dir: s3://state/savepoints
  image: flink:1.20
  job:
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    initialSavepointPath: s3://state/savepoints/old
    jarURI: local:///opt/flink/usrlib/orders.jar
    upgradeMode: savepoint
  jobManager:
    resource:
      memory: 1024m
  podTemplate:
    spec:
      containers:
      - env:
        - name: ENABLE_BUILT_IN_PLUGINS
          value: flink-s3-fs-hadoop-1.20.0.jar
        name: flink-main-container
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
  - lastTransitionTime: "2026-01-01T00:00:06Z"
    message: All tasks run.
    observedGeneration: 1
    reason: JobRunning
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:05Z"
    message: The job is RUNNING.
    observedGeneration: 1
    reason: Running
    status: "True"
    type: Running
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04be2ae21400001d041fc0f
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RUNNING
    updateTime: "1767225605000"
    upgradeSavepointPath: s3://state/savepoints/old
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"savepoint","initialSavepointPath":"s3://state/savepoints/old"},"flinkConfiguration":{"execution.checkpointing.interval":"2s","state.checkpoints.dir":"s3://state/checkpoints","state.savepoints.dir":"s3://state/savepoints"},"image":"flink:1.20","podTemplate":{"spec":{"containers":[{"env":[{"name":"ENABLE_BUILT_IN_PLUGINS","value":"flink-s3-fs-hadoop-1.20.0.jar"}],"name":"flink-main-container"}]}},"jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"savepoint","initialSavepointPath":"s3://state/savepoints/old"},"flinkConfiguration":{"execution.checkpointing.interval":"2s","state.checkpoints.dir":"s3://state/checkpoints","state.savepoints.dir":"s3://state/savepoints"},"image":"flink:1.20","podTemplate":{"spec":{"containers":[{"env":[{"name":"ENABLE_BUILT_IN_PLUGINS","value":"flink-s3-fs-hadoop-1.20.0.jar"}],"name":"flink-main-container"}]}},"jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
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
      id: 2b3ed33352d5a401a56db9d0d041fc0f
      jobId: 4a535a6eb04be2ae21400001d041fc0f
      jobManager: 57489e6c349d4fa5
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: 2813f6b5d30a5e148971db63dab8ee27
    upgradeMode: savepoint
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

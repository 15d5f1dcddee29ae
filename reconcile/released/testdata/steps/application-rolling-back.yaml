apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "54"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
    high-availability.storageDir: s3://state/ha
    high-availability.type: kubernetes
    kubernetes.operator.deployment.readiness.timeout: 20s
    kubernetes.operator.deployment.rollback.enabled: "true"
  flinkVersion: v2_1
  image: registry.example.com/missing:1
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
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The spec did not become ready in time; rolling back to the last stable
      one.
    observedGeneration: 2
    reason: Stopping
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:16Z"
    message: The job is RECONCILING.
    observedGeneration: 2
    reason: Reconciling
    status: "False"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:41Z"
    message: The spec did not become ready in time; rolling back to the last stable
      one.
    observedGeneration: 2
    reason: Stopping
    status: "True"
    type: Reconciling
  jobManagerDeploymentStatus: ERROR
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b27bdcfc50002c8b2e88a
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    state: RECONCILING
    updateTime: "1767225620000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-2
  lifecycleState: ROLLING_BACK
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","kubernetes.operator.deployment.readiness.timeout":"20s","kubernetes.operator.deployment.rollback.enabled":"true"},"flinkVersion":"v2_1","image":"registry.example.com/missing:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","kubernetes.operator.deployment.readiness.timeout":"20s","kubernetes.operator.deployment.rollback.enabled":"true"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225620000
    state: ROLLING_BACK
  sluice:
    restore:
      jobId: 4a535a6eb04b61d263a70001ce842ce7
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    rollback: true
    run:
      from:
        jobId: 4a535a6eb04b61d263a70001ce842ce7
        path: s3://state/savepoints/savepoint-4a535a-2
        source: Savepoint
      generation: 2
      id: ede5e962bac4eddbe1c9944bc8b2e88a
      jobId: 4a535a6eb04b27bdcfc50002c8b2e88a
      step: Started
      time: "2026-01-01T00:00:20Z"
    runs: 2
    seal: a6c8510b10f2af9a8fa23589e82ebf4d
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:41Z"
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  resourceVersion: "84"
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
    total-cpu: "2.0"
    total-memory: "3221225472"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:15Z"
    message: The spec did not become ready in time, and the last stable one runs in
      its place. Edit the spec to try again.
    observedGeneration: 2
    reason: RolledBack
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:47Z"
    message: The job is RUNNING.
    observedGeneration: 2
    reason: Running
    status: "True"
    type: Running
  - lastTransitionTime: "2026-01-01T00:00:48Z"
    message: The spec did not become ready in time, and the last stable one runs in
      its place. Edit the spec to try again.
    observedGeneration: 2
    reason: RolledBack
    status: "True"
    type: Stalled
  error: '{"message":"The spec did not become ready in time, and the last stable one
    runs in its place. Edit the spec to try again.","type":"RolledBack"}'
  jobManagerDeploymentStatus: READY
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b61d263a70003cb22dc86
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225647000"
    state: RUNNING
    updateTime: "1767225647000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-2
  lifecycleState: ROLLED_BACK
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"savepoint"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.type":"kubernetes","high-availability.storageDir":"s3://state/ha","kubernetes.operator.deployment.rollback.enabled":"true","kubernetes.operator.deployment.readiness.timeout":"20s"},"flinkVersion":"v2_1","image":"registry.example.com/missing:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.type":"kubernetes","high-availability.storageDir":"s3://state/ha","kubernetes.operator.deployment.rollback.enabled":"true","kubernetes.operator.deployment.readiness.timeout":"20s"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225643000
    state: ROLLED_BACK
  sluice:
    restore:
      jobId: 4a535a6eb04b61d263a70001d65bf427
      path: s3://state/savepoints/savepoint-4a535a-2
      source: Savepoint
    rollback: true
    run:
      from:
        jobId: 4a535a6eb04b61d263a70001d65bf427
        path: s3://state/savepoints/savepoint-4a535a-2
        source: Savepoint
      generation: 2
      id: ae78e8fda49a65b6a531b5ffcb22dc86
      jobId: 4a535a6eb04b61d263a70003cb22dc86
      jobManager: 06e7b37df0a5a967
      rollback: true
      step: Started
      time: "2026-01-01T00:00:43Z"
      worked: true
    runs: 3
    seal: 18cad6f0f4c4ea37d62006bab8e62011
    upgradeMode: savepoint
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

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
  resourceVersion: "29"
  uid: 00000001-uid
spec:
  deploymentName: shared
  job:
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    jarURI: local:///opt/flink/usrlib/orders.jar
    upgradeMode: stateless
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
    jobId: 4a535a6eb04b9349d858000138322dcc
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225604000"
    state: RUNNING
    updateTime: "1767225604000"
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225604000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: 965e0f18a92397e0ca417cbf38322dcc
      jobId: 4a535a6eb04b9349d858000138322dcc
      jobManager: 70e3e46509149711
      step: Started
      time: "2026-01-01T00:00:04Z"
      worked: true
    runs: 1
    seal: 2026a90df5ee04e0f527cc5f130e1cbd
    upgradeMode: stateless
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
  resourceVersion: "28"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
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
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: dfdb659f35657b3c40af666cfe3b406f
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a7db53cbaee7f84dda038f8c2d8d2b20
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

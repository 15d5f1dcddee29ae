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
    jarURI: https://jars.example.com/orders.jar
    parallelism: 1
    state: running
    upgradeMode: savepoint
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
    jobId: 4a535a6eb04b864ccd360001a84ec50a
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
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":1,"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":1,"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225604000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: 14f723edf094d95aacb90f8ea84ec50a
      jobId: 4a535a6eb04b864ccd360001a84ec50a
      jobManager: 70e3e46509149711
      step: Started
      time: "2026-01-01T00:00:04Z"
      worked: true
    runs: 1
    seal: 5b2eca30c2b035d74296ac5a71f8d6be
    upgradeMode: savepoint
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
      id: 7da2b6bf0beeae9ff7a6c9cad4b97b33
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a7db53cbaee7f84dda038f8c2d8d2b20
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

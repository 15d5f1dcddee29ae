apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: shared
  namespace: etl
  resourceVersion: "19"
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
  mode: standalone
  taskManager:
    replicas: 2
    resource:
      memory: 2048m
status:
  clusterInfo:
    flink-revision: 0000000 @ 2025-01-01T00:00:00+00:00
    flink-version: 2.1.0
    total-cpu: "1.0"
    total-memory: "1073741824"
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:01Z"
    message: The JobManager answers, and no TaskManager has registered yet.
    observedGeneration: 1
    reason: WaitingForSlots
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:01Z"
    message: The JobManager answers, and no TaskManager has registered yet.
    observedGeneration: 1
    reason: WaitingForSlots
    status: "True"
    type: Reconciling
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
    lastReconciledSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","mode":"standalone","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"replicas":2,"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints"},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","mode":"standalone","jobManager":{"resource":{"memory":"1024m"}},"taskManager":{"replicas":2,"resource":{"memory":"2048m"}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: b2ae502733abc4d45e90e7b60802e53c
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: cfd26d5ff0c63bce3e6a4ee6d3b6c249
    waitingSince: "2026-01-01T00:00:01Z"
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 2

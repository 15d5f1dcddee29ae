apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinksessionjobs.flink.apache.org/finalizer
  generation: 2
  name: orders
  namespace: etl
  ownerReferences:
  - apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
    name: shared
    uid: 00000000-uid
  resourceVersion: "37"
  uid: 00000001-uid
spec:
  deploymentName: shared
  job:
    args:
    - --release
    - "2"
    entryClass: sluice.test.Count
    jarURI: https://jars.example.com/orders.jar
    upgradeMode: savepoint
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: 'The step Submit failed at the JobManager: no connection to the JobManager'
    observedGeneration: 2
    reason: JobManagerUnreachable
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:14Z"
    message: 'The step Submit failed at the JobManager: no connection to the JobManager'
    observedGeneration: 2
    reason: JobManagerUnreachable
    status: "True"
    type: Reconciling
  jobStatus:
    checkpointInfo:
      lastPeriodicCheckpointTimestamp: 0
    jobId: 4a535a6eb04b3b07c55a0002d80c60c9
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    state: RECONCILING
    updateTime: "1767225615000"
    upgradeSavepointPath: s3://state/savepoints/savepoint-4a535a-3
  lifecycleState: UPGRADING
  observedGeneration: 2
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","2"],"state":"suspended","upgradeMode":"savepoint"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":false}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"https://jars.example.com/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"state":"running","upgradeMode":"stateless"},"deploymentName":"shared"},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225615000
    state: UPGRADING
  sluice:
    restore:
      jobId: 4a535a6eb04b864ccd360001ccaf798f
      path: s3://state/savepoints/savepoint-4a535a-3
      source: Savepoint
    run:
      from:
        jobId: 4a535a6eb04b864ccd360001ccaf798f
        path: s3://state/savepoints/savepoint-4a535a-3
        source: Savepoint
      generation: 2
      id: be8c700ae5981659104544d4d80c60c9
      jobId: 4a535a6eb04b3b07c55a0002d80c60c9
      jobManager: 70e3e46509149711
      request:
        jarId: f1000000000000000000000000000002_sluice-4a535a6eb04b-9470d302d20b96f8e143890c57ac601d.jar
        revoked: "2026-01-01T00:00:15Z"
        time: "2026-01-01T00:00:15Z"
      step: Submitting
      time: "2026-01-01T00:00:15Z"
    runs: 2
    seal: 6c888e5c62fe01b1529be1d3dabcd282
    setback:
      count: 1
      message: 'The step Submit failed at the JobManager: no connection to the JobManager'
      reason: JobManagerUnreachable
      step: UploadJar
      time: "2026-01-01T00:00:15Z"
    upgradeMode: savepoint
    waitingSince: "2026-01-01T00:00:14Z"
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
  resourceVersion: "33"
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
    total-cpu: "1.0"
    total-memory: "1073741824"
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
      id: 7241c98ce5661c412181d8437700a033
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: a7db53cbaee7f84dda038f8c2d8d2b20
  taskManager:
    labelSelector: component=taskmanager,app=shared
    replicas: 0

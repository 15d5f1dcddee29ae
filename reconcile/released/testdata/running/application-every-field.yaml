apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: orders
  namespace: etl
  resourceVersion: "22"
  uid: 00000000-uid
spec:
  flinkConfiguration:
    env.java.opts.all: -Dnote=<é&>
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: s3://state/savepoints
    high-availability.storageDir: s3://state/ha
    high-availability.type: kubernetes
    kubernetes.operator.job.restart.failed: "true"
    kubernetes.taskmanager.labels: tier:worker
    pipeline:
      max-parallelism: 120
      object-reuse: true
    pipeline.jobvertex-parallelism-overrides: "00000000000000000000000000000002:2"
    state.backend: rocksdb
    taskmanager.numberOfTaskSlots: 2
  flinkVersion: v2_1
  image: registry.example.com/flink:1
  imagePullPolicy: Always
  ingress:
    annotations:
      example.com/a: b
    className: nginx
    labels:
      exposed: "true"
    template: '{{name}}.example.com'
    tls:
    - hosts:
      - orders.example.com
      secretName: orders-tls
  job:
    allowNonRestoredState: true
    args:
    - --release
    - "1"
    entryClass: sluice.test.Count
    jarURI: local:///opt/flink/usrlib/orders.jar
    parallelism: 2
    upgradeMode: last-state
  jobManager:
    podTemplate:
      spec:
        priorityClassName: high
    replicas: 1
    resource:
      cpu: 0.5
      ephemeralStorage: 2G
      memory: 1024m
  logConfiguration:
    log4j-console.properties: rootLogger.level = WARN
  podTemplate:
    metadata:
      annotations:
        example.com/scrape: "true"
      labels:
        team: etl
    spec:
      containers:
      - env:
        - name: A
          value: b
        - name: KEY
          valueFrom:
            secretKeyRef:
              key: key
              name: s3
        name: flink-main-container
        volumeMounts:
        - mountPath: /scratch
          name: scratch
      initContainers:
      - args:
        - a
        image: registry.example.com/fetch:1
        name: fetch
      nodeSelector:
        pool: flink
      securityContext:
        fsGroup: 9999
        runAsNonRoot: true
      tolerations:
      - key: flink
        operator: Exists
      volumes:
      - emptyDir:
          sizeLimit: 1024Mi
        name: scratch
  restartNonce: 3
  serviceAccount: runner
  taskManager:
    podTemplate:
      metadata:
        labels:
          role: worker
      spec:
        containers:
        - env:
          - name: C
            value: d
          name: flink-main-container
        resourceClaims:
        - name: gpu
          resourceClaimTemplateName: gpu
    resources:
      claims:
      - name: gpu
      limits:
        cpu: 2
        ephemeral-storage: 8Gi
        example.com/gpu: 1
        memory: 2Gi
      requests:
        cpu: 500m
        ephemeral-storage: 4Gi
        memory: 2Gi
status:
  clusterInfo:
    flink-revision: 0000000 @ 2025-01-01T00:00:00+00:00
    flink-version: 2.1.0
    total-cpu: "2.5"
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
    jobId: 4a535a6eb04b37648aa40001b639167f
    jobName: orders
    savepointInfo:
      lastPeriodicSavepointTimestamp: 0
      savepointHistory: []
    startTime: "1767225605000"
    state: RUNNING
    updateTime: "1767225605000"
  lifecycleState: STABLE
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":2,"state":"running","upgradeMode":"stateless","allowNonRestoredState":true},"restartNonce":3,"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","env.java.opts.all":"-Dnote=\u003cé\u0026\u003e","kubernetes.operator.job.restart.failed":"true","kubernetes.taskmanager.labels":"tier:worker","pipeline":{"max-parallelism":120,"object-reuse":true},"pipeline.jobvertex-parallelism-overrides":"00000000000000000000000000000002:2","state.backend":"rocksdb","taskmanager.numberOfTaskSlots":2},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","imagePullPolicy":"Always","serviceAccount":"runner","podTemplate":{"metadata":{"annotations":{"example.com/scrape":"true"},"labels":{"team":"etl"}},"spec":{"containers":[{"env":[{"name":"A","value":"b"},{"name":"KEY","valueFrom":{"secretKeyRef":{"key":"key","name":"s3"}}}],"name":"flink-main-container","volumeMounts":[{"mountPath":"/scratch","name":"scratch"}]}],"initContainers":[{"args":["a"],"image":"registry.example.com/fetch:1","name":"fetch"}],"nodeSelector":{"pool":"flink"},"securityContext":{"fsGroup":9999,"runAsNonRoot":true},"tolerations":[{"key":"flink","operator":"Exists"}],"volumes":[{"emptyDir":{"sizeLimit":"1024Mi"},"name":"scratch"}]}},"logConfiguration":{"log4j-console.properties":"rootLogger.level
      = WARN"},"ingress":{"template":"{{name}}.example.com","className":"nginx","annotations":{"example.com/a":"b"},"labels":{"exposed":"true"},"tls":[{"hosts":["orders.example.com"],"secretName":"orders-tls"}]},"jobManager":{"replicas":1,"resource":{"cpu":0.5,"memory":"1024m","ephemeralStorage":"2G"},"podTemplate":{"spec":{"priorityClassName":"high"}}},"taskManager":{"resources":{"requests":{"cpu":"500m","ephemeral-storage":"4Gi","memory":"2Gi"},"limits":{"cpu":2,"ephemeral-storage":"8Gi","example.com/gpu":1,"memory":"2Gi"},"claims":[{"name":"gpu"}]},"podTemplate":{"metadata":{"labels":{"role":"worker"}},"spec":{"containers":[{"env":[{"name":"C","value":"d"}],"name":"flink-main-container"}],"resourceClaims":[{"name":"gpu","resourceClaimTemplateName":"gpu"}]}}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    lastStableSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/usrlib/orders.jar","entryClass":"sluice.test.Count","args":["--release","1"],"parallelism":2,"state":"running","upgradeMode":"stateless","allowNonRestoredState":true},"restartNonce":3,"flinkConfiguration":{"execution.checkpointing.dir":"s3://state/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"s3://state/savepoints","high-availability.storageDir":"s3://state/ha","high-availability.type":"kubernetes","env.java.opts.all":"-Dnote=\u003cé\u0026\u003e","kubernetes.operator.job.restart.failed":"true","kubernetes.taskmanager.labels":"tier:worker","pipeline":{"max-parallelism":120,"object-reuse":true},"pipeline.jobvertex-parallelism-overrides":"00000000000000000000000000000002:2","state.backend":"rocksdb","taskmanager.numberOfTaskSlots":2},"flinkVersion":"v2_1","image":"registry.example.com/flink:1","imagePullPolicy":"Always","serviceAccount":"runner","podTemplate":{"metadata":{"annotations":{"example.com/scrape":"true"},"labels":{"team":"etl"}},"spec":{"containers":[{"env":[{"name":"A","value":"b"},{"name":"KEY","valueFrom":{"secretKeyRef":{"key":"key","name":"s3"}}}],"name":"flink-main-container","volumeMounts":[{"mountPath":"/scratch","name":"scratch"}]}],"initContainers":[{"args":["a"],"image":"registry.example.com/fetch:1","name":"fetch"}],"nodeSelector":{"pool":"flink"},"securityContext":{"fsGroup":9999,"runAsNonRoot":true},"tolerations":[{"key":"flink","operator":"Exists"}],"volumes":[{"emptyDir":{"sizeLimit":"1024Mi"},"name":"scratch"}]}},"logConfiguration":{"log4j-console.properties":"rootLogger.level
      = WARN"},"ingress":{"template":"{{name}}.example.com","className":"nginx","annotations":{"example.com/a":"b"},"labels":{"exposed":"true"},"tls":[{"hosts":["orders.example.com"],"secretName":"orders-tls"}]},"jobManager":{"replicas":1,"resource":{"cpu":0.5,"memory":"1024m","ephemeralStorage":"2G"},"podTemplate":{"spec":{"priorityClassName":"high"}}},"taskManager":{"resources":{"requests":{"cpu":"500m","ephemeral-storage":"4Gi","memory":"2Gi"},"limits":{"cpu":2,"ephemeral-storage":"8Gi","example.com/gpu":1,"memory":"2Gi"},"claims":[{"name":"gpu"}]},"podTemplate":{"metadata":{"labels":{"role":"worker"}},"spec":{"containers":[{"env":[{"name":"C","value":"d"}],"name":"flink-main-container"}],"resourceClaims":[{"name":"gpu","resourceClaimTemplateName":"gpu"}]}}}},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1767225601000
    state: DEPLOYED
  sluice:
    restore:
      source: Empty
    run:
      from:
        source: Empty
      generation: 1
      id: 03fa2dcf543ac227cc81eb3bb639167f
      jobId: 4a535a6eb04b37648aa40001b639167f
      jobManager: 57489e6c349d4fa5
      step: Started
      time: "2026-01-01T00:00:01Z"
      worked: true
    runs: 1
    seal: 6c0e3ebc3ae1ad65e9a16d2059dc1c6f
    upgradeMode: last-state
  taskManager:
    labelSelector: component=taskmanager,app=orders
    replicas: 1

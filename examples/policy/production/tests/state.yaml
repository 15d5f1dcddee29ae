apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: good
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
# Rules see nested and older keys by their current names.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: old-key-names
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v1_18
  flinkConfiguration:
    high-availability: kubernetes
    high-availability.storageDir: s3://state/ha
    state: {checkpoints: {dir: "s3://state/checkpoints"}}
    execution.checkpointing.interval: 1 min
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: no-ha
  annotations:
    sluice.dev/expect: error production/high-availability, warning ha-advised
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: no-checkpoints
  annotations:
    sluice.dev/expect: error production/checkpointing
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: rare-checkpoints
  annotations:
    sluice.dev/expect: error production/checkpointing
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 2 h
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: batch
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    execution.runtime-mode: BATCH
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar
---
# Without the policy, this is a warning.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: on-one-node
  annotations:
    sluice.dev/expect: error storage-one-node
spec:
  image: registry.example.com/orders:1.4.2
  flinkVersion: v2_1
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.interval: 1 min
  podTemplate:
    spec:
      containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: /state}]}]
      volumes: [{name: state, hostPath: {path: /state}}]
  job:
    jarURI: local:///opt/flink/usrlib/orders.jar

# One job on a cluster of its own. Each edit restarts it from empty state.
# Apply it in a namespace that has the service account `flink`: see docs/guides/install.md.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: stateless
spec:
  image: flink:2.1
  flinkVersion: v2_1
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
  jobManager:
    resource: {cpu: 0.5, memory: 1024m}
  taskManager:
    resource: {cpu: 0.5, memory: 2048m}
  job:
    jarURI: local:///opt/flink/examples/streaming/StateMachineExample.jar
    parallelism: 2
    upgradeMode: stateless

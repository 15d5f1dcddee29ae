# A session cluster with two jobs. Deleting the cluster deletes them too.
# Apply it in a namespace that has the service account `flink`: see docs/guides/install.md.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: shared
spec:
  image: flink:2.1
  flinkVersion: v2_1
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "3"
  jobManager:
    resource: {cpu: 0.5, memory: 1024m}
  taskManager:
    resource: {cpu: 0.5, memory: 2048m}
---
# A jar inside the image needs its entryClass. An https:// address works as well.
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  name: state-machine
spec:
  deploymentName: shared
  job:
    jarURI: local:///opt/flink/examples/streaming/StateMachineExample.jar
    entryClass: org.apache.flink.streaming.examples.statemachine.StateMachineExample
    parallelism: 2
---
# A bounded job: it finishes, stays Ready, and does not run again unless it is edited.
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  name: word-count
spec:
  deploymentName: shared
  job:
    jarURI: local:///opt/flink/examples/streaming/WordCount.jar
    entryClass: org.apache.flink.streaming.examples.wordcount.WordCount

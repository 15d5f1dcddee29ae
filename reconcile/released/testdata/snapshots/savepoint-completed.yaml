apiVersion: flink.apache.org/v1beta1
kind: FlinkStateSnapshot
metadata:
  creationTimestamp: "2026-01-01T00:00:26Z"
  generation: 1
  labels:
    job-reference.kind: FlinkDeployment
    job-reference.name: orders
    snapshot.state: IN_PROGRESS
    snapshot.trigger-type: MANUAL
    snapshot.type: SAVEPOINT
  name: orders-savepoint-manual-1645bfcb4c
  namespace: etl
  resourceVersion: "63"
  uid: 0000003a-uid
spec:
  backoffLimit: 0
  jobReference:
    kind: FlinkDeployment
    name: orders
  savepoint:
    disposeOnDelete: false
    formatType: CANONICAL
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:27Z"
    message: The savepoint lies at s3://state/savepoints/savepoint-4a535a-4.
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Ready
  observedGeneration: 1
  path: s3://state/savepoints/savepoint-4a535a-4
  resultTimestamp: "2026-01-01T00:00:27Z"
  state: COMPLETED
  triggerId: 1655deb25cb30b240209315f7fda7f15
  triggerTimestamp: "2026-01-01T00:00:26Z"

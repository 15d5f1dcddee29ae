apiVersion: flink.apache.org/v1beta1
kind: FlinkStateSnapshot
metadata:
  creationTimestamp: "2026-01-01T00:00:26Z"
  generation: 1
  labels:
    job-reference.kind: FlinkDeployment
    job-reference.name: orders
    snapshot.state: TRIGGER_PENDING
    snapshot.trigger-type: MANUAL
    snapshot.type: SAVEPOINT
  name: orders-savepoint-manual-1645bfcb4c
  namespace: etl
  resourceVersion: "61"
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
  - lastTransitionTime: "2026-01-01T00:00:26Z"
    message: Flink is taking the savepoint.
    observedGeneration: 1
    reason: InProgress
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-01-01T00:00:26Z"
    message: Flink is taking the savepoint.
    observedGeneration: 1
    reason: InProgress
    status: "True"
    type: Reconciling
  observedGeneration: 1
  state: IN_PROGRESS
  triggerId: 1655deb25cb30b240209315f7fda7f15
  triggerTimestamp: "2026-01-01T00:00:26Z"

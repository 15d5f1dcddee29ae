apiVersion: flink.apache.org/v1beta1
kind: FlinkStateSnapshot
metadata:
  annotations:
    sluice.dev/path: s3://state/checkpoints/4a535a6eb04bdc16e96100010ea47b85/chk-4
    sluice.dev/taken-at: "2026-01-01T00:00:24Z"
  creationTimestamp: "2026-01-01T00:00:24Z"
  generation: 1
  labels:
    job-reference.kind: FlinkDeployment
    job-reference.name: orders
    snapshot.state: COMPLETED
    snapshot.trigger-type: MANUAL
    snapshot.type: SAVEPOINT
  name: orders-final-00000000
  namespace: etl
  resourceVersion: "42"
  uid: 00000027-uid
spec:
  jobReference:
    kind: FlinkDeployment
    name: orders
  savepoint:
    alreadyExists: true
    disposeOnDelete: false
    path: s3://state/checkpoints/4a535a6eb04bdc16e96100010ea47b85/chk-4
status:
  conditions:
  - lastTransitionTime: "2026-01-01T00:00:24Z"
    message: The savepoint lies at s3://state/checkpoints/4a535a6eb04bdc16e96100010ea47b85/chk-4.
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Ready
  observedGeneration: 1
  path: s3://state/checkpoints/4a535a6eb04bdc16e96100010ea47b85/chk-4
  resultTimestamp: "2026-01-01T00:00:24Z"
  state: COMPLETED

# What the cluster of these examples refers to. The chart, or `sluice prepare`, creates the service account and its rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flink
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink
rules:
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [create, get, list, watch, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: flink}
subjects:
  - {kind: ServiceAccount, name: flink}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: flink-state
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}

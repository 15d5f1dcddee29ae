apiVersion: v2
name: sluice
description: An admission webhook and reconciler for Apache Flink on Kubernetes
type: application
version: 0.2.0
appVersion: 0.2.0
# Match conditions on webhooks are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [flink, admission-webhook, operator]
annotations:
  licenses: Apache-2.0

# What the API server sends to Sluice. The chart adds names, the Service, the namespace selector and the failure
# policy; the tests and `make run` load this file as it is.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: sluice
webhooks:
  - name: mutate.sluice.dev
    clientConfig:
      service: {name: sluice, namespace: sluice, path: /mutate}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    rules:
      - apiGroups: [flink.apache.org]
        apiVersions: [v1beta1]
        resources: [flinkdeployments, flinksessionjobs, flinkbluegreendeployments]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      # Finalizers and owner references change without Sluice, so deletion finishes while it is down, and a
      # reference that the garbage collector removes is never put back.
      - name: more-than-cleanup
        expression: >-
          request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
          (!has(oldObject.metadata.deletionTimestamp) &&
          (object.metadata.?labels != oldObject.metadata.?labels ||
          object.metadata.?annotations != oldObject.metadata.?annotations))
      # A blue/green deployment gets only its SQL script. Its children get all else.
      - name: something-to-add
        expression: >-
          request.resource.resource != 'flinkbluegreendeployments' || object.?spec.?template.?spec.?job.?sql.hasValue()
  # Clusters that Flink's own client starts. These two fail open: Flink must work without Sluice.
  - name: launched-cluster.sluice.dev
    clientConfig:
      service: {name: sluice, namespace: sluice, path: /own-launched}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchLabels: {type: flink-native-kubernetes, component: jobmanager}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [CREATE]
        scope: Namespaced
    matchConditions:
      - name: asks-for-an-owner
        expression: >-
          !has(object.metadata.ownerReferences) && object.metadata.?annotations[?'sluice.dev/owner'].hasValue()
  - name: launched-ha.sluice.dev
    clientConfig:
      service: {name: sluice, namespace: sluice, path: /own-launched}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchLabels: {type: flink-native-kubernetes}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE]
        scope: Namespaced
    matchConditions:
      - name: has-no-owner
        expression: "!has(object.metadata.ownerReferences)"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: sluice
webhooks:
  - name: validate.sluice.dev
    clientConfig:
      service: {name: sluice, namespace: sluice, path: /validate}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    rules:
      - apiGroups: [flink.apache.org]
        apiVersions: [v1beta1]
        resources:
          [flinkdeployments, flinkdeployments/scale, flinksessionjobs, flinkstatesnapshots, flinkbluegreendeployments]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      # A Scale shows unset replicas as 0, so scaling to 0 may look like no change.
      - name: more-than-cleanup
        expression: >-
          request.?subResource.orValue('') == 'scale' ||
          request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
          (!has(oldObject.metadata.deletionTimestamp) &&
          (object.metadata.?labels != oldObject.metadata.?labels ||
          object.metadata.?annotations != oldObject.metadata.?annotations))
  - name: policy.sluice.dev
    clientConfig:
      service: {name: sluice, namespace: sluice, path: /validate-policy}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    rules:
      - apiGroups: [sluice.dev]
        apiVersions: [v1alpha1]
        resources: [flinkpolicies]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: changes-the-spec
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec

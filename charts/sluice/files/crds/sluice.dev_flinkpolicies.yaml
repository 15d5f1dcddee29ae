---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: flinkpolicies.sluice.dev
spec:
  group: sluice.dev
  names:
    kind: FlinkPolicy
    listKind: FlinkPolicyList
    plural: flinkpolicies
    singular: flinkpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.existingFaults
      name: Existing Faults
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FlinkPolicy is a team's own rules and defaults for Flink resources.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: What the policy selects and asks for.
            properties:
              action:
                default: enforce
                description: |-
                  What happens when a rule finds something. Only enforce changes what is admitted or stored. With warn, findings
                  are shown as warnings. With audit, they appear only in metrics, the API server's audit log and `sluice audit`.
                enum:
                - enforce
                - warn
                - audit
                type: string
              defaults:
                description: Settings to add to a new resource whose effective configuration
                  lacks them.
                items:
                  description: Default is configuration for new resources.
                  properties:
                    appliesTo:
                      description: The types of resource to add it to. By default,
                        all but Snapshot.
                      items:
                        description: ResourceType is a type of Flink resource.
                        enum:
                        - Application
                        - SessionCluster
                        - SessionJob
                        - Snapshot
                        type: string
                      type: array
                    flinkConfiguration:
                      additionalProperties:
                        type: string
                      description: Values by dotted key. In a value, $(namespace)
                        and $(name) stand for those of the resource.
                      type: object
                  required:
                  - flinkConfiguration
                  type: object
                type: array
              exceptions:
                description: Resources to which some rules do not apply, for a time.
                items:
                  description: Exception switches rules off for some resources, for
                    a time.
                  properties:
                    appliesTo:
                      description: The types of resource. By default, all.
                      items:
                        description: ResourceType is a type of Flink resource.
                        enum:
                        - Application
                        - SessionCluster
                        - SessionJob
                        - Snapshot
                        type: string
                      type: array
                    expires:
                      description: 'When it ends: a time such as 2030-01-31T12:00:00Z,
                        or a date, which means the start of that day in UTC.'
                      type: string
                    names:
                      description: The names of the resources. By default, all in
                        the namespace.
                      items:
                        type: string
                      type: array
                    namespace:
                      description: The namespace of the resources.
                      type: string
                    reason:
                      description: Why the exception was granted.
                      type: string
                    rules:
                      description: Names of this policy's rules, or of built-in rules.
                      items:
                        type: string
                      type: array
                  required:
                  - expires
                  - namespace
                  - reason
                  - rules
                  type: object
                type: array
              existingFaults:
                default: warn
                description: |-
                  What happens when the spec of a resource is changed while it still has an error that it had before: warn, or
                  block. Suspending a job always passes.
                enum:
                - warn
                - block
                type: string
              namespaceSelector:
                description: The namespaces that the policy covers, by their labels.
                  By default, all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              objectSelector:
                description: |-
                  The resources that the policy covers, by their labels. By default, all. A resource's author chooses its labels,
                  so a policy with this selector cannot lower a built-in rule.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              rules:
                description: The policy's own rules.
                items:
                  description: Rule is a condition in CEL that a resource must meet.
                  properties:
                    appliesTo:
                      description: The types of resource to check. By default, all
                        but Snapshot.
                      items:
                        description: ResourceType is a type of Flink resource.
                        enum:
                        - Application
                        - SessionCluster
                        - SessionJob
                        - Snapshot
                        type: string
                      type: array
                    expression:
                      description: |-
                        A CEL expression that is true if the resource obeys the rule. It can read object, oldObject, config, ownConfig,
                        flinkVersion, job, pods, credentials and cluster.
                      type: string
                    field:
                      description: The path at which to report, such as spec.image.
                        By default, spec.
                      type: string
                    fix:
                      description: What to do about it.
                      type: string
                    message:
                      description: What is wrong, in one sentence.
                      type: string
                    messageExpression:
                      description: A CEL expression for a more exact message. An error
                        counts as existing only while its message stays the same.
                      type: string
                    name:
                      description: The rule's name, a DNS label. Findings carry it
                        as <policy>/<name>.
                      type: string
                    severity:
                      description: What the rule reports. By default, error.
                      enum:
                      - error
                      - warning
                      - ignore
                      type: string
                  required:
                  - expression
                  - fix
                  - message
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              severities:
                additionalProperties:
                  description: Severity is what a rule reports.
                  enum:
                  - error
                  - warning
                  - ignore
                  type: string
                description: New severities for built-in rules, by the name of the
                  rule.
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}

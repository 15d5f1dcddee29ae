---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: flinkstatesnapshots.flink.apache.org
spec:
  group: flink.apache.org
  names:
    kind: FlinkStateSnapshot
    listKind: FlinkStateSnapshotList
    plural: flinkstatesnapshots
    shortNames:
    - flinksnp
    singular: flinkstatesnapshot
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.path
      name: Path
      type: string
    - jsonPath: .status.resultTimestamp
      name: Result Timestamp
      type: string
    - jsonPath: .status.state
      name: Snapshot State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: FlinkStateSnapshot is one savepoint or checkpoint of a job.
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
            description: The snapshot that is wanted.
            properties:
              backoffLimit:
                description: 'How often to retry a failed attempt: 0 for never, -1
                  (the default) for no limit.'
                format: int32
                type: integer
              checkpoint:
                description: Asks for a full checkpoint, written as {}. Needs Flink
                  1.17. Give this or savepoint.
                type: object
              jobReference:
                description: The job to take the snapshot of, in the same namespace.
                properties:
                  kind:
                    description: Kind of the resource that runs the job.
                    enum:
                    - FlinkDeployment
                    - FlinkSessionJob
                    type: string
                  name:
                    description: Name of that resource.
                    type: string
                type: object
              savepoint:
                description: Asks for a savepoint. Give this or checkpoint.
                properties:
                  alreadyExists:
                    description: Registers the savepoint at path and takes none.
                    type: boolean
                  disposeOnDelete:
                    description: |-
                      Whether deleting this resource deletes the savepoint's files. Defaults to true for a savepoint that this
                      resource took, and to false for one that it only registers and for a resource that has an owner.
                    type: boolean
                  formatType:
                    description: Format of the savepoint. Defaults to CANONICAL.
                    enum:
                    - CANONICAL
                    - NATIVE
                    - UNKNOWN
                    type: string
                  path:
                    description: Directory to write into, by default the job's savepoint
                      directory. With alreadyExists, the savepoint itself.
                    type: string
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: The snapshot as it was last observed.
            properties:
              conditions:
                description: Ready, Reconciling and Stalled, each with the cause in
                  its reason and message.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              error:
                description: The present error, usually as JSON with a type and a
                  message.
                type: string
              failures:
                description: Number of failed attempts.
                format: int32
                type: integer
              observedGeneration:
                default: -1
                description: The generation that this status describes, or -1 until
                  a controller has seen the resource.
                format: int64
                type: integer
              path:
                description: Where the snapshot lies.
                type: string
              resultTimestamp:
                description: When the result was seen, in RFC 3339.
                type: string
              state:
                description: Progress of the snapshot.
                enum:
                - ABANDONED
                - COMPLETED
                - FAILED
                - IN_PROGRESS
                - TRIGGER_PENDING
                type: string
              triggerId:
                description: Flink's ID of the present attempt.
                type: string
              triggerTimestamp:
                description: When the present attempt began, in RFC 3339.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

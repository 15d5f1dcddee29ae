---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: flinkbluegreendeployments.flink.apache.org
spec:
  group: flink.apache.org
  names:
    categories:
    - flink
    kind: FlinkBlueGreenDeployment
    listKind: FlinkBlueGreenDeploymentList
    plural: flinkbluegreendeployments
    shortNames:
    - flinkbgdep
    singular: flinkbluegreendeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.jobStatus.state
      name: Job Status
      type: string
    - jsonPath: .status.blueGreenState
      name: State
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
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: FlinkBlueGreenDeployment is an application that is upgraded by
          starting a second FlinkDeployment beside the first.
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
            description: The application that is wanted.
            properties:
              configuration:
                additionalProperties:
                  type: string
                description: The settings under kubernetes.operator.bluegreen.
                type: object
              ingress:
                description: An Ingress for the web interface and REST API of the
                  active colour.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the Ingress.
                    type: object
                  className:
                    description: Name of the IngressClass.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of the Ingress.
                    type: object
                  template:
                    description: Host, path or both, in which {{name}} and {{namespace}}
                      are replaced.
                    type: string
                  tls:
                    description: TLS settings of the Ingress.
                    items:
                      description: IngressTLS describes the transport layer security
                        associated with an ingress.
                      properties:
                        hosts:
                          description: |-
                            hosts is a list of hosts included in the TLS certificate. The values in
                            this list must match the name/s used in the tlsSecret. Defaults to the
                            wildcard host setting for the loadbalancer controller fulfilling this
                            Ingress, if left unspecified.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretName:
                          description: |-
                            secretName is the name of the secret used to terminate TLS traffic on
                            port 443. Field is left optional to allow TLS routing based on SNI
                            hostname alone. If the SNI host in a listener conflicts with the "Host"
                            header field used by an IngressRule, the SNI host is used for termination
                            and value of the "Host" header is used for routing.
                          type: string
                      type: object
                    type: array
                type: object
              template:
                description: What the FlinkDeployment of each colour is made from.
                properties:
                  metadata:
                    description: Its labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of each FlinkDeployment.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels of each FlinkDeployment.
                        type: object
                      name:
                        description: Has no effect. The FlinkDeployments are named
                          NAME-blue and NAME-green.
                        type: string
                      namespace:
                        description: Has no effect.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: Its spec, which needs a job.
                    properties:
                      flinkConfiguration:
                        description: Flink's settings, and the controller's under
                          kubernetes.operator. Keys may be dotted, nested or both.
                        x-kubernetes-preserve-unknown-fields: true
                      flinkVersion:
                        description: The Flink release inside the image, v1_15 or
                          later. The tag of a stock image, such as flink:2.1, implies
                          it.
                        enum:
                        - v1_13
                        - v1_14
                        - v1_15
                        - v1_16
                        - v1_17
                        - v1_18
                        - v1_19
                        - v1_20
                        - v2_0
                        - v2_1
                        - v2_2
                        - v2_3
                        - v2_4
                        type: string
                      image:
                        description: Image of the JobManager and the TaskManagers.
                        type: string
                      imagePullPolicy:
                        description: 'When to pull the image: Always, IfNotPresent
                          (the default) or Never.'
                        type: string
                      ingress:
                        description: An Ingress for Flink's web interface and REST
                          API.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations of the Ingress.
                            type: object
                          className:
                            description: Name of the IngressClass.
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels of the Ingress.
                            type: object
                          template:
                            description: Host, path or both, in which {{name}} and
                              {{namespace}} are replaced.
                            type: string
                          tls:
                            description: TLS settings of the Ingress.
                            items:
                              description: IngressTLS describes the transport layer
                                security associated with an ingress.
                              properties:
                                hosts:
                                  description: |-
                                    hosts is a list of hosts included in the TLS certificate. The values in
                                    this list must match the name/s used in the tlsSecret. Defaults to the
                                    wildcard host setting for the loadbalancer controller fulfilling this
                                    Ingress, if left unspecified.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                secretName:
                                  description: |-
                                    secretName is the name of the secret used to terminate TLS traffic on
                                    port 443. Field is left optional to allow TLS routing based on SNI
                                    hostname alone. If the SNI host in a listener conflicts with the "Host"
                                    header field used by an IngressRule, the SNI host is used for termination
                                    and value of the "Host" header is used for routing.
                                  type: string
                              type: object
                            type: array
                        type: object
                      job:
                        description: The job to run. A FlinkDeployment without one
                          is a session cluster.
                        properties:
                          allowNonRestoredState:
                            description: Lets a restore drop state that no operator
                              of the job claims.
                            type: boolean
                          args:
                            description: Arguments of the main method.
                            items:
                              type: string
                            type: array
                          autoscalerResetNonce:
                            description: A new value clears the autoscaler's decisions.
                              A job that it has rescaled restarts with the parallelism
                              of its spec.
                            format: int64
                            type: integer
                          checkpointTriggerNonce:
                            description: A new value takes one checkpoint. Prefer
                              a FlinkStateSnapshot.
                            format: int64
                            type: integer
                          entryClass:
                            description: Class with the job's main method. Defaults
                              to the one that the jar's manifest names.
                            type: string
                          initialSavepointPath:
                            description: Savepoint or checkpoint to start from. Read
                              on the first start, and when savepointRedeployNonce
                              changes.
                            type: string
                          jarURI:
                            description: |-
                              Address of the job's jar. local:// is a path inside the Flink pods. An application's remote jar is fetched
                              by its JobManager, a session job's by the controller. Leave it out if the code is already on the classpath.
                            type: string
                          parallelism:
                            description: Parallelism of the job. For an application,
                              taskManager.replicas times the slots overrides it.
                            format: int32
                            type: integer
                          savepointRedeployNonce:
                            description: A new value restarts the job from initialSavepointPath
                              and gives up its present state.
                            format: int64
                            type: integer
                          savepointTriggerNonce:
                            description: A new value takes one savepoint. Prefer a
                              FlinkStateSnapshot.
                            format: int64
                            type: integer
                          sql:
                            description: A script in Flink SQL, in place of jarURI,
                              entryClass and args. It needs Flink 1.20 or later.
                            properties:
                              configMapKeyRef:
                                description: Where the script is, in the resource's
                                  namespace. An edit of that ConfigMap upgrades the
                                  job.
                                properties:
                                  key:
                                    description: Key in its data.
                                    type: string
                                  name:
                                    description: Name of the ConfigMap.
                                    type: string
                                type: object
                              loadedScript:
                                description: Sluice's copy of the script that configMapKeyRef
                                  names. Leave it out of a manifest.
                                type: string
                              script:
                                description: |-
                                  Statements that end in one job, such as an INSERT or a statement set. In the value of an option in a WITH clause,
                                  `${env:NAME}` stands for an environment variable of the JobManager, which may come from a Secret.
                                type: string
                            type: object
                          state:
                            description: Whether the job should be running (the default)
                              or suspended.
                            enum:
                            - running
                            - suspended
                            type: string
                          upgradeMode:
                            description: |-
                              How state is carried over a stop: not at all (stateless), in a new savepoint (savepoint), or in the latest
                              checkpoint (last-state). A new job with a durable checkpoint directory defaults to a mode that keeps its
                              state, and any other to stateless. An edit that leaves the field out keeps its value.
                            enum:
                            - last-state
                            - savepoint
                            - stateless
                            type: string
                        type: object
                      jobManager:
                        description: The JobManager pods.
                        properties:
                          podTemplate:
                            description: |-
                              A Pod's metadata and spec, laid over spec.podTemplate. Lists merge by position, unless
                              kubernetes.operator.pod-template.merge-arrays-by-name is set.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            description: |-
                              Number of pods. JobManagers past the first are standbys and need high availability. For an application's
                              TaskManagers it sets the parallelism to replicas times slots. A native session cluster starts
                              TaskManagers on demand, whatever this says.
                            format: int32
                            type: integer
                          resource:
                            description: CPU and memory of each pod. Disregarded if
                              resources has any request or limit.
                            properties:
                              cpu:
                                description: Number of CPUs, such as 0.5.
                                type: number
                              ephemeralStorage:
                                description: Local disk, as a Kubernetes quantity
                                  such as 10Gi.
                                type: string
                              memory:
                                description: Memory of the whole Flink process, such
                                  as 2048m or 2Gi.
                                type: string
                            type: object
                          resources:
                            description: Requests and limits of each pod. Memory is
                              read as a Flink size first, so 2048m is 2 GiB.
                            properties:
                              claims:
                                description: Entries of the pod's resourceClaims that
                                  the Flink container uses.
                                items:
                                  description: ResourceClaim references one entry
                                    in PodSpec.ResourceClaims.
                                  properties:
                                    name:
                                      description: |-
                                        Name must match the name of one entry in pod.spec.resourceClaims of
                                        the Pod where this field is used. It makes that resource available
                                        inside a container.
                                      type: string
                                    request:
                                      description: |-
                                        Request is the name chosen for a request in the referenced claim.
                                        If empty, everything from the claim is made available, otherwise
                                        only the result of this request.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  description: |-
                                    Quantity is an amount of a resource, kept as it was written. Kubernetes' own type would read 2048m, which is
                                    2 GiB to Flink, as 2.048 bytes, and would respell it.
                                  x-kubernetes-int-or-string: true
                                description: Amounts not to exceed, by resource name.
                                type: object
                              requests:
                                additionalProperties:
                                  description: |-
                                    Quantity is an amount of a resource, kept as it was written. Kubernetes' own type would read 2048m, which is
                                    2 GiB to Flink, as 2.048 bytes, and would respell it.
                                  x-kubernetes-int-or-string: true
                                description: Amounts to reserve, by resource name.
                                type: object
                            type: object
                        type: object
                      logConfiguration:
                        additionalProperties:
                          type: string
                        description: Contents of log4j-console.properties or logback-console.xml,
                          by file name. Replaces the default files.
                        type: object
                      mode:
                        description: |-
                          Who creates the TaskManagers: the JobManager (native, the default) or a second Deployment (standalone).
                          It cannot be changed.
                        enum:
                        - native
                        - standalone
                        type: string
                      podTemplate:
                        description: A Pod's metadata and spec, as the base for both
                          roles. Flink runs in the container flink-main-container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      restartNonce:
                        description: A new value restarts the job or cluster, keeping
                          state as upgradeMode says.
                        format: int64
                        type: integer
                      serviceAccount:
                        description: Service account of the Flink pods. Defaults to
                          flink.
                        type: string
                      taskManager:
                        description: The TaskManager pods.
                        properties:
                          podTemplate:
                            description: |-
                              A Pod's metadata and spec, laid over spec.podTemplate. Lists merge by position, unless
                              kubernetes.operator.pod-template.merge-arrays-by-name is set.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            description: |-
                              Number of pods. JobManagers past the first are standbys and need high availability. For an application's
                              TaskManagers it sets the parallelism to replicas times slots. A native session cluster starts
                              TaskManagers on demand, whatever this says.
                            format: int32
                            type: integer
                          resource:
                            description: CPU and memory of each pod. Disregarded if
                              resources has any request or limit.
                            properties:
                              cpu:
                                description: Number of CPUs, such as 0.5.
                                type: number
                              ephemeralStorage:
                                description: Local disk, as a Kubernetes quantity
                                  such as 10Gi.
                                type: string
                              memory:
                                description: Memory of the whole Flink process, such
                                  as 2048m or 2Gi.
                                type: string
                            type: object
                          resources:
                            description: Requests and limits of each pod. Memory is
                              read as a Flink size first, so 2048m is 2 GiB.
                            properties:
                              claims:
                                description: Entries of the pod's resourceClaims that
                                  the Flink container uses.
                                items:
                                  description: ResourceClaim references one entry
                                    in PodSpec.ResourceClaims.
                                  properties:
                                    name:
                                      description: |-
                                        Name must match the name of one entry in pod.spec.resourceClaims of
                                        the Pod where this field is used. It makes that resource available
                                        inside a container.
                                      type: string
                                    request:
                                      description: |-
                                        Request is the name chosen for a request in the referenced claim.
                                        If empty, everything from the claim is made available, otherwise
                                        only the result of this request.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  description: |-
                                    Quantity is an amount of a resource, kept as it was written. Kubernetes' own type would read 2048m, which is
                                    2 GiB to Flink, as 2.048 bytes, and would respell it.
                                  x-kubernetes-int-or-string: true
                                description: Amounts not to exceed, by resource name.
                                type: object
                              requests:
                                additionalProperties:
                                  description: |-
                                    Quantity is an amount of a resource, kept as it was written. Kubernetes' own type would read 2048m, which is
                                    2 GiB to Flink, as 2.048 bytes, and would respell it.
                                  x-kubernetes-int-or-string: true
                                description: Amounts to reserve, by resource name.
                                type: object
                            type: object
                        type: object
                    type: object
                type: object
            type: object
          status:
            default:
              blueGreenState: INITIALIZING_BLUE
              observedGeneration: -1
            description: The application as it was last observed.
            properties:
              abortTimestamp:
                description: When the present step of a transition is aborted, unless
                  it has succeeded. The start of 1970 stands for never.
                type: string
              blueGreenState:
                description: Which colour is active, or is about to be.
                enum:
                - ACTIVE_BLUE
                - ACTIVE_GREEN
                - INITIALIZING_BLUE
                - SAVEPOINTING_BLUE
                - SAVEPOINTING_GREEN
                - TRANSITIONING_TO_BLUE
                - TRANSITIONING_TO_GREEN
                type: string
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
              deploymentReadyTimestamp:
                description: When the new colour of an overlap had shown that it works.
                  The start of 1970 stands for never.
                type: string
              error:
                description: The present error, usually as JSON with a type and a
                  message.
                type: string
              jobStatus:
                description: The job of the colour that the Service leads to. Its
                  state is SUSPENDED while that is suspended.
                properties:
                  checkpointInfo:
                    description: Checkpoints that are tracked in status. Prefer FlinkStateSnapshots.
                    properties:
                      formatType:
                        description: Format of the checkpoint in progress.
                        enum:
                        - FULL
                        - INCREMENTAL
                        - UNKNOWN
                        type: string
                      lastCheckpoint:
                        description: The newest finished checkpoint.
                        properties:
                          formatType:
                            description: Format of the checkpoint.
                            enum:
                            - FULL
                            - INCREMENTAL
                            - UNKNOWN
                            type: string
                          timeStamp:
                            description: When it was asked for, in epoch milliseconds.
                            format: int64
                            type: integer
                          triggerNonce:
                            description: The nonce that asked for it.
                            format: int64
                            type: integer
                          triggerType:
                            description: Why it was asked for.
                            enum:
                            - MANUAL
                            - PERIODIC
                            - UNKNOWN
                            - UPGRADE
                            type: string
                        type: object
                      lastPeriodicCheckpointTimestamp:
                        description: When the last periodic checkpoint was asked for,
                          in epoch milliseconds.
                        format: int64
                        type: integer
                      triggerId:
                        description: Flink's ID of the snapshot in progress.
                        type: string
                      triggerTimestamp:
                        description: When it was asked for, in epoch milliseconds.
                        format: int64
                        type: integer
                      triggerType:
                        description: Why it was asked for.
                        enum:
                        - MANUAL
                        - PERIODIC
                        - UNKNOWN
                        - UPGRADE
                        type: string
                    type: object
                  jobId:
                    description: Flink's ID of the job.
                    type: string
                  jobName:
                    description: Flink's name of the job.
                    type: string
                  savepointInfo:
                    description: Savepoints that are tracked in status. Prefer FlinkStateSnapshots.
                    properties:
                      formatType:
                        description: Format of the savepoint in progress.
                        enum:
                        - CANONICAL
                        - NATIVE
                        - UNKNOWN
                        type: string
                      lastPeriodicSavepointTimestamp:
                        description: When the last periodic savepoint was asked for,
                          in epoch milliseconds.
                        format: int64
                        type: integer
                      lastSavepoint:
                        description: The newest finished savepoint.
                        properties:
                          formatType:
                            description: Format of the savepoint.
                            enum:
                            - CANONICAL
                            - NATIVE
                            - UNKNOWN
                            type: string
                          location:
                            description: Where the savepoint lies.
                            type: string
                          timeStamp:
                            description: When it was asked for, in epoch milliseconds.
                            format: int64
                            type: integer
                          triggerNonce:
                            description: The nonce that asked for it.
                            format: int64
                            type: integer
                          triggerType:
                            description: Why it was asked for.
                            enum:
                            - MANUAL
                            - PERIODIC
                            - UNKNOWN
                            - UPGRADE
                            type: string
                        type: object
                      savepointHistory:
                        description: Finished savepoints, oldest first.
                        items:
                          description: Savepoint is a finished savepoint.
                          properties:
                            formatType:
                              description: Format of the savepoint.
                              enum:
                              - CANONICAL
                              - NATIVE
                              - UNKNOWN
                              type: string
                            location:
                              description: Where the savepoint lies.
                              type: string
                            timeStamp:
                              description: When it was asked for, in epoch milliseconds.
                              format: int64
                              type: integer
                            triggerNonce:
                              description: The nonce that asked for it.
                              format: int64
                              type: integer
                            triggerType:
                              description: Why it was asked for.
                              enum:
                              - MANUAL
                              - PERIODIC
                              - UNKNOWN
                              - UPGRADE
                              type: string
                          type: object
                        type: array
                      triggerId:
                        description: Flink's ID of the snapshot in progress.
                        type: string
                      triggerTimestamp:
                        description: When it was asked for, in epoch milliseconds.
                        format: int64
                        type: integer
                      triggerType:
                        description: Why it was asked for.
                        enum:
                        - MANUAL
                        - PERIODIC
                        - UNKNOWN
                        - UPGRADE
                        type: string
                    type: object
                  startTime:
                    description: When the job started, in epoch milliseconds.
                    type: string
                  state:
                    description: State of the job. RECONCILING also means that Flink
                      could not be asked.
                    enum:
                    - CANCELED
                    - CANCELLING
                    - CREATED
                    - FAILED
                    - FAILING
                    - FINISHED
                    - INITIALIZING
                    - RECONCILING
                    - RESTARTING
                    - RUNNING
                    - SUSPENDED
                    type: string
                  updateTime:
                    description: When the state was last seen to change, in epoch
                      milliseconds.
                    type: string
                  upgradeSavepointPath:
                    description: The savepoint or checkpoint that the next start restores.
                    type: string
                type: object
              lastReconciledSpec:
                description: The spec that the active colour was made from, as JSON.
                type: string
              lastReconciledTimestamp:
                description: When that spec was recorded, in RFC 3339.
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes, or -1 until
                  a controller has seen the resource.
                format: int64
                type: integer
              savepointTriggerId:
                description: Only the Apache operator sets this.
                type: string
              shard:
                description: The shard that holds the resource. Absent for the default
                  shard.
                type: string
              sluice:
                description: What Sluice must remember to carry on after a restart.
                  Read the conditions instead.
                properties:
                  aborted:
                    description: The transition that was last aborted, until the spec
                      is edited.
                    properties:
                      cause:
                        description: Why it was aborted.
                        type: string
                      generation:
                        description: The generation of the resource that the transition
                          was for.
                        format: int64
                        type: integer
                    type: object
                  active:
                    description: 'The colour that holds the job''s state: BLUE or
                      GREEN. It changes at the end of a transition.'
                    type: string
                  checksum:
                    description: |-
                      Checksum of lastReconciledSpec and blueGreenState as Sluice wrote them. If it does not match, another operator has
                      managed the resource since.
                    type: string
                  statefulGeneration:
                    description: The last generation whose upgradeMode kept state.
                    format: int64
                    type: integer
                  takenOver:
                    description: The resource was taken over from another operator,
                      so its default strategy is overlap.
                    type: boolean
                  transition:
                    description: The transition to the other colour, while one is
                      under way.
                    properties:
                      cause:
                        description: Why the transition is being aborted.
                        type: string
                      from:
                        description: The savepoint or checkpoint that the new colour
                          starts from.
                        type: string
                      fromInitialPath:
                        description: The new colour starts from the template's initialSavepointPath
                          instead.
                        type: boolean
                      generation:
                        description: The generation of the resource that the transition
                          began for.
                        format: int64
                        type: integer
                      id:
                        description: Tells this transition from any other.
                        type: string
                      oldJobManagers:
                        description: The JobManager processes that the old colour
                          had before it was told to stop.
                        items:
                          type: string
                        type: array
                      readySince:
                        description: Since when the new colour has done all that it
                          must before it is promoted.
                        format: date-time
                        type: string
                      since:
                        description: When that step began.
                        format: date-time
                        type: string
                      spec:
                        description: The spec that the new colour is made from, as
                          JSON.
                        type: string
                      step:
                        description: Preparing, Stopping, Savepointing, Starting or
                          Aborting.
                        type: string
                      strategy:
                        description: handover or overlap.
                        type: string
                    type: object
                  waitingSince:
                    description: Since when the resource has waited for something
                      other than a transition or its active colour.
                    format: date-time
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

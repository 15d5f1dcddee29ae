---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: flinksessionjobs.flink.apache.org
spec:
  group: flink.apache.org
  names:
    categories:
    - flink
    kind: FlinkSessionJob
    listKind: FlinkSessionJobList
    plural: flinksessionjobs
    shortNames:
    - sessionjob
    singular: flinksessionjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.jobStatus.state
      name: Job Status
      type: string
    - jsonPath: .status.lifecycleState
      name: Lifecycle State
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
        description: FlinkSessionJob is a job that runs on a session cluster.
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
            description: The job that is wanted.
            properties:
              deploymentName:
                description: 'Name of the session cluster: a FlinkDeployment without
                  a job, in the same namespace. It cannot be changed.'
                type: string
              flinkConfiguration:
                description: Flink's settings, and the controller's under kubernetes.operator.
                  Keys may be dotted, nested or both.
                x-kubernetes-preserve-unknown-fields: true
              job:
                description: The job to run. A FlinkDeployment without one is a session
                  cluster.
                properties:
                  allowNonRestoredState:
                    description: Lets a restore drop state that no operator of the
                      job claims.
                    type: boolean
                  args:
                    description: Arguments of the main method.
                    items:
                      type: string
                    type: array
                  autoscalerResetNonce:
                    description: A new value clears the autoscaler's decisions. A
                      job that it has rescaled restarts with the parallelism of its
                      spec.
                    format: int64
                    type: integer
                  checkpointTriggerNonce:
                    description: A new value takes one checkpoint. Prefer a FlinkStateSnapshot.
                    format: int64
                    type: integer
                  entryClass:
                    description: Class with the job's main method. Defaults to the
                      one that the jar's manifest names.
                    type: string
                  initialSavepointPath:
                    description: Savepoint or checkpoint to start from. Read on the
                      first start, and when savepointRedeployNonce changes.
                    type: string
                  jarURI:
                    description: |-
                      Address of the job's jar. local:// is a path inside the Flink pods. An application's remote jar is fetched
                      by its JobManager, a session job's by the controller. Leave it out if the code is already on the classpath.
                    type: string
                  parallelism:
                    description: Parallelism of the job. For an application, taskManager.replicas
                      times the slots overrides it.
                    format: int32
                    type: integer
                  savepointRedeployNonce:
                    description: A new value restarts the job from initialSavepointPath
                      and gives up its present state.
                    format: int64
                    type: integer
                  savepointTriggerNonce:
                    description: A new value takes one savepoint. Prefer a FlinkStateSnapshot.
                    format: int64
                    type: integer
                  sql:
                    description: A script in Flink SQL, in place of jarURI, entryClass
                      and args. It needs Flink 1.20 or later.
                    properties:
                      configMapKeyRef:
                        description: Where the script is, in the resource's namespace.
                          An edit of that ConfigMap upgrades the job.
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
                    description: Whether the job should be running (the default) or
                      suspended.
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
              restartNonce:
                description: A new value restarts the job or cluster, keeping state
                  as upgradeMode says.
                format: int64
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: The job as it was last observed.
            properties:
              autoscaler:
                description: What the autoscaler has decided. Absent unless job.autoscaler.enabled
                  is true.
                properties:
                  defaultParallelism:
                    description: The default parallelism that the job is to start
                      with, if Flink can give its vertices no other.
                    format: int32
                    type: integer
                  downtimes:
                    description: How long the last rescales stopped the job, oldest
                      first.
                    items:
                      description: Downtime is the time for which a rescale stopped
                        the job.
                      properties:
                        seconds:
                          description: How long the job's tasks did not run, give
                            or take 10 seconds.
                          format: int32
                          type: integer
                        time:
                          description: When the rescale was decided on.
                          format: date-time
                          type: string
                      type: object
                    type: array
                  memory:
                    description: The memory that the TaskManagers are to run with.
                      It takes the place of the spec's.
                    properties:
                      budget:
                        description: The TaskManager's memory in the spec that was
                          tuned, in bytes.
                        format: int64
                        type: integer
                      settings:
                        additionalProperties:
                          type: string
                        description: The settings under taskmanager.memory that tuning
                          has chosen, by their full keys.
                        type: object
                      specDigest:
                        description: A digest of that spec. The tuning ends with an
                          edit that restarts the job, which may then need other memory.
                        type: string
                    type: object
                  message:
                    description: The last decision, in a sentence.
                    type: string
                  parallelism:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: The parallelism that the job is to run with, by vertex
                      ID. It takes the place of the spec's.
                    type: object
                  rescale:
                    description: The last rescale, until the autoscaler has seen whether
                      it worked.
                    properties:
                      from:
                        additionalProperties:
                          format: int32
                          type: integer
                        description: The parallelism before it, by vertex ID.
                        type: object
                      fromDefault:
                        description: The default parallelism before it.
                        format: int32
                        type: integer
                      fromMemory:
                        description: The tuned memory before it.
                        properties:
                          budget:
                            description: The TaskManager's memory in the spec that
                              was tuned, in bytes.
                            format: int64
                            type: integer
                          settings:
                            additionalProperties:
                              type: string
                            description: The settings under taskmanager.memory that
                              tuning has chosen, by their full keys.
                            type: object
                          specDigest:
                            description: A digest of that spec. The tuning ends with
                              an edit that restarts the job, which may then need other
                              memory.
                            type: string
                        type: object
                      gains:
                        additionalProperties:
                          description: ExpectedGain is the change that a rescale should
                            make to the capacity of a vertex.
                          properties:
                            from:
                              description: The records a second that the vertex could
                                process before.
                              type: number
                            to:
                              description: The records a second that it should be
                                able to process afterwards.
                              type: number
                          type: object
                        description: What it is expected to gain, by the ID of each
                          vertex that grows.
                        type: object
                      specDigest:
                        description: A digest of the spec. An edit that restarts the
                          job ends the check, since it could be the cause of a failure.
                        type: string
                      time:
                        description: When it was decided on.
                        format: date-time
                        type: string
                    type: object
                  resetNonce:
                    description: The value of job.autoscalerResetNonce that this status
                      belongs to.
                    format: int64
                    type: integer
                  scaleDownDelaySeconds:
                    description: The least time for which the load must be low before
                      a scale-down. It is set when one proved to be premature.
                    format: int32
                    type: integer
                  scaledDown:
                    description: When the job was scaled down, if it has not been
                      scaled up since.
                    format: date-time
                    type: string
                  time:
                    description: When the last decision was made.
                    format: date-time
                    type: string
                  vertices:
                    description: What was decided for each vertex, from the sources
                      to the sinks.
                    items:
                      description: VertexDecision is what the autoscaler has decided
                        for one vertex.
                      properties:
                        advised:
                          description: The parallelism that the autoscaler would choose,
                            while it only gives advice.
                          format: int32
                          type: integer
                        barred:
                          description: The sizes that are not tried for a time, because
                            a rescale was undone.
                          properties:
                            above:
                              description: Any parallelism above this one is barred.
                              format: int32
                              type: integer
                            below:
                              description: Any parallelism below this one is barred.
                              format: int32
                              type: integer
                            rate:
                              description: |-
                                If more subtasks gained nothing, the records a second that the vertex processed. The sizes may be tried again as
                                soon as it processes much more.
                              type: number
                            since:
                              description: When the rescale was undone.
                              format: date-time
                              type: string
                            until:
                              description: When these sizes may be tried again.
                              format: date-time
                              type: string
                          type: object
                        capacities:
                          description: What the vertex could process at its last few
                            sizes, oldest first.
                          items:
                            description: Capacity is what a vertex could process at
                              one parallelism.
                            properties:
                              observed:
                                description: Whether this is the rate at which a source
                                  read a backlog. Otherwise it follows from the busy
                                  time.
                                type: boolean
                              parallelism:
                                description: The parallelism that it was measured
                                  at.
                                format: int32
                                type: integer
                              subtaskRate:
                                description: The records a second that one subtask
                                  would process if it were always busy.
                                type: number
                              time:
                                description: When it was measured.
                                format: date-time
                                type: string
                            type: object
                          type: array
                        id:
                          description: Flink's ID of the vertex.
                          type: string
                        message:
                          description: The decision and its cause, in a sentence.
                          type: string
                        name:
                          description: The name of the vertex in Flink's web UI.
                          type: string
                        reason:
                          description: |-
                            The decision in a word: RightSize, ScaledUp, ScaledDown, Advised, Undone, Excluded or Unmeasured. For a vertex that
                            needs more capacity than it can get, the cause: HotKey, NoGain, Barred, Limited, Quota, Policy or MemoryPressure.
                          type: string
                      type: object
                    type: array
                type: object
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
              jobStatus:
                description: The job as Flink last reported it.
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
              lifecycleState:
                description: Where the resource is in its life.
                enum:
                - CREATED
                - DELETED
                - DELETING
                - DEPLOYED
                - FAILED
                - ROLLED_BACK
                - ROLLING_BACK
                - STABLE
                - SUSPENDED
                - UPGRADING
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes, or -1 until
                  a controller has seen the resource.
                format: int64
                type: integer
              reconciliationStatus:
                description: The spec that was acted on, and how far that got.
                properties:
                  lastReconciledSpec:
                    description: |-
                      The spec that was last acted on, as JSON. Its job.state is suspended whenever nothing is deployed, and its
                      job.upgradeMode is the way in which the job is restored.
                    type: string
                  lastStableSpec:
                    description: The last recorded spec that was seen to work, as
                      JSON.
                    type: string
                  reconciliationTimestamp:
                    description: When the spec was recorded, in epoch milliseconds.
                    format: int64
                    type: integer
                  state:
                    description: How far the recorded spec has been applied.
                    enum:
                    - DEPLOYED
                    - ROLLED_BACK
                    - ROLLING_BACK
                    - UPGRADING
                    type: string
                type: object
              sluice:
                description: What Sluice must remember to carry on after a restart.
                  Read the conditions instead.
                properties:
                  changelog:
                    description: The job was last seen to use the changelog state
                      backend.
                    type: boolean
                  leftovers:
                    description: The files in storage that earlier runs have left,
                      and that nothing needs.
                    properties:
                      bytes:
                        description: Their size.
                        format: int64
                        type: integer
                      files:
                        description: How many there are.
                        format: int64
                        type: integer
                      id:
                        description: The value of the annotation sluice.dev/remove-leftovers
                          that removes them.
                        type: string
                    type: object
                  link:
                    description: Digest of the link from the resource's name to its
                      state that Sluice last wrote into storage.
                    type: string
                  lookup:
                    description: What Sluice has to learn from the job's storage before
                      it goes on.
                    properties:
                      check:
                        description: The restore path to check.
                        type: string
                      find:
                        description: 'What to find: LastRun, EarlierResource or nothing.'
                        type: string
                      generation:
                        description: The generation of the resource that the question
                          was asked for.
                        format: int64
                        type: integer
                      id:
                        description: Tells this question from any earlier one.
                        type: string
                      newerThan:
                        description: The state of an earlier resource counts only
                          if it is newer than this snapshot.
                        type: string
                      recover:
                        description: The value of the annotation sluice.dev/recover
                          at that time.
                        type: string
                      result:
                        description: The answer. Absent until there is one.
                        properties:
                          failure:
                            description: Why there is no answer yet. Sluice keeps
                              trying.
                            properties:
                              message:
                                description: The cause.
                                type: string
                              reason:
                                description: The reason that the conditions give.
                                type: string
                            type: object
                          found:
                            description: The newest state.
                            properties:
                              jobId:
                                description: The job whose state it is.
                                type: string
                              mayBePassed:
                                description: The job went on running after this point.
                                  If it took checkpoints since, they are gone.
                                type: boolean
                              path:
                                description: Its directory.
                                type: string
                              seen:
                                description: When Sluice found it.
                                format: date-time
                                type: string
                              source:
                                description: Savepoint or Checkpoint.
                                type: string
                              written:
                                description: When it was written.
                                format: date-time
                                type: string
                            type: object
                          nearest:
                            description: The good path that is nearest to that one.
                            type: string
                          unusable:
                            description: Why the job cannot be restored from the checked
                              path.
                            type: string
                        type: object
                      spec:
                        description: 'The spec whose image and credentials the pod
                          gets: Desired, LastReconciled or LastStable.'
                        type: string
                    type: object
                  preflight:
                    description: The check of an edit that has not been applied yet.
                    properties:
                      generation:
                        description: The generation of the resource that is checked.
                        format: int64
                        type: integer
                      id:
                        description: Tells this preflight from any earlier one.
                        type: string
                      result:
                        description: What the pods have shown. Absent until they have
                          shown anything.
                        properties:
                          message:
                            description: Why the preflight has failed, or was skipped.
                            type: string
                          outcome:
                            description: Passed, Skipped or Failed.
                            type: string
                          role:
                            description: 'Whose pod has failed: jobmanager or taskmanager.'
                            type: string
                          stage:
                            description: 'Where it has failed: Create, Schedule, Mount,
                              Pull, Start, FlinkVersion, Program or Storage.'
                            type: string
                        type: object
                      time:
                        description: When Sluice decided to check it.
                        format: date-time
                        type: string
                    type: object
                  restore:
                    description: Where the next run takes its state from.
                    properties:
                      fallback:
                        description: The restore point that counts if that run has
                          written nothing. Absent if nothing would prove that.
                        properties:
                          path:
                            description: The savepoint or checkpoint.
                            type: string
                          source:
                            description: Initial, Empty, Savepoint or Checkpoint.
                            type: string
                        type: object
                      flinkVersion:
                        description: The release that wrote the high-availability
                          data.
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
                      jobId:
                        description: The job that wrote the state.
                        type: string
                      jobManager:
                        description: The JobManager processes that reported this point,
                          while a restart of theirs could still run the job past it.
                        type: string
                      path:
                        description: The savepoint or checkpoint.
                        type: string
                      source:
                        description: Initial, Empty, Savepoint, Checkpoint, HighAvailability
                          or Unknown.
                        type: string
                      storage:
                        description: Where to look for the state of the last run,
                          if the fields above do not lead to it.
                        properties:
                          checkpointDir:
                            description: The directory that holds the job's chk-N
                              directories.
                            type: string
                          deletesCheckpoints:
                            description: Flink deletes the job's checkpoints when
                              the job is cancelled or its JobManager shuts down.
                            type: boolean
                          from:
                            description: The savepoint or checkpoint that the run
                              started from.
                            type: string
                          jobId:
                            description: Flink's ID of the job.
                            type: string
                          mayHideRerun:
                            description: A JobManager that restarted after the job's
                              end would have run it again, and left no checkpoint
                              of that.
                            type: boolean
                          minCheckpoint:
                            description: The job has completed the checkpoint of this
                              number, so no earlier one counts.
                            format: int64
                            type: integer
                          noCheckpoints:
                            description: The job takes no checkpoints, so its newest
                              savepoint is its newest state.
                            type: boolean
                          rerunSince:
                            description: When a JobManager began to run the job again
                              from older state. What it has written since does not
                              count.
                            format: date-time
                            type: string
                          savepointDir:
                            description: The directory of the job's savepoints.
                            type: string
                          sharedDir:
                            description: Other runs use that directory too, so only
                              the checkpoints written since this run began count.
                            type: boolean
                          since:
                            description: When the run began.
                            format: date-time
                            type: string
                        type: object
                    type: object
                  rollback:
                    description: The recorded spec did not become ready, so the last
                      stable spec runs instead.
                    type: boolean
                  run:
                    description: The current attempt to run the job or cluster. Absent
                      while nothing runs.
                    properties:
                      batch:
                        description: The job runs in batch mode.
                        type: boolean
                      changelog:
                        description: The job is restored in the way that the changelog
                          state backend needs.
                        type: boolean
                      checkpointDir:
                        description: The directory of the job's checkpoints, as Flink
                          reports it.
                        type: string
                      checkpointFailure:
                        description: Why the job's checkpoints keep failing.
                        type: string
                      checkpoints:
                        description: 'Whether the job completes checkpoints: Off,
                          Awaited or Completed. Absent until Sluice has asked Flink.'
                        type: string
                      deletesCheckpoints:
                        description: Flink deletes the job's checkpoints when the
                          job is cancelled or its JobManager shuts down.
                        type: boolean
                      end:
                        description: How the job ended.
                        properties:
                          collected:
                            description: Sluice has looked for the job's last savepoint
                              or checkpoint, and recorded the result.
                            type: boolean
                          failure:
                            description: The root cause of a failure.
                            type: string
                          state:
                            description: FINISHED, FAILED or CANCELED.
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
                          time:
                            description: When Sluice saw that the job had ended.
                            format: date-time
                            type: string
                        type: object
                      from:
                        description: The state that the run starts from.
                        properties:
                          fallback:
                            description: The restore point that counts if that run
                              has written nothing. Absent if nothing would prove that.
                            properties:
                              path:
                                description: The savepoint or checkpoint.
                                type: string
                              source:
                                description: Initial, Empty, Savepoint or Checkpoint.
                                type: string
                            type: object
                          flinkVersion:
                            description: The release that wrote the high-availability
                              data.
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
                          jobId:
                            description: The job that wrote the state.
                            type: string
                          jobManager:
                            description: The JobManager processes that reported this
                              point, while a restart of theirs could still run the
                              job past it.
                            type: string
                          path:
                            description: The savepoint or checkpoint.
                            type: string
                          source:
                            description: Initial, Empty, Savepoint, Checkpoint, HighAvailability
                              or Unknown.
                            type: string
                          storage:
                            description: Where to look for the state of the last run,
                              if the fields above do not lead to it.
                            properties:
                              checkpointDir:
                                description: The directory that holds the job's chk-N
                                  directories.
                                type: string
                              deletesCheckpoints:
                                description: Flink deletes the job's checkpoints when
                                  the job is cancelled or its JobManager shuts down.
                                type: boolean
                              from:
                                description: The savepoint or checkpoint that the
                                  run started from.
                                type: string
                              jobId:
                                description: Flink's ID of the job.
                                type: string
                              mayHideRerun:
                                description: A JobManager that restarted after the
                                  job's end would have run it again, and left no checkpoint
                                  of that.
                                type: boolean
                              minCheckpoint:
                                description: The job has completed the checkpoint
                                  of this number, so no earlier one counts.
                                format: int64
                                type: integer
                              noCheckpoints:
                                description: The job takes no checkpoints, so its
                                  newest savepoint is its newest state.
                                type: boolean
                              rerunSince:
                                description: When a JobManager began to run the job
                                  again from older state. What it has written since
                                  does not count.
                                format: date-time
                                type: string
                              savepointDir:
                                description: The directory of the job's savepoints.
                                type: string
                              sharedDir:
                                description: Other runs use that directory too, so
                                  only the checkpoints written since this run began
                                  count.
                                type: boolean
                              since:
                                description: When the run began.
                                format: date-time
                                type: string
                            type: object
                        type: object
                      generation:
                        description: The generation of the resource that the run was
                          started for.
                        format: int64
                        type: integer
                      hold:
                        description: Set if the application's cluster was started
                          before its restore point was known.
                        properties:
                          released:
                            description: When Sluice decided to give it the path that
                              the run starts from. Absent while the job is held.
                            format: date-time
                            type: string
                        type: object
                      id:
                        description: The ID in an annotation on the Deployments and
                          pods of this run. Empty if another operator started the
                          run.
                        type: string
                      jobId:
                        description: Flink's ID of the job.
                        type: string
                      jobManager:
                        description: Identifies the JobManager processes to which
                          the job was submitted. It changes when they restart.
                        type: string
                      minCheckpoint:
                        description: The number of a checkpoint that the job has completed.
                          It must not be restored from an earlier one.
                        format: int64
                        type: integer
                      minCheckpointTime:
                        description: When that checkpoint was taken, in epoch milliseconds
                          on the JobManager's clock.
                        format: int64
                        type: integer
                      outdated:
                        description: The run has to be replaced, although the recorded
                          spec has not changed.
                        type: boolean
                      request:
                        description: The one run request that may be in flight.
                        properties:
                          jarId:
                            description: Flink's ID of the upload.
                            type: string
                          rejected:
                            description: Flink answered that it started no job.
                            type: boolean
                          revoked:
                            description: When Sluice saw that the uploaded jar was
                              deleted. Shortly after that, the request can no longer
                              start a job.
                            format: date-time
                            type: string
                          time:
                            description: When Sluice decided to send the request.
                            format: date-time
                            type: string
                        type: object
                      rescale:
                        description: The recorded parallelism has yet to reach the
                          running job.
                        type: boolean
                      restarts:
                        description: The job's recent restarts. Absent once it has
                          run long enough without another.
                        properties:
                          cause:
                            description: The root cause of the last. Absent if it
                              was the JobManager that restarted.
                            type: string
                          checkpointed:
                            description: The job has completed a checkpoint since.
                            type: boolean
                          count:
                            description: How many there were.
                            format: int32
                            type: integer
                          last:
                            description: When the last began, in the JobManager's
                              epoch milliseconds.
                            format: int64
                            type: integer
                        type: object
                      resumesFromStorage:
                        description: Each start of the application's JobManager goes
                          on from the job's newest checkpoint in storage.
                        type: boolean
                      rollback:
                        description: The run uses the last stable spec instead of
                          the recorded one.
                        type: boolean
                      step:
                        description: Preparing, Submitting, Started or Ended.
                        type: string
                      tasksChanged:
                        description: |-
                          When the job's tasks had last changed at the time that Sluice read its failures, in epoch milliseconds on the
                          JobManager's clock.
                        format: int64
                        type: integer
                      time:
                        description: When Sluice decided to start the run.
                        format: date-time
                        type: string
                      unproven:
                        description: The run has not yet lasted long enough for its
                          spec to become the stable one.
                        type: boolean
                      worked:
                        description: Sluice has seen all the job's tasks run, or the
                          session cluster answer.
                        type: boolean
                    type: object
                  runs:
                    description: Number of runs so far.
                    format: int32
                    type: integer
                  seal:
                    description: |-
                      Checksum of lastReconciledSpec and the job ID as Sluice wrote them. If it does not match, another operator has
                      managed the resource since.
                    type: string
                  setback:
                    description: The last step that failed, and will be tried again.
                    properties:
                      count:
                        description: How often in a row it has failed.
                        format: int32
                        type: integer
                      message:
                        description: The cause.
                        type: string
                      reason:
                        description: The reason that the conditions give.
                        type: string
                      step:
                        description: The step that will be tried again.
                        type: string
                      time:
                        description: When it last failed.
                        format: date-time
                        type: string
                    type: object
                  snapshots:
                    description: The snapshots that were created for the job.
                    properties:
                      checkpoints:
                        description: How many values of checkpointTriggerNonce have
                          got a checkpoint.
                        format: int32
                        type: integer
                      registered:
                        description: The last savepoint that was taken to stop the
                          job and has a FlinkStateSnapshot.
                        type: string
                      savepoints:
                        description: How many values of savepointTriggerNonce have
                          got a savepoint.
                        format: int32
                        type: integer
                    type: object
                  statefulGeneration:
                    description: The last generation whose upgradeMode kept state.
                      Absent once the user has confirmed that the state may be lost.
                    format: int64
                    type: integer
                  stop:
                    description: The stop of that run, while one is in progress.
                    properties:
                      discard:
                        description: The spec asked for the job's state to be dropped.
                        type: boolean
                      drain:
                        description: The session cluster's stateful jobs must stop
                          first, because Flink would not recover them.
                        type: boolean
                      method:
                        description: Savepoint, Cancel or Remove.
                        type: string
                      time:
                        description: When Sluice decided to stop the run.
                        format: date-time
                        type: string
                      triggerId:
                        description: Flink's ID of the savepoint.
                        type: string
                    type: object
                  upgradeMode:
                    description: The upgradeMode of the recorded spec.
                    enum:
                    - last-state
                    - savepoint
                    - stateless
                    type: string
                  waitingSince:
                    description: When the resource began to differ from what its spec
                      asks for.
                    format: date-time
                    type: string
                  zooKeeper:
                    description: Where in ZooKeeper the cluster has kept its high-availability
                      data.
                    properties:
                      current:
                        description: The path of the current or the last run.
                        properties:
                          jobId:
                            description: The job that an application last ran under
                              a shared path.
                            type: string
                          path:
                            description: The path.
                            type: string
                          quorum:
                            description: The address of ZooKeeper.
                            type: string
                          shared:
                            description: Another operator or an earlier release chose
                              the path. A cluster of this name in any namespace would
                              have it too.
                            type: boolean
                          since:
                            description: When the path became obsolete.
                            format: date-time
                            type: string
                        type: object
                      obsolete:
                        description: The paths that no run needs any more, and that
                          Sluice has yet to delete. The oldest comes first.
                        items:
                          description: ZNode is a path in ZooKeeper, with all that
                            lies below it.
                          properties:
                            jobId:
                              description: The job that an application last ran under
                                a shared path.
                              type: string
                            path:
                              description: The path.
                              type: string
                            quorum:
                              description: The address of ZooKeeper.
                              type: string
                            shared:
                              description: Another operator or an earlier release
                                chose the path. A cluster of this name in any namespace
                                would have it too.
                              type: boolean
                            since:
                              description: When the path became obsolete.
                              format: date-time
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

package v1beta1

// Reason is the reason of a condition or an event. Users and their tools match on the values, so they never change.
type Reason string

// Ready: the resource is as its spec asks.
const (
	// ReasonJobRunning means that all tasks of the job run, or any task of a batch job.
	ReasonJobRunning Reason = "JobRunning"
	// ReasonJobFinished means that a bounded job has reached its end. It does not run again until you edit or resume it.
	ReasonJobFinished Reason = "JobFinished"
	// ReasonClusterReady means that the JobManager of a session cluster answers.
	ReasonClusterReady Reason = "ClusterReady"
	// ReasonSuspended means that the job is suspended, as its spec asks.
	ReasonSuspended Reason = "Suspended"
)

// Stalled at once, for causes that lie in the job.
const (
	// ReasonJobFailed means that the job failed for good, or an application's `main()` threw. For PyFlink, the
	// message has the Python exception and where it was raised.
	// Remedy: Fix the cause and edit the spec, or change `restartNonce`. A stateful job goes on from its last
	// checkpoint, or stalls if Flink does not show that. With `job.restart.failed`, Sluice retries by itself.
	ReasonJobFailed Reason = "JobFailed"
	// ReasonProgramFailed means that an application's jar or class is missing. For a session job it means that its
	// class is missing, that its `main()` threw, or that Flink refused to start it.
	// Remedy: Fix the spec or the jar. Sluice keeps trying, at most 5 minutes apart.
	ReasonProgramFailed Reason = "ProgramFailed"
	// ReasonCheckpointsFailing means that a stateful job runs, and three checkpoints in a row have failed. The
	// message has Flink's reason, and the root cause if the JobManager's log has it. Sluice asks once a checkpoint
	// interval, at most every 30 s and at least every 3 min.
	// Remedy: Fix the cause. The reason clears with the next completed checkpoint. Only the health check restarts the job.
	ReasonCheckpointsFailing Reason = "CheckpointsFailing"
	// ReasonRestorePointUnknown means that the job is gone, and its storage holds no checkpoint to go on from. The
	// message says where Sluice looked.
	// Remedy: Set `initialSavepointPath` to the newest savepoint or checkpoint, and change `savepointRedeployNonce`.
	ReasonRestorePointUnknown Reason = "RestorePointUnknown"
	// ReasonRestorePathUnusable means that the path that the job is to start from is absent, damaged or unreadable. The
	// message names the nearest one that will stay good. A job that runs keeps running.
	// Remedy: Put the files there; Sluice looks again within 5 minutes. Or correct `initialSavepointPath`, and for a job
	// that has run before, also change `savepointRedeployNonce`.
	ReasonRestorePathUnusable Reason = "RestorePathUnusable"
	// ReasonStateSurvives means that the resource is new, and an earlier one of the same name has left state.
	// Remedy: Annotate the resource `sluice.dev/recover`, as the message says.
	ReasonStateSurvives Reason = "StateSurvives"
)

// Stalled at once, for causes that lie in the deployment.
const (
	// ReasonNameTaken means that an object that the cluster needs exists, and belongs to something else.
	// Remedy: Delete that object, or rename the resource.
	ReasonNameTaken Reason = "NameTaken"
	// ReasonJobManagerMissing means that the JobManager Deployment is gone, and `jm-deployment-recovery.enabled` is off.
	// Remedy: Change `restartNonce`.
	ReasonJobManagerMissing Reason = "JobManagerMissing"
)

// Stalled at once, for causes that lie in the resource or in Sluice.
const (
	// ReasonSpecRefused means that the spec has errors, does not decode, or drops state without confirmation. It got in
	// while the webhook was absent, or a policy has tightened since. A running job keeps running. Snapshots have this
	// reason too.
	// Remedy: Correct the spec.
	ReasonSpecRefused Reason = "SpecRefused"
	// ReasonRolledBack means that the spec did not become ready, and the last stable one runs in its place.
	// Remedy: Correct the spec, or edit it back.
	ReasonRolledBack Reason = "RolledBack"
	// ReasonNoShard means that no shard selects the resource, or the cluster that it belongs to. Sluice does nothing for
	// it, and a job that runs keeps running. Snapshots have this reason too.
	// Remedy: Give the resource that the message names a label that a shard selects.
	ReasonNoShard Reason = "NoShard"
	// ReasonInternalError means that a step panicked, which is a bug in Sluice. Sluice leaves the job as it is. It tries
	// the step again after 5 s, then ever later, up to 5 minutes apart, and at once after an edit. Snapshots have this
	// reason too.
	// Remedy: Report the stack trace in Sluice's log.
	ReasonInternalError Reason = "InternalError"
)

// Reconciling, and Stalled after the deadline, for causes that lie in the deployment.
const (
	// ReasonPreflightRunning means that a pod checks an edit, before the job is stopped for it. The old spec still runs.
	// Remedy: If it lasts, run `kubectl describe` on the pod `NAME-preflight-…`.
	ReasonPreflightRunning Reason = "PreflightRunning"
	// ReasonPreflightFailed means that the edited spec cannot run, so the old one runs on. The resource stalls at once if
	// the cause is the jar, its class, the SQL script or the version of Flink.
	// Remedy: Correct the spec, or take the edit back. Or supply what the message names, since Sluice keeps checking.
	ReasonPreflightFailed Reason = "PreflightFailed"
	// ReasonDeploying means that Sluice is creating the cluster's objects.
	ReasonDeploying Reason = "Deploying"
	// ReasonRemovingCluster means that the objects of the last run are being removed.
	// Remedy: If it lasts, look for a pod on a node that is gone.
	ReasonRemovingCluster Reason = "RemovingCluster"
	// ReasonDeployFailed means that a request to the API server failed, most often because it refused an object.
	// Remedy: Correct the pod template, or the policy that refused it.
	ReasonDeployFailed Reason = "DeployFailed"
	// ReasonImagePullFailed means that an image cannot be pulled.
	// Remedy: Correct the image or its pull secret.
	ReasonImagePullFailed Reason = "ImagePullFailed"
	// ReasonUnschedulable means that a pod fits no node.
	// Remedy: Lower its requests, or add a node.
	ReasonUnschedulable Reason = "Unschedulable"
	// ReasonPodBlocked means that a pod cannot be created or started, because of a quota or a missing service account,
	// volume or Secret.
	// Remedy: Supply what the message names.
	ReasonPodBlocked Reason = "PodBlocked"
	// ReasonPodCrashing means that a container exits. The message has its root exception.
	// Remedy: Fix that, or raise the memory after `OOMKilled`.
	ReasonPodCrashing Reason = "PodCrashing"
	// ReasonRightsMissing means that Flink's service account lacks a right.
	// Remedy: Run the command in the message.
	ReasonRightsMissing Reason = "RightsMissing"
	// ReasonJobManagerStarting means that no JobManager container runs yet.
	// Remedy: If it lasts, run `kubectl describe` on the JobManager's pod.
	ReasonJobManagerStarting Reason = "JobManagerStarting"
	// ReasonJobManagerUnreachable means that the JobManager runs, and its REST API does not answer or fails a request.
	// Remedy: Read its log, and let Sluice through any NetworkPolicy.
	ReasonJobManagerUnreachable Reason = "JobManagerUnreachable"
	// ReasonWaitingForSlots means that tasks wait for TaskManagers.
	// Remedy: Add TaskManagers, or lower the parallelism.
	ReasonWaitingForSlots Reason = "WaitingForSlots"
	// ReasonClusterMissing means that the session cluster that a session job names does not exist.
	// Remedy: Create the cluster.
	ReasonClusterMissing Reason = "ClusterMissing"
	// ReasonClusterNotReady means that a session job waits for its cluster.
	// Remedy: Look at the cluster's status.
	ReasonClusterNotReady Reason = "ClusterNotReady"
	// ReasonWaitingForJobs means that a session cluster waits for its jobs to stop or to be deleted.
	// Remedy: Look at the jobs that the message names.
	ReasonWaitingForJobs Reason = "WaitingForJobs"
)

// Reconciling, and Stalled after the deadline, for causes that lie in the job.
const (
	// ReasonJarUnavailable means that the jar cannot be fetched. A job that runs the old jar keeps running.
	// Remedy: Publish the jar, or correct its address or the allow-list.
	ReasonJarUnavailable Reason = "JarUnavailable"
	// ReasonReadingStorage means that a toolbox pod is looking for the job's state, or checking its restore path.
	// Remedy: If it lasts, run `kubectl describe` on the pod `CLUSTER-toolbox-…`.
	ReasonReadingStorage Reason = "ReadingStorage"
	// ReasonStorageUnreadable means that the job's checkpoint or savepoint directory cannot be read. The job does not
	// start, because it might miss its state.
	// Remedy: Fix the cause in the message: the address, the plugin, the credentials or the network.
	ReasonStorageUnreadable Reason = "StorageUnreadable"
	// ReasonSubmitting means that Sluice is uploading a session job's jar, or asking Flink to run it.
	// Remedy: If it lasts, read the JobManager's log.
	ReasonSubmitting Reason = "Submitting"
	// ReasonJobStarting means that the JobManager answers, and the job does not run yet.
	// Remedy: If it lasts, read the JobManager's log.
	ReasonJobStarting Reason = "JobStarting"
	// ReasonJobRestarting means that the job has restarted, and has yet to show that it works. The third restart of a
	// series stalls it at once. The message has the last cause.
	// Remedy: None is needed if a node failed. Otherwise fix the exception in the message. The reason clears once the
	// job works.
	ReasonJobRestarting Reason = "JobRestarting"
	// ReasonJobLost means that the job has vanished. Sluice starts it again if it knows where its state is.
	ReasonJobLost Reason = "JobLost"
	// ReasonScaling means that Sluice is applying an edit that needs no restart.
	// Remedy: If it lasts, read the JobManager's log.
	ReasonScaling Reason = "Scaling"
	// ReasonStopping means that Sluice is stopping the job or the cluster.
	// Remedy: If it lasts, read the JobManager's log.
	ReasonStopping Reason = "Stopping"
	// ReasonSavepointFailed means that the savepoint of a stop failed, and the job keeps running.
	// Remedy: Fix the savepoint directory, take the edit back, or use `last-state`. For a deletion, turn
	// `job.savepoint-on-deletion` off, or annotate the resource `sluice.dev/force-delete=true`.
	ReasonSavepointFailed Reason = "SavepointFailed"
	// ReasonCannotKeepState means that the job cannot be stopped without losing state. The resource stalls at once if
	// nothing runs, and the state lies in HA data that this spec cannot read.
	// Remedy: Do as the message says: bring the job back up, or name its restore point. For HA data, run the resource
	// once with its former Flink version and HA, and then make the change.
	ReasonCannotKeepState Reason = "CannotKeepState"
)

// Reconciling, for causes that lie in the resource.
const (
	// ReasonPaused means that there is work to do, and the resource is annotated `sluice.dev/paused`. It never
	// stalls. Snapshots have this reason too.
	// Remedy: Remove the annotation.
	ReasonPaused Reason = "Paused"
	// ReasonDeleting means that a deletion is in its last step.
	// Remedy: If it lasts, annotate the resource `sluice.dev/force-delete=true`.
	ReasonDeleting Reason = "Deleting"
)

// Blue/green deployments, which otherwise have the reason of their active child.
const (
	// ReasonTransitioning means that the job is on its way to the other colour. The message names the step. If a child
	// has a fault, the reason is that child's instead.
	ReasonTransitioning Reason = "Transitioning"
	// ReasonAwaitingPromotion means that the new colour is ready, and waits to be promoted by hand. It never stalls.
	// Remedy: Annotate the resource `sluice.dev/promote` or `sluice.dev/abort`, as the message says.
	ReasonAwaitingPromotion Reason = "AwaitingPromotion"
	// ReasonTransitionAborted means that the new colour has failed, or you have aborted it. The old one runs the
	// earlier spec. The resource is Stalled.
	// Remedy: Correct the spec, or edit it back. To try the same spec again, change `restartNonce`.
	ReasonTransitionAborted Reason = "TransitionAborted"
	// ReasonHeld means that a child's cluster is up, and its job waits for the savepoint of the other colour. It
	// never stalls.
	ReasonHeld Reason = "Held"
	// ReasonPromoted is the event at the end of a transition. It names the colour that is now active.
	ReasonPromoted Reason = "Promoted"
)

// Snapshots that are Ready or Reconciling.
const (
	// ReasonSnapshotCompleted means that the snapshot is complete. `status.path` says where it lies.
	ReasonSnapshotCompleted Reason = "Completed"
	// ReasonSnapshotInProgress means that Flink is writing the snapshot.
	ReasonSnapshotInProgress Reason = "InProgress"
	// ReasonWaitingForJob means that the snapshot waits for its job or its JobManager. It is Stalled while the job is.
	// Remedy: Look at the job's status.
	ReasonWaitingForJob Reason = "WaitingForJob"
	// ReasonDisposing means that the snapshot is being deleted, and Flink is to delete its files.
	ReasonDisposing Reason = "Disposing"
)

// Snapshots that are Stalled, for causes that lie in the job.
const (
	// ReasonSnapshotFailed means that an attempt failed. The snapshot is Reconciling until more attempts have failed
	// than `backoffLimit` allows.
	// Remedy: Fix the cause in the message, and create a new snapshot.
	ReasonSnapshotFailed Reason = "SnapshotFailed"
)

// Snapshots that are Stalled, for other causes.
const (
	// ReasonSnapshotAbandoned means that the job is suspended, finished, failed, deleted or absent. It also marks the
	// snapshot that a deleted job leaves when its last restore point is not known.
	// Remedy: Create a new snapshot once the job runs.
	ReasonSnapshotAbandoned Reason = "SnapshotAbandoned"
	// ReasonRestorePointInUse means that the snapshot is being deleted, and a job may still need its files.
	// Remedy: Wait until the job has restarted from a newer point, or annotate the snapshot
	// `sluice.dev/force-delete=true`, which keeps the files.
	ReasonRestorePointInUse Reason = "RestorePointInUse"
	// ReasonDisposalFailed means that Flink cannot delete the snapshot's files.
	// Remedy: Give the JobManager that right, or annotate the snapshot `sluice.dev/force-delete=true`, which keeps the
	// files.
	ReasonDisposalFailed Reason = "DisposalFailed"
)

// Events only.
const (
	// ReasonNotTakenOver means that another operator wrote the resource's status, and Sluice leaves it alone.
	// Remedy: Do as the message says.
	ReasonNotTakenOver Reason = "NotTakenOver"
	// ReasonOtherOperatorActive means that another operator has written the status although the resource is opted in to a
	// takeover. Sluice does nothing to the resource until that operator has been silent for 5 minutes.
	// Remedy: [Stop that operator](../guides/take-over.md#if-both-operators-run).
	ReasonOtherOperatorActive Reason = "OtherOperatorActive"
	// ReasonTakenOver means that Sluice has taken the resource over from another operator, with no restart.
	ReasonTakenOver Reason = "TakenOver"
	// ReasonShardChanged means that the resource has moved to another shard, with no restart.
	ReasonShardChanged Reason = "ShardChanged"
	// ReasonShardDown means that the resource has moved to a shard that has no leader, and waits for one.
	// Remedy: Look at the pods of that shard, or label the resource for another.
	ReasonShardDown Reason = "ShardDown"
	// ReasonJobException means that Flink has recorded a failure of the job. The event has the start of the stack trace
	// and the root cause, and counts how often that has happened.
	ReasonJobException Reason = "JobException"
	// ReasonRestartUnhealthyJob means that the health check restarts the job.
	ReasonRestartUnhealthyJob Reason = "RestartUnhealthyJob"
	// ReasonJobNotDeleted means that a stateful job under the Apache operator has no savepoint, so Sluice does not
	// delete it with its cluster.
	// Remedy: To do without a savepoint, delete the job yourself.
	ReasonJobNotDeleted Reason = "JobNotDeleted"
	// ReasonPreflightSkipped means that an edit could not be checked in full, and is applied all the same.
	// Remedy: To have the next edit checked, fix the cause in the message, such as a quota with no room for the pod.
	ReasonPreflightSkipped Reason = "PreflightSkipped"
	// ReasonStateDropped means that a stateless job is stopped, and its next start will not restore its checkpoints.
	ReasonStateDropped Reason = "StateDropped"
	// ReasonStateFound means that Sluice had lost track of the job's state, and has found it in storage. The event names
	// the checkpoint.
	ReasonStateFound Reason = "StateFound"
	// ReasonStateNotLinked means that Sluice could not record in storage which job has the resource's name. The job is
	// not affected, and Sluice keeps trying.
	// Remedy: Fix the cause in the message. Until then, a new Kubernetes cluster may not find the job's state.
	ReasonStateNotLinked Reason = "StateNotLinked"
	// ReasonLeftoversFound means that earlier runs have left files that nothing needs. The event gives their size.
	// Remedy: To delete them, run the command in the message.
	ReasonLeftoversFound Reason = "LeftoversFound"
	// ReasonLeftoversRemoved means that Sluice has deleted such files, as it was asked to.
	ReasonLeftoversRemoved Reason = "LeftoversRemoved"
	// ReasonLeftoversKept means that Sluice could not measure or delete such files.
	// Remedy: Do as the message says.
	ReasonLeftoversKept Reason = "LeftoversKept"
	// ReasonZooKeeperNotCleaned means that Sluice could not delete the data that earlier runs have left in ZooKeeper. No
	// job is affected. The event says whether Sluice tries again.
	// Remedy: Fix the cause in the message. If it names paths, delete them once you know that no cluster uses them.
	ReasonZooKeeperNotCleaned Reason = "ZooKeeperNotCleaned"
	// ReasonScriptNotLoaded means that the ConfigMap of a SQL job or its key is gone. The job keeps the script
	// that it has.
	// Remedy: Correct the ConfigMap. Sluice reads it every 30 s.
	ReasonScriptNotLoaded Reason = "ScriptNotLoaded"
	// ReasonSnapshotNotCreated means that the API server refused a snapshot that the job asks for.
	ReasonSnapshotNotCreated Reason = "SnapshotNotCreated"
	// ReasonSnapshotNotLeft means that the final snapshot of a deleted job could not be created. The event names the
	// restore point.
	ReasonSnapshotNotLeft Reason = "SnapshotNotLeft"
	// ReasonFilesLeft means that a snapshot is gone, and its files stay.
	ReasonFilesLeft Reason = "FilesLeft"
)

// Events of the autoscaler.
const (
	// ReasonScalingReport means that the autoscaler rescales the job, or advises that. The event has an entry for each
	// vertex that changes, in the Apache operator's format.
	ReasonScalingReport Reason = "ScalingReport"
	// ReasonRescaleUndone means that a rescale broke the job, did not take effect or gained nothing. The job gets its
	// earlier parallelism back, and that size is not tried for a time.
	// Remedy: Fix the cause in the message.
	ReasonRescaleUndone Reason = "RescaleUndone"
	// ReasonIneffectiveScaling means that more subtasks do not give a vertex more capacity, as with a hot key or a slow
	// outside system.
	// Remedy: Spread the keys more evenly, or give that system more capacity.
	ReasonIneffectiveScaling Reason = "IneffectiveScaling"
	// ReasonScalingLimited means that a vertex needs more subtasks than its key groups, its partitions or the settings
	// allow.
	// Remedy: Raise the limit that the message names.
	ReasonScalingLimited Reason = "ScalingLimited"
	// ReasonResourceQuotaReached means that a rescale was trimmed to the autoscaler's quota or to a ResourceQuota.
	// Remedy: Raise the quota that the message names.
	ReasonResourceQuotaReached Reason = "ResourceQuotaReached"
	// ReasonScalingVetoed means that a rescale was trimmed to what a FlinkPolicy allows.
	// Remedy: Ask the owner of the policy for an exception.
	ReasonScalingVetoed Reason = "ScalingVetoed"
	// ReasonMemoryPressure means that the job is not rescaled, because a TaskManager is short of heap.
	// Remedy: Give the TaskManagers more memory.
	ReasonMemoryPressure Reason = "MemoryPressure"
	// ReasonMemoryTuned gives the memory settings that fit what the TaskManagers use. They are applied only with
	// `job.autoscaler.memory.tuning.enabled`.
	ReasonMemoryTuned Reason = "ConfigurationRecommendation"
	// ReasonAutoscalerError means that the autoscaler cannot read the job's metrics or limits, or cannot store what the
	// Apache operator would need. The job keeps running.
	// Remedy: Fix the cause in the message.
	ReasonAutoscalerError Reason = "AutoscalerError"
)

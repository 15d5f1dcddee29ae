package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReconcilerState is all that Sluice must remember about a resource. Sluice records a step that cannot be undone here
// before it takes the step, so it can continue after being killed at any point.
type ReconcilerState struct {
	// Checksum of lastReconciledSpec and the job ID as Sluice wrote them. If it does not match, another operator has
	// managed the resource since.
	StatusChecksum string `json:"seal,omitempty"`
	// The upgradeMode of the recorded spec.
	UpgradeMode UpgradeMode `json:"upgradeMode,omitempty"`
	// The last generation whose upgradeMode kept state. Absent once the user has confirmed that the state may be lost.
	StatefulGeneration int64 `json:"statefulGeneration,omitempty"`
	// The job was last seen to use the changelog state backend.
	Changelog bool `json:"changelog,omitempty"`
	// Number of runs so far.
	Runs int32 `json:"runs,omitempty"`
	// The current attempt to run the job or cluster. Absent while nothing runs.
	Run *Run `json:"run,omitempty"`
	// The stop of that run, while one is in progress.
	Stop *Stop `json:"stop,omitempty"`
	// Where the next run takes its state from.
	Restore Restore `json:"restore,omitzero"`
	// The recorded spec did not become ready, so the last stable spec runs instead.
	Rollback bool `json:"rollback,omitempty"`
	// The last step that failed, and will be tried again.
	LastFailure *LastFailure `json:"setback,omitempty"`
	// When the resource began to differ from what its spec asks for.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// The snapshots that were created for the job.
	Snapshots CreatedSnapshots `json:"snapshots,omitzero"`
	// What Sluice has to learn from the job's storage before it goes on.
	Lookup *Lookup `json:"lookup,omitempty"`
	// The check of an edit that has not been applied yet.
	Preflight *Preflight `json:"preflight,omitempty"`
	// Digest of the link from the resource's name to its state that Sluice last wrote into storage.
	Link string `json:"link,omitempty"`
	// The files in storage that earlier runs have left, and that nothing needs.
	Leftovers *Leftovers `json:"leftovers,omitempty"`
	// Where in ZooKeeper the cluster has kept its high-availability data.
	ZooKeeper *ZooKeeperData `json:"zooKeeper,omitempty"`
}

// CreatedSnapshots records which snapshots Sluice has created for a job, so that it creates none twice.
type CreatedSnapshots struct {
	// How many values of savepointTriggerNonce have got a savepoint.
	Savepoints int32 `json:"savepoints,omitempty"`
	// How many values of checkpointTriggerNonce have got a checkpoint.
	Checkpoints int32 `json:"checkpoints,omitempty"`
	// The last savepoint that was taken to stop the job and has a FlinkStateSnapshot.
	LastStopSavepoint string `json:"registered,omitempty"`
}

// RunStep is how far a run has got.
type RunStep string

// The values of RunStep.
const (
	// RunPreparing means that the cluster's objects are being created, or the jar is being uploaded.
	RunPreparing RunStep = "Preparing"
	// RunSubmitting means that a run request may have been sent.
	RunSubmitting RunStep = "Submitting"
	RunStarted    RunStep = "Started"
	RunEnded      RunStep = "Ended"
)

// Run is one attempt to run a job or a cluster.
type Run struct {
	// The ID in an annotation on the Deployments and pods of this run. Empty if another operator started the run.
	ID string `json:"id,omitempty"`
	// Flink's ID of the job.
	JobID string `json:"jobId,omitempty"`
	// The generation of the resource that the run was started for.
	Generation int64 `json:"generation,omitempty"`
	// When Sluice decided to start the run.
	Time metav1.Time `json:"time,omitzero"`
	// Preparing, Submitting, Started or Ended.
	Step RunStep `json:"step,omitempty"`
	// The state that the run starts from.
	From Restore `json:"from,omitzero"`
	// Identifies the JobManager processes to which the job was submitted. It changes when they restart.
	JobManagerInstanceID string `json:"jobManager,omitempty"`
	// The one run request that may be in flight.
	Request *RunRequest `json:"request,omitempty"`
	// Sluice has seen all the job's tasks run, or the session cluster answer.
	WasRunning bool `json:"worked,omitempty"`
	// The run has not yet lasted long enough for its spec to become the stable one.
	NotYetStable bool `json:"unproven,omitempty"`
	// The job runs in batch mode.
	Batch bool `json:"batch,omitempty"`
	// The job is restored in the way that the changelog state backend needs.
	Changelog bool `json:"changelog,omitempty"`
	// When the job's tasks had last changed at the time that Sluice read its failures, in epoch milliseconds on the
	// JobManager's clock.
	TasksChanged int64 `json:"tasksChanged,omitempty"`
	// The job's recent restarts. Absent once it has run long enough without another.
	Restarts *Restarts `json:"restarts,omitempty"`
	// Whether the job completes checkpoints: Off, Awaited or Completed. Absent until Sluice has asked Flink.
	Checkpoints CheckpointProgress `json:"checkpoints,omitempty"`
	// Flink deletes the job's checkpoints when the job is cancelled or its JobManager shuts down.
	DeletesCheckpoints bool `json:"deletesCheckpoints,omitempty"`
	// The directory of the job's checkpoints, as Flink reports it.
	CheckpointDir string `json:"checkpointDir,omitempty"`
	// The number of a checkpoint that the job has completed. It must not be restored from an earlier one.
	MinCheckpoint int64 `json:"minCheckpoint,omitempty"`
	// When that checkpoint was taken, in epoch milliseconds on the JobManager's clock.
	MinCheckpointTime int64 `json:"minCheckpointTime,omitempty"`
	// Each start of the application's JobManager goes on from the job's newest checkpoint in storage.
	ResumesFromStorage bool `json:"resumesFromStorage,omitempty"`
	// Why the job's checkpoints keep failing.
	CheckpointFailure string `json:"checkpointFailure,omitempty"`
	// The run uses the last stable spec instead of the recorded one.
	Rollback bool `json:"rollback,omitempty"`
	// The run has to be replaced, although the recorded spec has not changed.
	Outdated bool `json:"outdated,omitempty"`
	// The recorded parallelism has yet to reach the running job.
	RescalePending bool `json:"rescale,omitempty"`
	// How the job ended.
	End *RunEnd `json:"end,omitempty"`
	// Set if the application's cluster was started before its restore point was known.
	Hold *Hold `json:"hold,omitempty"`
}

// Hold makes a JobManager wait just before it restores its job, until it is given a path.
type Hold struct {
	// When Sluice decided to give it the path that the run starts from. Absent while the job is held.
	Released metav1.Time `json:"released,omitzero"`
}

// Held reports whether the run's job waits for its restore point, and so cannot have run. The run may be nil.
func (r *Run) Held() bool { return r != nil && r.Hold != nil && r.Hold.Released.IsZero() }

// Restarts is a series of restarts of a job.
type Restarts struct {
	// How many there were.
	Count int32 `json:"count,omitempty"`
	// When the last began, in the JobManager's epoch milliseconds.
	Last int64 `json:"last,omitempty"`
	// The root cause of the last. Absent if it was the JobManager that restarted.
	Cause string `json:"cause,omitempty"`
	// The job has completed a checkpoint since.
	Checkpointed bool `json:"checkpointed,omitempty"`
}

// CheckpointProgress is what has been seen of a run's checkpoints.
type CheckpointProgress string

// The values of CheckpointProgress.
const (
	// CheckpointsOff means that the job takes no checkpoints by itself.
	CheckpointsOff CheckpointProgress = "Off"
	// CheckpointsAwaited means that the job takes checkpoints, but Sluice has not seen one complete.
	CheckpointsAwaited   CheckpointProgress = "Awaited"
	CheckpointsCompleted CheckpointProgress = "Completed"
)

// RunRequest is a request to run an uploaded jar. Sluice uploads the jar again for each request.
type RunRequest struct {
	// Flink's ID of the upload.
	JarID string `json:"jarId,omitempty"`
	// When Sluice decided to send the request.
	Time metav1.Time `json:"time,omitzero"`
	// Flink answered that it started no job.
	Rejected bool `json:"rejected,omitempty"`
	// When Sluice saw that the uploaded jar was deleted. Shortly after that, the request can no longer start a job.
	JarDeletedAt *metav1.Time `json:"revoked,omitempty"`
}

// RunEnd is how a job ended.
type RunEnd struct {
	// FINISHED, FAILED or CANCELED.
	State FlinkJobState `json:"state,omitempty"`
	// When Sluice saw that the job had ended.
	Time metav1.Time `json:"time,omitzero"`
	// The root cause of a failure.
	Failure string `json:"failure,omitempty"`
	// Sluice has looked for the job's last savepoint or checkpoint, and recorded the result.
	RestorePointResolved bool `json:"collected,omitempty"`
}

// StopMethod is a way to end a run.
type StopMethod string

// The values of StopMethod.
const (
	StopSavepoint StopMethod = "Savepoint"
	StopCancel    StopMethod = "Cancel"
	// StopRemove deletes the job's cluster, and keeps its high-availability data.
	StopRemove StopMethod = "Remove"
)

// Stop is the intent to end a run.
type Stop struct {
	// Savepoint, Cancel or Remove.
	Method StopMethod `json:"method,omitempty"`
	// When Sluice decided to stop the run.
	Time metav1.Time `json:"time,omitzero"`
	// Flink's ID of the savepoint.
	TriggerID string `json:"triggerId,omitempty"`
	// The spec asked for the job's state to be dropped.
	DiscardState bool `json:"discard,omitempty"`
	// The session cluster's stateful jobs must stop first, because Flink would not recover them.
	StopJobsFirst bool `json:"drain,omitempty"`
}

// RestoreSource is a kind of place that state comes from.
type RestoreSource string

// The values of RestoreSource.
const (
	// RestoreInitial means that no job has run yet, so it starts from initialSavepointPath or from empty state.
	RestoreInitial    RestoreSource = "Initial"
	RestoreEmpty      RestoreSource = "Empty"
	RestoreSavepoint  RestoreSource = "Savepoint"
	RestoreCheckpoint RestoreSource = "Checkpoint"
	RestoreHA         RestoreSource = "HighAvailability"
	// RestoreUnknown means that the job may have completed a checkpoint after the last one that Sluice knows.
	RestoreUnknown RestoreSource = "Unknown"
)

// Restore is a place that state comes from.
type Restore struct {
	// Initial, Empty, Savepoint, Checkpoint, HighAvailability or Unknown.
	Source RestoreSource `json:"source,omitempty"`
	// The savepoint or checkpoint.
	Path string `json:"path,omitempty"`
	// The job that wrote the state.
	JobID string `json:"jobId,omitempty"`
	// The release that wrote the high-availability data.
	FlinkVersion FlinkVersion `json:"flinkVersion,omitempty"`
	// Where to look for the state of the last run, if the fields above do not lead to it.
	Storage *JobStorage `json:"storage,omitempty"`
	// The restore point that counts if that run has written nothing. Absent if nothing would prove that.
	Fallback *Fallback `json:"fallback,omitempty"`
	// The JobManager processes that reported this point, while a restart of theirs could still run the job past it.
	JobManagerInstanceID string `json:"jobManager,omitempty"`
}

// LastFailure describes a step that failed.
type LastFailure struct {
	// The step that will be tried again.
	Step string `json:"step,omitempty"`
	// The reason that the conditions give.
	Reason string `json:"reason,omitempty"`
	// The cause.
	Message string `json:"message,omitempty"`
	// How often in a row it has failed.
	Count int32 `json:"count,omitempty"`
	// When it last failed.
	Time metav1.Time `json:"time,omitzero"`
}

package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReconcilerState is all that Sluice must remember of a resource. A step that cannot be undone is written here before it
// is taken, so that a controller that is killed at any point can carry on.
type ReconcilerState struct {
	// Digest of lastReconciledSpec and the job ID as Sluice wrote them. Another means that another operator has run the resource since.
	StatusChecksum string `json:"seal,omitempty"`
	// The upgradeMode that the recorded spec had.
	UpgradeMode UpgradeMode `json:"upgradeMode,omitempty"`
	// The last generation whose upgradeMode kept state. Absent once giving that up is confirmed.
	StatefulGeneration int64 `json:"statefulGeneration,omitempty"`
	// The job was last seen to use the changelog state backend.
	Changelog bool `json:"changelog,omitempty"`
	// Number of runs so far.
	Runs int32 `json:"runs,omitempty"`
	// The present attempt to run the job or cluster. Absent while nothing runs.
	Run *Run `json:"run,omitempty"`
	// The stop of that run that is under way.
	Stop *Stop `json:"stop,omitempty"`
	// Where the next run takes its state from.
	Restore Restore `json:"restore,omitzero"`
	// The recorded spec did not become ready, and the stable one runs in its place.
	Rollback bool `json:"rollback,omitempty"`
	// The last step that failed, and will be tried again.
	LastFailure *LastFailure `json:"setback,omitempty"`
	// Since when the resource has not been as its spec asks.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// The snapshots that were created for the job.
	Snapshots CreatedSnapshots `json:"snapshots,omitzero"`
}

// CreatedSnapshots keeps a snapshot from being created twice.
type CreatedSnapshots struct {
	// Number of values of savepointTriggerNonce that were served.
	Savepoints int32 `json:"savepoints,omitempty"`
	// Number of values of checkpointTriggerNonce that were served.
	Checkpoints int32 `json:"checkpoints,omitempty"`
	// The last savepoint of a stop that a snapshot was created for.
	LastStopSavepoint string `json:"registered,omitempty"`
}

// RunStep is how far a run has got.
type RunStep string

// The values of RunStep.
const (
	// RunPreparing: the cluster's objects are being created, or the jar uploaded.
	RunPreparing RunStep = "Preparing"
	// RunSubmitting: a run request may have been sent.
	RunSubmitting RunStep = "Submitting"
	RunStarted    RunStep = "Started"
	RunEnded      RunStep = "Ended"
)

// Run is one attempt to run a job or a cluster.
type Run struct {
	// Marks the Deployments and pods of this run. Empty if another operator started it.
	ID string `json:"id,omitempty"`
	// Flink's ID of the job.
	JobID string `json:"jobId,omitempty"`
	// The generation that it was started for.
	Generation int64 `json:"generation,omitempty"`
	// When it was decided on.
	Time metav1.Time `json:"time,omitzero"`
	// Preparing, Submitting, Started or Ended.
	Step RunStep `json:"step,omitempty"`
	// The state that it starts from.
	From Restore `json:"from,omitzero"`
	// The JobManager processes that the job was given to.
	JobManagerInstanceID string `json:"jobManager,omitempty"`
	// The one run request that may be in flight.
	Request *RunRequest `json:"request,omitempty"`
	// All its tasks were seen to run, or a session cluster to answer.
	WasRunning bool `json:"worked,omitempty"`
	// It has not yet run long enough for its spec to become the stable one.
	NotYetStable bool `json:"unproven,omitempty"`
	// The job runs in batch mode.
	Batch bool `json:"batch,omitempty"`
	// The job is restored in the way that the changelog state backend needs.
	Changelog bool `json:"changelog,omitempty"`
	// When the job's tasks had last changed as its failures were last read, in the JobManager's epoch milliseconds.
	TasksChanged int64 `json:"tasksChanged,omitempty"`
	// The job's recent restarts. Absent once it has worked for long enough after them.
	Restarts *Restarts `json:"restarts,omitempty"`
	// Off, Awaited or Completed. Absent until the job has been asked.
	Checkpoints CheckpointProgress `json:"checkpoints,omitempty"`
	// Why the job's checkpoints keep failing.
	CheckpointFailure string `json:"checkpointFailure,omitempty"`
	// It runs the stable spec, not the recorded one.
	Rollback bool `json:"rollback,omitempty"`
	// It has to be replaced, although the recorded spec has not changed.
	Outdated bool `json:"outdated,omitempty"`
	// The recorded parallelism has yet to reach the running job.
	RescalePending bool `json:"rescale,omitempty"`
	// How the job ended.
	End *RunEnd `json:"end,omitempty"`
}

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
	// CheckpointsOff: the job takes none by itself.
	CheckpointsOff CheckpointProgress = "Off"
	// CheckpointsAwaited: it takes them, and has not been seen to complete one.
	CheckpointsAwaited   CheckpointProgress = "Awaited"
	CheckpointsCompleted CheckpointProgress = "Completed"
)

// RunRequest is a request to run an uploaded jar. An upload serves one request only.
type RunRequest struct {
	// Flink's ID of the upload.
	JarID string `json:"jarId,omitempty"`
	// When the request was decided on.
	Time metav1.Time `json:"time,omitzero"`
	// Flink answered that it started no job.
	Rejected bool `json:"rejected,omitempty"`
	// When the upload was seen to be gone, after which the request cannot start a job for much longer.
	JarDeletedAt *metav1.Time `json:"revoked,omitempty"`
}

// RunEnd is how a job ended.
type RunEnd struct {
	// FINISHED, FAILED or CANCELED.
	State FlinkJobState `json:"state,omitempty"`
	// When that was seen.
	Time metav1.Time `json:"time,omitzero"`
	// The root cause of a failure.
	Failure string `json:"failure,omitempty"`
	// The job's last restore point has been looked for.
	RestorePointResolved bool `json:"collected,omitempty"`
}

// StopMethod is a way to end a run.
type StopMethod string

// The values of StopMethod.
const (
	StopSavepoint StopMethod = "Savepoint"
	StopCancel    StopMethod = "Cancel"
	// StopRemove removes the cluster under the job, and leaves its high-availability data.
	StopRemove StopMethod = "Remove"
)

// Stop is the intent to end a run.
type Stop struct {
	// Savepoint, Cancel or Remove.
	Method StopMethod `json:"method,omitempty"`
	// When it was decided on.
	Time metav1.Time `json:"time,omitzero"`
	// Flink's ID of the savepoint.
	TriggerID string `json:"triggerId,omitempty"`
	// The spec asked for the job's state to be dropped.
	DiscardState bool `json:"discard,omitempty"`
	// The session cluster's stateful jobs must stop first, since they would not come back by themselves.
	StopJobsFirst bool `json:"drain,omitempty"`
}

// RestoreSource is a kind of place that state comes from.
type RestoreSource string

// The values of RestoreSource.
const (
	// RestoreInitial: no job has run, so the spec's initialSavepointPath counts, or else empty state.
	RestoreInitial    RestoreSource = "Initial"
	RestoreEmpty      RestoreSource = "Empty"
	RestoreSavepoint  RestoreSource = "Savepoint"
	RestoreCheckpoint RestoreSource = "Checkpoint"
	RestoreHA         RestoreSource = "HighAvailability"
	// RestoreUnknown: the job may have checkpointed past every point that is known.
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
}

// LastFailure is a step that failed.
type LastFailure struct {
	// The step that waits for its next try.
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

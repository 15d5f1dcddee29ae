package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// JobStorage says where one run of a job keeps its state.
type JobStorage struct {
	// Flink's ID of the job.
	JobID string `json:"jobId,omitempty"`
	// The directory that holds the job's chk-N directories.
	CheckpointDir string `json:"checkpointDir,omitempty"`
	// Other runs use that directory too, so only the checkpoints written since this run began count.
	SharedDir bool `json:"sharedDir,omitempty"`
	// The job takes no checkpoints, so its newest savepoint is its newest state.
	NoCheckpoints bool `json:"noCheckpoints,omitempty"`
	// Flink deletes the job's checkpoints when the job is cancelled or its JobManager shuts down.
	DeletesCheckpoints bool `json:"deletesCheckpoints,omitempty"`
	// A JobManager that restarted after the job's end would have run it again, and left no checkpoint of that.
	MayHideRerun bool `json:"mayHideRerun,omitempty"`
	// The directory of the job's savepoints.
	SavepointDir string `json:"savepointDir,omitempty"`
	// When the run began.
	Since metav1.Time `json:"since,omitzero"`
	// When a JobManager began to run the job again from older state. What it has written since does not count.
	RerunSince metav1.Time `json:"rerunSince,omitzero"`
	// The job has completed the checkpoint of this number, so no earlier one counts.
	MinCheckpoint int64 `json:"minCheckpoint,omitempty"`
	// The savepoint or checkpoint that the run started from.
	From string `json:"from,omitempty"`
}

// Fallback is the restore point that counts if a run has written no state.
type Fallback struct {
	// Initial, Empty, Savepoint or Checkpoint.
	Source RestoreSource `json:"source,omitempty"`
	// The savepoint or checkpoint.
	Path string `json:"path,omitempty"`
}

// Lookup is a question that a toolbox pod answers from the job's storage.
type Lookup struct {
	// Tells this question from any earlier one.
	ID       string `json:"id,omitempty"`
	Question `json:",inline"`
	// The answer. Absent until there is one.
	Result *LookupResult `json:"result,omitempty"`
}

// Question is what a Lookup asks.
type Question struct {
	// What to find: LastRun, EarlierResource or nothing.
	Find FindKind `json:"find,omitempty"`
	// The state of an earlier resource counts only if it is newer than this snapshot.
	NewerThan string `json:"newerThan,omitempty"`
	// The restore path to check.
	Check string `json:"check,omitempty"`
	// The spec whose image and credentials the pod gets: Desired, LastReconciled or LastStable.
	Spec SpecName `json:"spec,omitempty"`
	// The generation of the resource that the question was asked for.
	Generation int64 `json:"generation,omitempty"`
	// The value of the annotation sluice.dev/recover at that time.
	Recover string `json:"recover,omitempty"`
}

// FindKind says whose state a Lookup finds.
type FindKind string

// The values of FindKind.
const (
	// FindLastRun finds the newest state of the run that Restore.Storage describes.
	FindLastRun FindKind = "LastRun"
	// FindEarlierResource finds the newest state of an earlier resource of the same kind, namespace and name.
	FindEarlierResource FindKind = "EarlierResource"
)

// SpecName names one of the specs that a resource holds.
type SpecName string

// The values of SpecName.
const (
	SpecDesired        SpecName = "Desired"
	SpecLastReconciled SpecName = "LastReconciled"
	SpecLastStable     SpecName = "LastStable"
)

// LookupResult is the answer to a Lookup. If all its fields are absent, there is no state and the path is good.
type LookupResult struct {
	// Why there is no answer yet. Sluice keeps trying.
	Failure *LookupFailure `json:"failure,omitempty"`
	// The newest state.
	Found *FoundState `json:"found,omitempty"`
	// Why the job cannot be restored from the checked path.
	Unusable string `json:"unusable,omitempty"`
	// The good path that is nearest to that one.
	Nearest string `json:"nearest,omitempty"`
}

// LookupFailure says why Sluice could not look into storage.
type LookupFailure struct {
	// The reason that the conditions give.
	Reason Reason `json:"reason,omitempty"`
	// The cause.
	Message string `json:"message,omitempty"`
}

// FoundState is a complete checkpoint or savepoint in storage.
type FoundState struct {
	// Savepoint or Checkpoint.
	Source RestoreSource `json:"source,omitempty"`
	// Its directory.
	Path string `json:"path,omitempty"`
	// The job whose state it is.
	JobID string `json:"jobId,omitempty"`
	// When it was written.
	Written metav1.Time `json:"written,omitzero"`
	// When Sluice found it.
	Seen metav1.Time `json:"seen,omitzero"`
	// The job went on running after this point. If it took checkpoints since, they are gone.
	MayBePassed bool `json:"mayBePassed,omitempty"`
}

// Leftovers are the files in storage that earlier runs have left, and that nothing needs.
type Leftovers struct {
	// The value of the annotation sluice.dev/remove-leftovers that removes them.
	ID string `json:"id,omitempty"`
	// How many there are.
	Files int64 `json:"files,omitempty"`
	// Their size.
	Bytes int64 `json:"bytes,omitempty"`
}

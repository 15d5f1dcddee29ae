// Package snapshot is the pure decision behind FlinkStateSnapshots: how one is taken and disposed of, and which
// ones a job asks for.
package snapshot

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Observation is all that a decision on one snapshot rests on.
type Observation struct {
	Snapshot *v1beta1.FlinkStateSnapshot
	// Target is the resource that the snapshot names, or nil.
	Target *lifecycle.Resource
	Now    time.Time
	// Nonce is 32 random hexadecimal digits.
	Nonce string
	// Live is nil if the observation comes from caches, and so may say how things are but never what to do.
	Live *Live
	// Outcome is that of the last action, until a decision has taken it in.
	Outcome *Outcome
}

// Live is what was read from the API server and the target's JobManager, after the snapshot was last written.
type Live struct {
	// JobManager means that one runs. Error says why it, or one of the facts below, could not be read.
	JobManager bool
	Error      string
	// Job is the target's, if Flink lists it.
	Job *rest.Job
	// Result is that of the snapshot's trigger, or of its disposal. It is nil if Flink knows neither.
	// The Location of a checkpoint is filled in once Flink tells it.
	Result *rest.OperationResult

	// The rest is read for a disposal only. Newest is the job's newest restore point.
	Newest string
	// Holder names a resource that would start from the savepoint, and Twin a snapshot that stands for it too.
	Holder, Twin string
	// DeletedWith names what is being deleted with all the snapshots in it: the namespace, or the CRD.
	DeletedWith string
}

// Outcome is how an action ended.
type Outcome struct {
	// TriggerID is the snapshot's when the action began. The outcome counts for no other.
	TriggerID string
	Action    lifecycle.Action
	// Refusal is the cause if Flink turned the request down.
	Refusal string
}

// The actions, besides lifecycle's Inspect and Release. Each is safe to repeat.
const (
	Trigger lifecycle.Action = "Trigger"
	Dispose lifecycle.Action = "Dispose"
)

// Decision is the next step. Its action follows from a status that is already stored.
type Decision struct {
	// Status is nil to leave it as it is.
	Status *v1beta1.FlinkStateSnapshotStatus
	Action lifecycle.Action
	// Notice, with Release, says why the savepoint's files stay.
	Notice *lifecycle.Cause
	// Again is when to look again. Zero means never.
	Again time.Duration
}

// The reasons of a snapshot's conditions and events, besides some of lifecycle's. The names are stable.
const (
	ReasonCompleted         lifecycle.Reason = "Completed"
	ReasonWaitingForJob     lifecycle.Reason = "WaitingForJob"
	ReasonInProgress        lifecycle.Reason = "InProgress"
	ReasonAbandoned         lifecycle.Reason = "SnapshotAbandoned"
	ReasonDisposing         lifecycle.Reason = "Disposing"
	ReasonDisposalFailed    lifecycle.Reason = "DisposalFailed"
	ReasonRestorePointInUse lifecycle.Reason = "RestorePointInUse"
	ReasonFilesLeft         lifecycle.Reason = "FilesLeft"
)

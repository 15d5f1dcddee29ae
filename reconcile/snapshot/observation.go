// Package snapshot decides what the reconciler does about FlinkStateSnapshots. It does no I/O and reads no clock.
//
// Decide (decide.go) is for one snapshot: it has Flink take it (take.go), and deletes its files (dispose.go). The other
// files are for the snapshots of one job: which to create (due.go), which to delete (history.go), and what they tell
// a later resource of the same name (restorepoint.go). This package owns status.sluice.snapshots of that job.
package snapshot

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Observation is everything that a decision on one snapshot depends on.
type Observation struct {
	Snapshot *v1beta1.FlinkStateSnapshot
	// Target is the resource that the snapshot's jobReference names, or nil if there is none.
	Target *workload.Workload
	Now    time.Time
	// RandomID is 32 random hexadecimal digits, for a new trigger ID.
	RandomID string
	// Live is nil if the observation comes from caches. Decide then asks for a live read before it acts.
	Live *LiveState
	// LastResult is that of the last action. It is dropped once a decision on a live read has seen it.
	LastResult *ActionResult
}

// LiveState is what was read from the API server and the target's JobManager, after the snapshot was last written.
type LiveState struct {
	JobManagerRuns bool
	// ReadError says why the JobManager, or one of the facts below, could not be read.
	ReadError string
	// Job is the target's job, or nil if Flink does not list it.
	Job *rest.Job
	// Operation is the state of the snapshot's trigger, or of its disposal. It is nil if Flink knows neither. For a
	// checkpoint, its Location is empty until Flink's statistics show it.
	Operation *rest.OperationResult

	// The fields below are read only for a snapshot that is being deleted.

	// NewestRestorePoint is the path of the job's newest checkpoint or savepoint.
	NewestRestorePoint string
	// UsedBy names a resource that has started from the savepoint, or would.
	UsedBy string
	// Duplicate names another snapshot with the same path.
	Duplicate string
	// DeletedWith names what is being deleted together with all its snapshots: the namespace, or the CRD.
	DeletedWith string
}

// ActionResult is how an action ended.
type ActionResult struct {
	// TriggerID is the one that the snapshot had when the action began. The result counts for no other.
	TriggerID string
	Action    lifecycle.Action
	// Rejection is Flink's reason, if it turned the request down.
	Rejection string
}

// The actions on a snapshot, besides lifecycle.ActionReadLive and lifecycle.ActionFinalize. Each is safe to repeat.
const (
	// ActionTrigger asks Flink to take the snapshot, under the trigger ID in its status.
	ActionTrigger lifecycle.Action = "Trigger"
	// ActionDispose asks Flink to delete the savepoint's files.
	ActionDispose lifecycle.Action = "Dispose"
)

// Decision is what to do next. Its action follows from a status that is already stored.
type Decision struct {
	// Status is nil if the status is to stay as it is.
	Status *v1beta1.FlinkStateSnapshotStatus
	Action lifecycle.Action
	// Event comes with lifecycle.ActionFinalize if the savepoint's files stay, and says why.
	Event *conditions.Explanation
	// RequeueAfter is when to decide again if nothing else prompts it. Zero means never.
	RequeueAfter time.Duration
}

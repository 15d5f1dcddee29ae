package snapshot

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// How soon to decide again for a snapshot that is changing, that is stalled, or whose job another operator runs.
const (
	changingRequeueInterval      = time.Second
	stalledRequeueInterval       = 5 * time.Second
	otherOperatorRequeueInterval = 30 * time.Second
)

// planner makes one decision.
type planner struct {
	Observation
	// status is the draft of the next status.
	status *v1beta1.FlinkStateSnapshotStatus
}

// step is what the conditions are to say, and the action to take, if any.
type step struct {
	conditions.Summary
	action lifecycle.Action
}

var (
	readLive = step{action: lifecycle.ActionReadLive}
	finalize = step{action: lifecycle.ActionFinalize}
)

func progressing(reason v1beta1.Reason, format string, args ...any) step {
	return step{Summary: conditions.New(conditions.Reconciling, reason, format, args...)}
}

func stalled(reason v1beta1.Reason, format string, args ...any) step {
	return step{Summary: conditions.New(conditions.Stalled, reason, format, args...)}
}

func (s step) do(action lifecycle.Action) step {
	s.action = action
	return s
}

// Decide returns what to do next for a snapshot.
func Decide(o Observation) Decision {
	if o.Target != nil && o.Target.ManagedByOtherOperator() {
		return Decision{RequeueAfter: otherOperatorRequeueInterval}
	}
	p := &planner{Observation: o, status: o.Snapshot.Status.DeepCopy()}
	p.status.State = cmp.Or(p.status.State, v1beta1.SnapshotTriggerPending)

	next := p.nextStep()
	if next == readLive || next == finalize {
		return Decision{Action: next.action}
	}
	next.Message = p.redact(next.Message)
	if next.action == lifecycle.ActionFinalize {
		return Decision{Action: next.action, Event: &next.Explanation}
	}
	p.status.Path = flink.WithoutUserInfo(p.status.Path)
	now := metav1.NewTime(o.Now.Truncate(time.Second))
	conditions.Set(&p.status.ConditionedStatus, o.Snapshot.Generation, now, next.Summary)
	return Decision{Status: p.status, Action: next.action, RequeueAfter: p.requeueAfter(next)}
}

func (p *planner) nextStep() step {
	annotations, savepoint := p.Snapshot.Annotations, p.Snapshot.Spec.Savepoint
	switch {
	case p.deleting() && annotations[v1beta1.AnnotationForceDelete] == "true":
		return p.leaveFiles("the deletion was forced")
	case annotations[v1beta1.AnnotationPaused] == "true" && (p.deleting() || isPending(p.status)):
		return progressing(v1beta1.ReasonPaused,
			"Nothing is done while the snapshot is annotated %s.", v1beta1.AnnotationPaused)
	case p.deleting():
		return p.delete()
	case !isPending(p.status):
		return p.describeResult()
	case p.specError() != "":
		return stalled(v1beta1.ReasonSpecRefused, "The snapshot is not taken: %s.", p.specError())

	// These snapshots only record something. Flink has nothing to do.
	case annotations[v1beta1.AnnotationRestorePoint] == v1beta1.RestorePointUnknown:
		p.status.State = v1beta1.SnapshotAbandoned
		return stalled(v1beta1.ReasonSnapshotAbandoned, "The job was deleted while its last restore point was not known. "+
			"This snapshot holds no state. It keeps a new job of that name from starting empty, and its path is where "+
			"to look for checkpoints.")
	case alreadyExists(p.Snapshot):
		p.status.TriggerID = "" // No earlier attempt wrote these files.
		return p.complete(savepoint.Path)
	case p.Snapshot.RestoredPath() != "":
		return p.complete(p.Snapshot.RestoredPath())

	case p.status.State == v1beta1.SnapshotInProgress:
		return p.continueAttempt()
	default:
		return p.beginAttempt()
	}
}

func (p *planner) requeueAfter(next step) time.Duration {
	waitsForEdit := next.Reason == v1beta1.ReasonPaused || next.Reason == v1beta1.ReasonSpecRefused
	switch {
	case waitsForEdit, !isPending(p.status) && !p.deleting():
		return 0
	case next.State == conditions.Stalled:
		return stalledRequeueInterval
	default:
		return changingRequeueInterval
	}
}

// specError says what is wrong with a spec that got in while the webhook was absent, or returns "".
func (p *planner) specError() string {
	spec, exists := p.Snapshot.Spec, alreadyExists(p.Snapshot)
	switch undecodable := p.Snapshot.Undecodable(); {
	case undecodable != nil:
		return undecodable.Cause()
	case (spec.Savepoint == nil) == (spec.Checkpoint == nil):
		return "it must ask for exactly one of savepoint and checkpoint"
	case exists && strings.TrimSpace(spec.Savepoint.Path) == "":
		return "a savepoint that already exists needs its path"
	case !exists && (spec.JobReference == nil || spec.JobReference.Kind == "" || spec.JobReference.Name == ""):
		return "its jobReference names no job"
	default:
		return ""
	}
}

// describeResult describes a snapshot that has completed, failed or been abandoned, perhaps under the Apache operator.
func (p *planner) describeResult() step {
	if p.status.State == v1beta1.SnapshotCompleted {
		where := "lies at " + p.status.Path
		if p.status.Path == "" {
			where = "is complete, and Flink does not say where it lies"
		}
		return step{Summary: conditions.New(conditions.Ready, v1beta1.ReasonSnapshotCompleted, "The %s %s.", p.noun(), where)}
	}
	reason := v1beta1.ReasonSnapshotFailed
	if p.status.State == v1beta1.SnapshotAbandoned {
		reason = v1beta1.ReasonSnapshotAbandoned
	}
	return stalled(reason, "%s", p.lastMessage(reason, cmp.Or(p.status.Error, "No cause was recorded.")))
}

func (p *planner) deleting() bool { return p.Snapshot.DeletionTimestamp != nil }

// noun returns "savepoint" or "checkpoint".
func (p *planner) noun() string { return strings.ToLower(string(typeOf(p.Snapshot))) }

// lastMessage returns the message of the stored conditions if they have the reason, and otherwise the fallback.
func (p *planner) lastMessage(reason v1beta1.Reason, fallback string) string {
	if last := conditions.Get(&p.status.ConditionedStatus); last.Reason == reason {
		return last.Message
	}
	return fallback
}

// sinceResult returns the time since the last attempt ended. That is very long if none has.
func (p *planner) sinceResult() time.Duration {
	ended, _ := time.Parse(time.RFC3339, p.status.ResultTimestamp)
	return p.Now.Sub(ended)
}

// rejectionOf returns why Flink turned the action down, if it was the last one and belongs to this attempt, or else "".
func (p *planner) rejectionOf(action lifecycle.Action) string {
	if result := p.LastResult; result != nil && result.Action == action && result.TriggerID == p.status.TriggerID {
		return result.Rejection
	}
	return ""
}

func (p *planner) redact(message string) string {
	if p.Target == nil {
		return flink.Redact(message, nil, nil)
	}
	return p.Target.Redact(message)
}

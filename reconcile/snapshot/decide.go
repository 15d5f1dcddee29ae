package snapshot

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// How often a snapshot is looked at while it changes, while it is stalled, and while another operator has its job.
const (
	changingPace = time.Second
	stalledPace  = 5 * time.Second
	foreignPace  = 30 * time.Second
)

// pass is one decision in the making.
type pass struct {
	Observation
	status *v1beta1.FlinkStateSnapshotStatus
}

// step is what the conditions say, and what to do about it.
type step struct {
	cause          *lifecycle.Cause
	ready, stalled bool
	action         lifecycle.Action
}

var inspect = step{action: lifecycle.Inspect}

func progressing(reason lifecycle.Reason, format string, args ...any) step {
	return step{cause: lifecycle.NewCause(reason, format, args...)}
}

func stalled(reason lifecycle.Reason, format string, args ...any) step {
	return step{cause: lifecycle.NewCause(reason, format, args...), stalled: true}
}

func (s step) then(action lifecycle.Action) step {
	s.action = action
	return s
}

// Decide returns the next step for a snapshot.
func Decide(o Observation) Decision {
	if o.Target != nil && o.Target.Foreign() {
		return Decision{Again: foreignPace}
	}
	p := &pass{o, o.Snapshot.Status.DeepCopy()}
	p.status.State = cmp.Or(p.status.State, v1beta1.SnapshotTriggerPending)
	next := p.next()
	p.status.Path = flink.WithoutUserInfo(p.status.Path)
	if next.cause != nil {
		next.cause.Message = p.scrub(next.cause.Message)
	}
	switch next.action {
	case lifecycle.Inspect:
		return Decision{Action: next.action}
	case lifecycle.Release:
		return Decision{Action: next.action, Notice: next.cause}
	default:
	}
	lifecycle.SetHealth(&p.status.ConditionedStatus, o.Snapshot.Generation, metav1.NewTime(o.Now.Truncate(time.Second)), next.ready, next.stalled, *next.cause)
	decision := Decision{Status: p.status, Action: next.action, Again: changingPace}
	switch {
	case p.over() && !p.deleting(), next.cause.Reason == lifecycle.ReasonPaused, next.cause.Reason == lifecycle.ReasonSpecRefused:
		decision.Again = 0
	case next.stalled:
		decision.Again = stalledPace
	}
	return decision
}

func (p *pass) next() step {
	spec, annotations := p.Snapshot.Spec, p.Snapshot.Annotations
	switch {
	case p.deleting() && annotations[v1beta1.AnnotationForceDelete] == "true":
		return p.leaveFiles("the deletion was forced")
	case annotations[v1beta1.AnnotationPaused] == "true" && (p.deleting() || !p.over()):
		return progressing(lifecycle.ReasonPaused, "Nothing is done while the snapshot is annotated %s.", v1beta1.AnnotationPaused)
	case p.deleting():
		return p.delete()
	case p.over():
		return p.final()
	case p.fault() != "":
		return stalled(lifecycle.ReasonSpecRefused, "The snapshot is not taken: %s.", p.fault())
	case annotations[v1beta1.AnnotationRestorePoint] == v1beta1.RestorePointUnknown:
		p.status.State = v1beta1.SnapshotAbandoned
		return stalled(ReasonAbandoned, "The job was deleted while its last restore point was not known. This snapshot holds no "+
			"state. It keeps a new job of that name from starting empty, and its path is where to look for checkpoints.")
	case spec.Savepoint != nil && spec.Savepoint.AlreadyExists:
		p.status.TriggerID = "" // No earlier attempt wrote these files.
		return p.complete(spec.Savepoint.Path)
	case p.Snapshot.RestoredPath() != "":
		return p.complete(p.Snapshot.RestoredPath())
	case p.status.State == v1beta1.SnapshotInProgress:
		return p.inProgress()
	default:
		return p.pending()
	}
}

// fault is for a spec that got in while the webhook was absent.
func (p *pass) fault() string {
	spec := p.Snapshot.Spec
	exists := spec.Savepoint != nil && spec.Savepoint.AlreadyExists
	switch fault := p.Snapshot.Undecodable(); {
	case fault != nil:
		return fault.Cause()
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

func (p *pass) deleting() bool { return p.Snapshot.DeletionTimestamp != nil }

func (p *pass) over() bool {
	return p.status.State != v1beta1.SnapshotTriggerPending && p.status.State != v1beta1.SnapshotInProgress
}

func (p *pass) noun() string { return strings.ToLower(string(kindOf(p.Snapshot))) }

// final describes a snapshot that is over, which the Apache operator may have ended.
func (p *pass) final() step {
	reason := lifecycle.ReasonSnapshotFailed
	switch {
	case p.status.State == v1beta1.SnapshotCompleted && p.status.Path == "":
		return step{cause: lifecycle.NewCause(ReasonCompleted, "The %s is complete, and Flink does not say where it lies.", p.noun()), ready: true}
	case p.status.State == v1beta1.SnapshotCompleted:
		return step{cause: lifecycle.NewCause(ReasonCompleted, "The %s lies at %s.", p.noun(), p.status.Path), ready: true}
	case p.status.State == v1beta1.SnapshotAbandoned:
		reason = ReasonAbandoned
	}
	return stalled(reason, "%s", p.lastMessage(reason, cmp.Or(p.status.Error, "No cause was recorded.")))
}

// lastMessage is that of the conditions, if they have the reason.
func (p *pass) lastMessage(reason lifecycle.Reason, fallback string) string {
	if last := meta.FindStatusCondition(p.status.Conditions, v1beta1.ConditionReady); last != nil && last.Reason == string(reason) {
		return last.Message
	}
	return fallback
}

// sinceResult is very long if there is no result.
func (p *pass) sinceResult() time.Duration {
	seen, _ := time.Parse(time.RFC3339, p.status.ResultTimestamp)
	return p.Now.Sub(seen)
}

func (p *pass) refusalOf(action lifecycle.Action) string {
	if outcome := p.Outcome; outcome != nil && outcome.Action == action && outcome.TriggerID == p.status.TriggerID {
		return outcome.Refusal
	}
	return ""
}

func (p *pass) scrub(text string) string {
	if p.Target == nil {
		return flink.Redact(text, nil, nil)
	}
	return p.Target.Scrub(text)
}

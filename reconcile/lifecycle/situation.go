package lifecycle

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Reason is the reason of the conditions and events. The names are stable.
type Reason string

// Reasons of a resource that is ready.
const (
	reasonClusterReady Reason = "ClusterReady"
	ReasonJobRunning   Reason = "JobRunning"
	reasonJobFinished  Reason = "JobFinished"
	reasonSuspended    Reason = "Suspended"
)

// Reasons that lie in the deployment: its objects, its pods or its cluster.
const (
	reasonDeploying             Reason = "Deploying"
	ReasonDeployFailed          Reason = "DeployFailed"
	ReasonNameTaken             Reason = "NameTaken"
	ReasonImagePullFailed       Reason = "ImagePullFailed"
	ReasonUnschedulable         Reason = "Unschedulable"
	ReasonPodBlocked            Reason = "PodBlocked"
	ReasonPodCrashing           Reason = "PodCrashing"
	ReasonRightsMissing         Reason = "RightsMissing"
	reasonJobManagerStarting    Reason = "JobManagerStarting"
	ReasonJobManagerUnreachable Reason = "JobManagerUnreachable"
	reasonJobManagerMissing     Reason = "JobManagerMissing"
	reasonWaitingForSlots       Reason = "WaitingForSlots"
	reasonWaitingForJobs        Reason = "WaitingForJobs"
	reasonRemovingCluster       Reason = "RemovingCluster"
	reasonClusterMissing        Reason = "ClusterMissing"
	reasonClusterNotReady       Reason = "ClusterNotReady"
)

// Reasons that lie in the job: its jar, its code or its state.
const (
	ReasonJarUnavailable      Reason = "JarUnavailable"
	reasonSubmitting          Reason = "Submitting"
	ReasonProgramFailed       Reason = "ProgramFailed"
	reasonJobStarting         Reason = "JobStarting"
	reasonJobRestarting       Reason = "JobRestarting"
	reasonCheckpointsFailing  Reason = "CheckpointsFailing"
	reasonJobFailed           Reason = "JobFailed"
	ReasonJobLost             Reason = "JobLost"
	reasonScaling             Reason = "Scaling"
	reasonStopping            Reason = "Stopping"
	ReasonSavepointFailed     Reason = "SavepointFailed"
	ReasonSnapshotFailed      Reason = "SnapshotFailed"
	reasonCannotKeepState     Reason = "CannotKeepState"
	ReasonRestorePointUnknown Reason = "RestorePointUnknown"
	reasonStateSurvives       Reason = "StateSurvives"
)

// Reasons that lie in the resource.
const (
	ReasonSpecRefused  Reason = "SpecRefused"
	reasonStateDropped Reason = "StateDropped"
	reasonRolledBack   Reason = "RolledBack"
	ReasonPaused       Reason = "Paused"
	reasonDeleting     Reason = "Deleting"
	reasonNotTakenOver Reason = "NotTakenOver"
	ReasonTakenOver    Reason = "TakenOver"
)

// Cause is a reason with what a person would otherwise dig for.
type Cause struct {
	Reason  Reason
	Message string
}

// NewCause formats a cause.
func NewCause(reason Reason, format string, args ...any) *Cause {
	return &Cause{reason, fmt.Sprintf(format, args...)}
}

type health int

const (
	underWay health = iota
	healthy
	stuck
)

// situation is what the conditions say.
type situation struct {
	health health
	Cause
}

func ready(reason Reason, format string, args ...any) situation {
	return situation{healthy, *NewCause(reason, format, args...)}
}

func progressing(reason Reason, format string, args ...any) situation {
	return situation{underWay, *NewCause(reason, format, args...)}
}

func stalled(reason Reason, format string, args ...any) situation {
	return situation{stuck, *NewCause(reason, format, args...)}
}

// because prefers a known cause to the general description of a wait.
func (s situation) because(causes ...*Cause) situation {
	if s.Cause = *cmp.Or(cmp.Or(causes...), &s.Cause); s.Reason == ReasonProgramFailed {
		s.health = stuck
	}
	return s
}

const (
	overduePrefix = "No progress by the deadline. "
	maxMessage    = 1000
)

// asBefore is the situation while an action is under way, which is the one that was reported when it began.
func (p *pass) asBefore() situation {
	last := meta.FindStatusCondition(p.Status.Conditions, v1beta1.ConditionReady)
	if last == nil || last.Status == metav1.ConditionTrue {
		return progressing(reasonDeploying, "An earlier step is still under way.")
	}
	message, overdue := strings.CutPrefix(last.Message, overduePrefix)
	s := progressing(Reason(last.Reason), "%s", message)
	if !overdue && meta.IsStatusConditionTrue(p.Status.Conditions, v1beta1.ConditionStalled) {
		s.health = stuck
	}
	return s
}

// overruled puts first what matters more than the state of the present run.
func (p *pass) overruled(s situation) situation {
	run, setback := p.ledger.Run, p.ledger.LastFailure
	switch {
	case p.memory.Busy || s.Reason == ReasonPaused:
	case p.refused() && !p.deleting():
		return stalled(ReasonSpecRefused, "The spec is not applied: %s", p.refusal())
	case setback != nil && Reason(setback.Reason) == ReasonSavepointFailed && s.Reason == reasonClusterNotReady:
		// That failure says that the job keeps running, which is no longer known.
	case setback != nil && s.health == underWay:
		s.Cause = Cause{Reason(setback.Reason), setback.Message}
		if s.Reason == ReasonProgramFailed || s.Reason == ReasonNameTaken || s.Reason == reasonJobFailed {
			s.health = stuck
		}
	case p.ledger.Rollback && run != nil && run.Rollback && s.health == healthy:
		return stalled(reasonRolledBack, "The spec did not become ready in time, and the last stable one runs in its place. Edit the spec to try again.")
	}
	return s
}

// withDeadline keeps a passing state from lasting for good.
func (p *pass) withDeadline(s situation) situation {
	if s.health == healthy || s.Reason == ReasonPaused || s.Reason == reasonRolledBack {
		p.ledger.WaitingSince = nil
		return s
	}
	if p.ledger.WaitingSince == nil || p.unblocked(s) {
		p.ledger.WaitingSince = &p.now
	}
	if s.health == underWay && p.waited() > p.deadline() {
		s.health, s.Message = stuck, overduePrefix+s.Message
	}
	return s
}

// unblocked reports whether a person has just removed what the resource waited for, with no edit of its spec. The
// work that follows gets the whole deadline.
func (p *pass) unblocked(s situation) bool {
	last := meta.FindStatusCondition(p.Status.Conditions, v1beta1.ConditionStalled)
	if last == nil || s.health != underWay || Reason(last.Reason) == s.Reason {
		return false
	}
	switch Reason(last.Reason) {
	case reasonStateSurvives, ReasonRestorePointUnknown, ReasonNameTaken, ReasonSpecRefused, reasonClusterMissing:
		return true
	case reasonCannotKeepState, reasonClusterNotReady:
		return p.Run() == nil
	default:
		return false
	}
}

func (p *pass) deadline() time.Duration {
	return p.Wanted.Operator.ReadinessTimeout
}

func (p *pass) waited() time.Duration {
	if p.ledger.WaitingSince == nil {
		return 0
	}
	return p.since(*p.ledger.WaitingSince)
}

// Scrub makes a text that may quote Flink or Kubernetes fit for a status or an event.
func (r *Resource) Scrub(text string) string {
	for _, plan := range []*Plan{r.Wanted, r.Recorded} {
		if plan != nil {
			text = flink.Redact(text, plan.Config, cmp.Or(plan.Spec.Job, &v1beta1.JobSpec{}).Args)
		}
	}
	if text = strings.Join(strings.Fields(text), " "); len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "..."
	}
	return text
}

func (p *pass) scrubbed(cause *Cause) *Cause {
	if cause == nil {
		return nil
	}
	return &Cause{cause.Reason, p.Scrub(cause.Message)}
}

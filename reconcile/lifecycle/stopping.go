package lifecycle

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// stopping carries a stop through, whatever the spec has become since: it may already have taken effect.
func (p *pass) stopping(job *rest.Job) step {
	stop := p.ledger.Stop
	doing := p.stoppingBy(stop.Method)
	switch {
	case !p.Confirmed:
		return step{action: Inspect}
	case p.Kind == SessionCluster:
		return p.stoppingCluster()
	case p.stopIsUnsafe(job):
		p.ledger.Stop = nil
	case stop.Method == v1beta1.StopRemove:
		return doing.then(RemoveCluster)
	case job == nil && p.Kind == SessionJob:
		return p.waitForHost()
	case job == nil:
		// A JobManager that still runs may hold the stop's result, so only one that is down is done without.
		method, waiting := p.stopMethodWithoutJob()
		if method == "" || !p.discards() && !p.deleting() && p.Cluster.Incarnation != "" && p.Cluster.Broken == nil {
			return p.standing(nil).because(causeOf(waiting)).wait()
		}
		stop.Method, stop.DiscardState = method, stop.DiscardState || p.discards()
	case stop.Method == v1beta1.StopSavepoint && p.discards():
		stop.Method, stop.DiscardState = v1beta1.StopCancel, true
	case stop.Method == v1beta1.StopSavepoint:
		return p.awaitSavepoint(job)
	case p.Kind == Application && p.since(stop.Time) > patience && (stop.DiscardState || p.deleting()):
		p.giveUpCancel(job)
	case job.State != v1beta1.StateCancelling:
		return step{situation: doing, action: Cancel, jobID: job.ID}
	}
	return doing.wait()
}

// stopIsUnsafe reports whether a stop that has not taken effect would now lose the job's state: the job has started
// since its removal was decided on, a new JobManager has yet to restore it, or its session cluster is about to
// restart and forget how the stop went.
func (p *pass) stopIsUnsafe(job *rest.Job) bool {
	switch stop := p.ledger.Stop; {
	case stop.DiscardState || p.discards():
		return false
	case stop.Method == v1beta1.StopRemove:
		return !p.Cluster.ScaledDown && !p.deleting() && (!p.removalKeepsState() || p.mayStartUnseen())
	case job == nil || job.State == v1beta1.StateCancelling || p.Details.Stop != nil || p.Details.Error != "" && stop.TriggerID != "":
		return false
	case p.Host.Restarting:
		return true
	case p.deleting():
		return stop.Method == v1beta1.StopCancel && p.onlyHAHoldsState(job)
	default:
		return stop.Method == v1beta1.StopCancel && !p.cancelKeepsState(job)
	}
}

// mayStartUnseen reports whether a JobManager without high availability has come up since its removal was decided
// on. Nothing would tell of a job that it starts while it ends.
func (p *pass) mayStartUnseen() bool {
	method, _ := p.stopMethodWithoutJob()
	return !p.Deployed().Config.HighAvailability() && method == ""
}

// giveUpCancel removes the cluster under a job that does not end, at the cost of its last restore point. A cancel
// that is late only because the controller was away is decided on afresh.
func (p *pass) giveUpCancel(job *rest.Job) {
	setback := p.ledger.LastFailure
	tried := job.State == v1beta1.StateCancelling || job.State == v1beta1.StateFailing || setback != nil && setback.Step == string(Cancel)
	if stop := p.ledger.Stop; tried || stop.DiscardState {
		stop.Method = v1beta1.StopRemove
	} else {
		p.ledger.Stop = nil
	}
}

func causeOf(s situation) *Cause {
	if s.Reason == "" {
		return nil
	}
	return &s.Cause
}

func (p *pass) awaitSavepoint(job *rest.Job) step {
	doing := p.stoppingBy(v1beta1.StopSavepoint)
	switch result := p.Details.Stop; {
	case result == nil && p.Details.Error != "":
		return progressing(reasonStopping, "The state of the savepoint cannot be read: %s", p.Details.Error).wait()
	case result == nil && !job.AllTasksRun():
		p.ledger.Stop = nil // Not asked for yet, and no longer possible: choose again.
	case result == nil:
		return doing.then(StopWithSavepoint)
	case result.Done && result.Failure != "" && !result.JobGone && (result.Location == "" || job.AllTasksRun()):
		p.ledger.Stop = nil
		p.setBack(StopWithSavepoint, NewCause(ReasonSavepointFailed, "The savepoint failed, so the job keeps running: %s", result.Failure))
	case result.Done && result.JobGone && job.AllTasksRun():
		p.ledger.Stop = nil
	}
	return doing.wait()
}

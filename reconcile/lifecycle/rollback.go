package lifecycle

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
)

// rollBackIfDue gives up on a run that did not prove to work in time, if the spec asks for that.
func (p *pass) rollBackIfDue() bool {
	if p.Kind == SessionJob || !p.Wanted.Operator.Rollback || p.ledger.Rollback {
		return false
	}
	run := p.ledger.Run
	firstStart := p.Kind == Application && run.From.Source == v1beta1.RestoreInitial
	if firstStart || !p.failedToProve() || p.mustStop() {
		return false
	}
	stable := p.stable()
	if stable == nil || stable.Job != nil && stable.Job.Spec.State == v1beta1.JobSuspended ||
		stable.Cluster.Version != p.Recorded.Cluster.Version || Compare(stable, p.Recorded) != Restart {
		return false
	}
	p.ledger.Rollback, p.ledger.LastFailure, p.ledger.WaitingSince = true, nil, nil
	p.notice = NewCause(reasonRolledBack, "Rolling back to the last stable spec. %s", p.asBefore().Message)
	return true
}

// failedToProve reports whether the run is past its deadline and does not work. A job that has run gets the benefit
// of the doubt for a single failure, which may be a node's.
func (p *pass) failedToProve() bool {
	run := p.ledger.Run
	switch {
	case proven(run) || p.since(run.Time) <= p.deadline():
		return false
	case !run.WasRunning, run.End != nil, run.CheckpointFailure != "":
		return true
	default:
		return run.Restarts != nil && (run.Restarts.Count >= restartsToStall || p.waited() > p.deadline())
	}
}

func rollingBack() step {
	return progressing(reasonStopping, "The spec did not become ready in time; rolling back to the last stable one.").wait()
}

package lifecycle

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
)

// shouldRollBack reports whether the spec asks for rollbacks, its run has not worked in time, and there is a stable
// spec to go back to.
func (p *planner) shouldRollBack() bool {
	if !p.Desired.Operator.Rollback || p.state.Rollback {
		return false
	}
	if p.Kind == workload.SessionJob && !(sessionJob{p}).hadItsChance() {
		return false
	}
	// After a first start or a redeploy, the stable spec has no state to go back to.
	fromInitialPath := p.Kind != workload.SessionCluster && p.state.Run.From.Source == v1beta1.RestoreInitial
	if fromInitialPath || !p.missedDeadline() || p.mustStop() {
		return false
	}
	stable := p.LastStable()
	if stable == nil || stable.Suspended() || stable.Cluster.Version != p.LastReconciled.Cluster.Version {
		return false
	}
	return workload.Compare(stable, p.LastReconciled) == workload.Restart
}

// hadItsChance reports whether it is the job's own spec that keeps it from running. It is not while the job waits for
// its cluster, or for its turn to be submitted.
func (s sessionJob) hadItsChance() bool {
	failure := s.lastFailureReason()
	wasTried := s.runHasStarted() || failure == v1beta1.ReasonProgramFailed || failure == v1beta1.ReasonJarUnavailable
	return wasTried && s.clusterTakesJobs()
}

// recoversFromJobManagerRestart reports whether a new JobManager has restored the job, and nothing yet speaks against
// the spec. A series of restarts does, because the spec may be what ends the JobManager.
func (p *planner) recoversFromJobManagerRestart() bool {
	run, job := p.state.Run, p.job()
	countsRestarts := run.TasksChanged != 0
	if job == nil || run.End != nil || !countsRestarts || keepsRestarting(run) || !p.jobManagerReplaced() {
		return false
	}
	withinDeadline := job.Now.Sub(job.StartTime) <= p.deadline()
	hasNotFailedSince := run.Restarts != nil && run.Restarts.Cause == "" && run.CheckpointFailure == ""
	return withinDeadline || hasNotFailedSince && p.tasksRun(job)
}

// missedDeadline reports whether the run is past its deadline and does not work. A single restart of a job that has
// run does not count, because a node may have caused it.
func (p *planner) missedDeadline() bool {
	run := p.state.Run
	switch {
	case isStable(run) || p.since(run.Time) <= p.deadline() || p.recoversFromJobManagerRestart():
		return false
	case !run.WasRunning, run.End != nil, run.CheckpointFailure != "":
		return true
	default:
		return run.Restarts != nil && (keepsRestarting(run) || p.waited() > p.deadline())
	}
}

// beginRollback makes the last stable spec the target. The next decision stops the current run.
func (p *planner) beginRollback() *step {
	p.state.Rollback = true
	p.resetBackoffAndDeadline()
	p.event = conditions.Explain(v1beta1.ReasonRolledBack,
		"Rolling back to the last stable spec. %s", p.unchanged().Message)
	return progressing(v1beta1.ReasonStopping,
		"The spec did not become ready in time; rolling back to the last stable one.")
}

package lifecycle

import (
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/preflight"
)

// This file keeps a healthy job from being stopped for a spec that cannot run. It records in status.sluice.preflight
// that the spec is to be checked, and waits until the preflight controller has added the result. A preflight is for one
// generation, so any further edit ends it.

// checkEdit returns nil once the run may be stopped for the edited spec, or if it stops for another reason.
func (p *planner) checkEdit() *step {
	if p.state.Preflight == nil && p.needsPreflight() {
		p.state.Preflight = &v1beta1.Preflight{ID: p.randomID, Generation: p.Meta.Generation, Time: p.now}
	}
	if p.state.Preflight.HoldsEdit() && !p.preflightFailed() {
		checking := progressing(v1beta1.ReasonPreflightRunning, "Checking the new spec in a pod, before anything is stopped.")
		if p.paused() {
			return pausedBefore(checking)
		}
		return checking
	}
	if isPreflight(p.lastSummary().Reason) {
		p.state.WaitingSince = nil // The stop must not take this wait for that of a JobManager that has long been silent.
	}
	return nil
}

func (p *planner) needsPreflight() bool {
	stopsForEdit := p.target() == p.Desired && !p.nothingShouldRun() && p.Kind != workload.SessionJob
	return stopsForEdit && p.Desired.Operator.Preflight && p.hasHealthyJob() && len(preflight.Roles(p.Workload)) > 0
}

// hasHealthyJob reports whether a stop would end a job that works. A job that has just recovered from a restart counts,
// although it is not Ready yet.
func (p *planner) hasHealthyJob() bool {
	switch job := p.job(); {
	case !p.Flink.Answers():
		return p.Cluster.JobManagerRuns() && p.lastSummary().State == conditions.Ready // It may have missed one request.
	case p.Kind == workload.SessionCluster:
		return slices.ContainsFunc(p.Flink.Jobs, func(job rest.Job) bool { return job.AllTasksRun() })
	default:
		return job != nil && p.tasksRun(job) && !p.runIsBroken()
	}
}

// runIsBroken reports whether the started run would be Stalled at once, whatever its spec asks for.
func (p *planner) runIsBroken() bool {
	return p.phase() == v1beta1.RunStarted && p.kind.readiness(p.job()).State == conditions.Stalled
}

// preflightFailed reports whether the edit is known not to run. The old spec then stays the target, also while its job
// restarts or has to be started again: it may recover, whereas the edit could mend nothing.
func (p *planner) preflightFailed() bool {
	return p.state.Preflight.Outcome() == v1beta1.PreflightFailed
}

// dropObsoletePreflight ends a preflight that has no job left to protect, or whose spec is not going to be applied.
func (p *planner) dropObsoletePreflight() {
	if p.state.Preflight == nil {
		return
	}
	jobHasEnded := p.phase() == v1beta1.RunEnded && p.state.Run.End.RestorePointResolved && !p.mayRetry()
	delaysMending := p.state.Preflight.Outcome() == "" && p.runIsBroken()
	// A policy or the administrator's defaults can change this, with no new generation.
	isWanted := p.Desired.Operator.Preflight && p.Edited() && !p.refused()
	if jobHasEnded || delaysMending || !isWanted || p.Deleting() {
		p.state.Preflight = nil
	}
}

// withFailedPreflight adds the failure to what the conditions would say of the old spec.
func (p *planner) withFailedPreflight(summary conditions.Summary) conditions.Summary {
	result := p.state.Preflight.Result
	if summary.State != conditions.Ready && summary.Reason != v1beta1.ReasonRolledBack {
		summary.Message = text.Sentence(summary.Message) +
			" The edit is not applied, since its preflight has failed. " + result.Message
		return summary
	}
	state := conditions.Reconciling
	if result.Stage == v1beta1.StageFlinkVersion || result.Stage == v1beta1.StageProgram {
		state = conditions.Stalled
	}
	return conditions.New(state, v1beta1.ReasonPreflightFailed,
		"The edit is not applied, and the old spec still runs. %s", result.Message)
}

func isPreflight(reason v1beta1.Reason) bool {
	return reason == v1beta1.ReasonPreflightRunning || reason == v1beta1.ReasonPreflightFailed
}

package lifecycle

import (
	"cmp"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// This file decides what the conditions say.

// jobReadiness says how a job that Flink lists is doing.
func (p *planner) jobReadiness(job *rest.Job) *step {
	switch run := p.state.Run; {
	case !p.tasksRun(job):
		return p.whyTasksDoNotRun(job)
	case !p.recovered(job):
		return p.restarting()
	case run.CheckpointFailure != "" && p.keepsState():
		return stalled(v1beta1.ReasonCheckpointsFailing,
			"The job runs, and its checkpoints keep failing: %s", run.CheckpointFailure)
	case run.TasksChanged != 0 && p.mayHaveRestarted(job) && p.lastSummary().State != conditions.Ready:
		return progressing(v1beta1.ReasonJobStarting,
			"The tasks have started again. Waiting to learn whether they had failed.")
	case run.Batch:
		return ready(v1beta1.ReasonJobRunning, "The batch job runs.")
	default:
		return ready(v1beta1.ReasonJobRunning, "All tasks run.")
	}
}

func (p *planner) whyTasksDoNotRun(job *rest.Job) *step {
	exception := p.live.lastException()
	failing := job.State == v1beta1.StateRestarting && exception != "" && !isLackOfSlots(exception)
	switch {
	case p.Cluster.TaskManagerError != nil && !failing:
		return new(step).because(p.Cluster.TaskManagerError)
	case keepsRestarting(p.state.Run):
		return p.restarting()
	case isLackOfSlots(exception) && job.HasTasks():
		return progressing(v1beta1.ReasonWaitingForSlots,
			"The cluster has too few free slots for the job, so Flink keeps trying. %d TaskManagers have registered.",
			p.Flink.TaskManagers)
	case exception != "" && (job.HasTasks() || failing):
		return progressing(v1beta1.ReasonJobRestarting, "The job restarts after a failure: %s", exception)
	case job.State == v1beta1.StateRunning || job.State == v1beta1.StateCreated:
		return progressing(v1beta1.ReasonWaitingForSlots, "%d of %d tasks run, and %d TaskManagers have registered.",
			job.Tasks.Running, job.Tasks.Total, p.Flink.TaskManagers)
	default:
		return progressing(v1beta1.ReasonJobStarting, "The job is %s.", job.State)
	}
}

// restarting describes a job that has restarted, and has not recovered.
func (p *planner) restarting() *step {
	cause := cmp.Or(p.state.Run.Restarts.Cause, "its JobManager restarted.")
	if keepsRestarting(p.state.Run) {
		return stalled(v1beta1.ReasonJobRestarting, "The job keeps restarting. The last cause: %s", cause)
	}
	return progressing(v1beta1.ReasonJobRestarting,
		"The job has restarted, and has yet to show that it works. The cause: %s", cause)
}

func (p *planner) specRefused() *step {
	if p.Suspended() && p.LastReconciled != nil {
		return stalled(v1beta1.ReasonSpecRefused, "The spec is not applied, except that it suspends the job: %s", p.specErrors())
	}
	return stalled(v1beta1.ReasonSpecRefused, "The spec is not applied: %s", p.specErrors())
}

// lastSummary returns what the stored conditions say.
func (p *planner) lastSummary() conditions.Summary {
	return conditions.Get(&p.Status.ConditionedStatus)
}

// unchanged repeats what the conditions said when the step that is under way began.
func (p *planner) unchanged() *step {
	last := p.lastSummary()
	if last.Reason == "" || last.State == conditions.Ready {
		return progressing(v1beta1.ReasonDeploying, "An earlier step is still under way.")
	}
	return &step{Summary: last.WithoutDeadline()}
}

// mostImportant replaces the summary of a step with what the user needs to know more: that the spec is refused, that
// an action has failed, or that the spec was rolled back.
func (p *planner) mostImportant(summary conditions.Summary) conditions.Summary {
	run, failure := p.state.Run, p.lastFailureReason()
	switch {
	case p.awaitingAction || summary.Reason == v1beta1.ReasonPaused:
		return summary
	case p.refused() && !p.Deleting():
		return p.specRefused().Summary
	case failure == v1beta1.ReasonSavepointFailed && summary.Reason == v1beta1.ReasonClusterNotReady:
		return summary // The failure's message says that the job keeps running, which is no longer known.
	case failure != "" && summary.State == conditions.Reconciling:
		state := conditions.Reconciling
		if failure == v1beta1.ReasonProgramFailed || failure == v1beta1.ReasonNameTaken ||
			failure == v1beta1.ReasonJobFailed || failure == v1beta1.ReasonPreflightFailed {
			state = conditions.Stalled
		}
		return conditions.New(state, failure, "%s", p.state.LastFailure.Message)
	case p.state.Rollback && run != nil && run.Rollback && summary.State == conditions.Ready:
		return conditions.New(conditions.Stalled, v1beta1.ReasonRolledBack,
			"The spec did not become ready in time, and the last stable one runs in its place. Edit the spec to try again.")
	default:
		return summary
	}
}

// applyDeadline records since when the workload has not been ready, and stalls it once its deadline has passed.
func (p *planner) applyDeadline(summary conditions.Summary) conditions.Summary {
	hasNoDeadline := summary.Reason == v1beta1.ReasonPaused || summary.Reason == v1beta1.ReasonRolledBack ||
		summary.Reason == v1beta1.ReasonHeld
	if summary.State == conditions.Ready || hasNoDeadline {
		p.state.WaitingSince = nil
		return summary
	}
	leavesPreflight := isPreflight(p.lastSummary().Reason) && !isPreflight(summary.Reason)
	if p.state.WaitingSince == nil || p.justUnblocked(summary) || leavesPreflight {
		p.state.WaitingSince = &p.now
	}
	if summary.State == conditions.Reconciling && p.waited() > p.deadline() {
		return summary.Overdue()
	}
	return summary
}

// justUnblocked reports whether someone has just supplied what the workload was stalled on, without editing its spec.
// The work that follows gets the whole deadline.
func (p *planner) justUnblocked(summary conditions.Summary) bool {
	last := p.lastSummary()
	if last.State != conditions.Stalled || summary.State != conditions.Reconciling || last.Reason == summary.Reason {
		return false
	}
	switch last.Reason {
	case v1beta1.ReasonStateSurvives, v1beta1.ReasonRestorePointUnknown, v1beta1.ReasonNameTaken,
		v1beta1.ReasonSpecRefused, v1beta1.ReasonClusterMissing, v1beta1.ReasonRestorePathUnusable:
		return true
	case v1beta1.ReasonCannotKeepState, v1beta1.ReasonClusterNotReady:
		return p.Run() == nil
	default:
		return false
	}
}

func (p *planner) deadline() time.Duration {
	return p.Desired.Operator.ReadinessTimeout
}

// waited returns how long the workload has not been ready.
func (p *planner) waited() time.Duration {
	if p.state.WaitingSince == nil {
		return 0
	}
	return p.since(*p.state.WaitingSince)
}

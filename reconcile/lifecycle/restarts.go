package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Running tasks do not prove that a job works: one that crashes seconds after each start runs most of the time. So
// Sluice counts a job's restarts. It waits for evidence before it calls a restarted job ready, or a spec stable.

const (
	// minUptime is how long a job must run without a restart. It doubles with each further restart of a series.
	minUptime = time.Minute
	// maxRequiredUptime ends a series of restarts, whether or not the job has completed a checkpoint.
	maxRequiredUptime = 5 * time.Minute
	// restartsToStall is the number of restarts in a series at which a job is Stalled.
	restartsToStall = 3
	// sameRestartWindow is how close failures must be to count as one restart, like those of a lost TaskManager's tasks.
	sameRestartWindow = 5 * time.Second
	// flinkCacheLag is how long Flink's caches may hide a failure or a checkpoint.
	flinkCacheLag = 4 * time.Second
	// batchReadInterval is how often the failures of a batch job are read. Its tasks change all the time.
	batchReadInterval = 30 * time.Second
)

// tasksRun reports whether as many of the job's tasks run as should. A batch job runs one stage at a time.
func (p *planner) tasksRun(job *rest.Job) bool {
	run := p.state.Run
	if !run.Batch {
		return job.AllTasksRun()
	}
	betweenStages := run.WasRunning && job.Tasks.Deploying+job.Tasks.Initializing > 0
	return job.State == v1beta1.StateRunning && (job.Tasks.Running > 0 || betweenStages)
}

func tasksJustChanged(job *rest.Job) bool { return job.Now.Sub(job.TasksChanged) < flinkCacheLag }

// uptime returns how long a job whose tasks run has gone without a restart.
func (p *planner) uptime(job *rest.Job) time.Duration {
	run := p.state.Run
	uptime := job.Now.Sub(job.TasksChanged)
	if run.Batch {
		uptime = job.Now.Sub(job.StartTime)
	}
	if run.Restarts != nil {
		return min(uptime, job.Now.Sub(time.UnixMilli(run.Restarts.Last)))
	}
	return uptime
}

// mayHaveRestarted reports whether the job's tasks have changed recently, and its failures have not been read since.
func (p *planner) mayHaveRestarted(job *rest.Job) bool {
	run := p.state.Run
	unread := job.TasksChanged.Sub(time.UnixMilli(run.TasksChanged))
	if run.Batch {
		unread -= batchReadInterval
	}
	return unread > 0 && job.Now.Sub(job.TasksChanged) < maxRequiredUptime
}

// recordRestarts records the restarts that a live read shows, and forgets a series of them that is over.
func (p *planner) recordRestarts(job *rest.Job) {
	run := p.state.Run
	if p.live.ExceptionsRead {
		p.countRestarts(job)
	}
	if !p.tasksRun(job) {
		return
	}
	exceptionsMayLag := run.WasRunning && !run.Batch && tasksJustChanged(job)
	if p.live.ExceptionsRead && p.mayHaveRestarted(job) && !exceptionsMayLag {
		run.TasksChanged = job.TasksChanged.UnixMilli()
	}
	if run.Restarts == nil {
		return
	}
	if uptime := p.uptime(job); uptime >= maxRequiredUptime || uptime >= minUptime && run.Restarts.Checkpointed {
		run.Restarts = nil
	} else {
		p.recheckAfter = minUptime / 2
	}
}

func (p *planner) countRestarts(job *rest.Job) {
	run := p.state.Run
	count := func(at time.Time, cause string) {
		last := cmp.Or(run.Restarts, &v1beta1.Restarts{})
		counted := at.UnixMilli() <= run.TasksChanged || at.Sub(time.UnixMilli(last.Last)) < sameRestartWindow
		if !counted && job.Now.Sub(at) < maxRequiredUptime {
			run.Restarts = &v1beta1.Restarts{Count: min(last.Count+1, maxCount), Last: at.UnixMilli(), Cause: p.Redact(cause)}
		}
	}
	if run.TasksChanged != 0 {
		count(job.StartTime, "") // A JobManager that recovers the job gives it a new start time, and no exception.
	}
	for _, exception := range slices.Backward(p.live.Exceptions) {
		if !isLackOfSlots(exception.Cause) {
			count(exception.Time, exception.Cause)
		}
	}
}

// isLackOfSlots recognises the exception of a job that never got to run. It says nothing about how the job will run.
func isLackOfSlots(exception string) bool { return strings.Contains(exception, "NoResourceAvailable") }

func keepsRestarting(run *v1beta1.Run) bool {
	return run.Restarts != nil && run.Restarts.Count >= restartsToStall
}

// recovered reports whether a job whose tasks run has shown that it works since its last restart.
func (p *planner) recovered(job *rest.Job) bool {
	restarts := p.state.Run.Restarts
	if restarts == nil {
		return true
	}
	// A job can complete a checkpoint between two crashes. So a checkpoint is enough only after a single restart, of a
	// stable job or of its JobManager.
	suspect := restarts.Count > 1 || !isStable(p.state.Run) && restarts.Cause != ""
	if restarts.Checkpointed && !suspect {
		return true
	}
	return p.uptime(job) >= Backoff(minUptime, maxRequiredUptime, restarts.Count)
}

// isStable reports whether the run has shown that its spec works.
func isStable(run *v1beta1.Run) bool { return run.WasRunning && !run.NotYetStable }

// mayBecomeStable reports whether the run is not stable yet, and nothing is wrong with its job.
func (p *planner) mayBecomeStable(job *rest.Job) bool {
	run := p.state.Run
	return run.NotYetStable && run.Restarts == nil && run.CheckpointFailure == "" && job != nil && p.tasksRun(job)
}

// recordStableIfDue makes the run stable once its job has worked for minUptime, and has completed a checkpoint if it
// takes any.
func (p *planner) recordStableIfDue(job *rest.Job) {
	if !p.mayBecomeStable(job) {
		return
	}
	if wait := minUptime - p.uptime(job); wait > 0 {
		p.recheckAfter = max(wait, waitingRequeueInterval)
	} else if p.state.Run.Checkpoints != v1beta1.CheckpointsAwaited {
		p.recordStable()
	}
}

// recordStableBeforeStop makes a run stable that is replaced within minUptime, if it has completed a checkpoint.
// Otherwise a bad edit that follows soon after a good one would have no spec to be rolled back to.
func (p *planner) recordStableBeforeStop() {
	if p.mayBecomeStable(p.job()) && p.state.Run.Checkpoints == v1beta1.CheckpointsCompleted {
		p.recordStable()
	}
}

func (p *planner) recordStable() {
	p.state.Run.NotYetStable = false
	p.markStable = !p.state.Run.Rollback
}

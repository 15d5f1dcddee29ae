package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Running tasks do not prove that a job works: one that crashes seconds after each start runs most of the time. So a
// job that has restarted is ready again only on evidence, and a spec becomes stable only on evidence.

const (
	// quietPeriod is how long a job must run without a restart. It doubles with each further restart of a series.
	quietPeriod = time.Minute
	// longestQuietPeriod ends a series of restarts, with or without a checkpoint.
	longestQuietPeriod = 5 * time.Minute
	restartsToStall    = 3
	// sameRestart is how close failures must be to count as one restart, as those of a lost TaskManager's tasks are.
	sameRestart = 5 * time.Second
	// cacheLag is how long Flink's caches may hide a failure or a checkpoint.
	cacheLag = 4 * time.Second
	// batchPace is how often the failures of a batch job are read, since its tasks change all the time.
	batchPace = 30 * time.Second
)

// proven reports whether the run has shown that its spec works.
func proven(run *v1beta1.Run) bool { return run.WasRunning && !run.NotYetStable }

// tasksRun reports whether the job's tasks run, as far as they should: a batch job schedules one stage at a time.
func (p *pass) tasksRun(job *rest.Job) bool {
	run := p.ledger.Run
	if !run.Batch {
		return job.AllTasksRun()
	}
	betweenStages := run.WasRunning && job.Tasks.Deploying+job.Tasks.Initializing > 0
	return job.State == v1beta1.StateRunning && (job.Tasks.Running > 0 || betweenStages)
}

// quiet returns how long a job whose tasks run has gone without a restart.
func (p *pass) quiet(job *rest.Job) time.Duration {
	run := p.ledger.Run
	since := job.TasksChanged
	if run.Batch {
		since = job.StartTime
	}
	if run.Restarts != nil {
		return min(job.Now.Sub(since), job.Now.Sub(time.UnixMilli(run.Restarts.Last)))
	}
	return job.Now.Sub(since)
}

// mayHaveRestarted reports whether the job's tasks have changed of late, and its failures have not been read since.
func (p *pass) mayHaveRestarted(job *rest.Job) bool {
	run := p.ledger.Run
	unread := job.TasksChanged.Sub(time.UnixMilli(run.TasksChanged))
	if run.Batch {
		unread -= batchPace
	}
	return unread > 0 && job.Now.Sub(job.TasksChanged) < longestQuietPeriod
}

// noticeRestarts records the restarts that an inspection shows, and forgets a series that the job has outlived.
func (p *pass) noticeRestarts(job *rest.Job) {
	run := p.ledger.Run
	if p.Details.ExceptionsRead {
		p.countRestarts(job)
	}
	if !p.tasksRun(job) {
		return
	}
	lags := run.WasRunning && !run.Batch && job.Now.Sub(job.TasksChanged) < cacheLag
	if p.Details.ExceptionsRead && p.mayHaveRestarted(job) && !lags {
		run.TasksChanged = job.TasksChanged.UnixMilli()
	}
	switch restarts, quiet := run.Restarts, p.quiet(job); {
	case restarts == nil:
	case quiet >= longestQuietPeriod, quiet >= quietPeriod && restarts.Checkpointed:
		run.Restarts = nil
	default:
		p.recheck = quietPeriod / 2
	}
}

func (p *pass) countRestarts(job *rest.Job) {
	run := p.ledger.Run
	count := func(at time.Time, cause string) {
		last := cmp.Or(run.Restarts, &v1beta1.Restarts{})
		known := at.UnixMilli() <= run.TasksChanged || at.Sub(time.UnixMilli(last.Last)) < sameRestart
		if !known && job.Now.Sub(at) < longestQuietPeriod {
			run.Restarts = &v1beta1.Restarts{Count: min(last.Count+1, 1000), Last: at.UnixMilli(), Cause: p.Scrub(cause)}
		}
	}
	if run.TasksChanged != 0 {
		count(job.StartTime, "") // A JobManager that recovers the job gives it a new start time, and no exception.
	}
	for _, exception := range slices.Backward(p.Details.Exceptions) {
		if !isLackOfSlots(exception.Cause) {
			count(exception.Time, exception.Cause)
		}
	}
}

// isLackOfSlots tells the failure of a job that never got to run. It says nothing of how the job will run.
func isLackOfSlots(cause string) bool { return strings.Contains(cause, "NoResourceAvailable") }

// recovered reports whether a job whose tasks run has shown that it works after its last restart.
func (p *pass) recovered(job *rest.Job) bool {
	run := p.ledger.Run
	restarts := run.Restarts
	if restarts == nil {
		return true
	}
	// A job can complete a checkpoint between two crashes, so a checkpoint counts only if the job is not suspect.
	suspect := restarts.Count > 1 || !proven(run) && restarts.Cause != ""
	if restarts.Checkpointed && !suspect {
		return true
	}
	return p.quiet(job) >= min(quietPeriod<<min(restarts.Count-1, 10), longestQuietPeriod)
}

// restarting describes a job that has restarted and not recovered.
func (p *pass) restarting() situation {
	restarts := p.ledger.Run.Restarts
	cause := cmp.Or(restarts.Cause, "its JobManager restarted.")
	if restarts.Count >= restartsToStall {
		return stalled(reasonJobRestarting, "The job keeps restarting. The last cause: %s", cause)
	}
	return progressing(reasonJobRestarting, "The job has restarted, and has yet to show that it works. The cause: %s", cause)
}

// noticeProof makes the spec of a run the stable one once the run has worked for a quiet period.
func (p *pass) noticeProof(job *rest.Job) {
	run := p.ledger.Run
	if !run.NotYetStable || run.Restarts != nil || run.CheckpointFailure != "" || !p.tasksRun(job) {
		return
	}
	switch wait := quietPeriod - p.quiet(job); {
	case wait > 0:
		p.recheck = max(wait, waitingPace)
	case run.Checkpoints != v1beta1.CheckpointsAwaited:
		p.markProven()
	}
}

// proveBeforeStop lets a run that is replaced within its quiet period count, if it has completed a checkpoint and
// never failed. Otherwise a bad edit that follows soon after a good one would have no spec to be rolled back to.
func (p *pass) proveBeforeStop(job *rest.Job) {
	run := p.ledger.Run
	faultless := job != nil && p.tasksRun(job) && run.Restarts == nil && run.CheckpointFailure == ""
	if run.NotYetStable && faultless && run.Checkpoints == v1beta1.CheckpointsCompleted {
		p.markProven()
	}
}

func (p *pass) markProven() {
	run := p.ledger.Run
	run.NotYetStable = false
	p.markStable = !run.Rollback
}

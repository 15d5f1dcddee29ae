package lifecycle

import (
	"cmp"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file has the steps for a job that has finished, failed or been cancelled.

// recordEnd records the job's end at once, because a JobManager that restarts forgets the jobs that have ended.
func (p *planner) recordEnd(job *rest.Job) *step {
	run := p.state.Run
	if job.State == v1beta1.StateFinished {
		if !run.WasRunning {
			p.recordWasRunning()
			run.JobManagerInstanceID = cmp.Or(run.JobManagerInstanceID, p.Cluster.JobManagerInstanceID)
		}
		if p.state.Stop == nil && run.NotYetStable {
			p.recordStable()
		}
	}
	run.Step = v1beta1.RunEnded
	run.End = &v1beta1.RunEnd{State: job.State, Time: p.now}
	p.state.Restore = p.unknownRestore()
	return p.resolveRestorePoint()
}

// resolveRestorePoint records where the state of the ended job is. A job that has finished or failed by itself then
// stays ended. Any other run is over.
func (p *planner) resolveRestorePoint() *step {
	if p.cached() {
		return readLive()
	}
	end, stop := p.state.Run.End, p.state.Stop
	if exception := p.live.lastException(); end.State == v1beta1.StateFailed && exception != "" {
		end.Failure = p.Redact(exception)
	}
	if job := p.job(); job != nil {
		p.recordCheckpoints(job)
	}
	restore, resolved := p.droppedRestore(), true
	if p.needsLastRestorePoint() {
		restore, resolved = p.lastRestorePoint()
	}
	if !resolved || p.awaitsCause() {
		return p.describeEnd()
	}

	// Flink also calls a job FINISHED that was stopped with a savepoint. But if no savepoint was written, a bounded job
	// reached its end just as it was being stopped, and must not be resumed.
	savepointAsked := stop != nil && stop.Method == v1beta1.StopSavepoint
	noSavepointWritten := p.live.CheckpointsFinal && restore.Source != v1beta1.RestoreSavepoint
	finished := end.State == v1beta1.StateFinished && (!savepointAsked || noSavepointWritten)
	if finished && restore.Source == v1beta1.RestoreUnknown {
		restore = v1beta1.Restore{Source: v1beta1.RestoreUnknown} // Flink has deleted its checkpoints.
	}
	if foundNoCheckpoint(end.Failure) {
		return p.loseRun(restore, noCheckpointFound)
	}
	if !finished && p.needsLastRestorePoint() {
		restore = p.untilClusterIsStopped(restore)
	}
	if finished || stop == nil && end.State == v1beta1.StateFailed {
		end.RestorePointResolved = true
		p.state.Stop = nil
		p.state.Restore = restore
		return p.describeEnd()
	}
	if stop == nil {
		p.event = conditions.Explain(v1beta1.ReasonJobLost,
			"The job was cancelled from outside, and is started again. To stop it, set spec.job.state to suspended.")
	}
	stopped := p.finishStop(restore)
	if p.Kind == workload.SessionJob && p.Deleting() && !p.keepsState() && p.Flink.Answers() {
		return finalize().atOnce()
	}
	return stopped
}

// causeTimeout outlasts Flink's cache of a job's details, and a few requests that fail.
const causeTimeout = 20 * time.Second

// awaitsCause reports whether Flink has yet to say why a job has failed by itself. The cause decides what follows, and
// cannot be read once the cluster is removed. A job that runs again is no longer waited for.
func (p *planner) awaitsCause() bool {
	end, job := p.state.Run.End, p.job()
	lacksCause := end.State == v1beta1.StateFailed && end.Failure == "" && p.state.Stop == nil && !p.Deleting()
	runsAgain := job != nil && job.HasTasks() && !job.State.Terminal()
	return lacksCause && !runsAgain && p.Cluster.JobManagerRuns() && p.since(end.Time) <= causeTimeout
}

// needsLastRestorePoint reports whether a later run may start from the state of the ended job.
func (p *planner) needsLastRestorePoint() bool {
	dropped := p.dropsState() && p.mustStop()
	if stop := p.state.Stop; stop != nil {
		dropped = stop.DiscardState
	}
	// A stateless job does not restore its checkpoint, but it may get another upgradeMode while it is suspended.
	mayBecomeStateful := p.Suspended() && !p.Deleting() && !p.redeploys()
	return !dropped || mayBecomeStateful && p.state.Run.Checkpoints == v1beta1.CheckpointsCompleted
}

// lastRestorePoint returns the newest state of the ended job. It is not resolved while Flink may yet tell more.
func (p *planner) lastRestorePoint() (restore v1beta1.Restore, resolved bool) {
	end, job := p.state.Run.End, p.job()
	timedOut := p.since(end.Time) > jobManagerTimeout
	switch {
	case p.stopSavepointPath() != "" && end.State == v1beta1.StateFinished:
		return p.restoreAt(v1beta1.RestoreSavepoint, p.stopSavepointPath()), true
	case job == nil || !job.State.Terminal():
		forgotten := p.Flink.Answers() || !p.Cluster.JobManagerRuns()
		return p.unknownRestore(), forgotten || p.Deleting() && p.waited() > jobManagerTimeout
	case !p.live.CheckpointsFinal:
		return p.unknownRestore(), p.live.ReadError != "" && timedOut
	case !job.HasTasks() && !p.live.ExceptionsRead && !timedOut:
		return p.unknownRestore(), false // Only its exceptions can prove that it never ran.
	default:
		return p.restorePointInStatistics(job), true
	}
}

// restorePointInStatistics reads the newest state of the ended job from its final checkpoint statistics.
func (p *planner) restorePointInStatistics(job *rest.Job) v1beta1.Restore {
	run, latest, savepoint := p.state.Run, p.live.Checkpoints.Latest, p.stopSavepointPath()
	// Flink does not mark a checkpoint that the job recovered from as discarded when it deletes it.
	deletedByFlink := run.End.State == v1beta1.StateFinished ||
		run.End.State == v1beta1.StateCanceled && !p.retainsCheckpoints()
	switch {
	case savepoint != "" && (latest == nil || latest.Restored || latest.Time.Before(p.state.Stop.Time.Time)):
		return p.restoreAt(v1beta1.RestoreSavepoint, savepoint) // The job failed after it had written the savepoint.
	case latest == nil && p.haEntry() == HACheckpoint && run.From.Source == v1beta1.RestoreHA:
		return run.From // The job failed before it touched the high-availability data, as when main() throws.
	case latest != nil && p.restoredTooOldAPoint(job, p.live.Checkpoints):
		return p.unknownRestore() // A JobManager has run the job again, from before its last checkpoint.
	case latest == nil && p.tookNoCheckpoint(job), latest != nil && latest.Restored && latest.Path == run.From.Path:
		return run.From
	case latest == nil && run.ResumesFromStorage && !run.WasRunning && run.Checkpoints != v1beta1.CheckpointsCompleted:
		return p.unlessStorageHasNewer(run.From)
	case !latest.Restorable():
		return p.unknownRestore()
	case latest.Savepoint:
		return p.restoreAt(v1beta1.RestoreSavepoint, latest.Path)
	case deletedByFlink:
		return p.unknownRestore()
	default:
		return p.restoreAt(v1beta1.RestoreCheckpoint, latest.Path)
	}
}

// stopSavepointPath returns where the savepoint of the stop was written, or "".
func (p *planner) stopSavepointPath() string {
	return cmp.Or(p.live.StopSavepoint, &rest.OperationResult{}).Location
}

func (p *planner) describeEnd() *step {
	switch end := p.state.Run.End; {
	case p.state.Stop != nil || end.State == v1beta1.StateCanceled || p.runIsObsolete():
		return progressing(v1beta1.ReasonStopping, "The job has ended; reading its last restore point.")
	case end.State == v1beta1.StateFinished:
		return ready(v1beta1.ReasonJobFinished, "The job has finished.")
	case end.Failure == "" && !end.RestorePointResolved:
		// Flink serves a job's exceptions from a cache. The failure gets only one event, which should name its cause.
		return progressing(v1beta1.ReasonStopping, "The job has failed; reading the cause.")
	default:
		return stalled(v1beta1.ReasonJobFailed, "The job failed: %s", cmp.Or(end.Failure, "Flink gives no cause."))
	}
}

// endedJobRunsAgain reports whether Flink runs a job whose end and restore point are already recorded.
func (p *planner) endedJobRunsAgain() bool {
	job := p.job()
	return p.phase() == v1beta1.RunEnded && p.state.Run.End.RestorePointResolved && job != nil && !job.State.Terminal()
}

// mayRetry reports whether the job that has ended is to be started again.
func (p *planner) mayRetry() bool {
	return p.state.Run.End.State == v1beta1.StateFailed && p.Desired.Operator.RestartFailed
}

// retry ends the run of a failed job, so that the next decision begins a new one. The recorded failure spaces the
// retries out.
func (p *planner) retry() *step {
	p.recordFailure(retryFailedJob, &p.describeEnd().Explanation)
	p.state.Run = nil
	return p.unchanged()
}

func (p *planner) stayEnded() *step {
	if p.Kind == workload.Application && (application{p}).shouldRemoveEndedCluster() {
		return p.describeEnd().do(ActionRemoveCluster)
	}
	return p.describeEnd()
}

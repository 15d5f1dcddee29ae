package lifecycle

import (
	"cmp"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// restartFailed stands for the restart of a failed job in a setback. It is a decision, and no action.
const restartFailed Action = "RestartFailed"

// recordEnd writes the result down at once, since a JobManager forgets an ended job when it restarts.
func (p *pass) recordEnd(job *rest.Job) step {
	run := p.ledger.Run
	if job.State == v1beta1.StateFinished && !run.WasRunning {
		p.markWorked()
		run.JobManagerInstanceID = cmp.Or(run.JobManagerInstanceID, p.Cluster.Incarnation)
	}
	if job.State == v1beta1.StateFinished && p.ledger.Stop == nil && run.NotYetStable {
		p.markProven()
	}
	run.Step, run.End, p.ledger.Restore = v1beta1.RunEnded, &v1beta1.RunEnd{State: job.State, Time: p.now}, p.unknownRestore()
	return p.collect()
}

// ended decides for a run whose job has ended.
func (p *pass) ended() step {
	run, job := p.ledger.Run, p.job()
	end := run.End
	again := job != nil && !job.State.Terminal()
	switch {
	case !end.RestorePointResolved:
		return p.collect()
	case again && p.Kind == Application && end.State == v1beta1.StateFailed && !p.stateful() && !p.superseded():
		run.Step, run.End, p.ledger.Restore = v1beta1.RunStarted, nil, run.From // Its JobManager restarted, and ran main() again.
		return p.standing(job).wait()
	case again && p.Kind == SessionJob:
		return step{situation: progressing(reasonStopping, "Cancelling the job, which came back after it had ended."), action: Cancel, jobID: job.ID}
	case p.superseded():
		p.endRun(p.ledger.Restore)
		return p.stopped(p.ledger.Restore)
	case p.change() == InPlace:
		return p.changeInPlace()
	case p.rollBackIfDue():
		return rollingBack()
	case end.State == v1beta1.StateFailed && p.Wanted.Operator.RestartFailed && !p.backingOff(restartFailed):
		failed := p.endSituation().Cause
		p.setBack(restartFailed, &failed)
		p.ledger.Run = nil
		return p.asBefore().wait()
	case p.Kind == Application && p.Cluster.Remains && (again || !p.Cluster.Exists || p.outstayed()):
		return p.endSituation().then(RemoveCluster)
	default:
		return p.endSituation().wait()
	}
}

// outstayed reports whether the JobManager of an ended application should go. Without high availability, one that
// restarts runs the job again, so it is kept only where that does no harm.
func (p *pass) outstayed() bool {
	run := p.ledger.Run
	wouldRepeat := !p.Deployed().Config.HighAvailability() && run.WasRunning && (run.End.State == v1beta1.StateFinished || p.stateful())
	return wouldRepeat || p.since(run.End.Time) > p.Wanted.Operator.ShutdownTTL
}

func (p *pass) endSituation() situation {
	switch end := p.ledger.Run.End; {
	case p.ledger.Stop != nil || end.State == v1beta1.StateCanceled || p.superseded():
		return progressing(reasonStopping, "The job has ended; reading its last restore point.")
	case end.State == v1beta1.StateFinished:
		return ready(reasonJobFinished, "The job has finished.")
	case end.Failure == "" && !end.RestorePointResolved:
		// Flink serves a job's exceptions from a cache, and the one event of the failure should name its cause.
		return progressing(reasonStopping, "The job has failed; reading the cause.")
	default:
		return stalled(reasonJobFailed, "The job failed: %s", cmp.Or(end.Failure, "Flink gives no cause."))
	}
}

// collect finds the last restore point of the ended job.
func (p *pass) collect() step {
	if !p.Confirmed {
		return step{action: Inspect}
	}
	run, stop := p.ledger.Run, p.ledger.Stop
	if exception := p.Details.exception(); run.End.State == v1beta1.StateFailed && exception != "" {
		run.End.Failure = p.Scrub(exception)
	}
	if job := p.job(); job != nil {
		p.noticeCheckpoints(job)
	}
	restore, settled := p.restoreAfterEnd()
	if !settled {
		return p.endSituation().wait()
	}
	// A bounded job that reached its end just as it was being stopped has finished, and is not resumed.
	finished := run.End.State == v1beta1.StateFinished &&
		(stop == nil || stop.Method != v1beta1.StopSavepoint || p.Details.Final && restore.Source != v1beta1.RestoreSavepoint)
	if finished && restore.Source == v1beta1.RestoreUnknown {
		restore.JobID = "" // Flink has deleted its checkpoints.
	}
	if finished || stop == nil && run.End.State == v1beta1.StateFailed {
		run.End.RestorePointResolved, p.ledger.Stop, p.ledger.Restore = true, nil, restore
		return p.endSituation().wait()
	}
	if stop == nil {
		p.notice = NewCause(ReasonJobLost, "The job was cancelled from outside, and is started again. To stop it, set spec.job.state to suspended.")
	}
	p.endRun(restore)
	return p.stopped(restore)
}

// restoreAfterEnd returns what the next run would start from, and whether that is settled.
func (p *pass) restoreAfterEnd() (restore v1beta1.Restore, settled bool) {
	stop := p.ledger.Stop
	if stop != nil && !stop.DiscardState || stop == nil && (!p.discards() || !p.mustStop()) {
		return p.lastRestorePoint()
	}
	if !p.suspended() || p.deleting() || p.redeploys() || p.ledger.Run.Checkpoints != v1beta1.CheckpointsCompleted {
		return p.droppedRestore(), true
	}
	// A stateless job does not restore its checkpoint, but it may be given another upgradeMode before it resumes.
	return p.lastRestorePoint()
}

func (p *pass) lastRestorePoint() (restore v1beta1.Restore, settled bool) {
	run, stop, job := p.ledger.Run, p.ledger.Stop, p.job()
	point := func(source v1beta1.RestoreSource, path string) v1beta1.Restore {
		return v1beta1.Restore{Source: source, Path: path, JobID: run.JobID}
	}
	switch result := p.Details.Stop; {
	case result != nil && result.Location != "" && run.End.State == v1beta1.StateFinished:
		return point(v1beta1.RestoreSavepoint, result.Location), true
	case job == nil || !job.State.Terminal():
		gone := p.Flink.Answers || p.Cluster.Incarnation == "" || p.deleting() && p.waited() > patience
		return p.unknownRestore(), gone
	case !p.Details.Final, !job.HasTasks() && !p.Details.ExceptionsRead && p.since(run.End.Time) <= patience:
		return p.unknownRestore(), p.Details.Error != "" && p.since(run.End.Time) > patience
	}
	switch latest, result := p.Details.Checkpoints.Latest, p.Details.Stop; {
	case result != nil && result.Location != "" && (latest == nil || latest.Restored || latest.Time.Before(stop.Time.Time)):
		return point(v1beta1.RestoreSavepoint, result.Location), true // The job failed after writing it.
	case latest == nil && p.Kind == Application && p.Details.HA.Checkpointed[run.JobID] && run.From.Source == v1beta1.RestoreHA:
		return run.From, true // It failed before it touched the high-availability data, as when main() throws.
	case latest == nil && p.tookNoCheckpoint(job), latest != nil && latest.Restored && latest.Path == run.From.Path:
		return run.From, true
	case !latest.Restorable():
		return p.unknownRestore(), true
	case latest.Savepoint:
		return point(v1beta1.RestoreSavepoint, latest.Path), true
	case run.End.State == v1beta1.StateFinished, run.End.State == v1beta1.StateCanceled && !p.retainedOnCancel():
		return p.unknownRestore(), true // Flink has deleted it, and does not say so of one that the job recovered from.
	default:
		return point(v1beta1.RestoreCheckpoint, latest.Path), true
	}
}

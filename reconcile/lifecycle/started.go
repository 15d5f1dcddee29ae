package lifecycle

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// started decides for a run that has begun and is not known to have ended.
func (p *pass) started() step {
	job := p.job()
	if lost, isLost := p.noticeLoss(job); isLost {
		return lost
	}
	if job != nil && job.State.Terminal() {
		return p.recordEnd(job)
	}
	p.noticeProgress(job)
	if job != nil && p.tasksRun(job) && p.mayHaveRestarted(job) {
		if !p.Confirmed {
			return step{action: Inspect}
		}
		p.recheck = waitingPace
	}
	switch {
	case p.ledger.Stop != nil:
		return p.stopping(job)
	case p.mustStop():
		return p.beginStop(job)
	case p.change() == InPlace:
		return p.changeInPlace()
	case p.rollBackIfDue():
		return rollingBack()
	case p.Kind != SessionJob && p.Cluster.Drifted:
		return progressing(reasonDeploying, "Bringing the cluster's objects in line with the recorded spec.").then(Deploy)
	case p.ledger.Run.RescalePending && job != nil && job.State == v1beta1.StateRunning:
		return p.rescale()
	}
	standing := p.standing(job)
	// That a JobManager has gone silent is told at once, since an inspection would wait for it a second time.
	wasReady := meta.IsStatusConditionTrue(p.Status.Conditions, v1beta1.ConditionReady)
	if standing.health == healthy {
		p.ledger.LastFailure = nil
	} else if !p.Confirmed && (p.Flink.Answers || p.Kind != SessionJob && !wasReady) {
		return step{action: Inspect} // For the cause.
	}
	return standing.wait()
}

// noticeLoss ends a run whose cluster or job has vanished.
func (p *pass) noticeLoss(job *rest.Job) (step, bool) {
	run, stop := p.ledger.Run, p.ledger.Stop
	ha := p.Deployed().Config.HighAvailability()
	switch {
	case p.Kind == SessionJob:
		if job == nil && (p.Flink.Answers || p.sessionJobGone()) {
			return p.lose("The cluster no longer knows the job."), true
		}
	case !p.Cluster.Exists || p.Cluster.RunID != run.ID:
		return p.loseCluster(), true
	case p.Kind == SessionCluster || stop != nil && stop.Method == v1beta1.StopRemove:
	case !ha && p.stateful() && run.JobManagerInstanceID != "" && run.JobManagerInstanceID != p.Cluster.Incarnation:
		// Left alone, the next JobManager would start the job again from where this run began.
		return p.lose("The JobManager restarted without high availability."), true
	case p.Details.HA.Checkpointed[run.JobID]:
		// The job has not ended. Some releases list a recovered one only once main() has run again.
	case job == nil && p.Flink.Answers && run.WasRunning && ha && !p.Cluster.Original && p.waited() > patience:
		return p.lose("The job ended, and its JobManager restarted before that was seen."), true
	}
	return step{}, false
}

func (p *pass) loseCluster() step {
	switch {
	case p.Cluster.Remains:
		return p.removeCluster() // Until its pods are gone, the job may still checkpoint.
	case !p.Confirmed:
		return step{action: Inspect}
	case p.ledger.Stop == nil && !p.mustStop() && !p.Wanted.Operator.JobManagerRecovery:
		return stalled(reasonJobManagerMissing, "The JobManager Deployment is gone, and %s is off. Change restartNonce to create it again.", flink.KeyRecovery).wait()
	default:
		return p.lose("The JobManager Deployment is gone.")
	}
}

func (p *pass) lose(how string) step {
	asked := p.ledger.Stop != nil
	restore := p.restoreWithoutJobManager()
	p.endRun(restore)
	if asked {
		return p.stopped(restore)
	}
	p.notice = NewCause(ReasonJobLost, "%s", how)
	return progressing(ReasonJobLost, "%s", how).wait()
}

// noticeProgress records what the run has been seen to achieve, and to suffer.
func (p *pass) noticeProgress(job *rest.Job) {
	run := p.ledger.Run
	if p.Kind == SessionCluster && p.Flink.Answers && !run.WasRunning {
		p.markWorked()
		p.markProven()
	}
	if job == nil {
		return
	}
	run.Batch = run.Batch || p.Details.Batch
	p.noticeRestarts(job)
	p.noticeCheckpoints(job)
	if p.tasksRun(job) {
		run.JobManagerInstanceID = cmp.Or(run.JobManagerInstanceID, p.Cluster.Incarnation)
		p.markWorked()
	}
	p.noticeProof(job)
}

func (p *pass) markWorked() {
	run := p.ledger.Run
	if run.WasRunning {
		return
	}
	run.WasRunning, run.NotYetStable = true, true
	if run.From.Source == v1beta1.RestoreInitial {
		if run.From.Source = v1beta1.RestoreSavepoint; run.From.Path == "" {
			run.From = emptyState
		}
		p.ledger.Restore = run.From
	}
}

func (p *pass) changeInPlace() step {
	run, before := p.ledger.Run, p.Deployed().Config.Map(flink.KeyVertexParallelism)
	run.RescalePending = run.RescalePending || !maps.Equal(before, p.Wanted.Config.Map(flink.KeyVertexParallelism))
	run.Rollback, p.markStable = false, proven(run)
	p.recordWanted()
	return progressing(reasonScaling, "Applying an edit that needs no restart.").wait()
}

func (p *pass) rescale() step {
	scaling := progressing(reasonScaling, "Giving the running job its new parallelism.")
	switch outcome, run := p.outcomeOf(Rescale), p.ledger.Run; {
	case outcome != nil && outcome.Failure == nil:
		run.RescalePending = false
	case outcome != nil && outcome.Rejected:
		run.RescalePending, run.Outdated, p.ledger.LastFailure = false, true, nil
		p.notice = outcome.Failure
	default:
		return scaling.then(Rescale)
	}
	return scaling.wait()
}

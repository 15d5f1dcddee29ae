package lifecycle

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
)

const forceAdvice = "To stop waiting, annotate the resource " + v1beta1.AnnotationForceDelete + "=true."

// heldByJobs makes a session cluster that is being deleted wait for its jobs.
func (p *pass) heldByJobs() (step, bool) {
	if !p.deleting() || p.Kind != SessionCluster {
		return step{}, false
	}
	blocks := p.Wanted.Operator.BlockOnSessionJobs
	if leaving := p.dependents(func(job Dependent) bool { return job.Leaving }); leaving != "" {
		return progressing(reasonWaitingForJobs, "Waiting for these jobs to stop: %s.", leaving).wait(), true
	}
	if others := p.dependents(func(Dependent) bool { return true }); others != "" && blocks {
		return progressing(reasonWaitingForJobs, "These jobs name the cluster and are not deleted with it: %s. Delete them.", others).wait(), true
	}
	var unmanaged []string
	for _, job := range p.Flink.Jobs {
		if !job.State.Terminal() {
			unmanaged = append(unmanaged, string(job.ID))
		}
	}
	if unmanaged != nil && blocks && p.Wanted.Operator.BlockOnUnmanagedJobs {
		return progressing(reasonWaitingForJobs, "Flink runs jobs that no resource stands for: %s. Cancel them.", listed(unmanaged)).wait(), true
	}
	return step{}, false
}

// finishDeletion decides once nothing runs. It creates nothing that it depends on.
func (p *pass) finishDeletion() step {
	if !p.Confirmed {
		return step{action: Inspect}
	}
	if waiting, held := p.heldByJobs(); held {
		return waiting
	}
	// High-availability data stays if it is the only way to the job's state, or is that of a namesake.
	keep := p.Kind == Application && p.stateful() && p.ledger.Restore.Source == v1beta1.RestoreHA || p.ledger.Runs == 0 || p.Cluster.Foreign
	if p.Kind != SessionJob && p.Details.HA.Exists && !keep {
		return progressing(reasonDeleting, "Deleting the high-availability data.").then(DeleteHA)
	}
	return progressing(reasonDeleting, "Everything has stopped.").then(Release)
}

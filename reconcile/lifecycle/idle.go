package lifecycle

import (
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// idle decides while there is no run.
func (p *pass) idle() step {
	switch {
	case p.Kind != SessionJob && p.Cluster.Remains:
		return p.removeCluster()
	case p.deleting():
		return p.finishDeletion()
	case p.suspended():
		return p.staySuspended()
	case !p.Confirmed && (p.Kind != SessionJob || p.hostOpen()):
		return step{action: Inspect}
	case p.refused() && (p.Recorded == nil || p.isStable()):
		return situation{}.wait() // It has never run, or was suspended. Otherwise the recorded spec is put back.
	case p.Cluster.Foreign && p.Kind != SessionJob:
		return stalled(ReasonNameTaken, "The Deployment %q belongs to something else. Delete it, or give this resource another name.", p.Meta.Name).wait()
	}
	from, obstacle := p.startingPoint()
	switch {
	case obstacle != nil:
		return situation{stuck, *obstacle}.wait()
	case p.Kind == SessionJob && !p.hostOpen():
		return p.waitForHost()
	case p.Kind != SessionJob && from.Source != v1beta1.RestoreHA && p.Details.HA.Exists:
		return progressing(reasonRemovingCluster, "Deleting the high-availability ConfigMaps of the last run, which the next does not need.").then(DeleteHA)
	case p.Kind == Application && p.Details.HA.Graphs:
		return progressing(reasonRemovingCluster, "Removing the old program from the high-availability data.").then(DropJobGraphs)
	}
	p.beginRun(from)
	return p.starting().wait()
}

func (p *pass) removeCluster() step {
	return progressing(reasonRemovingCluster, "Waiting for the pods of the last run to end.").then(RemoveCluster)
}

func (p *pass) staySuspended() step {
	if !p.refused() && (p.Edited() || p.ledger.Rollback || !p.isStable()) {
		if p.redeploys() {
			p.ledger.Restore = v1beta1.Restore{Source: v1beta1.RestoreInitial}
		}
		p.recordWanted()
		p.markStable, p.ledger.LastFailure = true, nil
	}
	if p.stateful() {
		return ready(reasonSuspended, "Suspended. It would resume from %s.", describe(p.ledger.Restore)).wait()
	}
	return ready(reasonSuspended, "Suspended.").wait()
}

func (r *Resource) isStable() bool {
	return r.Status.ReconciliationStatus.LastStableSpec == r.Status.ReconciliationStatus.LastReconciledSpec
}

func (p *pass) beginRun(from v1beta1.Restore) {
	rollback := p.rollingBack()
	if !rollback && !p.refused() {
		p.recordWanted()
	}
	p.ledger.Runs++
	run := &v1beta1.Run{ID: p.nonce, Generation: p.Meta.Generation, Time: p.now, Step: v1beta1.RunPreparing, From: from, Rollback: rollback}
	switch target := p.target(); {
	case p.Kind == SessionCluster:
	case from.Source == v1beta1.RestoreHA:
		run.JobID = from.JobID // The checkpoints are filed under it.
	case p.Kind == Application && isJobID(target.Config.Text(flink.KeyFixedJobID)):
		run.JobID = strings.ToLower(target.Config.Text(flink.KeyFixedJobID))
	default:
		run.JobID = p.newJobID(target)
	}
	run.Changelog = from.Path != "" && (p.ledger.Changelog || p.target().Config.UsesChangelog())
	p.ledger.Run, p.ledger.Restore = run, from
}

func (p *pass) starting() situation {
	switch from := describe(p.ledger.Run.From); p.Kind {
	case SessionCluster:
		return progressing(reasonDeploying, "Creating the cluster.")
	case Application:
		return progressing(reasonDeploying, "Creating the cluster, to start the job from %s.", from)
	default:
		return progressing(reasonSubmitting, "Submitting the job, to start from %s.", from)
	}
}

// preparing decides between the intent to run and the first sign of the run.
func (p *pass) preparing() step {
	run := p.ledger.Run
	// New checkpoints under the run's job ID show that it was deployed, even if its Deployment has gone since.
	deployed := p.Cluster.Exists && p.Cluster.RunID == run.ID || run.From.Source != v1beta1.RestoreHA && p.Details.HA.Checkpointed[run.JobID]
	switch {
	case p.Kind == SessionJob && p.job() != nil, p.Kind != SessionJob && deployed:
		run.Step = v1beta1.RunStarted
	case p.Kind != SessionJob && p.Cluster.Remains:
		run.Step = v1beta1.RunStarted // It is going, or is not this run's: either way the run is lost.
	case p.mustStop() || p.change() == InPlace:
		p.endRun(run.From)
		return progressing(reasonStopping, "The spec changed before the run began.").wait()
	case p.rollBackIfDue():
		return rollingBack()
	case p.Kind == SessionJob:
		return p.prepareJar()
	default:
		return p.starting().then(Deploy)
	}
	return p.starting().wait()
}

// endRun records that nothing runs any more, and where the state is.
func (p *pass) endRun(restore v1beta1.Restore) {
	p.ledger.Run, p.ledger.Stop, p.ledger.Restore, p.ledger.LastFailure = nil, nil, restore, nil
}

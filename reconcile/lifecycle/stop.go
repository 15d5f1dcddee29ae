package lifecycle

import (
	"k8s.io/utils/ptr"

	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// patience is how long a JobManager that may only be slow is waited for before it is done without.
const patience = time.Minute

// beginStop records how the run will be ended. That follows from what runs, and from what the spec wants kept.
func (p *pass) beginStop(job *rest.Job) step {
	switch {
	case !p.Confirmed:
		return step{action: Inspect}
	case p.Kind == SessionCluster:
		return p.beginClusterStop()
	case p.Kind == SessionJob && job == nil, p.Host.Restarting && !p.discards():
		return p.waitForHost()
	case p.Kind == SessionJob && !p.unwanted() && !p.evicted() && p.upload() == nil:
		if !p.hostOpen() {
			return p.waitForHost()
		}
		return progressing(reasonSubmitting, "Fetching the new jar before the job is stopped.").then(UploadJar)
	}
	method, waiting := p.stopMethod(job)
	if method == "" {
		return waiting.wait()
	}
	if method == v1beta1.StopSavepoint && p.backingOff(StopWithSavepoint) {
		return progressing(reasonStopping, "Waiting to try the savepoint again.").wait()
	}
	p.proveBeforeStop(job)
	p.notice = p.droppedState()
	p.ledger.Stop = &v1beta1.Stop{Method: method, Time: p.now, DiscardState: p.discards()}
	if method == v1beta1.StopSavepoint {
		p.ledger.Stop.TriggerID = p.nonce
	}
	return p.stoppingBy(method).wait()
}

// droppedState tells of the checkpoints that the stop of a stateless job gives up. No warning of admission reaches
// those who deploy with Argo CD or Flux.
func (p *pass) droppedState() *Cause {
	checkpoints := p.Details.Checkpoints
	if p.stateful() || p.deleting() || checkpoints == nil || !checkpoints.Latest.Restorable() {
		return nil
	}
	return NewCause(reasonStateDropped, "The job is stateless, so its next start will not restore its checkpoints, such as %s.",
		checkpoints.Latest.Path)
}

// stopMethod returns the way to stop, or else what to wait for.
func (p *pass) stopMethod(job *rest.Job) (v1beta1.StopMethod, situation) {
	switch {
	case job == nil:
		return p.stopMethodWithoutJob()
	case p.cancelDeletesRedeployPoint() && p.Kind == Application && p.Deployed().Config.HighAvailability():
		return v1beta1.StopRemove, situation{}
	case p.cancelDeletesRedeployPoint():
		return "", progressing(reasonCannotKeepState, "initialSavepointPath names a checkpoint of this job, which Flink would "+
			"delete when the job is stopped. Copy the job's checkpoint directory to another place, and name the copy.")
	case p.discards():
		return v1beta1.StopCancel, situation{}
	case job.AllTasksRun() && !p.ledger.Run.Batch && p.wantsSavepoint(job):
		return v1beta1.StopSavepoint, situation{}
	case p.deleting() && p.onlyHAHoldsState(job):
		return v1beta1.StopRemove, situation{}
	case p.deleting() && p.isBeingRecovered(job):
		return "", progressing(reasonStopping, "Waiting for the JobManager to restore the job, so that its state is known.")
	case p.deleting():
		return v1beta1.StopCancel, situation{}
	case p.upgradeMode() == v1beta1.UpgradeSavepoint && !p.fallsBack():
		return "", progressing(reasonCannotKeepState, "A savepoint needs a running job, and %s is off. %s", flink.KeyLastStateFallback, p.standing(job).Message)
	case p.removalKeepsState() && (!p.Wanted.Operator.CancelForLastState || !p.cancelKeepsState(job)):
		return v1beta1.StopRemove, situation{}
	case p.cancelKeepsState(job):
		return v1beta1.StopCancel, situation{}
	case !job.HasTasks():
		return "", progressing(reasonCannotKeepState, "The job has no tasks, and Flink does not show its checkpoints until it has. "+
			"It is stopped once it runs again. %s %s", p.standing(job).Message, waysOut)
	default:
		return "", progressing(reasonCannotKeepState, "The job does not run, so it takes no savepoint, and no checkpoint of it is known to outlive a stop. %s", waysOut)
	}
}

// stopMethodWithoutJob is for an application whose JobManager does not answer, or does not list the job.
func (p *pass) stopMethodWithoutJob() (v1beta1.StopMethod, situation) {
	// Without high availability, nothing would tell of a job that starts just as its JobManager is removed.
	idle := p.neverRan() && (p.Deployed().Config.HighAvailability() || p.Cluster.Incarnation == "")
	down := p.Cluster.Broken != nil || p.waited() > patience || p.deleting() && p.Cluster.Incarnation == ""
	switch {
	case p.discards():
	case !idle && !down:
		return "", p.standing(nil)
	case p.deleting():
	case p.ledger.Run.WasRunning && p.upgradeMode() == v1beta1.UpgradeSavepoint && !p.fallsBack():
		return "", progressing(reasonCannotKeepState, "A savepoint needs a running job, and %s is off. %s", flink.KeyLastStateFallback, p.standing(nil).Message)
	case !p.removalKeepsState():
		return "", progressing(reasonCannotKeepState, "The job cannot be reached, and its state cannot be carried over without it. %s %s", p.standing(nil).Message, waysOut)
	}
	return v1beta1.StopRemove, situation{}
}

// isBeingRecovered reports whether a new JobManager will show the job's checkpoint in a moment.
func (p *pass) isBeingRecovered(job *rest.Job) bool {
	return job.State == v1beta1.StateInitializing && p.ledger.Run.WasRunning && p.waited() <= patience
}

// cancelDeletesRedeployPoint reports whether a redeploy names a checkpoint that would not outlive the present job.
func (p *pass) cancelDeletesRedeployPoint() bool {
	return p.redeploys() && !p.deleting() && !p.retainedOnCancel() &&
		strings.Contains(p.Wanted.Job.Spec.InitialSavepointPath, "/"+p.ledger.Run.JobID+"/chk-")
}

// wantsSavepoint decides for a job that could take one.
func (p *pass) wantsSavepoint(job *rest.Job) bool {
	if !p.cancelKeepsState(job) || p.evicted() {
		return true // Nothing else would hold its state.
	}
	latest, config, setback := p.Details.Checkpoints.Latest, p.Details.CheckpointConfig, p.ledger.LastFailure
	checkpointing := config != nil && config.Interval > 0
	// A job that cannot write its state can only be mended by a stop that does without a savepoint.
	cannotWrite := checkpointing && setback != nil && Reason(setback.Reason) == ReasonSavepointFailed
	switch {
	case latest == nil && !cannotWrite:
		return true
	case p.deleting():
		cascaded := p.Host.Deleting || p.Kind == Application && len(p.Meta.OwnerReferences) > 0
		return ptr.Deref(p.Wanted.Operator.SavepointOnDelete, cascaded)
	case p.rollingBack() && cannotWrite:
		return false
	}
	maxAge := p.Wanted.Operator.MaxCheckpointAge
	tooOld := maxAge > 0 && p.now.Sub(job.StartTime) > maxAge && (latest == nil || p.now.Sub(latest.Time) > maxAge)
	// A job that takes no checkpoints has only the point that it started from.
	return p.upgradeMode() == v1beta1.UpgradeSavepoint || p.changesVersion() || tooOld || !checkpointing
}

func (p *pass) changesVersion() bool {
	return p.Kind != SessionJob && p.Deployed().Cluster.Version != p.target().Cluster.Version
}

// fallsBack reports whether a job that cannot take a savepoint may go on from its last checkpoint.
func (p *pass) fallsBack() bool {
	return p.Wanted.Operator.LastStateFallback || p.changesVersion() || p.rollingBack()
}

// onlyHAHoldsState reports whether a cancel would take away the one way to an application's last checkpoint.
func (p *pass) onlyHAHoldsState(job *rest.Job) bool {
	return p.Kind == Application && p.Details.HA.Checkpointed[p.ledger.Run.JobID] && !p.cancelKeepsState(job)
}

func (p *pass) removalKeepsState() bool {
	switch checkpointed, entered := p.Details.HA.Checkpointed[p.ledger.Run.JobID]; {
	case p.Kind != Application:
		return false
	case checkpointed:
		return readsHA(p.Deployed().Cluster.Version.Name(), p.target())
	case p.ledger.Run.Checkpoints == v1beta1.CheckpointsCompleted:
		return false
	default:
		return entered || p.neverRan()
	}
}

// neverRan reports whether an application's job has not even been submitted. That it was not seen to run is not
// enough: a JobManager that cannot be reached runs its job all the same.
func (p *pass) neverRan() bool {
	switch {
	case p.ledger.Run.WasRunning || p.job() != nil:
		return false
	case p.Flink.Answers:
		return p.Cluster.Original || !p.Deployed().Config.HighAvailability()
	default:
		return !p.Cluster.Serves
	}
}

func (p *pass) stoppingBy(method v1beta1.StopMethod) situation {
	switch method {
	case v1beta1.StopSavepoint:
		return progressing(reasonStopping, "Stopping the job with a savepoint.")
	case v1beta1.StopCancel:
		return progressing(reasonStopping, "Cancelling the job.")
	default:
		return progressing(reasonStopping, "Removing the cluster.")
	}
}

func (p *pass) stopped(restore v1beta1.Restore) step {
	if p.Kind == SessionCluster || !p.stateful() {
		return progressing(reasonStopping, "Stopped.").wait()
	}
	return progressing(reasonStopping, "Stopped, with %s to go on from.", describe(restore)).wait()
}

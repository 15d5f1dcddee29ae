package workload

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
)

// This file chooses how a job is stopped, for an edit, a suspension, a rollback or a deletion. It is the table
// "How a job is stopped" of docs/reference/state.md. The reconciler gives it what Flink shows of the job, and carries
// the plan out. Admission gives it what the manifest suggests, and tells the user.

// Upgrade is why a job has to stop, and what is known about that job. Despite its name, it stands for any stop.
type Upgrade struct {
	// Target is the spec that is to run next.
	Target *ResolvedSpec
	// Mode is the upgradeMode of the new spec, unless that spec may not give up the job's state.
	Mode v1beta1.UpgradeMode
	// DropsState means that the next run does not need the job's state.
	DropsState bool
	// Redeploy means that the next run starts from initialSavepointPath.
	Redeploy bool
	// Rollback means that Target is the last stable spec, which replaces one that did not work.
	Rollback bool
	// ClusterForgetsJob means that the job's session cluster is about to restart, and will not bring the job back.
	ClusterForgetsJob bool
	// ClusterDeleting means that the job's session cluster is being deleted.
	ClusterDeleting bool

	Job JobFacts
}

// JobPhase says what can be done with a job.
type JobPhase int

// The values of JobPhase. Only an application has the first two.
const (
	// JobMayAppear means that the JobManager does not show the job, and may only be slow.
	JobMayAppear JobPhase = iota
	// JobAbsent means that the job was never submitted, or that its JobManager is broken or has long been silent.
	JobAbsent
	// JobWithoutTasks means that Flink lists the job with no tasks. It shows no checkpoints for such a job.
	JobWithoutTasks
	// JobCannotTakeSavepoint means that the job has tasks, and that some do not run or it is a batch job.
	JobCannotTakeSavepoint
	// JobCanTakeSavepoint means that all tasks of a streaming job run.
	JobCanTakeSavepoint
)

// JobFacts is what is known about the job that has to stop. In each fact, false also stands for "not known".
type JobFacts struct {
	Phase JobPhase
	// Readiness says how the job is doing, for the message of a wait.
	Readiness conditions.Summary
	// WasRunning means that all tasks of this run were once seen to run.
	WasRunning bool
	// BeingRecovered means that a new JobManager is restoring the job, and will show its checkpoint in a moment.
	BeingRecovered bool
	// SavepointFailed means that the last try to stop the job with a savepoint failed.
	SavepointFailed bool

	// TakesCheckpoints means that the job checkpoints periodically.
	TakesCheckpoints bool
	// RetainsCheckpoints means that Flink keeps the job's checkpoints when the job is cancelled.
	RetainsCheckpoints bool
	// HasCheckpoint means that Flink shows a checkpoint or a savepoint that the job has taken or restored.
	HasCheckpoint bool
	// CheckpointAge is the time since that checkpoint, or since the job's start if that is later.
	CheckpointAge time.Duration
	// CheckpointInHA means that an application's high-availability data points to a checkpoint of the job.
	CheckpointInHA bool
	// NeedsClaimMode means that the job uses the changelog state backend, and has yet to complete a checkpoint. Its
	// next run must be restored with the claim mode that this backend needs.
	NeedsClaimMode bool

	// CancelKeepsState means that the job's newest state can be restored after a cancel.
	CancelKeepsState bool
	// RemovalKeepsState means that Target can restore that state after the application's cluster is removed.
	RemovalKeepsState bool
}

// UpgradePlan is how to stop a job.
type UpgradePlan struct {
	// Stop is empty if the job cannot be stopped now. Wait then says why.
	Stop v1beta1.StopMethod
	Wait conditions.Summary
}

// HowToGoOn tells the user of a job whose state is out of reach what they can do.
const HowToGoOn = "To go on, set initialSavepointPath to the newest savepoint or checkpoint and change " +
	"savepointRedeployNonce; or set upgradeMode to stateless to start empty, which admission will ask you to confirm. " +
	"You can set it back once the job runs."

var (
	stopWithSavepoint = UpgradePlan{Stop: v1beta1.StopSavepoint}
	cancelJob         = UpgradePlan{Stop: v1beta1.StopCancel}
	removeCluster     = UpgradePlan{Stop: v1beta1.StopRemove}
)

func cannotKeepState(format string, args ...any) UpgradePlan {
	return UpgradePlan{Wait: conditions.New(conditions.Reconciling, v1beta1.ReasonCannotKeepState, format, args...)}
}

// PlanUpgrade chooses how to stop the resource's job. The first case that fits counts.
func (w *Workload) PlanUpgrade(u Upgrade) UpgradePlan {
	job := u.Job
	switch {
	case job.Phase == JobMayAppear || job.Phase == JobAbsent:
		return w.planWithoutJob(u)

	// The job's state is not needed: it is stateless, or is being redeployed.
	case w.cancelDeletesRedeployPoint(u) && w.Kind == Application && w.Deployed().Config.HighAvailability():
		return removeCluster
	case w.cancelDeletesRedeployPoint(u):
		return cannotKeepState("initialSavepointPath names a checkpoint of this job, which Flink would delete when " +
			"the job is stopped. Copy the job's checkpoint directory to another place, and name the copy.")
	case u.DropsState:
		return cancelJob

	// All tasks run, and there is a reason to take a savepoint.
	case job.Phase == JobCanTakeSavepoint && w.wantsSavepoint(u):
		return stopWithSavepoint

	// A deletion keeps what state it can, and does not wait for the job to run.
	case w.Deleting() && job.OnlyHAHoldsState():
		return removeCluster
	case w.Deleting() && job.BeingRecovered:
		return UpgradePlan{Wait: conditions.New(conditions.Reconciling, v1beta1.ReasonStopping,
			"Waiting for the JobManager to restore the job, so that its state is known.")}
	case w.Deleting():
		return cancelJob

	// The job cannot take a savepoint, and the spec accepts nothing else.
	case w.insistsOnSavepoint(u):
		return w.waitForSavepoint(job)

	// The next run starts from the last checkpoint. A cancel gives its path, and a removal leaves it in the
	// high-availability data. The path is preferred by default, because Flink deletes that data if the next run fails.
	case job.RemovalKeepsState && !w.Desired.Operator.CancelForLastState && !w.needsRestorePath(u):
		return removeCluster
	case job.CancelKeepsState:
		return cancelJob
	case job.RemovalKeepsState:
		return removeCluster

	// Any stop could lose state.
	case job.Phase == JobWithoutTasks:
		return cannotKeepState("The job has no tasks, and Flink does not show its checkpoints until it has. "+
			"It is stopped once it runs again. %s %s", text.Sentence(job.Readiness.Message), HowToGoOn)
	default:
		return cannotKeepState("The job does not run, so it takes no savepoint, and no checkpoint of it is known to "+
			"outlive a stop. %s", HowToGoOn)
	}
}

// needsRestorePath reports whether high-availability data will not do for the next run. Another colour cannot read that
// data, and Flink applies neither allowNonRestoredState nor a claim mode to it. If it shows no checkpoint of a job
// that does not retain them, only a cancel tells that there was none.
func (w *Workload) needsRestorePath(u Upgrade) bool {
	job, target := u.Job, u.Target
	mayHideCheckpoint := job.TakesCheckpoints && !job.RetainsCheckpoints && !job.HasCheckpoint
	targetNeedsPath := target.HasJob() && (target.Job.IsSQL() || target.Job.AllowsNonRestoredState())
	return w.Handover() != "" || targetNeedsPath || job.NeedsClaimMode || mayHideCheckpoint
}

// planWithoutJob is for an application whose JobManager does not answer, or does not list the job. The only way to
// stop it is to remove the cluster.
func (w *Workload) planWithoutJob(u Upgrade) UpgradePlan {
	switch job := u.Job; {
	case u.DropsState:
		return removeCluster
	case job.Phase == JobMayAppear:
		return UpgradePlan{Wait: job.Readiness}
	case w.Deleting():
		return removeCluster
	case job.WasRunning && w.insistsOnSavepoint(u):
		return w.waitForSavepoint(job)
	case job.RemovalKeepsState:
		return removeCluster
	default:
		return cannotKeepState("The job cannot be reached, and its state cannot be carried over without it. %s %s",
			text.Sentence(job.Readiness.Message), HowToGoOn)
	}
}

// wantsSavepoint lists the reasons to stop a job with a savepoint, if it can take one.
func (w *Workload) wantsSavepoint(u Upgrade) bool {
	job, settings := u.Job, w.Desired.Operator
	// If a job cannot write its state, waiting for a savepoint would block the very edit that fixes that.
	cannotWrite := job.TakesCheckpoints && job.SavepointFailed
	switch {
	case !job.CancelKeepsState, u.ClusterForgetsJob:
		return true // Nothing else would hold the job's state.
	case w.suspendedAs(v1beta1.HandoverOutgoing):
		return true // From a checkpoint, the other colour would emit records again.
	case w.suspendedAs(v1beta1.HandoverIncoming):
		return false // A savepoint would commit its output, and the old colour could then not come back.
	case !job.HasCheckpoint && !cannotWrite:
		return true
	case w.Deleting():
		deletedWithOwner := u.ClusterDeleting || w.Kind == Application && len(w.Meta.OwnerReferences) > 0
		return ptr.Deref(settings.SavepointOnDelete, deletedWithOwner)
	case u.Rollback && cannotWrite:
		return false
	case u.Mode == v1beta1.UpgradeSavepoint, w.changesFlinkVersion(u):
		return true
	case !job.TakesCheckpoints:
		return true // Its only checkpoint is the one that it started from.
	default:
		return settings.MaxCheckpointAge > 0 && job.CheckpointAge > settings.MaxCheckpointAge
	}
}

// insistsOnSavepoint reports whether a job that cannot take a savepoint must not go on from its last checkpoint.
func (w *Workload) insistsOnSavepoint(u Upgrade) bool {
	switch {
	case w.suspendedAs(v1beta1.HandoverOutgoing):
		return true
	case w.suspendedAs(v1beta1.HandoverIncoming):
		return false
	}
	mayFallBack := w.Desired.Operator.LastStateFallback || w.changesFlinkVersion(u) || u.Rollback
	return u.Mode == v1beta1.UpgradeSavepoint && !mayFallBack
}

func (w *Workload) waitForSavepoint(job JobFacts) UpgradePlan {
	if w.suspendedAs(v1beta1.HandoverOutgoing) {
		return cannotKeepState("A handover needs a savepoint, and that needs a running job. %s", job.Readiness.Message)
	}
	return cannotKeepState("A savepoint needs a running job, and %s is off. %s",
		flink.KeyLastStateFallback, job.Readiness.Message)
}

func (w *Workload) changesFlinkVersion(u Upgrade) bool {
	return w.Kind != SessionJob && w.Deployed().Cluster.Version != u.Target.Cluster.Version
}

// cancelDeletesRedeployPoint reports whether a redeploy names a checkpoint that Flink would delete with the job.
func (w *Workload) cancelDeletesRedeployPoint(u Upgrade) bool {
	if !u.Redeploy || w.Deleting() || u.Job.RetainsCheckpoints {
		return false
	}
	return flink.IsCheckpointOf(w.Desired.Job.Spec.InitialSavepointPath, w.Run().JobID)
}

// OnlyHAHoldsState reports whether a cancel would take away the only way to an application's last checkpoint.
func (job JobFacts) OnlyHAHoldsState() bool { return job.CheckpointInHA && !job.CancelKeepsState }

// KeepsJobs reports whether Flink brings a session cluster's jobs back by itself when the cluster restarts with
// another spec. If it does not, the stateful jobs are stopped first.
func KeepsJobs(from, to *ResolvedSpec) bool {
	bothHaveHA := from.Config.HighAvailability() && to.Config.HighAvailability()
	return bothHaveHA && from.Config.SharesHAData(to.Config) && from.Cluster.Version == to.Cluster.Version
}

package rules

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

var (
	editRestarts         = define("edit-restarts", Warning, "Full mode: the edit restarts a job or a cluster. The finding says from what state.")
	stateLossUnconfirmed = define("state-loss-unconfirmed", Error,
		"Full mode: a stateful job that has run is made stateless, and `"+v1beta1.AnnotationConfirmStateLoss+"` does not confirm that edit.")
)

const (
	fromEmptyState     = "empty state"
	fromInitialPath    = "initialSavepointPath"
	fromNewSavepoint   = "a new savepoint"
	fromLastCheckpoint = "its last checkpoint"

	ifMeant = "Nothing more is needed if that is meant."
)

// checkEffect says what an edit will do to a resource that Sluice has deployed.
func checkEffect(r *review) {
	if r.GateOnly || r.Old == nil || r.Old.Object.GetDeletionTimestamp() != nil {
		return
	}
	was, edited := r.resources()
	if was.LastReconciled == nil || was.ManagedByOtherOperator() || was.DecodeError != "" || (was.LastReconciled.Job == nil) != (r.job == nil) {
		return
	}
	redeploys := workload.Compare(edited.LastReconciled, edited.Desired) == workload.Redeploy
	if !redeploys {
		checkStateKept(r, was)
	}
	// An earlier edit that is still pending has had its own warning.
	changes := workload.Compare(was.Desired, edited.Desired) != workload.Unchanged
	restarts := changes && workload.Compare(edited.Deployed(), edited.Desired) >= workload.Restart
	switch {
	case r.job == nil:
		if restarts {
			reportClusterRestart(r, edited)
		}
	case r.job.Spec.State == v1beta1.JobSuspended:
		if changes && redeploys {
			r.report(editRestarts, "spec.job.savepointRedeployNonce", "the job will resume from initialSavepointPath, and give up its present state.", ifMeant)
		}
	case was.Desired.Job != nil && was.Desired.Job.Spec.State == v1beta1.JobSuspended && was.Run() == nil:
		reportJobStart(r, "starts", startingPoint(edited, redeploys))
	case restarts:
		reportJobStart(r, "restarts", startingPoint(edited, redeploys))
	}
}

// resources returns the old object as the reconciler sees it, and the same with the new spec.
func (r *review) resources() (was, edited *workload.Workload) {
	if old, isJob := r.Old.Object.(*v1beta1.FlinkSessionJob); isJob {
		next := *old
		next.Spec = r.sessionJob.Spec
		return workload.FromSessionJob(old, r.cluster, r.Defaults), workload.FromSessionJob(&next, r.cluster, r.Defaults)
	}
	old := r.Old.Object.(*v1beta1.FlinkDeployment)
	next := *old
	next.Spec = r.deployment.Spec
	return workload.FromDeployment(old, r.Defaults), workload.FromDeployment(&next, r.Defaults)
}

// checkStateKept refuses the change of mode itself, since whatever restarts the job later may not be an edit.
func checkStateKept(r *review, was *workload.Workload) {
	generation := strconv.FormatInt(was.Meta.Generation, 10)
	if r.job == nil || r.job.Spec.UpgradeMode.Stateful() || !was.Stateful() || !was.HasState() ||
		r.New.Object.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss] == generation {
		return
	}
	r.report(stateLossUnconfirmed, "spec.job.upgradeMode", "the job has state, which upgradeMode stateless drops when the job next restarts or resumes.",
		fmt.Sprintf("Keep upgradeMode, or confirm this one edit with the annotation %s: %q.", v1beta1.AnnotationConfirmStateLoss, generation))
}

// startingPoint names the state that the job's next run will take, if the job stays as its status shows it.
func startingPoint(job *workload.Workload, redeploys bool) string {
	restore, run, spec := job.Status.Sluice.Restore, job.Run(), job.Desired.Job.Spec
	ended := run == nil || run.End != nil
	switch {
	case redeploys, restore.Source == v1beta1.RestoreInitial && spec.InitialSavepointPath != "":
		return fromInitialPath
	case !job.Stateful(), restore.Source == v1beta1.RestoreInitial, ended && restore.Source == v1beta1.RestoreEmpty:
		return fromEmptyState
	case ended && restore.Source == v1beta1.RestoreUnknown:
		return ""
	case ended && restore.Source == v1beta1.RestoreSavepoint:
		return "the savepoint " + address(restore.Path)
	case ended || job.Status.JobStatus.State != v1beta1.StateRunning:
		return fromLastCheckpoint
	}
	return startingPointOfRunningJob(job)
}

// startingPointOfRunningJob asks how the reconciler would stop the job. Admission does not ask Flink, so it tries each
// thing that may be true of a job with this manifest.
func startingPointOfRunningJob(job *workload.Workload) string {
	config := job.Deployed().Config
	takesSavepoint := func(takesCheckpoints bool, checkpointAge time.Duration) bool {
		plan := job.PlanUpgrade(workload.Upgrade{
			Target: job.Desired,
			Mode:   job.Desired.UpgradeMode(),
			Job: workload.JobFacts{
				Phase:            workload.JobCanTakeSavepoint,
				CancelKeepsState: strings.EqualFold(config.Text(flink.KeyCheckpointRetention), "RETAIN_ON_CANCELLATION"),
				HasCheckpoint:    true,
				TakesCheckpoints: takesCheckpoints,
				CheckpointAge:    checkpointAge,
			},
		})
		return plan.Stop == v1beta1.StopSavepoint
	}
	switch {
	case takesSavepoint(true, 0):
		return fromNewSavepoint
	case takesSavepoint(config.Has(flink.KeyCheckpointInterval), 0): // Its code may turn checkpoints on.
		return fromLastCheckpoint + ", or from " + fromNewSavepoint + " if it takes none"
	case takesSavepoint(true, math.MaxInt64):
		return fromLastCheckpoint + ", or from " + fromNewSavepoint + " if that is too old"
	default:
		return fromLastCheckpoint
	}
}

func reportJobStart(r *review, verb, from string) {
	switch {
	case from == "":
		r.report(editRestarts, "spec", "the job's last restore point is not known, so this edit does not start it.",
			"Set initialSavepointPath and change savepointRedeployNonce.")
	case from == fromEmptyState && !r.job.Spec.UpgradeMode.Stateful():
		r.report(editRestarts, "spec", fmt.Sprintf("this edit %s the job from %s.", verb, from), "To keep a job's state, set upgradeMode to savepoint or last-state.")
	default:
		r.report(editRestarts, "spec", fmt.Sprintf("this edit %s the job from %s.", verb, from), ifMeant)
	}
}

func reportClusterRestart(r *review, cluster *workload.Workload) {
	var stateful, stateless int
	for _, job := range r.Facts.Jobs {
		switch spec := job.Spec.Job; {
		case spec == nil || spec.State == v1beta1.JobSuspended || job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || job.Status.JobStatus.State.Terminal():
		case job.Status.Sluice != nil && job.Status.Sluice.Run == nil: // It waits to be started.
		case spec.UpgradeMode.Stateful():
			stateful++
		default:
			stateless++
		}
	}
	effects := []string{"this edit restarts the cluster"}
	if workload.KeepsJobs(cluster.Deployed(), cluster.Desired) {
		effects = append(effects, "its jobs come back from their last checkpoints")
	} else {
		if stateful > 0 {
			effects = append(effects, fmt.Sprintf("its stateful jobs (%d) stop with a new savepoint and resume from it", stateful))
		}
		if stateless > 0 {
			effects = append(effects, fmt.Sprintf("its stateless jobs (%d) restart from empty state", stateless))
		}
		effects = append(effects, "any job without a FlinkSessionJob is lost")
	}
	r.report(editRestarts, "spec", strings.Join(effects, "; ")+".", ifMeant)
}

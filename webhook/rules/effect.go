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

// The commands and the reconciler treat the findings of these rules in their own ways.
var (
	EditRestarts = define("edit-restarts", Warning,
		"Full mode: the edit restarts a job or a cluster. The finding says from what state.")
	StateLossUnconfirmed = define("state-loss-unconfirmed", Error,
		"Full mode: a stateful job that has run is made stateless, and `"+v1beta1.AnnotationConfirmStateLoss+
			"` does not confirm that edit.")
)

var stateIgnored = define("state-ignored", Error,
	"Full mode: a stateful streaming job that has run is switched to batch mode, in which Flink passes over its state.")

const (
	fromEmptyState     = "empty state"
	fromInitialPath    = "initialSavepointPath"
	fromNewSavepoint   = "a new savepoint"
	fromLastCheckpoint = "its last checkpoint"

	ifMeant = "Nothing more is needed if that is meant."
)

// checkEffect says what an edit will do to a resource that Sluice has deployed.
func checkEffect(v *validation) {
	if v.GateOnly || v.Old == nil || v.Old.Object.GetDeletionTimestamp() != nil {
		return
	}
	was, edited := v.workloads()
	if was.LastReconciled == nil || was.ManagedByOtherOperator() || was.DecodeError != "" {
		return
	}
	if (was.LastReconciled.Job == nil) != (v.job == nil) {
		return // The rule cluster-kind-changed refuses the edit.
	}
	redeploys := workload.Compare(edited.LastReconciled, edited.Desired) == workload.Redeploy
	if !redeploys {
		checkStateKept(v, was)
		checkStateRestored(v, was)
	}
	// An earlier edit that is still pending has had its own warning.
	changes := workload.Compare(was.Desired, edited.Desired) != workload.Unchanged
	restarts := changes && workload.Compare(edited.Deployed(), edited.Desired) >= workload.Restart
	switch {
	case v.job == nil:
		if restarts {
			reportClusterRestart(v, edited)
		}
	case v.job.Spec.State == v1beta1.JobSuspended:
		if changes && redeploys {
			v.report(EditRestarts, "spec.job.savepointRedeployNonce",
				"the job will resume from initialSavepointPath, and give up its present state.",
				ifMeant)
		}
	case was.Desired.Suspended() && was.Run() == nil:
		reportJobStart(v, "starts", startingPoint(edited, redeploys))
	case restarts && !reportTransition(v, was, redeploys):
		reportJobStart(v, "restarts", startingPoint(edited, redeploys))
	}
}

// workloads returns the old object as the reconciler sees it, and the same object with the new spec.
func (v *validation) workloads() (was, edited *workload.Workload) {
	if old, isJob := v.Old.Object.(*v1beta1.FlinkSessionJob); isJob {
		next := *old
		next.Spec = v.sessionJob.Spec
		return workload.FromSessionJob(old, v.cluster, v.Defaults), workload.FromSessionJob(&next, v.cluster, v.Defaults)
	}
	old := v.Old.Object.(*v1beta1.FlinkDeployment)
	next := *old
	next.Spec = v.deployment.Spec
	return workload.FromDeployment(old, v.Defaults), workload.FromDeployment(&next, v.Defaults)
}

// checkStateKept refuses the change to stateless itself, and not the later restart that would lose the state. That
// restart may happen without any edit.
func checkStateKept(v *validation, was *workload.Workload) {
	generation := strconv.FormatInt(was.Meta.Generation, 10)
	confirmed := v.New.Object.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss] == generation
	becomesStateless := v.job != nil && !v.job.Spec.UpgradeMode.Stateful() && was.Stateful()
	if confirmed || !becomesStateless || !was.HasState() {
		return
	}
	v.report(StateLossUnconfirmed, upgradeModeField,
		"the job has state, which upgradeMode stateless drops when the job next restarts or resumes.",
		fmt.Sprintf("Keep upgradeMode, or confirm this one edit with the annotation %s: %q.",
			v1beta1.AnnotationConfirmStateLoss, generation))
}

// checkStateRestored is needed because a batch job does not refuse a restore path. It starts empty.
func checkStateRestored(v *validation, was *workload.Workload) {
	staysStateful := v.job != nil && v.job.Spec.UpgradeMode.Stateful() && was.Stateful()
	wasBatch := was.LastReconciled.Config.BatchMode() || was.Run() != nil && was.Run().Batch
	if staysStateful && v.config.BatchMode() && !wasBatch && was.HasState() {
		v.reportKey(stateIgnored, flink.KeyRuntimeMode,
			"the job has state, and in batch mode it would start without it.",
			"Keep the streaming mode, or set upgradeMode to stateless.")
	}
}

// startingPoint names the state from which the job will start next, if it stays as its status shows it. It returns ""
// if that is not known.
func startingPoint(job *workload.Workload, redeploys bool) string {
	restore := job.Status.Sluice.Restore
	run := job.Run()
	ended := run == nil || run.End != nil
	switch {
	case redeploys, restore.Source == v1beta1.RestoreInitial && job.Desired.Job.Spec.InitialSavepointPath != "":
		return fromInitialPath
	case !job.Stateful(), restore.Source == v1beta1.RestoreInitial, ended && restore.Source == v1beta1.RestoreEmpty:
		return fromEmptyState
	case ended && restore.Source == v1beta1.RestoreUnknown:
		return ""
	case ended && restore.Source == v1beta1.RestoreSavepoint:
		return "the savepoint " + redacted(restore.Path)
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
				CancelKeepsState: config.RetainsCheckpoints(),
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
	case takesSavepoint(config.Has(flink.KeyCheckpointInterval), 0): // The job's code may turn checkpoints on.
		return fromLastCheckpoint + ", or from " + fromNewSavepoint + " if it takes none"
	case takesSavepoint(true, math.MaxInt64):
		return fromLastCheckpoint + ", or from " + fromNewSavepoint + " if that is too old"
	default:
		return fromLastCheckpoint
	}
}

func reportJobStart(v *validation, verb, from string) {
	if from == "" {
		v.report(EditRestarts, "spec",
			"the job's last restore point is not known, so this edit starts it only if its storage holds a checkpoint.",
			"If it holds none, set initialSavepointPath and change savepointRedeployNonce.")
		return
	}
	fix := ifMeant
	if from == fromEmptyState && !v.job.Spec.UpgradeMode.Stateful() {
		fix = "To keep a job's state, set upgradeMode to savepoint or last-state."
	}
	v.report(EditRestarts, "spec", fmt.Sprintf("this edit %s the job from %s.", verb, from), fix)
}

func reportClusterRestart(v *validation, cluster *workload.Workload) {
	var stateful, stateless int
	for _, job := range v.Facts.Jobs {
		spec := job.Spec.Job
		switch {
		case spec == nil || spec.State == v1beta1.JobSuspended || job.Status.JobStatus.State.Terminal():
		case job.DeletionTimestamp != nil || v1beta1.IsCanary(job):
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
			effects = append(effects,
				fmt.Sprintf("its stateful jobs (%d) stop with a new savepoint and resume from it", stateful))
		}
		if stateless > 0 {
			effects = append(effects, fmt.Sprintf("its stateless jobs (%d) restart from empty state", stateless))
		}
		effects = append(effects, "any job without a FlinkSessionJob is lost")
	}
	v.report(EditRestarts, "spec", strings.Join(effects, "; ")+".", ifMeant)
}

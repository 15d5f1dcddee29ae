package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

var upgradeModeUnset = define("upgrade-mode-unset", Error,
	"An edit would start a job with durable checkpoints from empty state, and its author never chose `stateless`.")

const (
	upgradeModeField  = "spec.job.upgradeMode"
	orChooseStateless = "To drop the state, write upgradeMode: stateless in the manifest. " +
		"If it already says so, add the annotation " + v1beta1.AnnotationStateless + `: "true".`
)

// DefaultUpgradeMode returns the mode for a new job that names none. For a job with durable checkpoints that is a
// mode that keeps them, or "" if the rules would refuse each such mode.
func DefaultUpgradeMode(in Input) v1beta1.UpgradeMode {
	if !hasDurableCheckpoints(in.New.Cluster, in.New.Job) {
		return v1beta1.UpgradeStateless
	}
	modes := []v1beta1.UpgradeMode{v1beta1.UpgradeSavepoint, v1beta1.UpgradeLastState}
	if in.New.Job.Config.HighAvailability() {
		modes = []v1beta1.UpgradeMode{v1beta1.UpgradeLastState, v1beta1.UpgradeSavepoint}
	}
	in.Old = nil
	// An error that the job has in any mode must not count against one of them.
	inAnyMode := runChecks(in, nil).seen
	for _, mode := range modes {
		if len(Errors(runChecks(withUpgradeMode(in, mode), inAnyMode).findings)) == 0 {
			return mode
		}
	}
	return ""
}

func withUpgradeMode(in Input, mode v1beta1.UpgradeMode) Input {
	object := in.New.Object.DeepCopyObject().(v1beta1.Object)
	CommonSpecOf(object).Job.UpgradeMode = mode
	return in.WithNew(object)
}

// hasDurableCheckpoints reports whether the job has a checkpoint directory that outlives its pods. It ignores the
// interval, because a job's code often turns checkpoints on.
func hasDurableCheckpoints(cluster *flink.Cluster, job *flink.Job) bool {
	if cluster == nil || job == nil || !job.Config.Has(flink.KeyCheckpointDir) || job.Config.BatchMode() {
		return false
	}
	dir := job.Config.Text(flink.KeyCheckpointDir)
	scratch := &validation{cluster: cluster, findingSet: newFindingSet(nil, nil)}
	checkStateDir(scratch, stateDir{
		key:      flink.KeyCheckpointDir,
		address:  dir,
		location: job.Config.Directory(dir),
		roles:    cluster.Roles(),
		needed:   true,
	})
	return len(Errors(scratch.findings)) == 0
}

// checkUpgradeModeChosen refuses an edit that would drop state only because stateless is the default. A warning
// would not do: Argo CD and Flux show none.
func checkUpgradeModeChosen(v *validation) {
	if v.Old == nil || v.Old.Object.GetDeletionTimestamp() != nil {
		return
	}
	if v.job == nil {
		checkJobsChoseUpgradeMode(v)
		return
	}
	if !v1beta1.StatelessByDefault(v.New.Object, CommonSpecOf(v.New.Object).Job) {
		return
	}
	was, edited := v.workloads()
	// Making a stateful job stateless has a rule of its own.
	if was.Desired.Job == nil || was.Stateful() || !leavesCheckpoints(was) ||
		workload.Compare(edited.LastReconciled, edited.Desired) == workload.Redeploy {
		return
	}
	const cause = "the job has checkpoints and no upgradeMode was chosen for it, " +
		"so this edit would start it from empty state."
	switch {
	case !was.Desired.Suspended():
		if editRestartsRun(was, edited) {
			v.report(upgradeModeUnset, upgradeModeField, cause,
				"To keep the state, set upgradeMode to last-state or savepoint in this edit. "+orChooseStateless)
		}
	case v.job.Spec.State != v1beta1.JobSuspended:
		v.report(upgradeModeUnset, upgradeModeField, cause, howToResume(was)+orChooseStateless)
	}
}

// editRestartsRun reports whether an edit restarts what is deployed. One that only takes back a pending edit does not.
func editRestartsRun(was, edited *workload.Workload) bool {
	return workload.Compare(was.Desired, edited.Desired) != workload.Unchanged &&
		workload.Compare(edited.Deployed(), edited.Desired) == workload.Restart
}

func howToResume(job *workload.Workload) string {
	const setMode = "To keep the state, set upgradeMode to last-state or savepoint"
	if !job.ManagedByOtherOperator() && job.Status.Sluice.Restore.Path != "" {
		return setMode + " in this edit. "
	}
	return fmt.Sprintf(
		"%s, set initialSavepointPath to the newest checkpoint under %s, and change savepointRedeployNonce. ",
		setMode, redacted(job.Deployed().Config.Text(flink.KeyCheckpointDir)))
}

// leavesCheckpoints reports whether the job has run with durable checkpoints. Flink deletes those of one that finishes.
func leavesCheckpoints(job *workload.Workload) bool {
	deployed := job.Deployed()
	state := job.Status.JobStatus.State
	if deployed == nil || job.DecodeError != "" || !hasDurableCheckpoints(deployed.Cluster, deployed.Job) {
		return false
	}
	if state == v1beta1.StateFinished && !deployed.Suspended() {
		return false
	}
	if job.ManagedByOtherOperator() {
		return state == v1beta1.StateRunning || job.Status.ReconciliationStatus.LastStableSpec != ""
	}
	run := job.Run()
	return run != nil && run.WasRunning || job.Status.Sluice.Restore.Source != v1beta1.RestoreInitial
}

// checkJobsChoseUpgradeMode makes the same check for the jobs of a session cluster, if the edit restarts the cluster
// without them.
func checkJobsChoseUpgradeMode(v *validation) {
	if len(v.Facts.Jobs) == 0 {
		return
	}
	was, edited := v.workloads()
	if was.LastReconciled == nil || !editRestartsRun(was, edited) ||
		workload.KeepsJobs(edited.Deployed(), edited.Desired) {
		return
	}
	for _, job := range v.Facts.Jobs {
		if job.DeletionTimestamp != nil || !v1beta1.StatelessByDefault(job, job.Spec.Job) ||
			job.Spec.Job.State == v1beta1.JobSuspended {
			continue
		}
		if leavesCheckpoints(workload.FromSessionJob(job, was.Deployed().Cluster, v.Defaults)) {
			v.report(upgradeModeUnset, "spec",
				fmt.Sprintf("FlinkSessionJob %s has checkpoints and no upgradeMode was chosen for it, "+
					"so this edit would start it from empty state.",
					quote(job.Name)),
				"Edit that job first. To keep the state, set its upgradeMode to savepoint. "+orChooseStateless)
		}
	}
}

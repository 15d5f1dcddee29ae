package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

var upgradeModeUnset = define("upgrade-mode-unset", Error,
	"An edit would start a job with durable checkpoints from empty state, and its author never chose `stateless`.")

const (
	upgradeModeField  = "spec.job.upgradeMode"
	orChooseStateless = "To drop the state, write upgradeMode: stateless in the manifest. If it already says so, add the annotation " +
		v1beta1.AnnotationStateless + `: "true".`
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
	faultsAnyway := run(in, nil).faults
	for _, mode := range modes {
		if len(Errors(run(withUpgradeMode(in, mode), faultsAnyway).findings)) == 0 {
			return mode
		}
	}
	return ""
}

func withUpgradeMode(in Input, mode v1beta1.UpgradeMode) Input {
	object := in.New.Object.DeepCopyObject().(v1beta1.Object)
	JobSpecOf(object).UpgradeMode = mode
	in.New = NewSubject(object, in.Facts.Target.SessionCluster(), in.Defaults)
	return in
}

// JobSpecOf returns the job as it is written, without defaults, or nil.
func JobSpecOf(object v1beta1.Object) *v1beta1.JobSpec {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		return object.Spec.Job
	case *v1beta1.FlinkSessionJob:
		return object.Spec.Job
	default:
		return nil
	}
}

// hasDurableCheckpoints goes by the directory and not by the interval, since a job's code often turns checkpoints on.
func hasDurableCheckpoints(cluster *flink.Cluster, job *flink.Job) bool {
	if cluster == nil || job == nil || !job.Config.Has(flink.KeyCheckpointDir) ||
		strings.EqualFold(job.Config.Text(flink.KeyRuntimeMode), "BATCH") {
		return false
	}
	address := job.Config.Text(flink.KeyCheckpointDir)
	trial := &review{cluster: cluster, ledger: newLedger(nil, nil)}
	checkStateDir(trial, stateDir{
		key: flink.KeyCheckpointDir, address: address, location: job.Config.Directory(address), roles: cluster.Roles(), needed: true,
	})
	return len(Errors(trial.findings)) == 0
}

// checkUpgradeModeChosen refuses an edit that would drop state only because stateless is the default. A warning
// would not do: Argo CD and Flux show none.
func checkUpgradeModeChosen(r *review) {
	if r.Old == nil || r.Old.Object.GetDeletionTimestamp() != nil {
		return
	}
	if r.job == nil {
		checkJobsChoseUpgradeMode(r)
		return
	}
	if !v1beta1.StatelessByDefault(r.New.Object, JobSpecOf(r.New.Object)) {
		return
	}
	was, edited := r.resources()
	// Making a stateful job stateless has a rule of its own.
	if was.Desired.Job == nil || was.Stateful() || !leavesCheckpoints(was) ||
		workload.Compare(edited.LastReconciled, edited.Desired) == workload.Redeploy {
		return
	}
	const cause = "the job has checkpoints and no upgradeMode was chosen for it, so this edit would start it from empty state."
	switch {
	case was.Desired.Job.Spec.State != v1beta1.JobSuspended:
		if editRestartsRun(was, edited) {
			r.report(upgradeModeUnset, upgradeModeField, cause,
				"To keep the state, set upgradeMode to last-state or savepoint in this edit. "+orChooseStateless)
		}
	case r.job.Spec.State != v1beta1.JobSuspended:
		r.report(upgradeModeUnset, upgradeModeField, cause, howToResume(was)+orChooseStateless)
	}
}

// editRestartsRun is false for an edit that only takes back one that is still pending.
func editRestartsRun(was, edited *workload.Workload) bool {
	return workload.Compare(was.Desired, edited.Desired) != workload.Unchanged &&
		workload.Compare(edited.Deployed(), edited.Desired) == workload.Restart
}

func howToResume(job *workload.Workload) string {
	const setMode = "To keep the state, set upgradeMode to last-state or savepoint"
	if !job.ManagedByOtherOperator() && job.Status.Sluice.Restore.Path != "" {
		return setMode + " in this edit. "
	}
	return fmt.Sprintf("%s, set initialSavepointPath to the newest checkpoint under %s, and change savepointRedeployNonce. ",
		setMode, address(job.Deployed().Config.Text(flink.KeyCheckpointDir)))
}

// leavesCheckpoints reports whether the job has run with durable checkpoints. Flink deletes those of one that finishes.
func leavesCheckpoints(job *workload.Workload) bool {
	deployed, state := job.Deployed(), job.Status.JobStatus.State
	if deployed == nil || job.DecodeError != "" || !hasDurableCheckpoints(deployed.Cluster, deployed.Job) {
		return false
	}
	if state == v1beta1.StateFinished && deployed.Job.Spec.State != v1beta1.JobSuspended {
		return false
	}
	if job.ManagedByOtherOperator() {
		return state == v1beta1.StateRunning || job.Status.ReconciliationStatus.LastStableSpec != ""
	}
	run := job.Run()
	return run != nil && run.WasRunning || job.Status.Sluice.Restore.Source != v1beta1.RestoreInitial
}

// checkJobsChoseUpgradeMode is for an edit after which a session cluster does not bring its jobs back.
func checkJobsChoseUpgradeMode(r *review) {
	if len(r.Facts.Jobs) == 0 {
		return
	}
	was, edited := r.resources()
	if was.LastReconciled == nil || !editRestartsRun(was, edited) || workload.KeepsJobs(edited.Deployed(), edited.Desired) {
		return
	}
	for _, job := range r.Facts.Jobs {
		if job.DeletionTimestamp != nil || !v1beta1.StatelessByDefault(job, job.Spec.Job) || job.Spec.Job.State == v1beta1.JobSuspended {
			continue
		}
		if leavesCheckpoints(workload.FromSessionJob(job, was.Deployed().Cluster, r.Defaults)) {
			r.report(upgradeModeUnset, "spec",
				fmt.Sprintf("FlinkSessionJob %s has checkpoints and no upgradeMode was chosen for it, so this edit would start it from empty state.", quote(job.Name)),
				"Edit that job first. To keep the state, set its upgradeMode to savepoint. "+orChooseStateless)
		}
	}
}

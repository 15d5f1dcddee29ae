package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	deploymentChanged   = define("deployment-changed", Error, "`deploymentName` is changed.")
	clusterKindChanged  = define("cluster-kind-changed", Error, "`job` is added to a session cluster, or removed from an application.")
	modeChanged         = define("mode-changed", Error, "`mode` is changed.")
	versionChangeUnsafe = define("version-change-unsafe", Error, "`flinkVersion` is changed while the job's state lies in high-availability data.")
	redeployWithoutPath = define("redeploy-without-path", Error, "`savepointRedeployNonce` is changed without an `initialSavepointPath`.")
)

// deployedSpec returns what an edit departs from: the recorded spec, or the old one before anything is recorded.
func deployedSpec[Spec v1beta1.FlinkDeploymentSpec | v1beta1.FlinkSessionJobSpec](old Spec, status v1beta1.CommonStatus) (Spec, bool) {
	if record, _ := v1beta1.ParseRecordedSpec[Spec](status.ReconciliationStatus.LastReconciledSpec); record != nil {
		return record.Spec, true
	}
	return old, false
}

func checkDeploymentUpdate(r *review) {
	if r.Old == nil {
		return
	}
	const recreate = "Create a new FlinkDeployment, and move the state with a savepoint."
	old := r.Old.Object.(*v1beta1.FlinkDeployment)
	was, recorded := deployedSpec(old.Spec, old.Status.CommonStatus)
	switch {
	case was.Job == nil && r.job != nil:
		r.report(clusterKindChanged, "spec.job", "a session cluster cannot become an application.", recreate)
	case was.Job != nil && r.job == nil:
		r.report(clusterKindChanged, "spec.job", "an application cannot become a session cluster.", recreate)
	}
	if mode := cmp.Or(was.Mode, v1beta1.ModeNative); mode != r.cluster.Mode {
		r.report(modeChanged, "spec.mode", fmt.Sprintf("the mode cannot change from %s to %s.", mode, r.cluster.Mode), recreate)
	}
	if was.Job == nil || r.job == nil {
		return
	}
	checkRedeploy(r, was.Job)
	if recorded && was.Job.State == v1beta1.JobSuspended && was.Job.UpgradeMode == v1beta1.UpgradeLastState && r.job.Spec.UpgradeMode.Stateful() {
		if version := flink.NewCluster(old.Namespace, old.Name, &was, r.Defaults).Version; version.Known() && r.cluster.Version.Known() && version != r.cluster.Version {
			r.report(versionChangeUnsafe, "spec.flinkVersion",
				fmt.Sprintf("the job was suspended with last-state, and Flink %s cannot read the high-availability data of Flink %s.", r.cluster.Version, version),
				fmt.Sprintf("Resume it on Flink %s, wait until it runs, and then change the version.", version))
		}
	}
}

func checkSessionJobUpdate(r *review) {
	if r.Old == nil {
		return
	}
	old := r.Old.Object.(*v1beta1.FlinkSessionJob)
	was, _ := deployedSpec(old.Spec, old.Status)
	if name := r.sessionJob.Spec.DeploymentName; was.DeploymentName != "" && was.DeploymentName != name {
		r.report(deploymentChanged, deploymentNameField, fmt.Sprintf("a job cannot move from cluster %s to %s.", quote(was.DeploymentName), quote(name)),
			"Suspend it with a savepoint, and create a new FlinkSessionJob with that savepoint as its initialSavepointPath.")
	}
	if was.Job != nil {
		checkRedeploy(r, was.Job)
	}
}

func checkRedeploy(r *review, was *v1beta1.JobSpec) {
	spec := r.job.Spec
	if v1beta1.NonceChanged(was.SavepointRedeployNonce, spec.SavepointRedeployNonce) && strings.TrimSpace(spec.InitialSavepointPath) == "" {
		r.report(redeployWithoutPath, "spec.job.savepointRedeployNonce", "a redeploy from a savepoint is asked for, and no savepoint is named.",
			"Set initialSavepointPath. To start from empty state, use upgradeMode stateless and a new restartNonce.")
	}
}

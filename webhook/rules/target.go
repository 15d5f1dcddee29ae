package rules

import (
	"cmp"
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var (
	deploymentNameInvalid = define("deployment-name-invalid", Error,
		"`deploymentName` is absent or cannot name a cluster.")
	deploymentNotSession = define("deployment-not-session", Error, "`deploymentName` names an application or a canary.")
)

// The errors of these rules may go away with no edit of the job, so the reconciler waits for that.
var (
	DeploymentMissing = define("deployment-missing", Error,
		"`deploymentName` names nothing in the namespace. A warning on a dry run and in `check`.")
	DeploymentTerminating = define("deployment-terminating", Error,
		"`deploymentName` names a cluster that is being deleted.")
)

const (
	deploymentNameField = "spec.deploymentName"
	applyAgain          = "If it comes later in the same apply, apply again."
)

func checkDeploymentName(v *validation) {
	name := v.sessionJob.Spec.DeploymentName
	target := v.Facts.Target
	switch {
	case name == "":
		v.report(deploymentNameInvalid, deploymentNameField,
			"the job names no cluster.",
			"Set deploymentName to the name of a session cluster.")
	case !validClusterName(name):
		v.report(deploymentNameInvalid, deploymentNameField,
			quote(name)+" cannot name a Flink cluster.",
			didYouMean(name, target.ExistingNames)+"Give the name of a session cluster in the same namespace: "+
				clusterNameForm+".")
	case target.Exists == No:
		v.reportAbsent(DeploymentMissing, deploymentNameField, v1beta1.KindDeployment, name)
	case target.Exists == Unknown:
	case target.Object.GetDeletionTimestamp() != nil:
		v.report(DeploymentTerminating, deploymentNameField,
			"FlinkDeployment "+quote(name)+" is being deleted.",
			"Wait until it is gone and create it again, or name another session cluster.")
	case v1beta1.IsCanary(target.Object):
		v.report(deploymentNotSession, deploymentNameField,
			"FlinkDeployment "+quote(name)+" is a canary, which is never deployed.",
			"Name a session cluster.")
	case target.Job != nil:
		v.report(deploymentNotSession, deploymentNameField,
			"FlinkDeployment "+quote(name)+" is an application, which runs only its own job.",
			"Name a session cluster: a FlinkDeployment without spec.job.")
	}
}

// reportAbsent reports a target that does not exist. It only warns if the target may exist elsewhere, or later.
func (v *validation) reportAbsent(rule Rule, field, kind, name string) {
	fix := cmp.Or(didYouMean(name, v.Facts.Target.ExistingNames), "Create it first, or correct the name. ")
	certain := !v.DryRun && !v.Partial
	if certain {
		fix += applyAgain
	} else {
		fix += "A real apply is refused unless it exists by then."
	}
	where := "namespace " + quote(v.New.Object.GetNamespace())
	if v.Partial {
		where += " of the input"
	}
	v.report(rule.ErrorIf(certain), field, fmt.Sprintf("no %s %s in %s.", kind, quote(name), where), fix)
}

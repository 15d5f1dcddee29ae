package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var (
	deploymentNameInvalid = define("deployment-name-invalid", Error, "`deploymentName` is absent or cannot name a cluster.")
	deploymentMissing     = define("deployment-missing", Error, "`deploymentName` names nothing in the namespace. A warning on a dry run and in `check`.")
	deploymentNotSession  = define("deployment-not-session", Error, "`deploymentName` names an application or a canary.")
	deploymentTerminating = define("deployment-terminating", Error, "`deploymentName` names a cluster that is being deleted.")
	clusterBreaksJob      = define("cluster-breaks-job", Error, "An edit of a session cluster would break a job that runs on it.")
)

const (
	deploymentNameField = "spec.deploymentName"
	applyAgain          = "If it comes later in the same apply, apply again."
)

func checkDeploymentName(r *review) {
	name, target := r.sessionJob.Spec.DeploymentName, r.Facts.Target
	switch {
	case name == "":
		r.report(deploymentNameInvalid, deploymentNameField, "the job names no cluster.", "Set deploymentName to the name of a session cluster.")
	case !validClusterName(name):
		r.report(deploymentNameInvalid, deploymentNameField, quote(name)+" cannot name a Flink cluster.",
			didYouMean(name, target.ExistingNames)+"Give the name of a session cluster in the same namespace: "+clusterNameShape+".")
	case target.Exists == No:
		r.reportAbsent(deploymentMissing, deploymentNameField, v1beta1.KindDeployment, name)
	case target.Exists == Unknown:
	case target.Object.GetDeletionTimestamp() != nil:
		r.report(deploymentTerminating, deploymentNameField, "FlinkDeployment "+quote(name)+" is being deleted.",
			"Wait until it is gone and create it again, or name another session cluster.")
	case v1beta1.IsCanary(target.Object):
		r.report(deploymentNotSession, deploymentNameField, "FlinkDeployment "+quote(name)+" is a canary, which is never deployed.", "Name a session cluster.")
	case target.Job != nil:
		r.report(deploymentNotSession, deploymentNameField, "FlinkDeployment "+quote(name)+" is an application, which runs only its own job.",
			"Name a session cluster: a FlinkDeployment without spec.job.")
	}
}

func (r *review) reportAbsent(rule Rule, field, kind, name string) {
	fix := "Create it first, or correct the name. "
	if suggestion := didYouMean(name, r.Facts.Target.ExistingNames); suggestion != "" {
		fix = suggestion
	}
	certain := !r.DryRun && !r.Partial
	if !certain {
		fix += "A real apply is refused unless it exists by then."
	} else {
		fix += applyAgain
	}
	where := "namespace " + quote(r.New.Object.GetNamespace())
	if r.Partial {
		where += " of the input"
	}
	r.report(rule.ErrorIf(certain), field, fmt.Sprintf("no %s %s in %s.", kind, quote(name), where), fix)
}

// checkJobsOnCluster reports the errors that an edit of a session cluster would introduce in the jobs that name it.
func checkJobsOnCluster(r *review) {
	if r.Old == nil || r.New.SessionCluster() == nil {
		return
	}
	judge := func(job *v1beta1.FlinkSessionJob, cluster Subject, inherited map[fault]bool) *review {
		subject := NewSubject(job, cluster.SessionCluster(), r.Defaults)
		facts := Facts{Target: Target{Exists: Yes, Subject: cluster}, Claims: r.Facts.Claims}
		return run(Input{Installation: r.Installation, New: subject, Old: &subject, Facts: facts}, inherited)
	}
	for _, job := range r.Facts.Jobs {
		if job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || r.counts[clusterBreaksJob] == maxFindingsOfRule ||
			len(Errors(judge(job, r.New, nil).findings)) == 0 {
			continue
		}
		for _, broken := range Errors(judge(job, r.New, judge(job, *r.Old, nil).faults).findings) {
			r.report(clusterBreaksJob, "spec", fmt.Sprintf("this edit would break FlinkSessionJob %s: %s", quote(job.Name), broken.Message),
				"Change or delete that job first. Or else: "+broken.Fix)
		}
	}
}

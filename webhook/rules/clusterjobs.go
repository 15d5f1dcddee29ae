package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var clusterBreaksJob = define("cluster-breaks-job", Error,
	"An edit of a session cluster would break a job that runs on it.")

// checkJobsOnCluster reports the errors that an edit of a session cluster would introduce in the jobs that name it.
func checkJobsOnCluster(v *validation) {
	if v.Old == nil || v.New.SessionCluster() == nil {
		return
	}
	checkOn := func(job *v1beta1.FlinkSessionJob, cluster Subject, inherited map[findingKey]bool) *validation {
		subject := NewSubject(job, cluster.SessionCluster(), v.Defaults)
		facts := Facts{Target: Target{Exists: Yes, Subject: cluster}, Claims: v.Facts.Claims}
		return runChecks(Input{Installation: v.Installation, New: subject, Old: &subject, Facts: facts}, inherited)
	}
	for _, job := range v.Facts.Jobs {
		if job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || v.counts[clusterBreaksJob] == maxFindingsOfRule {
			continue
		}
		if len(Errors(checkOn(job, v.New, nil).findings)) == 0 {
			continue // Most jobs have no error, and need no comparison with the old cluster.
		}
		before := checkOn(job, *v.Old, nil).seen
		for _, broken := range Errors(checkOn(job, v.New, before).findings) {
			v.report(clusterBreaksJob, "spec",
				fmt.Sprintf("this edit would break FlinkSessionJob %s: %s", quote(job.Name), broken.Message),
				"Change or delete that job first. Or else: "+broken.Fix)
		}
	}
}

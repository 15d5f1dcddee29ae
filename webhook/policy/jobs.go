package policy

import (
	"fmt"
	"sync"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// maxJobFindings bounds the answer to an edit of a cluster with thousands of jobs.
const maxJobFindings = 20

// jobFindings reports the errors that an edit of a session cluster would introduce in the jobs that name it. They
// inherit its configuration, and at their own next update each such error would count as already there.
func (t *trial) jobFindings(p *Policy) []rules.Finding {
	if t.Old == nil || t.New.SessionCluster() == nil {
		return nil
	}
	var findings []rules.Finding
	for _, job := range t.Facts.Jobs {
		if len(findings) >= maxJobFindings {
			break
		}
		if job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || !p.objects.matches(job) {
			continue
		}
		now := sync.OnceValue(func() *scene { return t.sceneOfJob(job, t.New) })
		before := sync.OnceValue(func() *scene { return t.sceneOfJob(job, *t.Old) })
		for _, rule := range p.rules {
			excepted, _ := p.excepts(rule.Name, job, t.Now)
			if excepted || rule.Severity != v1alpha1.SeverityError || !applies(rule.AppliesTo, job) {
				continue
			}
			found := rule.evaluate(now())
			if found == (breach{}) || found == rule.evaluate(before()) {
				continue
			}
			findings = append(findings, p.finding(rule.Name, rules.Error, "spec",
				fmt.Sprintf("after this edit, FlinkSessionJob %q would fail the rule: %s", job.Name, found.message),
				"Change that job first. Or else: "+found.fix))
		}
	}
	return findings
}

func (t *trial) sceneOfJob(job *v1beta1.FlinkSessionJob, cluster rules.Subject) *scene {
	subject := rules.NewSubject(job, cluster.SessionCluster(), t.Defaults)
	facts := rules.Facts{Target: rules.Target{Exists: rules.Yes, Subject: cluster}}
	return newScene(rules.Input{Setup: t.Setup, New: subject, Old: &subject, Facts: facts}, subject)
}

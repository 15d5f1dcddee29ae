package policy

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	// maxJobFindings bounds the answer to an edit of a cluster with thousands of jobs.
	maxJobFindings = 20
	// A job's scene costs sceneCost, and keyCost for each key of the configuration that it copies.
	sceneCost, keyCost = 200, 4
)

// jobFindings reports the errors that an edit of a session cluster would introduce in the jobs that name it. They
// inherit its configuration, and at their own next update each such error would count as already there.
func (t *trial) jobFindings(p *Policy) []rules.Finding {
	if t.Old == nil || t.New.SessionCluster() == nil {
		return nil
	}
	if t.jobs == nil {
		shared := &budget{}
		t.jobs = &jobScenes{now: t.jobsOn(t.New, shared), before: t.jobsOn(*t.Old, shared), budget: shared}
	}
	var findings []rules.Finding
	for _, job := range t.Facts.Jobs {
		if len(findings) >= maxJobFindings {
			break
		}
		if job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || !p.objects.matches(job) {
			continue
		}
		for _, rule := range p.rules {
			excepted, _ := p.excepts(rule.Name, job, t.Now)
			if excepted || rule.Severity != v1alpha1.SeverityError || !applies(rule.AppliesTo, job) {
				continue
			}
			found := rule.evaluate(t.jobs.now(job))
			introduced := found != (breach{}) && !found.undecided && found != rule.evaluate(t.jobs.before(job))
			if t.jobs.budget.exhausted() {
				return append(findings, p.finding(rule.Name, rules.Warning, "spec",
					fmt.Sprintf("the cluster's jobs went over the cost limit, so FlinkSessionJob %q and those after it were not checked.", job.Name),
					"Run sluice audit after the edit."))
			}
			if !introduced {
				continue
			}
			findings = append(findings, p.finding(rule.Name, rules.Error, "spec",
				fmt.Sprintf("after this edit, FlinkSessionJob %q would fail the rule: %s", job.Name, found.message),
				"Change that job first. Or else: "+found.fix))
		}
	}
	return findings
}

// jobScenes are the jobs of a session cluster after an edit and before it. They share one budget.
type jobScenes struct {
	now, before func(*v1beta1.FlinkSessionJob) *scene
	budget      *budget
}

// jobsOn returns a function that gives the scene of a job on one version of its cluster.
func (t *trial) jobsOn(cluster rules.Subject, shared *budget) func(*v1beta1.FlinkSessionJob) *scene {
	session := cluster.SessionCluster()
	view := newClusterView(session, cluster.Object, t.GateOnly)
	scenes := map[*v1beta1.FlinkSessionJob]*scene{}
	return func(job *v1beta1.FlinkSessionJob) *scene {
		if scenes[job] == nil {
			subject := rules.NewSubject(job, session, t.Defaults)
			scenes[job] = newSceneOn(view, subject, &subject, shared)
			shared.spent += sceneCost + keyCost*uint64(len(subject.Job.Config))
		}
		return scenes[job]
	}
}

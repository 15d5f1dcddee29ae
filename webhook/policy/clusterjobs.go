package policy

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	// maxJobFindings limits the response to an edit of a cluster with thousands of jobs.
	maxJobFindings = 20
	// The activation of a job costs activationCost, and keyCost for each key of the configuration that it copies.
	activationCost = 200
	keyCost        = 4
)

// jobFindings reports the errors that an edit of a session cluster would cause in the jobs that name it and inherit its
// configuration. It has to be now: at a job's own next update, the error would count as already there, and only warn.
func (e *evaluation) jobFindings(p *Policy) []rules.Finding {
	if e.Old == nil || e.New.SessionCluster() == nil {
		return nil
	}
	if e.jobs == nil {
		shared := &budget{}
		e.jobs = &jobActivations{current: e.jobsOn(e.New, shared), previous: e.jobsOn(*e.Old, shared), budget: shared}
	}
	var findings []rules.Finding
	for _, job := range e.Facts.Jobs {
		if len(findings) >= maxJobFindings {
			break
		}
		if job.DeletionTimestamp != nil || v1beta1.IsCanary(job) || !p.objects.matches(job) {
			continue
		}
		for _, rule := range p.rules {
			excepted, _ := p.excepts(rule.Name, job, e.Now)
			if excepted || rule.Severity != v1alpha1.SeverityError || !applies(rule.AppliesTo, job) {
				continue
			}
			found := rule.evaluate(e.jobs.current(job))
			introduced := found != (violation{}) && !found.undecided &&
				found != rule.evaluate(e.jobs.previous(job))
			if e.jobs.budget.exhausted() {
				return append(findings, p.finding(rule.Name, rules.Warning, "spec",
					fmt.Sprintf(
						"the cluster's jobs went over the cost limit, so FlinkSessionJob %q and those after it were not checked.",
						job.Name),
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

// jobActivations give the activation of a session cluster's job after an edit of the cluster, and before it. All of
// them share one budget.
type jobActivations struct {
	current, previous func(*v1beta1.FlinkSessionJob) *activation
	budget            *budget
}

// jobsOn returns a function that gives the activation of a job on one version of its cluster.
func (e *evaluation) jobsOn(cluster rules.Subject, shared *budget) func(*v1beta1.FlinkSessionJob) *activation {
	session := cluster.SessionCluster()
	view := newClusterView(session, cluster.Object, e.GateOnly)
	activations := map[*v1beta1.FlinkSessionJob]*activation{}
	return func(job *v1beta1.FlinkSessionJob) *activation {
		if activations[job] == nil {
			subject := rules.NewSubject(job, session, e.Defaults)
			activations[job] = newActivationOn(view, subject, &subject, shared)
			shared.spent += activationCost + keyCost*uint64(len(subject.Job.Config))
		}
		return activations[job]
	}
}

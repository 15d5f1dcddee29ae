package bluegreen

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file says what the template asks for, and how that differs from what the active child was made from. The child's
// own spec cannot tell, because admission adds defaults to it.

// record is the content of lastReconciledSpec, in the Apache operator's shape.
type record struct {
	Spec v1beta1.FlinkBlueGreenDeploymentSpec `json:"spec"`
}

func encodeRecord(spec v1beta1.FlinkBlueGreenDeploymentSpec) string {
	text, _ := json.Marshal(record{spec}) // The spec was decoded from JSON.
	return string(text)
}

// templateIn returns the template of a record, or nil if the record is absent or has no job.
func templateIn(text string) *v1beta1.DeploymentTemplate {
	var decoded record
	if json.Unmarshal([]byte(text), &decoded) != nil || decoded.Spec.Template.Spec.Job == nil {
		return nil
	}
	return &decoded.Spec.Template
}

func (p *planner) template() *v1beta1.DeploymentTemplate { return &p.Parent.Spec.Template }

// resolve gives every template the same colour, so that any two can be compared.
func (p *planner) resolve(template *v1beta1.DeploymentTemplate) *workload.Workload {
	return workload.FromDeployment(workload.NewChild(p.Parent, template, v1beta1.Blue), p.Defaults)
}

// change returns what it takes to get the active child from its template to the present one.
func (p *planner) change() workload.Change {
	recorded := templateIn(p.record)
	switch {
	case p.redeploys():
		return workload.Redeploy
	case recorded == nil:
		return workload.Restart
	}
	recorded.Spec.Job.SavepointRedeployNonce = p.template().Spec.Job.SavepointRedeployNonce
	return workload.Compare(p.resolve(recorded).Written, p.desired.Written)
}

// redeploys goes by the active child's own nonce, since the record lags behind an edit that is made in place.
func (p *planner) redeploys() bool {
	running := p.active().Written
	return running.HasJob() &&
		v1beta1.NonceChanged(running.Job.Spec.SavepointRedeployNonce, p.template().Spec.Job.SavepointRedeployNonce)
}

// upgradeMode returns that of a template. One that names none keeps the state that the active child keeps. Otherwise
// the result is empty, and admission chooses for the child.
func (p *planner) upgradeMode(template *v1beta1.DeploymentTemplate) v1beta1.UpgradeMode {
	job, active := template.Spec.Job, p.active()
	switch {
	case job != nil && job.UpgradeMode != "":
		return job.UpgradeMode
	case active != nil && active.UpgradeMode().Stateful():
		return active.UpgradeMode()
	default:
		return ""
	}
}

func (p *planner) keepsState() bool { return p.upgradeMode(p.template()).Stateful() }

// templateError says why the template must not be applied, or returns "". It has only what admission would not find in
// a child. Such a template got in while the webhook was absent.
func (p *planner) templateError() string {
	job := p.template().Spec.Job
	switch {
	case job == nil:
		return "spec.template.spec.job: the template has no job."
	case job.SQL.AwaitsScript():
		return "spec.template.spec.job.sql.configMapKeyRef: the script has not been loaded."
	case p.active() == nil:
		return ""
	case p.redeploys() && job.InitialSavepointPath == "":
		return "spec.template.spec.job.savepointRedeployNonce: a redeploy needs an initialSavepointPath."
	case p.dropsState() && !p.redeploys() && !p.stateLossConfirmed():
		return fmt.Sprintf("spec.template.spec.job.upgradeMode: the job has state, which upgradeMode stateless drops. "+
			"Set upgradeMode back, or confirm with the annotation %s: \"%d\".",
			v1beta1.AnnotationConfirmStateLoss, p.Parent.Generation)
	default:
		return ""
	}
}

// dropsState reports whether the template is stateless, and the active child has state that it keeps.
func (p *planner) dropsState() bool {
	active := p.active()
	return !p.keepsState() && active.Status.Sluice != nil && active.Stateful() && active.HasState()
}

func (p *planner) stateLossConfirmed() bool {
	return p.annotatedSince(v1beta1.AnnotationConfirmStateLoss, p.state.StatefulGeneration)
}

// annotatedSince reports whether an annotation names a generation from the given one to the present. So a value that
// stays in Git counts only once.
func (p *planner) annotatedSince(annotation string, first int64) bool {
	generation, err := strconv.ParseInt(p.Parent.Annotations[annotation], 10, 64)
	return err == nil && first <= generation && generation <= p.Parent.Generation
}

package bluegreen

import (
	"cmp"
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file builds the writes to the children.

// unknownTemplate stands for the digest of a child that another operator has made from an earlier template.
const unknownTemplate = "unknown"

func (p *planner) newChild(template *v1beta1.DeploymentTemplate, colour v1beta1.Colour) *v1beta1.FlinkDeployment {
	child := workload.NewChild(p.Parent, template, colour)
	child.Spec.Job.UpgradeMode = p.upgradeMode(template)
	owner := p.controllerReference()
	owner.Controller = new(false) // As under the Apache operator.
	child.OwnerReferences = []metav1.OwnerReference{owner}
	metav1.SetMetaDataAnnotation(&child.ObjectMeta, v1beta1.AnnotationTemplate, text.Digest(template))
	return child
}

func (p *planner) controllerReference() metav1.OwnerReference {
	return *metav1.NewControllerRef(p.Parent, v1beta1.GroupVersion.WithKind(v1beta1.KindBlueGreen))
}

// newOtherColour returns the child that a transition creates. The template must be the transition's.
func (p *planner) newOtherColour() *v1beta1.FlinkDeployment {
	child := p.newChild(p.template(), p.state.Active.Other())
	// What an earlier child of this name has left is older than the active colour's state.
	child.Annotations[v1beta1.AnnotationRecover] = v1beta1.RecoverFresh
	if size := p.active().EncodeAutoscaled(); size != "" {
		child.Annotations[v1beta1.AnnotationAutoscaled] = size
	}
	return child
}

// isUpToDate reports whether the active child needs no edit.
func (p *planner) isUpToDate(child *Child) bool {
	madeFromTemplate := child.Meta.Annotations[v1beta1.AnnotationTemplate] == text.Digest(p.template())
	return madeFromTemplate && child.Suspended() == p.desired.Suspended() && !p.lacksRecover(child)
}

// lacksRecover reports whether the parent says how to go on from earlier state, and the child has yet to be told.
func (p *planner) lacksRecover(child *Child) bool {
	answer := p.Parent.Annotations[v1beta1.AnnotationRecover]
	neverStarted := child.Status.Sluice == nil || child.Status.Sluice.Runs == 0
	return answer != "" && neverStarted && child.Meta.Annotations[v1beta1.AnnotationRecover] != answer
}

func (p *planner) passOnRecover(child *v1beta1.FlinkDeployment) {
	if answer := p.Parent.Annotations[v1beta1.AnnotationRecover]; answer != "" {
		metav1.SetMetaDataAnnotation(&child.ObjectMeta, v1beta1.AnnotationRecover, answer)
	}
}

func edit(child *Child, change func(*v1beta1.FlinkDeployment)) *Write {
	edited := child.Object.DeepCopy()
	change(edited)
	return &Write{Verb: Patch, Stored: child.Object, Object: edited}
}

// editInPlace gives the active child the present template, which it then applies as any FlinkDeployment would.
func (p *planner) editInPlace(child *Child) *Write {
	wanted := p.newChild(p.template(), p.state.Active)
	recorded := cmp.Or(templateIn(p.record), p.template())
	return edit(child, func(edited *v1beta1.FlinkDeployment) {
		// A child that a transition has started goes back to that savepoint if its first run is lost.
		if job := edited.Spec.Job; job != nil && p.startedByTransition(job) && !p.redeploys() {
			wanted.Spec.Job.InitialSavepointPath = job.InitialSavepointPath
		}
		edited.Spec = wanted.Spec
		old := workload.NewChild(p.Parent, recorded, p.state.Active)
		edited.Labels = replaced(edited.Labels, old.Labels, wanted.Labels)
		edited.Annotations = replaced(edited.Annotations, old.Annotations, wanted.Annotations)
		if p.dropsState() {
			edited.Annotations[v1beta1.AnnotationConfirmStateLoss] = strconv.FormatInt(child.Meta.Generation, 10)
		}
		if p.lacksRecover(child) {
			p.passOnRecover(edited)
		}
	})
}

func (p *planner) startedByTransition(job *v1beta1.JobSpec) bool {
	recorded := templateIn(p.record)
	return recorded != nil && job.InitialSavepointPath != "" &&
		job.InitialSavepointPath != recorded.Spec.Job.InitialSavepointPath
}

// replaced returns labels or annotations without the entries of an old template, and with those of a new one.
func replaced(stored, old, wanted map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, stored)
	for key := range old {
		delete(result, key)
	}
	maps.Copy(result, wanted)
	return result
}

// suspend stops a child's job. The part is a value of v1beta1.AnnotationHandover, or "" to leave that as it is.
func suspend(child *Child, part string) *Write {
	return edit(child, func(edited *v1beta1.FlinkDeployment) {
		setJobState(edited, v1beta1.JobSuspended)
		if part != "" {
			metav1.SetMetaDataAnnotation(&edited.ObjectMeta, v1beta1.AnnotationHandover, part)
		}
	})
}

// endHandover makes an ordinary child of the one that is active after a handover, and resumes it if that suspended it.
func (p *planner) endHandover(child *Child) *Write {
	return edit(child, func(edited *v1beta1.FlinkDeployment) {
		delete(edited.Annotations, v1beta1.AnnotationHandover)
		delete(edited.Annotations, v1beta1.AnnotationRecover)
		if child.Suspended() && !p.desired.Suspended() {
			setJobState(edited, v1beta1.JobRunning)
		}
	})
}

func setJobState(child *v1beta1.FlinkDeployment, state v1beta1.JobState) {
	if job := child.Spec.Job; job != nil { // Someone may have removed it by hand.
		job.State = state
	}
}

// retire deletes a child whose state is not needed. If the annotation is refused, it leaves a final snapshot.
func retire(child *Child) *Write {
	write := edit(child, func(edited *v1beta1.FlinkDeployment) {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, v1beta1.AnnotationHandover, v1beta1.HandoverRetired)
		if needsTakeoverLabel(child) {
			metav1.SetMetaDataLabel(&edited.ObjectMeta, v1beta1.LabelTakeover, "true")
		}
	})
	write.Verb = Retire
	return write
}

func needsTakeoverLabel(child *Child) bool {
	return child.ManagedByOtherOperator() && child.Meta.Labels[v1beta1.LabelTakeover] != "true"
}

// adopt marks a child that another operator has made. It changes only metadata, so that nothing restarts.
func (p *planner) adopt(child *Child) *Write {
	digest := unknownTemplate
	if p.templateError() == "" && p.change() == workload.Unchanged && p.keepsState() == child.Stateful() {
		digest = text.Digest(p.template())
	}
	return edit(child, func(edited *v1beta1.FlinkDeployment) {
		wanted := workload.NewChild(p.Parent, p.template(), p.state.Active)
		edited.Labels = replaced(edited.Labels, nil, wanted.Labels)
		edited.Annotations = replaced(edited.Annotations, nil, wanted.Annotations)
		edited.Annotations[v1beta1.AnnotationTemplate] = digest
		if needsTakeoverLabel(child) {
			edited.Labels[v1beta1.LabelTakeover] = "true"
		}
	})
}

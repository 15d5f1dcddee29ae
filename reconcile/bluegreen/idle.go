package bluegreen

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file has the steps while no transition is under way.

// chooseFirstColour records the active colour of a resource that has no status. It has children only if it lost that.
func (p *planner) chooseFirstColour() *step {
	blue, green := p.Children[v1beta1.Blue], p.Children[v1beta1.Green]
	switch {
	case blue != nil && green != nil:
		return stalled(v1beta1.ReasonRestorePointUnknown, "The status is lost, and both %s and %s exist. "+
			"Delete the one whose state is not needed.", blue.Meta.Name, green.Meta.Name)
	case green != nil:
		p.state.Active = v1beta1.Green
	default:
		p.state.Active = v1beta1.Blue
	}
	return progressing(v1beta1.ReasonDeploying, "The first colour is %s.", p.activeName())
}

func (p *planner) idle() *step {
	active, other := p.active(), p.other()
	switch {
	case active.exists() && active.Handover() != "":
		return progressing(v1beta1.ReasonDeploying, "%s goes on with the job.", active.Meta.Name).do(p.endHandover(active))
	case other.exists():
		return progressing(v1beta1.ReasonRemovingCluster, "Deleting %s.", other.Meta.Name).do(retire(other))
	case active == nil:
		return p.createActive()
	case active.Deleting():
		return progressing(v1beta1.ReasonRemovingCluster, "%s is being deleted, and is then created again.", active.Meta.Name).
			because(active)
	case active.Meta.Annotations[v1beta1.AnnotationTemplate] == "" || needsTakeoverLabel(active):
		return progressing(v1beta1.ReasonDeploying, "Taking %s over.", active.Meta.Name).do(p.adopt(active))
	case active.ManagedByOtherOperator():
		return progressing(v1beta1.ReasonDeploying, "Waiting for %s to be taken over. Its events say what stands in the way.",
			active.Meta.Name)
	case p.isUpToDate(active):
		p.record = encodeRecord(p.Parent.Spec)
		p.state.Aborted = nil
		return sameAs(active)
	default:
		return p.applyTemplate()
	}
}

// createActive creates the first child, or one that someone has deleted. The child itself stalls if an earlier one of
// either colour has left state, and names the restore point.
func (p *planner) createActive() *step {
	switch {
	case p.templateError() != "":
		return p.templateRefused()
	case p.NameTaken != "":
		return p.nameTaken()
	case p.other() != nil:
		return p.waitForOtherToGo()
	case p.desired.Suspended():
		return &step{Summary: conditions.New(conditions.Ready, v1beta1.ReasonSuspended, "Suspended, with no child.")}
	}
	child := p.newChild(p.template(), p.state.Active)
	p.passOnRecover(child)
	return progressing(v1beta1.ReasonDeploying, "Creating %s.", child.Name).do(&Write{Verb: Create, Object: child})
}

// applyTemplate is for an active child that was not made from the present template.
func (p *planner) applyTemplate() *step {
	active := p.active()
	switch refused := p.templateError() != ""; {
	case refused && p.desired.Suspended() && !active.Suspended():
		return progressing(v1beta1.ReasonStopping, "Suspending %s.", active.Meta.Name).do(suspend(active, ""))
	case refused:
		return p.templateRefused()
	case p.state.Aborted != nil:
		return p.stayAborted()
	case !p.needsTransition():
		return progressing(v1beta1.ReasonDeploying, "Editing %s in place.", active.Meta.Name).do(p.editInPlace(active))
	case p.NameTaken != "":
		return p.nameTaken()
	case p.other() != nil:
		return p.waitForOtherToGo()
	case !active.is(v1beta1.ReasonJobRunning):
		return transitioning("The transition begins once the job runs.").because(active)
	default:
		return p.beginTransition()
	}
}

// needsTransition reports whether the edit restarts a job that is worth protecting, and that can get to the other colour.
func (p *planner) needsTransition() bool {
	active, desired := p.active(), p.desired.Written
	switch {
	case p.change() < workload.Restart, active.Suspended(), desired.Suspended():
		return false
	case active.isBroken(), active.is(v1beta1.ReasonJobFinished), active.run().Batch:
		return false
	case desired.SharesCheckpointDir(), active.Run() != nil && active.StorageOf(active.Run()).SharedDir:
		return false // Each colour would take the other's checkpoints for its own.
	case !p.keepsState():
		return true
	default:
		return active.Stateful() && desired.StorageRoot() != "" && !desired.Config.BatchMode()
	}
}

func (p *planner) stayAborted() *step {
	active, cause := p.active(), p.state.Aborted.Cause
	next := sameAs(active)
	if next.State == conditions.Ready {
		return stalled(v1beta1.ReasonTransitionAborted,
			"The transition was aborted, and %s runs the earlier spec. %s Edit the spec to try again.", active.Meta.Name, cause)
	}
	next.Message = text.Sentence(next.Message) + " It has the earlier spec, since the transition was aborted. " + cause
	return next
}

func (p *planner) templateRefused() *step {
	return stalled(v1beta1.ReasonSpecRefused, "The spec is not applied: %s", p.templateError())
}

func (p *planner) nameTaken() *step {
	switch {
	case p.NameComesFree:
		return progressing(v1beta1.ReasonRemovingCluster, "Waiting for the last %s to be deleted.", p.NameTaken)
	case p.NameTaken == p.Parent.Name:
		return stalled(v1beta1.ReasonNameTaken, "The FlinkDeployment %q may run the same job. "+
			"Delete it, and this resource offers to go on from its state. Or give this resource another name.", p.NameTaken)
	default:
		return stalled(v1beta1.ReasonNameTaken,
			"The FlinkDeployment %q belongs to something else. Delete it, or give this resource another name.", p.NameTaken)
	}
}

func (p *planner) waitForOtherToGo() *step {
	return progressing(v1beta1.ReasonRemovingCluster, "Waiting for the last %s to be deleted.", p.otherName()).
		because(p.other())
}

package bluegreen

import (
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
)

// A handover starts the new colour's cluster with its job held, stops the old job with a savepoint, and releases the new
// job with that savepoint. lifecycle/handover.go has the children's side of it.

func (p *planner) handover() *step {
	switch p.state.Transition.Step {
	case v1beta1.TransitionStopping:
		return p.stopOld()
	case v1beta1.TransitionStarting:
		return p.startNew()
	case v1beta1.TransitionAborting:
		return p.stopNew()
	default:
		return p.prepareNew()
	}
}

// prepareNew waits until the new colour needs nothing but its restore point. The old job runs meanwhile.
func (p *planner) prepareNew() *step {
	old, next := p.active(), p.other()
	switch {
	case p.abortAsked():
		return p.abort(abortedByUser)
	case p.superseded():
		return p.drop("The spec has changed, so the transition begins again.")
	case !old.exists() || !p.needsTransition():
		return p.drop(p.activeName() + " no longer has a job to hand over.")
	case p.NameTaken != "":
		return p.abort(p.nameTaken().Message)
	case next == nil:
		return p.untilDeadline(transitioning("Creating %s.", p.otherName()).do(p.createHeld()))
	case next.Deleting():
		return p.abort(next.Meta.Name + " was deleted.")
	case next.hasFailed():
		return p.abort(failureOf(next))
	}

	p.setReady(p.bothArePrepared())
	switch {
	case !isHeld(next):
		return p.untilDeadline(transitioning("%s runs the job while the new colour starts.", old.Meta.Name).because(next))
	case !p.bothArePrepared():
		return p.untilDeadline(transitioning("Waiting until the job can take a savepoint.").because(old))
	case p.settings.ManualPromotion() && !p.promotionAsked():
		return p.awaitPromotion(next.Meta.Name + " is ready to take the job over.")
	}
	p.enter(v1beta1.TransitionStopping)
	p.state.Transition.OldJobManagers = nil
	for _, jobManager := range old.JobManagers {
		p.state.Transition.OldJobManagers = append(p.state.Transition.OldJobManagers, jobManager.Process)
	}
	return p.stopping()
}

func (p *planner) createHeld() *Write {
	child := p.newOtherColour()
	child.Annotations[v1beta1.AnnotationHandover] = v1beta1.HandoverIncoming
	child.Spec.Job.InitialSavepointPath = ""
	return &Write{Verb: Create, Object: child}
}

// isHeld asks the pods too, since a child's status may be from before Sluice was down.
func isHeld(child *Child) bool {
	isUp := func(jobManager JobManager) bool { return jobManager.Ready && !jobManager.Terminating }
	return child.exists() && child.is(v1beta1.ReasonHeld) && slices.ContainsFunc(child.JobManagers, isUp)
}

func (p *planner) bothArePrepared() bool {
	return isHeld(p.other()) && p.active().is(v1beta1.ReasonJobRunning)
}

func (p *planner) stopping() *step {
	return transitioning("Stopping the job of %s with a savepoint, for %s.", p.activeName(), p.otherName())
}

// stopOld suspends the old colour. The new job is still held, so an abort has only to resume the old one.
func (p *planner) stopOld() *step {
	old, next := p.active(), p.other()
	switch {
	case !old.exists():
		return p.drop(p.activeName() + " no longer has a job to hand over.")
	case !old.Suspended() && (p.superseded() || p.abortAsked() || !p.bothArePrepared()):
		p.enter(v1beta1.TransitionPreparing)
		return transitioning("%s runs the job while the new colour starts.", old.Meta.Name)
	case !old.Suspended():
		return p.untilDeadline(p.stopping().do(suspend(old, v1beta1.HandoverOutgoing)))
	case p.abortAsked():
		return p.abort(abortedByUser)
	case p.desired.Suspended():
		return p.abort("The job is suspended.")
	case !next.exists():
		return p.abort(p.otherName() + " was deleted.")
	case next.hasFailed():
		return p.abort(failureOf(next))
	}

	from := p.finalRestorePoint(old)
	switch {
	case from == "" && old.isAtRest():
		return p.abort(old.Meta.Name + " has stopped without a savepoint or a checkpoint to hand over.")
	case from == "":
		return p.untilDeadline(p.stopping().because(old))
	}
	p.enter(v1beta1.TransitionStarting)
	p.state.Transition.From = from
	return p.starting()
}

// finalRestorePoint returns the path that the old job has ended with, once nothing can run that job again. Until then it
// returns "".
//
// A JobManager that restarts may go on with the job. So each must be terminating, which keeps the kubelet from
// restarting it, and be a process from before the stop. Waiting until the pods are gone would add seconds of downtime.
func (p *planner) finalRestorePoint(old *Child) string {
	mayRunJob := func(jobManager JobManager) bool {
		restarted := jobManager.Process != "" && !slices.Contains(p.state.Transition.OldJobManagers, jobManager.Process)
		return restarted || !jobManager.Terminating
	}
	stopped := old.Suspended() && old.Status.ObservedGeneration == old.Meta.Generation && old.Run() == nil
	if !stopped || old.Status.Sluice == nil || old.WantsJobManager || slices.ContainsFunc(old.JobManagers, mayRunJob) {
		return ""
	}
	restore := old.Status.Sluice.Restore
	isPath := restore.Source == v1beta1.RestoreSavepoint || restore.Source == v1beta1.RestoreCheckpoint
	if !isPath || restore.JobManagerInstanceID != "" {
		return ""
	}
	return restore.Path
}

func (p *planner) starting() *step {
	return transitioning("Starting the job on %s. Until it completes a checkpoint, %s can come back from %s.",
		p.otherName(), p.activeName(), p.state.Transition.From)
}

// startNew releases the new job, and waits for its first checkpoint. An edit waits too, since either colour may end up
// with the state.
func (p *planner) startNew() *step {
	old, next := p.active(), p.other()
	switch {
	case !next.exists():
		return p.promote("It was deleted, and may have completed a checkpoint before.")
	case next.hasProvedItself():
		return p.promote("Its job has shown that it works.")
	case p.abortAsked():
		return p.abort(abortedByUser)
	case p.desired.Suspended():
		return p.abort("The job is suspended.")
	case next.hasFailed():
		return p.abort(failureOf(next))
	case old.exists() && !old.Suspended():
		return p.abort(old.Meta.Name + " was resumed.")
	case next.Written.HasJob() && next.Written.Job.Spec.InitialSavepointPath == "":
		return p.untilDeadline(p.starting().do(p.release(next)))
	case next.summary().State == conditions.Ready:
		waiting := p.starting() // The job's checkpoint interval may be longer than the grace period.
		waiting.hasOwnDeadline = true
		return waiting
	default:
		return p.untilDeadline(p.starting().because(next))
	}
}

func (p *planner) release(child *Child) *Write {
	transition := p.state.Transition
	path := child.PathForFlink(transition.From)
	if transition.FromInitialPath {
		path = templateIn(transition.Spec).Spec.Job.InitialSavepointPath
	}
	return edit(child, func(edited *v1beta1.FlinkDeployment) { edited.Spec.Job.InitialSavepointPath = path })
}

// stopNew suspends a new colour that may have run. Its status may lag behind a checkpoint, so only the restore point that
// it ends with tells which colour has the job's state.
func (p *planner) stopNew() *step {
	old, next := p.active(), p.other()
	cause := p.state.Transition.Cause
	aborting := transitioning("Stopping %s, to go back to %s. %s", p.otherName(), p.activeName(), cause)
	switch {
	case !next.exists():
		return p.promote("It was deleted, and may have completed a checkpoint before. " + cause)
	case !next.Suspended():
		return aborting.do(suspend(next, ""))
	case !next.isAtRest():
		return aborting.because(next)
	case !old.exists():
		return p.promote("The transition cannot be aborted, because the old colour is gone. " + cause)
	case next.Status.Sluice.Restore.Source == v1beta1.RestoreUnknown:
		return p.promote("The transition cannot be aborted, because it may have completed a checkpoint. " + cause)
	case hasOwnState(next):
		return p.promote("The transition cannot be aborted, because it has state of its own. " + cause)
	default:
		return p.keepOldColour()
	}
}

// hasOwnState reports false only if a suspended child is known to be where it started.
func hasOwnState(child *Child) bool {
	restore, start := child.Status.Sluice.Restore, flink.WithoutUserInfo(child.Written.Job.Spec.InitialSavepointPath)
	atStart := restore.Path != "" && flink.SamePath(flink.WithoutUserInfo(restore.Path), start)
	return restore.Source != v1beta1.RestoreInitial && !atStart
}

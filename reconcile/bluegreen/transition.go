package bluegreen

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/text"
)

// This file has what both strategies share: how a transition begins and ends.

func (p *planner) beginTransition() *step {
	transition := &v1beta1.Transition{
		ID:              p.RandomID,
		Strategy:        p.settings.Strategy(p.state.TakenOver),
		Generation:      p.Parent.Generation,
		Spec:            encodeRecord(p.Parent.Spec),
		FromInitialPath: p.redeploys() || !p.keepsState(),
	}
	if !p.keepsState() {
		transition.Strategy = v1beta1.StrategyOverlap // Only a job that restores something can be held.
	}
	p.state.Transition = transition
	switch {
	case transition.Strategy == v1beta1.StrategyHandover:
		p.enter(v1beta1.TransitionPreparing)
	case transition.FromInitialPath:
		p.enter(v1beta1.TransitionStarting)
	default:
		p.enter(v1beta1.TransitionSavepointing)
	}
	return transitioning("Beginning the transition to %s.", p.otherName())
}

// enter records the next step, and gives it the whole grace period.
func (p *planner) enter(next v1beta1.TransitionStep) {
	transition := p.state.Transition
	transition.Step = next
	transition.Since = p.now
	transition.ReadySince = nil
}

// setReady records whether the new colour has done all that it must before its promotion. If it no longer has, the
// grace period begins again.
func (p *planner) setReady(ready bool) {
	switch transition := p.state.Transition; {
	case ready && transition.ReadySince == nil:
		transition.ReadySince = &p.now
	case !ready && transition.ReadySince != nil:
		p.enter(transition.Step)
	}
}

// superseded reports whether the template has been edited since the transition began.
func (p *planner) superseded() bool {
	return text.Digest(templateIn(p.state.Transition.Spec)) != text.Digest(p.template())
}

func (p *planner) abortAsked() bool {
	return p.annotatedSince(v1beta1.AnnotationAbort, p.state.Transition.Generation)
}

func (p *planner) promotionAsked() bool {
	return p.annotatedSince(v1beta1.AnnotationPromote, p.state.Transition.Generation)
}

func (p *planner) awaitPromotion(state string) *step {
	next := progressing(v1beta1.ReasonAwaitingPromotion, "%s Annotate the resource %s=%d to go on, or %s=%[3]d.",
		state, v1beta1.AnnotationPromote, p.Parent.Generation, v1beta1.AnnotationAbort)
	next.hasOwnDeadline = true
	return next
}

// untilDeadline returns a step that waits, or aborts the transition if that has lasted too long.
func (p *planner) untilDeadline(wait *step) *step {
	if p.now.Sub(p.state.Transition.Since.Time) <= p.settings.GracePeriod {
		return wait
	}
	return p.abort(fmt.Sprintf("There was no progress in %s. %s", p.settings.GracePeriod, wait.Message))
}

const abortedByUser = "The annotation " + v1beta1.AnnotationAbort + " asked for that."

func failureOf(child *Child) string {
	summary := child.summary().WithoutDeadline()
	if restarts := child.run().Restarts; summary.State != conditions.Stalled && restarts != nil && restarts.Cause != "" {
		return fmt.Sprintf("%s has failed: The job has restarted %d times: %s", child.Meta.Name, restarts.Count, restarts.Cause)
	}
	return child.Meta.Name + " has failed: " + summary.Message
}

// abort gives the new colour up. If a handover may have let it run, it must first show that it has no state of its own.
func (p *planner) abort(cause string) *step {
	transition := p.state.Transition
	transition.Cause = text.Sentence(p.desired.Redact(cause))
	if transition.Strategy == v1beta1.StrategyHandover && transition.Step == v1beta1.TransitionStarting {
		p.enter(v1beta1.TransitionAborting)
		return transitioning("Aborting the transition. %s", cause)
	}
	return p.keepOldColour()
}

// keepOldColour ends an aborted transition. The same spec is not tried again.
func (p *planner) keepOldColour() *step {
	cause := p.state.Transition.Cause
	if !p.superseded() {
		p.state.Aborted = &v1beta1.AbortedTransition{Generation: p.Parent.Generation, Cause: cause}
	}
	p.state.Transition = nil
	p.event = conditions.Explain(v1beta1.ReasonTransitionAborted, "%s stays active. %s", p.activeName(), cause)
	return transitioning("The transition is aborted. %s", cause)
}

// drop ends a transition that has not touched the old colour, and that is no longer the way to apply the spec.
func (p *planner) drop(why string) *step {
	p.state.Transition = nil
	return transitioning("%s", why)
}

// promote ends the transition, and makes the new colour the active one.
func (p *planner) promote(why string) *step {
	p.record = p.state.Transition.Spec
	p.state.Transition = nil
	p.state.Active = p.state.Active.Other()
	p.event = conditions.Explain(v1beta1.ReasonPromoted, "%s is now active. %s", p.activeName(), why)
	return transitioning("%s", p.event.Message)
}

package lifecycle

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// outcomeOf returns how the action ended, if it was the last one and was started for the present intent.
func (p *pass) outcomeOf(action Action) *Outcome {
	if outcome := p.memory.Outcome; outcome != nil && outcome.Action == action && outcome.Intent == p.intent() {
		return outcome
	}
	return nil
}

// takeInOutcome records a failed action, which is then retried after a pause, and forgets one that has since worked.
func (p *pass) takeInOutcome() {
	if p.memory.Outcome == nil {
		return
	}
	switch outcome := p.outcomeOf(p.memory.Outcome.Action); {
	case outcome == nil:
	case outcome.Failure == nil:
		if setback := p.ledger.LastFailure; setback != nil && setback.Step == string(outcome.Action) && !liesInJob(setback) {
			p.ledger.LastFailure = nil
		}
	case outcome.Action == Submit:
		p.setBack(UploadJar, outcome.Failure) // Each try needs an upload of its own.
	default:
		p.setBack(outcome.Action, outcome.Failure)
	}
}

// liesInJob reports whether the job's code or state is at fault. A jar that uploads, or a stop that is accepted, then
// says nothing of how the run or the savepoint will go.
func liesInJob(setback *v1beta1.LastFailure) bool {
	reason := Reason(setback.Reason)
	return reason == ReasonProgramFailed || reason == reasonJobFailed || reason == ReasonSavepointFailed
}

// outgrewSetback reports whether the action that failed is no longer the next, as when only its reply was lost.
// Its failure would hide the cause of whatever is waited for now.
func (p *pass) outgrewSetback(next Action) bool {
	setback := p.ledger.LastFailure
	return setback != nil && p.Confirmed && !liesInJob(setback) && setback.Step != string(next)
}

func (p *pass) setBack(step Action, cause *Cause) {
	setback := &v1beta1.LastFailure{Step: string(step), Reason: string(cause.Reason), Message: p.Scrub(cause.Message), Count: 1, Time: p.now}
	if last := p.ledger.LastFailure; last != nil && last.Step == setback.Step {
		setback.Count = min(last.Count+1, 1000)
	}
	p.ledger.LastFailure = setback
}

// backingOff reports whether the step failed too recently to be tried again.
func (p *pass) backingOff(step Action) bool {
	setback := p.ledger.LastFailure
	if setback == nil || setback.Step != string(step) {
		return false
	}
	first, longest := time.Second, 20*time.Second
	if liesInJob(setback) { // A try runs the tenant's code or writes its whole state.
		first, longest = 10*time.Second, 5*time.Minute
	}
	return p.since(setback.Time) < min(first<<min(max(setback.Count-1, 0), 10), longest)
}

package lifecycle

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
)

// This file records the last action that failed, and spaces out its retries.

// retryFailedJob is recorded as the failed action when a failed job is started again. No Decision has it as its action.
const retryFailedJob Action = "RestartFailed"

// maxCount bounds the counters in the status.
const maxCount = 1000

// resultOf returns how the action ended, if it was the last one and was started for the current intent, or else nil.
func (p *planner) resultOf(action Action) *ActionResult {
	if result := p.actions.LastResult; result != nil && result.Action == action && result.Intent == p.intent() {
		return result
	}
	return nil
}

// recordActionResult records that the last action failed, or forgets an earlier failure of one that has succeeded.
func (p *planner) recordActionResult() {
	result := p.actions.LastResult
	if result == nil || result.Intent != p.intent() {
		return
	}
	switch {
	case result.Failure != nil && result.Action == ActionSubmit:
		p.recordFailure(ActionUploadJar, result.Failure) // The retry begins with a new upload.
	case result.Failure != nil:
		p.recordFailure(result.Action, result.Failure)
	case p.lastFailed(result.Action) && !p.lastFailureIsUserError():
		p.state.LastFailure = nil
	}
}

func (p *planner) recordFailure(action Action, why *conditions.Explanation) {
	count := int32(1)
	if p.lastFailed(action) {
		count = min(p.state.LastFailure.Count+1, maxCount)
	}
	p.state.LastFailure = &v1beta1.LastFailure{
		Step:    string(action),
		Reason:  string(why.Reason),
		Message: p.Redact(why.Message),
		Count:   count,
		Time:    p.now,
	}
}

// lastFailed reports whether the recorded failure is that of the action.
func (p *planner) lastFailed(action Action) bool {
	return p.state.LastFailure != nil && p.state.LastFailure.Step == string(action)
}

// lastFailureReason is empty if no failure is recorded.
func (p *planner) lastFailureReason() v1beta1.Reason {
	if p.state.LastFailure == nil {
		return ""
	}
	return v1beta1.Reason(p.state.LastFailure.Reason)
}

// lastFailureIsUserError reports whether the job's code or its state caused the recorded failure. Such a failure is
// not over just because the next jar is uploaded, or because Flink accepts the next request for a savepoint.
func (p *planner) lastFailureIsUserError() bool {
	reason := p.lastFailureReason()
	return reason == v1beta1.ReasonProgramFailed || reason == v1beta1.ReasonJobFailed ||
		reason == v1beta1.ReasonSavepointFailed || reason == v1beta1.ReasonPreflightFailed
}

// lastFailureIsObsolete reports whether the action that failed is no longer the next one, as when it worked and only
// its reply was lost. Its failure would hide the cause of whatever Sluice now waits for.
func (p *planner) lastFailureIsObsolete(next Action) bool {
	return p.state.LastFailure != nil && !p.cached() && !p.lastFailureIsUserError() && !p.lastFailed(next)
}

// backingOff reports whether the action failed too recently to be tried again.
func (p *planner) backingOff(action Action) bool {
	if !p.lastFailed(action) {
		return false
	}
	failure := p.state.LastFailure
	if p.lastFailureIsUserError() {
		// Each try is costly: it runs the user's code, or writes the job's whole state.
		return p.since(failure.Time) < Backoff(10*time.Second, 5*time.Minute, failure.Count)
	}
	return p.since(failure.Time) < Backoff(time.Second, 20*time.Second, failure.Count)
}

// Backoff returns how long to wait after a number of failures in a row. The wait doubles with each failure.
func Backoff(first, longest time.Duration, failures int32) time.Duration {
	const maxDoublings = 10
	return min(first<<min(max(failures-1, 0), maxDoublings), longest)
}

// resetBackoffAndDeadline gives a new spec a fresh start.
func (p *planner) resetBackoffAndDeadline() {
	p.state.LastFailure = nil
	p.state.WaitingSince = nil
}

package task

import (
	"cmp"
	"time"

	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// FirstDelayAfterPanic is how long work that panicked waits before it is first tried again.
const FirstDelayAfterPanic = 5 * time.Second

// Panic describes work that panicked. Its result is lost, as it would be with the process, so the next try is as
// safe as one after a restart.
type Panic struct {
	Action lifecycle.Action
	// Wait is how long the resource is still to be left alone.
	Wait time.Duration

	// generation is that of the resource when a reconcile first learnt of the panic, or zero until then.
	generation int64
	// inARow counts the panics since the backoff began.
	inARow  int32
	retryAt time.Time
}

// Panicked returns the last panic while the task backs off after it, and otherwise nil. An edit or a deletion
// changes the generation, which ends the wait.
func (t *Task[R, M]) Panicked(generation int64) *Panic {
	last := t.lastPanic
	if last == nil {
		return nil
	}
	last.generation = cmp.Or(last.generation, generation)
	last.Wait = last.retryAt.Sub(t.runner.Now())
	if last.Wait <= 0 || last.generation != generation {
		return nil
	}
	return last
}

func (t *Task[R, M]) recordPanic(action lifecycle.Action, now time.Time) {
	inARow := cmp.Or(t.lastPanic, &Panic{}).inARow + 1
	delay := lifecycle.Backoff(FirstDelayAfterPanic, 5*time.Minute, inARow)
	t.lastPanic = &Panic{Action: action, inARow: inARow, retryAt: now.Add(delay)}
}

// clearPanic ends the backoff only if the action that has ended is the one that panicked, since a live read
// succeeds before every try of any other action.
func (t *Task[R, M]) clearPanic(action lifecycle.Action) {
	if t.lastPanic != nil && t.lastPanic.Action == action {
		t.lastPanic = nil
	}
}

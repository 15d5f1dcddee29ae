package task

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Task is the background work of one resource.
type Task[R, M any] struct {
	// Memory belongs to the controller.
	Memory M
	// Running is the work under way, or nil.
	Running *Work

	runner *Runner[R, M]
	name   types.NamespacedName
	uid    types.UID

	// ended receives, from the running work, the function that stores its result in the task.
	ended  chan func()
	cancel context.CancelFunc

	read *Read[R]
	// failures counts the live reads that have failed in a row. The next one waits until retryAt.
	failures int32
	retryAt  time.Time

	lastPanic *Panic
}

// Work describes a live read or an action.
type Work struct {
	Action  lifecycle.Action
	Started time.Time
	// Generation is that of the spec for which an action was started.
	Generation int64
}

// StartAction runs an action in the background. The action must not touch the task. It returns a function that
// records its result in the memory, which is called at the start of the next reconcile.
func (t *Task[R, M]) StartAction(action lifecycle.Action, generation int64, run func(context.Context) func(*M)) {
	t.start(action, generation, nil, Normal, func(ctx context.Context, _ Permit) func() {
		record := run(ctx)
		return func() { record(&t.Memory) }
	})
}

// Cancel asks the running work to end. It does nothing to a nil task.
func (t *Task[R, M]) Cancel() {
	if t != nil && t.Running != nil {
		t.cancel()
	}
}

// start marks the task as running, and runs the work as soon as the limiter permits. The work returns the function
// that stores its result in the task.
func (t *Task[R, M]) start(
	action lifecycle.Action, generation int64, limiter *Limiter, priority Priority,
	work func(context.Context, Permit) func(),
) {
	ctx, cancel := context.WithCancel(t.runner.Context)
	ended := make(chan func(), 1)
	t.Running = &Work{Action: action, Started: t.runner.Now(), Generation: generation}
	t.ended = ended
	t.cancel = cancel
	limiter.acquire(priority, func(permit Permit) {
		t.runner.Go(func() {
			var store func()
			// This is deferred, so that work that panics does not leave the task running for ever.
			defer func() {
				cancel()
				if store == nil {
					log.FromContext(ctx).Error(panics.ErrRecovered, "a step failed",
						"controller", t.runner.Controller, "resource", t.name.String(), "action", action)
					now := t.runner.Now()
					store = func() { t.recordPanic(action, now) }
				}
				ended <- store
				t.runner.Enqueue(t.runner.Controller, t.name)
			}()
			storeResult := work(ctx, permit)
			store = func() {
				t.clearPanic(action)
				storeResult()
			}
		})
	})
}

// collect stores the result of the running work, if that has ended.
func (t *Task[R, M]) collect() {
	select {
	case store := <-t.ended:
		t.Running = nil
		store()
	default:
	}
}

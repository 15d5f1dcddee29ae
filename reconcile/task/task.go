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

	read  *Read[R]
	retry Backoff

	lastPanic  *Panic
	panicRetry Backoff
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
	begin := t.prepare(action, generation)
	begin(func(ctx context.Context) func() {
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

// prepare marks the task as running. The function that it returns begins the work, from any goroutine.
func (t *Task[R, M]) prepare(action lifecycle.Action, generation int64) (begin func(func(context.Context) func())) {
	ctx, cancel := context.WithCancel(t.runner.Context)
	ended := make(chan func(), 1)
	t.Running = &Work{Action: action, Started: t.runner.Now(), Generation: generation}
	t.ended = ended
	t.cancel = cancel
	return func(work func(context.Context) func()) {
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
			storeResult := work(ctx)
			store = func() {
				t.clearPanic(action)
				storeResult()
			}
		})
	}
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

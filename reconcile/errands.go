package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// errands holds the background work of each resource. Nothing in it is needed after a restart.
type errands struct {
	lock       sync.Mutex
	byResource map[resourceID]*errand
}

// errand is the one piece of background work that a resource may have under way, and what the last one left.
type errand struct {
	uid types.UID

	lock sync.Mutex
	// running is the action under way, Inspect included. The three fields after it describe that action.
	running    lifecycle.Action
	started    time.Time
	generation int64
	cancel     context.CancelFunc

	// progressed says that the last inspection led to a step.
	progressed bool
	inspection *inspection
	outcome    *lifecycle.ActionResult
	upload     *lifecycle.UploadedJar
	// retryAt holds back the next inspection after a failed one. The queue's own backoff ends with every pass
	// that starts one.
	retryAt  time.Time
	failures int
	panicked panicRecord
	// noticed is the last notice that came without a status, so that it is not given again.
	noticed conditions.Explanation

	snapshot snapshotMemory
	health   healthMemory
}

func (e *errands) of(id resourceID, uid types.UID) *errand {
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.byResource == nil {
		e.byResource = map[resourceID]*errand{}
	}
	work := e.byResource[id]
	if work == nil || work.uid != uid {
		work.abort()
		work = &errand{uid: uid}
		e.byResource[id] = work
	}
	return work
}

func (e *errands) forget(id resourceID) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.byResource[id].abort()
	delete(e.byResource, id)
}

func (w *errand) abort() {
	if w != nil {
		w.update(func() {
			if w.cancel != nil {
				w.cancel()
			}
		})
	}
}

func (w *errand) update(change func()) {
	w.lock.Lock()
	defer w.lock.Unlock()
	change()
}

// start runs the work in the background, and asks for a pass when it is done. The function that the work returns
// stores its result.
func (e *engine) start(id resourceID, w *errand, action lifecycle.Action, generation int64, work func(context.Context) func()) {
	w.update(func() { w.running, w.started, w.generation = action, e.now(), generation })
	e.spawn(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		w.update(func() { w.cancel = cancel })
		// The rest is deferred, so that work that panics does not leave the resource busy.
		var store func()
		defer e.wake(id)
		defer w.update(func() {
			w.running, w.cancel = lifecycle.ActionNone, nil
			w.panicked.note(action, store == nil, e.now())
			if store == nil {
				log.FromContext(ctx).Error(panics.ErrRecovered, "a step failed", "kind", id.kind, "resource", id.String(), "action", action)
				return
			}
			store()
		})
		store = work(ctx)
	})
}

// settle drops what a decision on a confirmed observation has taken in.
func (w *errand) settle(world lifecycle.ObservedState, progressed bool) {
	if world.Live == nil {
		return
	}
	w.update(func() {
		w.outcome, w.progressed = nil, progressed
		if w.upload != nil && (w.upload.JobManagerInstanceID != world.Cluster.JobManagerInstanceID || world.Flink.Answers() && !slices.Contains(world.Live.Jars, w.upload.ID)) {
			w.upload = nil
		}
	})
}

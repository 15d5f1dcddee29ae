package reconcile

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// The wait after a panic doubles each time, up to the longest.
const firstPanicWait, longestPanicWait = 5 * time.Second, 5 * time.Minute

// inBackground returns the engine's spawn, whose goroutines cannot end the process.
func inBackground(ctx context.Context) func(func(context.Context)) {
	return func(work func(context.Context)) {
		go panics.Contain(func() { work(ctx) })
	}
}

// panicRecord is the last panic in a resource's background work. The zero value means that there was none.
// The work's result is lost, as it would be with the process, so the next try is as safe as one after a restart.
type panicRecord struct {
	action lifecycle.Action
	time   time.Time
	wait   time.Duration
	// generation is the one that the panic was reported for, or zero until it is.
	generation int64
}

// note takes in how an action ended. Only a success of the action that panicked ends the backoff, since an inspection
// succeeds before every try of another action.
func (p *panicRecord) note(action lifecycle.Action, panicked bool, now time.Time) {
	switch {
	case panicked:
		*p = panicRecord{action: action, time: now, wait: min(max(2*p.wait, firstPanicWait), longestPanicWait)}
	case action == p.action:
		*p = panicRecord{}
	}
}

// waitAfterPanic returns how long a resource is still left alone after a panic, and says so in its status, unless
// another operator writes that. An edit or a deletion ends the wait.
func (e *engine) waitAfterPanic(ctx context.Context, object v1beta1.Object, work *errand, ours bool) (time.Duration, error) {
	var last panicRecord
	work.update(func() {
		if work.panicked.generation == 0 {
			work.panicked.generation = object.GetGeneration()
		}
		last = work.panicked
	})
	wait := last.time.Add(last.wait).Sub(e.now())
	if wait <= 0 || last.generation != object.GetGeneration() {
		return 0, nil
	}
	if !ours {
		return wait, nil
	}
	return wait, ignoreStale(e.reportPanic(ctx, object, last.action))
}

// reportPanic changes the conditions alone, and so needs none of the code that panicked.
func (e *engine) reportPanic(ctx context.Context, object v1beta1.Object, action lifecycle.Action) error {
	updated := object.DeepCopyObject().(v1beta1.Object)
	var health *v1beta1.ConditionedStatus
	var status *v1beta1.CommonStatus
	switch updated := updated.(type) {
	case *v1beta1.FlinkDeployment:
		health, status = &updated.Status.ConditionedStatus, &updated.Status.CommonStatus
	case *v1beta1.FlinkSessionJob:
		health, status = &updated.Status.ConditionedStatus, &updated.Status
	case *v1beta1.FlinkStateSnapshot:
		health = &updated.Status.ConditionedStatus
	}
	if status != nil {
		lifecycle.FailIfUnstarted(status)
	}
	before := *health.DeepCopy()
	stalled := conditions.New(conditions.Stalled, v1beta1.ReasonInternalError,
		"The step %s failed, and will be tried again: %v.", action, panics.ErrRecovered)
	now := metav1.NewTime(e.now().Truncate(time.Second))
	conditions.Set(health, object.GetGeneration(), now, stalled)
	if health.Error == before.Error && health.ObservedGeneration == before.ObservedGeneration {
		return nil
	}
	patch := client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})
	if err := e.client.Status().Patch(ctx, updated, patch); err != nil {
		return err
	}
	e.announceTransition(ctx, updated, before, *health)
	return nil
}

// pollInBackground polls a cluster. A poll that panics counts as one without an answer, so that no resource goes on
// showing the answer before it.
func (e *engine) pollInBackground(cluster types.NamespacedName, seen *sight) {
	e.spawn(func(ctx context.Context) {
		panicked := true
		defer e.withPoll(cluster, func(last *poll) {
			last.underWay = false
			if panicked {
				last.FlinkState = lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: panics.ErrRecovered.Error()}
				last.incarnation = seen.JobManagerInstanceID
				last.ended = e.now().Add(firstPanicWait)
			}
		})
		e.ask(ctx, cluster, seen)
		panicked = false
	})
}

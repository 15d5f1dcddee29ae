package reconcile

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// snapshotMemory is what a snapshot's background work has left. A restart only makes that work happen again.
type snapshotMemory struct {
	found   *snapshotSight
	outcome *snapshot.ActionResult
	// disposal is Flink's ID of the one under way.
	disposal rest.TriggerID
	// notBefore paces the inspections of one version of the snapshot.
	version   string
	notBefore time.Time
	// retryAt holds back the next inspection after a failed pass, by retryDelay.
	retryAt    time.Time
	retryDelay time.Duration
}

// snapshotPass is pass for a FlinkStateSnapshot.
func (e *engine) snapshotPass(ctx context.Context, id resourceID) (time.Duration, error) {
	seen, err := e.loadSnapshot(ctx, e.client, id)
	if apierrors.IsNotFound(err) {
		e.forget(id)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	object, finalizer := seen.object, finalizers[id.kind]
	held, deleting := controllerutil.ContainsFinalizer(object, finalizer), object.DeletionTimestamp != nil
	ours := seen.target == nil || !seen.target.ManagedByOtherOperator()
	switch {
	case deleting && !held:
		return 0, nil
	case !deleting && !held && ours && snapshot.MayDeleteFiles(object):
		return 0, e.markSnapshot(ctx, object)
	}
	work := e.errands.of(id, object.UID)
	if wait, err := e.waitAfterPanic(ctx, object, work, ours); wait > 0 {
		return wait, err
	}
	var memory snapshotMemory
	var busy bool
	work.update(func() {
		if busy = work.running != lifecycle.ActionNone; !busy {
			memory, work.snapshot.found = work.snapshot, nil
		}
	})
	switch found := memory.found; {
	case busy:
		return 0, nil
	case found == nil:
	case found.err != nil:
		e.delayInspection(work)
		return 0, found.err
	case found.object.ResourceVersion != object.ResourceVersion || e.now().Sub(found.ended) > inspectionLife:
		return cacheLag, nil
	default:
		seen = found
	}
	again, err := e.stepSnapshot(ctx, id, seen, work, memory)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return cacheLag, nil
	}
	if err != nil {
		e.delayInspection(work)
		return 0, err
	}
	if ours && !deleting {
		if err := e.markSnapshot(ctx, seen.object); err != nil {
			return 0, err
		}
	}
	return again, nil
}

// The wait after a failed pass over a snapshot doubles from the first of these to the second.
const firstSnapshotRetry, longestSnapshotRetry = 200 * time.Millisecond, 30 * time.Second

// delayInspection backs off after a failed pass. The queue's own backoff does not: the pass that starts the next
// inspection succeeds, and so resets it.
func (e *engine) delayInspection(work *errand) {
	work.update(func() {
		memory := &work.snapshot
		memory.retryDelay = min(max(2*memory.retryDelay, firstSnapshotRetry), longestSnapshotRetry)
		memory.retryAt = e.now().Add(memory.retryDelay)
	})
}

func (e *engine) stepSnapshot(ctx context.Context, id resourceID, seen *snapshotSight, work *errand, memory snapshotMemory) (time.Duration, error) {
	observation := snapshot.Observation{Snapshot: seen.object, Now: e.now(), RandomID: e.nonce(), Live: seen.live, LastResult: memory.outcome}
	if seen.target != nil {
		observation.Target = seen.target.Workload
	}
	decision, version := snapshot.Decide(observation), seen.object.ResourceVersion
	if decision.Action == lifecycle.ActionReadLive {
		if wait := memory.retryAt.Sub(e.now()); wait > 0 {
			return wait, nil
		}
		if wait := memory.notBefore.Sub(e.now()); wait > 0 && memory.version == version {
			return wait, nil
		}
		e.startSnapshotInspection(id, work, memory.disposal)
		return 0, nil
	}
	if decision.Action == lifecycle.ActionFinalize {
		err := e.patchMetadata(ctx, seen.object, func(object client.Object) { controllerutil.RemoveFinalizer(object, finalizers[id.kind]) })
		if err == nil && decision.Event != nil {
			e.announce(ctx, seen.object, *decision.Event, true)
		}
		return 0, err
	}
	if err := e.reportSnapshot(ctx, seen, decision.Status); err != nil {
		return 0, err
	}
	if live := seen.live; live != nil {
		work.update(func() {
			work.snapshot = snapshotMemory{version: version, notBefore: e.now().Add(decision.RequeueAfter)}
			if live.ReadError != "" || live.Operation != nil && !live.Operation.Done {
				work.snapshot.disposal = memory.disposal
			}
		})
	}
	if decision.Action != lifecycle.ActionNone {
		e.startSnapshotAction(id, *seen, work, decision.Action)
	}
	return decision.RequeueAfter, nil
}

// loadSnapshot reads a snapshot, and its target if that exists.
func (e *engine) loadSnapshot(ctx context.Context, reader client.Reader, id resourceID) (*snapshotSight, error) {
	seen := &snapshotSight{object: &v1beta1.FlinkStateSnapshot{}}
	if err := reader.Get(ctx, id.NamespacedName, seen.object); err != nil {
		return nil, err
	}
	target, named := targetOf(seen.object)
	if !named {
		return seen, nil
	}
	var err error
	seen.target, err = e.load(ctx, reader, target)
	return seen, client.IgnoreNotFound(err)
}

func targetOf(object *v1beta1.FlinkStateSnapshot) (target resourceID, named bool) {
	reference := object.Spec.JobReference
	if reference == nil || reference.Kind != v1beta1.KindDeployment && reference.Kind != v1beta1.KindSessionJob ||
		validation.IsDNS1123Subdomain(reference.Name) != nil {
		return target, false
	}
	return resourceID{reference.Kind, types.NamespacedName{Namespace: object.Namespace, Name: reference.Name}}, true
}

// markSnapshot keeps up the labels and annotations, and holds the finalizer only while there may be files to delete.
func (e *engine) markSnapshot(ctx context.Context, object *v1beta1.FlinkStateSnapshot) error {
	finalizer, disposes := finalizers[v1beta1.KindSnapshot], snapshot.MayDeleteFiles(object)
	wanted := labels.Merge(object.Labels, snapshot.Labels(object))
	annotations := labels.Merge(object.Annotations, snapshot.Annotations(object))
	if maps.Equal(object.Labels, wanted) && maps.Equal(object.Annotations, annotations) && controllerutil.ContainsFinalizer(object, finalizer) == disposes {
		return nil
	}
	return ignoreStale(e.patchMetadata(ctx, object, func(changed client.Object) {
		if len(annotations) > 0 {
			changed.SetAnnotations(annotations)
		}
		if changed.SetLabels(wanted); disposes {
			controllerutil.AddFinalizer(changed, finalizer)
		} else {
			controllerutil.RemoveFinalizer(changed, finalizer)
		}
	}))
}

// reportSnapshot is report for a snapshot.
func (e *engine) reportSnapshot(ctx context.Context, seen *snapshotSight, status *v1beta1.FlinkStateSnapshotStatus) error {
	before := seen.object
	if status == nil || equality.Semantic.DeepEqual(&before.Status, status) {
		return nil
	}
	updated := before.DeepCopy()
	updated.Status = *status.DeepCopy()
	if err := e.client.Status().Patch(ctx, updated, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	seen.object = updated
	e.announceTransition(ctx, updated, before.Status.ConditionedStatus, status.ConditionedStatus)
	return nil
}

// Package status writes statuses and records events. What a status says is decided elsewhere.
//
// A status is written only if it has changed, and only over the version of the resource that the decision saw. If the
// resource has changed since, the write fails with a conflict, and the controller decides again.
package status

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// Writer writes the status of the Flink kinds.
type Writer struct{ *env.Env }

// PatchWorkload stores a workload's status, and then records the event, which may be nil. Afterwards scope.Object is
// the new version, and the rest of the scope is as before.
func (w Writer) PatchWorkload(
	ctx context.Context, scope *observe.Scope, status *v1beta1.FlinkDeploymentStatus, event *conditions.Explanation,
) error {
	if status == nil || equality.Semantic.DeepEqual(scope.Status, status) {
		return nil
	}
	updated := scope.Object.DeepCopyObject().(v1beta1.Object)
	switch updated := updated.(type) {
	case *v1beta1.FlinkDeployment:
		updated.Status = *status.DeepCopy()
	case *v1beta1.FlinkSessionJob:
		updated.Status = *status.CommonStatus.DeepCopy()
	}
	if err := w.patch(ctx, scope.Object, updated); err != nil {
		return err
	}
	scope.Object = updated
	w.Metrics.StatusWritten(scope.ID, scope.Meta.UID, &scope.Status.CommonStatus, &status.CommonStatus, event)

	switch {
	case event == nil:
	case event.Reason == v1beta1.ReasonTakenOver:
		w.Inform(ctx, updated, *event)
	case event.Reason == v1beta1.ReasonJobLost:
		w.Warn(ctx, updated, *event)
		return nil // The new condition only repeats the event.
	default:
		w.Warn(ctx, updated, *event)
	}
	w.recordTransition(ctx, updated, &scope.Status.ConditionedStatus, &status.ConditionedStatus)
	return nil
}

// PatchSnapshot stores a snapshot's status, which may be nil for no change. It returns the version that is now stored.
func (w Writer) PatchSnapshot(
	ctx context.Context, snapshot *v1beta1.FlinkStateSnapshot, status *v1beta1.FlinkStateSnapshotStatus,
) (*v1beta1.FlinkStateSnapshot, error) {
	if status == nil || equality.Semantic.DeepEqual(&snapshot.Status, status) {
		return snapshot, nil
	}
	updated := snapshot.DeepCopy()
	updated.Status = *status.DeepCopy()
	if err := w.patch(ctx, snapshot, updated); err != nil {
		return nil, err
	}
	w.recordTransition(ctx, updated, &snapshot.Status.ConditionedStatus, &status.ConditionedStatus)
	return updated, nil
}

// PatchPanic marks a resource as Stalled because an action panicked. It changes only the conditions, and so needs none
// of the code that panicked.
func (w Writer) PatchPanic(ctx context.Context, object v1beta1.Object, action lifecycle.Action) error {
	updated, status := copyToStall(object)
	before := status.DeepCopy()
	stalled := conditions.New(conditions.Stalled, v1beta1.ReasonInternalError,
		"The step %s failed, and will be tried again: %v.", action, panics.ErrRecovered)
	conditions.Set(status, object.GetGeneration(), metav1.NewTime(w.Now().Truncate(time.Second)), stalled)
	if status.Error == before.Error && status.ObservedGeneration == before.ObservedGeneration {
		return nil
	}
	if err := w.patch(ctx, object, updated); err != nil {
		return kube.IgnoreStale(err)
	}
	w.recordTransition(ctx, updated, before, status)
	return nil
}

// copyToStall returns a copy of a resource that is fit to be Stalled, and the conditions in it.
func copyToStall(object v1beta1.Object) (updated v1beta1.Object, status *v1beta1.ConditionedStatus) {
	updated = object.DeepCopyObject().(v1beta1.Object)
	switch updated := updated.(type) {
	case *v1beta1.FlinkDeployment:
		lifecycle.FailIfUnstarted(&updated.Status.CommonStatus)
		status = &updated.Status.ConditionedStatus
	case *v1beta1.FlinkSessionJob:
		lifecycle.FailIfUnstarted(&updated.Status)
		status = &updated.Status.ConditionedStatus
	case *v1beta1.FlinkStateSnapshot:
		status = &updated.Status.ConditionedStatus
	case *v1beta1.FlinkBlueGreenDeployment:
		status = &updated.Status.ConditionedStatus
	}
	return updated, status
}

// Warn records a warning event.
func (w Writer) Warn(ctx context.Context, object client.Object, event conditions.Explanation) {
	w.record(ctx, object, corev1.EventTypeWarning, event)
}

// Inform records a normal event.
func (w Writer) Inform(ctx context.Context, object client.Object, event conditions.Explanation) {
	w.record(ctx, object, corev1.EventTypeNormal, event)
}

func (w Writer) patch(ctx context.Context, before, after client.Object) error {
	return w.Client.Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// recordTransition records an event if the reason has changed, or the resource has become or stopped being Stalled.
func (w Writer) recordTransition(ctx context.Context, object client.Object, before, after *v1beta1.ConditionedStatus) {
	was := conditions.Get(before)
	is := conditions.Get(after)
	stalledChanged := (was.State == conditions.Stalled) != (is.State == conditions.Stalled)
	switch {
	case is.Reason == "", is.Reason == was.Reason && !stalledChanged:
	case after.Error != "":
		w.Warn(ctx, object, is.Explanation)
	default:
		w.Inform(ctx, object, is.Explanation)
	}
}

func (w Writer) record(ctx context.Context, object client.Object, eventType string, event conditions.Explanation) {
	log.FromContext(ctx).Info(event.Message, "reason", event.Reason)
	w.Events.Eventf(object, nil, eventType, string(event.Reason), "Reconcile", "%s", event.Message)
}

package reconcile

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// report writes the status if it changed, under the lock of the version that the decision saw. The subject then
// holds the new version.
func (e *engine) report(ctx context.Context, s *subject, work *errand, decision lifecycle.Decision) error {
	if decision.Status == nil {
		if notice := decision.Event; notice != nil && *notice != work.noticed {
			work.noticed = *notice
			e.announce(ctx, s.object, *notice, true)
		}
		return nil
	}
	if equality.Semantic.DeepEqual(s.Status, decision.Status) {
		return nil
	}
	updated := s.object.DeepCopyObject().(v1beta1.Object)
	switch updated := updated.(type) {
	case *v1beta1.FlinkDeployment:
		updated.Status = *decision.Status.DeepCopy()
	case *v1beta1.FlinkSessionJob:
		updated.Status = *decision.Status.CommonStatus.DeepCopy()
	}
	if err := e.client.Status().Patch(ctx, updated, client.MergeFromWithOptions(s.object, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	s.object = updated
	if notice := decision.Event; notice != nil {
		e.announce(ctx, updated, *notice, notice.Reason != v1beta1.ReasonTakenOver)
	}
	if decision.Event == nil || decision.Event.Reason != v1beta1.ReasonJobLost {
		e.announceTransition(ctx, updated, s.Status.ConditionedStatus, decision.Status.ConditionedStatus)
	}
	return nil
}

// announceTransition gives an event when the reason changes, or the resource stalls.
func (e *engine) announceTransition(ctx context.Context, object client.Object, before, after v1beta1.ConditionedStatus) {
	stalled := func(health v1beta1.ConditionedStatus) bool {
		return meta.IsStatusConditionTrue(health.Conditions, v1beta1.ConditionStalled)
	}
	was, is := meta.FindStatusCondition(before.Conditions, v1beta1.ConditionReady), meta.FindStatusCondition(after.Conditions, v1beta1.ConditionReady)
	if is != nil && (cmp.Or(was, &metav1.Condition{}).Reason != is.Reason || stalled(before) != stalled(after)) {
		e.announce(ctx, object, conditions.Explanation{Reason: v1beta1.Reason(is.Reason), Message: is.Message}, after.Error != "")
	}
}

func (e *engine) announce(ctx context.Context, object client.Object, cause conditions.Explanation, warning bool) {
	kind := corev1.EventTypeNormal
	if warning {
		kind = corev1.EventTypeWarning
	}
	log.FromContext(ctx).Info(cause.Message, "reason", cause.Reason)
	e.events.Eventf(object, nil, kind, string(cause.Reason), "Reconcile", "%s", cause.Message)
}

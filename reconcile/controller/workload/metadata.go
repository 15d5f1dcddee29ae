package workload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// ensureFinalizer adds the finalizer before anything is started for a resource. It reports whether the reconcile may
// go on. Adding the finalizer causes the next one.
func (r *reconciler) ensureFinalizer(ctx context.Context, scope *observe.Scope) (proceed bool, err error) {
	finalizer := kube.Finalizer(r.kind)
	switch {
	case controllerutil.ContainsFinalizer(scope.Object, finalizer):
		return true, nil
	case scope.Deleting() || v1beta1.IsCanary(scope.Object):
		return false, nil
	case scope.ManagedByOtherOperator():
		return true, nil
	default:
		return false, kube.IgnoreStale(kube.Patch(ctx, r.Client, scope.Object, func(object v1beta1.Object) {
			controllerutil.AddFinalizer(object, finalizer)
		}))
	}
}

// removeRecoverAnnotation removes the annotation when the new status first shows the run as running. The user meant
// it for one loss of state, and in a backup it would apply to the next one too. The removal is tried once, so as not to
// fight a tool that puts the annotation back.
func (r *reconciler) removeRecoverAnnotation(
	ctx context.Context, scope *observe.Scope, status *v1beta1.FlinkDeploymentStatus,
) {
	_, annotated := scope.Meta.Annotations[v1beta1.AnnotationRecover]
	if !annotated || scope.Run() == nil || scope.Run().WasRunning || status == nil {
		return
	}
	if run := status.Sluice.Run; run == nil || !run.WasRunning {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, scope.Meta.UID, v1beta1.AnnotationRecover)
	err := r.Client.Patch(ctx, scope.Object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch))
	if kube.IgnoreStale(err) != nil {
		log.FromContext(ctx).Error(err, "the annotation stays", "annotation", v1beta1.AnnotationRecover)
	}
}

package workload

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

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

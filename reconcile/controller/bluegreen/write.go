package bluegreen

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/bluegreen"
)

func (r *reconciler) write(ctx context.Context, write bluegreen.Write) error {
	switch write.Verb {
	case bluegreen.Create:
		return r.Client.Create(ctx, write.Object)
	case bluegreen.Apply:
		return kube.Apply(ctx, r.Client, write.Object)
	case bluegreen.Patch:
		return r.patch(ctx, write)
	case bluegreen.Retire:
		if err := r.patch(ctx, write); err != nil && !kube.IsRefusal(err) {
			return err
		}
	case bluegreen.Delete:
	}
	return kube.Delete(ctx, r.Client, write.Stored)
}

func (r *reconciler) patch(ctx context.Context, write bluegreen.Write) error {
	return r.Client.Patch(ctx, write.Object, client.MergeFromWithOptions(write.Stored, client.MergeFromWithOptimisticLock{}))
}

// isOutdated reports whether a write failed because its object had changed since it was read.
func isOutdated(err error) bool { return kube.IsStale(err) || apierrors.IsAlreadyExists(err) }

func failureOf(err error) *bluegreen.Failure {
	if err == nil {
		return nil
	}
	return &bluegreen.Failure{Message: err.Error(), Refused: kube.IsRefusal(err)}
}

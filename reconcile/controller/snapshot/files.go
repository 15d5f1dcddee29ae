package snapshot

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// This file finds the reasons to keep the files of a deleted snapshot. Each function returns "" if it finds none.
// The snapshot's own namespace is read live. Other namespaces are read from the cache, and what is found there is not
// named, since it belongs to another tenant.

// deletedWith names the namespace or the CRD, if the snapshot is deleted only because that is.
func (r *reconciler) deletedWith(ctx context.Context, object *v1beta1.FlinkStateSnapshot) (string, error) {
	for _, parent := range []*metav1.PartialObjectMetadata{
		kube.WithKind(kube.Namespace, metav1.ObjectMeta{Name: object.Namespace}),
		kube.WithKind(kube.CRD, metav1.ObjectMeta{Name: kube.CRDName(v1beta1.KindSnapshot)}),
	} {
		kind := parent.Kind
		if err := r.Live.Get(ctx, client.ObjectKeyFromObject(parent), parent); client.IgnoreNotFound(err) != nil {
			return "", err
		}
		if parent.DeletionTimestamp != nil {
			return "its " + kind, nil
		}
	}
	return "", nil
}

// findDuplicate names another snapshot of the same files that is not being deleted.
func (r *reconciler) findDuplicate(ctx context.Context, object *v1beta1.FlinkStateSnapshot) (string, error) {
	keepsFiles := func(other *v1beta1.FlinkStateSnapshot) bool {
		return other.DeletionTimestamp == nil && flink.SamePath(snapshot.PathOf(other), object.Status.Path)
	}
	var here, everywhere v1beta1.FlinkStateSnapshotList
	if err := r.Live.List(ctx, &here, client.InNamespace(object.Namespace)); err != nil {
		return "", err
	}
	for _, other := range here.Items {
		if keepsFiles(&other) {
			return "the snapshot " + other.Name, nil
		}
	}
	if err := r.Client.List(ctx, &everywhere, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	for _, other := range everywhere.Items {
		if other.Namespace != object.Namespace && keepsFiles(&other) {
			return "a snapshot in another namespace", nil
		}
	}
	return "", nil
}

// findUser names a workload that needs the savepoint.
func (r *reconciler) findUser(ctx context.Context, object *v1beta1.FlinkStateSnapshot) (string, error) {
	user, err := observe.SavepointUser(ctx, r.Live, object.Namespace, object.Status.Path)
	if err != nil || user != "" {
		return user, err
	}
	user, err = observe.SavepointUser(ctx, r.Client, metav1.NamespaceAll, object.Status.Path)
	if user != "" {
		return "another job", nil
	}
	return "", err
}

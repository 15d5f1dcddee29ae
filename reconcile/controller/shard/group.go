package shard

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/bluegreen"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/shard"
)

// This file reads groups from the cache. The objects that it returns belong to the cache, and must not be changed.

var (
	errGone      = errors.New("the resource is not in the cache")
	errCacheLags = errors.New("the cache lacks a resource that exists")
)

// member is one resource of a group.
type member struct {
	kube.ID
	object v1beta1.Object
}

// get returns nil if there is no such resource.
func (f *Filter) get(ctx context.Context, id kube.ID) (v1beta1.Object, error) {
	if id.Name == "" {
		return nil, nil
	}
	object := v1beta1.New(id.Kind)
	err := f.Client.Get(ctx, id.NamespacedName, object, client.UnsafeDisableDeepCopy)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// rootOf follows a snapshot to its job, and a session job to its cluster. The root need not exist, and is the zero ID if
// the way to it ends earlier. It calls absent for a resource on that way that the cache lacks.
func (f *Filter) rootOf(ctx context.Context, id kube.ID, absent func(context.Context, kube.ID) error) (kube.ID, error) {
	for next := id; ; {
		isRoot := next.Kind != v1beta1.KindSnapshot && next.Kind != v1beta1.KindSessionJob
		if isRoot && (next == id || !f.Shards.HasNamed()) {
			return next, nil
		}
		object, err := f.get(ctx, next)
		switch {
		case err != nil:
			return kube.ID{}, err
		case object == nil && next == id:
			return kube.ID{}, errGone
		case object == nil && isRoot:
			return next, absent(ctx, next)
		case object == nil:
			return kube.ID{}, absent(ctx, next)
		case isRoot:
			return next, nil
		}
		next = f.belongsTo(object)
	}
}

func (f *Filter) belongsTo(object v1beta1.Object) kube.ID {
	job, isJob := object.(*v1beta1.FlinkSessionJob)
	if !isJob {
		return observe.SnapshotTarget(object.(*v1beta1.FlinkStateSnapshot))
	}
	cluster := types.NamespacedName{Namespace: job.Namespace, Name: job.Spec.DeploymentName}
	if !f.Shards.IsZero() {
		// This decodes the recorded spec, which an install without shards is spared. It differs only after a refused edit.
		cluster.Name = workload.SessionClusterName(job)
	}
	return kube.ID{Kind: v1beta1.KindDeployment, NamespacedName: cluster}
}

// confirmAbsent keeps the default shard from taking a resource for its own, only because the cache of another kind lags.
func (f *Filter) confirmAbsent(ctx context.Context, id kube.ID) error {
	if f.Shard != shard.Default || !f.Shards.HasNamed() || len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		return nil
	}
	err := f.Live.Get(ctx, id.NamespacedName, kube.Metadata(v1beta1.GroupVersion.WithKind(id.Kind)))
	if err == nil {
		return errCacheLags
	}
	return client.IgnoreNotFound(err)
}

func (f *Filter) observe(ctx context.Context, root v1beta1.Object) (shard.Observation, error) {
	o := shard.Observation{Self: f.Shard, Holder: holderOf(root), Labels: root.GetLabels()}
	if f.Shards.IsZero() {
		return o, nil // Nothing else could change the decision.
	}
	o.OtherOperator = isOfOtherOperator(root)
	owner := v1beta1.ParentOf(root)
	if owner == nil {
		return o, nil
	}
	name := types.NamespacedName{Namespace: root.GetNamespace(), Name: owner.Name}
	parent, err := f.get(ctx, kube.ID{Kind: v1beta1.KindBlueGreen, NamespacedName: name})
	o.ParentMissing = parent == nil || parent.GetUID() != owner.UID
	if !o.ParentMissing {
		o.Labels = parent.GetLabels()
	}
	return o, err
}

// holderOf takes a root, or nil.
func holderOf(object client.Object) shard.Name {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		return shard.Name(object.Status.Shard)
	case *v1beta1.FlinkBlueGreenDeployment:
		return shard.Name(object.Status.Shard)
	default:
		return shard.Default
	}
}

func isOfOtherOperator(object v1beta1.Object) bool {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		return workload.WrittenByOtherOperator(&object.Status.CommonStatus)
	case *v1beta1.FlinkSessionJob:
		return workload.WrittenByOtherOperator(&object.Status)
	case *v1beta1.FlinkBlueGreenDeployment:
		return bluegreen.ManagedByOtherOperator(object)
	default:
		return false
	}
}

// members returns a resource, if it exists, and all that belongs to it.
func (f *Filter) members(ctx context.Context, id kube.ID) (members []member, err error) {
	object, err := f.get(ctx, id)
	if err != nil {
		return nil, err
	}
	if object != nil {
		members = append(members, member{id, object})
	}
	targets := map[kube.ID]bool{id: true}
	if id.Kind == v1beta1.KindDeployment {
		jobs, err := kube.SessionJobsOn(ctx, f.Client, id.NamespacedName)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if f.belongsTo(job) != id {
				continue
			}
			jobID := kube.ID{Kind: v1beta1.KindSessionJob, NamespacedName: client.ObjectKeyFromObject(job)}
			members = append(members, member{jobID, job})
			targets[jobID] = true
		}
	}
	var snapshots v1beta1.FlinkStateSnapshotList
	err = f.Client.List(ctx, &snapshots, client.InNamespace(id.Namespace), client.UnsafeDisableDeepCopy)
	for i := range snapshots.Items {
		if snapshot := &snapshots.Items[i]; targets[observe.SnapshotTarget(snapshot)] {
			snapshotID := kube.ID{Kind: v1beta1.KindSnapshot, NamespacedName: client.ObjectKeyFromObject(snapshot)}
			members = append(members, member{snapshotID, snapshot})
		}
	}
	return members, err
}

// snapshotRequests names the snapshots of a FlinkDeployment or a session job that have work left.
func (f *Filter) snapshotRequests(ctx context.Context, id kube.ID) (requests []controller.Request) {
	members, _ := f.members(ctx, id) // The cache fails only at shutdown.
	for _, m := range members {
		if m.Kind == v1beta1.KindSnapshot && waits(m.object) {
			requests = append(requests, controller.Request{NamespacedName: m.NamespacedName})
		}
	}
	return requests
}

// waits reports whether a resource needs a controller.
func waits(object v1beta1.Object) bool {
	snapshot, isSnapshot := object.(*v1beta1.FlinkStateSnapshot)
	if !isSnapshot {
		return !v1beta1.IsCanary(object) && !isOfOtherOperator(object)
	}
	ended := []v1beta1.SnapshotState{v1beta1.SnapshotCompleted, v1beta1.SnapshotFailed, v1beta1.SnapshotAbandoned}
	return snapshot.DeletionTimestamp != nil || !slices.Contains(ended, snapshot.Status.State)
}

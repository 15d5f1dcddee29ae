package storage

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
	"github.com/sluice-operator/sluice/reconcile/storage"
)

// ensureConfigMap gives a pod its ConfigMap. It returns why that was refused.
func (r *reconciler) ensureConfigMap(ctx context.Context, pod toolboxPod, batch []dueTask) (*conditions.Explanation, error) {
	name := controller.ToolboxConfigMapKey(pod.Pod)
	if err := r.Client.Get(ctx, name, kube.Metadata(kube.ConfigMap)); !apierrors.IsNotFound(err) {
		return nil, err
	}
	var err error
	switch first := batch[0]; first.Request.Command {
	case toolbox.Link:
		err = r.addKeptForReports(ctx, batch)
	case toolbox.Remove:
		err = r.addKeptForRemoval(ctx, first)
	default:
	}
	if err != nil {
		return nil, err
	}
	if err := r.CreateToolboxConfigMap(ctx, pod.Pod, batch[0].Cluster, batchRequest(batch)); err != nil {
		return conditions.Explain(v1beta1.ReasonPodBlocked, "The toolbox's ConfigMap cannot be created: %v", err), nil
	}
	return nil, nil
}

// addKeptForReports tells the toolbox which checkpoints the snapshots need, and the resources that have a job's name.
// Resolving every job of a large namespace is too costly for a report.
func (r *reconciler) addKeptForReports(ctx context.Context, batch []dueTask) error {
	if err := keepSnapshots(ctx, r.Client, batch); err != nil {
		return err
	}
	for _, due := range batch {
		for _, kind := range []string{v1beta1.KindDeployment, v1beta1.KindSessionJob} {
			object := v1beta1.New(kind)
			err := r.Client.Get(ctx, due.scope.ID.NamespacedName, object, client.UnsafeDisableDeepCopy)
			if err == nil {
				due.KeepStateOf(r.resolveAlone(object))
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

// addKeptForRemoval tells the toolbox which checkpoints any resource of the namespace needs. It uses no cache.
func (r *reconciler) addKeptForRemoval(ctx context.Context, due dueTask) error {
	latest, err := r.Observer.LoadScope(ctx, r.Live, due.scope.ID)
	if err != nil {
		return err
	}
	if stillDue := storage.NextTask(latest.Workload); stillDue == nil || stillDue.ID != due.ID {
		return errors.New("the resource has changed since its leftovers were to be removed")
	}
	for _, list := range []client.ObjectList{&v1beta1.FlinkDeploymentList{}, &v1beta1.FlinkSessionJobList{}} {
		err := kube.ForEach(ctx, r.Live, due.scope.ID.Namespace, list, func(object v1beta1.Object) {
			due.KeepStateOf(r.resolveAlone(object))
		})
		if err != nil {
			return err
		}
	}
	return keepSnapshots(ctx, r.Live, []dueTask{due})
}

func keepSnapshots(ctx context.Context, reader client.Reader, batch []dueTask) error {
	var snapshots v1beta1.FlinkStateSnapshotList
	err := reader.List(ctx, &snapshots, client.InNamespace(batch[0].scope.ID.Namespace), client.UnsafeDisableDeepCopy)
	for i := range snapshots.Items {
		for _, due := range batch {
			due.KeepPath(snapshot.PathOf(&snapshots.Items[i]))
		}
	}
	return err
}

// resolveAlone resolves a session job without its cluster.
func (r *reconciler) resolveAlone(object v1beta1.Object) *workload.Workload {
	if job, isJob := object.(*v1beta1.FlinkSessionJob); isJob {
		return workload.FromSessionJob(job, nil, r.Defaults)
	}
	return workload.FromDeployment(object.(*v1beta1.FlinkDeployment), r.Defaults)
}

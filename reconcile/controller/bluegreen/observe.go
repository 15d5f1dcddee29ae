package bluegreen

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/bluegreen"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// observe reads the parent first, so that all else is newer than its status. It fails with NotFound only for the parent.
func (r *reconciler) observe(
	ctx context.Context, reader client.Reader, name types.NamespacedName,
) (o bluegreen.Observation, err error) {
	o.Parent = &v1beta1.FlinkBlueGreenDeployment{}
	if err := reader.Get(ctx, name, o.Parent); err != nil {
		return o, err
	}
	o.Defaults = r.Defaults
	o.Now = r.Now()
	o.RandomID = r.RandomID()
	o.MayTakeOver = slices.Contains(r.TakeoverNamespaces, name.Namespace)
	if err := r.observeChildren(ctx, reader, &o); err != nil {
		return o, err
	}
	if savepoint := bluegreen.SavepointName(o.Parent, o.Children); savepoint != "" {
		o.Savepoint = &v1beta1.FlinkStateSnapshot{}
		err := reader.Get(ctx, client.ObjectKey{Namespace: name.Namespace, Name: savepoint}, o.Savepoint)
		if apierrors.IsNotFound(err) {
			o.Savepoint = nil
		} else if err != nil {
			return o, err
		}
	}
	service := client.ObjectKey{Namespace: name.Namespace, Name: flink.RESTServiceName(name.Name)}
	if o.Service, err = getMetadata(ctx, reader, kube.Service, service); err != nil {
		return o, err
	}
	o.Ingress, err = getMetadata(ctx, reader, kube.Ingress, name)
	return o, err
}

func (r *reconciler) observeChildren(ctx context.Context, reader client.Reader, o *bluegreen.Observation) error {
	o.Children = map[v1beta1.Colour]*bluegreen.Child{}
	for _, colour := range []v1beta1.Colour{v1beta1.Blue, v1beta1.Green} {
		name := types.NamespacedName{Namespace: o.Parent.Namespace, Name: colour.ChildName(o.Parent.Name)}
		scope, err := r.Observer.LoadScope(ctx, reader, kube.ID{Kind: v1beta1.KindDeployment, NamespacedName: name})
		switch {
		case apierrors.IsNotFound(err):
			continue
		case err != nil:
			return err
		case !kube.OwnedBy(scope.Object, o.Parent.UID):
			o.NameTaken = name.Name
			// The garbage collector is about to delete the child of an earlier parent of this name.
			o.NameComesFree = scope.Deleting() || v1beta1.ParentOf(scope.Object) != nil
			continue
		}
		child := &bluegreen.Child{Workload: scope.Workload, Object: scope.Object.(*v1beta1.FlinkDeployment)}
		o.Children[colour] = child
		if state := o.Parent.Status.Sluice; state != nil && state.Transition != nil {
			if err := observeJobManagers(ctx, reader, scope, child); err != nil {
				return err
			}
		}
	}
	if len(o.Children) > 0 || o.NameTaken != "" {
		return nil
	}
	namesake := &v1beta1.FlinkDeployment{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(o.Parent), namesake); err != nil {
		return client.IgnoreNotFound(err)
	}
	o.NameTaken = namesake.Name
	o.NameComesFree = namesake.DeletionTimestamp != nil
	return nil
}

func observeJobManagers(ctx context.Context, reader client.Reader, scope *observe.Scope, child *bluegreen.Child) error {
	objects, err := observe.GetPods(ctx, reader, scope)
	if err != nil {
		return err
	}
	child.WantsJobManager = objects.Deployment == lifecycle.DeploymentActive
	for _, pod := range objects.JobManagerPods {
		main := observe.MainContainerStatus(pod)
		jobManager := bluegreen.JobManager{Ready: main.Ready, Terminating: pod.DeletionTimestamp != nil}
		if main.State.Running != nil {
			jobManager.Process = fmt.Sprintf("%s/%d", pod.UID, main.RestartCount)
		}
		child.JobManagers = append(child.JobManagers, jobManager)
	}
	return nil
}

// getMetadata returns nil if there is no such object.
func getMetadata(
	ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, name client.ObjectKey,
) (*metav1.PartialObjectMetadata, error) {
	object := kube.Metadata(kind)
	if err := reader.Get(ctx, name, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return kube.WithKind(kind, object.ObjectMeta), nil
}

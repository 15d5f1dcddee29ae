package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const fieldOwner = client.FieldOwner("sluice")

var kindFlinkDeployment = v1beta1.GroupVersion.WithKind(v1beta1.KindDeployment)

// nameTaken is an object of a rendered name that is not the resource's own.
type nameTaken struct{ kind, name string }

func (n nameTaken) Error() string {
	return fmt.Sprintf("The %s %q belongs to something else. Delete it, or give this resource another name.", n.kind, n.name)
}

// deploy creates the objects of a run that is being prepared, or repairs those of one that has started.
func (e *engine) deploy(ctx context.Context, s *subject, seen *sight) error {
	if excess := s.Deployed().Cluster.TemplateLimitError(); excess != nil {
		return excess // Its pods would be rendered without their template.
	}
	if s.Run().Step != v1beta1.RunPreparing {
		return e.repair(ctx, s, seen)
	}
	objects := s.rendered()
	children := childrenOf(objects)
	for _, object := range slices.Concat([]client.Object{objects.JobManager}, children) {
		if err := e.claimName(ctx, object, s.Meta.UID); err != nil {
			return err
		}
	}
	keeper, err := e.applyKeeper(ctx, s)
	if err != nil {
		return err
	}
	resource := ownerReference(kindFlinkDeployment, s.Meta)
	resource.Controller = ptr.To(false)
	objects.JobManager.OwnerReferences = []metav1.OwnerReference{resource, keeper}
	if objects.JobManager.UID, err = e.apply(ctx, objects.JobManager); err != nil {
		return err
	}
	for _, object := range children {
		if err := e.applyChild(ctx, s, objects.JobManager, object); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) repair(ctx context.Context, s *subject, seen *sight) error {
	var failures []error
	for _, repair := range seen.drift(s, s.rendered()) {
		var err error
		switch {
		case repair.keeper:
			err = e.addKeeper(ctx, s, seen.jobManager)
		case repair.resize != nil:
			err = e.resize(ctx, repair.resize, repair.replicas)
		case repair.remove != nil:
			err = e.deleteExactly(ctx, repair.remove)
		default:
			if err = e.claimName(ctx, repair.apply, s.Meta.UID, seen.jobManager.UID); err == nil {
				err = e.applyChild(ctx, s, seen.jobManager, repair.apply)
			}
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// claimName fails if the object's name is held by something that none of the owners owns.
func (e *engine) claimName(ctx context.Context, object client.Object, owners ...types.UID) error {
	kind := object.GetObjectKind().GroupVersionKind()
	holder := metadataOf(kind, metav1.ObjectMeta{})
	if err := e.live.Get(ctx, client.ObjectKeyFromObject(object), holder); err != nil || ownedBy(holder, owners...) {
		return client.IgnoreNotFound(err)
	}
	return nameTaken{kind.Kind, object.GetName()}
}

// applyChild ties an object to the run's JobManager. The Ingress outlives a run, and so keeps its address.
func (e *engine) applyChild(ctx context.Context, s *subject, jobManager metav1.Object, object client.Object) error {
	owner := ownerReference(kindDeployment, jobManager)
	if object.GetObjectKind().GroupVersionKind() == kindIngress {
		owner = ownerReference(kindFlinkDeployment, s.Meta)
	}
	object.SetOwnerReferences([]metav1.OwnerReference{owner})
	_, err := e.apply(ctx, object)
	return err
}

func ownerReference(kind schema.GroupVersionKind, owner metav1.Object) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, kind)
}

func (e *engine) apply(ctx context.Context, object client.Object) (types.UID, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return "", err
	}
	delete(content, "status")
	applied := &unstructured.Unstructured{Object: content}
	if err := e.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), fieldOwner, client.ForceOwnership); err != nil {
		return "", fmt.Errorf("the %s %q was not accepted: %w", object.GetObjectKind().GroupVersionKind().Kind, object.GetName(), err)
	}
	return applied.GetUID(), nil
}

// resize names the UID, so that it cannot hit a later Deployment of the same name.
func (e *engine) resize(ctx context.Context, deployment client.Object, replicas int32) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"replicas":%d}}`, deployment.GetUID(), replicas)
	return ignoreStale(e.client.Patch(ctx, deployment.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch)))
}

func (e *engine) deleteExactly(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return ignoreStale(e.client.Delete(ctx, object, append(options, client.Preconditions{UID: ptr.To(object.GetUID())})...))
}

// removeCluster takes one step toward a cluster's end. The JobManager goes first: if it saw its TaskManagers go,
// it might fail the job for good, and delete its high-availability data.
func (e *engine) removeCluster(ctx context.Context, s *subject, seen *sight) error {
	if seen.Deployment == lifecycle.DeploymentActive {
		return e.resize(ctx, seen.jobManager, 0)
	}
	if slices.ContainsFunc(seen.managers, func(pod *corev1.Pod) bool { return mainStatus(pod).State.Running != nil }) {
		return nil
	}
	var failures []error
	foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
	if seen.HasDeployment() {
		failures = append(failures, e.deleteExactly(ctx, seen.jobManager, foreground))
	}
	for _, child := range seen.children {
		if child.goesWithRun(s.Meta) && child.DeletionTimestamp == nil {
			failures = append(failures, e.deleteExactly(ctx, child.PartialObjectMetadata))
		}
	}
	return errors.Join(failures...)
}

package kube

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// fieldOwner is Sluice's name in the managed fields of what it renders.
const fieldOwner = client.FieldOwner("sluice")

// Apply writes an object with server-side apply, and sets its UID.
func Apply(ctx context.Context, writer client.Writer, object client.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(content, "status")
	applied := &unstructured.Unstructured{Object: content}
	err = writer.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), fieldOwner, client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("the %s %q was not accepted: %w", applied.GetKind(), object.GetName(), err)
	}
	object.SetUID(applied.GetUID())
	return nil
}

// Patch applies a change to a copy of the object and sends the difference, so that a spec that does not decode is
// left whole. It fails with a conflict if the object has changed since it was read.
func Patch[T client.Object](ctx context.Context, writer client.Writer, object T, change func(T)) error {
	changed := object.DeepCopyObject().(T)
	change(changed)
	return writer.Patch(ctx, changed, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}))
}

// Delete deletes the object, and never a later one of the same name. It succeeds if the object is already gone.
func Delete(ctx context.Context, writer client.Writer, object client.Object, options ...client.DeleteOption) error {
	sameObject := client.Preconditions{UID: new(object.GetUID())}
	return IgnoreStale(writer.Delete(ctx, object, append(options, sameObject)...))
}

// DeleteUnchanged deletes the object. It fails with a conflict if the object has changed since it was read.
func DeleteUnchanged(ctx context.Context, writer client.Writer, object client.Object) error {
	sameVersion := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	return writer.Delete(ctx, object, sameVersion)
}

// CheckUnchanged fails with a conflict if the API server has another version of a Flink resource.
func CheckUnchanged(ctx context.Context, live client.Reader, id ID, version string) error {
	latest := Metadata(v1beta1.GroupVersion.WithKind(id.Kind))
	if err := live.Get(ctx, id.NamespacedName, latest); err != nil || latest.ResourceVersion == version {
		return err
	}
	return apierrors.NewConflict(schema.GroupResource{Resource: id.Kind}, id.Name, errors.New("it has changed"))
}

// IsRefusal reports whether the API server has turned a request down, and would do so again.
func IsRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// IsStale reports whether a request failed because the object has changed or gone since it was read.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// IgnoreStale drops the errors of IsStale. The change that caused one also causes another reconcile.
func IgnoreStale(err error) error {
	if IsStale(err) {
		return nil
	}
	return err
}

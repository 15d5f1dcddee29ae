package simulation

import (
	"context"
	"errors"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// kubeClient is one process's connection to the API server. A method that it lacks panics.
type kubeClient struct {
	client.Client
	process *process
	live    bool
}

func (c kubeClient) read(ctx context.Context) (objectStore, error) {
	if !c.live {
		return c.process.cache, nil
	}
	return c.process.world.api.objectStore, c.process.call(ctx, kubeRead, "read", func() error { return nil })
}

func copyInto(target, source client.Object) {
	if partial, isPartial := target.(*metav1.PartialObjectMetadata); isPartial {
		source.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta).DeepCopyInto(&partial.ObjectMeta)
		return
	}
	reflect.ValueOf(target).Elem().Set(reflect.ValueOf(source.DeepCopyObject()).Elem())
}

// readInto leaves out the deep copy where the caller promises to change nothing, as controller-runtime's cache does.
func readInto(target, source client.Object, noDeepCopy *bool) {
	if noDeepCopy == nil || !*noDeepCopy || reflect.TypeOf(target) != reflect.TypeOf(source) {
		copyInto(target, source)
		return
	}
	reflect.ValueOf(target).Elem().Set(reflect.ValueOf(source).Elem())
}

func (c kubeClient) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	store, err := c.read(ctx)
	if err != nil {
		return err
	}
	stored := store.get(kindOf(object), key.Name)
	if stored == nil {
		return notFound(kindOf(object), key.Name)
	}
	readInto(object, stored, (&client.GetOptions{}).ApplyOptions(options).UnsafeDisableDeepCopy)
	return nil
}

func (c kubeClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	store, err := c.read(ctx)
	if err != nil {
		return err
	}
	requested := (&client.ListOptions{}).ApplyOptions(options)
	items := reflect.ValueOf(list).Elem().FieldByName("Items")
	items.SetZero()
	for _, stored := range store[strings.TrimSuffix(kindOf(list), "List")] {
		if requested.LabelSelector != nil && !requested.LabelSelector.Matches(labels.Set(stored.GetLabels())) {
			continue
		}
		// The only field selector is the index of session jobs by their cluster.
		job, isJob := stored.(*v1beta1.FlinkSessionJob)
		if isJob && requested.FieldSelector != nil &&
			requested.FieldSelector.Requirements()[0].Value != job.Spec.DeploymentName {
			continue
		}
		items.Grow(1)
		items.SetLen(items.Len() + 1)
		readInto(items.Index(items.Len()-1).Addr().Interface().(client.Object), stored, requested.UnsafeDisableDeepCopy)
	}
	return nil
}

// write carries out a request, and reads the result back into the object.
func (c kubeClient) write(ctx context.Context, verb string, object client.Object, do func(*apiServer) error) error {
	api := c.process.world.api
	kind := kindOf(object)
	return c.process.call(ctx, kubeWrite, verb+" "+kind+" "+object.GetName(), func() error {
		err := do(api)
		if stored := api.get(kind, object.GetName()); err == nil && stored != nil && verb != "delete" {
			copyInto(object, stored)
		}
		return err
	})
}

func (c kubeClient) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return c.write(ctx, "create", object, func(api *apiServer) error {
		if kindOf(object) == "Pod" && c.process.world.quotaIsUsedUp {
			return apierrors.NewForbidden(corev1.Resource("pods"), object.GetName(), errors.New("exceeded quota"))
		}
		return api.create(deepCopy(object))
	})
}

func (c kubeClient) Update(ctx context.Context, object client.Object, _ ...client.UpdateOption) error {
	return c.write(ctx, "update", object, func(api *apiServer) error { return api.update(deepCopy(object), false) })
}

func (c kubeClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.write(ctx, "delete", object, func(api *apiServer) error {
		return api.delete(kindOf(object), object.GetName(), options...)
	})
}

func (c kubeClient) Patch(
	ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption,
) error {
	return c.write(ctx, "patch", object, func(api *apiServer) error { return api.patch(object, patch, false) })
}

func (c kubeClient) Status() client.SubResourceWriter { return statusWriter{client: c} }

type statusWriter struct {
	client.SubResourceWriter
	client kubeClient
}

func (w statusWriter) Patch(
	ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return w.client.write(ctx, "report", object, func(api *apiServer) error { return api.patch(object, patch, true) })
}

func (w statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.client.write(ctx, "report", object, func(api *apiServer) error { return api.update(deepCopy(object), true) })
}

// Apply is server-side apply for an object that has one manager.
func (c kubeClient) Apply(
	ctx context.Context, configuration runtime.ApplyConfiguration, _ ...client.ApplyOption,
) error {
	applied := configuration.(interface {
		runtime.Unstructured
		SetUID(types.UID)
		GetKind() string
	})
	object := map[string]client.Object{
		"Deployment": &appsv1.Deployment{},
		"ConfigMap":  &corev1.ConfigMap{},
		"Service":    &corev1.Service{},
		"Ingress":    &networkingv1.Ingress{},
	}[applied.GetKind()]
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(applied.UnstructuredContent(), object); err != nil {
		return err
	}
	err := c.write(ctx, "apply", object, func(api *apiServer) error {
		stored := api.get(applied.GetKind(), object.GetName())
		next := deepCopy(object)
		if stored == nil {
			return api.create(next)
		}
		next.SetUID(stored.GetUID())
		next.SetResourceVersion(stored.GetResourceVersion())
		next.SetGeneration(stored.GetGeneration())
		next.SetCreationTimestamp(stored.GetCreationTimestamp())
		next.SetDeletionTimestamp(stored.GetDeletionTimestamp())
		next.SetFinalizers(stored.GetFinalizers())
		return api.update(next, false)
	})
	applied.SetUID(object.GetUID())
	return err
}

// admissionSource knows the Flink resources. Of other objects it knows as little as a set of files does.
type admissionSource struct {
	admission.Source
	api *apiServer
}

func (f admissionSource) Resource(
	_ context.Context, kind string, key types.NamespacedName,
) (v1beta1.Object, rules.Tristate) {
	if object := f.api.get(kind, key.Name); object != nil {
		return object.(v1beta1.Object), rules.Yes
	}
	return nil, rules.No
}

func (f admissionSource) JobsOn(_ context.Context, cluster types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	for _, object := range f.api.objectStore[v1beta1.KindSessionJob] {
		if job := object.(*v1beta1.FlinkSessionJob); job.Spec.DeploymentName == cluster.Name {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

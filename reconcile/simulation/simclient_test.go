package simulation

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	mergepatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// simClient is one process's connection to the API server. A method that it lacks panics.
type simClient struct {
	client.Client
	process *simProcess
	live    bool
}

func (c simClient) read(ctx context.Context) (simStore, error) {
	if !c.live {
		return c.process.cache, nil
	}
	return c.process.sim.api.simStore, c.process.call(ctx, simRead, "read", func() error { return nil })
}

func simInto(target, source client.Object) {
	if partial, isPartial := target.(*metav1.PartialObjectMetadata); isPartial {
		source.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta).DeepCopyInto(&partial.ObjectMeta)
		return
	}
	reflect.ValueOf(target).Elem().Set(reflect.ValueOf(source.DeepCopyObject()).Elem())
}

// simShare leaves out the deep copy where the caller promises to change nothing, as controller-runtime's cache does.
func simShare(target, source client.Object, noDeepCopy *bool) {
	if noDeepCopy == nil || !*noDeepCopy || reflect.TypeOf(target) != reflect.TypeOf(source) {
		simInto(target, source)
		return
	}
	reflect.ValueOf(target).Elem().Set(reflect.ValueOf(source).Elem())
}

func (c simClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	store, err := c.read(ctx)
	if err != nil {
		return err
	}
	stored := store.get(simKindOf(object), key.Name)
	if stored == nil {
		return simNotFound(simKindOf(object), key.Name)
	}
	simShare(object, stored, (&client.GetOptions{}).ApplyOptions(options).UnsafeDisableDeepCopy)
	return nil
}

func (c simClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	store, err := c.read(ctx)
	if err != nil {
		return err
	}
	asked, items := (&client.ListOptions{}).ApplyOptions(options), reflect.ValueOf(list).Elem().FieldByName("Items")
	items.SetZero()
	for _, stored := range store[strings.TrimSuffix(simKindOf(list), "List")] {
		if asked.LabelSelector != nil && !asked.LabelSelector.Matches(labels.Set(stored.GetLabels())) {
			continue
		}
		if job, isJob := stored.(*v1beta1.FlinkSessionJob); isJob && asked.FieldSelector != nil && asked.FieldSelector.Requirements()[0].Value != job.Spec.DeploymentName {
			continue
		}
		items.Grow(1)
		items.SetLen(items.Len() + 1)
		simShare(items.Index(items.Len()-1).Addr().Interface().(client.Object), stored, asked.UnsafeDisableDeepCopy)
	}
	return nil
}

// write carries out a request, and reads the result back into the object.
func (c simClient) write(ctx context.Context, verb string, object client.Object, do func(*simAPI) error) error {
	api, kind := c.process.sim.api, simKindOf(object)
	return c.process.call(ctx, simWrite, verb+" "+kind+" "+object.GetName(), func() error {
		err := do(api)
		if stored := api.get(kind, object.GetName()); err == nil && stored != nil && verb != "delete" {
			simInto(object, stored)
		}
		return err
	})
}

func (c simClient) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return c.write(ctx, "create", object, func(api *simAPI) error { return api.create(simCopy(object)) })
}

func (c simClient) Update(ctx context.Context, object client.Object, _ ...client.UpdateOption) error {
	return c.write(ctx, "update", object, func(api *simAPI) error { return api.update(simCopy(object), false) })
}

func (c simClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.write(ctx, "delete", object, func(api *simAPI) error { return api.delete(simKindOf(object), object.GetName(), options...) })
}

func (c simClient) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.write(ctx, "patch", object, func(api *simAPI) error { return api.patch(object, patch, false) })
}

func (c simClient) Status() client.SubResourceWriter { return simStatusWriter{client: c} }

type simStatusWriter struct {
	client.SubResourceWriter
	client simClient
}

func (w simStatusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return w.client.write(ctx, "report", object, func(api *simAPI) error { return api.patch(object, patch, true) })
}

func (w simStatusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.client.write(ctx, "report", object, func(api *simAPI) error { return api.update(simCopy(object), true) })
}

func (a *simAPI) patch(object client.Object, patch client.Patch, status bool) error {
	stored := a.get(simKindOf(object), object.GetName())
	switch {
	case stored == nil:
		return simNotFound(simKindOf(object), object.GetName())
	case status && stored.GetResourceVersion() == object.GetResourceVersion():
		return a.update(simCopy(object), true) // The difference from what is stored leads to the object itself.
	}
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	return a.update(simMerge(stored, data), status)
}

func simMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simMerge(object client.Object, patch []byte) client.Object {
	merged := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	return simMust(merged, json.Unmarshal(simMust(mergepatch.MergePatch(simMust(json.Marshal(object)), patch)), merged))
}

// Apply is server-side apply for an object that has one manager.
func (c simClient) Apply(ctx context.Context, configuration runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	applied := configuration.(interface {
		runtime.Unstructured
		SetUID(types.UID)
		GetKind() string
	})
	object := map[string]client.Object{
		"Deployment": &appsv1.Deployment{}, "ConfigMap": &corev1.ConfigMap{}, "Service": &corev1.Service{}, "Ingress": &networkingv1.Ingress{},
	}[applied.GetKind()]
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(applied.UnstructuredContent(), object); err != nil {
		return err
	}
	err := c.write(ctx, "apply", object, func(api *simAPI) error {
		stored, next := api.get(applied.GetKind(), object.GetName()), simCopy(object)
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

// simFacts knows the Flink resources. Of other objects it knows as little as a set of files does.
type simFacts struct {
	admission.Source
	api *simAPI
}

func (f simFacts) Resource(_ context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate) {
	if object := f.api.get(kind, key.Name); object != nil {
		return object.(v1beta1.Object), rules.Yes
	}
	return nil, rules.No
}

func (f simFacts) JobsOn(_ context.Context, cluster types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	for _, object := range f.api.simStore[v1beta1.KindSessionJob] {
		if job := object.(*v1beta1.FlinkSessionJob); job.Spec.DeploymentName == cluster.Name {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

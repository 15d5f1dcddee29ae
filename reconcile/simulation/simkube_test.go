package simulation

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

const simNamespace = "etl"

var simKinds = []string{v1beta1.KindDeployment, v1beta1.KindSessionJob, v1beta1.KindSnapshot, "Deployment", "Pod", "ConfigMap", "Service", "Ingress"}

// simStore holds the objects of one namespace by kind, in order of name. Neither an object nor a slice in it is
// ever changed, so a cache can share them.
type simStore map[string][]client.Object

func (s simStore) find(kind, name string) (int, bool) {
	return slices.BinarySearchFunc(s[kind], name, func(object client.Object, name string) int { return strings.Compare(object.GetName(), name) })
}

func (s simStore) get(kind, name string) client.Object {
	if i, found := s.find(kind, name); found {
		return s[kind][i]
	}
	return nil
}

// simChange is a watch event. One side is nil if the object came or went.
type simChange struct {
	kind, name    string
	before, after client.Object
}

func (s simStore) apply(change simChange) {
	i, found := s.find(change.kind, change.name)
	objects := slices.Clone(s[change.kind])
	if found {
		objects = slices.Delete(objects, i, i+1)
	}
	if change.after != nil {
		objects = slices.Insert(objects, i, change.after)
	}
	s[change.kind] = objects
}

func simKindOf(object any) string {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		return object.Kind
	case *metav1.PartialObjectMetadataList:
		return object.Kind
	default:
		return reflect.TypeOf(object).Elem().Name()
	}
}

func simCopy[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func simField(object client.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func simNotFound(kind, name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: kind}, name)
}

func simConflict(object client.Object) error {
	return apierrors.NewConflict(schema.GroupResource{Resource: simKindOf(object)}, object.GetName(), errors.New("the object has been modified"))
}

// simAPI is the API server. It keeps the objects that it is given.
type simAPI struct {
	simStore
	now      func() metav1.Time
	watch    func(simChange)
	revision int
	// terminating means that the namespace takes no new objects.
	terminating bool
	// refusedNames stands for an admission webhook that refuses to create objects whose name holds this text.
	refusedNames string
}

func (a *simAPI) commit(before, object client.Object) {
	a.revision++
	object.SetResourceVersion(strconv.Itoa(a.revision))
	change := simChange{simKindOf(object), object.GetName(), before, object}
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		change.after = nil
	}
	a.apply(change)
	a.watch(change)
}

func (a *simAPI) create(object client.Object) error {
	kind := schema.GroupResource{Resource: simKindOf(object)}
	switch {
	case a.terminating:
		return apierrors.NewForbidden(kind, object.GetName(), errors.New("the namespace is being terminated"))
	case a.refusedNames != "" && strings.Contains(object.GetName(), a.refusedNames):
		return apierrors.NewForbidden(kind, object.GetName(), errors.New("a policy forbids it"))
	case a.get(kind.Resource, object.GetName()) != nil:
		return apierrors.NewAlreadyExists(kind, object.GetName())
	}
	object.SetNamespace(simNamespace)
	object.SetUID(types.UID(fmt.Sprintf("%08x-uid", a.revision)))
	object.SetCreationTimestamp(a.now())
	object.SetGeneration(1)
	if _, ours := object.(v1beta1.Object); ours {
		simField(object, "Status").SetZero()
		simField(object, "Status").FieldByName("ObservedGeneration").SetInt(-1)
	}
	a.commit(nil, object)
	return nil
}

// update writes the status subresource, or all but that.
func (a *simAPI) update(object client.Object, status bool) error {
	kind := simKindOf(object)
	before := a.get(kind, object.GetName())
	switch {
	case before == nil:
		return simNotFound(kind, object.GetName())
	case object.GetResourceVersion() != before.GetResourceVersion() || object.GetUID() != before.GetUID():
		return simConflict(object)
	case status:
		written := simField(object, "Status")
		object = simCopy(before)
		simField(object, "Status").Set(written)
	case kind != "ConfigMap":
		simField(object, "Status").Set(simField(before, "Status"))
		if !equality.Semantic.DeepEqual(simField(object, "Spec").Interface(), simField(before, "Spec").Interface()) {
			object.SetGeneration(before.GetGeneration() + 1)
		}
	}
	if !reflect.DeepEqual(before, object) {
		a.commit(before, object)
	}
	return nil
}

func (a *simAPI) delete(kind, name string, options ...client.DeleteOption) error {
	before, asked := a.get(kind, name), (&client.DeleteOptions{}).ApplyOptions(options)
	if before == nil {
		return simNotFound(kind, name)
	}
	if want := asked.Preconditions; want != nil && (ptr.Deref(want.UID, before.GetUID()) != before.GetUID() ||
		ptr.Deref(want.ResourceVersion, before.GetResourceVersion()) != before.GetResourceVersion()) {
		return simConflict(before)
	}
	if before.GetDeletionTimestamp() != nil {
		return nil
	}
	object := simCopy(before)
	object.SetDeletionTimestamp(new(a.now()))
	object.SetGeneration(object.GetGeneration() + 1)
	if ptr.Deref(asked.PropagationPolicy, "") == metav1.DeletePropagationForeground {
		controllerutil.AddFinalizer(object, metav1.FinalizerDeleteDependents)
	}
	a.commit(before, object)
	return nil
}

// simChangeObject makes a change that needs no lock, as Kubernetes' own controllers do.
func simChangeObject[T client.Object](a *simAPI, object T, change func(T)) {
	if before := a.get(simKindOf(object), object.GetName()); before != nil {
		after := simCopy(before.(T))
		change(after)
		a.commit(before, after)
	}
}

var simForeground = client.PropagationPolicy(metav1.DeletePropagationForeground)

// collectGarbage goes down one level of owners.
func (a *simAPI) collectGarbage() {
	var all []client.Object
	byUID, blocked := map[types.UID]client.Object{}, map[types.UID]bool{}
	for _, kind := range simKinds {
		all = append(all, a.simStore[kind]...)
	}
	for _, object := range all {
		byUID[object.GetUID()] = object
		for _, owner := range object.GetOwnerReferences() {
			blocked[owner.UID] = blocked[owner.UID] || ptr.Deref(owner.BlockOwnerDeletion, false)
		}
	}
	waits := func(object client.Object) bool {
		return object != nil && controllerutil.ContainsFinalizer(object, metav1.FinalizerDeleteDependents)
	}
	for _, object := range all {
		owners := object.GetOwnerReferences()
		solid := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool { return byUID[owner.UID] == nil || waits(byUID[owner.UID]) })
		_, hasDependents := blocked[object.GetUID()]
		switch {
		case waits(object) && !blocked[object.GetUID()]:
			simChangeObject(a, object, func(object client.Object) { controllerutil.RemoveFinalizer(object, metav1.FinalizerDeleteDependents) })
		case len(solid) == len(owners) || object.GetDeletionTimestamp() != nil:
		case len(solid) > 0:
			simChangeObject(a, object, func(object client.Object) { object.SetOwnerReferences(solid) })
		case hasDependents && slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return waits(byUID[owner.UID]) }):
			_ = a.delete(simKindOf(object), object.GetName(), simForeground)
		default:
			_ = a.delete(simKindOf(object), object.GetName())
		}
	}
}

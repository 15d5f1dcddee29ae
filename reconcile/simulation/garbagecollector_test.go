package simulation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var foreground = client.PropagationPolicy(metav1.DeletePropagationForeground)

// collectGarbage is one step of Kubernetes' garbage collector. Each call handles one level of owners.
func (a *apiServer) collectGarbage() {
	var all []client.Object
	byUID := map[types.UID]client.Object{}
	blocked := map[types.UID]bool{}
	for _, kind := range allKinds {
		all = append(all, a.objectStore[kind]...)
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
	ownerWaits := func(owner metav1.OwnerReference) bool { return waits(byUID[owner.UID]) }
	ownerIsLeaving := func(owner metav1.OwnerReference) bool { return byUID[owner.UID] == nil || ownerWaits(owner) }
	for _, object := range all {
		owners := object.GetOwnerReferences()
		remaining := slices.DeleteFunc(slices.Clone(owners), ownerIsLeaving)
		_, hasDependents := blocked[object.GetUID()]
		switch {
		case waits(object) && !blocked[object.GetUID()]:
			changeObject(a, object, func(object client.Object) {
				controllerutil.RemoveFinalizer(object, metav1.FinalizerDeleteDependents)
			})
		case len(remaining) == len(owners) || object.GetDeletionTimestamp() != nil:
		case len(remaining) > 0:
			changeObject(a, object, func(object client.Object) { object.SetOwnerReferences(remaining) })
		case hasDependents && slices.ContainsFunc(owners, ownerWaits):
			_ = a.delete(kindOf(object), object.GetName(), foreground)
		default:
			_ = a.delete(kindOf(object), object.GetName())
		}
	}
}

package reconcile

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// CacheOptions keep the manager's cache small. It holds only Flink's objects, and only the fields that are read.
func CacheOptions() cache.Options {
	onlyFlinks := cache.ByObject{Label: observe.FlinkLabels}
	return cache.Options{
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.Deployment{}:    onlyFlinks,
			&corev1.Pod{}:           onlyFlinks,
			&corev1.Service{}:       onlyFlinks,
			&corev1.ConfigMap{}:     onlyFlinks,
			&networkingv1.Ingress{}: onlyFlinks,
		},
		DefaultTransform: func(object any) (any, error) {
			if object, isObject := object.(metav1.Object); isObject {
				trim(object)
			}
			return object, nil
		},
	}
}

// trim drops fields from an object. That is safe since a cached object is only ever patched, and never written whole.
func trim(object metav1.Object) {
	managers := object.GetManagedFields()
	if len(managers) == 0 || managers[0].FieldsV1 == nil {
		return // The object has been trimmed before, and another goroutine may be reading it.
	}
	var kept []metav1.ManagedFieldsEntry
	switch object := object.(type) {
	case *v1beta1.FlinkSessionJob:
		if v1beta1.StatelessByDefault(object, object.Spec.Job) {
			// Admission asks this again when the job's cluster is edited. One empty entry gives the same answer.
			kept = []metav1.ManagedFieldsEntry{{}}
		}
	case *corev1.Pod:
		object.Spec = corev1.PodSpec{}
	case *appsv1.Deployment:
		object.Spec.Template = corev1.PodTemplateSpec{}
	}
	object.SetManagedFields(kept)
}

package reconcile

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// CacheOptions keep the objects of other programs out of the manager's cache, and what no pass reads out of ours.
func CacheOptions() cache.Options {
	options := cache.Options{ByObject: map[client.Object]cache.ByObject{}, DefaultTransform: func(object any) (any, error) {
		if object, isObject := object.(metav1.Object); isObject {
			trim(object)
		}
		return object, nil
	}}
	for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.Pod{}, &corev1.Service{}, &corev1.ConfigMap{}, &networkingv1.Ingress{}} {
		options.ByObject[kind] = cache.ByObject{Label: flinkObjects}
	}
	return options
}

// trim is safe since a cached object is only ever patched, never written whole.
func trim(object metav1.Object) {
	if managers := object.GetManagedFields(); len(managers) > 0 && managers[0].FieldsV1 != nil { // An object that is trimmed again may be in use.
		var kept []metav1.ManagedFieldsEntry
		if job, isJob := object.(*v1beta1.FlinkSessionJob); isJob && v1beta1.StatelessByDefault(job, job.Spec.Job) {
			kept = []metav1.ManagedFieldsEntry{{}} // Enough for the same answer when its cluster is edited.
		}
		object.SetManagedFields(kept)
		switch object := object.(type) {
		case *corev1.Pod:
			object.Spec = corev1.PodSpec{}
		case *appsv1.Deployment:
			object.Spec.Template = corev1.PodTemplateSpec{}
		}
	}
}

// Package kube holds the small helpers on Kubernetes objects and requests that several packages need.
package kube

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// The kinds that are read or written without their Go types.
var (
	Deployment      = appsv1.SchemeGroupVersion.WithKind("Deployment")
	ConfigMap       = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	Service         = corev1.SchemeGroupVersion.WithKind("Service")
	Namespace       = corev1.SchemeGroupVersion.WithKind("Namespace")
	Ingress         = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	FlinkDeployment = v1beta1.GroupVersion.WithKind(v1beta1.KindDeployment)
	CRD             = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
)

// ID names a resource of one of the Flink kinds.
type ID struct {
	Kind string
	types.NamespacedName
}

// Metadata returns an empty object with which only the metadata of a kind is read or watched.
func Metadata(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	return WithKind(kind, metav1.ObjectMeta{})
}

// MetadataList is Metadata for a list.
func MetadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// WithKind makes metadata into an object that a request can name. The items of a list come without their kind.
func WithKind(kind schema.GroupVersionKind, meta metav1.ObjectMeta) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: meta}
	object.SetGroupVersionKind(kind)
	return object
}

// OwnedBy reports whether the object has an owner with one of the UIDs.
func OwnedBy(object metav1.Object, uids ...types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return slices.Contains(uids, owner.UID)
	})
}

// CRDName names the CRD of a Flink kind.
func CRDName(kind string) string {
	return strings.ToLower(kind) + "s." + v1beta1.GroupVersion.Group
}

// Finalizer returns the finalizer of a Flink kind. It is the Apache operator's, so that either operator can finish a
// deletion.
func Finalizer(kind string) string {
	return CRDName(kind) + "/finalizer"
}

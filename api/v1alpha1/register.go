// Package v1alpha1 holds Sluice's own resource, FlinkPolicy.
//
// +kubebuilder:object:generate=true
// +groupName=sluice.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of FlinkPolicy.
var GroupVersion = schema.GroupVersion{Group: "sluice.dev", Version: "v1alpha1"}

// KindPolicy is the kind of a FlinkPolicy.
const KindPolicy = "FlinkPolicy"

// AddToScheme registers FlinkPolicy.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &FlinkPolicy{}, &FlinkPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Package input finds the Flink resources, the FlinkPolicies and the facts about other objects in the documents that
// sluice check and sluice test have read. Begin with Collect.
package input

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// Resource is a Flink resource in the input.
type Resource struct {
	Document manifest.Document
	Object   v1beta1.Object
}

// ID is equal for two versions of one resource.
func (r Resource) ID() kube.ID {
	return kube.ID{Kind: r.Document.Kind, NamespacedName: client.ObjectKeyFromObject(r.Object)}
}

// Collect returns the Flink resources among the documents, and the facts that the documents give about each other.
// Objects that name no namespace get the default one. The error names each document that was meant as a Flink
// resource and is not a usable one; the other results are good even then.
func Collect(documents []manifest.Document, defaultNamespace string) ([]Resource, *admission.FileSet, error) {
	var resources []Resource
	var errs []error
	files := &admission.FileSet{}
	for _, document := range documents {
		namespace := cmp.Or(document.Namespace, defaultNamespace)
		if document.APIVersion == "v1" {
			addCoreObject(files, document, namespace)
		}
		object, err := decode(document)
		errs = append(errs, err)
		if object != nil {
			object.SetNamespace(namespace)
			files.AddResource(document.File, document.Kind, object)
			resources = append(resources, Resource{document, object})
		}
	}
	return resources, files, errors.Join(errs...)
}

// addCoreObject records a PersistentVolumeClaim, a ConfigMap or a Namespace, and passes over any other kind.
func addCoreObject(files *admission.FileSet, document manifest.Document, namespace string) {
	key := types.NamespacedName{Namespace: namespace, Name: document.Name}
	switch document.Kind {
	case "PersistentVolumeClaim":
		// Decoding the whole claim would parse its quantities, and a hostile one takes minutes.
		var claim struct {
			Spec struct {
				AccessModes []corev1.PersistentVolumeAccessMode
			}
		}
		if json.Unmarshal(document.JSON, &claim) == nil {
			files.AddClaim(document.File, key, claim.Spec.AccessModes)
		}
	case "ConfigMap":
		var object corev1.ConfigMap
		if json.Unmarshal(document.JSON, &object) == nil {
			files.AddConfigMap(document.File, key, object.Data)
		}
	case "Namespace":
		var object corev1.Namespace
		if json.Unmarshal(document.JSON, &object) == nil {
			files.AddNamespace(document.File, &object)
		}
	}
}

// DefaultClusters replaces each FlinkDeployment among the facts with what admission would store. Its session jobs then
// inherit the settings that policies add to it.
func DefaultClusters(
	ctx context.Context, validator admission.Validator, resources []Resource, files *admission.FileSet,
) {
	if len(validator.Policies.Current()) == 0 {
		return
	}
	for _, resource := range resources {
		if resource.Document.Kind == v1beta1.KindDeployment {
			file := resource.Document.File
			stored := validator.WithSource(files.SourceFor(file)).Default(ctx, admission.Request{New: resource.Object})
			files.AddResource(file, v1beta1.KindDeployment, stored)
		}
	}
}

package render

import (
	"maps"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-operator/sluice/internal/flink"
)

// AnnotationDeployID holds Deploy.ID on the Deployments, on every pod, and on a ConfigMap with the toolbox.
const AnnotationDeployID = "sluice.dev/deploy-id"

func (r *renderer) commonLabels() map[string]string {
	clusterType := flink.LabelTypeStandalone
	if r.native {
		clusterType = flink.LabelTypeNative
	}
	return map[string]string{flink.LabelApp: r.Name, flink.LabelType: clusterType}
}

func (r *renderer) selector(role flink.RoleName) map[string]string {
	return merged(r.commonLabels(), map[string]string{flink.LabelComponent: string(role)})
}

func (r *renderer) meta(name string, labels, annotations map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: r.Namespace, Labels: merged(labels, r.commonLabels()), Annotations: merged(annotations),
	}
}

// merged returns a new map in which the later layers win, or nil if they are all empty.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

func (r *renderer) labels(key string) map[string]string {
	return r.validLabels(r.Config.Field(key), r.pairs(key))
}

func (r *renderer) annotations(key string) map[string]string {
	return r.validAnnotations(r.Config.Field(key), r.pairs(key))
}

func (r *renderer) validLabels(field string, labels map[string]string) map[string]string {
	for name, value := range labels {
		if validation.IsQualifiedName(name) != nil || validation.IsValidLabelValue(value) != nil {
			r.addFault(field, "it holds a label that Kubernetes does not accept",
				"Use up to 63 letters, digits, '-', '_' and '.' in each name and value, with a letter or digit at both ends.")
			return nil
		}
	}
	return labels
}

func (r *renderer) validAnnotations(field string, annotations map[string]string) map[string]string {
	if len(apivalidation.ValidateAnnotations(annotations, nil)) > 0 {
		r.addFault(field, "it holds annotations that Kubernetes does not accept",
			"Use names such as example.com/team, and at most 256 KiB in all.")
		return nil
	}
	return annotations
}

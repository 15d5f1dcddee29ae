// Package handback writes the autoscaler's decisions in the form in which the Apache operator stores its own. Without
// them, that operator restarts a job that is handed back to it at the spec's parallelism. The package does no I/O.
package handback

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

const (
	component      = "autoscaler"
	keyParallelism = "parallelismOverrides"
	keyConfig      = "configOverrides"
)

// Name names the ConfigMap in which the Apache operator looks for a resource's autoscaler state. A name that would be
// too long for Kubernetes is cut. That operator cannot store any state for such a resource, and does not find this.
func Name(resource string) string {
	return text.NamePrefix(component+"-"+resource, validation.DNS1123SubdomainMaxLength)
}

// ConfigMap returns that ConfigMap for a resource of the given kind. It has no data if the status is nil.
func ConfigMap(owner v1beta1.Object, kind string, status *v1beta1.AutoscalerStatus) *corev1.ConfigMap {
	labels := map[string]string{flink.LabelComponent: component}
	// A session job's name may be too long for a label. The Apache operator finds the ConfigMap by its name alone.
	if len(owner.GetName()) <= validation.LabelValueMaxLength {
		labels[flink.LabelApp] = owner.GetName()
	}
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{
			Name:      Name(owner.GetName()),
			Namespace: owner.GetNamespace(),
			Labels:    labels,
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1beta1.GroupVersion.String(),
				Kind:       kind,
				Name:       owner.GetName(),
				UID:        owner.GetUID(),
			}},
		},
		Data: data(status),
	}
}

// data has both keys even if they are empty, so that writing it replaces what the Apache operator stored earlier.
func data(status *v1beta1.AutoscalerStatus) map[string]string {
	if status == nil {
		return nil
	}
	return map[string]string{
		keyParallelism: workload.FormatOverrides(status.Parallelism),
		keyConfig:      configOverrides(status.Memory),
	}
}

// configOverrides writes JSON, which is also YAML, and in which every value is plainly a string.
func configOverrides(tuned *v1beta1.TunedMemory) string {
	changes := struct {
		Overrides map[string]string `json:"overrides"`
		Removals  []string          `json:"removals"`
	}{Overrides: map[string]string{}, Removals: []string{}}
	if tuned != nil && len(tuned.Settings) > 0 {
		changes.Overrides = tuned.Settings
		changes.Removals = flink.TuningRemovals()
	}
	encoded, _ := json.Marshal(changes) // It holds only strings.
	return string(encoded)
}

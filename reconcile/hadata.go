package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// haConfigMaps returns the ConfigMaps in which Flink keeps a cluster's high-availability data. They have the
// native type in either mode, and only some releases give them a label of their own.
func (e *engine) haConfigMaps(ctx context.Context, cluster *metav1.ObjectMeta) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	err := e.live.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{flink.LabelApp: cluster.Name, flink.LabelType: flink.LabelTypeNative})
	return slices.DeleteFunc(list.Items, func(configMap corev1.ConfigMap) bool {
		name, prefixed := strings.CutPrefix(configMap.Name, cluster.Name+"-")
		return !prefixed || !strings.HasSuffix(name, "-config-map") && !strings.HasSuffix(name, "-leader") || configMap.DeletionTimestamp != nil
	}), err
}

func isJobGraph(key string) bool {
	return strings.HasPrefix(key, "jobGraph-") || strings.HasPrefix(key, "executionPlan-")
}

func readHAData(cluster string, configMaps []corev1.ConfigMap) lifecycle.HAData {
	data := lifecycle.HAData{Exists: len(configMaps) > 0, Jobs: map[string]lifecycle.HAEntry{}}
	for _, configMap := range configMaps {
		entry := lifecycle.HANoCheckpoint
		for key := range configMap.Data {
			data.HasJobGraphs = data.HasJobGraphs || isJobGraph(key)
			if strings.HasPrefix(key, "checkpointID-") {
				entry = lifecycle.HACheckpoint
			}
		}
		if job, _, _ := strings.Cut(strings.TrimPrefix(configMap.Name, cluster+"-"), "-"); len(job) == 32 {
			data.Jobs[job] = max(data.Jobs[job], entry)
		}
	}
	return data
}

// deleteHA deletes the ConfigMaps that the decision saw, and no later ones.
func (e *engine) deleteHA(ctx context.Context, seen *sight) error {
	var failures []error
	for _, configMap := range seen.haConfigMaps {
		failures = append(failures, e.deleteExactly(ctx, &configMap))
	}
	return errors.Join(failures...)
}

func (e *engine) dropJobGraphs(ctx context.Context, seen *sight) error {
	var failures []error
	for _, configMap := range seen.haConfigMaps {
		stripped := configMap.DeepCopy()
		maps.DeleteFunc(stripped.Data, func(key, _ string) bool { return isJobGraph(key) })
		if len(stripped.Data) < len(configMap.Data) {
			failures = append(failures, ignoreStale(e.client.Update(ctx, stripped)))
		}
	}
	return errors.Join(failures...)
}

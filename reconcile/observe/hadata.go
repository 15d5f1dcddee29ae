package observe

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// listHAConfigMaps returns the ConfigMaps in which Flink keeps a cluster's high-availability data. They have the label
// of native mode in either mode. Only some releases give them a label of their own, so they are known by name.
func listHAConfigMaps(ctx context.Context, live client.Reader, cluster *metav1.ObjectMeta) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	labelled := client.MatchingLabels{flink.LabelApp: cluster.Name, flink.LabelType: flink.LabelTypeNative}
	err := live.List(ctx, &list, client.InNamespace(cluster.Namespace), labelled)
	return slices.DeleteFunc(list.Items, func(configMap corev1.ConfigMap) bool {
		name, ofCluster := strings.CutPrefix(configMap.Name, cluster.Name+"-")
		isHA := strings.HasSuffix(name, "-config-map") || strings.HasSuffix(name, "-leader")
		return !ofCluster || !isHA || configMap.DeletionTimestamp != nil
	}), err
}

// IsJobGraph reports whether a key of a high-availability ConfigMap points to a job's program.
func IsJobGraph(key string) bool {
	return flink.HasAnyPrefix(key, "jobGraph-", "executionPlan-")
}

func parseHAData(cluster string, configMaps []corev1.ConfigMap) lifecycle.HAData {
	data := lifecycle.HAData{Exists: len(configMaps) > 0, Jobs: map[string]lifecycle.HAEntry{}}
	for _, configMap := range configMaps {
		entry := lifecycle.HANoCheckpoint
		for key := range configMap.Data {
			data.HasJobGraphs = data.HasJobGraphs || IsJobGraph(key)
			if strings.HasPrefix(key, "checkpointID-") {
				entry = lifecycle.HACheckpoint
			}
		}
		jobID, _, _ := strings.Cut(strings.TrimPrefix(configMap.Name, cluster+"-"), "-")
		if workload.IsJobID(jobID) {
			data.Jobs[jobID] = max(data.Jobs[jobID], entry)
		}
	}
	return data
}

package policy

import (
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
)

// derivedSizes returns the keys of a container's memory and CPU, where Flink works them out from other keys.
func derivedSizes(cluster *flink.Cluster) map[string]string {
	derived := map[string]string{}
	for _, role := range cluster.Roles() {
		if key := role.Name.MemoryKey("process.size"); !cluster.Config.Has(key) {
			if size := processSize(cluster, role.Name); size > 0 {
				derived[key] = size.String()
			}
		}
	}
	const coresKey = "taskmanager.cpu.cores"
	config := cluster.Config
	cpuKey := flink.TaskManager.KubernetesKey("cpu.amount")
	switch {
	case cluster.Mode == v1beta1.ModeNative && config.Has(coresKey):
		derived[cpuKey] = config.Text(coresKey)
	case config.Has(cpuKey) && config.Float(cpuKey, 1) <= 0, !config.Has(cpuKey) && config.Slots() > 1:
		derived[cpuKey] = strconv.Itoa(config.Slots())
	}
	return derived
}

// processSize returns 0 if Flink would not start, which the built-in rules report.
func processSize(cluster *flink.Cluster, role flink.RoleName) memory.Size {
	size, _ := cluster.ProcessSize(role)
	if cluster.Version.Before(flink.V2_0) {
		// On Kubernetes, Flink 1 takes these two for the size of the process.
		heap, _ := memory.ParseSize(cluster.Config.Text(string(role) + ".heap.size"))
		size = max(size, heap, memory.Size(cluster.Config.Int(string(role)+".heap.mb", 0))*memory.Mebibyte)
	}
	return size
}

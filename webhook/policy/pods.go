package policy

import (
	"maps"
	"slices"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

// podsOf returns the value of the variable pods: each role's merged pod template, with all that the spec and the
// configuration add to it.
func podsOf(cluster *flink.Cluster, gateOnly bool) (map[string]any, *uncertainty) {
	if cluster == nil {
		return nil, nil
	}
	sized := *cluster
	sized.Config = maps.Clone(cluster.Config)
	for key, value := range derivedSizes(cluster) {
		sized.Config[key] = flink.Setting{Written: key, Value: value}
	}
	jobManager, jobManagerFaults := render.ConfiguredPod(&sized, &sized.JobManager)
	taskManager, taskManagerFaults := render.ConfiguredPod(&sized, &sized.TaskManager)
	pods := map[string]any{"jobManager": toJSONMap(jobManager), "taskManager": toJSONMap(taskManager)}
	if !gateOnly {
		return pods, nil // A built-in rule refuses what cannot be rendered, and Sluice reads no template from a file.
	}

	// Under the Apache operator, Flink may accept what Sluice cannot render, such as a toleration with an extra field.
	if faults := slices.Concat(jobManagerFaults, taskManagerFaults); len(faults) > 0 {
		return pods, &uncertainty{cause: faults[0].Field + " cannot be read as written", fix: faults[0].Fix}
	}
	for _, key := range flink.TemplateFileKeys {
		if cluster.Own.Config.Has(key) {
			return pods, &uncertainty{
				cause: key + " names a file on the Apache operator's disk", fix: "Write it as spec.podTemplate.",
			}
		}
	}
	return pods, nil
}

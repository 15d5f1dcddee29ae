package policy

import (
	"maps"
	"slices"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

// podsOf returns the merged pod templates, with all that the spec and the configuration do to them.
func podsOf(cluster *flink.Cluster, gateOnly bool) (map[string]any, *doubt) {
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
	pods := map[string]any{"jobManager": tree(jobManager), "taskManager": tree(taskManager)}
	if !gateOnly {
		return pods, nil // A built-in rule refuses the faults, and Sluice reads no template from a file.
	}

	// Flink may make something of what Sluice cannot render, such as a toleration with a field too many.
	if faults := slices.Concat(jobManagerFaults, taskManagerFaults); len(faults) > 0 {
		return pods, &doubt{cause: faults[0].Field + " cannot be read as written", fix: faults[0].Fix}
	}
	for _, suffix := range []string{"", ".default", ".jobmanager", ".taskmanager"} {
		if key := "kubernetes.pod-template-file" + suffix; cluster.Own.Config.Has(key) {
			return pods, &doubt{cause: key + " names a file on the Apache operator's disk", fix: "Write it as spec.podTemplate."}
		}
	}
	return pods, nil
}

package storage

import (
	"cmp"

	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// ListTask returns the task that lists a job's restore points, for the kubectl plugin. Sluice must have written the
// job's status. It returns nil if the job has no directory for its state.
func ListTask(w *workload.Workload, limit int) *Task {
	spec := cmp.Or(w.Deployed(), w.Desired)
	if spec.StorageRoot() == "" {
		return nil
	}
	request := newRequest(w, spec, toolbox.List)
	request.Name.OtherPrefixes = otherPrefixes(w)
	request.Limit = limit
	request.TimeoutSeconds = leftoversSeconds // It too goes through the files of all runs.
	return &Task{Cluster: spec.Cluster, Request: request}
}

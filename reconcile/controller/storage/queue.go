package storage

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// waitingJobs holds, for each session cluster, the names of the jobs that wait until it has fewer toolbox pods.
type waitingJobs struct {
	lock      sync.Mutex
	byCluster map[types.NamespacedName][]string
}

func (w *waitingJobs) add(cluster types.NamespacedName, job string) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if !slices.Contains(w.byCluster[cluster], job) {
		w.byCluster[cluster] = append(w.byCluster[cluster], job)
	}
}

// takeFirst returns the job that has waited longest, or "".
func (w *waitingJobs) takeFirst(cluster types.NamespacedName) string {
	w.lock.Lock()
	defer w.lock.Unlock()
	jobs := w.byCluster[cluster]
	if len(jobs) == 0 {
		return ""
	}
	w.byCluster[cluster] = jobs[1:]
	if len(jobs) == 1 {
		delete(w.byCluster, cluster)
	}
	return jobs[0]
}

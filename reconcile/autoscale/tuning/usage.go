package tuning

import (
	"math"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// window is the number of samples that a mean covers, and that tuning waits for. They take a little over 5 minutes.
const window = 30

// Usage sums up the memory that the TaskManagers of one run have used. Its zero value holds no samples.
type Usage struct {
	samples int
	// recentHeap is a moving mean, because a single sample also counts garbage that is not yet collected.
	recentHeap float64
	// heap is the highest that recentHeap has been, so that a quiet hour does not hide a busy one.
	heap float64
	// metaspace and managed are the highest samples.
	metaspace, managed float64
	// gcShare is a moving mean.
	gcShare float64
}

// Add returns the usage with one more sample. It ignores one that is nil or incomplete.
func (u Usage) Add(sample *rest.TaskManagerMetrics) Usage {
	if sample == nil || !complete(sample) {
		return u
	}
	u.samples = min(u.samples+1, window)
	weight := 1 / float64(u.samples)
	u.recentHeap += weight * (sample.HeapUsed - u.recentHeap)
	u.gcShare += weight * (sample.GCShare - u.gcShare)
	u.metaspace = max(u.metaspace, sample.MetaspaceUsed)
	u.managed = max(u.managed, sample.ManagedUsed)
	if u.enough() {
		u.heap = max(u.heap, u.recentHeap)
	}
	return u
}

func (u Usage) enough() bool { return u.samples == window }

// complete relies on every running JVM using some heap and some metaspace.
func complete(sample *rest.TaskManagerMetrics) bool {
	sum := sample.HeapUsed + sample.MetaspaceUsed + sample.ManagedUsed + sample.GCShare
	return !math.IsInf(sum, 0) && sample.HeapUsed > 0 && sample.MetaspaceUsed > 0 &&
		sample.ManagedUsed >= 0 && sample.GCShare >= 0
}

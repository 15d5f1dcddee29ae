package autoscale

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// obstacle is what keeps a vertex from growing further.
type obstacle struct {
	reason v1beta1.VertexReason
	// cause is a clause that can follow "because".
	cause string
}

// bounds hold the parallelisms that a vertex may be given. Its present one is always among them.
type bounds struct {
	lowest, highest int
	// obstacle explains highest.
	obstacle obstacle
	// permitted is what highest would be if it did not matter whether more subtasks are of any use to this vertex.
	permitted int
	// reachable is what highest would be after any number of steps.
	reachable int
}

// forbidAbove lowers the upper bounds, but not below the present parallelism.
func (b *bounds) forbidAbove(highest int, v *vertex, reason v1beta1.VertexReason, cause string) {
	b.permitted = min(b.permitted, max(highest, v.Parallelism))
	b.uselessAbove(highest, v, reason, cause)
}

// uselessAbove is like forbidAbove, but a vertex may exceed this bound to match the others.
func (b *bounds) uselessAbove(highest int, v *vertex, reason v1beta1.VertexReason, cause string) {
	highest = max(highest, v.Parallelism)
	b.reachable = min(b.reachable, highest)
	if highest < b.highest {
		b.highest, b.obstacle = highest, obstacle{reason, cause}
	}
}

func (b *bounds) forbidBelow(lowest int, v *vertex) {
	b.lowest = max(b.lowest, min(lowest, v.Parallelism))
}

func (d *decider) isExcluded(v rest.Vertex) bool {
	return v.Finished || d.hasOwnParallelism(v) || slices.ContainsFunc(d.Settings.ExcludedVertices, func(id string) bool {
		return strings.EqualFold(id, string(v.ID))
	})
}

// boundsOf leaves out the limits on the whole job. Of two equal bounds, the first gives the explanation.
func (d *decider) boundsOf(v *vertex, memoryPressure string) bounds {
	s := d.Settings
	b := bounds{lowest: 1, highest: math.MaxInt32, permitted: math.MaxInt32, reachable: math.MaxInt32}
	switch {
	case d.hasOwnParallelism(v.Vertex):
		b.forbidAbove(0, v, v1beta1.VertexLimited, ownParallelismCause)
		b.forbidBelow(v.Parallelism, v)
	case d.isExcluded(v.Vertex):
		b.forbidAbove(0, v, v1beta1.VertexLimited, "it is in job.autoscaler.vertex.exclude.ids")
		b.forbidBelow(v.Parallelism, v)
	case memoryPressure != "":
		b.forbidAbove(0, v, v1beta1.VertexMemoryPressure, memoryPressure)
		b.forbidBelow(v.Parallelism, v)
	}
	d.applyBar(&b, v)
	b.forbidAbove(v.MaxParallelism, v, v1beta1.VertexLimited, "that is its maximum parallelism")
	b.forbidAbove(s.VertexMaxParallelism, v, v1beta1.VertexLimited, "job.autoscaler.vertex.max-parallelism allows no more")
	b.forbidBelow(s.VertexMinParallelism, v)
	if v.partitions > 0 {
		b.uselessAbove(v.partitions, v, v1beta1.VertexLimited, "it has no more partitions to read")
	}
	if v.capacity.isKnown() && v.capacity.hotShare > 0 {
		b.uselessAbove(usefulWithHotKey(v, b.highest), v, v1beta1.VertexHotKey, hotKeyCause(v))
	}
	d.applyMaxFactors(&b, v)
	return b
}

func (d *decider) applyMaxFactors(b *bounds, v *vertex) {
	scaled := func(factor float64) int {
		return int(math.Ceil(clamp(factor*float64(v.Parallelism)-1e-9, 0, math.MaxInt32)))
	}
	reachable := b.reachable
	b.forbidAbove(scaled(1+d.Settings.ScaleUpMaxFactor), v, v1beta1.VertexLimited,
		"job.autoscaler.scale-up.max-factor allows no more in one step")
	b.reachable = reachable
	b.forbidBelow(scaled(1-ptr.Deref(d.Settings.ScaleDownMaxFactor, defaultScaleDownMaxFactor)), v)
}

// usefulWithHotKey returns the parallelism beyond which twice the subtasks gain too little. They take only the other
// keys from the subtask with the hot key, so each adds less than the one before.
func usefulWithHotKey(v *vertex, highest int) int {
	const leastGain = 1.1
	c := v.capacity
	useful := v.Parallelism
	for useful < highest && c.expectedAt(min(2*useful, highest)) >= leastGain*c.expectedAt(useful) {
		useful = min(2*useful, highest)
	}
	if keepUp := leastGain * v.demand; c.now() < v.demand && keepUp < c.expectedAt(highest) {
		// Subtasks that add little are worth their cost if they end the growth of the lag.
		return max(useful, c.sizeFor(keepUp, highest))
	}
	return useful
}

func hotKeyCause(v *vertex) string {
	unit := "key"
	if v.isSource() {
		unit = "partition"
	}
	return fmt.Sprintf("one subtask does %s of its work, which points to a hot %s that more subtasks cannot share",
		percent(v.capacity.busiestShare(v.Parallelism)), unit)
}

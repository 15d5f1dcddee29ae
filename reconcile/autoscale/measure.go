package autoscale

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	// From this share of busy time, a subtask is taken to work as fast as it can.
	saturatedShare = 0.9
	// Below this share, back pressure is no more than checkpoints and bursts cause.
	backPressuredShare = 0.1
	// A smaller lag may never be read, because Kafka counts the markers of transactions as pending records.
	leastBacklog = 1000
)

// graph holds a job's vertices as they were in one window. Each comes after its inputs.
type graph []*vertex

// vertex is what one vertex did in a window. Rates are in records a second, and times are shares of the window.
type vertex struct {
	rest.Vertex
	index           int
	inputs, outputs []*vertex

	in, out float64
	// hasBusyTime is false for a legacy source.
	hasBusyTime   bool
	busy          rest.Spread
	backPressured float64
	partitions    int

	hasLag         bool
	lag, lagGrowth float64
	// readsBacklog means that a source had records waiting all the time.
	readsBacklog bool

	capacity capacity
	// demand is the rate that the vertex would get if nothing held the job back.
	demand float64
	// demandIsGuessed means that a source of its records is held back and reports no lag.
	demandIsGuessed bool
}

func (v *vertex) id() string { return string(v.ID) }

func (v *vertex) isSource() bool { return len(v.Inputs) == 0 }

func (v *vertex) isKeyed() bool {
	return slices.ContainsFunc(v.Inputs, func(in rest.VertexInput) bool { return in.ShipStrategy == rest.ShipHash })
}

func (v *vertex) isSaturated() bool { return v.busy.Max >= saturatedShare }

// measureLast returns nil if the readings do not yet cover the window.
func (d *decider) measureLast(window time.Duration) graph {
	span := d.History.run.last(window)
	if span == nil {
		return nil
	}
	return d.measure(span)
}

// measure describes the time from the first to the last of two or more readings.
func (d *decider) measure(span []*reading) graph {
	g := newGraph(d.History.run.vertices)
	for _, v := range g {
		if !v.Finished {
			v.setRates(span[0].counters[v.index], span[len(span)-1].counters[v.index])
			v.readsBacklog = d.readsBacklog(v, span)
		}
	}
	isBlocked := slices.ContainsFunc(g, (*vertex).isBlocked)
	for _, v := range g {
		if v.hidesSaturatedSubtask() {
			v.busy.Max = 1
		}
		v.capacity = d.measureCapacity(v, isBlocked)
	}
	g.setDemand()
	return g
}

func newGraph(vertices []rest.Vertex) graph {
	g := make(graph, len(vertices))
	byID := make(map[rest.VertexID]*vertex, len(vertices))
	for i, shape := range vertices {
		v := &vertex{Vertex: shape, index: i}
		for _, edge := range shape.Inputs {
			if input := byID[edge.ID]; input != nil && !slices.Contains(v.inputs, input) {
				v.inputs = append(v.inputs, input)
				input.outputs = append(input.outputs, v)
			}
		}
		g[i], byID[v.ID] = v, v
	}
	return g
}

func (v *vertex) setRates(first, last rest.VertexMetrics) {
	seconds := (last.Uptime - first.Uptime).Seconds()
	v.in = (last.RecordsIn - first.RecordsIn) / seconds
	v.out = (last.RecordsOut - first.RecordsOut) / seconds
	v.backPressured = clamp((last.BackPressured.Mean-first.BackPressured.Mean)/seconds, 0, 1)
	v.partitions = last.Partitions
	if first.Busy != nil && last.Busy != nil {
		v.setBusy(first, last)
	}
	if first.Lag != nil && last.Lag != nil {
		v.hasLag = true
		v.lag = *last.Lag
		v.lagGrowth = (*last.Lag - *first.Lag) / seconds
	}
}

// readsBacklog reports whether a source's lag was above the threshold in the whole span, and in enough readings.
func (d *decider) readsBacklog(v *vertex, span []*reading) bool {
	if !v.hasLag || v.in == 0 {
		return false
	}
	threshold := max(v.in*d.Settings.ObservedRateLagThreshold.Seconds(), leastBacklog)
	readings := d.History.run.readings
	count := max(len(span), d.Settings.ObservedRateMinObservations)
	return count <= len(readings) && !slices.ContainsFunc(readings[len(readings)-count:], func(r *reading) bool {
		return ptr.Deref(r.counters[v.index].Lag, 0) <= threshold
	})
}

// isBlocked reports whether the vertex has records to process, and processes none.
func (v *vertex) isBlocked() bool {
	return v.in == 0 && (v.backPressured >= backPressuredShare || v.lagGrowth > 0)
}

// hidesSaturatedSubtask reports whether only a saturated subtask of this vertex can explain its input's back pressure.
// Busy.Max follows the subtask that has been busiest since the start, so it misses a key that became hot later.
func (v *vertex) hidesSaturatedSubtask() bool {
	if !v.isKeyed() || v.Parallelism == 1 || v.in == 0 || v.backPressured >= backPressuredShare {
		return false
	}
	return slices.ContainsFunc(v.inputs, func(input *vertex) bool {
		isNeverIdle := input.busy.Mean+input.backPressured >= saturatedShare
		return len(input.outputs) == 1 && input.backPressured >= 2*backPressuredShare && isNeverIdle
	})
}

package autoscale

import (
	"maps"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// maxReadings bounds the memory that a long metrics window takes.
const maxReadings = 64

// History is what the autoscaler keeps in memory about one job. The zero value is empty. Losing it only delays the next
// decision.
type History struct {
	run    run
	trends trends
	// lastSeen is the time of the last sample.
	lastSeen time.Time
	// downtime is the gap between the samples before and after the pending rescale. It is zero if that was not seen.
	downtime time.Duration
	// waitingSince is when Flink was first seen not to run the pending rescale, although it had been asked to.
	waitingSince time.Time
	// sent holds when each event was last sent.
	sent map[eventKey]time.Time
}

// run is what is known about the job since its tasks last started.
type run struct {
	tasksStarted time.Time
	firstSeen    time.Time
	// vertices have no metrics.
	vertices []rest.Vertex
	// readings are oldest first.
	readings []*reading
	peaks    peaks
	// lastObstacle is when a vertex last wanted capacity that it could not get.
	lastObstacle time.Time
	// adviceHighSince is when the stored advice began to be more than the job needs.
	adviceHighSince time.Time
}

// reading holds the counters of one complete sample. It is never changed.
type reading struct {
	// uptime is the least among the vertices.
	uptime time.Duration
	// counters are in the order of the run's vertices. Those of a finished vertex are zero.
	counters     []rest.VertexMetrics
	taskManagers *rest.TaskManagerMetrics
}

func (h History) clone() History {
	h.run.readings = slices.Clone(h.run.readings)
	h.sent = maps.Clone(h.sent)
	return h
}

// keepSample adds the sample to the history, and reports whether it has counters that are complete and new.
func (d *decider) keepSample() bool {
	if d.Sample == nil {
		return false
	}
	h := &d.History
	if !h.run.continuesIn(d.Sample) {
		d.measureDowntime()
		h.run = newRun(d.Sample, d.Now)
	}
	h.lastSeen = d.Now

	next := newReading(d.Sample)
	if next == nil {
		return false
	}
	if last := h.run.newest(); last != nil {
		switch {
		case next.isBehind(last):
			// Just after a restart, Flink may still give the counters of the tasks before.
			h.run = newRun(d.Sample, d.Now)
		case !next.isAhead(last, h.run.vertices):
			return false
		}
	}
	if next.uptime < ptr.Deref(d.Settings.StabilizationInterval, defaultStabilization) {
		return false
	}
	h.run.add(next, max(d.sustainedWindow(), d.longWindow()))
	return true
}

func newRun(sample *rest.JobMetrics, now time.Time) run {
	vertices := slices.Clone(sample.Vertices)
	for i := range vertices {
		vertices[i].Metrics = nil
	}
	return run{tasksStarted: sample.TasksStarted, firstSeen: now, vertices: vertices, lastObstacle: now}
}

func (r *run) continuesIn(sample *rest.JobMetrics) bool {
	return r.tasksStarted.Equal(sample.TasksStarted) && slices.EqualFunc(r.vertices, sample.Vertices,
		func(a, b rest.Vertex) bool {
			return a.ID == b.ID && a.Parallelism == b.Parallelism && a.Finished == b.Finished
		})
}

func (r *run) newest() *reading {
	if len(r.readings) == 0 {
		return nil
	}
	return r.readings[len(r.readings)-1]
}

// add appends a reading, and drops those that the longest window does not need.
func (r *run) add(next *reading, longestWindow time.Duration) {
	r.readings = append(r.readings, next)
	if span := r.last(longestWindow); span != nil {
		r.readings = span
	}
	if len(r.readings) <= maxReadings {
		return
	}
	// Counters add up, so a reading between two others can go. The one with the closest neighbors is missed least.
	gap := func(i int) time.Duration { return r.readings[i+1].uptime - r.readings[i-1].uptime }
	closest := 1
	for i := 2; i < maxReadings*3/4; i++ {
		if gap(i) < gap(closest) {
			closest = i
		}
	}
	r.readings = slices.Delete(r.readings, closest, closest+1)
}

// last returns the fewest newest readings that cover a window, or nil if there are too few.
func (r *run) last(window time.Duration) []*reading {
	for i := len(r.readings) - 2; i >= 0; i-- {
		if r.newest().uptime-r.readings[i].uptime >= window {
			return r.readings[i:]
		}
	}
	return nil
}

// newReading returns nil unless every vertex that runs has complete counters.
func newReading(sample *rest.JobMetrics) *reading {
	r := &reading{counters: make([]rest.VertexMetrics, len(sample.Vertices)), taskManagers: sample.TaskManagers}
	for i, v := range sample.Vertices {
		if v.Finished {
			continue
		}
		if v.Parallelism < 1 || !isComplete(v.Metrics) {
			return nil
		}
		r.counters[i] = *v.Metrics
		if r.uptime == 0 || v.Metrics.Uptime < r.uptime {
			r.uptime = v.Metrics.Uptime
		}
	}
	if r.uptime == 0 {
		return nil
	}
	return r
}

func isComplete(m *rest.VertexMetrics) bool {
	if m == nil || m.Uptime <= 0 {
		return false
	}
	busy := ptr.Deref(m.Busy, rest.Spread{})
	counters := []float64{
		m.RecordsIn, m.RecordsOut, ptr.Deref(m.Lag, 0), busy.Min, busy.Mean, busy.Max, m.BackPressured.Mean,
	}
	// The bound keeps every rate that follows from the counters finite. The comparisons are false for NaN.
	return !slices.ContainsFunc(counters, func(c float64) bool {
		isValid := c >= 0 && c < math.MaxInt64
		return !isValid
	})
}

// isBehind reports whether a counter has gone back. The busy time is left out, because Flink's goes back and forth.
func (r *reading) isBehind(earlier *reading) bool {
	for i, now := range r.counters {
		then := earlier.counters[i]
		if now.Uptime < then.Uptime || now.RecordsIn < then.RecordsIn || now.RecordsOut < then.RecordsOut {
			return true
		}
	}
	return false
}

// isAhead reports whether Flink has fetched the counters of every vertex anew.
func (r *reading) isAhead(earlier *reading, vertices []rest.Vertex) bool {
	for i, v := range vertices {
		if !v.Finished && r.counters[i].Uptime-earlier.counters[i].Uptime < time.Second {
			return false
		}
	}
	return true
}

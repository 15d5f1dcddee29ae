package autoscale

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/schedule"
)

// These apply where the user has set nothing.
const (
	// The first seconds of a task go to filling buffers and caches.
	defaultStabilization = 10 * time.Second
	// The recent window holds two intervals between samples, and shows the load as it is now.
	defaultRecentWindow = 20 * time.Second
	// The sustained window is long enough to average out bursts and checkpoints.
	defaultSustainedWindow = 2 * time.Minute

	defaultMarginAbove = 0.25
	defaultMarginBelow = 0.2

	// A much smaller job may not be able to hold its state, which the busy time does not show.
	defaultScaleDownMaxFactor = 0.75
)

func clamp[T int | float64 | time.Duration](value, lowest, highest T) T {
	return min(max(value, lowest), highest)
}

func (d *decider) recentWindow() time.Duration {
	return ptr.Deref(d.Settings.MetricsWindow, defaultRecentWindow)
}

func (d *decider) sustainedWindow() time.Duration {
	return ptr.Deref(d.Settings.MetricsWindow, defaultSustainedWindow)
}

// band holds shares of a vertex's capacity. A rescale aims at target, and none is made between low and high.
type band struct{ low, target, high float64 }

func (d *decider) band(g graph) band {
	const leastUtilization = 0.01
	s := d.Settings
	target := clamp(s.UtilizationTarget, leastUtilization, 1)
	if d.inBacklogMode(g) {
		return band{low: 0, target: target, high: 1}
	}
	// The margin below shrinks with a low target, which would otherwise leave no room to scale down.
	low := target - ptr.Deref(s.UtilizationBoundary, min(defaultMarginBelow, target/3))
	high := target + ptr.Deref(s.UtilizationBoundary, defaultMarginAbove)
	return band{
		low:    clamp(ptr.Deref(s.UtilizationMin, low), 0, target),
		target: target,
		high:   clamp(ptr.Deref(s.UtilizationMax, high), target, 1),
	}
}

func (d *decider) inBacklogMode(g graph) bool {
	threshold := d.Settings.BacklogThreshold
	return threshold != nil && slices.ContainsFunc(g, func(v *vertex) bool {
		return v.in > 0 && v.lag > v.in*threshold.Seconds()
	})
}

// forbiddenCause says why the parallelism must not change at all, as a clause. It is "" if it may.
func (d *decider) forbiddenCause() string {
	if !d.Settings.ScalingEnabled {
		return "job.autoscaler.scaling.enabled is false"
	}
	return d.Job.AdviceOnly
}

// adviceOnlyCause is like forbiddenCause, but for a new rescale, which an excluded period rules out too.
func (d *decider) adviceOnlyCause() string {
	if cause := d.forbiddenCause(); cause != "" {
		return cause
	}
	for _, text := range d.Settings.ExcludedPeriods {
		// Admission reports a malformed period.
		if contains, err := schedule.ParsePeriod(text); err == nil && contains(d.Now) {
			return "this time is in job.autoscaler.excluded.periods"
		}
	}
	return ""
}

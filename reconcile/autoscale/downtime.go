package autoscale

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// These stand in for the downtime of a rescale until one has been measured.
const (
	assumedInPlaceDowntime = 20 * time.Second
	assumedUpgradeDowntime = time.Minute
	// defaultRestartTime is the default of restart.time, for users who turn the measurement off.
	defaultRestartTime = 5 * time.Minute
)

// measureDowntime is called with the first sample after the job's tasks have started anew.
func (d *decider) measureDowntime() {
	h := &d.History
	if d.Status.Rescale == nil || h.lastSeen.IsZero() {
		return
	}
	// On average, the tasks ran for half an interval after the one sample and before the other. A shorter downtime
	// than half an interval cannot be told from none.
	gap := max(d.Now.Sub(h.lastSeen)-SampleInterval, SampleInterval/2)
	h.downtime = max(h.downtime, gap)
}

// downtimes returns a copy of the stored ones that are young enough, and that of the pending rescale if it was seen.
func (d *decider) downtimes() []v1beta1.Downtime {
	list := slices.DeleteFunc(slices.Clone(d.Status.Downtimes), func(t v1beta1.Downtime) bool { return d.isTooOld(t.Time) })
	if rescale := d.Status.Rescale; rescale != nil && d.History.downtime > 0 {
		list = append(list, v1beta1.Downtime{Time: rescale.Time, Seconds: int32(d.History.downtime.Seconds())})
	}
	return newestEntries(list, d.Settings.HistoryCount)
}

// longestDowntime returns the longest that was measured lately, or the fallback if none was.
func (d *decider) longestDowntime(fallback time.Duration) time.Duration {
	var longest time.Duration
	for _, t := range d.downtimes() {
		longest = max(longest, time.Duration(t.Seconds)*time.Second)
	}
	if longest == 0 {
		return fallback
	}
	return min(longest, d.Settings.RestartTimeLimit)
}

func (d *decider) assumedDowntime() time.Duration {
	if d.Job.InPlace {
		return assumedInPlaceDowntime
	}
	return assumedUpgradeDowntime
}

// expectedDowntime is what the next rescale is taken to cost.
func (d *decider) expectedDowntime() time.Duration {
	s := d.Settings
	if !ptr.Deref(s.RestartTimeTracking, s.RestartTime == nil) {
		return ptr.Deref(s.RestartTime, defaultRestartTime)
	}
	return d.longestDowntime(ptr.Deref(s.RestartTime, d.assumedDowntime()))
}

// mayBeCatchingUp reports whether the back pressure on a source without lag may be due to the last restart alone.
func (d *decider) mayBeCatchingUp(g graph) bool {
	// A job at 70% of its capacity needs 2.3 times its downtime to catch up, and one at 85% needs 5.7 times.
	const catchUpFactor = 6
	const longestGrace = 10 * time.Minute
	grace := min(catchUpFactor*d.longestDowntime(d.assumedDowntime()), longestGrace)
	wasRescaled := len(d.Status.Parallelism) > 0
	isGuessed := slices.ContainsFunc(g, func(v *vertex) bool { return v.demandIsGuessed })
	return wasRescaled && isGuessed && d.History.run.newest().uptime < grace
}

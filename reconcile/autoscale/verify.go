package autoscale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	// rescalePatience covers the start of TaskManagers, Flink's pause between two rescales, and its wait for a checkpoint.
	rescalePatience = 5 * time.Minute
	// startPatience is for a job that neither runs nor fails, which may be restoring a large state.
	startPatience = 15 * time.Minute
	// applyPatience is for a job that runs on because Flink cannot be asked, as when its savepoints are slow or fail.
	applyPatience = 2 * time.Hour

	// A smaller expected gain than this cannot be told from noise.
	leastCheckedGain = 1.25
	// With this share of its expected gain, a vertex is plainly not held by something else.
	clearGainShare = 0.5
)

// checkRescale confirms or undoes the pending rescale, if it is time to. It reports whether a new one may be decided.
func (d *decider) checkRescale() bool {
	if d.Status.Rescale == nil {
		d.History.waitingSince, d.History.downtime = time.Time{}, 0
		// An undo is not checked, but it needs time too.
		return d.runsRequested() || d.Job.Applied && d.Now.Sub(d.Status.Time.Time) >= rescalePatience
	}
	switch {
	case d.Job.Failure != "":
		d.undoBroken(d.Job.Failure)
	case !d.Job.Applied && (d.Sample == nil || d.Now.Sub(d.Status.Rescale.Time.Time) < applyPatience):
		d.History.waitingSince = time.Time{}
	case !d.Job.Applied && !d.runsRequested():
		// No size is barred, since none was tried.
		d.undo(fmt.Sprintf("it has not been applied for %s, and may no longer fit the load.", inMinutes(applyPatience)), nil)
	case !d.runsRequested():
		d.waitForFlink()
	default:
		d.History.waitingSince = time.Time{}
		return d.checkGain()
	}
	return false
}

func (d *decider) runsRequested() bool {
	return d.Sample != nil && !slices.ContainsFunc(d.Sample.Vertices, d.differsFromRequested)
}

func (d *decider) differsFromRequested(v rest.Vertex) bool {
	requested, ok := d.Status.Parallelism[string(v.ID)]
	return ok && !d.isExcluded(v) && min(int(requested), v.MaxParallelism) != v.Parallelism
}

func (d *decider) waitForFlink() {
	h := &d.History
	if h.waitingSince.IsZero() {
		h.waitingSince = d.Now
	}
	// Tasks that have just started on a part of the slots get the time for Flink to rescale once more.
	isSettled := d.Sample != nil && d.Now.Sub(h.run.firstSeen) >= defaultSustainedWindow
	switch waited := d.Now.Sub(h.waitingSince); {
	case isSettled && waited >= rescalePatience:
		d.undoNotRun()
	case waited >= max(startPatience, 2*d.expectedDowntime()):
		d.undoBroken(fmt.Sprintf("It has not run at the new parallelism for %s.", inMinutes(waited)))
	}
}

// checkGain judges a rescale that Flink runs. It reports whether a further scale-up may be decided in the meantime.
func (d *decider) checkGain() bool {
	sustained := d.measureLast(d.sustainedWindow())
	if sustained == nil {
		settled := d.sustainedWindow() + ptr.Deref(d.Settings.StabilizationInterval, defaultStabilization)
		if d.Now.Sub(d.History.run.firstSeen)-startPatience > settled {
			d.confirm(nil)
			return false
		}
		recent := d.measureLast(d.recentWindow())
		return recent != nil && len(d.gainedLessThan(max(clearGainShare, d.Settings.EffectivenessThreshold), recent)) == 0
	}
	// A vertex that was slow only while it filled its caches shows its gain in the last minute.
	threshold := d.Settings.EffectivenessThreshold
	stillSlow := d.gainedLessThan(threshold, d.measureLast(min(d.sustainedWindow(), defaultSustainedWindow/2)))
	if len(stillSlow) > 0 {
		d.undoIneffective(stillSlow, sustained)
	} else {
		d.confirm(sustained)
	}
	return false
}

// gainedLessThan returns the vertices that are saturated, and have less than a share of the gain that was expected.
func (d *decider) gainedLessThan(share float64, g graph) []*vertex {
	var found []*vertex
	for _, v := range g {
		gain, ok := d.Status.Rescale.Gains[v.id()]
		if !ok || gain.To < leastCheckedGain*gain.From || !v.isSaturated() || !v.capacity.isKnown() {
			continue
		}
		if v.capacity.now()-gain.From < share*(gain.To-gain.From) {
			found = append(found, v)
		}
	}
	return found
}

// confirm ends the pending rescale, and remembers what it has shown. The graph is nil if the job gives no metrics.
func (d *decider) confirm(g graph) {
	status := d.editStatus()
	status.Message = strings.Replace(status.Message, "Scaling ", "Scaled ", 1)
	for _, v := range g {
		d.entry(v.Vertex).Capacities = d.capacitiesWith(v)
	}
	d.endRescale(status)
}

package monitor

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
)

// This file says what has happened between two statuses. It needs no memory, so a new leader finds the same.

// decision is the kind of a rescale.
type decision int

const (
	scaleUp decision = iota
	scaleDown
	undo
)

var decisionLabels = [...]string{scaleUp: "up", scaleDown: "down", undo: "undo"}

func runOf(status *v1beta1.CommonStatus) *v1beta1.Run {
	if status.Sluice == nil {
		return nil
	}
	return status.Sluice.Run
}

// newRestarts returns how many restarts the later status is the first to record. The event may be nil.
func newRestarts(before, after *v1beta1.CommonStatus, event *conditions.Explanation) int64 {
	if event != nil && (event.Reason == v1beta1.ReasonJobLost || event.Reason == v1beta1.ReasonRestartUnhealthyJob) {
		return 1
	}
	was, is := runOf(before), runOf(after)
	hadFailed := was != nil && was.End != nil && was.End.State == v1beta1.StateFailed
	switch {
	case hadFailed && is == nil && after.Sluice != nil && after.Sluice.LastFailure != nil:
		return 1 // Sluice is about to try the job again. An edit would have cleared the failure.
	case is == nil || is.Restarts == nil:
		return 0
	case was == nil || was.Restarts == nil:
		return int64(is.Restarts.Count)
	case is.Restarts.Last == was.Restarts.Last:
		return 0
	default:
		return int64(max(is.Restarts.Count-was.Restarts.Count, 1)) // The count in a status has a limit.
	}
}

// upgradeDuration reports whether a run that follows another has just become Ready for the first time.
func upgradeDuration(before, after *v1beta1.CommonStatus) (took time.Duration, ended bool) {
	ready := meta.FindStatusCondition(after.Conditions, v1beta1.ConditionReady)
	run := runOf(after)
	if run == nil || before.Sluice == nil || conditions.Get(&after.ConditionedStatus).State != conditions.Ready {
		return 0, false
	}
	began := before.Sluice.WaitingSince
	if began == nil || run.Time.Before(began) || after.Sluice.Runs < 2 {
		return 0, false
	}
	return max(ready.LastTransitionTime.Sub(began.Time), 0), true
}

// newRescale reports whether the autoscaler has just decided on a rescale. Either status may be nil.
func newRescale(before, after *v1beta1.AutoscalerStatus) (decided decision, rescales bool) {
	if after == nil {
		return 0, false
	}
	wasPending := before != nil && before.Rescale != nil
	if after.Rescale == nil {
		return undo, wasPending && !maps.Equal(before.Parallelism, after.Parallelism)
	}
	if wasPending && before.Rescale.Time.Equal(&after.Rescale.Time) {
		return 0, false
	}
	for vertex, from := range after.Rescale.From {
		if after.Parallelism[vertex] > from {
			return scaleUp, true
		}
	}
	return scaleDown, true
}

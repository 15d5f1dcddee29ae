package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
)

func second(n int64) metav1.Time { return metav1.Unix(1_800_000_000+n, 0) }

func statusAt(
	at int64, state conditions.State, reason v1beta1.Reason, sluice v1beta1.ReconcilerState,
) *v1beta1.CommonStatus {
	status := &v1beta1.CommonStatus{Sluice: &sluice}
	conditions.Set(&status.ConditionedStatus, 1, second(at), conditions.New(state, reason, ""))
	return status
}

func restarted(count int32, last int64) *v1beta1.CommonStatus {
	run := &v1beta1.Run{}
	if count > 0 {
		run.Restarts = &v1beta1.Restarts{Count: count, Last: last}
	}
	return &v1beta1.CommonStatus{Sluice: &v1beta1.ReconcilerState{Run: run}}
}

func TestEachRestartCountsOnce(t *testing.T) {
	assert.EqualValues(t, 2, newRestarts(restarted(0, 0), restarted(2, 10), nil), "a series begins")
	assert.EqualValues(t, 3, newRestarts(restarted(2, 10), restarted(5, 40), nil), "it goes on")
	assert.EqualValues(t, 1, newRestarts(restarted(5, 40), restarted(5, 50), nil), "its count is at the limit")
	assert.Zero(t, newRestarts(restarted(5, 50), restarted(5, 50), nil), "something else is written")
	assert.Zero(t, newRestarts(restarted(5, 50), restarted(0, 0), nil), "it ends")

	failed := restarted(0, 0)
	failed.Sluice.Run.End = &v1beta1.RunEnd{State: v1beta1.StateFailed}
	retried := &v1beta1.CommonStatus{Sluice: &v1beta1.ReconcilerState{LastFailure: &v1beta1.LastFailure{}}}
	assert.EqualValues(t, 1, newRestarts(failed, retried, nil), "a failed job is tried again")
	assert.Zero(t, newRestarts(failed, &v1beta1.CommonStatus{Sluice: &v1beta1.ReconcilerState{}}, nil), "it is edited")

	none := &v1beta1.CommonStatus{}
	assert.EqualValues(t, 1, newRestarts(restarted(0, 0), none, conditions.Explain(v1beta1.ReasonJobLost, "")))
	assert.Zero(t, newRestarts(none, restarted(0, 0), conditions.Explain(v1beta1.ReasonTakenOver, "")))
}

func TestOnlyALaterRunThatBecomesReadyIsAnUpgrade(t *testing.T) {
	waiting := statusAt(100, conditions.Reconciling, v1beta1.ReasonJobStarting,
		v1beta1.ReconcilerState{WaitingSince: new(second(100))})
	after := func(state conditions.State, runs int32, runStart int64) *v1beta1.CommonStatus {
		return statusAt(142, state, v1beta1.ReasonJobRunning,
			v1beta1.ReconcilerState{Runs: runs, Run: &v1beta1.Run{Time: second(runStart)}})
	}
	upgraded := after(conditions.Ready, 2, 110)
	took, ended := upgradeDuration(waiting, upgraded)
	assert.True(t, ended)
	assert.Equal(t, 42*time.Second, took)

	suspended := statusAt(142, conditions.Ready, v1beta1.ReasonSuspended, v1beta1.ReconcilerState{Runs: 2})
	for name, change := range map[string][2]*v1beta1.CommonStatus{
		"the first start":    {waiting, after(conditions.Ready, 1, 110)},
		"a recovered task":   {waiting, after(conditions.Ready, 2, 50)},
		"not ready yet":      {waiting, after(conditions.Reconciling, 2, 110)},
		"a rollback":         {waiting, after(conditions.Stalled, 3, 110)},
		"a write afterwards": {upgraded, upgraded},
		"a takeover":         {{}, upgraded},
		"a suspension":       {waiting, suspended},
	} {
		_, ended := upgradeDuration(change[0], change[1])
		assert.False(t, ended, name)
	}
}

func TestRescalesAreToldApart(t *testing.T) {
	settled := func(size int32) *v1beta1.AutoscalerStatus {
		return &v1beta1.AutoscalerStatus{Parallelism: map[string]int32{"v": size}}
	}
	pending := func(at int64, from, to int32) *v1beta1.AutoscalerStatus {
		status := settled(to)
		status.Rescale = &v1beta1.Rescale{Time: second(at), From: map[string]int32{"v": from}}
		return status
	}
	for name, row := range map[string]struct {
		before, after *v1beta1.AutoscalerStatus
		want          string
	}{
		"the first decision":  {nil, pending(1, 2, 4), "up"},
		"one upon another":    {pending(1, 2, 4), pending(2, 4, 8), "up"},
		"a scale-down":        {settled(4), pending(1, 4, 2), "down"},
		"a rescale is undone": {pending(1, 2, 4), settled(2), "undo"},
		"a rescale has held":  {pending(1, 2, 4), settled(4), ""},
		"another write":       {pending(1, 2, 4), pending(1, 2, 4), ""},
		"a takeover":          {nil, settled(4), ""},
		"a reset":             {pending(1, 2, 4), nil, ""},
	} {
		got := ""
		if decided, rescales := newRescale(row.before, row.after); rescales {
			got = decisionLabels[decided]
		}
		assert.Equal(t, row.want, got, name)
	}
}

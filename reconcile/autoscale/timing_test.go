package autoscale_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/autoscale"
)

func TestTimeOfARescale(t *testing.T) {
	byUpgrade := func(j *job) { j.Job.InPlace, j.work().busy = false, 0.3 }
	tests := map[string]struct {
		settings settings
		setUp    func(*job)
		want     time.Duration
	}{
		"overload":            {nil, doubled, 44 * time.Second},
		"mild overload":       {nil, func(j *job) { j.overload(1.05) }, 132 * time.Second},
		"stabilization":       {settings{"stabilization.interval": "5 min"}, doubled, 341 * time.Second},
		"window":              {settings{"metrics.window": "15 min"}, doubled, 913 * time.Second},
		"short window":        {settings{"metrics.window": "10 s"}, doubled, 22 * time.Second},
		"long window":         {settings{"metrics.window": "50 min"}, doubled, 3014 * time.Second},
		"large saving":        {nil, func(j *job) { j.work().busy = 0.1 }, 418 * time.Second},
		"smaller saving":      {nil, busy(0.3), 572 * time.Second},
		"costly restart":      {nil, byUpgrade, 1474 * time.Second},
		"scale-down interval": {settings{"scale-down.interval": "30 min"}, busy(0.3), 1936 * time.Second},
		"no interval":         {settings{"scale-down.interval": "0 s"}, busy(0.3), 132 * time.Second},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, test.settings)
			test.setUp(j)
			assert.Equal(t, test.want, j.run(time.Hour))
		})
	}
}

func TestABurstIsNoCauseToGrow(t *testing.T) {
	j := newJob(t, nil)
	j.stays(5 * time.Minute)
	j.overload(1.5)
	j.stays(2 * autoscale.SampleInterval)
	j.relax(1000, 0.7)
	j.stays(time.Hour)
}

func TestAPauseIsNoCauseToRescale(t *testing.T) {
	for name, rate := range map[string]float64{"no records": 0, "few records": 10} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, nil)
			j.stays(5 * time.Minute)
			j.relax(rate, 1)
			j.source().busy, j.source().backPressured, j.source().lagGrowth = rate/1e4, 0.99, 1000
			j.stays(90 * time.Second)
		})
	}
}

func TestABlockedJobKeepsItsSize(t *testing.T) {
	j := newJob(t, nil)
	j.vertices = append(j.vertices, &vertex{id: "sink", parallelism: 8, inputs: []string{"work"}})
	j.relax(0, 1)
	j.source().busy, j.source().backPressured, j.source().lagGrowth = 0, 1, 1000
	j.stays(2 * time.Hour)
	assert.Equal(t, v1beta1.VertexUnmeasured, j.entry("work").Reason)
}

func TestShrinkingANarrowVertexIsNotWorthARestart(t *testing.T) {
	j := newJob(t, nil)
	j.stays(3 * time.Hour)
	assert.Equal(t, "All vertices have the right size.", j.Status.Message)
	assert.Equal(t, 1, j.writes)
	assert.Empty(t, j.events)
}

func TestAScaleDownTakesTheHighestNeedOfItsInterval(t *testing.T) {
	j := newJob(t, settings{"scale-down.interval": "20 min"})
	j.work().busy = 0.45
	j.stays(10 * time.Minute)
	j.work().busy = 0.1
	assert.EqualValues(t, 3, j.rescales()["work"])
}

func TestAPrematureScaleDownDelaysTheNext(t *testing.T) {
	j := newJob(t, nil)
	j.work().busy = 0.1
	first := j.run(time.Hour)
	require.NotZero(t, first)
	j.restart(20 * time.Second)
	j.relax(1000, 0.4)
	j.stays(5 * time.Minute)
	j.overload(3)
	j.rescales()
	j.restart(20 * time.Second)
	j.relax(1000, 0.1)
	assert.Greater(t, j.run(time.Hour), 2*first)
}

func TestBackPressureAfterARestartIsGivenTimeToPass(t *testing.T) {
	j := newJob(t, nil)
	j.source().hidesLag, j.work().busy = true, 0.3
	j.rescales()
	j.restart(20 * time.Second)
	j.overload(1)
	assert.Greater(t, j.run(time.Hour), 2*time.Minute)
}

func TestDoubtfulCountersDecideNothing(t *testing.T) {
	tests := map[string]func(*job){
		"missing":   func(j *job) { j.source().lacksCounters = true },
		"NaN":       func(j *job) { j.work().busyTime.Mean = math.NaN() },
		"infinite":  func(j *job) { j.source().lag = math.Inf(1) },
		"negative":  func(j *job) { j.source().lag = -1e9 },
		"backwards": func(j *job) { j.work().counters.RecordsIn, j.work().in = 1e9, -1000 },
		"no sample": func(j *job) { j.isDown = true },
	}
	for name, spoil := range tests {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, nil)
			j.overload(2)
			spoil(j)
			j.stays(time.Hour)
			assert.Zero(t, j.writes)
		})
	}
}

func TestARepeatedSampleIsNoEvidence(t *testing.T) {
	j := newJob(t, nil)
	j.overload(2)
	j.stays(3 * autoscale.SampleInterval)
	for range 100 {
		j.Now = j.Now.Add(autoscale.SampleInterval)
		j.decide()
	}
	require.Zero(t, j.writes)
	assert.Equal(t, autoscale.SampleInterval, j.run(time.Hour))
}

func TestAFailingJobIsNotRescaled(t *testing.T) {
	j := newJob(t, nil)
	j.overload(2)
	j.Job.Failure = "It keeps restarting."
	j.stays(time.Hour)
}

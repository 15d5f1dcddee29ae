package simulation

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

var autoscaledFlag = flag.Uint64("sim.autoscaled", 25, "how many random schedules to run with the autoscaler")

// playAutoscaled raises a job's load, and injects faults and edits around the time of the rescale. It reports whether
// the job has the capacity for that load in the end.
func (w *world) playAutoscaled() (scaledUp bool) {
	setup := pick(w, scaledSetups...)
	w.logf("%v", setup)
	w.startAutoscaled(setup)
	w.flink.SetRate(rateFile, highRate)
	w.run(40 + w.random.IntN(15))
	w.disturbRequests()
	for n := range 1 + w.random.IntN(4) {
		switch w.random.IntN(6) {
		case 0:
			w.edit(orders, inSpec(fmt.Sprint("restartNonce: ", n)))
		case 1:
			w.edit(orders, withSuspension)
			w.run(pick(w, 0, 3, 8))
			w.edit(orders, withResumption)
		case 2:
			w.edit(orders, inJob(fmt.Sprint("autoscalerResetNonce: ", n)))
		default:
			w.injectFaultAtRandom(setup.jobSetup)
		}
		w.run(pick(w, 1, 3, 8, 13, 40))
	}

	w.logf("the world heals")
	w.setFlinkFailures(flinktest.Failures{})
	w.injectedFaults = injectedFaults{}
	for range 200 {
		w.tick(3 * time.Second)
	}
	scaledUp = w.counters() >= 5
	// The long steps with which the world settles would look like a change in load.
	w.edit(orders, inConfig(`job.autoscaler.scaling.enabled: "false"`))
	w.settle()
	return scaledUp
}

func TestRandomSchedulesWithTheAutoscaler(t *testing.T) {
	t.Parallel()
	var running, scaledUp int
	for seed := *seedFlag; seed < *seedFlag+*autoscaledFlag; seed++ {
		require.NoError(t, runSchedule(seed, func(w *world) {
			hasCapacity := w.playAutoscaled()
			if w.outcome() != "Running" {
				return
			}
			running++
			if hasCapacity {
				scaledUp++
			} else {
				t.Logf("seed %d ends without enough capacity: %+v", seed, w.status(orders).Autoscaler)
			}
		}), "seed %d", seed)
	}
	t.Logf("%d run, and %d of them have scaled up", running, scaledUp)
	assert.Greater(t, running, int(*autoscaledFlag)/2, "stalling is safe, and proves nothing")
	// A fault in the middle of a rescale may get that size barred.
	assert.GreaterOrEqual(t, scaledUp, running*9/10)
}

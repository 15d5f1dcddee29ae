package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	workloadcontroller "github.com/sluice-operator/sluice/reconcile/controller/workload"
	"github.com/sluice-operator/sluice/reconcile/health"
)

// What the controller costs at rest, and how it behaves when a cluster or the API server is slow.

func TestAtRestEachClusterIsPolledOnceAndNothingIsWritten(t *testing.T) {
	simulate(t, func(w *world) {
		w.runsSnapshots = true
		w.start(lastStateSessionHA)
		for i := range 5 {
			w.addSessionJob(fmt.Sprint("job", i), shared, withGoodMain)
		}
		w.requireOutcome("Running", 6)
		w.calls = [4]int{}
		w.run(60)
		polls := int(time.Minute / workloadcontroller.PollInterval)
		checkpointReadings := int(time.Minute / health.MinInterval)
		assert.Equal(t, [4]int{flinkQuery: 2*polls + checkpointReadings}, w.calls,
			"a poll is the overview and the list of jobs, and only the one stateful job is asked for its checkpoints")
	})
}

func TestAHungClusterDelaysNoOther(t *testing.T) {
	var took [2]time.Duration
	for i, hungCluster := range []string{"", "slow"} {
		simulate(t, func(w *world) {
			w.create(v1beta1.KindDeployment, "slow", clusterSpec)
			w.addSessionJob("waits", "slow", withGoodMain)
			w.start(savepointSession)
			w.hungCluster = hungCluster
			w.edit("waits", withRelease(2))
			w.edit(orders, withRelease(2))
			start := w.flink.Now()
			w.await(orders, "JobRunning")
			took[i] = w.flink.Now().Sub(start)
			w.run(20)
			assert.Equal(t, hungCluster != "", w.reason("slow") == "JobManagerUnreachable")
		})
	}
	assert.Equal(t, took[0], took[1])
}

func TestFailingReadsAreRetriedEverMoreSlowly(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		failed := 0
		w.chooseFault = func(kind requestKind, _ string) requestFault {
			if kind != kubeRead {
				return noFault
			}
			failed++
			return requestLost
		}
		w.edit(orders, inJob("parallelism: 2"))
		w.run(60)
		assert.InDelta(t, 13, failed, 6)
		w.chooseFault = nil
		w.requireOutcome("Running", 2)
	}, savepointAppHA)
}

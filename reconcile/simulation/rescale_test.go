package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
)

func TestAReactiveClusterIsResizedInPlace(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withStandalone, inConfig("scheduler-mode: reactive"))
		w.edit(orders, inSpec("taskManager: {replicas: 3}"))
		w.requireOutcome("Running", 1)
		assert.EqualValues(t, 3, *w.api.get("Deployment", "orders-taskmanager").(*appsv1.Deployment).Spec.Replicas)
	})
}

func TestAnAdaptiveJobIsRescaledInPlace(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withAdaptiveScheduler)
		w.onRequest("PUT ", func() requestFault { return crashBefore })
		w.edit(orders, withThreeWorkers)
		w.requireOutcome("Running", 1)
		assert.Equal(t, 1+3, w.runningTasks(savepointApp))
	})
}

func TestWithoutInPlaceScalingANewParallelismRestartsTheJob(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withAdaptiveScheduler, withSetting("job.upgrade.inplace-scaling.enabled", false))
		w.edit(orders, withThreeWorkers)
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
		assert.NotContains(t, w.traceText(), "PUT ")
	})
}

func TestAStatefulJobWithoutCheckpointsIsRescaledThroughASavepoint(t *testing.T) {
	simulate(t, func(w *world) {
		w.apply(savepointApp, withAdaptiveScheduler, withoutCheckpoints)
		w.requireOutcome("Running", 1)
		w.edit(orders, withThreeWorkers)
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
	})
}

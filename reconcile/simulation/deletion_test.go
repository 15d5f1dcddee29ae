package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

func TestDeletingAJobThatWaitsLeavesItsHAData(t *testing.T) {
	simulate(t, func(w *world) {
		setup := lastStateAppHA.withAdaptiveScheduler()
		w.start(setup)
		w.drain(orders)
		w.run(10)
		w.delete(orders)
		w.requireOutcome("Deleted", 1)
		w.setFlinkFailures(flinktest.Failures{})
		w.apply(setup, withRecovery(v1beta1.RecoverResume))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestAJobIsNotLeftToAJobManagerThatComesBackDuringTheCascade(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateSessionHA)
		w.killJobManager(shared)
		w.run(1)
		w.delete(shared)
		w.requireOutcome("Deleted", 2)
		assert.Empty(t, w.resources())
		w.checkLastSnapshot()
	})
}

func TestForcingEndsTheWaitOfADeletion(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		w.setFlinkFailures(flinktest.Failures{HoldOperations: true})
		w.delete(setup.cluster())
		w.run(90)
		assert.Contains(t, w.message(orders), "sluice.dev/force-delete=true")
		w.edit(setup.cluster(), inAnnotations(`sluice.dev/force-delete: "true"`))
		w.requireOutcome("Deleted", 1)
		assert.Empty(t, w.resources())
	}, savepointAppHA, savepointSession)
}

func TestALastSnapshotThatCannotBeCreatedIsNamedInAnEvent(t *testing.T) {
	for name, prevent := range map[string]func(*world){
		"forbidden": func(w *world) { w.api.terminating = true },
		"lost each time": func(w *world) {
			w.chooseFault = func(_ requestKind, what string) requestFault {
				if strings.HasPrefix(what, "create "+v1beta1.KindSnapshot) {
					return requestLost
				}
				return noFault
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
				w.start(setup)
				prevent(w)
				w.delete(orders)
				w.requireOutcome("Deleted", 1)
				const event = "orders SnapshotNotLeft: No snapshot could be created for the last restore point, "
				assert.Contains(t, w.events, event+w.lastRun().Saved.Path+".")
			}, savepointApp, savepointSession)
		})
	}
}

func TestASessionClusterGoesAfterItsJobs(t *testing.T) { // FLINK-39618
	simulate(t, func(w *world) {
		w.start(lastStateSessionHA)
		w.addSessionJob("other", shared, "metadata: {ownerReferences: null}", withGoodMain)
		w.await("other", "JobRunning")
		w.delete(shared, foreground)
		w.run(30)
		assert.Nil(t, w.object(orders))
		assert.True(t, w.flink.Runs()[0].Saved.Savepoint)
		assert.Contains(t, w.message(shared), "not deleted with it: other.")
		w.delete("other")
		w.requireOutcome("Deleted", 2)
		assert.Empty(t, w.resources())
	})
}

func TestATerminatingNamespaceGoesAway(t *testing.T) { // FLINK-31860
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.api.terminating = true
		for _, kind := range allKinds {
			for _, object := range w.api.objectStore[kind] {
				require.NoError(t, w.api.delete(kind, object.GetName()))
			}
		}
		w.until("all resources are gone", 20*time.Second, func() bool { return len(w.resources()) == 0 })
	}, allSetups()...)
}

func TestDeletionDoesNotWaitForAJobThatNeverRan(t *testing.T) {
	simulateEach(t, func(_ *testing.T, w *world, setup jobSetup) {
		w.setFlinkFailures(flinktest.Failures{NoSlots: true})
		w.apply(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		w.await(orders, "WaitingForSlots")
		w.delete(orders)
		w.until("it is gone", 20*time.Second, func() bool { return w.object(orders) == nil })

		w.apply(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		w.edit(setup.cluster(), withBadImage)
		w.await(setup.cluster(), "ImagePullFailed")
		w.delete(setup.cluster())
		w.until("it is gone", 20*time.Second, func() bool { return len(w.resources()) == 0 })
	}, savepointApp, savepointAppHA, savepointSession)
}

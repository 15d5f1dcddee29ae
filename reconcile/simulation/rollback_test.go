package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestASessionJobThatCannotStartIsRolledBack(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withRollback)
		w.settle()
		w.allowStall(orders, "RolledBack")
		w.edit(orders, withBadMain, inJob(`jarURI: "https://jars.example.com/broken.jar"`))
		w.await(orders, "RolledBack")
		w.requireOutcome("Stalled:RolledBack", 2)
		assert.Equal(t, w.flink.Runs()[0].JarSHA256, w.lastRun().JarSHA256)

		w.edit(orders, withGoodMain, inJob(`jarURI: "`+ordersJar+`"`))
		w.requireOutcome("Running", 2)
	}, statelessSession, savepointSession, lastStateSessionHA)
}

func TestASessionJobInheritsRollbackFromItsCluster(t *testing.T) {
	simulate(t, func(w *world) {
		w.create(v1beta1.KindDeployment, shared, clusterSpec, withHA, withRollback)
		w.start(savepointSessionHA)
		w.settle()
		w.allowStall(orders, "RolledBack")
		w.edit(orders, withBadMain)
		w.requireOutcome("Stalled:RolledBack", 2)
	})
}

func TestRestartsOfTheJobManagerAreNoReasonToRollBack(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withRollback)
		w.settle()
		w.edit(orders, withRelease(2))
		w.await(orders, "Stopping")
		w.await(orders, "JobRunning")
		for range 2 {
			w.run(10)
			w.killJobManager(setup.cluster())
			w.await(orders, "JobRestarting")
		}
		w.settle()
		assert.Equal(t, "Running", w.outcome())
		assert.EqualValues(t, 2, w.status(orders).Sluice.Runs)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAJobThatDoesNotRunAgainAfterARestartOfItsJobManagerIsRolledBack(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withRollback)
		w.settle()
		w.edit(orders, withRelease(2))
		w.await(orders, "Stopping")
		w.await(orders, "JobRunning")
		w.run(10)
		w.allowStall(orders, "RolledBack")
		w.killJobManager(orders)
		w.drain(orders)
		w.run(60)
		assert.True(t, w.status(orders).Sluice.Rollback)
	})
}

package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// What each operator setting changes.

func TestWithoutRecoveryALostJobManagerWaitsForTheRestartNonce(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withSetting("jm-deployment-recovery.enabled", false))
		w.allowStall(orders, "JobManagerMissing")
		w.deleteJobManager(orders)
		w.requireOutcome("Stalled:JobManagerMissing", 1)
		assert.Nil(t, w.api.get("Deployment", orders))
		w.edit(orders, inSpec("restartNonce: 1"))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestTheJobManagerOfAFinishedApplicationStaysForTheShutdownTTL(t *testing.T) {
	for ttl, edits := range map[time.Duration][]string{
		24 * time.Hour: nil,
		2 * time.Hour:  {withSetting("jm-deployment.shutdown-ttl", "2 h")},
	} {
		simulate(t, func(w *world) {
			w.start(lastStateAppHA, edits...)
			w.finish()
			w.await(orders, "JobFinished")
			w.tick(ttl - time.Minute)
			w.run(10)
			assert.NotNil(t, w.jobManager(orders), ttl)
			w.run(70)
			assert.Nil(t, w.api.get("Deployment", orders), ttl)
			w.requireOutcome("Finished", 1)
		})
	}
}

func TestASavepointJobThatDoesNotRunFallsBackUnlessToldNotTo(t *testing.T) {
	for _, fallsBack := range []bool{true, false} {
		simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
			w.start(setup, withSetting("job.upgrade.last-state-fallback.enabled", fallsBack))
			w.setFlinkFailures(flinktest.Failures{NoSlots: true})
			w.actOnJob("has a task fail", (*flinktest.JobManager).FailTask)
			w.edit(orders, withRelease(2))
			w.run(40)
			assert.Equal(t, fallsBack, len(w.flink.Runs()) == 2)
			assert.Equal(t, !fallsBack, w.reason(orders) == "CannotKeepState")
			w.setFlinkFailures(flinktest.Failures{})
			w.requireOutcome("Running", 2)
			assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
			assert.Equal(t, !fallsBack, w.lastRun().From.Savepoint)
		}, savepointAppHA, savepointSession)
	}
}

func TestALastStateUpgradeTakesASavepointIfTheCheckpointIsTooOld(t *testing.T) {
	for age, takesSavepoint := range map[string]bool{"30 s": true, "5 min": false} {
		simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
			w.start(setup, withSetting("job.upgrade.last-state.max.allowed.checkpoint.age", age))
			w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
			w.run(40)
			w.edit(orders, withRelease(2))
			w.await(orders, "JobRunning")
			w.setFlinkFailures(flinktest.Failures{})
			w.requireOutcome("Running", 2)
			assert.Equal(t, takesSavepoint, w.lastRun().From.Savepoint, age)
		}, lastStateAppHA, lastStateSessionHA)
	}
}

func TestASessionClusterCanBeToldNotToWaitForJobsThatNameIt(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessSession, "metadata: {ownerReferences: null}")
		w.delete(shared)
		w.edit(shared, withSetting("session.deletion.block-on-unmanaged-jobs", false))
		w.run(30)
		require.Contains(t, w.message(shared), "not deleted with it: orders.")
		w.allowStall(orders, "ClusterMissing")
		w.edit(shared, withSetting("session.deletion.block-on-session-jobs", false))
		w.requireOutcome("Stalled:ClusterMissing", 1)
		assert.Nil(t, w.object(shared))
	})
}

func TestASessionClusterCanBeToldNotToWaitForJobsWithNoResource(t *testing.T) {
	for _, key := range []string{
		"session.deletion.block-on-unmanaged-jobs",
		"session.block-on-unmanaged-jobs",
		"session.deletion.block-on-session-jobs",
	} {
		simulate(t, func(w *world) {
			w.start(statelessSession)
			w.dropResource()
			w.delete(shared)
			w.run(30)
			require.Contains(t, w.message(shared), "no resource stands for: "+w.lastRun().Request.JobID)
			w.edit(shared, withSetting(key, false))
			w.requireOutcome("Deleted", 1)
			assert.Empty(t, w.resources(), key)
		})
	}
}

func TestAStopHasTheFormatAskedForAndDrainsOnDeletionOnly(t *testing.T) {
	for format, requested := range map[string]bool{"native": true, "CANONICAL": false} {
		simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
			w.start(setup, withSetting("job.savepoint-on-deletion", true),
				withSetting("savepoint.format.type", format), withSetting("job.drain-on-savepoint-deletion", requested))
			w.edit(orders, withRelease(2))
			w.requireOutcome("Running", 2)
			w.delete(orders)
			w.requireOutcome("Deleted", 2)
			upgrade := w.flink.Runs()[0].Saved
			last := w.lastRun().Saved
			assert.Equal(t, []bool{true, requested, false}, []bool{upgrade.Savepoint, upgrade.Native, upgrade.Drained})
			assert.Equal(t, []bool{true, requested, requested}, []bool{last.Savepoint, last.Native, last.Drained})
		}, savepointApp, savepointSession)
	}
}

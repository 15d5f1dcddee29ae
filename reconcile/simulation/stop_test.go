package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// How a job is stopped. The job's own code can overrule what the manifest says about its checkpoints.

func TestAJobThatDeletesItsCheckpointsOnCancelStopsWithASavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withRelease(1, mainDeletesCheckpoints))
		w.run(5)
		w.edit(orders, withRelease(2, mainDeletesCheckpoints))
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
		w.delete(orders)
		w.requireOutcome("Deleted", 2)
		w.checkLastSnapshot()
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAJobThatTakesNoCheckpointsStopsWithASavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		const mainTurnsCheckpointsOff = `--set, execution.checkpointing.interval, "0"`
		w.apply(setup, withOldSavepoint, withRelease(1, mainTurnsCheckpointsOff))
		w.requireOutcome("Running", 1)
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		assert.Greater(t, w.lastRun().From.Count, int64(oldSavepointCount))
	}, lastStateAppHA, lastStateSessionHA)
}

func TestTheCachedStatisticsOfAJobThatWaitedDoNotCount(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointSession.withAdaptiveScheduler(), withRelease(1, mainDeletesCheckpoints))
		w.drain(shared)
		w.run(5)
		w.edit(orders, withRelease(2))
		w.await(orders, "CannotKeepState")
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
	})
}

func TestTheSavepointIsRecordedBeforeAStandaloneClusterGoes(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withStandalone)
		var recorded string
		w.onRequest("patch Deployment orders", func() requestFault {
			recorded = w.status(orders).JobStatus.UpgradeSavepointPath
			return crashAfter
		})
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved.Path, recorded)
	})
}

func TestAJobIsNotCancelledBeforeANewJobManagerHasRestoredIt(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateSessionHA)
		w.onRequest("PATCH /jobs/", func() requestFault {
			w.killJobManager(shared)
			return noFault
		})
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 3)
	})
}

func TestAStopWhoseSavepointFailsLeavesTheJobRunning(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.setFlinkFailures(flinktest.Failures{FailSavepoints: true})
		w.edit(orders, withRelease(2))
		w.awaitStall(t, "SavepointFailed", "Failed to create savepoint directory")
		assert.True(t, w.flink.Runs()[0].Active())
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
	}, savepointApp, savepointSession)
}

func TestASuspensionByCancelSettles(t *testing.T) { // FLINK-40164
	for name, vanishes := range map[string]bool{"the job ends": false, "the job vanishes": true} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
				w.start(setup)
				w.edit(orders, withSuspension)
				w.until("the cancel", time.Minute, func() bool { return w.lastRun().State == v1beta1.StateCancelling })
				if vanishes {
					w.killJobManager(setup.cluster())
				}
				w.settle()
				status := w.status(orders)
				assert.Equal(t, "Suspended", w.outcome())
				assert.Equal(t, v1beta1.LifecycleSuspended, status.LifecycleState)
				assert.Equal(t, v1beta1.ReconciliationDeployed, status.ReconciliationStatus.State)
				assert.Equal(t, status.ReconciliationStatus.LastReconciledSpec, status.ReconciliationStatus.LastStableSpec)
				assert.EqualValues(t, 2, status.ObservedGeneration)
			}, statelessSession, lastStateSessionHA, lastStateAppHA)
		})
	}
}

func TestTheWayToStopFollowsFromWhatRuns(t *testing.T) { // FLINK-26577
	simulate(t, func(w *world) {
		w.start(savepointApp)
		w.edit(orders, inJob("upgradeMode: last-state"), withHA, withRemoval)
		w.requireOutcome("Running", 2)
		assert.Positive(t, w.lastRun().From.Count)
	})
}

func TestCancellingAJobThatHasEndedCountsAsDone(t *testing.T) { // FLINK-37766
	simulate(t, func(w *world) {
		w.start(statelessSession)
		w.onRequest("PATCH /jobs/", func() requestFault {
			w.actOnJob("fails", (*flinktest.JobManager).FailJob)
			return noFault
		})
		w.delete(orders)
		w.requireOutcome("Deleted", 1)
		assert.Equal(t, v1beta1.StateFailed, w.lastRun().State)
	})
}

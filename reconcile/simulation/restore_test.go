package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// What a job starts from.

func TestAJobWithTheChangelogBackendGoesOnCheckpointing(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		starts        int
	}{
		"in the manifest": {inConfig(`state.changelog.enabled: "true"`), withRelease(2), 2},
		"by its old key":  {inConfig(`state.backend.changelog.enabled: "true"`), withRelease(2), 2},
		"in main":         {withRelease(1, mainUsesChangelog), withRelease(2, mainUsesChangelog), 2},
		"in the new main": {"", withRelease(2, mainUsesChangelog), 3},
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
				w.start(setup, test.before)
				w.edit(orders, test.after)
				w.requireOutcome("Running", test.starts)
				assert.Greater(t, w.lastRun().Saved.Count, w.flink.Runs()[0].Saved.Count)
				_, stored := w.flink.Stored(w.lastRun().From.Path)
				assert.True(t, stored, "the job must not claim what it started from")
			}, lastStateAppHA, savepointSession)
		})
	}
}

func TestAJobWithTheChangelogBackendIsNotLeftWithASavepointInItsHAData(t *testing.T) {
	for name, interrupt := range map[string]func(*world){
		"Sluice stops it":     func(*world) {},
		"its cluster is lost": func(w *world) { w.deleteJobManager(orders) },
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
				w.apply(setup, withOldSavepoint, withRemoval, withRelease(1, mainUsesChangelog))
				w.await(orders, "JobRunning")
				interrupt(w)
				w.settle()
				assert.Equal(t, "Running", w.outcome())
				assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
				assert.Positive(t, w.lastRun().Saved.Count)
			}, lastStateAppHA, jobSetup{mode: v1beta1.UpgradeStateless, ha: true})
		})
	}
}

func TestAJobThatMayDropStateIsNotRestoredFromHAData(t *testing.T) {
	for _, permission := range []string{withNonRestoredState, inConfig(`execution.savepoint.ignore-unclaimed-state: "true"`)} {
		simulate(t, func(w *world) {
			w.start(lastStateAppHA, withRemoval)
			w.edit(orders, withRelease(2), permission)
			w.requireResumed(t, 2)
			assert.Equal(t, v1beta1.RestoreCheckpoint, w.status(orders).Sluice.Run.From.Source, permission)
		})
	}
}

func TestARedeployDoesNotDeleteTheCheckpointThatItNames(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withRelease(1, mainDeletesCheckpoints))
		w.drain(setup.cluster())
		w.run(10)
		last := w.lastRun().Saved
		w.edit(orders, inJob(`savepointRedeployNonce: 1, initialSavepointPath: "`+last.Path+`"`))
		w.run(30)
		_, stored := w.flink.Stored(last.Path)
		assert.True(t, stored)
		if setup.session {
			assert.Contains(t, w.message(orders), "name the copy")
		} else {
			assert.Equal(t, last, w.lastRun().From)
		}
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAStatelessJobWithTheChangelogBackendStartsFromItsInitialSavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.apply(setup, withOldSavepoint, withRelease(1, mainUsesChangelog))
		w.requireOutcome("Running", 2)
		assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
	}, statelessApp, statelessSession)
}

func TestAStatelessJobThatIsMadeStatefulWhileSuspendedKeepsItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		w.edit(orders, withResumption, inJob("upgradeMode: savepoint"))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, statelessApp, statelessSession)
}

func TestASuspendedSessionJobIsRedeployed(t *testing.T) { // FLINK-40374
	simulate(t, func(w *world) {
		w.start(savepointSession)
		w.edit(orders, withSuspension)
		w.await(orders, "Suspended")
		w.edit(orders, withRedeploy(1))
		w.requireOutcome("Suspended", 1)
		w.edit(orders, withResumption)
		w.requireOutcome("Running", 2)
		assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
		assert.NotContains(t, w.traceText(), "PATCH /jobs/")
	})
}

func TestARedeployWaitsForTheOldJobToEnd(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointSession)
		w.edit(orders, withRedeploy(1))
		w.waitFor("the cancel", func() bool { return w.lastRun().State == v1beta1.StateCancelling })
		require.Len(t, w.flink.Runs(), 1, "the controller has done all that it can for now")
		w.requireOutcome("Running", 2)
		assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
	})
}

func TestLeftoverHADataDoesNotHideTheSavepoint(t *testing.T) { // FLINK-39270
	simulate(t, func(w *world) {
		w.start(savepointAppHA)
		leftover := deepCopy(w.api.get("ConfigMap", "orders-"+w.status(orders).JobStatus.JobID+"-config-map"))
		w.edit(orders, withRelease(2))
		w.await(orders, "RemovingCluster")
		w.until("the JobManager ends", time.Minute, func() bool { return w.jobManager(orders) == nil })
		require.NoError(t, w.api.create(leftover))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
		assert.True(t, w.lastRun().From.Savepoint)
		assert.Nil(t, w.api.get("ConfigMap", leftover.GetName()))
	})
}

func TestHADataOutlivesTheClusterWhileItHoldsTheState(t *testing.T) { // FLINK-33011
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withRemoval)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		w.tick(48 * time.Hour)
		w.edit(orders, withResumption)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestInitialSavepointPathCountsUntilTheJobHasRun(t *testing.T) { // FLINK-28845
	for _, fault := range []string{flinktest.ThrowClass, flinktest.MissingClass} {
		simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
			w.apply(setup, withOldSavepoint, inJob("entryClass: "+fault))
			w.run(40)
			require.NotEmpty(t, w.status(orders).Error)
			w.edit(orders, withGoodMain)
			w.await(orders, "JobRunning")
			assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
		}, allSetups()...)
	}
}

func TestAllowNonRestoredStateLetsAnUpgradeDropAnOperator(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withSink)
		w.edit(orders, withRelease(2), withNonRestoredState)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, savepointApp, savepointSession, lastStateSessionHA)
}

func TestAllowNonRestoredStateFixesAFailedStart(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup, withSink)
		w.edit(orders, withRelease(2))
		w.run(40)
		require.Contains(t, w.message(orders), "Cannot map checkpoint/savepoint state")
		assert.Contains(t, w.message(orders), "That state is kept.")
		w.edit(orders, withNonRestoredState)
		w.await(orders, "JobRunning")
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)

		w.edit(orders, inJob("allowNonRestoredState: false"))
		w.requireOutcome("Running", len(w.flink.Runs()))
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// That one of Flink's answers shows no checkpoint, or no job, does not prove that there is none.

func (s *sim) stayDown(length time.Duration) {
	s.crash()
	s.restartAt = s.flink.Now().Add(length)
}

func TestAJobThatWaitsForTaskManagersIsUpgradedWithItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.drain(setup.cluster())
		s.run(10)
		s.edit(simOrders, withRelease(2))
		s.run(30)
		s.tick(10 * time.Minute) // Longer than Flink would wait by itself.
		if setup.session || !setup.ha {
			assert.Equal(t, "CannotKeepState", s.reason(simOrders))
			assert.True(t, s.flink.Runs()[0].Active())
		} else {
			assert.Len(t, s.flink.Runs(), 2, "the high-availability data holds its state, so it need not wait")
		}
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, lastStateAppHA.withAdaptiveScheduler(), savepointApp.withAdaptiveScheduler(),
		lastStateSessionHA.withAdaptiveScheduler(), savepointSession.withAdaptiveScheduler())
}

func TestAJobThatRanUnseenAndNowWaitsKeepsItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.setFaults(flinktest.Failures{NoSlots: true})
		s.apply(setup)
		s.await(simOrders, "WaitingForSlots")
		s.stayDown(20 * time.Second)
		s.setFaults(flinktest.Failures{})
		s.run(10)
		s.drain(setup.cluster())
		s.edit(simOrders, withRelease(2))
		s.run(30)
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
		assert.Positive(t, s.lastRun().From.Count)
	}, savepointApp.withAdaptiveScheduler(), lastStateSessionHA.withAdaptiveScheduler())
}

func TestAJobThatHasWaitedFromTheStartCanBeEdited(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.setFaults(flinktest.Failures{NoSlots: true})
		s.apply(setup, withOldSnapshot)
		s.await(simOrders, "WaitingForSlots")
		s.edit(simOrders, withRelease(2))
		s.until("the next run", time.Minute, func() bool { return len(s.flink.Runs()) == 2 })
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
		assert.Equal(t, simOldSavepoint, s.lastRun().From.Path)
	}, savepointApp.withAdaptiveScheduler(), lastStateAppHA.withAdaptiveScheduler(), savepointSession.withAdaptiveScheduler())
}

func TestAJobThatEndsWhileItWaitsDoesNotStartEmpty(t *testing.T) {
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.drain(setup.cluster())
		s.run(10)
		s.tamper("is cancelled from outside", cancelFromOutside)
		s.setFaults(flinktest.Failures{})
		s.end("Stalled:RestorePointUnknown", 1)
	}, lastStateAppHA.withAdaptiveScheduler(), savepointSession.withAdaptiveScheduler())
}

func TestDeletingAJobThatWaitsLeavesItsHAData(t *testing.T) {
	simulate(t, func(s *sim) {
		setup := lastStateAppHA.withAdaptiveScheduler()
		s.start(setup)
		s.drain(simOrders)
		s.run(10)
		s.delete(simOrders)
		s.end("Deleted", 1)
		s.setFaults(flinktest.Failures{})
		s.apply(setup, withRecovery(v1beta1.RecoverResume))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	})
}

func TestAJobThatTheListLeavesOutIsNotLost(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.setFaults(flinktest.Failures{SilentJobMasters: true})
		s.run(30)
		assert.Contains(t, s.message(simOrders), "the job does not answer")
		s.setFaults(flinktest.Failures{})
		s.end("Running", 1)
		assert.NotContains(t, s.story(), "JobLost")
	}, statelessSession, savepointSession, savepointApp)
}

func TestAnEmptiedHAEntryDoesNotProveThatNoCheckpointWasTaken(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA)
		s.run(20)
		entry := s.api.get("ConfigMap", "orders-"+s.status(simOrders).JobStatus.JobID+"-config-map")
		s.deleteJobManager(simOrders)
		require.NoError(t, s.api.delete("ConfigMap", entry.GetName()))
		s.addConfigMap(entry.GetName(), nil)
		s.excuse(simOrders, "RestorePointUnknown")
		s.end("Stalled:RestorePointUnknown", 1)
	})
}

func TestARecoveredJobShowsThatItHasTakenNoCheckpoint(t *testing.T) {
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.setFaults(flinktest.Failures{FailCheckpoints: true})
		s.apply(setup)
		s.await(simOrders, "JobRunning")
		s.killJobManager(setup.cluster())
		s.until("the recovery", time.Minute, func() bool { return s.lastRun().Recovered && s.lastRun().Started })
		s.tamper("is cancelled from outside", cancelFromOutside)
		s.setFaults(flinktest.Failures{})
		s.end("Running", 3)
	}, lastStateAppHA, lastStateSessionHA)
}

// The job's code has the last word on its checkpoints.

func TestAJobThatDeletesItsCheckpointsOnCancelStopsWithASavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, withRelease(1, mainDeletesCheckpoints))
		s.run(5)
		s.edit(simOrders, withRelease(2, mainDeletesCheckpoints))
		s.end("Running", 2)
		assert.True(t, s.lastRun().From.Savepoint)
		s.delete(simOrders)
		s.end("Deleted", 2)
		s.checkLastSnapshot()
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAJobThatTakesNoCheckpointsStopsWithASavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		const mainTurnsCheckpointsOff = `--set, execution.checkpointing.interval, "0"`
		s.apply(setup, withOldSnapshot, withRelease(1, mainTurnsCheckpointsOff))
		s.end("Running", 1)
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		assert.Greater(t, s.lastRun().From.Count, int64(simOldCount))
	}, lastStateAppHA, lastStateSessionHA)
}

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
			simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
				s.start(setup, test.before)
				s.edit(simOrders, test.after)
				s.end("Running", test.starts)
				assert.Greater(t, s.lastRun().Saved.Count, s.flink.Runs()[0].Saved.Count)
				_, stored := s.flink.Stored(s.lastRun().From.Path)
				assert.True(t, stored, "the job must not claim what it started from")
			}, lastStateAppHA, savepointSession)
		})
	}
}

func TestAClusterThatDoesNotAnswerIsNotRestartedAtOnceUnderItsJobs(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateSessionHA)
		s.tamper("is cancelled from outside", cancelFromOutside)
		s.setFaults(flinktest.Failures{Unreachable: true})
		s.edit(simShared, inSpec("restartNonce: 1"))
		s.run(20)
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
	})
}

func TestARedeployDoesNotDeleteTheCheckpointThatItNames(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, withRelease(1, mainDeletesCheckpoints))
		s.drain(setup.cluster())
		s.run(10)
		last := s.lastRun().Saved
		s.edit(simOrders, inJob(`savepointRedeployNonce: 1, initialSavepointPath: "`+last.Path+`"`))
		s.run(30)
		_, stored := s.flink.Stored(last.Path)
		assert.True(t, stored)
		if setup.session {
			assert.Contains(t, s.message(simOrders), "name the copy")
		} else {
			assert.Equal(t, last, s.lastRun().From)
		}
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAJobThatCannotWriteItsStateCanBeMended(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.setFaults(flinktest.Failures{FailCheckpoints: true, FailSavepoints: true})
		s.apply(setup)
		s.await(simOrders, "CheckpointsFailing")
		s.edit(simOrders, withRelease(2))
		s.until("the next run", time.Minute, func() bool { return len(s.flink.Runs()) == 2 })
		assert.Contains(t, s.story(), "SavepointFailed", "a savepoint is tried first")
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestACheckpointOnDemandDoesNotFailAJobWithTheChangelogBackend(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.ask("now", "checkpoint: {}")
		s.awaitSnapshot("now", "Completed")
		assert.NotContains(s.t, s.story(), "RESTARTING")
	}, withRelease(1, mainUsesChangelog))
}

func TestAJobIsNotLeftToAJobManagerThatComesBackDuringTheCascade(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateSessionHA)
		s.killJobManager(simShared)
		s.run(1)
		s.delete(simShared)
		s.end("Deleted", 2)
		assert.Empty(t, s.resources())
		s.checkLastSnapshot()
	})
}

func TestAStatelessJobWithTheChangelogBackendStartsFromItsInitialSavepoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.apply(setup, withOldSnapshot, withRelease(1, mainUsesChangelog))
		s.end("Running", 2)
		assert.Equal(t, simOldSavepoint, s.lastRun().From.Path)
	}, statelessApp, statelessSession)
}

func TestTheCachedStatisticsOfAJobThatWaitedDoNotCount(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointSession.withAdaptiveScheduler(), withRelease(1, mainDeletesCheckpoints))
		s.drain(simShared)
		s.run(5)
		s.edit(simOrders, withRelease(2))
		s.await(simOrders, "CannotKeepState")
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
		assert.True(t, s.lastRun().From.Savepoint)
	})
}

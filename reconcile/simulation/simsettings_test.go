package simulation

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// What each setting changes.

var (
	withAdaptiveScheduler = inConfig("jobmanager.scheduler: adaptive")
	withThreeWorkers      = inConfig(`pipeline.jobvertex-parallelism-overrides: "00000000000000000000000000000002:3"`)
	withSink              = inJob("args: [--output, /out]")
	withStateLeftOver     = inJob("allowNonRestoredState: true")
)

// withSetting spells the key as a user does, and not by the constant that the reconciler reads.
func withSetting(key string, value any) string {
	return inConfig(fmt.Sprintf(`%s%s: "%v"`, flink.OperatorPrefix, key, value))
}

func (s *sim) runningTasks(setup simSetup) int {
	for _, job := range simMust(s.jobManager(setup.cluster()).Client().Jobs(context.Background())) {
		if job.ID == s.lastRun().Request.JobID {
			return int(job.Tasks.Running)
		}
	}
	return 0
}

func TestWithoutRecoveryALostJobManagerWaitsForTheRestartNonce(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA, withSetting("jm-deployment-recovery.enabled", false))
		s.excuse(simOrders, "JobManagerMissing")
		s.deleteJobManager(simOrders)
		s.end("Stalled:JobManagerMissing", 1)
		assert.Nil(t, s.api.get("Deployment", simOrders))
		s.edit(simOrders, inSpec("restartNonce: 1"))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	})
}

func TestTheJobManagerOfAFinishedApplicationStaysForTheShutdownTTL(t *testing.T) {
	for ttl, edits := range map[time.Duration][]string{24 * time.Hour: nil, 2 * time.Hour: {withSetting("jm-deployment.shutdown-ttl", "2 h")}} {
		simulate(t, func(s *sim) {
			s.start(lastStateAppHA, edits...)
			s.finish()
			s.await(simOrders, "JobFinished")
			s.tick(ttl - time.Minute)
			s.run(10)
			assert.NotNil(t, s.jobManager(simOrders), ttl)
			s.run(70)
			assert.Nil(t, s.api.get("Deployment", simOrders), ttl)
			s.end("Finished", 1)
		})
	}
}

func TestASavepointJobThatDoesNotRunFallsBackUnlessToldNotTo(t *testing.T) {
	for _, fallsBack := range []bool{true, false} {
		simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
			s.start(setup, withSetting("job.upgrade.last-state-fallback.enabled", fallsBack))
			s.setFaults(flinktest.Failures{NoSlots: true})
			s.tamper("has a task fail", (*flinktest.JobManager).FailTask)
			s.edit(simOrders, withRelease(2))
			s.run(40)
			assert.Equal(t, fallsBack, len(s.flink.Runs()) == 2)
			assert.Equal(t, !fallsBack, s.reason(simOrders) == "CannotKeepState")
			s.setFaults(flinktest.Failures{})
			s.end("Running", 2)
			assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
			assert.Equal(t, !fallsBack, s.lastRun().From.Savepoint)
		}, savepointAppHA, savepointSession)
	}
}

func TestALastStateUpgradeTakesASavepointIfTheCheckpointIsTooOld(t *testing.T) {
	for age, takesSavepoint := range map[string]bool{"30 s": true, "5 min": false} {
		simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
			s.start(setup, withSetting("job.upgrade.last-state.max.allowed.checkpoint.age", age))
			s.setFaults(flinktest.Failures{FailCheckpoints: true})
			s.run(40)
			s.edit(simOrders, withRelease(2))
			s.await(simOrders, "JobRunning")
			s.setFaults(flinktest.Failures{})
			s.end("Running", 2)
			assert.Equal(t, takesSavepoint, s.lastRun().From.Savepoint, age)
		}, lastStateAppHA, lastStateSessionHA)
	}
}

func TestASessionClusterCanBeToldNotToWaitForJobsThatNameIt(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(statelessSession, "metadata: {ownerReferences: null}")
		s.delete(simShared)
		s.edit(simShared, withSetting("session.deletion.block-on-unmanaged-jobs", false))
		s.run(30)
		require.Contains(t, s.message(simShared), "not deleted with it: orders.")
		s.excuse(simOrders, "ClusterMissing")
		s.edit(simShared, withSetting("session.deletion.block-on-session-jobs", false))
		s.end("Stalled:ClusterMissing", 1)
		assert.Nil(t, s.object(simShared))
	})
}

func TestASessionClusterCanBeToldNotToWaitForJobsWithNoResource(t *testing.T) {
	for _, key := range []string{"session.deletion.block-on-unmanaged-jobs", "session.block-on-unmanaged-jobs", "session.deletion.block-on-session-jobs"} {
		simulate(t, func(s *sim) {
			s.start(statelessSession)
			s.dropResource()
			s.delete(simShared)
			s.run(30)
			require.Contains(t, s.message(simShared), "no resource stands for: "+s.lastRun().Request.JobID)
			s.edit(simShared, withSetting(key, false))
			s.end("Deleted", 1)
			assert.Empty(t, s.resources(), key)
		})
	}
}

func TestAStopHasTheFormatAskedForAndDrainsOnDeletionOnly(t *testing.T) {
	for format, asked := range map[string]bool{"native": true, "CANONICAL": false} {
		simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
			s.start(setup, withSetting("job.savepoint-on-deletion", true),
				withSetting("savepoint.format.type", format), withSetting("job.drain-on-savepoint-deletion", asked))
			s.edit(simOrders, withRelease(2))
			s.end("Running", 2)
			s.delete(simOrders)
			s.end("Deleted", 2)
			upgrade, last := s.flink.Runs()[0].Saved, s.lastRun().Saved
			assert.Equal(t, []bool{true, asked, false}, []bool{upgrade.Savepoint, upgrade.Native, upgrade.Drained})
			assert.Equal(t, []bool{true, asked, asked}, []bool{last.Savepoint, last.Native, last.Drained})
		}, savepointApp, savepointSession)
	}
}

func TestWithoutInPlaceScalingANewParallelismRestartsTheJob(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, withAdaptiveScheduler, withSetting("job.upgrade.inplace-scaling.enabled", false))
		s.edit(simOrders, withThreeWorkers)
		s.end("Running", 2)
		assert.True(t, s.lastRun().From.Savepoint)
		assert.NotContains(t, s.story(), "PUT ")
	})
}

func TestPeriodicSavepointsHaveTheFormatAskedForAndGoAtTheirAge(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.run(250)
		kept := s.snapshots("savepoint-periodic")
		assert.InDelta(s.t, 3.5, len(kept), 0.5)
		for _, taken := range kept {
			assert.LessOrEqual(s.t, s.flink.Now().Sub(snapshot.TakenAt(taken)), 100*time.Second)
			point, _ := s.flink.Stored(taken.Status.Path)
			assert.True(s.t, point.Native)
		}
	}, withPeriodicSavepoints("30 s"), withSetting("savepoint.history.max.age", "100 s"), withSetting("savepoint.format.type", "NATIVE"))
}

func TestAllowNonRestoredStateLetsAnUpgradeDropAnOperator(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, withSink)
		s.edit(simOrders, withRelease(2), withStateLeftOver)
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, savepointApp, savepointSession, lastStateSessionHA)
}

func TestAllowNonRestoredStateMendsAFailedStart(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, withSink)
		s.edit(simOrders, withRelease(2))
		s.run(40)
		require.Contains(t, s.message(simOrders), "Cannot map checkpoint/savepoint state")
		s.edit(simOrders, withStateLeftOver)
		s.await(simOrders, "JobRunning")
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)

		s.edit(simOrders, inJob("allowNonRestoredState: false"))
		s.end("Running", len(s.flink.Runs()))
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

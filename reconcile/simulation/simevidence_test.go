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

// Ready means that the job works, and a stable spec is one that has worked.

func (s *sim) isReady() bool { return simReady(s.status(simOrders)).Status == "True" }

func (s *sim) stableSpec() string { return s.status(simOrders).ReconciliationStatus.LastStableSpec }

// staysUnready fails if the job is called ready in any of that many seconds.
func (s *sim) staysUnready(seconds int) {
	for range seconds {
		s.run(1)
		if s.isReady() {
			s.failf("it is called ready")
		}
	}
}

func TestACleanFirstStartIsReadyAtOnceAndStableAfterAMinute(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.apply(setup)
		s.until("the job works", time.Minute, func() bool { return len(s.activeRuns(simOrders)) == 1 && s.lastRun().Count > 0 })
		assert.True(t, s.isReady())
		s.run(50)
		assert.Empty(t, s.stableSpec())
		s.run(15)
		assert.Equal(t, s.status(simOrders).ReconciliationStatus.LastReconciledSpec, s.stableSpec())
	}, statelessApp, lastStateAppHA, statelessSession, savepointSession)
}

func TestAJobThatKeepsCrashingIsNeverReadyAgainAndStalls(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.settle()
		good := s.stableSpec()
		s.edit(simOrders, withRelease(2, mainCrashes))
		s.await(simOrders, "JobRestarting")
		s.staysUnready(40)
		assert.True(t, s.stalled(simOrders))
		s.staysUnready(400)
		assert.True(t, s.stalled(simOrders))
		assert.Contains(t, s.message(simOrders), flinktest.TaskFailure)
		assert.Equal(t, v1beta1.LifecycleDeployed, s.status(simOrders).LifecycleState)
		assert.Equal(t, good, s.stableSpec())

		s.edit(simOrders, withRelease(3))
		s.end("Running", 3)
	}, statelessApp, lastStateAppHA, lastStateAppHA.withAdaptiveScheduler(), savepointSession)
}

func TestAJobThatKeepsCrashingIsRolledBack(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, withRollback)
		s.settle()
		s.excuse(simOrders, "RolledBack")
		s.edit(simOrders, withRelease(2, mainCrashes))
		s.await(simOrders, "RolledBack")
		s.end("Stalled:RolledBack", 3)
		assert.Equal(t, []string{"--release", "1"}, s.lastRun().Request.Args)
		assert.Equal(t, s.flink.Runs()[1].Saved, s.lastRun().From)
	}, lastStateAppHA, savepointAppHA)
}

func TestAJobThatCrashesMoreSlowlyThanTheQuietPeriodStalls(t *testing.T) {
	simulate(t, func(s *sim) {
		s.apply(statelessApp, withRelease(1, `--fail-after, "90000"`), inConfig("execution.checkpointing.interval: 1 h"))
		s.run(200)
		s.staysUnready(400)
		assert.True(t, s.stalled(simOrders))
	})
}

func TestAJobManagerThatKeepsRestartingStallsItsJob(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		for range 3 {
			s.killJobManager(setup.cluster())
			s.until("the recovery", 2*time.Minute, func() bool { return s.lastRun().Active() && s.lastRun().Count > s.lastRun().From.Count+8 })
		}
		assert.True(t, s.stalled(simOrders))
		assert.Contains(t, s.message(simOrders), "its JobManager restarted")
		s.end("Running", 4)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestOneFailureOfAStableJobCostsOneCheckpoint(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		for range 4 {
			s.settle()
			s.tamper("has a task fail", (*flinktest.JobManager).FailTask)
			s.await(simOrders, "JobRestarting")
			s.until("it is ready", 15*time.Second, s.isReady)
		}
		assert.NotContains(t, strings.Join(s.events, "\n"), "keeps restarting")
	}, lastStateAppHA, savepointSession)
}

func TestAJobWhoseCheckpointsKeepFailingStallsAndRunsOn(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.settle()
		s.setFaults(flinktest.Failures{FailCheckpoints: true})
		s.run(45)
		if !setup.mode.Stateful() {
			assert.True(t, s.isReady())
			return
		}
		const cause = "The job runs, and its checkpoints keep failing: Checkpoint expired before completing."
		assert.Contains(t, s.events, "orders CheckpointsFailing: "+cause)
		s.excuse(simOrders, "CheckpointsFailing")
		s.end("Stalled:CheckpointsFailing", 1)
		s.setFaults(flinktest.Failures{})
		s.end("Running", 1)
	}, statelessApp, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestASpecWhoseCheckpointsNeverCompleteIsNotStable(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA, withRollback)
		s.settle()
		s.excuse(simOrders, "RolledBack")
		s.edit(simOrders, withRelease(2, "--stall-while, /"))
		s.end("Stalled:RolledBack", 3)
	})
}

func TestABatchJobIsReadyWhileItsLaterStagesWait(t *testing.T) {
	for _, parallelism := range []string{"1", "2"} {
		simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
			s.apply(setup, withRelease(1, "--set, execution.runtime-mode, BATCH"), inJob("parallelism: "+parallelism))
			s.end("Running", 1)
			s.edit(simOrders, withSuspension)
			s.end("Suspended", 1)
		}, statelessApp, savepointApp, statelessSession)
	}
}

func TestASessionJobIsWatchedWhileAnotherOperatorRunsItsCluster(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(statelessSession)
		s.handToApache()
		s.edit(simOrders, withTakeover)
		s.run(120)
		require.True(t, s.isReady())
		s.tamper("fails", (*flinktest.JobManager).FailJob)
		s.until("the failure shows", 10*time.Second, func() bool { return s.reason(simOrders) == "JobFailed" })
	})
}

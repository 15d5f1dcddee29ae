package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/kube"
)

// What users of other operators ran into. The invariants of the simulation hold in each test, besides what it asserts.

var (
	statelessApp       = simSetup{mode: v1beta1.UpgradeStateless}
	savepointApp       = simSetup{mode: v1beta1.UpgradeSavepoint}
	savepointAppHA     = simSetup{mode: v1beta1.UpgradeSavepoint, ha: true}
	lastStateAppHA     = simSetup{mode: v1beta1.UpgradeLastState, ha: true}
	statelessSession   = simSetup{session: true, mode: v1beta1.UpgradeStateless}
	savepointSession   = simSetup{session: true, mode: v1beta1.UpgradeSavepoint}
	lastStateSessionHA = simSetup{session: true, mode: v1beta1.UpgradeLastState, ha: true}

	withRemoval = inConfig(`kubernetes.operator.job.upgrade.last-state.job-cancel.enabled: "false"`)
)

func simulateEach(t *testing.T, script func(*testing.T, *sim, simSetup), setups ...simSetup) {
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) { simulate(t, func(s *sim) { script(t, s, setup) }) })
	}
}

// onRequest decides the fate of the first request whose description has that part.
func (s *sim) onRequest(part string, decide func() simFate) {
	s.fateOf = func(_ simCall, what string) simFate {
		if !strings.Contains(what, part) {
			return simServed
		}
		s.fateOf = nil
		return decide()
	}
}

// end settles, and requires the outcome and the number of times that a job was started.
func (s *sim) end(outcome string, starts int) {
	if s.settle(); s.outcome() != outcome || len(s.flink.Runs()) != starts {
		s.failf("it ends as %s after %d starts, not as %s after %d", s.outcome(), len(s.flink.Runs()), outcome, starts)
	}
}

// dropResource removes the job's resource as if its finalizers had been taken off by hand.
func (s *sim) dropResource() {
	s.delete(simOrders)
	simChangeObject(s.api, s.object(simOrders), func(object client.Object) { object.SetFinalizers(nil) })
}

func TestAJobManagerThatDoesNotAnswerIsNamedStallsAndRecovers(t *testing.T) { // FLINK-26561
	simulate(t, func(s *sim) {
		s.setFaults(flinktest.Failures{Unreachable: true})
		s.apply(statelessApp)
		s.run(10)
		assert.Equal(t, "JobManagerUnreachable", s.reason(simOrders))
		assert.Contains(t, s.message(simOrders), ":8081: no connection to the JobManager")
		assert.False(t, s.stalled(simOrders))
		s.tick(5 * time.Minute)
		assert.True(t, s.stalled(simOrders))
		s.setFaults(flinktest.Failures{})
		s.end("Running", 1)
	})
}

func TestASuspensionByCancelSettles(t *testing.T) { // FLINK-40164
	for name, vanishes := range map[string]bool{"the job ends": false, "the job vanishes": true} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
				s.start(setup)
				s.edit(simOrders, withSuspension)
				s.until("the cancel", time.Minute, func() bool { return s.lastRun().State == v1beta1.StateCancelling })
				if vanishes {
					s.killJobManager(setup.cluster())
				}
				s.settle()
				status := s.status(simOrders)
				assert.Equal(t, "Suspended", s.outcome())
				assert.Equal(t, v1beta1.LifecycleSuspended, status.LifecycleState)
				assert.Equal(t, v1beta1.ReconciliationDeployed, status.ReconciliationStatus.State)
				assert.Equal(t, status.ReconciliationStatus.LastReconciledSpec, status.ReconciliationStatus.LastStableSpec)
				assert.EqualValues(t, 2, status.ObservedGeneration)
			}, statelessSession, lastStateSessionHA, lastStateAppHA)
		})
	}
}

func TestASubmissionThatTimesOutAndSucceedsRunsOnce(t *testing.T) { // FLINK-38858
	for _, faults := range []flinktest.Failures{{SubmitDelay: 8 * time.Second}, {SubmitDelay: 40 * time.Second}, {MainDelay: 8 * time.Second}} {
		simulate(t, func(s *sim) {
			s.setFaults(faults)
			s.apply(savepointSession)
			s.run(10)
			s.setFaults(flinktest.Failures{})
			s.run(60)
			s.end("Running", 1)
		})
	}
}

func TestARecreatedResourceAdoptsItsJob(t *testing.T) { // FLINK-39891
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.dropResource()
		s.run(2)
		s.apply(setup)
		s.end("Running", 1)

		s.dropResource()
		s.apply(setup, withRelease(2))
		s.end("Running", 2)
	}, statelessSession, savepointSession)
}

func TestLeftoverHADataDoesNotHideTheSavepoint(t *testing.T) { // FLINK-39270
	simulate(t, func(s *sim) {
		s.start(savepointAppHA)
		leftover := simCopy(s.api.get("ConfigMap", "orders-"+s.status(simOrders).JobStatus.JobID+"-config-map"))
		s.edit(simOrders, withRelease(2))
		s.await(simOrders, "RemovingCluster")
		s.until("the JobManager ends", time.Minute, func() bool { return s.jobManager(simOrders) == nil })
		require.NoError(t, s.api.create(leftover))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
		assert.True(t, s.lastRun().From.Savepoint)
		assert.Nil(t, s.api.get("ConfigMap", leftover.GetName()))
	})
}

func TestHistoryCleanupSparesTheUpgradeSavepoint(t *testing.T) { // FLINK-38033
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.snapshots = true
		s.start(setup, withHistoryOfOne)
		s.edit(simOrders, withRelease(2), withPeriodicSavepoints("6s"))
		s.run(60)
		s.edit(simOrders, withPeriodicSavepoints("null"))
		s.deleteSnapshots()
		s.end("Running", 2)
		_, stored := s.flink.Stored(s.lastRun().From.Path)
		assert.True(t, stored)
		assert.Contains(t, s.story(), "POST /savepoint-disposal", "the others are disposed of")
	}, savepointAppHA, savepointSession)
}

func TestHADataOutlivesTheClusterWhileItHoldsTheState(t *testing.T) { // FLINK-33011
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA, withRemoval)
		s.edit(simOrders, withSuspension)
		s.end("Suspended", 1)
		s.tick(48 * time.Hour)
		s.edit(simOrders, withResumption)
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	})
}

func TestInitialSavepointPathCountsUntilTheJobHasRun(t *testing.T) { // FLINK-28845
	for _, fault := range []string{flinktest.ThrowClass, flinktest.MissingClass} {
		simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
			s.apply(setup, withOldSnapshot, inJob("entryClass: "+fault))
			s.run(40)
			require.NotEmpty(t, s.status(simOrders).Error)
			s.edit(simOrders, withGoodMain)
			s.await(simOrders, "JobRunning")
			assert.Equal(t, simOldSavepoint, s.lastRun().From.Path)
		}, simSetups()...)
	}
}

func TestTheWayToStopFollowsFromWhatRuns(t *testing.T) { // FLINK-26577
	simulate(t, func(s *sim) {
		s.start(savepointApp)
		s.edit(simOrders, inJob("upgradeMode: last-state"), withHA, withRemoval)
		s.end("Running", 2)
		assert.Positive(t, s.lastRun().From.Count)
	})
}

func TestAVersionChangeOverHADataIsRefused(t *testing.T) { // FLINK-30527
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA, withRemoval)
		s.edit(simOrders, withSuspension)
		s.await(simOrders, "Suspended")
		s.excuse(simOrders, "SpecRefused")
		s.edit(simOrders, withResumption, inSpec("flinkVersion: v2_2"))
		s.end("Stalled:SpecRefused", 1)
		assert.Contains(t, s.message(simOrders), "Resume it on Flink 2.1")

		s.edit(simOrders, inSpec("flinkVersion: v2_1"))
		s.end("Running", 2)
		s.edit(simOrders, inSpec("flinkVersion: v2_2"))
		s.end("Running", 3)
		assert.True(t, s.lastRun().From.Savepoint)
	})
}

func TestAForgottenSessionJobIsReported(t *testing.T) { // FLINK-29392
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.killJobManager(simShared)
		if setup.mode.Stateful() {
			s.end("Stalled:RestorePointUnknown", 1)
			s.edit(simOrders, withRedeploy(1))
		}
		s.end("Running", 2)
		assert.Contains(t, s.events, "orders JobLost: The cluster no longer knows the job.")
	}, statelessSession, savepointSession)
}

func TestALostJobManagerIsNotReadyAndComesBackOwned(t *testing.T) { // FLINK-32033, FLINK-39559
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA)
		owners := s.api.get("Deployment", simOrders).GetOwnerReferences()
		s.deleteJobManager(simOrders)
		s.run(1)
		assert.EqualValues(t, "False", simReady(s.status(simOrders)).Status)
		s.end("Running", 2)
		assert.Equal(t, owners, s.api.get("Deployment", simOrders).GetOwnerReferences())
		assert.True(t, kube.OwnedBy(s.api.get("Deployment", simOrders), s.object(simOrders).GetUID()))
	})
}

func TestAnObservationErrorBlocksNothing(t *testing.T) { // FLINK-39043, FLINK-40162
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.fateOf = func(_ simCall, what string) simFate {
			return map[bool]simFate{true: simRequestLost}[strings.HasSuffix(what, "/checkpoints")]
		}
		s.apply(setup, inJob(`args: [--limit, "3"]`))
		s.end("Finished", 1)
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		s.edit(simOrders, withSuspension)
		s.end("Suspended", 2)
		s.delete(simOrders)
		s.end("Deleted", 2)
	}, statelessApp, statelessSession)
}

func TestABatchJobWithoutCheckpointsFinishesAndRunsAgainWhenEdited(t *testing.T) { // FLINK-37370
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.apply(setup, inJob(`args: [--limit, "3"]`))
		s.edit(setup.cluster(), withoutCheckpoints)
		s.end("Finished", 1)
		s.edit(simOrders, inSpec("restartNonce: 1"))
		s.end("Finished", 2)
	}, statelessApp, savepointApp, savepointAppHA, savepointSession)
}

func TestAnEditWithoutEffectAndASuspendedCreationSettle(t *testing.T) { // FLINK-36890
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.apply(setup, withSuspension)
		s.end("Suspended", 0)
		s.edit(simOrders, withResumption)
		s.end("Running", 1)
		s.edit(simOrders, inConfig("kubernetes.operator.savepoint.format.type: NATIVE"))
		s.end("Running", 1)
	}, savepointApp, savepointSession)
}

func TestASessionClusterGoesAfterItsJobs(t *testing.T) { // FLINK-39618
	simulate(t, func(s *sim) {
		s.start(lastStateSessionHA)
		s.addSessionJob("other", simShared, "metadata: {ownerReferences: null}", withGoodMain)
		s.await("other", "JobRunning")
		s.delete(simShared, simForeground)
		s.run(30)
		assert.Nil(t, s.object(simOrders))
		assert.True(t, s.flink.Runs()[0].Saved.Savepoint)
		assert.Contains(t, s.message(simShared), "not deleted with it: other.")
		s.delete("other")
		s.end("Deleted", 2)
		assert.Empty(t, s.resources())
	})
}

func TestCancellingAJobThatHasEndedCountsAsDone(t *testing.T) { // FLINK-37766
	simulate(t, func(s *sim) {
		s.start(statelessSession)
		s.onRequest("PATCH /jobs/", func() simFate {
			s.tamper("fails", (*flinktest.JobManager).FailJob)
			return simServed
		})
		s.delete(simOrders)
		s.end("Deleted", 1)
		assert.Equal(t, v1beta1.StateFailed, s.lastRun().State)
	})
}

func TestATerminatingNamespaceGoesAway(t *testing.T) { // FLINK-31860
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.api.terminating = true
		for _, kind := range simKinds {
			for _, object := range s.api.simStore[kind] {
				require.NoError(t, s.api.delete(kind, object.GetName()))
			}
		}
		s.until("all resources are gone", 20*time.Second, func() bool { return len(s.resources()) == 0 })
	}, simSetups()...)
}

func TestDeletionDoesNotWaitForAJobThatNeverRan(t *testing.T) {
	simulateEach(t, func(_ *testing.T, s *sim, setup simSetup) {
		s.setFaults(flinktest.Failures{NoSlots: true})
		s.apply(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		s.await(simOrders, "WaitingForSlots")
		s.delete(simOrders)
		s.until("it is gone", 20*time.Second, func() bool { return s.object(simOrders) == nil })

		s.apply(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		s.edit(setup.cluster(), withBadImage)
		s.await(setup.cluster(), "ImagePullFailed")
		s.delete(setup.cluster())
		s.until("it is gone", 20*time.Second, func() bool { return len(s.resources()) == 0 })
	}, savepointApp, savepointAppHA, savepointSession)
}

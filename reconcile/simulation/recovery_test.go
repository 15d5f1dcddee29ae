package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/kube"
)

// What the controller does when a job or its cluster fails, ends or disappears. An answer of Flink that shows no
// checkpoint, or no job, does not prove that there is none.

func TestADeletedChildIsPutBackWithNoRestart(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withStandalone, inSpec(`ingress: {template: "{{name}}.example.com"}`))
		for _, kind := range []string{"ConfigMap", "Service", "Ingress", "Deployment"} {
			require.NotEmpty(t, w.api.objectStore[kind])
			for _, child := range w.api.objectStore[kind] {
				if kind != "Deployment" || child.GetName() != orders {
					require.NoError(t, w.api.delete(kind, child.GetName()))
					w.requireOutcome("Running", 1)
					assert.NotNil(t, w.api.get(kind, child.GetName()), child.GetName())
				}
			}
		}
	})
}

func TestAFailedJobIsRestartedOnlyIfAsked(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.allowStall(orders, "JobFailed")
		w.actOnJob("fails", (*flinktest.JobManager).FailJob)
		w.requireOutcome("Stalled:JobFailed", 1)
		assert.Contains(t, w.message(orders), flinktest.TaskFailure)
		w.edit(orders, inConfig(`kubernetes.operator.job.restart.failed: "true"`))
		w.requireOutcome("Running", 2)
		assert.Equal(t, setup.mode.Stateful(), w.lastRun().From.Count > 0)
	}, allSetups()...)
}

func TestAJobThatEndsWhileItWaitsDoesNotStartEmpty(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.drain(setup.cluster())
		w.run(10)
		w.actOnJob("is cancelled from outside", cancelFromOutside)
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, lastStateAppHA.withAdaptiveScheduler(), savepointSession.withAdaptiveScheduler())
}

func TestAJobThatTheListLeavesOutIsNotLost(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.setFlinkFailures(flinktest.Failures{SilentJobMasters: true})
		w.run(30)
		assert.Contains(t, w.message(orders), "the job does not answer")
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 1)
		assert.NotContains(t, w.traceText(), "JobLost")
	}, statelessSession, savepointSession, savepointApp)
}

func TestAnEmptiedHAEntryDoesNotProveThatNoCheckpointWasTaken(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA)
		w.run(20)
		entry := w.api.get("ConfigMap", "orders-"+w.status(orders).JobStatus.JobID+"-config-map")
		w.deleteJobManager(orders)
		require.NoError(t, w.api.delete("ConfigMap", entry.GetName()))
		w.addConfigMap(entry.GetName(), nil)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestARecoveredJobShowsThatItHasTakenNoCheckpoint(t *testing.T) {
	simulateEach(t, func(_ *testing.T, w *world, setup jobSetup) {
		w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
		w.apply(setup)
		w.await(orders, "JobRunning")
		w.killJobManager(setup.cluster())
		w.until("the recovery", time.Minute, func() bool { return w.lastRun().Recovered && w.lastRun().Started })
		w.actOnJob("is cancelled from outside", cancelFromOutside)
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 3)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAJobCancelledFromOutsideKeepsItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.actOnJob("is cancelled", cancelFromOutside)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestAnApplicationWithoutTheToolboxThatKubernetesRestartedIsReplaced(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessApp)
		w.changeMode(v1beta1.UpgradeSavepoint) // It gets the toolbox only at its next start.
		w.run(60)
		w.crashFor(20 * time.Second)
		w.killJobManager(orders)
		w.requireOutcome("Running", 3)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestAJobThatFinishesRightAfterARecoveryHasNoCheckpointLeft(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.killJobManager(setup.cluster())
		w.until("the recovery", time.Minute, func() bool { return w.lastRun().Recovered && w.lastRun().Started })
		w.finish()
		w.requireOutcome("Finished", 2)
		assert.Equal(t, v1beta1.RestoreUnknown, reconcilerState(w.status(orders)).Restore.Source)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestAForgottenSessionJobIsReported(t *testing.T) { // FLINK-29392
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.killJobManager(shared)
		w.requireOutcome("Running", 2)
		assert.Contains(t, w.events, "orders JobLost: The cluster no longer knows the job.")
	}, statelessSession, savepointSession)
}

func TestALostJobManagerIsNotReadyAndComesBackOwned(t *testing.T) { // FLINK-32033, FLINK-39559
	simulate(t, func(w *world) {
		w.start(lastStateAppHA)
		owners := w.api.get("Deployment", orders).GetOwnerReferences()
		w.deleteJobManager(orders)
		w.run(1)
		assert.EqualValues(t, "False", readyCondition(w.status(orders)).Status)
		w.requireOutcome("Running", 2)
		assert.Equal(t, owners, w.api.get("Deployment", orders).GetOwnerReferences())
		assert.True(t, kube.OwnedBy(w.api.get("Deployment", orders), w.object(orders).GetUID()))
	})
}

func TestAnObservationErrorBlocksNothing(t *testing.T) { // FLINK-39043, FLINK-40162
	simulateEach(t, func(_ *testing.T, w *world, setup jobSetup) {
		w.chooseFault = func(_ requestKind, what string) requestFault {
			if strings.HasSuffix(what, "/checkpoints") {
				return requestLost
			}
			return noFault
		}
		w.apply(setup, inJob(`args: [--limit, "3"]`))
		w.requireOutcome("Finished", 1)
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 2)
		w.delete(orders)
		w.requireOutcome("Deleted", 2)
	}, statelessApp, statelessSession)
}

func TestTheCauseOfAFailureIsWaitedFor(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.chooseFault = func(_ requestKind, request string) requestFault {
			if strings.Contains(request, "/exceptions") {
				return requestLost
			}
			return noFault
		}
		w.actOnJob("fails", (*flinktest.JobManager).FailJob)
		w.run(12)
		w.chooseFault = nil
		w.await(orders, "JobFailed")
		assert.Contains(t, w.message(orders), "Exception")
	}, statelessApp, savepointApp, savepointSession)
}

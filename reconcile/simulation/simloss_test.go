package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// Ways in which a job could lose its state.

func TestANamesakeStallsUntilToldWhatToDoWithSurvivingState(t *testing.T) {
	survivals := map[string]func(*sim){
		"snapshot": func(s *sim) { s.delete(simOrders) },
		"HA data":  func(s *sim) { s.dropResource() },
	}
	for name, vanish := range survivals {
		for _, choice := range []string{v1beta1.RecoverResume, v1beta1.RecoverFresh} {
			t.Run(name+"/"+choice, func(t *testing.T) {
				simulate(t, func(s *sim) {
					s.start(lastStateAppHA)
					vanish(s)
					s.end("Deleted", 1)
					s.excuse(simOrders, "StateSurvives")
					s.apply(lastStateAppHA)
					s.end("Stalled:StateSurvives", 1)
					s.edit(simOrders, inAnnotations("sluice.dev/recover: "+choice))
					s.end("Running", 2)
					assert.Equal(t, choice == v1beta1.RecoverResume, s.lastRun().From.Count > 0)
				})
			})
		}
	}
}

func TestForcingEndsTheWaitOfADeletion(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup, inConfig(`kubernetes.operator.job.savepoint-on-deletion: "true"`))
		s.setFaults(flinktest.Failures{HoldOperations: true})
		s.delete(setup.cluster())
		s.run(90)
		assert.Contains(t, s.message(simOrders), "sluice.dev/force-delete=true")
		s.edit(setup.cluster(), inAnnotations(`sluice.dev/force-delete: "true"`))
		s.end("Deleted", 1)
		assert.Empty(t, s.resources())
	}, savepointAppHA, savepointSession)
}

func TestAJobThatWasNeverSeenIsNotTakenForOneThatNeverRan(t *testing.T) {
	simulate(t, func(s *sim) {
		s.setFaults(flinktest.Failures{Unreachable: true})
		s.apply(savepointApp)
		s.run(20)
		s.excuse(simOrders, "CannotKeepState")
		s.edit(simOrders, withRelease(2))
		s.end("Stalled:CannotKeepState", 1)
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
	})
}

func TestAJobAndItsClusterCanBeEditedTogether(t *testing.T) {
	for gap := range 7 {
		simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
			s.start(setup)
			s.edit(simOrders, withRelease(2))
			s.run(gap)
			s.edit(simShared, inSpec("restartNonce: 1"))
			s.settle()
			assert.Equal(t, "Running", s.outcome())
		}, savepointSession, lastStateSessionHA, simSetup{session: true, ha: true, mode: v1beta1.UpgradeSavepoint})
	}
}

func TestAJobIsNotCancelledBeforeANewJobManagerHasRestoredIt(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateSessionHA)
		s.onRequest("PATCH /jobs/", func() simFate {
			s.killJobManager(simShared)
			return simServed
		})
		s.edit(simOrders, withRelease(2))
		s.end("Running", 3)
	})
}

func TestAStatefulApplicationThatKubernetesRestartedIsRemoved(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp)
		s.crash()
		s.restartAt = s.flink.Now().Add(20 * time.Second)
		s.killJobManager(simOrders)
		s.end("Stalled:RestorePointUnknown", 2)
		assert.Empty(t, s.activeRuns(simOrders))
	})
}

func TestAJobThatFinishesRightAfterARecoveryHasNoCheckpointLeft(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.killJobManager(setup.cluster())
		s.until("the recovery", time.Minute, func() bool { return s.lastRun().Recovered && s.lastRun().Started })
		s.finish()
		s.end("Finished", 2)
		assert.Equal(t, v1beta1.RestoreUnknown, simLedger(s.status(simOrders)).Restore.Source)
	}, lastStateAppHA, lastStateSessionHA)
}

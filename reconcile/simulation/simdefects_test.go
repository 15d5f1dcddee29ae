package simulation

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Defects of the Apache operator that Sluice must not share, and proof that the simulation would notice.

func TestASuspendedSessionJobIsRedeployed(t *testing.T) { // FLINK-40374
	simulate(t, func(s *sim) {
		s.start(savepointSession)
		s.edit(simOrders, withSuspension)
		s.await(simOrders, "Suspended")
		s.edit(simOrders, withRedeploy(1))
		s.end("Suspended", 1)
		s.edit(simOrders, withResumption)
		s.end("Running", 2)
		assert.Equal(t, simOldSavepoint, s.lastRun().From.Path)
		assert.NotContains(t, s.story(), "PATCH /jobs/")
	})
}

func TestARedeployWaitsForTheOldJobToEnd(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointSession)
		s.edit(simOrders, withRedeploy(1))
		s.work()
		require.Equal(t, v1beta1.StateCancelling, s.lastRun().State, "the controller has done all that it can for now")
		s.end("Running", 2)
		assert.Equal(t, simOldSavepoint, s.lastRun().From.Path)
	})
}

func cancelFromOutside(jobManager *flinktest.JobManager, id rest.JobID) {
	_ = jobManager.Client().Cancel(context.Background(), id)
}

func TestAJobCancelledFromOutsideKeepsItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.tamper("is cancelled", cancelFromOutside)
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestTheSavepointIsRecordedBeforeAStandaloneClusterGoes(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, withStandalone)
		var recorded string
		s.onRequest("patch Deployment orders", func() simFate {
			recorded = s.status(simOrders).JobStatus.UpgradeSavepointPath
			return simCrashAfter
		})
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved.Path, recorded)
	})
}

func TestARunRequestHasNoKeysOfTheControllerAndClaimsNothing(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointSession, withOldSnapshot, inConfig(`mine: kept, kubernetes.operator.user.artifacts.http.header: "Authorization:hunter2-token"`))
		s.edit(simShared, inConfig("execution.state-recovery.claim-mode: CLAIM"))
		s.end("Running", 2) // The invariants see to it that the savepoint outlives the next checkpoints.
		assert.Equal(t, "kept", s.lastRun().Request.Configuration["mine"])
		for key := range s.lastRun().Request.Configuration {
			assert.False(t, flink.IsControllerKey(key), key)
		}
	})
}

// forgetIntent makes the status writes that record an intent as good as not made: they are acknowledged and read
// back, and are gone when the controller dies at that request. It then runs meanwhile.
func (s *sim) forgetIntent(forget bool, isIntent func(*v1beta1.ReconcilerState) bool, request string, meanwhile func()) {
	var before client.Object
	watch := s.api.watch
	s.api.watch = func(change simChange) {
		if _, status := simParts(change.after); before == nil && isIntent(simLedger(status)) {
			before = change.before
		}
		watch(change)
	}
	s.onRequest(request, func() simFate { return simCrashAfter })
	s.downtime = func() time.Duration { return 20 * time.Second }
	s.until("the crash", time.Minute, func() bool { return s.process == nil })
	if forget {
		simChangeObject(s.api, before, func(object client.Object) { simField(object, "Status").Set(simField(before, "Status")) })
	}
	s.run(8)
	meanwhile()
	s.settle()
}

func TestTheSimulationNeedsTheWriteBeforeASubmission(t *testing.T) {
	schedule := func(forget bool) error {
		return runSchedule(1, func(s *sim) {
			s.apply(savepointSession)
			s.forgetIntent(forget, func(ledger *v1beta1.ReconcilerState) bool { return ledger.Run != nil && ledger.Run.Request != nil },
				"/run", func() { s.killJobManager(simShared) })
		})
	}
	require.NoError(t, schedule(false))
	require.ErrorContains(t, schedule(true), "VIOLATION: orders starts from count 0")
}

func TestTheSimulationNeedsTheWriteBeforeAStop(t *testing.T) {
	schedule := func(forget bool) error {
		return runSchedule(1, func(s *sim) {
			s.start(savepointSession)
			s.edit(simOrders, withSuspension)
			s.forgetIntent(forget, func(ledger *v1beta1.ReconcilerState) bool { return ledger.Stop != nil },
				"/stop", func() { s.edit(simOrders, withResumption) })
		})
	}
	require.NoError(t, schedule(false))
	require.ErrorContains(t, schedule(true), "VIOLATION: the status of orders is not true: STABLE JobFinished")
}

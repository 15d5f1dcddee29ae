package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

func TestEachNewNonceTakesOneSnapshot(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.run(70)
		require.Empty(s.t, s.snapshots(""), "the first value asks for nothing")
		for i, nonce := range []string{"2", "1", "2"} {
			s.edit(simOrders, inJob("savepointTriggerNonce: "+nonce))
			s.run(10)
			require.Len(s.t, s.snapshots("orders-savepoint-manual-"), i+1)
		}
		assert.Len(s.t, s.flink.Runs(), 1, "a nonce restarts nothing")
		recorded := s.status(simOrders).ReconciliationStatus
		assert.Equal(s.t, recorded.LastReconciledSpec, recorded.LastStableSpec)

		for _, taken := range s.snapshots("") {
			assert.True(s.t, s.stored(taken.Status.Path))
			s.deleteSnapshot(taken.Name)
		}
		s.edit(simOrders, inJob("checkpointTriggerNonce: 1"), withRelease(2))
		s.run(60)
		assert.Empty(s.t, s.snapshots("savepoint-manual"))
		require.Len(s.t, s.snapshots("checkpoint-manual"), 1, "a nonce that comes with an upgrade")
		assert.Equal(s.t, v1beta1.SnapshotCompleted, s.snapshots("checkpoint-manual")[0].Status.State)
	}, inJob("savepointTriggerNonce: 1"))
}

func TestANonceSurvivesAFaultAtEveryRequest(t *testing.T) {
	withEachFault(t, func(s *snapshotSim, arm func()) {
		s.apply(savepointApplication, withoutCheckpoints)
		s.await(simOrders, "JobRunning")
		arm()
		s.edit(simOrders, inJob("savepointTriggerNonce: 1"))
		s.run(15)
		assert.Len(t, s.snapshots(""), 1)
		assert.EqualValues(t, 1, s.completedSavepoints())
	})
}

func TestPeriodicSnapshotsAreTakenAndTrimmed(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		byHand, paths := s.take("by-hand"), map[string]bool{}
		for second := range 220 {
			if s.run(1); second == 200 {
				s.edit(simOrders, inConfig(`kubernetes.operator.periodic.savepoint.interval: "0", kubernetes.operator.periodic.checkpoint.interval: ""`))
			}
			for _, taken := range s.snapshots("savepoint-periodic") {
				paths[taken.Status.Path] = true
			}
		}
		delete(paths, "")
		assert.InDelta(s.t, 7, len(paths), 1)
		kept := 0
		for path := range paths {
			if s.stored(path) {
				kept++
			}
		}
		assert.Equal(s.t, 3, kept)
		assert.Len(s.t, s.snapshots("savepoint-periodic"), 3)
		assert.Len(s.t, s.snapshots("checkpoint-periodic"), 1)

		s.tick(25 * time.Hour)
		s.run(20)
		assert.Len(s.t, s.snapshots("savepoint-periodic"), 1, "the newest stays, however old")
		assert.True(s.t, s.stored(byHand))
	}, inConfig(`kubernetes.operator.periodic.savepoint.interval: 30 s, kubernetes.operator.periodic.checkpoint.interval: "0 * * * * ?",
		kubernetes.operator.savepoint.history.max.count: "3", kubernetes.operator.savepoint.dispose-on-delete: "true"`))
}

func TestPeriodicSnapshotsDoNotPileUp(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.setFaults(flinktest.Failures{HoldOperations: true})
		s.run(120)
		assert.Len(s.t, s.snapshots("periodic"), 1)
	}, inConfig(`kubernetes.operator.periodic.savepoint.interval: 30 s`))
}

func TestHistorySparesTheRestorePointAndTheFinalSnapshot(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointApplication)
		s.delete(simOrders)
		s.waitFor("the job is gone", func() bool { return s.object(simOrders) == nil })
		s.start(savepointApplication, inAnnotations("sluice.dev/recover: resume"), inConfig(`kubernetes.operator.savepoint.dispose-on-delete: "true",
			kubernetes.operator.savepoint.history.max.count: "1", kubernetes.operator.periodic.savepoint.interval: 20 s`))
		path := s.upgrade(2)
		s.run(100)
		require.Len(t, s.snapshots("-upgrade-"), 1)
		registered := s.snapshots("-upgrade-")[0]
		assert.Equal(t, path, registered.Status.Path)
		assert.Nil(t, registered.DeletionTimestamp)
		assert.NotEmpty(t, registered.Annotations[v1beta1.AnnotationTakenAt])
		assert.Len(t, s.snapshots("-final-"), 1)
	})
}

func TestAnEditThatAdmissionConfirmedIsNotRefusedLater(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.changeMode(v1beta1.UpgradeStateless)
		s.run(5)
		s.edit(simOrders, inAnnotations(v1beta1.AnnotationConfirmStateLoss+": null"))
		assert.Empty(s.t, s.upgrade(2))
	})
}

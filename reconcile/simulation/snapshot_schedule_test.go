package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

func TestEachNewNonceTakesOneSnapshot(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.run(70)
		require.Empty(t, w.snapshots(""), "the first value asks for nothing")
		for i, nonce := range []string{"2", "1", "2"} {
			w.edit(orders, inJob("savepointTriggerNonce: "+nonce))
			w.run(10)
			require.Len(t, w.snapshots("orders-savepoint-manual-"), i+1)
		}
		assert.Len(t, w.flink.Runs(), 1, "a nonce restarts nothing")
		recorded := w.status(orders).ReconciliationStatus
		assert.Equal(t, recorded.LastReconciledSpec, recorded.LastStableSpec)

		for _, taken := range w.snapshots("") {
			assert.True(t, w.stored(taken.Status.Path))
			w.deleteSnapshot(taken.Name)
		}
		w.edit(orders, inJob("checkpointTriggerNonce: 1"), withRelease(2))
		w.run(60)
		assert.Empty(t, w.snapshots("savepoint-manual"))
		require.Len(t, w.snapshots("checkpoint-manual"), 1, "a nonce that comes with an upgrade")
		assert.Equal(t, v1beta1.SnapshotCompleted, w.snapshots("checkpoint-manual")[0].Status.State)
	}, inJob("savepointTriggerNonce: 1"))
}

func TestANonceSurvivesAFaultAtEveryRequest(t *testing.T) {
	simulateEachFault(t, func(w *world, startFaults func()) {
		w.apply(savepointAppHA, withoutCheckpoints)
		w.await(orders, "JobRunning")
		startFaults()
		w.edit(orders, inJob("savepointTriggerNonce: 1"))
		w.run(15)
		assert.Len(t, w.snapshots(""), 1)
		assert.EqualValues(t, 1, w.completedSavepoints(t))
	})
}

func TestPeriodicSnapshotsAreTakenAndTrimmed(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		byHand := w.takeSavepoint("by-hand")
		paths := map[string]bool{}
		for second := range 220 {
			w.run(1)
			if second == 200 {
				w.edit(orders, inConfig(`kubernetes.operator.periodic.savepoint.interval: "0",
					kubernetes.operator.periodic.checkpoint.interval: ""`))
			}
			for _, taken := range w.snapshots("savepoint-periodic") {
				paths[taken.Status.Path] = true
			}
		}
		delete(paths, "")
		assert.InDelta(t, 7, len(paths), 1)
		kept := 0
		for path := range paths {
			if w.stored(path) {
				kept++
			}
		}
		assert.Equal(t, 3, kept)
		assert.Len(t, w.snapshots("savepoint-periodic"), 3)
		assert.Len(t, w.snapshots("checkpoint-periodic"), 1)

		w.tick(25 * time.Hour)
		w.run(20)
		assert.Len(t, w.snapshots("savepoint-periodic"), 1, "the newest stays, however old")
		assert.True(t, w.stored(byHand))
	}, inConfig(`kubernetes.operator.periodic.savepoint.interval: 30 s,
		kubernetes.operator.periodic.checkpoint.interval: "0 * * * * ?",
		kubernetes.operator.savepoint.history.max.count: "3",
		kubernetes.operator.savepoint.dispose-on-delete: "true"`))
}

func TestPeriodicSnapshotsDoNotPileUp(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.setFlinkFailures(flinktest.Failures{HoldOperations: true})
		w.run(120)
		assert.Len(t, w.snapshots("periodic"), 1)
	}, inConfig(`kubernetes.operator.periodic.savepoint.interval: 30 s`))
}

func TestHistorySparesTheRestorePointAndTheFinalSnapshot(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointAppHA)
		w.delete(orders)
		w.waitFor("the job is gone", func() bool { return w.object(orders) == nil })
		w.start(savepointAppHA, withRecovery(v1beta1.RecoverResume), withHistoryOfOne, withPeriodicSavepoints("20 s"))
		path := w.upgrade(2)
		w.run(100)
		require.Len(t, w.snapshots("-upgrade-"), 1)
		registered := w.snapshots("-upgrade-")[0]
		assert.Equal(t, path, registered.Status.Path)
		assert.Nil(t, registered.DeletionTimestamp)
		assert.NotEmpty(t, registered.Annotations[v1beta1.AnnotationTakenAt])
		assert.Len(t, w.snapshots("-final-"), 1)
	})
}

func TestARefusedRegistrationHoldsUpNoOtherSnapshot(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.api.refusedNames = "-upgrade-"
		w.upgrade(2)
		w.waitFor("the refusal is announced", func() bool { return w.sawEvent("SnapshotNotCreated") })

		w.edit(orders, inJob("savepointTriggerNonce: 1"))
		w.waitFor("the nonce is served", func() bool { return len(w.snapshots("-manual-")) == 1 })
		w.edit(orders, inConfig(flink.KeyPeriodicSavepoint+": 30s"))
		w.waitFor("a periodic one is taken", func() bool { return len(w.snapshots("-periodic-")) > 0 })
		assert.Empty(t, w.snapshots("-upgrade-"))

		w.api.refusedNames = ""
		w.waitFor("the registration is tried again", func() bool { return len(w.snapshots("-upgrade-")) == 1 })
	})
}

func TestHistoryCleanupSparesTheUpgradeSavepoint(t *testing.T) { // FLINK-38033
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.runsSnapshots = true
		w.start(setup, withHistoryOfOne)
		w.edit(orders, withRelease(2), withPeriodicSavepoints("6s"))
		w.run(60)
		w.edit(orders, withPeriodicSavepoints("null"))
		w.deleteSnapshots()
		w.requireOutcome("Running", 2)
		_, stored := w.flink.Stored(w.lastRun().From.Path)
		assert.True(t, stored)
		assert.Contains(t, w.traceText(), "POST /savepoint-disposal", "the others are disposed of")
	}, savepointAppHA, savepointSession)
}

func TestPeriodicSavepointsHaveTheFormatAskedForAndGoAtTheirAge(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.run(250)
		kept := w.snapshots("savepoint-periodic")
		assert.InDelta(t, 3.5, len(kept), 0.5)
		for _, taken := range kept {
			assert.LessOrEqual(t, w.flink.Now().Sub(snapshot.TakenAt(taken)), 100*time.Second)
			point, _ := w.flink.Stored(taken.Status.Path)
			assert.True(t, point.Native)
		}
	},
		withPeriodicSavepoints("30 s"),
		withSetting("savepoint.history.max.age", "100 s"),
		withSetting("savepoint.format.type", "NATIVE"))
}

package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

func TestSnapshotsAreTakenAndDisposedOf(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		path := w.takeSavepoint("one")
		assert.True(t, w.stored(path))
		assert.Contains(t, path, "s3://state/savepoints/")
		assert.Equal(t, map[string]string{
			"snapshot.type": "SAVEPOINT", "snapshot.trigger-type": "MANUAL", "snapshot.state": "COMPLETED",
			"job-reference.kind": kindOf(w.object(orders)), "job-reference.name": orders,
		}, w.snapshot("one").Labels)

		w.createSnapshot("two", "checkpoint: {}")
		checkpoint := w.awaitSnapshot("two", "Completed")
		assert.Contains(t, checkpoint.Status.Path, "s3://state/checkpoints/")
		assert.Empty(t, checkpoint.Finalizers)

		w.createSnapshot("three", `savepoint: {path: "s3://other/place", disposeOnDelete: false}`)
		assert.Contains(t, w.awaitSnapshot("three", "Completed").Status.Path, "s3://other/place/")
		assert.Empty(t, w.snapshot("three").Finalizers)

		w.run(60) // The spec becomes stable.
		writes := w.calls[kubeWrite] + w.calls[flinkCommand]
		w.run(60)
		assert.Equal(t, writes, w.calls[kubeWrite]+w.calls[flinkCommand], "nothing is written at rest")

		w.deleteSnapshot("one")
		w.awaitSnapshotGone("one")
		assert.False(t, w.stored(path))
	})
}

func TestASnapshotSurvivesAFaultAtEveryRequest(t *testing.T) {
	simulateEachFault(t, func(w *world, startFaults func()) {
		w.apply(savepointAppHA, withoutCheckpoints)
		w.await(orders, "JobRunning")
		startFaults()
		first := w.takeSavepoint("one")
		second := w.takeSavepoint("two")
		assert.EqualValues(t, 2, w.completedSavepoints(t))
		w.deleteSnapshot("one")
		w.awaitSnapshotGone("one")
		assert.False(t, w.stored(first))
		assert.True(t, w.stored(second))
	})
}

func TestASnapshotWaitsForAJobThatIsStarting(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.setFlinkFailures(flinktest.Failures{NoSlots: true})
		w.apply(savepointSessionHA)
		w.createSnapshot("one", "savepoint: {}")
		w.run(30)
		waiting := w.awaitSnapshot("one", "WaitingForJob").Status
		assert.Contains(t, meta.FindStatusCondition(waiting.Conditions, v1beta1.ConditionReconciling).Message, "tasks run")
		w.setFlinkFailures(flinktest.Failures{})
		assert.True(t, w.stored(w.awaitSnapshot("one", "Completed").Status.Path))
	})
}

func TestASnapshotIsRetriedUpToItsLimit(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.setFlinkFailures(flinktest.Failures{FailSavepoints: true})
		began := w.flink.Now()
		w.createSnapshot("limited", "savepoint: {}, backoffLimit: 2")
		w.createSnapshot("patient", "savepoint: {}")
		w.waitFor("the limit", func() bool { return w.snapshot("limited").Status.State == v1beta1.SnapshotFailed })
		failed := w.snapshot("limited")
		assert.EqualValues(t, 3, failed.Status.Failures)
		assert.GreaterOrEqual(t, w.flink.Now().Sub(began), 30*time.Second)
		assert.True(t, meta.IsStatusConditionTrue(failed.Status.Conditions, v1beta1.ConditionStalled))
		assert.Empty(t, failed.Finalizers)

		w.setFlinkFailures(flinktest.Failures{})
		assert.Empty(t, w.awaitSnapshot("patient", "Completed").Status.Error)
		assert.Equal(t, failed.Status, w.snapshot("limited").Status)
	})
}

func TestASnapshotOutlastsARestartOfTheJobManager(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.setFlinkFailures(flinktest.Failures{HoldOperations: true})
		w.createSnapshot("one", "savepoint: {}, backoffLimit: 0")
		w.run(3)
		w.killJobManager(w.lastRun().ClusterID)
		w.setFlinkFailures(flinktest.Failures{})
		assert.True(t, w.stored(w.awaitSnapshot("one", "Completed").Status.Path))
	})
}

func TestASnapshotOfASuspendedJobIsAbandoned(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.edit(orders, withSuspension)
		w.await(orders, "Suspended")
		w.createSnapshot("one", "savepoint: {}")
		assert.Contains(t, w.awaitSnapshot("one", "SnapshotAbandoned").Status.Error, "suspended")
	})
}

func TestTheRestorePointIsNotDisposedOf(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		path := w.upgrade(2)
		w.run(1)
		name := w.snapshots("-savepoint-upgrade-")[0].Name
		w.deleteSnapshot(name)
		w.run(60)
		w.awaitSnapshot(name, "RestorePointInUse")
		require.True(t, w.stored(path))

		w.upgrade(3)
		w.awaitSnapshotGone(name)
		assert.False(t, w.stored(path))
		assert.Len(t, w.snapshots("-upgrade-"), 1, "a snapshot that was deleted is not registered again")
	}, inConfig(`kubernetes.operator.savepoint.dispose-on-delete: "true"`))
}

func TestTheNewestPointOfARunningJobIsNotDisposedOf(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.apply(savepointAppHA, withoutCheckpoints)
		path := w.takeSavepoint("one")
		w.deleteSnapshot("one")
		w.run(30)
		w.awaitSnapshot("one", "RestorePointInUse")
		w.takeSavepoint("two")
		w.awaitSnapshotGone("one")
		assert.False(t, w.stored(path))
	})
}

func TestAnotherJobsInitialSavepointIsNotDisposedOf(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointSessionHA)
		path := w.takeSavepoint("one")
		w.addSessionJob("copy", shared, withSuspension, withGoodMain, inJob(`initialSavepointPath: "`+path+`/"`))
		w.deleteSnapshot("one")
		assert.Contains(t, w.awaitSnapshot("one", "RestorePointInUse").Status.Error, "copy")

		w.editSnapshot("one", inAnnotations(`sluice.dev/force-delete: "true"`))
		w.awaitSnapshotGone("one")
		assert.True(t, w.stored(path))
		assert.True(t, w.sawEvent("one FilesLeft"))
	})
}

func TestDeletingASnapshotDoesNotWaitForAJobThatIsGone(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		path := w.takeSavepoint("one")
		w.delete(orders)
		w.waitFor("the job is gone", func() bool { return w.object(orders) == nil })
		w.deleteSnapshot("one")
		w.awaitSnapshotGone("one")
		assert.True(t, w.stored(path))
		assert.True(t, w.sawEvent("one FilesLeft"))
	})
}

func TestASnapshotThatIsDeletedInProgressLeavesNoFiles(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.setFlinkFailures(flinktest.Failures{HoldOperations: true})
		w.createSnapshot("one", "savepoint: {}")
		w.run(3)
		w.deleteSnapshot("one")
		w.run(3)
		w.setFlinkFailures(flinktest.Failures{})
		path := w.awaitSnapshot("one", "Disposing").Status.Path
		require.True(t, w.stored(path))
		w.awaitSnapshotGone("one")
		assert.False(t, w.stored(path))
	})
}

func TestACheckpointOnDemandDoesNotFailAJobWithTheChangelogBackend(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.createSnapshot("now", "checkpoint: {}")
		w.awaitSnapshot("now", "Completed")
		assert.NotContains(t, w.traceText(), "RESTARTING")
	}, withRelease(1, mainUsesChangelog))
}

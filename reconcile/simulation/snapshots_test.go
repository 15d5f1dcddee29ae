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

var withoutCheckpoints = inConfig("execution.checkpointing.interval: null")

func TestSnapshotsAreTakenAndDisposedOf(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		path := s.take("one")
		assert.True(s.t, s.stored(path))
		assert.Contains(s.t, path, "s3://state/savepoints/")
		assert.Equal(s.t, map[string]string{
			"snapshot.type": "SAVEPOINT", "snapshot.trigger-type": "MANUAL", "snapshot.state": "COMPLETED",
			"job-reference.kind": simKindOf(s.object(simOrders)), "job-reference.name": simOrders,
		}, s.snapshot("one").Labels)

		s.ask("two", "checkpoint: {}")
		checkpoint := s.awaitSnapshot("two", "Completed")
		assert.Contains(s.t, checkpoint.Status.Path, "s3://state/checkpoints/")
		assert.Empty(s.t, checkpoint.Finalizers)

		s.ask("three", `savepoint: {path: "s3://other/place", disposeOnDelete: false}`)
		assert.Contains(s.t, s.awaitSnapshot("three", "Completed").Status.Path, "s3://other/place/")
		assert.Empty(s.t, s.snapshot("three").Finalizers)

		s.run(60) // The spec becomes stable.
		writes := s.calls[simWrite] + s.calls[simCommand]
		s.run(60)
		assert.Equal(s.t, writes, s.calls[simWrite]+s.calls[simCommand], "nothing is written at rest")

		s.deleteSnapshot("one")
		s.awaitGone("one")
		assert.False(s.t, s.stored(path))
	})
}

func TestASnapshotSurvivesAFaultAtEveryRequest(t *testing.T) {
	withEachFault(t, func(s *snapshotSim, arm func()) {
		s.apply(savepointApplication, withoutCheckpoints)
		s.await(simOrders, "JobRunning")
		arm()
		first := s.take("one")
		second := s.take("two")
		assert.EqualValues(t, 2, s.completedSavepoints())
		s.deleteSnapshot("one")
		s.awaitGone("one")
		assert.False(t, s.stored(first))
		assert.True(t, s.stored(second))
	})
}

func TestASnapshotWaitsForAJobThatIsStarting(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.setFaults(flinktest.Failures{NoSlots: true})
		s.apply(savepointSessionJob)
		s.ask("one", "savepoint: {}")
		s.run(30)
		waiting := s.awaitSnapshot("one", "WaitingForJob").Status
		assert.Contains(t, meta.FindStatusCondition(waiting.Conditions, v1beta1.ConditionReconciling).Message, "tasks run")
		s.setFaults(flinktest.Failures{})
		assert.True(t, s.stored(s.awaitSnapshot("one", "Completed").Status.Path))
	})
}

func TestASnapshotIsRetriedUpToItsLimit(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.setFaults(flinktest.Failures{FailSavepoints: true})
		began := s.flink.Now()
		s.ask("limited", "savepoint: {}, backoffLimit: 2")
		s.ask("patient", "savepoint: {}")
		s.waitFor("the limit", func() bool { return s.snapshot("limited").Status.State == v1beta1.SnapshotFailed })
		failed := s.snapshot("limited")
		assert.EqualValues(s.t, 3, failed.Status.Failures)
		assert.GreaterOrEqual(s.t, s.flink.Now().Sub(began), 30*time.Second)
		assert.True(s.t, meta.IsStatusConditionTrue(failed.Status.Conditions, v1beta1.ConditionStalled))
		assert.Empty(s.t, failed.Finalizers)

		s.setFaults(flinktest.Failures{})
		assert.Empty(s.t, s.awaitSnapshot("patient", "Completed").Status.Error)
		assert.Equal(s.t, failed.Status, s.snapshot("limited").Status)
	})
}

func TestASnapshotOutlastsARestartOfTheJobManager(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.setFaults(flinktest.Failures{HoldOperations: true})
		s.ask("one", "savepoint: {}, backoffLimit: 0")
		s.run(3)
		s.killJobManager(s.lastRun().ClusterID)
		s.setFaults(flinktest.Failures{})
		assert.True(s.t, s.stored(s.awaitSnapshot("one", "Completed").Status.Path))
	})
}

func TestASnapshotOfASuspendedJobIsAbandoned(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.edit(simOrders, withSuspension)
		s.await(simOrders, "Suspended")
		s.ask("one", "savepoint: {}")
		assert.Contains(s.t, s.awaitSnapshot("one", "SnapshotAbandoned").Status.Error, "suspended")
	})
}

func TestTheRestorePointIsNotDisposedOf(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		path := s.upgrade(2)
		s.run(1)
		name := s.snapshots("-savepoint-upgrade-")[0].Name
		s.deleteSnapshot(name)
		s.run(60)
		s.awaitSnapshot(name, "RestorePointInUse")
		require.True(s.t, s.stored(path))

		s.upgrade(3)
		s.awaitGone(name)
		assert.False(s.t, s.stored(path))
		assert.Len(s.t, s.snapshots("-upgrade-"), 1, "a snapshot that was deleted is not registered again")
	}, inConfig(`kubernetes.operator.savepoint.dispose-on-delete: "true"`))
}

func TestTheNewestPointOfARunningJobIsNotDisposedOf(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.apply(savepointApplication, withoutCheckpoints)
		path := s.take("one")
		s.deleteSnapshot("one")
		s.run(30)
		s.awaitSnapshot("one", "RestorePointInUse")
		s.take("two")
		s.awaitGone("one")
		assert.False(t, s.stored(path))
	})
}

func TestAnotherJobsInitialSavepointIsNotDisposedOf(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointSessionJob)
		path := s.take("one")
		s.addSessionJob("copy", simShared, withSuspension, withGoodMain, inJob(`initialSavepointPath: "`+path+`/"`))
		s.deleteSnapshot("one")
		assert.Contains(t, s.awaitSnapshot("one", "RestorePointInUse").Status.Error, "copy")

		s.editSnapshot("one", inAnnotations(`sluice.dev/force-delete: "true"`))
		s.awaitGone("one")
		assert.True(t, s.stored(path))
		assert.True(t, s.saw("one FilesLeft"))
	})
}

func TestDeletingASnapshotDoesNotWaitForAJobThatIsGone(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		path := s.take("one")
		s.delete(simOrders)
		s.waitFor("the job is gone", func() bool { return s.object(simOrders) == nil })
		s.deleteSnapshot("one")
		s.awaitGone("one")
		assert.True(s.t, s.stored(path))
		assert.True(s.t, s.saw("one FilesLeft"))
	})
}

func TestASnapshotThatIsDeletedInProgressLeavesNoFiles(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.setFaults(flinktest.Failures{HoldOperations: true})
		s.ask("one", "savepoint: {}")
		s.run(3)
		s.deleteSnapshot("one")
		s.run(3)
		s.setFaults(flinktest.Failures{})
		path := s.awaitSnapshot("one", "Disposing").Status.Path
		require.True(s.t, s.stored(path))
		s.awaitGone("one")
		assert.False(s.t, s.stored(path))
	})
}

func TestAPausedSnapshotIsLeftAlone(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointApplication)
		s.ask("one", "savepoint: {}")
		s.editSnapshot("one", inAnnotations(`sluice.dev/paused: "true"`))
		s.run(20)
		s.awaitSnapshot("one", "Paused")
		assert.Empty(t, s.sent)
		s.editSnapshot("one", inAnnotations(`sluice.dev/paused: null`))
		s.awaitSnapshot("one", "Completed")
	})
}

func TestTheSnapshotsOfAnotherOperatorsJobAreLeftAlone(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointApplication)
		require.NoError(t, s.api.update(simEdited(s.object(simOrders), []string{"status: {sluice: null}"}), true))
		s.ask("one", "savepoint: {}")
		s.edit(simOrders, inJob("savepointTriggerNonce: 1"))
		writes := s.calls[simWrite]
		s.run(40)
		assert.Equal(t, writes, s.calls[simWrite])

		s.edit(simOrders, `metadata: {labels: {sluice.dev/takeover: "true"}}`)
		s.awaitSnapshot("one", "Completed")
		assert.Len(t, s.snapshots("-manual-"), 1, "the nonce that the other operator had not served")
	})
}

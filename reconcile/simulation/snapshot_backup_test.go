package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestSnapshotsComeBackFromABackupWithoutTheirStatus(t *testing.T) {
	for _, setup := range []simSetup{savepointApplication, savepointSessionJob} {
		t.Run(setup.String(), func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(setup)
				// Neither the names nor the order of the restore tell the newest.
				paths := map[string]string{"a": s.take("a"), "c": s.take("c"), "b": s.take("b")}
				s.run(45)
				backup := s.snapshots("")
				s.delete(simOrders)
				s.waitFor("the job is gone", func() bool { return s.object(simOrders) == nil })
				s.deleteSnapshots()
				s.waitFor("the snapshots are gone", func() bool { return s.snapshots("") == nil })
				s.job(simOrders).floor = 0 // What came after the backup is lost.

				for _, saved := range backup {
					require.NoError(t, s.api.create(simCopy(saved)))
					s.run(1)
				}
				s.sent = nil
				s.apply(setup)
				s.await(simOrders, "StateSurvives") // No pass over a snapshot has run yet.
				assert.Contains(t, s.message(simOrders), paths["b"])
				s.edit(simOrders, inAnnotations("sluice.dev/recover: snapshot"))
				s.run(30)
				assert.Equal(t, paths["b"], s.lastRun().From.Path)
				for _, saved := range backup {
					restored := s.awaitSnapshot(saved.Name, "Completed")
					assert.Equal(t, paths[saved.Name], restored.Status.Path)
					assert.Equal(t, saved.Annotations, restored.Annotations)
				}
				for _, command := range s.sent {
					assert.NotContains(t, command, "savepoint")
				}
			})
		})
	}
}

func TestAPathAnnotationGivesNoMoreThanAlreadyExists(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		inUse := s.upgrade(2)
		claim := inAnnotations(v1beta1.AnnotationPath + `: "` + inUse + `"`)
		s.run(5)
		s.deleteSnapshots() // A twin would keep the files by itself.

		own := s.take("taken")
		s.editSnapshot("taken", claim)
		s.run(1)
		assert.Equal(s.t, own, s.snapshot("taken").Status.Path)
		assert.Equal(s.t, own, s.snapshot("taken").Annotations[v1beta1.AnnotationPath], "the edit is undone")

		s.ask("claimed", "savepoint: {disposeOnDelete: true}")
		s.editSnapshot("claimed", claim, inAnnotations(`sluice.dev/paused: "true"`))
		s.awaitSnapshot("claimed", "Paused")
		s.editSnapshot("claimed", inAnnotations("sluice.dev/paused: null"))
		assert.Equal(s.t, inUse, s.awaitSnapshot("claimed", "Completed").Status.Path)
		s.deleteSnapshot("claimed")
		s.awaitSnapshot("claimed", "RestorePointInUse")
		assert.True(s.t, s.stored(inUse))
	})
}

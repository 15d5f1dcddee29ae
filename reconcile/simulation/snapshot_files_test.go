package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestSnapshotsComeBackFromABackupWithoutTheirStatus(t *testing.T) {
	for _, setup := range []jobSetup{savepointAppHA, savepointSessionHA} {
		t.Run(setup.String(), func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(setup)
				// Neither the names nor the order of the restore tell the newest.
				paths := map[string]string{"a": w.takeSavepoint("a"), "c": w.takeSavepoint("c"), "b": w.takeSavepoint("b")}
				w.run(45)
				backup := w.snapshots("")
				w.delete(orders)
				w.waitFor("the job is gone", func() bool { return w.object(orders) == nil })
				w.deleteSnapshots()
				w.waitFor("the snapshots are gone", func() bool { return w.snapshots("") == nil })
				w.loseCheckpoints()
				w.job(orders).minRestoreCount = 0 // What came after the backup is lost.

				for _, saved := range backup {
					require.NoError(t, w.api.create(deepCopy(saved)))
					w.run(1)
				}
				w.commands = nil
				w.apply(setup)
				w.await(orders, "StateSurvives") // No snapshot has been reconciled yet.
				assert.Contains(t, w.message(orders), paths["b"])
				w.edit(orders, inAnnotations("sluice.dev/recover: snapshot"))
				w.run(30)
				assert.Equal(t, paths["b"], w.lastRun().From.Path)
				for _, saved := range backup {
					restored := w.awaitSnapshot(saved.Name, "Completed")
					assert.Equal(t, paths[saved.Name], restored.Status.Path)
					assert.Equal(t, saved.Annotations, restored.Annotations)
				}
				for _, command := range w.commands {
					assert.NotContains(t, command, "savepoint")
				}
			})
		})
	}
}

func TestAPathAnnotationGivesNoMoreThanAlreadyExists(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		inUse := w.upgrade(2)
		claim := inAnnotations(v1beta1.AnnotationPath + `: "` + inUse + `"`)
		w.run(5)
		w.deleteSnapshots() // Another snapshot of the same path would keep the files by itself.

		own := w.takeSavepoint("taken")
		w.editSnapshot("taken", claim)
		w.run(1)
		assert.Equal(t, own, w.snapshot("taken").Status.Path)
		assert.Equal(t, own, w.snapshot("taken").Annotations[v1beta1.AnnotationPath], "the edit is undone")

		w.createSnapshot("claimed", "savepoint: {disposeOnDelete: true}")
		w.editSnapshot("claimed", claim, inAnnotations(`sluice.dev/paused: "true"`))
		w.awaitSnapshot("claimed", "Paused")
		w.editSnapshot("claimed", inAnnotations("sluice.dev/paused: null"))
		assert.Equal(t, inUse, w.awaitSnapshot("claimed", "Completed").Status.Path)
		w.deleteSnapshot("claimed")
		w.awaitSnapshot("claimed", "RestorePointInUse")
		assert.True(t, w.stored(inUse))
	})
}

// unclaimedSavepoint returns the path of a savepoint that no snapshot stands for and no job needs.
func (w *world) unclaimedSavepoint() string {
	w.createSnapshot("original", "savepoint: {disposeOnDelete: false}")
	path := w.awaitSnapshot("original", "Completed").Status.Path
	w.deleteSnapshot("original")
	w.takeSavepoint("newer")
	return path
}

func TestRegisteredFilesGoOnlyIfTheSnapshotSaysSo(t *testing.T) {
	const restored = `annotations: {sluice.dev/path: "PATH"}`
	for name, test := range map[string]struct {
		spec, metadata string
		stay           bool
	}{
		"registered":           {`savepoint: {alreadyExists: true, path: "PATH"}`, "", true},
		"registered, and says": {`savepoint: {alreadyExists: true, path: "PATH", disposeOnDelete: true}`, "", false},
		"restored":             {`savepoint: {}`, restored, true},
		"restored, and says":   {`savepoint: {disposeOnDelete: true}`, restored, false},
	} {
		t.Run(name, func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(savepointAppHA)
				path := w.unclaimedSavepoint()
				withPath := strings.NewReplacer("PATH", path).Replace
				w.createSnapshotWithMetadata("copy", withPath(test.spec), withPath(test.metadata))
				w.awaitSnapshot("copy", "Completed")
				w.deleteSnapshot("copy")
				w.awaitSnapshotGone("copy")
				assert.Equal(t, test.stay, w.stored(path))
			})
		})
	}
}

func TestFilesStayWhenASnapshotGoesWithItsOwner(t *testing.T) {
	for spec, stay := range map[string]bool{"savepoint: {}": true, "savepoint: {disposeOnDelete: true}": false} {
		simulateWithSnapshots(t, func(w *world) {
			w.start(savepointAppHA)
			owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}
			require.NoError(t, w.api.create(owner))
			reference := "{apiVersion: v1, kind: ConfigMap, name: nightly, uid: " + string(owner.UID) + "}"
			w.createSnapshotWithMetadata("owned", spec, "ownerReferences: ["+reference+"]")
			path := w.awaitSnapshot("owned", "Completed").Status.Path
			w.takeSavepoint("newer")
			require.NoError(t, w.api.delete("ConfigMap", "nightly"))
			w.awaitSnapshotGone("owned")
			assert.Equal(t, stay, w.stored(path), spec)
		})
	}
}

func TestFilesStayWhenASnapshotGoesWithSomethingLarger(t *testing.T) {
	terminating := func(kind, name string) func(*world) {
		return func(w *world) {
			object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
			object.DeletionTimestamp = new(w.api.now())
			w.api.apply(watchEvent{kind: kind, name: name, after: object})
		}
	}
	for name, deleteIt := range map[string]func(*world){
		"its namespace": terminating("Namespace", namespace),
		"its CRD":       terminating("CustomResourceDefinition", "flinkstatesnapshots.flink.apache.org"),
		"its job": func(w *world) {
			w.edit(orders, inAnnotations(`sluice.dev/paused: "true"`)) // So that its JobManager outlasts the snapshot.
			w.delete(orders)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(savepointAppHA)
				w.createSnapshot("one", "savepoint: {disposeOnDelete: true}")
				path := w.awaitSnapshot("one", "Completed").Status.Path
				w.takeSavepoint("newer")
				deleteIt(w)
				w.deleteSnapshot("one")
				w.awaitSnapshotGone("one")
				assert.True(t, w.stored(path))
				assert.True(t, w.sawEvent("one FilesLeft"))
			})
		})
	}
}

func TestFilesStayForASnapshotInAnotherNamespace(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointAppHA)
		path := w.takeSavepoint("one")
		w.takeSavepoint("newer")
		// The simulated API server has one namespace, so only the cache has the other.
		other := deepCopy(w.snapshot("one"))
		other.Namespace = "staging"
		other.Name = "copy"
		w.process.cache.apply(watchEvent{kind: v1beta1.KindSnapshot, name: other.Name, after: other})
		w.deleteSnapshot("one")
		w.awaitSnapshotGone("one")
		assert.True(t, w.stored(path))
	})
}

func TestHistoryCleanupDeletesOnlyFilesThatTheJobWroteAndGivesUp(t *testing.T) {
	const (
		periodic  = "labels: {snapshot.trigger-type: PERIODIC}"
		disposing = `kubernetes.operator.savepoint.dispose-on-delete: "true"`
		keeping   = `kubernetes.operator.savepoint.dispose-on-delete: "false"`
	)
	for name, test := range map[string]struct {
		spec, metadata, config string
		stay                   bool
	}{
		"its own":           {`savepoint: {}`, periodic, disposing, false},
		"the job keeps all": {`savepoint: {}`, periodic, keeping, true},
		"registered": {
			`savepoint: {alreadyExists: true, path: "PATH", disposeOnDelete: true}`, periodic, disposing, true,
		},
		"restored": {
			`savepoint: {disposeOnDelete: true}`, periodic + `, annotations: {sluice.dev/path: "PATH"}`, disposing, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(savepointAppHA, inConfig(test.config), inConfig(`kubernetes.operator.savepoint.history.max.count: "1"`))
				withPath := strings.NewReplacer("PATH", w.unclaimedSavepoint()).Replace
				w.createSnapshotWithMetadata("old", withPath(test.spec), withPath(test.metadata))
				path := w.awaitSnapshot("old", "Completed").Status.Path
				w.run(2)
				w.createSnapshotWithMetadata("new", "savepoint: {}", periodic)
				w.run(60)
				assert.Equal(t, test.stay, w.stored(path))
			})
		})
	}
}

func TestASnapshotWhoseReconcilesFailBacksOff(t *testing.T) {
	for _, failing := range []string{"read", "report FlinkStateSnapshot one"} {
		t.Run(failing, func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(savepointAppHA)
				w.createSnapshot("one", "savepoint: {disposeOnDelete: false}")
				failures := 0
				w.chooseFault = func(_ requestKind, what string) requestFault {
					if what != failing {
						return noFault
					}
					failures++
					return requestLost
				}
				for range 600 {
					w.tick(100 * time.Millisecond)
				}
				assert.Positive(t, failures)
				assert.LessOrEqual(t, failures, 10, "in a minute of simulated time")

				w.chooseFault = nil
				w.awaitSnapshot("one", "Completed")
			})
		})
	}
}

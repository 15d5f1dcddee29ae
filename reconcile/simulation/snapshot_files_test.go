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

// unclaimedSavepoint returns the path of a savepoint that no snapshot stands for and no job needs.
func (s *snapshotSim) unclaimedSavepoint() string {
	s.ask("original", "savepoint: {disposeOnDelete: false}")
	path := s.awaitSnapshot("original", "Completed").Status.Path
	s.deleteSnapshot("original")
	s.take("newer")
	return path
}

func (s *snapshotSim) askWithMetadata(name, spec, metadata string) {
	reference := "jobReference: {kind: " + simKindOf(s.object(simOrders)) + ", name: " + simOrders + "}"
	s.create(v1beta1.KindSnapshot, name, inSpec(reference), inSpec(spec), "metadata: {"+metadata+"}")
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
			withSnapshots(t, func(s *snapshotSim) {
				s.start(savepointApplication)
				path := s.unclaimedSavepoint()
				withPath := strings.NewReplacer("PATH", path).Replace
				s.askWithMetadata("copy", withPath(test.spec), withPath(test.metadata))
				s.awaitSnapshot("copy", "Completed")
				s.deleteSnapshot("copy")
				s.awaitGone("copy")
				assert.Equal(t, test.stay, s.stored(path))
			})
		})
	}
}

func TestFilesStayWhenASnapshotGoesWithItsOwner(t *testing.T) {
	for spec, stay := range map[string]bool{"savepoint: {}": true, "savepoint: {disposeOnDelete: true}": false} {
		withSnapshots(t, func(s *snapshotSim) {
			s.start(savepointApplication)
			owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}
			require.NoError(t, s.api.create(owner))
			s.askWithMetadata("owned", spec, "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: nightly, uid: "+string(owner.UID)+"}]")
			path := s.awaitSnapshot("owned", "Completed").Status.Path
			s.take("newer")
			require.NoError(t, s.api.delete("ConfigMap", "nightly"))
			s.awaitGone("owned")
			assert.Equal(t, stay, s.stored(path), spec)
		})
	}
}

func TestFilesStayWhenASnapshotGoesWithSomethingLarger(t *testing.T) {
	terminating := func(kind, name string) func(*snapshotSim) {
		return func(s *snapshotSim) {
			object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, DeletionTimestamp: new(s.api.now())}}
			s.api.apply(simChange{kind: kind, name: name, after: object})
		}
	}
	for name, deleteIt := range map[string]func(*snapshotSim){
		"its namespace": terminating("Namespace", simNamespace),
		"its CRD":       terminating("CustomResourceDefinition", "flinkstatesnapshots.flink.apache.org"),
		"its job": func(s *snapshotSim) {
			s.edit(simOrders, inAnnotations(`sluice.dev/paused: "true"`)) // So that its JobManager outlasts the snapshot.
			s.delete(simOrders)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(savepointApplication)
				s.ask("one", "savepoint: {disposeOnDelete: true}")
				path := s.awaitSnapshot("one", "Completed").Status.Path
				s.take("newer")
				deleteIt(s)
				s.deleteSnapshot("one")
				s.awaitGone("one")
				assert.True(t, s.stored(path))
				assert.True(t, s.saw("one FilesLeft"))
			})
		})
	}
}

func TestFilesStayForASnapshotInAnotherNamespace(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointApplication)
		path := s.take("one")
		s.take("newer")
		// The simulated API server has one namespace, so only the cache has the other.
		other := simCopy(s.snapshot("one"))
		other.Namespace, other.Name = "staging", "copy"
		s.process.cache.apply(simChange{kind: v1beta1.KindSnapshot, name: other.Name, after: other})
		s.deleteSnapshot("one")
		s.awaitGone("one")
		assert.True(t, s.stored(path))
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
		"registered":        {`savepoint: {alreadyExists: true, path: "PATH", disposeOnDelete: true}`, periodic, disposing, true},
		"restored":          {`savepoint: {disposeOnDelete: true}`, periodic + `, annotations: {sluice.dev/path: "PATH"}`, disposing, true},
	} {
		t.Run(name, func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(savepointApplication, inConfig(test.config), inConfig(`kubernetes.operator.savepoint.history.max.count: "1"`))
				withPath := strings.NewReplacer("PATH", s.unclaimedSavepoint()).Replace
				s.askWithMetadata("old", withPath(test.spec), withPath(test.metadata))
				path := s.awaitSnapshot("old", "Completed").Status.Path
				s.run(2)
				s.askWithMetadata("new", "savepoint: {}", periodic)
				s.run(60)
				assert.Equal(t, test.stay, s.stored(path))
			})
		})
	}
}

func TestASnapshotWhosePassesFailBacksOff(t *testing.T) {
	for _, failing := range []string{"read", "report FlinkStateSnapshot one"} {
		t.Run(failing, func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(savepointApplication)
				s.ask("one", "savepoint: {disposeOnDelete: false}")
				failures, serve := 0, s.fateOf
				s.fateOf = func(_ simCall, what string) simFate {
					if what != failing {
						return simServed
					}
					failures++
					return simRequestLost
				}
				for range 600 {
					s.tick(100 * time.Millisecond)
				}
				assert.Positive(t, failures)
				assert.LessOrEqual(t, failures, 10, "in a minute of simulated time")

				s.fateOf = serve
				s.awaitSnapshot("one", "Completed")
			})
		})
	}
}

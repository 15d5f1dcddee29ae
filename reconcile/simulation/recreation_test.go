package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// What a deleted resource leaves behind, and what a new one of the same name does about it.

func TestARecreatedResourceStallsUntilToldWhatToDoWithTheOldState(t *testing.T) {
	removals := map[string]func(*world){
		"snapshot": func(w *world) { w.delete(orders) },
		"HA data":  func(w *world) { w.dropResource() },
	}
	for name, remove := range removals {
		for _, choice := range []string{v1beta1.RecoverResume, v1beta1.RecoverFresh} {
			t.Run(name+"/"+choice, func(t *testing.T) {
				simulate(t, func(w *world) {
					w.start(lastStateAppHA)
					remove(w)
					w.requireOutcome("Deleted", 1)
					w.allowStall(orders, "StateSurvives")
					w.apply(lastStateAppHA)
					w.requireOutcome("Stalled:StateSurvives", 1)
					w.edit(orders, inAnnotations("sluice.dev/recover: "+choice))
					w.requireOutcome("Running", 2)
					assert.Equal(t, choice == v1beta1.RecoverResume, w.lastRun().From.Count > 0)
				})
			})
		}
	}
}

func TestARecreatedResourceAdoptsItsJob(t *testing.T) { // FLINK-39891
	simulateEach(t, func(_ *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.dropResource()
		w.run(2)
		w.apply(setup)
		w.requireOutcome("Running", 1)

		w.dropResource()
		w.apply(setup, withRelease(2))
		w.requireOutcome("Running", 2)
	}, statelessSession, savepointSession)
}

// takePeriodicSavepoints runs until the job has one, and has checkpointed past it.
func (w *world) takePeriodicSavepoints() {
	w.edit(orders, withPeriodicSavepoints("6s"))
	w.run(15)
	w.edit(orders, withPeriodicSavepoints("null"))
	w.run(15)
}

func TestAnUnknownRestorePointOutlivesTheResource(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.runsSnapshots = true
		w.start(setup)
		w.takePeriodicSavepoints()
		w.killJobManager(setup.cluster())
		w.loseCheckpoints()
		w.await(orders, "RestorePointUnknown")
		w.settle()
		last := w.flink.Runs()[0].Saved
		starts := len(w.flink.Runs())

		w.allowStall(orders, "StateSurvives")
		for _, choice := range []string{"null", v1beta1.RecoverResume, v1beta1.RecoverSnapshot} {
			w.delete(orders)
			w.requireOutcome("Deleted", starts)
			w.apply(setup, withRecovery(choice), withOldSavepoint)
			w.requireOutcome("Stalled:StateSurvives", starts)
			assert.Contains(t, w.message(orders), "s3://state/checkpoints/"+string(last.JobID))
		}
		w.edit(orders, withRecovery(v1beta1.RecoverFresh))
		w.requireOutcome("Running", starts+1)
		assert.NotContains(t, w.object(orders).GetAnnotations(), v1beta1.AnnotationRecover,
			"a backup must not repeat the answer")
		assert.Equal(t, oldSavepoint, w.lastRun().From.Path)
		marker := w.api.objectStore[v1beta1.KindSnapshot][slices.IndexFunc(w.api.objectStore[v1beta1.KindSnapshot], isFinal)]
		assert.Equal(t, v1beta1.SnapshotAbandoned, marker.(*v1beta1.FlinkStateSnapshot).Status.State, "it holds no state")
	}, savepointApp, savepointSession)
}

func isFinal(snapshot client.Object) bool { return strings.Contains(snapshot.GetName(), "-final-") }

func TestAForcedDeletionRecordsThatTheJobHadState(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, inAnnotations(`sluice.dev/force-delete: "true"`))
		w.delete(orders)
		w.requireOutcome("Deleted", 1)
		w.allowStall(orders, "StateSurvives")
		w.apply(savepointApp)
		w.requireOutcome("Stalled:StateSurvives", 1)
	})
}

func TestResumeDoesNotTakeASnapshotThatTheJobRanPast(t *testing.T) {
	for name, run := range map[string]func(*world){
		"periodic": (*world).takePeriodicSavepoints,
		"final, and resumed from": func(w *world) {
			w.delete(orders)
			w.requireOutcome("Deleted", 1)
			w.apply(savepointApp, withRecovery(v1beta1.RecoverResume))
			w.requireOutcome("Running", 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.runsSnapshots = true
				w.start(savepointApp)
				run(w)
				w.dropResource()
				starts := len(w.flink.Runs())
				w.requireOutcome("Deleted", starts)
				for _, stored := range w.flink.AllStored() {
					if !stored.Savepoint && stored.JobID == w.lastRun().Request.JobID {
						w.flink.DeleteStored(stored.Path)
					}
				}

				w.allowStall(orders, "StateSurvives")
				w.apply(savepointApp, withRecovery(v1beta1.RecoverResume))
				w.requireOutcome("Stalled:StateSurvives", starts)
				assert.Contains(t, w.message(orders), "it has checkpointed past that")
				w.edit(orders, withRecovery(v1beta1.RecoverSnapshot))
				w.requireOutcome("Running", starts+1)
				assert.Positive(t, w.lastRun().From.Count)
			})
		})
	}
}

func TestANewResourceDoesNotDeleteTheHADataOfAnEarlierCluster(t *testing.T) {
	const entry = "orders-0123456789abcdef0123456789abcdef-config-map"
	for name, apply := range map[string]func(*world){
		"stateless application": func(w *world) { w.apply(statelessApp) },
		"session cluster":       func(w *world) { w.create(v1beta1.KindDeployment, orders, clusterSpec) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.addConfigMap(entry, map[string]string{"checkpointID-0000000000000000812": "pointer"})
				w.allowStall(orders, "StateSurvives")
				for range 2 {
					w.delete(orders)
					w.requireOutcome("Deleted", 0)
					apply(w)
					w.requireOutcome("Stalled:StateSurvives", 0)
					require.NotNil(t, w.api.get("ConfigMap", entry))
				}
				w.edit(orders, withRecovery(v1beta1.RecoverFresh))
				w.settle()
				assert.False(t, w.stalled(orders))
				assert.Nil(t, w.api.get("ConfigMap", entry))
			})
		})
	}
}

func TestRecoveringStartsTheDeadlineAnew(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.delete(orders)
		w.requireOutcome("Deleted", 1)
		w.apply(setup)
		w.await(orders, "StateSurvives")
		w.tick(time.Hour)
		w.events = nil
		w.edit(orders, withRecovery(v1beta1.RecoverResume))
		w.requireOutcome("Running", 2)
		assert.NotContains(t, strings.Join(w.events, "\n"), "No progress by the deadline")
	}, savepointApp, savepointSession)
}

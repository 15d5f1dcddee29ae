package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// What an earlier resource of the same name leaves, and what a new one does about it.

func withRecovery(choice string) string { return inAnnotations("sluice.dev/recover: " + choice) }

// addConfigMap creates one with the labels of the high-availability data of "orders".
func (s *sim) addConfigMap(name string, data map[string]string) {
	labels := map[string]string{flink.LabelApp: simOrders, flink.LabelType: flink.LabelTypeNative}
	simMust(0, s.api.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Data: data}))
}

// takePeriodicSavepoints runs until the job has one, and has checkpointed past it.
func (s *sim) takePeriodicSavepoints() {
	s.edit(simOrders, withPeriodicSavepoints("6s"))
	s.run(15)
	s.edit(simOrders, withPeriodicSavepoints("null"))
	s.run(15)
}

func TestAnUnknownRestorePointOutlivesTheResource(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.snapshots = true
		s.start(setup)
		s.takePeriodicSavepoints()
		s.killJobManager(setup.cluster())
		s.await(simOrders, "RestorePointUnknown")
		s.settle()
		last, starts := s.flink.Runs()[0].Saved, len(s.flink.Runs())

		s.excuse(simOrders, "StateSurvives")
		for _, choice := range []string{"null", v1beta1.RecoverResume, v1beta1.RecoverSnapshot} {
			s.delete(simOrders)
			s.end("Deleted", starts)
			s.apply(setup, withRecovery(choice), withOldSnapshot)
			s.end("Stalled:StateSurvives", starts)
			assert.Contains(t, s.message(simOrders), "s3://state/checkpoints/"+string(last.JobID))
		}
		s.edit(simOrders, inJob(`initialSavepointPath: "`+last.Path+`"`), withRecovery(v1beta1.RecoverFresh))
		s.end("Running", starts+1)
		assert.NotContains(t, s.object(simOrders).GetAnnotations(), v1beta1.AnnotationRecover, "a backup must not repeat the answer")
		assert.Equal(t, last, s.lastRun().From)
		marker := s.api.simStore[v1beta1.KindSnapshot][slices.IndexFunc(s.api.simStore[v1beta1.KindSnapshot], isFinal)]
		assert.Equal(t, v1beta1.SnapshotAbandoned, marker.(*v1beta1.FlinkStateSnapshot).Status.State, "it holds no state")
	}, savepointApp, savepointSession)
}

func isFinal(snapshot client.Object) bool { return strings.Contains(snapshot.GetName(), "-final-") }

func TestAForcedDeletionRecordsThatTheJobHadState(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, inAnnotations(`sluice.dev/force-delete: "true"`))
		s.delete(simOrders)
		s.end("Deleted", 1)
		s.excuse(simOrders, "StateSurvives")
		s.apply(savepointApp)
		s.end("Stalled:StateSurvives", 1)
	})
}

func TestResumeDoesNotTakeASnapshotThatTheJobRanPast(t *testing.T) {
	for name, run := range map[string]func(*sim){
		"periodic": (*sim).takePeriodicSavepoints,
		"final, and resumed from": func(s *sim) {
			s.delete(simOrders)
			s.end("Deleted", 1)
			s.apply(savepointApp, withRecovery(v1beta1.RecoverResume))
			s.end("Running", 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(s *sim) {
				s.snapshots = true
				s.start(savepointApp)
				run(s)
				s.dropResource()
				starts := len(s.flink.Runs())
				s.end("Deleted", starts)

				s.excuse(simOrders, "StateSurvives")
				s.apply(savepointApp, withRecovery(v1beta1.RecoverResume))
				s.end("Stalled:StateSurvives", starts)
				assert.Contains(t, s.message(simOrders), "it has checkpointed past that")
				s.edit(simOrders, withRecovery(v1beta1.RecoverSnapshot))
				s.end("Running", starts+1)
				assert.Positive(t, s.lastRun().From.Count)
			})
		})
	}
}

func TestANewResourceDoesNotDeleteTheHADataOfAnEarlierCluster(t *testing.T) {
	const entry = "orders-0123456789abcdef0123456789abcdef-config-map"
	for name, apply := range map[string]func(*sim){
		"stateless application": func(s *sim) { s.apply(statelessApp) },
		"session cluster":       func(s *sim) { s.create(v1beta1.KindDeployment, simOrders, simCluster) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(s *sim) {
				s.addConfigMap(entry, map[string]string{"checkpointID-0000000000000000812": "pointer"})
				s.excuse(simOrders, "StateSurvives")
				for range 2 {
					s.delete(simOrders)
					s.end("Deleted", 0)
					apply(s)
					s.end("Stalled:StateSurvives", 0)
					require.NotNil(t, s.api.get("ConfigMap", entry))
				}
				s.edit(simOrders, withRecovery(v1beta1.RecoverFresh))
				s.settle()
				assert.False(t, s.stalled(simOrders))
				assert.Nil(t, s.api.get("ConfigMap", entry))
			})
		})
	}
}

func TestRecoveringStartsTheDeadlineAnew(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.delete(simOrders)
		s.end("Deleted", 1)
		s.apply(setup)
		s.await(simOrders, "StateSurvives")
		s.tick(time.Hour)
		s.events = nil
		s.edit(simOrders, withRecovery(v1beta1.RecoverResume))
		s.end("Running", 2)
		assert.NotContains(t, strings.Join(s.events, "\n"), "No progress by the deadline")
	}, savepointApp, savepointSession)
}

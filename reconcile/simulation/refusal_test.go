package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// What the controller refuses to do, even if admission let the resource through.

func TestAForeignObjectOfARenderedNameIsNotTouched(t *testing.T) {
	for _, foreign := range []client.Object{
		&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "orders"}},
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "orders-rest"}},
		haConfigMap(orders, "flink-config-orders", nil),
	} {
		simulate(t, func(w *world) {
			kind := kindOf(foreign)
			require.NoError(t, w.api.create(foreign))
			w.allowStall(orders, "NameTaken")
			w.apply(statelessApp)
			w.requireOutcome("Stalled:NameTaken", 0)
			w.delete(orders)
			w.run(10)
			require.Nil(t, w.object(orders))
			assert.Same(t, foreign, w.api.get(kind, foreign.GetName()))

			w.apply(statelessApp)
			w.await(orders, "NameTaken")
			require.NoError(t, w.api.delete(kind, foreign.GetName()))
			w.requireOutcome("Running", 1)
		})
	}
}

func TestASpecThatGotPastAdmissionIsRefusedAndStopsNothing(t *testing.T) {
	for _, edit := range []string{
		inSpec("taskManager: {resource: {memory: 1m}}"), inSpec("job: null"), withStandalone,
		inJob("upgradeMode: stateless, parallelism: -1"), inJob("savepointRedeployNonce: 1"),
	} {
		simulate(t, func(w *world) {
			w.start(savepointAppHA)
			good := deepCopy(w.object(orders)).(*v1beta1.FlinkDeployment).Spec
			w.allowStall(orders, "SpecRefused")
			w.edit(orders, edit, inSpec("restartNonce: 1"))
			w.requireOutcome("Stalled:SpecRefused", 1)
			assert.Len(t, w.activeRuns(orders), 1)

			w.deleteJobManager(orders)
			w.requireOutcome("Stalled:SpecRefused", 2)
			assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From, "the recorded spec is recovered, with its state")

			w.replaceSpec(orders, good)
			w.requireOutcome("Running", 2)
		})
	}
}

func TestAnUndecodableResourceStallsAndCanBeDeleted(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.allowStall(orders, "SpecRefused")
		w.edit(orders, inJob("parallelism: 99999999999"))
		w.requireOutcome("Stalled:SpecRefused", 1)
		assert.Contains(t, w.message(orders), "spec.job.parallelism has a number where a 32-bit integer belongs")
		assert.Len(t, w.activeRuns(orders), 1)
		w.delete(orders)
		w.requireOutcome("Deleted", 1)
	}, savepointApp, savepointSession)
}

func TestAVersionChangeOverHADataIsRefused(t *testing.T) { // FLINK-30527
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withRemoval)
		w.edit(orders, withSuspension)
		w.await(orders, "Suspended")
		w.allowStall(orders, "SpecRefused")
		w.edit(orders, withResumption, inSpec("flinkVersion: v2_2"))
		w.requireOutcome("Stalled:SpecRefused", 1)
		assert.Contains(t, w.message(orders), "Resume it on Flink 2.1")

		w.edit(orders, inSpec("flinkVersion: v2_1"))
		w.requireOutcome("Running", 2)
		w.edit(orders, inSpec("flinkVersion: v2_2"))
		w.requireOutcome("Running", 3)
		assert.True(t, w.lastRun().From.Savepoint)
	})
}

package simulation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// The reconciler drops state only if the user has confirmed that, whatever admission saw.

func TestAnEditThatAdmissionConfirmedIsNotRefusedLater(t *testing.T) {
	simulateBothKinds(t, func(t *testing.T, w *world) {
		w.changeMode(v1beta1.UpgradeStateless)
		w.run(5)
		w.edit(orders, inAnnotations(v1beta1.AnnotationConfirmStateLoss+": null"))
		assert.Empty(t, w.upgrade(2))
	})
}

func TestAConfirmedLossOfStateIsCarriedOut(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.changeMode(v1beta1.UpgradeStateless)
		w.requireOutcome("Running", 1)
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		assert.Zero(t, w.lastRun().From)
	}, savepointAppHA, savepointSession)
}

func TestAnUnconfirmedLossOfStateIsRefused(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"with no webhook": func(w *world) { w.edit(orders, withoutState, withRelease(2)) },
		"under the canary label": func(w *world) {
			w.edit(orders, `metadata: {labels: {flink.apache.org/canary: "true"}}`, withoutState, withRelease(2))
			w.run(5)
			w.edit(orders, "metadata: {labels: null}")
		},
		"with an earlier confirmation": func(w *world) {
			w.changeMode(v1beta1.UpgradeStateless)
			w.run(5)
			w.edit(orders, inJob("upgradeMode: savepoint"))
			w.run(5)
			w.edit(orders, withoutState, withRelease(2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
				w.start(setup)
				w.allowStall(orders, "SpecRefused")
				edit(w)
				w.requireOutcome("Stalled:SpecRefused", 1)
				generation := w.object(orders).GetGeneration()
				assert.Contains(t, w.message(orders), fmt.Sprintf(`sluice.dev/confirm-state-loss: "%d"`, generation))
				assert.Len(t, w.activeRuns(orders), 1)

				w.edit(orders, withConfirmation(generation))
				w.requireOutcome("Running", 2)
				assert.Zero(t, w.lastRun().From)
			}, lastStateAppHA, savepointSession)
		})
	}
}

func TestASuspensionWithAnUnconfirmedLossOfStateKeepsIt(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.allowStall(orders, "SpecRefused")
		w.edit(orders, withoutState, withSuspension)
		w.requireOutcome("Stalled:SpecRefused", 1)
		assert.Empty(t, w.activeRuns(orders))
		w.edit(orders, withResumption, inJob("upgradeMode: savepoint"))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, lastStateAppHA, savepointSession)
}

func TestDroppingTheCheckpointsOfAStatelessJobIsReported(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.run(5)
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		assert.Regexp(t, `orders StateDropped: .* such as s3://state/checkpoints/`, strings.Join(w.events, "\n"))
	}, statelessApp, statelessSession)
}

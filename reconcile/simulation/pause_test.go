package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

func TestAPausedSnapshotIsLeftAlone(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointAppHA)
		w.createSnapshot("one", "savepoint: {}")
		w.editSnapshot("one", inAnnotations(`sluice.dev/paused: "true"`))
		w.run(20)
		w.awaitSnapshot("one", "Paused")
		assert.Empty(t, w.commands)
		w.editSnapshot("one", inAnnotations(`sluice.dev/paused: null`))
		w.awaitSnapshot("one", "Completed")
	})
}

func TestAPausedResourceIsLeftAloneAndItsStatusGoesOn(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		commands := w.calls[flinkCommand]
		w.edit(orders, inAnnotations(`sluice.dev/paused: "true"`), withRelease(2))
		w.run(10)
		assert.Equal(t, "Paused", w.reason(orders))
		w.actOnJob("fails", (*flinktest.JobManager).FailJob)
		w.run(10)
		assert.Equal(t, v1beta1.StateFailed, w.status(orders).JobStatus.State)
		assert.Equal(t, commands, w.calls[flinkCommand])
		w.edit(orders, inAnnotations("sluice.dev/paused: null"))
		w.requireOutcome("Running", 2)
	}, savepointApp, savepointSession)
}

package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// injectedPanic is the value of a panic that a test brings about.
type injectedPanic struct{}

// panicAt makes the background work panic at each request that holds the text, and counts the panics.
func (w *world) panicAt(request string) (count *int) {
	count = new(int)
	w.chooseFault = func(_ requestKind, what string) requestFault {
		if w.process.current != nil && strings.Contains(what, request) {
			*count++
			panic(injectedPanic{})
		}
		return noFault
	}
	return count
}

func TestAStepThatPanicsStallsAndBacksOff(t *testing.T) {
	for _, c := range []struct {
		step, request string
		setup         jobSetup
	}{
		{"Inspect", "read", savepointAppHA},
		{"Deploy", " Deployment orders", savepointAppHA},
		{"UploadJar", "/jars/upload", savepointSessionHA},
		{"Submit", "/run", savepointSessionHA},
	} {
		t.Run(c.step, func(t *testing.T) {
			simulate(t, func(w *world) {
				count := w.panicAt(c.request)
				w.apply(c.setup)
				w.await(orders, "InternalError")
				assert.True(t, w.stalled(orders))
				assert.Contains(t, w.message(orders), "The step "+c.step+" failed")

				w.run(300)
				assert.InDelta(t, 6, *count, 1, "tries in five minutes")

				w.chooseFault = nil
				w.tick(5 * time.Minute)
				w.requireOutcome("Running", 1)
			})
		})
	}
}

func TestAnEditEndsTheWaitAfterAPanic(t *testing.T) {
	simulate(t, func(w *world) {
		w.panicAt("/jars/upload")
		w.apply(savepointSessionHA)
		w.run(400)
		require.Equal(t, "InternalError", w.reason(orders))
		w.chooseFault = nil
		w.edit(orders, withRelease(2))
		w.until("the job runs", 30*time.Second, func() bool { return w.reason(orders) == "JobRunning" })
	})
}

func TestAPollThatPanicsIsReportedAndRepeated(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointAppHA)
		w.panicAt("/jobs/overview")
		w.until("the status says so", time.Minute, func() bool {
			return strings.Contains(w.message(orders), "internal error")
		})
		w.chooseFault = nil
		w.await(orders, "JobRunning")
		assert.Len(t, w.flink.Runs(), 1)
	})
}

func TestASnapshotWhoseStepPanicsIsTakenLater(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointAppHA)
		w.panicAt("POST ")
		w.createSnapshot("nightly", "savepoint: {}")
		w.awaitSnapshot("nightly", "InternalError")
		w.chooseFault = nil
		assert.Equal(t, v1beta1.SnapshotCompleted, w.awaitSnapshot("nightly", "Completed").Status.State)
	})
}

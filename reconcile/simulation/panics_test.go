package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// simBug is the value of a panic that a test brings about.
type simBug struct{}

// panicAt makes the background work panic at each request that holds the text, and counts the panics.
func (s *sim) panicAt(request string) (count *int) {
	count = new(int)
	s.fateOf = func(_ simCall, what string) simFate {
		if s.process.current != nil && strings.Contains(what, request) {
			*count++
			panic(simBug{})
		}
		return simServed
	}
	return count
}

func TestAStepThatPanicsStallsAndBacksOff(t *testing.T) {
	for _, c := range []struct {
		step, request string
		setup         simSetup
	}{
		{"Inspect", "read", savepointApplication},
		{"Deploy", " Deployment orders", savepointApplication},
		{"UploadJar", "/jars/upload", savepointSessionJob},
		{"Submit", "/run", savepointSessionJob},
	} {
		t.Run(c.step, func(t *testing.T) {
			simulate(t, func(s *sim) {
				count := s.panicAt(c.request)
				s.apply(c.setup)
				s.await(simOrders, "InternalError")
				assert.True(t, s.stalled(simOrders))
				assert.Contains(t, s.message(simOrders), "The step "+c.step+" failed")

				s.run(300)
				assert.InDelta(t, 6, *count, 1, "tries in five minutes")

				s.fateOf = nil
				s.tick(5 * time.Minute)
				s.end("Running", 1)
			})
		})
	}
}

func TestAnEditEndsTheWaitAfterAPanic(t *testing.T) {
	simulate(t, func(s *sim) {
		s.panicAt("/jars/upload")
		s.apply(savepointSessionJob)
		s.run(400)
		require.Equal(t, "InternalError", s.reason(simOrders))
		s.fateOf = nil
		s.edit(simOrders, withRelease(2))
		s.until("the job runs", 30*time.Second, func() bool { return s.reason(simOrders) == "JobRunning" })
	})
}

func TestAPollThatPanicsIsReportedAndRepeated(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApplication)
		s.panicAt("/jobs/overview")
		s.until("the status says so", time.Minute, func() bool { return strings.Contains(s.message(simOrders), "internal error") })
		s.fateOf = nil
		s.await(simOrders, "JobRunning")
		assert.Len(t, s.flink.Runs(), 1)
	})
}

func TestASnapshotWhoseStepPanicsIsTakenLater(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(savepointApplication)
		s.panicAt("POST ")
		s.ask("nightly", "savepoint: {}")
		s.awaitSnapshot("nightly", "InternalError")
		s.fateOf = nil
		assert.Equal(t, v1beta1.SnapshotCompleted, s.awaitSnapshot("nightly", "Completed").Status.State)
	})
}

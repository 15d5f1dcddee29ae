package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// simulate runs a script as a test, with every invariant in force.
func simulate(t *testing.T, script func(*world)) {
	t.Helper()
	err := runSchedule(1, func(w *world) {
		defer func() {
			if t.Failed() {
				t.Log(w.traceText())
			}
		}()
		script(w)
	})
	if err != nil {
		t.Fatal(err)
	}
}

// simulateEach runs a script in a subtest for each setup.
func simulateEach(t *testing.T, script func(*testing.T, *world, jobSetup), setups ...jobSetup) {
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) {
			simulate(t, func(w *world) { script(t, w, setup) })
		})
	}
}

// simulateWithSnapshots is simulate with the snapshot controllers running too.
func simulateWithSnapshots(t *testing.T, script func(*world)) {
	t.Helper()
	simulate(t, func(w *world) {
		w.runsSnapshots = true
		script(w)
	})
}

// simulateBothKinds starts an application and a session job, each in a subtest with the snapshot controllers, and runs
// the script on each.
func simulateBothKinds(t *testing.T, script func(*testing.T, *world), edits ...string) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.runsSnapshots = true
		w.start(setup, edits...)
		script(t, w)
	}, savepointAppHA, savepointSessionHA)
}

// simulateEachFault runs a script once for each kind of fault at each write or command that follows its call of
// startFaults. The snapshot controllers run too.
func simulateEachFault(t *testing.T, script func(w *world, startFaults func())) {
	for _, fault := range []requestFault{crashBefore, crashAfter, requestLost, replyLost} {
		for at := 1; ; at++ {
			requests := 0
			choose := func(kind requestKind, _ string) requestFault {
				if kind != kubeWrite && kind != flinkCommand {
					return noFault
				}
				requests++
				if requests == at {
					return fault
				}
				return noFault
			}
			simulateWithSnapshots(t, func(w *world) {
				script(w, func() { w.chooseFault = choose })
			})
			require.False(t, t.Failed(), "fault %d at request %d", fault, at)
			if requests < at {
				require.Greater(t, at, 3, "the script makes too few requests")
				break
			}
		}
	}
}

// until runs second by second until the condition holds, and fails if that takes longer than the limit.
func (w *world) until(what string, limit time.Duration, holds func() bool) {
	end := w.flink.Now().Add(limit)
	for !holds() {
		if w.flink.Now().After(end) {
			w.failf("not within %s: %s", limit, what)
		}
		w.tick(time.Second)
	}
}

// waitFor is until, for a scenario that does not care how long it takes.
func (w *world) waitFor(what string, holds func() bool) { w.until(what, 5*time.Minute, holds) }

// await runs until a resource gives that reason for its present generation.
func (w *world) await(name, reason string) {
	w.until(name+" is "+reason, 2*time.Minute, func() bool { return w.reason(name) == reason })
}

// requireOutcome lets the world settle, and requires the outcome and the number of times that a job was started.
func (w *world) requireOutcome(outcome string, starts int) {
	w.settle()
	if w.outcome() != outcome || len(w.flink.Runs()) != starts {
		w.failf("it ends as %s after %d starts, not as %s after %d", w.outcome(), len(w.flink.Runs()), outcome, starts)
	}
}

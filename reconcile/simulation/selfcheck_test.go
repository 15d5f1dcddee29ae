package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// forgetIntent crashes the controller after the given request, and calls meanwhile while it is down. With forget, it
// first undoes the status write that recorded the intent, as if the controller had never made it.
func (w *world) forgetIntent(
	forget bool, isIntent func(*v1beta1.ReconcilerState) bool, request string, meanwhile func(),
) {
	var before client.Object
	watch := w.api.watch
	w.api.watch = func(change watchEvent) {
		if _, status := specAndStatus(change.after); before == nil && isIntent(reconcilerState(status)) {
			before = change.before
		}
		watch(change)
	}
	w.onRequest(request, func() requestFault { return crashAfter })
	w.downtime = func() time.Duration { return 20 * time.Second }
	w.until("the crash", time.Minute, func() bool { return w.process == nil })
	if forget {
		changeObject(w.api, before, func(object client.Object) { fieldOf(object, "Status").Set(fieldOf(before, "Status")) })
	}
	w.run(8)
	meanwhile()
	w.settle()
}

func TestTheSimulationNeedsTheWriteBeforeASubmission(t *testing.T) {
	schedule := func(forget bool) error {
		return runSchedule(1, func(w *world) {
			w.apply(savepointSession)
			hasRequest := func(state *v1beta1.ReconcilerState) bool { return state.Run != nil && state.Run.Request != nil }
			w.forgetIntent(forget, hasRequest,
				"/run", func() { w.killJobManager(shared) })
		})
	}
	require.NoError(t, schedule(false))
	require.ErrorContains(t, schedule(true), "VIOLATION: orders starts from count 0")
}

func TestTheSimulationNeedsTheWriteBeforeAStop(t *testing.T) {
	schedule := func(forget bool) error {
		return runSchedule(1, func(w *world) {
			w.start(savepointSession)
			w.edit(orders, withSuspension)
			w.forgetIntent(forget, func(state *v1beta1.ReconcilerState) bool { return state.Stop != nil },
				"/stop", func() { w.edit(orders, withResumption) })
		})
	}
	require.NoError(t, schedule(false))
	require.ErrorContains(t, schedule(true), "VIOLATION: the status of orders is not true: STABLE JobFinished")
}

func TestAScheduleIsRepeatable(t *testing.T) {
	for seed := range uint64(10) {
		var traces [2]string
		for i := range traces {
			require.NoError(t, runSchedule(seed+1, func(w *world) { w.playAtRandom(); traces[i] = w.traceText() }))
		}
		require.Equal(t, traces[0], traces[1])
	}
}

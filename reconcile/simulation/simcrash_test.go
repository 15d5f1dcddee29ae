package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// simTransition is a change of the job "orders", from a state that before reaches without a fault.
type simTransition struct {
	name    string
	only    func(simSetup) bool
	before  func(*sim, simSetup)
	trigger func(*sim, simSetup)
	// outcome is where every schedule must end, and starts how often the job is started on the way.
	outcome string
	starts  int
	// reached, if not nil, is what else must hold at the end.
	reached func(*sim, simSetup) bool
}

func simEdit(edits ...string) func(*sim, simSetup) {
	return func(s *sim, _ simSetup) { s.edit(simOrders, edits...) }
}

func simStart(edits ...string) func(*sim, simSetup) {
	return func(s *sim, setup simSetup) { s.start(setup, edits...) }
}

func isSession(setup simSetup) bool { return setup.session }

var simTransitions = []simTransition{
	{name: "deploy", outcome: "Running", starts: 1,
		before: func(*sim, simSetup) {}, trigger: func(s *sim, setup simSetup) { s.apply(setup, withOldSnapshot) }},
	{name: "upgrade", outcome: "Running", starts: 1, before: simStart(), trigger: simEdit(withRelease(2))},
	{name: "upgrade-standalone", outcome: "Running", starts: 1, only: func(setup simSetup) bool { return !setup.session && setup.ha },
		before: simStart(withStandalone), trigger: simEdit(withRelease(2))},
	{name: "upgrade-by-removal", outcome: "Running", starts: 1,
		only:   func(setup simSetup) bool { return setup == simSetup{ha: true, mode: v1beta1.UpgradeLastState} },
		before: simStart(withRemoval), trigger: simEdit(withRelease(2))},
	{name: "suspend", outcome: "Suspended", before: simStart(), trigger: simEdit(withSuspension)},
	{name: "resume", outcome: "Running", starts: 1, trigger: simEdit(withResumption), before: func(s *sim, setup simSetup) {
		s.start(setup)
		s.edit(simOrders, withSuspension)
		s.await(simOrders, "Suspended")
	}},
	{name: "restart-nonce", outcome: "Running", starts: 1, before: simStart(), trigger: simEdit(inSpec("restartNonce: 1"))},
	{name: "redeploy-nonce", outcome: "Running", starts: 1, before: simStart(), trigger: simEdit(withRedeploy(1))},
	{name: "rollback", outcome: "Stalled:RolledBack", starts: 1, only: func(setup simSetup) bool { return !setup.session && setup.ha },
		before: simStart(withRollback), trigger: func(s *sim, _ simSetup) {
			s.excuse(simOrders, "RolledBack")
			s.edit(simOrders, withBadImage)
		}},
	{name: "recovery", outcome: "Running", starts: 1, only: func(setup simSetup) bool { return setup.ha || !setup.mode.Stateful() },
		before: simStart(), trigger: func(s *sim, setup simSetup) { s.deleteJobManager(setup.cluster()) }},
	{name: "finish", outcome: "Finished", before: simStart(), trigger: func(s *sim, _ simSetup) { s.finish() }},
	{name: "cluster-change", outcome: "Running", starts: 1, only: isSession,
		before: simStart(), trigger: func(s *sim, _ simSetup) { s.edit(simShared, inSpec("restartNonce: 1")) }},
	{name: "rescale", outcome: "Running", trigger: simEdit(withThreeWorkers),
		only: func(setup simSetup) bool { return setup.mode == v1beta1.UpgradeSavepoint },
		before: func(s *sim, setup simSetup) {
			s.start(setup)
			s.edit(setup.cluster(), withAdaptiveScheduler)
			s.settle()
		},
		reached: func(s *sim, setup simSetup) bool { return s.runningTasks(setup) == 1+3 }},
	{name: "takeover", outcome: "Running",
		before: func(s *sim, setup simSetup) {
			s.start(setup)
			s.handToApache()
		},
		trigger: func(s *sim, setup simSetup) {
			s.edit(setup.cluster(), withTakeover)
			s.edit(simOrders, withTakeover)
		}},
	{name: "deletion", outcome: "Deleted", before: simStart(), trigger: func(s *sim, _ simSetup) { s.delete(simOrders) }},
	{name: "cascade", outcome: "Deleted", only: isSession, before: simStart(), trigger: func(s *sim, _ simSetup) { s.delete(simShared) }},
	{name: "foreground-deletion", outcome: "Deleted", before: simStart(), trigger: func(s *sim, setup simSetup) { s.delete(setup.cluster(), simForeground) }},
}

// simCrashPoint is the request of a transition at which the controller dies, counted from 1.
type simCrashPoint struct {
	request  int
	fate     simFate
	downtime time.Duration
}

// play runs the transition, and returns the requests that the controller made until it got there.
func (tr simTransition) play(s *sim, setup simSetup, crash simCrashPoint) (requests []simCall) {
	tr.before(s, setup)
	runsBefore, arrived := len(s.flink.Runs()), false
	s.downtime = func() time.Duration { return crash.downtime }
	s.fateOf = func(kind simCall, _ string) simFate {
		if kind == simRead || arrived && kind == simQuery {
			return simServed
		}
		arrived = kind == simWrite && arrived || len(requests) > 0 && s.outcome() == tr.outcome && len(s.flink.Runs())-runsBefore >= tr.starts
		if requests = append(requests, kind); len(requests) == crash.request {
			return crash.fate
		}
		return simServed
	}
	tr.trigger(s, setup)
	s.settle()

	switch starts := len(s.flink.Runs()) - runsBefore; {
	case len(requests) < crash.request:
		s.failf("the schedule is not repeatable: it never came to request %d", crash.request)
	case s.outcome() != tr.outcome:
		s.failf("it ends as %s, not %s", s.outcome(), tr.outcome)
	case starts != tr.starts:
		s.failf("the job was started %d times, not %d", starts, tr.starts)
	case tr.reached != nil && !tr.reached(s, setup):
		s.failf("it has not reached its goal")
	case tr.outcome == "Deleted" && setup.mode.Stateful():
		s.checkLastSnapshot()
	}
	return requests
}

func (s *sim) checkLastSnapshot() {
	for _, object := range s.api.simStore[v1beta1.KindSnapshot] {
		if savepoint := object.(*v1beta1.FlinkStateSnapshot).Spec.Savepoint; savepoint != nil {
			if point, stored := s.flink.Stored(savepoint.Path); stored && point.Count >= s.job(simOrders).floor {
				return
			}
		}
	}
	s.failf("no snapshot holds the last state of the deleted job")
}

// simDowntimes are a restart at once, one after the step has taken effect, and one after Flink has forgotten its result.
var simDowntimes = []time.Duration{0, 8 * time.Second, 7 * time.Minute}

// crashPoints lists where to crash. With thorough, that is before and after every request, with every downtime.
// Otherwise it is after each request that changes something: a crash anywhere up to the next leaves the same behind.
func crashPoints(requests []simCall, thorough bool) (points []simCrashPoint) {
	for i, kind := range requests {
		for _, fate := range []simFate{simCrashBefore, simCrashAfter} {
			for n, downtime := range simDowntimes {
				if thorough || kind != simQuery && fate == simCrashAfter && n == i%len(simDowntimes) {
					points = append(points, simCrashPoint{i + 1, fate, downtime})
				}
			}
		}
	}
	return points
}

func TestEveryTransitionSurvivesACrashAtEveryRequest(t *testing.T) {
	tally := newSimTally(t)
	for _, transition := range simTransitions {
		for _, setup := range simSetups() {
			if transition.only != nil && !transition.only(setup) {
				continue
			}
			t.Run(fmt.Sprint(transition.name, "/", setup), func(t *testing.T) {
				t.Parallel()
				var requests []simCall
				require.NoError(t, runSchedule(1, func(s *sim) { requests = transition.play(s, setup, simCrashPoint{}) }))
				for _, point := range crashPoints(requests, *simThorough) {
					require.NoError(t, runSchedule(1, func(s *sim) {
						transition.play(s, setup, point)
						tally.add(s.outcome())
					}), "%+v", point)
				}
			})
		}
	}
}

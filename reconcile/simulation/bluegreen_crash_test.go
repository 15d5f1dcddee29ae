package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

const (
	blueRuns    = "ACTIVE_BLUE JobRunning"
	greenRuns   = "ACTIVE_GREEN JobRunning"
	backToBlue  = "ACTIVE_BLUE TransitionAborted"
	crashesSoon = "--fail"
)

var (
	withOverlap         = withBlueGreenSetting("strategy", "overlap")
	withManualPromotion = withBlueGreenSetting("promotion", "manual")
	handoverSetups      = []jobSetup{savepointApp, lastStateAppHA}
)

// colourChange is a change of the blue/green deployment, during which the controller is made to crash.
type colourChange struct {
	name   string
	setups []jobSetup
	// given are edits of the parent from the start, and edits are those of its template that begin the change.
	given, edits []string
	// then, if not nil, is what happens after those edits.
	then func(*world)
	// outcome is where every schedule must end, and starts how often the job restores its state on the way.
	outcome string
	starts  int
}

var colourChanges = []colourChange{
	{
		name: "handover", outcome: greenRuns, starts: 1,
		setups: []jobSetup{savepointApp, savepointAppHA, lastStateAppHA, savepointApp.withAdaptiveScheduler()},
		edits:  []string{withRelease(2)},
	},
	{
		name: "handover-standalone", setups: []jobSetup{savepointAppHA}, outcome: greenRuns, starts: 1,
		given: inTemplate(withStandalone),
		edits: []string{withRelease(2)},
	},
	{
		name: "bad-image", setups: handoverSetups, outcome: backToBlue,
		edits: []string{withBadImage},
	},
	{
		name: "main-throws", setups: handoverSetups, outcome: backToBlue,
		edits: []string{withBadMain},
	},
	{
		name: "state-does-not-fit", setups: handoverSetups, outcome: backToBlue, starts: 1,
		given: inTemplate(withSink),
		edits: []string{withRelease(2)},
	},
	{
		name: "tasks-crash", setups: handoverSetups, outcome: backToBlue, starts: 2,
		edits: []string{withRelease(2, crashesSoon)},
	},
	{
		name: "redeploy", setups: handoverSetups, outcome: greenRuns, starts: 1,
		edits: []string{withRedeploy(1)},
	},
	{
		name: "edit-while-held", setups: handoverSetups, outcome: greenRuns, starts: 1,
		given: []string{withManualPromotion},
		edits: []string{withRelease(2)},
		then: func(w *world) {
			w.until("green is held", time.Hour, func() bool { return w.parentSummary().Reason == "AwaitingPromotion" })
			w.editParent(append(inTemplate(withRelease(3)), withBlueGreenSetting("promotion", "automatic"))...)
		},
	},
	{
		name: "overlap", setups: []jobSetup{savepointAppHA, statelessApp}, outcome: greenRuns, starts: 1,
		given: []string{withOverlap},
		edits: []string{withRelease(2)},
	},
	{
		name: "overlap-main-throws", setups: []jobSetup{savepointAppHA}, outcome: backToBlue,
		given: []string{withOverlap},
		edits: []string{withBadMain},
	},
	{
		name: "suspend", setups: handoverSetups, outcome: "ACTIVE_BLUE Suspended",
		edits: []string{withSuspension},
	},
	{
		name: "deletion", setups: handoverSetups, outcome: "Deleted",
		then: func(w *world) { w.deleteParent() },
	},
}

// play runs the change, and returns the writes and commands that the controller made.
func (c colourChange) play(w *world, setup jobSetup, crash crashPoint) (requests []requestKind) {
	w.startColours(setup, c.given...)
	w.mayOverlap = w.mayOverlap || w.parent().Spec.Configuration["kubernetes.operator.bluegreen.strategy"] == "overlap"
	w.allowStall(orders, "TransitionAborted")
	w.downtime = func() time.Duration { return crash.downtime }
	w.chooseFault = func(kind requestKind, _ string) requestFault {
		if kind == kubeRead || kind == flinkQuery {
			return noFault
		}
		requests = append(requests, kind)
		if len(requests) == crash.request {
			return crash.fault
		}
		return noFault
	}
	w.editTemplate(c.edits...)
	if c.then != nil {
		c.then(w)
	}
	w.settle()

	switch starts := w.starts() - 1; {
	case len(requests) < crash.request:
		w.failf("the schedule is not repeatable: it never came to request %d", crash.request)
	case w.parentOutcome() != c.outcome || starts != c.starts:
		w.failf("it ends as %s after %d starts, not as %s after %d", w.parentOutcome(), starts, c.outcome, c.starts)
	case c.outcome == "Deleted":
		w.checkLastSnapshot()
	}
	return requests
}

func TestEveryTransitionOfColoursSurvivesACrashAtEveryRequest(t *testing.T) {
	tally := newOutcomeTally(t)
	for _, change := range colourChanges {
		for share, setup := range change.setups {
			t.Run(fmt.Sprint(change.name, "/", setup), func(t *testing.T) {
				t.Parallel()
				var requests []requestKind
				require.NoError(t, runSchedule(1, func(w *world) { requests = change.play(w, setup, crashPoint{}) }))
				for i, point := range crashPoints(requests, *thoroughFlag) {
					if !*thoroughFlag && i%len(change.setups) != share {
						continue // The setups share the requests, since a schedule with two clusters is slow.
					}
					require.NoError(t, runSchedule(1, func(w *world) {
						change.play(w, setup, point)
						tally.add(w.parentOutcome())
					}), "%+v", point)
				}
			})
		}
	}
}

// playColoursAtRandom edits a blue/green deployment while the controller, the JobManagers and the node fail.
func (w *world) playColoursAtRandom() {
	setup := pick(w, savepointApp, savepointAppHA, lastStateAppHA)
	setup.adaptive = w.random.IntN(3) == 0
	w.logf("%v", setup)
	w.startColours(setup, inTemplate(pick(w, "", "", withStandalone))...)
	w.allowStall(orders, "TransitionAborted")
	w.disturbRequests()
	w.editTemplate(withRelease(2))
	for n := range 3 + w.random.IntN(6) {
		w.run(pick(w, 0, 1, 2, 3, 5, 8, 13, 21))
		w.disturbColours(n + 3)
	}
	w.run(w.random.IntN(20))

	w.logf("the world heals")
	w.setFlinkFailures(flinktest.Failures{})
	w.injectedFaults = injectedFaults{}
	w.editTemplate(withRelease(100), withGoodMain, withResumption)
	w.settle()
}

func (w *world) disturbColours(release int) {
	switch w.random.IntN(14) {
	case 0, 1:
		w.editTemplate(withRelease(release), withGoodMain)
	case 2:
		w.editTemplate(withRelease(release, pick(w, crashesSoon, mainCrashes)), withGoodMain)
	case 3:
		w.editTemplate(withBadMain)
	case 4:
		w.editTemplate(pick(w, withSuspension, withResumption))
	case 5, 6:
		w.annotateParent(v1beta1.AnnotationAbort)
	case 7, 8, 9, 10:
		w.killJobManager(pick(w, blue, green))
	case 11:
		w.staleUntil[pick(w, allKinds...)] = w.flink.Now().Add(time.Duration(1+w.random.IntN(10)) * time.Second)
	case 12:
		w.setFlinkFailures(pick(w, flinktest.Failures{}, flinktest.Failures{FailSavepoints: true},
			flinktest.Failures{FailAfterStopSavepoint: true}))
	default:
		w.crashFor(time.Duration(w.random.IntN(30)) * time.Second)
	}
}

func TestRandomSchedulesOfColours(t *testing.T) {
	tally := newOutcomeTally(t)
	for seed := *seedFlag; seed < *seedFlag+max(*schedulesFlag/20, 1); seed++ {
		require.NoError(t, runSchedule(seed, func(w *world) {
			w.playColoursAtRandom()
			tally.add(string(w.parentSummary().Reason))
		}), "seed %d", seed)
	}
	require.Greater(t, tally.outcomes["JobRunning"], tally.total*3/4, "most schedules must end with the job running")
}

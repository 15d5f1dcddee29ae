package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/toolbox/toolboxtest"
	"github.com/sluice-operator/sluice/reconcile/exception"
	"github.com/sluice-operator/sluice/webhook/policy"
)

// world is what the real controllers run in: an API server, a node, the fake Flink and a user. One goroutine
// runs at a time and every random choice comes from the seed, so a schedule can be run again.
type world struct {
	random     *rand.Rand
	api        *apiServer
	flink      *flinktest.World
	containers []*flinkContainer
	toolbox    toolboxtest.Fake
	// mountedRequests holds the toolbox request that each JobManager's pod saw at its last start.
	mountedRequests map[string]*toolbox.Request
	// mirroring is set while the world itself writes the high-availability ConfigMaps.
	mirroring bool
	// zooKeepers holds the nodes at each quorum, also while it is down.
	zooKeepers map[string]toolboxtest.ZooKeeper
	// haPaths holds the address in ZooKeeper with which each cluster was last started, or "".
	haPaths map[string]string
	// ignoresZooKeeperRoot starts JobManagers under the path that they would have under the Apache operator.
	ignoresZooKeeperRoot bool
	// process is nil from a crash until restartAt.
	process   *process
	restartAt time.Time
	// The next process starts with these settings.
	defaults           flink.Defaults
	takeoverNamespaces []string
	policies           policy.Set
	// runsSnapshots runs the controllers of FlinkStateSnapshots too, which double the cost of a schedule.
	runsSnapshots bool
	// mayOverlap means that the user has chosen to run both colours of a blue/green deployment at once.
	mayOverlap bool
	// deletesCheckpoints means that some release of the job has Flink delete its checkpoints on a cancel.
	deletesCheckpoints bool
	// checkpointsAreLost means that someone other than Flink has deleted checkpoints.
	checkpointsAreLost   bool
	missingImageIsPushed bool
	// moreJars lists, by path, the classes of the jars that each image holds besides jarInImage.
	moreJars map[string][]string

	injectedFaults
	// downtime says how long the controller stays down after a crash, and may change the world meanwhile.
	downtime func() time.Duration

	jobs map[string]*jobRecord
	// runs is what the checks know of each of flink.Runs(), in the same order.
	runs []runRecord
	// calls counts the controller's requests by requestKind.
	calls [4]int
	// commands holds the commands that the controller meant for Flink.
	commands        []string
	events          []string
	exceptions      []exception.Event
	toolboxRequests []*toolbox.Request
	toolboxPods     int
	preflights      int
	trace           []traceLine
}

// violation is the value of the panic that ends a schedule when a check fails.
type violation string

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// runSchedule returns the violation that ends the script, if any, after the trace that led to it.
func runSchedule(seed uint64, script func(*world)) (err error) {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), flink: flinktest.NewWorld(epoch), jobs: map[string]*jobRecord{}}
	w.api = &apiServer{
		objectStore: objectStore{},
		now:         func() metav1.Time { return metav1.NewTime(w.flink.Now()) },
		watch:       w.watch,
	}
	w.zooKeepers = map[string]toolboxtest.ZooKeeper{}
	w.haPaths = map[string]string{}
	w.mountedRequests = map[string]*toolbox.Request{}
	w.downtime = func() time.Duration { return 0 }
	defer func() {
		cause := recover()
		if w.process != nil {
			w.process.terminate()
		}
		if message, isViolation := cause.(violation); isViolation {
			err = fmt.Errorf("%s\nVIOLATION: %s", w.traceText(), message)
		} else if cause != nil {
			panic(fmt.Sprintf("%s\nseed %d: %v", w.traceText(), seed, cause))
		}
	}()
	w.startProcess()
	script(w)
	return nil
}

func (w *world) failf(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

// watch receives every change that the API server makes.
func (w *world) watch(change watchEvent) {
	if w.process != nil {
		w.process.backlog = append(w.process.backlog, change)
	}
	w.mirrorHAToFlink(change)
	w.checkChange(change)
}

// afterFlink follows anything that may have changed the fake Flink.
func (w *world) afterFlink() {
	w.mirrorHAToKubernetes()
	w.mirrorHAToZooKeeper()
	w.checkRuns()
}

// tick advances Flink, the node and the garbage collector by one step of that length, and then runs the controller.
func (w *world) tick(length time.Duration) {
	w.flink.StepBy(length)
	w.afterFlink()
	w.stepNode()
	w.api.collectGarbage()
	w.afterFlink()
	if w.process == nil && !w.flink.Now().Before(w.restartAt) {
		w.startProcess()
	}
	w.work()
}

// work runs the controller until it has nothing left to do but wait.
func (w *world) work() {
	if w.process == nil {
		return
	}
	w.process.fireTimers()
	for steps := 0; w.process.step(); steps++ {
		switch {
		case w.process.dead:
			w.crash()
			return
		case steps > 3000:
			w.failf("the controller spins: it does not wait for anything")
		case w.slowNode && w.random.IntN(60) == 0:
			return
		}
	}
}

func (w *world) run(seconds int) {
	for range seconds {
		w.tick(time.Second)
	}
}

// settleSteps are the lengths of the ticks that must go by in a row with no change before the world counts as settled.
// The longest is longer than any deadline or backoff of the controller.
var settleSteps = []time.Duration{
	time.Second, time.Second, time.Second, time.Second,
	3 * time.Second, 25 * time.Second, 70 * time.Second, 6 * time.Minute,
	time.Second,
}

// settle runs until the controller has stopped writing, or only retries a program that keeps failing, and then
// checks that the status is true.
func (w *world) settle() {
	progress := func() int { return w.calls[kubeWrite] + w.calls[flinkCommand] + w.api.revision }
	for quiet, ticks := 0, 0; quiet < len(settleSteps) && !w.onlyRetries(); ticks++ {
		before := progress()
		w.tick(settleSteps[quiet])
		quiet++
		stillDown := w.process == nil && quiet == len(settleSteps)
		if progress() != before || stillDown {
			quiet = 0
		}
		if ticks > 400 {
			w.failf("it never settles")
		}
	}
	w.checkOutcome()
	w.checkParent()
}

// onlyRetries reports whether the controller does nothing but retry something that has failed several times.
func (w *world) onlyRetries() bool {
	retries := false
	if w.parent() != nil && w.parentSummary().State == conditions.Reconciling {
		return false
	}
	for _, object := range w.resources() {
		name := object.GetName()
		reason := w.reason(name)
		switch {
		case reason == "":
			return false
		case w.stalled(name):
			retries = retries || w.keepsFailing(name)
		case reason != "ClusterReady" && reason != "JobRunning":
			return false
		}
	}
	return retries && w.process != nil
}

// keepsFailing reports whether a stalled resource fails again and again, for a cause that the schedule gave it.
func (w *world) keepsFailing(name string) bool {
	failure := reconcilerState(w.status(name)).LastFailure
	stepFails := failure != nil && failure.Count >= 3 &&
		w.mayStall(name, failure.Reason) && w.flink.Now().After(failure.Time.Time)
	crashes := func(run flinktest.Run) bool { return slices.Contains(run.Request.Args, "--fail-after") }
	// A release that is replaced before its first crash counts as stable, so a rollback may return to it.
	run := reconcilerState(w.status(name)).Run
	cannotLeaveRelease := w.reason(name) == "SpecRefused" || run != nil && run.Rollback
	isBeingStopped := reconcilerState(w.status(name)).Stop != nil
	jobCrashes := cannotLeaveRelease && !isBeingStopped && slices.ContainsFunc(w.activeRuns(name), crashes)
	podCrashes := strings.Contains(w.message(name), "exits with code") && w.mayStall(name, "PodCrashing")
	editCannotRun := reconcilerState(w.status(name)).Preflight.Outcome() == v1beta1.PreflightFailed && w.editCannotRun(name)
	return stepFails || jobCrashes || podCrashes || editCannotRun
}

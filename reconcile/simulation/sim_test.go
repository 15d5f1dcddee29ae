package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// sim is a world for the real engine to run in: an API server, a node, the fake Flink and a user. One goroutine
// runs at a time and all chance comes from the seed, so a schedule can be run again.
type sim struct {
	random     *rand.Rand
	api        *simAPI
	flink      *flinktest.World
	containers []*simContainer
	mirroring  bool
	// process is nil from a crash until restartAt.
	process   *simProcess
	restartAt time.Time
	// The next process starts with these settings.
	defaults           flink.Defaults
	takeoverNamespaces []string
	// snapshots runs the controllers of FlinkStateSnapshots too, which double the cost of a schedule.
	snapshots bool
	// deletesCheckpoints means that some release of the job has Flink delete its checkpoints on a cancel.
	deletesCheckpoints bool

	simTroubles
	// downtime says how long the controller stays down after a crash, and may change the world meanwhile.
	downtime func() time.Duration

	jobs map[string]*simJob
	// runs is what the checks know of each entry of the fake's ledger.
	runs   []simRun
	calls  [4]int
	events []string
	trace  []simLine
}

// simTroubles are the faults of the world. The zero value has none.
type simTroubles struct {
	// fateOf decides what becomes of a request.
	fateOf func(kind simCall, what string) simFate
	// slowNode delays pods and watches at random, and lets time pass in the middle of the controller's work.
	slowNode bool
	// staleUntil holds back a kind's events from the cache.
	staleUntil  map[string]time.Time
	faults      flinktest.Failures
	hung        string
	missingJars map[string]bool
	// checkDownload may refuse the request for a jar.
	checkDownload func(artifact.Request) error
}

type simLine struct {
	time   time.Time
	format string
	args   []any
}

// simViolation ends a schedule.
type simViolation string

var simEpoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// runSchedule returns the violation that ends the script, if any, after the trace that led to it.
func runSchedule(seed uint64, script func(*sim)) (err error) {
	s := &sim{random: rand.New(rand.NewPCG(seed, 0)), flink: flinktest.NewWorld(simEpoch), jobs: map[string]*simJob{}}
	s.api = &simAPI{simStore: simStore{}, now: func() metav1.Time { return metav1.NewTime(s.flink.Now()) }, watch: s.watch}
	s.downtime = func() time.Duration { return 0 }
	defer func() {
		cause := recover()
		if s.process != nil {
			s.process.bury()
		}
		if violation, isViolation := cause.(simViolation); isViolation {
			err = fmt.Errorf("%s\nVIOLATION: %s", s.story(), violation)
		} else if cause != nil {
			panic(fmt.Sprintf("%s\nseed %d: %v", s.story(), seed, cause))
		}
	}()
	s.startProcess()
	script(s)
	return nil
}

// simulate runs a script as a test, with every invariant in force.
func simulate(t *testing.T, script func(*sim)) {
	t.Helper()
	if err := runSchedule(1, func(s *sim) {
		defer func() {
			if t.Failed() {
				t.Log(s.story())
			}
		}()
		script(s)
	}); err != nil {
		t.Fatal(err)
	}
}

func (s *sim) logf(format string, args ...any) {
	s.trace = append(s.trace, simLine{s.flink.Now(), format, args})
}

func (s *sim) failf(format string, args ...any) { panic(simViolation(fmt.Sprintf(format, args...))) }

func (s *sim) story() string {
	var story strings.Builder
	for _, line := range s.trace[max(0, len(s.trace)-400):] {
		fmt.Fprintf(&story, "%5.0fs %s\n", line.time.Sub(simEpoch).Seconds(), fmt.Sprintf(line.format, line.args...))
	}
	return story.String()
}

func (s *sim) fate(kind simCall, what string) simFate {
	if s.fateOf == nil {
		return simServed
	}
	return s.fateOf(kind, what)
}

func (s *sim) watch(change simChange) {
	if s.process != nil {
		s.process.backlog = append(s.process.backlog, change)
	}
	s.mirrorBack(change)
	s.checkChange(change)
}

func (s *sim) afterFlink() {
	s.mirrorHA()
	s.checkRuns()
}

// tick lets the world take a step of that length, and then the controller work.
func (s *sim) tick(length time.Duration) {
	s.flink.StepBy(length)
	s.afterFlink()
	s.stepNode()
	s.api.collectGarbage()
	s.afterFlink()
	if s.process == nil && !s.flink.Now().Before(s.restartAt) {
		s.startProcess()
	}
	s.work()
}

// work runs the controller until it has nothing left to do but wait.
func (s *sim) work() {
	if s.process == nil {
		return
	}
	s.process.fireTimers()
	for steps := 0; s.process.step(); steps++ {
		switch {
		case s.process.dead:
			s.crash()
			return
		case steps > 3000:
			s.failf("the controller spins: it does not wait for anything")
		case s.slowNode && s.random.IntN(60) == 0:
			return
		}
	}
}

func (s *sim) crash() {
	if s.process != nil {
		s.logf("the controller dies")
		s.process.bury()
		s.process = nil
		s.restartAt = s.flink.Now().Add(s.downtime())
	}
}

func (s *sim) run(seconds int) {
	for range seconds {
		s.tick(time.Second)
	}
}

// until runs second by second for at most that long.
func (s *sim) until(what string, limit time.Duration, holds func() bool) {
	for end := s.flink.Now().Add(limit); !holds(); s.tick(time.Second) {
		if s.flink.Now().After(end) {
			s.failf("not within %s: %s", limit, what)
		}
	}
}

// await runs until a resource gives that reason for its present generation.
func (s *sim) await(name, reason string) {
	s.until(name+" is "+reason, 2*time.Minute, func() bool { return s.reason(name) == reason })
}

// simStrides are the steps of a world in which nothing has happened for that many steps. The last is longer than
// any deadline or pause of the controller.
var simStrides = []time.Duration{time.Second, time.Second, time.Second, time.Second, 3 * time.Second, 25 * time.Second, 70 * time.Second, 6 * time.Minute, time.Second}

// settle runs until the controller has stopped writing, or only retries a program that keeps failing, and then
// checks that the status is true.
func (s *sim) settle() {
	progress := func() int { return s.calls[simWrite] + s.calls[simCommand] + s.api.revision }
	for quiet, ticks := 0, 0; quiet < len(simStrides) && !s.onlyRetries(); ticks++ {
		before := progress()
		s.tick(simStrides[quiet])
		if quiet++; progress() != before || s.process == nil && quiet == len(simStrides) {
			quiet = 0
		}
		if ticks > 400 {
			s.failf("it never settles")
		}
	}
	s.checkOutcome()
}

func (s *sim) resources() []client.Object {
	return slices.Concat(s.api.simStore[v1beta1.KindDeployment], s.api.simStore[v1beta1.KindSessionJob])
}

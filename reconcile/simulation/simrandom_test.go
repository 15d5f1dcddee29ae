package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

var (
	simSchedules = flag.Uint64("sim.schedules", 2000, "how many random schedules to run")
	simFirstSeed = flag.Uint64("sim.seed", 1, "the seed of the first random schedule")
	simThorough  = flag.Bool("sim.thorough", false, "crash at every query too, and with every downtime")
	simTraces    = flag.String("sim.traces", "", "a folder for the trace of each random schedule, to compare two builds")
)

// simTally counts how schedules end, and logs that when the test is over.
type simTally struct {
	lock     sync.Mutex
	total    int
	outcomes map[string]int
}

func newSimTally(t *testing.T) *simTally {
	tally := &simTally{outcomes: map[string]int{}}
	pace := debug.SetGCPercent(1000) // The heap is tiny, and would be collected all the time.
	t.Cleanup(func() {
		debug.SetGCPercent(pace)
		t.Logf("%d schedules: %v", tally.total, tally.outcomes)
	})
	return tally
}

func (t *simTally) add(outcome string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.total++
	t.outcomes[outcome]++
}

func simPick[T any](s *sim, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// playAtRandom starts a job, lets a few things happen in a hostile world, and then lets the world heal.
func (s *sim) playAtRandom() {
	setup := simPick(s, simSetups()...)
	setup.adaptive = s.random.IntN(3) == 0
	s.logf("%v", setup)
	edits := []string{s.releaseAtRandom(1), simPick(s, "", "", withOldSnapshot), simPick(s, "", "", "", inConfig(`kubernetes.operator.job.restart.failed: "true"`))}
	if !setup.session {
		edits = append(edits, simPick(s, "", "", withStandalone))
	}
	if !setup.session && setup.ha {
		edits = append(edits, simPick(s, "", withRollback), simPick(s, "", withRemoval))
	}
	if s.snapshots = s.random.IntN(4) == 0; s.snapshots {
		edits = append(edits, withHistoryOfOne, withPeriodicSavepoints(simPick(s, "null", "6s")))
	}
	if s.random.IntN(4) == 0 {
		s.apply(setup, edits...)
	} else {
		s.start(setup, edits...)
	}

	s.slowNode, s.staleUntil = true, map[string]time.Time{}
	s.downtime = func() time.Duration {
		seconds := simPick(s, 0, 0, 2, 5, 12, 25)
		if seconds > 20 {
			s.excuse(simOrders, "RolledBack") // The deadline of withRollback passes meanwhile.
		}
		return time.Duration(seconds) * time.Second
	}
	rarity := simPick(s, 8, 20, 60)
	s.fateOf = func(kind simCall, _ string) simFate {
		if odds := rarity * map[simCall]int{simRead: 20, simQuery: 4, simWrite: 1, simCommand: 1}[kind]; s.random.IntN(odds) == 0 {
			return simPick(s, simCrashBefore, simCrashAfter, simRequestLost, simReplyLost, simReplyLost)
		}
		return simServed
	}
	for n := range 2 + s.random.IntN(5) {
		if s.random.IntN(2) == 0 {
			s.editAtRandom(setup, n+2)
		} else {
			s.harmAtRandom(setup)
		}
		if s.snapshots && s.random.IntN(2) == 0 {
			s.run(s.random.IntN(4))
			s.deleteSnapshots()
		}
		s.run(simPick(s, 0, 1, 1, 2, 3, 5, 8, 13))
	}

	s.logf("the world heals")
	s.setFaults(flinktest.Failures{})
	s.simTroubles = simTroubles{}
	if s.snapshots {
		s.edit(simOrders, withPeriodicSavepoints("null"))
	}
	s.settle()
}

// releaseAtRandom returns a release whose main() may overrule the manifest.
func (s *sim) releaseAtRandom(n int) string {
	main := simPick(s, "", "", "", "", "", "", mainDeletesCheckpoints, mainUsesChangelog)
	s.deletesCheckpoints = s.deletesCheckpoints || main == mainDeletesCheckpoints
	return withRelease(n, main)
}

func (s *sim) editAtRandom(setup simSetup, n int) {
	switch s.random.IntN(20) {
	case 0, 1, 2, 3:
		s.edit(simOrders, s.releaseAtRandom(n), withGoodMain)
	case 18:
		s.excuse(simOrders, "RolledBack")
		s.edit(simOrders, withRelease(n, mainCrashes), withGoodMain)
		s.run(simPick(s, 12, 30, 45))
		s.edit(simOrders, withRelease(n))
	case 19:
		s.recreate(setup)
	case 4, 5:
		s.edit(simOrders, withSuspension)
		s.run(simPick(s, 0, 1, 3, 8))
		s.edit(simOrders, simPick(s, withResumption, withResumption, withSuspension))
	case 6:
		s.edit(simOrders, withResumption, inSpec(fmt.Sprint("restartNonce: ", n)))
	case 7:
		s.edit(simOrders, withRedeploy(n))
	case 8:
		other := simPick(s, simSetups()...)
		if setup.ha || !setup.session || other.mode != v1beta1.UpgradeLastState {
			s.changeMode(other.mode)
		}
	case 9:
		s.excuse(simOrders, "JobFailed", "ProgramFailed", "RolledBack", "PodCrashing")
		s.edit(simOrders, withBadMain)
		s.run(simPick(s, 3, 12, 30))
		s.edit(simOrders, simPick(s, withGoodMain, withGoodMain, withBadMain))
	case 10:
		s.excuse(simOrders, "RolledBack")
		s.excuseEndedJob(setup)
		s.edit(setup.cluster(), withBadImage)
		s.run(simPick(s, 3, 12, 30))
		s.edit(setup.cluster(), inSpec(fmt.Sprintf(`image: "registry.example.com/flink:%d"`, simPick(s, 1, n))))
	case 11, 12:
		s.excuseEndedJob(setup)
		s.edit(setup.cluster(), inSpec(fmt.Sprint("restartNonce: ", n)))
	case 13:
		s.excuseUnreadableHA()
		s.edit(setup.cluster(), inSpec("flinkVersion: "+simPick(s, "v1_20", "v2_1", "v2_2")))
	case 14:
		s.delete(simPick(s, simOrders, setup.cluster()), simPick[client.DeleteOption](s, &client.DeleteOptions{}, simForeground))
	case 15:
		s.excuseUnreadableHA()
		s.edit(setup.cluster(), simPick(s, withHA, withoutHA))
	case 16:
		s.edit(simOrders, inAnnotations(v1beta1.AnnotationPaused+`: "true"`))
		s.harmAtRandom(setup)
		s.run(simPick(s, 1, 8))
		s.edit(simOrders, inAnnotations(v1beta1.AnnotationPaused+": null"))
	default:
		s.edit(simOrders, withRelease(1))
	}
}

// recreate deletes the job's resource and applies it again, as a person would who wants it to go on.
func (s *sim) recreate(setup simSetup) {
	spec, _ := simParts(s.object(simOrders))
	host := s.object(setup.cluster())
	if host == nil || host.GetDeletionTimestamp() != nil || spec.Job == nil || spec.Job.UpgradeMode != setup.mode {
		return
	}
	s.delete(simOrders)
	s.run(12)
	// A job that has finished starts over, and so does one whose last snapshot was deleted or could not be created.
	if s.object(simOrders) != nil || s.job(simOrders).exhausted || s.snapshots {
		return
	}
	s.excuse(simOrders, "StateSurvives", "CannotKeepState")
	s.apply(setup, inAnnotations(v1beta1.AnnotationRecover+": resume"), inJob(`initialSavepointPath: "`+spec.Job.InitialSavepointPath+`"`))
}

// excuseUnreadableHA goes with an edit after which the cluster cannot read high-availability data that may hold state.
func (s *sim) excuseUnreadableHA() {
	s.excuse(simOrders, "SpecRefused", "CannotKeepState", "ClusterNotReady")
	s.excuse(simShared, "SpecRefused", "CannotKeepState")
}

// excuseEndedJob goes with an edit that restarts a session cluster. An ended job is in no high-availability data, so
// its last checkpoint is lost if no one could read it before.
func (s *sim) excuseEndedJob(setup simSetup) {
	if setup.session && setup.ha && len(s.activeRuns(simOrders)) == 0 {
		s.excuseLoss(setup.cluster())
	}
}

func (s *sim) harmAtRandom(setup simSetup) {
	switch s.random.IntN(14) {
	case 12:
		s.excuse(simOrders, "RolledBack")
		s.drain(setup.cluster())
	case 0, 1, 2:
		s.killJobManager(setup.cluster())
	case 3:
		s.deleteJobManager(setup.cluster())
	case 4:
		s.crash()
	case 5:
		kind := simPick(s, v1beta1.KindDeployment, v1beta1.KindSessionJob, "Deployment", "Pod")
		s.logf("FAULT: the cache of %s goes stale", kind)
		s.staleUntil[kind] = s.flink.Now().Add(time.Duration(2+s.random.IntN(15)) * time.Second)
	case 6:
		s.finish()
	case 7:
		s.excuse(simOrders, "JobFailed", "RolledBack")
		s.tamper("fails", simPick(s, (*flinktest.JobManager).FailTask, (*flinktest.JobManager).FailJob))
	case 8:
		if s.deletesCheckpoints {
			s.excuse(simOrders, "RestorePointUnknown")
		}
		s.tamper("is cancelled from outside", cancelFromOutside)
	default:
		s.excuse(simOrders, "RolledBack")
		s.setFaults(simPick(s, flinktest.Failures{}, flinktest.Failures{Unreachable: true}, flinktest.Failures{LeaderElection: true}, flinktest.Failures{NoSlots: true},
			flinktest.Failures{FailSavepoints: true}, flinktest.Failures{FailAfterStopSavepoint: true}, flinktest.Failures{HoldOperations: true},
			flinktest.Failures{FailCheckpoints: true}, flinktest.Failures{SilentJobMasters: true},
			flinktest.Failures{MainDelay: simPick(s, 4*time.Second, 30*time.Second)}, flinktest.Failures{SubmitDelay: 4 * time.Second}))
	}
}

func TestRandomSchedules(t *testing.T) {
	tally := newSimTally(t)
	var (
		workers  sync.WaitGroup
		next     atomic.Uint64
		failures sync.Map
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= *simSchedules; n = next.Add(1) {
				seed := *simFirstSeed + n - 1
				err := runSchedule(seed, func(s *sim) {
					s.playAtRandom()
					tally.add(s.outcome())
					saveTrace(t, seed, s)
				})
				if err != nil {
					failures.Store(seed, err)
				}
			}
		})
	}
	workers.Wait()

	failed := map[uint64]error{}
	failures.Range(func(seed, err any) bool { failed[seed.(uint64)] = err.(error); return true })
	for _, seed := range slices.Sorted(maps.Keys(failed))[:min(len(failed), 40)] {
		t.Errorf("seed %d (make sim SEED=%d SCHEDULES=1):\n%v", seed, seed, failed[seed])
	}
	require.Empty(t, slices.Collect(maps.Keys(failed)))
	if tally.total >= 100 {
		assert.Greater(t, tally.outcomes["Running"], tally.total/2, "stalling is safe, and proves nothing")
	}
}

func saveTrace(t *testing.T, seed uint64, s *sim) {
	if *simTraces != "" {
		assert.NoError(t, os.WriteFile(filepath.Join(*simTraces, fmt.Sprint(seed)), []byte(s.story()), 0o600))
	}
}

func TestAScheduleIsRepeatable(t *testing.T) {
	for seed := range uint64(10) {
		var stories [2]string
		for i := range stories {
			require.NoError(t, runSchedule(seed+1, func(s *sim) { s.playAtRandom(); stories[i] = s.story() }))
		}
		require.Equal(t, stories[0], stories[1])
	}
}

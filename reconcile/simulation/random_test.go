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
	schedulesFlag = flag.Uint64("sim.schedules", 2000, "how many random schedules to run")
	seedFlag      = flag.Uint64("sim.seed", 1, "the seed of the first random schedule")
	thoroughFlag  = flag.Bool("sim.thorough", false, "crash at every query too, and with every downtime")
	tracesFlag    = flag.String("sim.traces", "", "a folder for the trace of each random schedule, to compare two builds")
)

// outcomeTally counts how schedules end, and logs that when the test is over.
type outcomeTally struct {
	lock     sync.Mutex
	total    int
	outcomes map[string]int
}

func newOutcomeTally(t *testing.T) *outcomeTally {
	tally := &outcomeTally{outcomes: map[string]int{}}
	gcPercent := debug.SetGCPercent(1000) // The heap is tiny, and would be collected all the time.
	t.Cleanup(func() {
		debug.SetGCPercent(gcPercent)
		t.Logf("%d schedules: %v", tally.total, tally.outcomes)
	})
	return tally
}

func (t *outcomeTally) add(outcome string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.total++
	t.outcomes[outcome]++
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// playAtRandom starts a job, makes a few edits and injects faults, and then removes the faults and lets it settle.
func (w *world) playAtRandom() { w.playSetupAtRandom(pick(w, allSetups()...)) }

func (w *world) playSetupAtRandom(setup jobSetup) {
	setup.adaptive = w.random.IntN(3) == 0
	w.logf("%v", setup)
	edits := []string{
		w.releaseAtRandom(1),
		pick(w, "", "", withOldSavepoint),
		pick(w, "", "", "", inConfig(`kubernetes.operator.job.restart.failed: "true"`)),
	}
	if !setup.session {
		edits = append(edits, pick(w, "", "", withStandalone))
	}
	if !setup.session && setup.ha {
		edits = append(edits, pick(w, "", withRollback), pick(w, "", withRemoval))
	}
	if setup.session {
		edits = append(edits, pick(w, "", withRollback))
	}
	w.runsSnapshots = w.random.IntN(4) == 0
	if w.runsSnapshots {
		edits = append(edits, withHistoryOfOne, withPeriodicSavepoints(pick(w, "null", "6s")))
	}
	if w.random.IntN(4) == 0 {
		w.apply(setup, edits...)
	} else {
		w.start(setup, edits...)
	}

	w.disturbRequests()
	for n := range 2 + w.random.IntN(5) {
		if w.random.IntN(2) == 0 {
			w.editAtRandom(setup, n+2)
		} else {
			w.injectFaultAtRandom(setup)
		}
		if w.runsSnapshots && w.random.IntN(2) == 0 {
			w.run(w.random.IntN(4))
			w.deleteSnapshots()
		}
		w.run(pick(w, 0, 1, 1, 2, 3, 5, 8, 13))
	}

	w.logf("the world heals")
	if w.process == nil {
		w.allowStall(orders, "RolledBack") // While the world settles, its clock takes long steps.
	}
	if setup.zooKeeper && !setup.session && w.deletesCheckpoints {
		// Sluice does not read ZooKeeper, so nothing shows that a removed cluster's job had taken no checkpoint.
		w.allowStall(orders, "RestorePointUnknown")
	}
	w.setFlinkFailures(flinktest.Failures{})
	w.injectedFaults = injectedFaults{}
	if w.runsSnapshots {
		w.edit(orders, withPeriodicSavepoints("null"))
	}
	w.settle()
}

// disturbRequests slows the node, and loses requests and crashes the controller at random.
func (w *world) disturbRequests() {
	w.slowNode = true
	w.staleUntil = map[string]time.Time{}
	w.downtime = func() time.Duration {
		seconds := pick(w, 0, 0, 2, 5, 12, 25)
		if seconds > 20 {
			w.allowStall(orders, "RolledBack") // The deadline of withRollback passes meanwhile.
		}
		return time.Duration(seconds) * time.Second
	}
	// One write or command in that many has a fault. Reads and queries are more frequent, and have fewer.
	rarity := pick(w, 8, 20, 60)
	factors := map[requestKind]int{kubeRead: 20, flinkQuery: 4, kubeWrite: 1, flinkCommand: 1}
	w.chooseFault = func(kind requestKind, _ string) requestFault {
		if w.random.IntN(rarity*factors[kind]) == 0 {
			return pick(w, crashBefore, crashAfter, requestLost, replyLost, replyLost)
		}
		return noFault
	}
}

// releaseAtRandom returns a release whose main() may overrule the manifest.
func (w *world) releaseAtRandom(n int) string {
	main := pick(w, "", "", "", "", "", "", mainDeletesCheckpoints, mainUsesChangelog)
	w.deletesCheckpoints = w.deletesCheckpoints || main == mainDeletesCheckpoints
	return withRelease(n, main)
}

func (w *world) editAtRandom(setup jobSetup, n int) {
	switch w.random.IntN(23) {
	case 20:
		w.applyToNewKubernetes(setup)
	case 0, 1, 2, 3:
		w.edit(orders, w.releaseAtRandom(n), withGoodMain)
	case 18:
		w.allowStall(orders, "RolledBack", "JobRestarting")
		w.edit(orders, withRelease(n, mainCrashes), withGoodMain)
		w.run(pick(w, 12, 30, 45))
		w.edit(orders, withRelease(n))
	case 19:
		w.recreate(setup)
	case 4, 5:
		w.edit(orders, withSuspension)
		w.run(pick(w, 0, 1, 3, 8))
		w.edit(orders, pick(w, withResumption, withResumption, withSuspension))
	case 6:
		w.edit(orders, withResumption, inSpec(fmt.Sprint("restartNonce: ", n)))
	case 7:
		w.edit(orders, withRedeploy(n))
	case 8:
		other := pick(w, allSetups()...)
		if setup.ha || !setup.session || other.mode != v1beta1.UpgradeLastState {
			if setup.session && !setup.ha && w.restartsSessionCluster() {
				w.allowStall(orders, "RestorePointUnknown") // The cluster may have seen no reason to stop the job first.
			}
			w.changeMode(other.mode)
		}
	case 9:
		w.allowStall(orders, "JobFailed", "ProgramFailed", "RolledBack", "PodCrashing")
		w.edit(orders, withBadMain)
		w.run(pick(w, 3, 12, 30))
		w.edit(orders, pick(w, withGoodMain, withGoodMain, withBadMain))
	case 10:
		w.allowStall(orders, "RolledBack")
		w.allowStallForEndedJob(setup)
		w.edit(setup.cluster(), withBadImage, withSetting("deployment.preflight.enabled", w.random.IntN(2) == 0))
		w.run(pick(w, 3, 12, 30))
		w.edit(setup.cluster(), withImage(pick(w, 1, n)))
	case 21:
		w.allowStallForEndedJob(setup)
		w.edit(setup.cluster(), withImage(n))
	case 22:
		w.editBadlyDuringAFault(setup, n)
	case 11, 12:
		w.allowStallForEndedJob(setup)
		w.edit(setup.cluster(), inSpec(fmt.Sprint("restartNonce: ", n)))
	case 13:
		w.allowStallForUnreadableHA()
		w.edit(setup.cluster(), inSpec("flinkVersion: "+pick(w, "v1_20", "v2_1", "v2_2")))
	case 14:
		w.delete(pick(w, orders, setup.cluster()), pick[client.DeleteOption](w, &client.DeleteOptions{}, foreground))
	case 15:
		w.allowStallForUnreadableHA()
		w.edit(setup.cluster(), pick(w, withHA, withoutHA))
		if setup.zooKeeper {
			w.run(pick(w, 0, 3, 30))
			w.edit(setup.cluster(), withHA, pick(w, withZooKeeper, withOtherZooKeeper))
		}
	case 16:
		w.edit(orders, inAnnotations(v1beta1.AnnotationPaused+`: "true"`))
		w.injectFaultAtRandom(setup)
		w.run(pick(w, 1, 8))
		w.edit(orders, inAnnotations(v1beta1.AnnotationPaused+": null"))
	default:
		w.edit(orders, withRelease(1))
	}
}

// editBadlyDuringAFault has a fault strike while an edit that cannot run is checked or held, and then corrects the edit.
func (w *world) editBadlyDuringAFault(setup jobSetup, n int) {
	w.allowStall(orders, "RolledBack")
	w.allowStallForEndedJob(setup)
	w.edit(setup.cluster(), withBadImage)
	w.run(pick(w, 0, 2, 8))
	w.injectFaultAtRandom(setup)
	w.run(pick(w, 3, 12, 30))
	w.allowStallForEndedJob(setup)
	w.edit(setup.cluster(), withImage(pick(w, 1, n)))
}

// recreate deletes the job's resource and applies it again, as a person would who wants it to go on.
func (w *world) recreate(setup jobSetup) {
	spec, _ := specAndStatus(w.object(orders))
	cluster := w.object(setup.cluster())
	if cluster == nil || cluster.GetDeletionTimestamp() != nil || spec.Job == nil || spec.Job.UpgradeMode != setup.mode {
		return
	}
	w.delete(orders)
	w.run(12)
	// A job that has finished starts over, and so does one whose last snapshot was deleted or could not be created.
	if w.object(orders) != nil || w.job(orders).reachedEnd || w.runsSnapshots {
		return
	}
	w.allowStall(orders, "StateSurvives", "CannotKeepState")
	w.apply(setup, withRecovery(v1beta1.RecoverResume), inJob(`initialSavepointPath: "`+spec.Job.InitialSavepointPath+`"`))
}

// applyToNewKubernetes loses everything but the storage, and applies the job again as a person would who wants it to
// go on.
func (w *world) applyToNewKubernetes(setup jobSetup) {
	spec, _ := specAndStatus(w.object(orders))
	job := w.job(orders)
	// Nothing can bring back a job whose state Flink has deleted, or that has only the state that it started from.
	if spec.Job == nil || spec.Job.UpgradeMode != setup.mode || !w.stored(job.newest.Path) || job.mayDropState {
		return
	}
	if job.newest.Savepoint || string(job.newest.JobID) != w.status(orders).JobStatus.JobID {
		w.allowStall(orders, "StateSurvives") // The job may have run on after it.
	}
	w.loseKubernetes()
	job.finished = false
	w.apply(setup, withRecovery(v1beta1.RecoverResume))
}

// restartsSessionCluster reports whether the session cluster is being stopped, or has an edit that it has yet to see.
func (w *world) restartsSessionCluster() bool {
	cluster := w.object(shared)
	if cluster == nil {
		return false
	}
	status := w.status(shared)
	return reconcilerState(status).Stop != nil || status.ObservedGeneration != cluster.GetGeneration()
}

// allowStallForUnreadableHA goes with an edit after which the cluster cannot read its high-availability data.
func (w *world) allowStallForUnreadableHA() {
	w.allowStall(orders, "SpecRefused", "CannotKeepState", "ClusterNotReady")
	w.allowStall(shared, "SpecRefused", "CannotKeepState")
}

// allowStallForEndedJob goes with an edit that restarts a session cluster. The high-availability data does not hold
// an ended job, so its last checkpoint is lost if the controller could not read it before.
func (w *world) allowStallForEndedJob(setup jobSetup) {
	if setup.session && setup.ha && len(w.activeRuns(orders)) == 0 {
		w.allowStallForLostJobManager(setup.cluster())
	}
}

func (w *world) injectFaultAtRandom(setup jobSetup) {
	switch w.random.IntN(17) {
	case 14:
		w.loseHAData(setup.cluster())
	case 15:
		w.allowStall(orders, "RolledBack")
		w.storageIsDown = w.random.IntN(2) == 0
		w.quotaIsUsedUp = !w.storageIsDown
		w.logf("FAULT: storage is down: %t, the quota is used up: %t", w.storageIsDown, w.quotaIsUsedUp)
	case 16:
		w.crashFor(pick(w, 8*time.Second, 40*time.Second))
		w.allowStall(orders, "RolledBack")
		w.killJobManager(setup.cluster())
	case 12:
		w.allowStall(orders, "RolledBack")
		w.drain(setup.cluster())
	case 0, 1, 2:
		w.killJobManager(setup.cluster())
	case 3:
		w.deleteJobManager(setup.cluster())
	case 4:
		w.crash()
	case 5:
		kind := pick(w, v1beta1.KindDeployment, v1beta1.KindSessionJob, "Deployment", "Pod")
		w.logf("FAULT: the cache of %s goes stale", kind)
		w.staleUntil[kind] = w.flink.Now().Add(time.Duration(2+w.random.IntN(15)) * time.Second)
	case 6:
		w.finish()
	case 7:
		w.allowStall(orders, "JobFailed", "RolledBack")
		w.actOnJob("fails", pick(w, (*flinktest.JobManager).FailTask, (*flinktest.JobManager).FailJob))
	case 8:
		if w.deletesCheckpoints {
			w.allowStall(orders, "RestorePointUnknown")
		}
		w.actOnJob("is cancelled from outside", cancelFromOutside)
	default:
		w.allowStall(orders, "RolledBack")
		w.setFlinkFailures(pick(w, []flinktest.Failures{
			{},
			{Unreachable: true},
			{LeaderElection: true},
			{NoSlots: true},
			{FailSavepoints: true},
			{FailAfterStopSavepoint: true},
			{HoldOperations: true},
			{FailCheckpoints: true},
			{SilentJobMasters: true},
			{MainDelay: pick(w, 4*time.Second, 30*time.Second)},
			{SubmitDelay: 4 * time.Second},
		}...))
		if w.failures.FailAfterStopSavepoint && setup.session {
			w.allowStall(orders, "JobFailed") // The job fails while it is stopped for its cluster, and has no edit of its own.
		}
	}
}

func TestRandomSchedules(t *testing.T) { playSchedules(t, *schedulesFlag, (*world).playAtRandom) }

func playSchedules(t *testing.T, schedules uint64, play func(*world)) {
	tally := newOutcomeTally(t)
	var (
		workers  sync.WaitGroup
		next     atomic.Uint64
		failures sync.Map
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= schedules; n = next.Add(1) {
				seed := *seedFlag + n - 1
				err := runSchedule(seed, func(w *world) {
					play(w)
					tally.add(w.outcome())
					saveTrace(t, seed, w)
				})
				if err != nil {
					failures.Store(seed, err)
				}
			}
		})
	}
	workers.Wait()

	failed := map[uint64]error{}
	for seed, err := range failures.Range {
		failed[seed.(uint64)] = err.(error)
	}
	for _, seed := range slices.Sorted(maps.Keys(failed))[:min(len(failed), 40)] {
		const repeat = "go test ./reconcile/simulation -run '^%s$' -args -sim.seed %d -sim.schedules 1"
		t.Errorf("seed %d (%s):\n%v", seed, fmt.Sprintf(repeat, t.Name(), seed), failed[seed])
	}
	require.Empty(t, slices.Collect(maps.Keys(failed)))
	if tally.total >= 100 {
		assert.Greater(t, tally.outcomes["Running"], tally.total/2, "stalling is safe, and proves nothing")
	}
}

func saveTrace(t *testing.T, seed uint64, w *world) {
	if *tracesFlag != "" {
		assert.NoError(t, os.WriteFile(filepath.Join(*tracesFlag, fmt.Sprint(seed)), []byte(w.traceText()), 0o600))
	}
}

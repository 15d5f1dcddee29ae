package flinktest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

const historySize = 10

// heldScheme begins a restore path that the toolbox makes Flink wait for.
const heldScheme = "sluice-held:"

// checkpointStore is the checkpoint that a job would recover from. With HA it outlives the
// JobManager. The savepoints that the job takes do not enter it.
type checkpointStore struct {
	// retained is deleted when a newer one replaces it. That includes a savepoint that was claimed.
	retained *Snapshot
	// restored is the point at the job's restore path.
	restored *Snapshot
	lastID   int64
}

func (s *checkpointStore) latest() *Snapshot { return cmp.Or(s.retained, s.restored) }

type job struct {
	*Run
	jm      *JobManager
	program *program
	store   *checkpointStore
	// isDriver marks the placeholder job that Flink creates for an application whose main() threw.
	isDriver bool
	// reusesID marks a job that took the place of an ended one. Flink forgets it when it ends.
	reusesID bool

	startTime, endTime time.Time
	tasksRun           bool
	// tasksChanged is when the tasks last started or stopped.
	tasksChanged time.Time
	// waitsForSlots means that the adaptive scheduler has no execution graph yet, because it lacks slots.
	waitsForSlots bool
	// unclaimed means that the next checkpoint must be a full one.
	unclaimed    bool
	restarts     int
	metricsAsked bool
	// failures is newest first.
	failures []failure

	// required is when the resource requirements were last set.
	required time.Time
	// read is the position in the input of a load.
	read float64
	// The JobManager sees the counters only as they were at its last fetch.
	counters, fetching, fetched counters

	interval       time.Duration
	nextCheckpoint time.Time
	stats          statistics
	cached         statistics
	cachedUntil    time.Time
	// The failures have a cache of their own.
	cachedFailures      []failure
	failuresCachedUntil time.Time
	// checkpointed means that a checkpoint, periodic or not, has completed since the last step.
	checkpointed bool
}

type failure struct {
	exception
	time time.Time
}

type statistics struct {
	checkpoint, savepoint, restored, inProgress *Snapshot
	restoreTime                                 time.Time
	completed, failed                           int
	// history is replaced, never changed, so that a copy stays as it was.
	history []*Snapshot
}

func (j *job) restorePath() string {
	return cmp.Or(j.Request.SavepointPath, j.program.config.get(keyRestorePath))
}

func (j *job) waitsForRelease() bool {
	return j.store.latest() == nil && strings.HasPrefix(j.restorePath(), heldScheme) && j.jm.releasedPath == ""
}

func (j *job) initialize() {
	j.Held = j.waitsForRelease()
	if j.Held {
		return
	}
	from := j.store.latest()
	path := j.restorePath()
	if strings.HasPrefix(path, heldScheme) {
		path = j.jm.releasedPath
	}
	const cannotStart = "org.apache.flink.runtime.client.JobInitializationException: Could not start the JobMaster."
	if from == nil && path != "" {
		from = j.jm.world.files[normalPath(path)]
		if from == nil {
			j.fail(exception{cannotStart, missingSnapshot(path)})
			return
		}
	}
	if from != nil {
		mayDropState := ptr.Deref(j.Request.AllowNonRestoredState, j.program.config.get(keyIgnoreState) == "true")
		if from.hasSink && !j.program.hasSink && !mayDropState {
			cause := "java.lang.IllegalStateException: Failed to rollback to checkpoint/savepoint " + from.Path +
				". Cannot map checkpoint/savepoint state for operator files to the new program."
			j.fail(exception{cannotStart, cause})
			return
		}
		if j.program.config.get(keyClaimMode) == "CLAIM" {
			j.store.retained = from
		}
		if j.store.retained == nil {
			j.store.restored = from
		}
		j.unclaimed = j.store.retained == nil && cmp.Or(j.program.config.get(keyClaimMode), "NO_CLAIM") == "NO_CLAIM"
		j.From = *from
		j.store.lastID = max(j.store.lastID, from.ID)
	}
	j.restore(from)
	j.Started = true
	j.schedule()
}

// schedule gives the job its tasks. The adaptive scheduler first waits for slots, and shows no tasks meanwhile.
func (j *job) schedule() {
	j.waitsForSlots = j.jm.isAdaptive() && !j.jm.hasSlotsFor(j)
	j.State = v1beta1.StateRunning
	j.tasksChanged = j.jm.world.now
	if j.waitsForSlots {
		j.State = v1beta1.StateCreated
	}
}

func (j *job) awaitSlots() {
	switch {
	case j.jm.hasSlotsFor(j):
		j.schedule()
	case j.jm.world.now.Sub(j.tasksChanged) > j.jm.config.duration(keyResourceWait, 5*time.Minute):
		j.fail(exception{
			"org.apache.flink.runtime.jobmanager.scheduler.NoResourceAvailableException: Not enough resources available.",
		})
	}
}

func (j *job) isBatch() bool { return j.program.config.get(keyRuntimeMode) == "BATCH" }

func (j *job) restore(from *Snapshot) {
	j.Count = 0
	j.read = 0
	if from != nil {
		j.Count = from.Count
		j.read = from.read
		j.stats.restored = from
		j.stats.restoreTime = j.jm.world.now
	}
}

func (j *job) step() {
	switch j.State {
	case v1beta1.StateInitializing:
		j.initialize()
	case v1beta1.StateCancelling:
		if !j.Held || !j.waitsForRelease() { // Flink cancels a job only once it is initialized.
			j.end(v1beta1.StateCanceled)
		}
	case v1beta1.StateRestarting:
		j.restore(cmp.Or(j.store.retained, j.stats.restored))
		j.schedule()
	case v1beta1.StateCreated:
		j.awaitSlots()
	case v1beta1.StateRunning:
		j.work()
	default:
	}
}

func (j *job) work() {
	now := j.jm.world.now
	if !j.tasksRun {
		j.tasksRun = j.jm.hasSlotsFor(j)
		if j.tasksRun {
			j.tasksChanged = now
			j.counters = counters{attempt: now, until: now}
		}
		j.nextCheckpoint = now.Add(j.interval)
		return
	}
	if j.program.fails && now.Sub(j.tasksChanged) >= j.program.failsAfter || j.isTooWide() {
		j.failTask()
		return
	}
	if j.stats.inProgress != nil && j.unclaimed && j.program.config.get(keyChangelog) == "true" {
		j.restart(changelogFailure)
		return
	}
	j.Count++
	j.process()
	j.finishCheckpoint()
	if j.program.limit > 0 && j.Count >= j.program.limit {
		j.end(v1beta1.StateFinished)
	} else if j.interval > 0 && !now.Before(j.nextCheckpoint) {
		j.stats.inProgress = j.newCheckpoint()
		j.nextCheckpoint = now.Add(j.interval)
	}
	if j.tasksRun && j.program.load != nil {
		j.rescaleWhenDue(j.checkpointed)
	}
	j.checkpointed = false
}

func (j *job) newSnapshot() *Snapshot {
	j.store.lastID++
	return &Snapshot{
		Count: j.Count, JobID: j.Request.JobID, ID: j.store.lastID, triggered: j.jm.world.now, hasSink: j.program.hasSink,
		read: j.read,
	}
}

func (j *job) newCheckpoint() *Snapshot {
	snapshot := j.newSnapshot()
	if directory := j.program.config.get(keyCheckpointDir); directory != "" {
		snapshot.Path = fmt.Sprintf("%s/%s/chk-%d", normalPath(directory), snapshot.JobID, snapshot.ID)
	}
	return snapshot
}

// finishCheckpoint completes the periodic checkpoint that is in progress, if there is one.
func (j *job) finishCheckpoint() {
	snapshot := j.stats.inProgress
	j.stats.inProgress = nil
	switch {
	case snapshot == nil:
	case j.jm.injected.FailCheckpoints || j.program.stalls:
		j.failCheckpoint(snapshot)
	case j.jm.world.files[snapshot.Path] != nil:
		// An earlier run under this job ID wrote it. Flink does not overwrite it, and deletes the failed checkpoint.
		delete(j.jm.world.files, snapshot.Path)
		j.failCheckpoint(snapshot)
	default:
		j.complete(snapshot)
	}
}

// failCheckpoint leaves the job running, as Flink does while tolerable-failed-checkpoints is not used up.
func (j *job) failCheckpoint(snapshot *Snapshot) {
	snapshot.failure = CheckpointExpired
	j.stats.failed++
	j.stats.add(snapshot)
}

func (s *statistics) add(snapshot *Snapshot) {
	s.history = slices.Concat([]*Snapshot{snapshot}, s.history[:min(len(s.history), historySize-1)])
}

func (j *job) complete(snapshot *Snapshot) {
	snapshot.Written = j.jm.world.now
	if snapshot.Path != "" {
		j.jm.world.files[snapshot.Path] = snapshot
	}
	if snapshot.Savepoint {
		j.stats.savepoint = snapshot
	} else {
		j.discardCheckpoint()
		j.store.retained = snapshot
		j.checkpointed = true
		j.stats.checkpoint = snapshot
		j.unclaimed = false
	}
	j.Saved = *snapshot
	j.stats.completed++
	j.stats.add(snapshot)
}

func (j *job) discardCheckpoint() {
	if j.store.retained != nil {
		j.jm.world.discard(j.store.retained)
	}
}

func (j *job) stopTasks() {
	j.tasksRun = false
	j.tasksChanged = j.jm.world.now
	j.stats.inProgress = nil
}

func (j *job) failTask() { j.restart(exception{TaskFailure}) }

// restart restarts the job after a failure, if its restart strategy allows that.
func (j *job) restart(cause exception) {
	strategy := j.program.config.get(keyRestartStrategy)
	if slices.Contains([]string{"none", "off", "disable"}, strategy) || strategy == "" && j.interval == 0 {
		j.fail(slices.Concat(exception{recoverySuppressed}, cause))
		return
	}
	j.stopTasks()
	j.restarts++
	j.addFailure(cause)
	j.State = v1beta1.StateRestarting
}

func (j *job) fail(cause exception) {
	j.addFailure(cause)
	j.end(v1beta1.StateFailed)
}

func (j *job) addFailure(cause exception) {
	j.failures = slices.Concat([]failure{{cause, j.jm.world.now}}, j.failures[:min(len(j.failures), historySize-1)])
}

func (j *job) end(state v1beta1.FlinkJobState) {
	j.stopTasks()
	j.State = state
	j.endTime = j.jm.world.now
	retention := j.program.config.get(keyRetention)
	retained := state != v1beta1.StateFinished && retention == "RETAIN_ON_CANCELLATION" ||
		state == v1beta1.StateFailed && retention == "DELETE_ON_CANCELLATION"
	if !retained {
		j.discardCheckpoint()
	}
	j.jm.recordResult(j.Request.JobID)
}

// visibleStats returns the statistics through Flink's cache, which a job's end does not clear. A job without an
// execution graph shows none, and that is how it is archived if it ends so.
func (j *job) visibleStats() statistics {
	if now := j.jm.world.now; !now.Before(j.cachedUntil) {
		j.cached = j.stats
		if j.waitsForSlots {
			j.cached = statistics{}
		}
		j.cachedUntil = now.Add(j.jm.config.duration(keyStatsCache, 3*time.Second))
	}
	return j.cached
}

func (j *job) visibleFailures() []failure {
	if now := j.jm.world.now; !now.Before(j.failuresCachedUntil) {
		j.cachedFailures = j.failures
		j.failuresCachedUntil = now.Add(j.jm.config.duration(keyRefresh, 3*time.Second))
	}
	return j.cachedFailures
}

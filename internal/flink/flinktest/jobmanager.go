package flinktest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// jobExpiry is how long an ended job stays listed, which is Flink's default.
const jobExpiry = time.Hour

// Options describes a cluster.
type Options struct {
	// ClusterID names the cluster's HA data.
	ClusterID string
	HA        bool
	// HAPath names that data instead, if it is set.
	HAPath string
	// Version is 2.1 if it is not set. The JobManager reports it, and it decides how a job is scaled.
	Version flink.Version
	// Slots is how many the cluster has; 0 means as many as its jobs need.
	Slots int32
	// Config is the cluster's Flink configuration. The fake reads the keys in config.go.
	Config map[string]string
	// Application makes it an application cluster. Its main() runs in the first Step after each
	// start. As on Flink, the JobManager exits when main() throws or the job ends, unless
	// execution.submit-failed-job-on-application-error is true and
	// execution.shutdown-on-application-finish is false; and always when the class is missing.
	Application *rest.RunRequest
}

// HAName returns the name by which the methods of a World know the cluster's HA data.
func (o Options) HAName() string { return cmp.Or(o.HAPath, o.ClusterID) }

// Failures are the failures to inject into a cluster. They last until they are set again, also across restarts.
type Failures struct {
	// Unreachable fails every connection, and LeaderElection answers 503. Jobs go on.
	Unreachable, LeaderElection bool
	// NoSlots keeps tasks from starting: their job is RUNNING with none of them running. Under the
	// adaptive scheduler it is CREATED, and has no tasks.
	NoSlots bool
	// SilentJobMasters leaves the jobs that have not ended out of the list, and times out what is
	// asked of them. The jobs go on.
	SilentJobMasters bool
	// FailSavepoints and FailCheckpoints fail each one, and leave the job running.
	FailSavepoints, FailCheckpoints bool
	// FailAfterStopSavepoint lets a stop write its savepoint and then fails the job.
	FailAfterStopSavepoint bool
	// HoldOperations keeps triggered savepoints, checkpoints and disposals in progress.
	HoldOperations bool
	// MainDelay is how long main() takes before it submits, as with --submit-delay. The run
	// request loses its connection at once and submits in a later Step, if its jar is still there.
	MainDelay time.Duration
	// SubmitDelay is how long the submission then takes. Deleting the jar no longer stops it.
	SubmitDelay time.Duration
}

// JobManager is a fake cluster. It is an http.Handler and an http.RoundTripper.
type JobManager struct {
	world    *World
	options  Options
	config   config
	injected Failures
	// releasedPath is what the path of a held job leads to.
	releasedPath string
	// process is the zero value while the JobManager is down.
	process
}

// process is what a JobManager forgets when it restarts.
type process struct {
	up         bool
	jobs       []*job
	jars       map[rest.JarID]*jar
	mains      []*runningMain
	operations []*operation
	// applicationRan is whether the main() of an application has been called.
	applicationRan bool
	// ended is the job result store of a cluster without HA.
	ended map[rest.JobID]bool
	// lastFetch is when the metrics were last asked for. hasFetched is whether any have arrived.
	lastFetch  time.Time
	hasFetched bool
}

// Start starts a cluster. With HA it recovers the jobs that its cluster ID has in HA data.
func (w *World) Start(options Options) *JobManager {
	defer w.lock()()
	jm := &JobManager{world: w, options: options, config: maps.Clone(options.Config)}
	w.jobManagers = append(w.jobManagers, jm)
	jm.boot()
	return jm
}

// Client returns a client that reaches the JobManager without a socket.
func (jm *JobManager) Client() *rest.Client { return rest.New("http://jobmanager", jm) }

// SetFailures replaces the injected failures.
func (jm *JobManager) SetFailures(failures Failures) {
	defer jm.world.lock()()
	jm.injected = failures
}

// Release gives a held job its restore path, as the toolbox's file system does. An empty path goes on holding it.
func (jm *JobManager) Release(path string) {
	defer jm.world.lock()()
	jm.releasedPath = path
}

// Up reports whether the JobManager's process runs.
func (jm *JobManager) Up() bool {
	defer jm.world.lock()()
	return jm.up
}

// Kill ends the JobManager's process and with it every job. HA data and files stay.
func (jm *JobManager) Kill() {
	defer jm.world.lock()()
	jm.exit()
}

// ShutDown is Kill with time to clean up. Without HA, that deletes the checkpoints that the jobs do not retain.
func (jm *JobManager) ShutDown() {
	defer jm.world.lock()()
	for _, j := range jm.jobs {
		if j.Active() && !jm.options.HA && j.program.config.get(keyRetention) != "RETAIN_ON_CANCELLATION" {
			j.discardCheckpoint()
		}
	}
	jm.exit()
}

// RestartGracefully is Restart after a ShutDown.
func (jm *JobManager) RestartGracefully() {
	jm.ShutDown()
	jm.Restart()
}

// Restart kills the JobManager if it is up, and starts it. Jars, triggers, ended jobs and requests
// inside main() are forgotten. Other jobs come back only with HA.
func (jm *JobManager) Restart() {
	defer jm.world.lock()()
	jm.exit()
	jm.boot()
}

// FailTask makes a task of a running job throw. The job restarts from its last checkpoint if it
// has a restart strategy, which checkpointing implies, and fails otherwise.
func (jm *JobManager) FailTask(id rest.JobID) { jm.withRunning(id, (*job).failTask) }

// LoseTaskManagers restarts every job whose tasks run, as a node drain does. With Failures.NoSlots, the
// jobs then wait.
func (jm *JobManager) LoseTaskManagers() {
	defer jm.world.lock()()
	for _, j := range jm.jobs {
		if j.tasksRun {
			j.restart(taskManagerLost)
		}
	}
}

// FailJob fails a running job for good, as when its restarts are used up.
func (jm *JobManager) FailJob(id rest.JobID) {
	jm.withRunning(id, func(j *job) { j.fail(taskFailure) })
}

// FinishJob lets a running job reach the end of its input.
func (jm *JobManager) FinishJob(id rest.JobID) {
	jm.withRunning(id, func(j *job) { j.end(v1beta1.StateFinished) })
}

func (jm *JobManager) withRunning(id rest.JobID, act func(*job)) {
	defer jm.world.lock()()
	if j := jm.job(id); j != nil && j.State == v1beta1.StateRunning {
		act(j)
	}
}

func (jm *JobManager) boot() {
	jm.process = process{up: true, jars: map[rest.JarID]*jar{}, ended: map[rest.JobID]bool{}}
	if jm.options.HA {
		for _, entry := range jm.world.ha[jm.options.HAName()] {
			if entry.graph != nil {
				jm.addJob(entry.graph).Recovered = true
			}
		}
	}
}

func (jm *JobManager) exit() {
	for _, j := range jm.jobs {
		if j.Active() {
			j.State = v1beta1.StateSuspended
		}
	}
	jm.process = process{}
}

func (jm *JobManager) step() {
	if !jm.up {
		return
	}
	jm.hasFetched = !jm.lastFetch.IsZero()
	for _, j := range jm.jobs {
		j.fetched = j.fetching
		j.step()
	}
	jm.stepOperations()
	jm.stepMains()

	jm.jobs = slices.DeleteFunc(jm.jobs, func(j *job) bool {
		return !j.Active() && (j.reusesID || jm.world.now.Sub(j.endTime) > jobExpiry)
	})
	if jm.options.Application != nil {
		jm.stepApplication()
	}
}

func (jm *JobManager) job(id rest.JobID) *job {
	for _, j := range jm.jobs {
		if j.Request.JobID == id {
			return j
		}
	}
	return nil
}

func (jm *JobManager) usedSlots() (used int32) {
	for _, j := range jm.jobs {
		if j.tasksRun {
			used += j.Parallelism.slots()
		}
	}
	return used
}

func (jm *JobManager) version() flink.Version { return cmp.Or(jm.options.Version, flink.V2_1) }

func (jm *JobManager) isAdaptive() bool {
	return strings.EqualFold(jm.config.get(keyScheduler), "adaptive")
}

func (jm *JobManager) hasSlotsFor(j *job) bool {
	needed := j.Parallelism.slots()
	if j.isBatch() {
		needed = 1
	}
	return !jm.injected.NoSlots && (jm.options.Slots == 0 || jm.usedSlots()+needed <= jm.options.Slots)
}

// recordResult notes that a job has ended. With HA, Flink deletes the note once it has cleaned up.
func (jm *JobManager) recordResult(id rest.JobID) {
	if !jm.options.HA {
		jm.ended[id] = true
		return
	}
	jm.world.unregister(jm.options.HAName(), id)
	if jm.config.get(keyDeleteResults) == "false" {
		jm.world.results[jm.resultKey(id)] = true
	}
}

func (jm *JobManager) isDuplicate(id rest.JobID) bool {
	j := jm.job(id)
	return j != nil && j.Active() || jm.ended[id] || jm.options.HA && jm.world.results[jm.resultKey(id)]
}

func (jm *JobManager) resultKey(id rest.JobID) resultKey {
	return resultKey{clusterID: jm.options.ClusterID, storagePath: jm.config.get(keyResultPath), job: id}
}

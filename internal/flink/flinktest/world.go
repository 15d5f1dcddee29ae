// Package flinktest provides a fake Flink JobManager. Start at [NewWorld] and [World.Start]. [Contract] is a suite of
// tests that both the fake and real Flink must pass, which keeps the two alike.
//
// The fake has no goroutine and, apart from [JobManager.WithCosts], no wall clock. Jobs progress only in [World.Step],
// so the same calls always give the same result.
//
// It runs the programs of the end-to-end tests: every entry class except [ThrowClass] and [MissingClass]
// is a job that counts, and takes these arguments:
//
//	--limit N           finish at this count
//	--fail              fail a task as soon as it runs
//	--fail-after MS     fail a task after this time
//	--submit-delay MS   wait in main() before submitting the job
//	--set KEY VALUE     override the configuration in main()
//	--stall-while FILE  fail every checkpoint
//	--output DIR        add an operator with state
//
// A job of [LoadClass] has metrics that an autoscaler can act on. It is rescaled in place when Flink would do so, where
// the others are at once. It takes these arguments too:
//
//	--rate N       N records arrive each second
//	--rates FILE   or as many as [World.SetRate] says
//	--cost MS      the time that the counter spends on each
//	--no-lag       the source reports no lag
//	--fail-from P  fail a task if the counter has that parallelism or more
package flinktest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// StepDuration is how far a Step moves the clock.
const StepDuration = time.Second

// World holds what outlives a JobManager: the clock, checkpoint and savepoint storage, HA data and the history of runs.
// It and its JobManagers are safe for concurrent use.
type World struct {
	mu          sync.Mutex
	now         time.Time
	lastID      int
	jobManagers []*JobManager
	runs        []*Run
	files       map[string]*Snapshot
	// ha is keyed by Options.HAName.
	ha map[string][]*haEntry
	// results is the job result store on HA storage.
	results map[resultKey]bool
	// inputs is keyed by the file that would hold their rates.
	inputs map[string]*input
}

// Run records a job from its submission or recovery until it ends or its JobManager dies.
type Run struct {
	ClusterID string
	// Request is what was asked for, with the job ID filled in.
	Request rest.RunRequest
	Name    string
	// JarSHA256 is the hexadecimal digest of the upload; empty for an application.
	JarSHA256 string
	// Recovered means that HA brought the job back and nobody submitted it.
	Recovered bool
	// Held means that the job waits for [JobManager.Release], and so has done nothing yet.
	Held bool
	// Started is false until the job has restored its state, and stays so if that fails.
	Started bool
	// From is the point that the job restored. It is zero if the job started empty.
	From Snapshot
	// Count is the job's state. It starts at From.Count, grows by one in each Step with running
	// tasks, and falls back to the last checkpoint when a task fails.
	Count int64
	// Saved is the newest checkpoint or savepoint that this run completed; zero if none.
	Saved Snapshot
	// State is SUSPENDED once the JobManager has died under the job.
	State v1beta1.FlinkJobState
	// Parallelism is what the job runs with, or is about to.
	Parallelism Parallelism
	// Rescales counts those in place. One without a checkpoint takes the job back to From, or to empty state.
	Rescales, RescalesWithoutCheckpoint int
}

// Active reports whether the job has neither ended nor lost its JobManager.
func (r Run) Active() bool { return !r.State.Terminal() && r.State != v1beta1.StateSuspended }

// Snapshot is a checkpoint or a savepoint.
type Snapshot struct {
	// Path is empty for a checkpoint of a job that has no checkpoint directory.
	Path      string
	Count     int64
	Savepoint bool
	// Native and Drained are what the request for a savepoint asked. They change nothing else.
	Native, Drained bool
	// JobID is the job that wrote it.
	JobID rest.JobID
	// ID is its number, and Written is when it was completed.
	ID      int64
	Written time.Time
	// StoppedJob marks the savepoint of a stop.
	StoppedJob bool

	triggered time.Time
	hasSink   bool
	read      float64
	discarded bool
	// failure is set for a checkpoint that did not complete.
	failure string
}

// NewWorld returns a world whose clock stands at start.
func NewWorld(start time.Time) *World {
	return &World{
		now: start, files: map[string]*Snapshot{}, ha: map[string][]*haEntry{}, results: map[resultKey]bool{},
		inputs: map[string]*input{},
	}
}

// Now returns the time that the JobManagers see.
func (w *World) Now() time.Time {
	defer w.lock()()
	return w.now
}

// Step moves the clock by StepDuration, and advances every job and operation by one stage.
func (w *World) Step() { w.StepBy(StepDuration) }

// StepBy is a Step that takes d, for reaching a deadline or an expiry at once.
func (w *World) StepBy(d time.Duration) {
	defer w.lock()()
	w.now = w.now.Add(d)
	for _, jm := range w.jobManagers {
		jm.step()
	}
}

// Runs returns every run so far, oldest first. A run keeps its index.
func (w *World) Runs() []Run {
	defer w.lock()()
	runs := make([]Run, len(w.runs))
	for i, run := range w.runs {
		runs[i] = *run
	}
	return runs
}

// Stored returns the checkpoint or savepoint at path, if its files exist.
func (w *World) Stored(path string) (Snapshot, bool) {
	defer w.lock()()
	if snapshot := w.files[normalPath(path)]; snapshot != nil {
		return *snapshot, true
	}
	return Snapshot{}, false
}

// AllStored returns every checkpoint and savepoint whose files exist, in the order of their paths.
func (w *World) AllStored() (stored []Snapshot) {
	defer w.lock()()
	for _, path := range slices.Sorted(maps.Keys(w.files)) {
		stored = append(stored, *w.files[path])
	}
	return stored
}

// DeleteStored deletes the files of a checkpoint or a savepoint, without Flink's knowledge.
func (w *World) DeleteStored(path string) {
	defer w.lock()()
	delete(w.files, normalPath(path))
}

// AddSavepoint stores a savepoint that no job of this world wrote.
func (w *World) AddSavepoint(path string, count int64) {
	defer w.lock()()
	path = normalPath(path)
	w.files[path] = &Snapshot{Path: path, Count: count, Savepoint: true, ID: 1, Written: w.now}
}

func (w *World) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

func (w *World) newID() string {
	w.lastID++
	return fmt.Sprintf("f1%030x", w.lastID)
}

func (w *World) discard(snapshot *Snapshot) {
	snapshot.discarded = true
	delete(w.files, snapshot.Path)
}

// normalPath spells a path as Flink reports it.
func normalPath(path string) string {
	return strings.TrimSuffix(strings.Replace(path, "file:///", "file:/", 1), "/")
}

// haEntry is what HA keeps of a job until it ends.
type haEntry struct {
	id rest.JobID
	// graph is nil once it has been dropped.
	graph       *program
	checkpoints *checkpointStore
}

type resultKey struct {
	clusterID, storagePath string
	job                    rest.JobID
}

// HAJob is what the HA ConfigMaps of a cluster say of a job.
type HAJob struct {
	ID rest.JobID
	// HasGraph means that the next JobManager will run the job unasked.
	HasGraph bool
	// HasCheckpoint means that a job with this ID will restore that, whatever path it is given.
	HasCheckpoint bool
}

// HAJobs returns the jobs in a cluster's HA data.
func (w *World) HAJobs(clusterID string) []HAJob {
	defer w.lock()()
	var jobs []HAJob
	for _, entry := range w.ha[clusterID] {
		jobs = append(jobs, HAJob{
			ID: entry.id, HasGraph: entry.graph != nil, HasCheckpoint: entry.checkpoints.latest() != nil,
		})
	}
	return jobs
}

// DeleteHA does what deleting a cluster's HA ConfigMaps does. Files stay, job results among them.
func (w *World) DeleteHA(clusterID string) {
	defer w.lock()()
	delete(w.ha, clusterID)
}

// DeleteHAJob does what deleting the ConfigMap of one job does.
func (w *World) DeleteHAJob(clusterID string, id rest.JobID) {
	defer w.lock()()
	w.unregister(clusterID, id)
}

// DropHAGraphs does what removing the job graphs from the HA ConfigMaps does. Checkpoints stay.
func (w *World) DropHAGraphs(clusterID string) {
	defer w.lock()()
	for _, entry := range w.ha[clusterID] {
		entry.graph = nil
	}
}

// register puts a job into HA data and returns the checkpoints that are there under its ID.
func (w *World) register(clusterID string, p *program) *checkpointStore {
	for _, entry := range w.ha[clusterID] {
		if entry.id == p.request.JobID {
			entry.graph = p
			return entry.checkpoints
		}
	}
	entry := &haEntry{id: p.request.JobID, graph: p, checkpoints: &checkpointStore{}}
	w.ha[clusterID] = append(w.ha[clusterID], entry)
	return entry.checkpoints
}

func (w *World) unregister(clusterID string, id rest.JobID) {
	w.ha[clusterID] = slices.DeleteFunc(w.ha[clusterID], func(entry *haEntry) bool { return entry.id == id })
}

package observe

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// This file asks JobManagers for their jobs. All the workloads of a cluster share one answer, and a workload is
// enqueued when the answer changes for it.

const (
	// PollTimeout is how long a JobManager may take to list its jobs before it counts as not answering.
	PollTimeout = 6 * time.Second
	// maxOverviewAge is how long the number of TaskManagers is reused. To answer, Flink asks every job for its state.
	maxOverviewAge = 2 * time.Second
)

// poll is the last answer of a cluster.
type poll struct {
	answer               lifecycle.FlinkState
	jobManagerInstanceID string
	number               uint64
	ended                time.Time
	took                 time.Duration
	// overviewRead is when the number of TaskManagers in the answer was read.
	overviewRead time.Time
}

// answerOf returns the answer only if it came from the JobManager process that runs now.
func (p poll) answerOf(objects *ClusterObjects) lifecycle.FlinkState {
	if p.jobManagerInstanceID != objects.JobManagerInstanceID {
		return lifecycle.FlinkState{}
	}
	return p.answer
}

// LastPoll returns the last answer of the current JobManager. If that is too old, it polls again in the background.
func (o *Observer) LastPoll(scope *Scope, objects *ClusterObjects, maxAge time.Duration) (answer lifecycle.FlinkState) {
	if !objects.JobManagerRuns() {
		return answer
	}
	start := false
	o.with(scope.ClusterName(), func(entry *clusterEntry) {
		answer = entry.poll.answerOf(objects)
		if answer.Answers() {
			maxAge = max(maxAge, entry.poll.took) // A JobManager that is slow spends at most half its time on polls.
		}
		due := o.Now().Sub(entry.poll.ended) >= maxAge
		if answer.Poll == lifecycle.NotPolled {
			// A FlinkDeployment makes its first poll in a live read.
			due = scope.Kind == workload.SessionJob
		}
		if due && !entry.polling {
			entry.polling = true
			start = true
		}
	})
	if start {
		o.Go(func() { o.pollInBackground(scope.ClusterName(), objects) })
	}
	return answer
}

// SawTasksRun reports whether all tasks of the workload's job ran at the last poll.
func (o *Observer) SawTasksRun(scope *Scope) bool {
	if scope.Cluster == nil {
		return false
	}
	job := scope.JobIn(o.entry(scope.ClusterName()).poll.answer)
	return job != nil && job.AllTasksRun()
}

// pollInBackground counts a panic as a failed poll, so that no workload goes on showing the answer before it.
func (o *Observer) pollInBackground(cluster types.NamespacedName, objects *ClusterObjects) {
	panicked := true
	defer o.with(cluster, func(entry *clusterEntry) {
		entry.polling = false
		if panicked {
			entry.poll = poll{
				answer:               lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: panics.ErrRecovered.Error()},
				jobManagerInstanceID: objects.JobManagerInstanceID,
				number:               entry.poll.number,
				ended:                o.Now().Add(task.FirstDelayAfterPanic),
			}
		}
	})
	o.pollNow(o.Context, cluster, objects)
	panicked = false
}

// pollNow asks the JobManager, and shares the answer.
func (o *Observer) pollNow(
	ctx context.Context, cluster types.NamespacedName, objects *ClusterObjects,
) lifecycle.FlinkState {
	next := o.query(ctx, objects, o.entry(cluster).poll)
	var before lifecycle.FlinkState
	newest := false
	o.with(cluster, func(entry *clusterEntry) {
		newest = next.number > entry.poll.number
		if newest {
			before = entry.poll.answerOf(objects)
			entry.poll = next
		}
	})
	if newest {
		o.enqueueAffected(ctx, cluster, before, next.answer)
	}
	return next.answer
}

// query always lists the jobs. It takes the JobManager's configuration from the last poll, since that never changes,
// and also a recent number of TaskManagers.
func (o *Observer) query(ctx context.Context, objects *ClusterObjects, last poll) poll {
	ctx, cancel := context.WithTimeout(ctx, PollTimeout)
	defer cancel()
	jobManager := objects.RESTClient(o.Flink)
	started := o.Now()
	known := last.answerOf(objects)
	answer := lifecycle.FlinkState{Poll: lifecycle.PollSucceeded, Config: known.Config, TaskManagers: known.TaskManagers}
	next := poll{
		jobManagerInstanceID: objects.JobManagerInstanceID,
		number:               o.pollsStarted.Add(1),
		overviewRead:         last.overviewRead,
	}

	var err error
	if !known.Answers() || known.TaskManagers == 0 || started.Sub(last.overviewRead) >= maxOverviewAge {
		var overview rest.Overview
		overview, err = jobManager.Overview(ctx)
		answer.TaskManagers = int(overview.TaskManagers)
		next.overviewRead = started
	}
	if err == nil && answer.Config.Version == "" {
		answer.Config, err = jobManager.Config(ctx)
	}
	if err == nil {
		answer.Jobs, err = jobManager.Jobs(ctx)
	}
	if err != nil {
		answer.Poll = lifecycle.PollFailed
		answer.Error = objects.address() + ": " + rest.Cause(err) + objects.hintFor(err)
	}
	next.answer = answer
	next.ended = o.Now()
	next.took = next.ended.Sub(started)
	return next
}

// enqueueAffected enqueues the cluster and those of its session jobs for which the answer has changed.
func (o *Observer) enqueueAffected(
	ctx context.Context, cluster types.NamespacedName, before, after lifecycle.FlinkState,
) {
	affectsAll := before.Poll != after.Poll
	changed := changedJobs(before.Jobs, after.Jobs)
	if !affectsAll && changed == nil && before.TaskManagers == after.TaskManagers {
		return
	}
	o.Enqueue(task.ControllerName(v1beta1.KindDeployment), cluster)
	jobs, _ := kube.SessionJobsOn(ctx, o.Client, cluster) // The cache fails only when the process is ending.
	for _, job := range jobs {
		prefix := workload.JobIDPrefix(&job.ObjectMeta)
		isItsJob := func(id string) bool { return id == job.Status.JobStatus.JobID || strings.HasPrefix(id, prefix) }
		if affectsAll || slices.ContainsFunc(changed, isItsJob) {
			o.Enqueue(task.ControllerName(v1beta1.KindSessionJob), client.ObjectKeyFromObject(job))
		}
	}
}

// changedJobs returns the IDs of the jobs that came, went or changed.
func changedJobs(before, after []rest.Job) (ids []string) {
	known := make(map[rest.JobID]rest.Job, len(before))
	for _, job := range before {
		known[job.ID] = job
	}
	for _, job := range after {
		was := known[job.ID]
		if was.State != job.State || was.Tasks != job.Tasks || !was.TasksChanged.Equal(job.TasksChanged) {
			ids = append(ids, string(job.ID))
		}
		delete(known, job.ID)
	}
	for id := range known {
		ids = append(ids, string(id))
	}
	return ids
}

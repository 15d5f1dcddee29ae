package reconcile

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// pollTimeout is how long a JobManager may take to list its jobs before it counts as not answering.
const pollTimeout = 6 * time.Second

// poll is the last answer of a cluster.
type poll struct {
	lifecycle.FlinkState
	incarnation string
	number      uint64
	ended       time.Time
	underWay    bool
}

func (e *engine) withPoll(cluster types.NamespacedName, use func(*poll)) {
	e.withCluster(cluster, func(cluster *shared) { use(&cluster.poll) })
}

func (e *engine) lastPoll(cluster types.NamespacedName) (answer lifecycle.FlinkState) {
	e.withPoll(cluster, func(last *poll) { answer = last.FlinkState })
	return answer
}

// polled returns the last answer of the present JobManager, and asks again in the background if that is old.
func (e *engine) polled(s *subject, seen *sight, maxAge time.Duration) (answer lifecycle.FlinkState) {
	if seen.JobManagerInstanceID == "" {
		return answer
	}
	cluster, due := s.clusterKey(), false
	e.withPoll(cluster, func(last *poll) {
		if last.incarnation == seen.JobManagerInstanceID {
			answer = last.FlinkState
		}
		stale := answer.Poll != lifecycle.NotPolled && e.now().Sub(last.ended) >= maxAge || answer.Poll == lifecycle.NotPolled && s.Kind == workload.SessionJob
		if due = stale && !last.underWay; due {
			last.underWay = true
		}
	})
	if due {
		e.pollInBackground(cluster, seen)
	}
	return answer
}

// ask polls a JobManager now, shares the answer, and wakes the resources that it is news to.
func (e *engine) ask(ctx context.Context, cluster types.NamespacedName, seen *sight) lifecycle.FlinkState {
	var number uint64
	var before, answer lifecycle.FlinkState
	e.withPoll(cluster, func(last *poll) {
		e.clusters.pollsBegun++
		if number = e.clusters.pollsBegun; last.incarnation == seen.JobManagerInstanceID {
			answer.Config = last.Config
		}
	})
	answer = e.query(ctx, seen, answer.Config)
	newest := false
	e.withPoll(cluster, func(last *poll) {
		if newest = number > last.number; newest {
			if last.incarnation == seen.JobManagerInstanceID {
				before = last.FlinkState
			}
			*last = poll{answer, seen.JobManagerInstanceID, number, e.now(), last.underWay}
		}
	})
	if newest {
		e.wakeFor(ctx, cluster, before, answer)
	}
	return answer
}

func (e *engine) query(ctx context.Context, seen *sight, known rest.Config) lifecycle.FlinkState {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	flink, answer := e.flinkAt(seen), lifecycle.FlinkState{Poll: lifecycle.PollSucceeded, Config: known}
	overview, err := flink.Overview(ctx)
	if err == nil && known.Version == "" {
		answer.Config, err = flink.Config(ctx)
	}
	if err == nil {
		answer.Jobs, err = flink.Jobs(ctx)
	}
	answer.TaskManagers = int(overview.TaskManagers)
	if err != nil {
		answer.Poll = lifecycle.PollFailed
		answer.Error = seen.address + ": " + rest.Cause(err)
	}
	return answer
}

func (e *engine) flinkAt(seen *sight) *rest.Client { return rest.New("http://"+seen.address, e.flink) }

func (e *engine) wakeFor(ctx context.Context, cluster types.NamespacedName, before, after lifecycle.FlinkState) {
	everything := before.Poll == lifecycle.NotPolled || before.Answers() != after.Answers()
	changed := changedJobs(before.Jobs, after.Jobs)
	if !everything && changed == nil && before.TaskManagers == after.TaskManagers {
		return
	}
	e.wake(resourceID{v1beta1.KindDeployment, cluster})
	var jobs v1beta1.FlinkSessionJobList
	if e.client.List(ctx, &jobs, admission.OnCluster(cluster), client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for _, job := range jobs.Items {
		tag := workload.JobIDPrefix(&job.ObjectMeta)
		if everything || slices.ContainsFunc(changed, func(id string) bool { return id == job.Status.JobStatus.JobID || strings.HasPrefix(id, tag) }) {
			e.wake(resourceID{v1beta1.KindSessionJob, client.ObjectKeyFromObject(&job)})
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
		if was := known[job.ID]; was.State != job.State || was.Tasks != job.Tasks || !was.TasksChanged.Equal(job.TasksChanged) {
			ids = append(ids, string(job.ID))
		}
		delete(known, job.ID)
	}
	for id := range known {
		ids = append(ids, string(id))
	}
	return ids
}

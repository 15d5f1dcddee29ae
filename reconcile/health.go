package reconcile

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/health"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// These name the health controllers. They also stand for a kind in the ID of a health pass, which has an errand of
// its own.
const kindHealth, kindSessionJobHealth = "health", "flinksessionjob-health"

// firstReadingAfter is how long after its start a job is first sampled.
const firstReadingAfter = 10 * time.Second

// healthTargets are the kinds that the health controllers read.
var healthTargets = map[string]string{kindHealth: v1beta1.KindDeployment, kindSessionJobHealth: v1beta1.KindSessionJob}

func (e *engine) addHealthControllers(mgr manager.Manager, queues *queues) error {
	var failures []error
	for name, kind := range healthTargets {
		controller := builder.ControllerManagedBy(mgr).Named(name).For(v1beta1.New(kind)).WatchesRawSource(queues.source(name))
		failures = append(failures, controller.Complete(reconcilerOf(name, e.healthPass)))
	}
	return errors.Join(failures...)
}

// healthMemory holds the readings of one run.
type healthMemory struct {
	run runKey
	// asked is when the last reading was begun.
	asked time.Time
	// last is the newest reading, or nil. It is new until it has reached the status.
	last  *health.Sample
	isNew bool
}

// runKey tells runs apart. One that was taken over has no ID, and one that was restored from HA data keeps its job ID.
type runKey struct{ id, jobID string }

// healthPass reads a running job's checkpoints, slowly: for failing checkpoints, an application's state-size, and the
// opt-in health check.
func (e *engine) healthPass(ctx context.Context, id resourceID) (time.Duration, error) {
	s, err := e.load(ctx, e.client, resourceID{healthTargets[id.kind], id.NamespacedName})
	if apierrors.IsNotFound(err) || err == nil && !health.ShouldSample(s.Workload) {
		e.forget(id)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	work, run := e.errands.of(id, s.Meta.UID), runKey{s.Run().ID, s.Run().JobID}
	var memory healthMemory
	var busy bool
	work.update(func() {
		busy = work.running != lifecycle.ActionNone
		if !busy && work.health.run != run {
			// A job that has just started has nothing to tell, and its JobManager may be busy starting others.
			work.health = healthMemory{run: run, asked: e.now().Add(firstReadingAfter - health.MinInterval)}
		}
		memory = work.health
	})
	if busy {
		return 0, nil
	}
	if memory.isNew && e.now().Sub(memory.last.Time) <= inspectionLife {
		if err := e.report(ctx, s, work, health.Assess(s.Workload, memory.last)); err != nil {
			return cacheLag, ignoreStale(err)
		}
		work.update(func() { work.health.isNew = false })
	}
	if wait := memory.asked.Add(health.Interval(s.Workload, memory.last)).Sub(e.now()); wait > 0 {
		return wait, nil
	}
	seen, err := lookAtPods(ctx, e.client, s)
	if err != nil {
		return 0, err
	}
	if seen.JobManagerInstanceID == "" {
		return health.MinInterval, nil
	}
	work.update(func() { work.health.asked = e.now() })
	e.start(id, work, lifecycle.ActionReadLive, 0, func(ctx context.Context) func() {
		found := e.readSample(ctx, s, seen, memory.last)
		return func() {
			if found != nil {
				work.health.last, work.health.isNew = found, true
			}
		}
	})
	return 0, nil
}

// readSample returns nil if Flink does not answer, which the lifecycle reports. Last is the reading before, or nil.
func (e *engine) readSample(ctx context.Context, s *subject, seen *sight, last *health.Sample) *health.Sample {
	ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
	defer cancel()
	jobManager, job := e.flinkAt(seen), rest.JobID(s.Run().JobID)
	found := &health.Sample{}
	var err error
	if last != nil {
		found.Config = last.Config // It is fixed for the life of a job.
	} else if found.Config, err = jobManager.CheckpointConfig(ctx, job); err != nil {
		return nil
	}
	if found.Checkpoints, err = jobManager.Checkpoints(ctx, job); err != nil {
		return nil
	}
	if row := s.jobIn(e.lastPoll(s.clusterKey())); row != nil && row.AllTasksRun() {
		found.CountUnlistedFailures(last, s.Run().TasksChanged)
	}
	if s.Stateful() && found.CheckpointsFail() {
		found.LoggedCause = checkpointFailureInLog(e.podLog(ctx, seen.managers[0], flink.MainContainer, false), job)
	}
	if health.CheckEnabled(s.Workload) {
		if restarts, known, _ := jobManager.Restarts(ctx, job); known {
			found.Restarts = &restarts
		}
	}
	found.Time = e.now()
	return found
}

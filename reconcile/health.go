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
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// These name the health controllers. They also stand for a kind in the ID of a health pass, which has an errand of
// its own.
const kindHealth, kindSessionJobHealth = "health", "flinksessionjob-health"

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
	last  *vitals
	isNew bool
}

// runKey tells runs apart. One that was taken over has no ID, and one that was restored from HA data keeps its job ID.
type runKey struct{ id, jobID string }

// healthPass reads a running job's checkpoints, slowly: for failing checkpoints, an application's state-size, and the
// opt-in health check.
func (e *engine) healthPass(ctx context.Context, id resourceID) (time.Duration, error) {
	s, err := e.load(ctx, e.client, resourceID{healthTargets[id.kind], id.NamespacedName})
	if apierrors.IsNotFound(err) || err == nil && !watched(s.Resource) {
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
		busy = work.running != lifecycle.NoAction
		if !busy && work.health.run != run {
			// A job that has just started has nothing to tell, and its JobManager may be busy starting others.
			work.health = healthMemory{run: run, asked: e.now().Add(firstReadingAfter - checkedPace)}
		}
		memory = work.health
	})
	if busy {
		return 0, nil
	}
	if memory.isNew && e.now().Sub(memory.last.time) <= inspectionLife {
		if err := e.report(ctx, s, work, assess(s.Resource, *memory.last)); err != nil {
			return cacheLag, ignoreStale(err)
		}
		work.update(func() { work.health.isNew = false })
	}
	if wait := memory.asked.Add(healthPace(s.Resource, memory.last)).Sub(e.now()); wait > 0 {
		return wait, nil
	}
	seen, err := lookAtPods(ctx, e.client, s)
	if err != nil {
		return 0, err
	}
	if seen.Incarnation == "" {
		return checkedPace, nil
	}
	work.update(func() { work.health.asked = e.now() })
	e.start(id, work, lifecycle.Inspect, 0, func(ctx context.Context) func() {
		found := e.readVitals(ctx, s, seen, memory.last)
		return func() {
			if found != nil {
				work.health.last, work.health.isNew = found, true
			}
		}
	})
	return 0, nil
}

// readVitals returns nil if Flink does not answer, which the lifecycle reports. Last is the reading before, or nil.
func (e *engine) readVitals(ctx context.Context, s *subject, seen *sight, last *vitals) *vitals {
	ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
	defer cancel()
	jobManager, job := e.flinkAt(seen), rest.JobID(s.Run().JobID)
	found := &vitals{tasksChanged: s.Run().TasksChanged}
	var err error
	if last != nil {
		found.config = last.config // It is fixed for the life of a job.
	} else if found.config, err = jobManager.CheckpointConfig(ctx, job); err != nil {
		return nil
	}
	if found.checkpoints, err = jobManager.Checkpoints(ctx, job); err != nil {
		return nil
	}
	if row := s.jobIn(e.lastPoll(s.clusterKey())); row != nil && row.AllTasksRun() {
		found.countUnlistedFailures(last)
	}
	if s.Stateful() && found.checkpointsFail() {
		found.loggedCause = checkpointFailureInLog(e.podLog(ctx, seen.managers[0], flink.MainContainer, false), job)
	}
	if checksHealth(s.Resource) {
		found.restarts, found.restartsKnown, _ = jobManager.Restarts(ctx, job)
	}
	found.time = e.now()
	return found
}

// Package health is the controller that samples running jobs, slowly. Package reconcile/health decides what a sample
// means: checkpoints that keep failing, an application's state size, and the opt-in health check.
package health

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/health"
	"github.com/sluice-operator/sluice/reconcile/monitor"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// firstSampleAfter is how long a new run is left alone. It has nothing to show yet, and its JobManager may be busy
// starting other jobs.
const firstSampleAfter = 10 * time.Second

var controllerNames = map[string]string{
	v1beta1.KindDeployment: "health",
	v1beta1.KindSessionJob: "flinksessionjob-health",
}

// reconciler samples the jobs of the FlinkDeployments or of the FlinkSessionJobs.
type reconciler struct {
	controller.Shared
	kind  string
	tasks task.Runner[*health.Sample, memory]
}

// memory holds the samples of one run.
type memory struct {
	run observe.RunKey
	// lastTry is when the last read began.
	lastTry time.Time
	last    *health.Sample
	// unwritten is the read of the last sample, until that has reached the status.
	unwritten *task.Read[*health.Sample]
	// checkpoints is what the metrics say of the run.
	checkpoints monitor.Checkpoints
}

// New returns the controller of a kind, which is v1beta1.KindDeployment or v1beta1.KindSessionJob.
func New(shared controller.Shared, kind string) controller.Controller[controller.Request] {
	r := &reconciler{
		Shared: shared,
		kind:   kind,
		tasks:  task.Runner[*health.Sample, memory]{Process: shared.Process, Controller: controllerNames[kind]},
	}
	return controller.Controller[controller.Request]{
		Name:      r.tasks.Controller,
		Kind:      kind,
		Watches:   []controller.Watch[controller.Request]{{Object: v1beta1.New(r.kind), Requests: controller.Itself}},
		Reconcile: r.Reconcile,
		Drop:      r.tasks.Drop,
	}
}

// Reconcile writes the sample that has just been read, and starts the next read when that is due.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	scope, err := r.Observer.LoadScope(ctx, r.Client, kube.ID{Kind: r.kind, NamespacedName: request.NamespacedName})
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return 0, err
	}
	if gone || !health.ShouldSample(scope.Workload) {
		r.tasks.Forget(request.NamespacedName)
		if !gone {
			r.Metrics.SetCheckpoints(scope.ID, scope.Meta.UID, monitor.Checkpoints{})
		}
		return 0, nil
	}
	t := r.tasks.Task(request.NamespacedName, scope.Meta.UID)
	if t.Running != nil {
		return 0, nil
	}
	m := &t.Memory
	// The workload's own controller reports a JobManager that does not answer, so a failed read is only dropped.
	if read := t.TakeRead(); read != nil && read.Err == nil {
		m.last = read.Value
		m.unwritten = read
		m.checkpoints = monitor.Checkpoints{
			Interval: m.last.Config.Interval,
			Last:     m.last.LastCheckpoint(m.checkpoints.Last, scope.Run().Time.Time),
			Failed:   m.last.Checkpoints.Failed,
		}
	}
	if m.run != scope.RunKey() {
		*m = memory{run: scope.RunKey(), lastTry: r.Now().Add(firstSampleAfter - health.MinInterval)}
	}
	r.Metrics.SetCheckpoints(scope.ID, scope.Meta.UID, m.checkpoints)

	if m.unwritten != nil && !m.unwritten.TooOld(r.Now()) {
		decision := health.Assess(scope.Workload, m.last)
		if err := r.Status.PatchWorkload(ctx, scope, decision.Status, decision.Event); err != nil {
			return controller.CacheLag, kube.IgnoreStale(err)
		}
		m.unwritten = nil
	}

	if wait := m.lastTry.Add(health.Interval(scope.Workload, m.last)).Sub(r.Now()); wait > 0 {
		return wait, nil
	}
	objects, err := observe.GetPods(ctx, r.Client, scope)
	if err != nil {
		return 0, err
	}
	if !objects.JobManagerRuns() {
		return health.MinInterval, nil
	}
	m.lastTry = r.Now()
	last := m.last
	return t.StartRead(func(ctx context.Context) (*health.Sample, error) {
		return r.sample(ctx, scope, objects, last)
	}), nil
}

// sample asks Flink about the job. The last sample may be nil.
func (r *reconciler) sample(
	ctx context.Context, scope *observe.Scope, objects *observe.ClusterObjects, last *health.Sample,
) (sample *health.Sample, err error) {
	jobManager := objects.RESTClient(r.Flink)
	job := rest.JobID(scope.Run().JobID)
	sample = &health.Sample{}
	if last != nil {
		sample.Config = last.Config // It is fixed for the life of a job.
	} else {
		sample.Config, err = jobManager.CheckpointConfig(ctx, job)
	}
	if err == nil {
		sample.Checkpoints, err = jobManager.Checkpoints(ctx, job)
	}
	if err != nil {
		return nil, err
	}
	if r.Observer.SawTasksRun(scope) {
		sample.CountUnlistedFailures(last, scope.Run().TasksChanged)
	}
	if scope.Stateful() && sample.CheckpointsFail() {
		sample.LoggedCause = r.Observer.CheckpointFailure(ctx, objects, job)
	}
	if health.CheckEnabled(scope.Workload) {
		if restarts, known, _ := jobManager.Restarts(ctx, job); known {
			sample.Restarts = &restarts
		}
	}
	sample.Time = r.Now()
	return sample, nil
}

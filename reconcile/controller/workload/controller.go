// Package workload is the controller of FlinkDeployments and of FlinkSessionJobs. Each kind has a controller of
// its own, and both run the same code.
//
// Begin with Reconcile. It observes (observe.go), has package lifecycle decide, writes the status, and has package
// action carry out the decision in the background. What differs for a session job is in lifecycle/sessionjob.go.
package workload

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/action"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/takeover"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// PollInterval is how often a cluster is polled while nothing changes.
const PollInterval = 3 * time.Second

// reconciler reconciles the FlinkDeployments or the FlinkSessionJobs.
type reconciler struct {
	controller.Shared
	kind  string
	tasks task.Runner[*observe.Result, memory]
	// liveReads are shared by the workloads that have the same cluster.
	liveReads      task.Batcher[types.NamespacedName, observe.LiveRequest, *observe.Result]
	submissions    submissionQueues
	otherOperators takeover.Watches
}

type workloadTask = task.Task[*observe.Result, memory]

// New returns the controller of a kind, which is v1beta1.KindDeployment or v1beta1.KindSessionJob.
func New(shared controller.Shared, kind string) controller.Controller[controller.Request] {
	r := &reconciler{
		Shared: shared,
		kind:   kind,
		tasks: task.Runner[*observe.Result, memory]{
			Process:      shared.Process,
			Controller:   task.ControllerName(kind),
			FirstRetry:   100 * time.Millisecond,
			LongestRetry: 6400 * time.Millisecond,
		},
		liveReads: task.Batcher[types.NamespacedName, observe.LiveRequest, *observe.Result]{
			Process: shared.Process,
			Limiter: shared.Limiter,
			Read:    shared.Observer.ReadLive,
		},
		submissions: newSubmissionQueues(shared),
	}
	return controller.Controller[controller.Request]{
		Name:      r.tasks.Controller,
		Kind:      kind,
		Watches:   r.watches(),
		Reconcile: r.Reconcile,
		Drop:      r.drop,
		Parallel:  true,
	}
}

func (r *reconciler) watches() []controller.Watch[controller.Request] {
	if r.kind == v1beta1.KindSessionJob {
		return []controller.Watch[controller.Request]{
			{Object: &v1beta1.FlinkSessionJob{}, Requests: controller.Itself},
			{Object: &v1beta1.FlinkDeployment{}, Requests: r.jobsOn},
		}
	}
	watches := []controller.Watch[controller.Request]{
		{Object: &v1beta1.FlinkDeployment{}, Requests: controller.Itself},
		{Object: &appsv1.Deployment{}, Requests: controller.ItsCluster},
		{Object: &corev1.Pod{}, Requests: controller.ItsCluster},
	}
	for _, kind := range observe.MetadataKinds {
		watches = append(watches, controller.Watch[controller.Request]{
			Object:   kube.Metadata(kind),
			Requests: controller.ItsCluster,
			// Flink renews its leases in ConfigMaps every few seconds.
			IgnoreUpdates: true,
		})
	}
	return watches
}

func (r *reconciler) jobsOn(ctx context.Context, cluster client.Object) (requests []controller.Request) {
	jobs, _ := kube.SessionJobsOn(ctx, r.Client, client.ObjectKeyFromObject(cluster)) // It fails only at shutdown.
	for _, job := range jobs {
		requests = append(requests, controller.Itself(ctx, job)...)
	}
	return requests
}

// Reconcile takes at most one step for a workload.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	scope, err := r.Observer.LoadScope(ctx, r.Client, kube.ID{Kind: r.kind, NamespacedName: request.NamespacedName})
	if apierrors.IsNotFound(err) {
		r.forget(request.NamespacedName)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if proceed, err := r.ensureFinalizer(ctx, scope); !proceed {
		return 0, err
	}

	if scope.Kind == workload.SessionCluster || scope.ManagedByOtherOperator() {
		r.Metrics.Forget(scope.ID)
	} else {
		r.Metrics.Track(scope.ID, scope.Meta.UID, scope.Autoscaled())
	}
	if scope.Autoscaled() || scope.Status.Autoscaler != nil {
		r.Enqueue(controller.AutoscalerName(r.kind), request.NamespacedName)
	}

	t := r.tasks.Task(request.NamespacedName, scope.Meta.UID)
	if last := t.Panicked(scope.Meta.Generation); last != nil {
		r.submissions.leave(request.NamespacedName)
		if scope.ManagedByOtherOperator() {
			return last.Wait, nil
		}
		return last.Wait, r.Status.PatchPanic(ctx, scope.Object, last.Action)
	}
	randomID := r.RandomID()
	read := t.TakeRead()
	if read != nil {
		defer read.Permit.Release()
	}
	observed, wait, err := r.observe(ctx, scope, t, read)
	if observed == nil {
		return wait, err
	}
	r.reportExceptions(observed, &t.Memory)

	decision := lifecycle.Decide(lifecycle.Observation{
		Workload:    observed.Scope.Workload,
		Now:         r.Now(),
		RandomID:    randomID,
		MayTakeOver: slices.Contains(r.TakeoverNamespaces, request.Namespace),
		StandBack:   r.standBack(scope),
		Observed:    observed.State,
		Actions: lifecycle.ActionState{
			Running:        t.Running != nil,
			LastResult:     t.Memory.lastResult,
			UnusedJar:      t.Memory.unusedJar,
			JobManagerBusy: r.submissions.mustWait(observed.Scope),
			LastLiveRead:   t.Memory.lastLiveRead,
		},
	})
	r.submissions.follow(observed.Scope, decision.Action, t.Running != nil || t.Memory.unusedJar != nil)
	if decision.Action == lifecycle.ActionReadLive {
		return r.startLiveRead(t, scope), nil
	}
	return r.carryOut(ctx, t, observed, decision)
}

func (r *reconciler) forget(name types.NamespacedName) {
	r.tasks.Forget(name)
	r.Metrics.Forget(kube.ID{Kind: r.kind, NamespacedName: name})
	r.submissions.leave(name)
	if apierrors.IsNotFound(r.Client.Get(r.Context, name, v1beta1.New(r.kind))) {
		r.otherOperators.Forget(name)
	}
	if r.kind == v1beta1.KindDeployment {
		r.Observer.Forget(name)
	}
}

func (r *reconciler) drop(name types.NamespacedName) bool {
	done := r.tasks.Drop(name)
	if done {
		r.forget(name)
	}
	return done
}

// carryOut stores the decision's status, and starts its action only if the decision saw the newest version of the
// resource. The write proves that. Without a write, one read does.
func (r *reconciler) carryOut(
	ctx context.Context, t *workloadTask, observed *observe.Result, decision lifecycle.Decision,
) (time.Duration, error) {
	scope := observed.Scope
	if event := decision.Event; decision.Status == nil && event != nil && *event != t.Memory.lastEvent {
		t.Memory.lastEvent = *event
		r.Status.Warn(ctx, scope.Object, *event)
	} else if decision.Status != nil {
		t.Memory.lastEvent = conditions.Explanation{}
	}
	acts := decision.Action != lifecycle.ActionNone && decision.Action != lifecycle.ActionQueue
	err := r.Status.PatchWorkload(ctx, scope, decision.Status, decision.Event)
	written := scope.Object.GetResourceVersion() != scope.Meta.ResourceVersion
	if err == nil && acts && !written {
		err = kube.CheckUnchanged(ctx, r.Live, scope.ID, scope.Meta.ResourceVersion)
	}
	if written || kube.IsStale(err) {
		t.Memory.outdatedVersion = scope.Meta.ResourceVersion
	}
	if err != nil {
		return 0, kube.IgnoreStale(err)
	}
	if firstShowsRunning(scope.Run(), decision.Status) {
		r.RemoveRecoverAnnotation(ctx, scope.Object)
	}
	if observed.State.Live != nil {
		t.Memory.update(observed, decision, r.Now())
	}
	if acts {
		r.startAction(t, observed, decision)
	}

	// The reconciles of a session cluster poll Flink for its jobs too. If another operator runs that cluster, each job
	// has to ask for the polls itself.
	polls := r.kind == v1beta1.KindDeployment || scope.Cluster != nil && scope.Cluster.ManagedByOtherOperator()
	if polls && observed.State.Cluster.HasObjects {
		return lifecycle.Sooner(decision.RequeueAfter, PollInterval), nil
	}
	return decision.RequeueAfter, nil
}

// firstShowsRunning reports whether a new status is the first to show the stored run as running. Either may be nil.
func firstShowsRunning(stored *v1beta1.Run, status *v1beta1.FlinkDeploymentStatus) bool {
	return stored != nil && !stored.WasRunning && status != nil && status.Sluice.Run != nil && status.Sluice.Run.WasRunning
}

func (r *reconciler) startAction(t *workloadTask, observed *observe.Result, decision lifecycle.Decision) {
	if decision.Action == lifecycle.ActionSubmit {
		t.Memory.unusedJar = nil // A jar serves one run request, so that a delayed request cannot start a second job.
	}
	noOtherJarAt := t.Memory.noOtherJarAt
	t.Memory.noOtherJarAt = "" // It stays so if the action panics.
	t.StartAction(decision.Action, observed.Scope.Meta.Generation, func(ctx context.Context) func(*memory) {
		outcome := action.Execute(ctx, r.Observer, observed, decision)
		return func(m *memory) {
			m.lastResult = outcome.Result
			m.unusedJar = cmp.Or(outcome.Uploaded, m.unusedJar)
			if !outcome.JarsUncertain {
				m.noOtherJarAt = noOtherJarAt
			}
		}
	})
}

// Package storage is the controller that runs the toolbox for a job. Package reconcile/storage decides what for: a
// question of the job's own controller, the link to the job's state, or the removal of leftovers.
//
// A resource has at most one toolbox pod, under a fixed name. Begin with Reconcile. pod.go creates the pod.
package storage

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/storage"
	"github.com/sluice-operator/sluice/reconcile/task"
)

const (
	// A task that has to be repeated waits from firstRetry up to longestRetry.
	firstRetry   = 2 * time.Second
	longestRetry = 5 * time.Minute
	// pendingInterval is how often Sluice asks why a pod has not started.
	pendingInterval = 3 * time.Second
)

// reconciler runs the toolbox for the FlinkDeployments or for the FlinkSessionJobs. It has one worker.
type reconciler struct {
	controller.Shared
	kind     string
	memories map[types.NamespacedName]*memory
	// backgroundPods spreads out the pods that no job waits for, as when Sluice first links a whole fleet.
	backgroundPods *rate.Limiter
	waiting        waitingJobs
}

// memory spaces out the tries of one task. None of it is needed after a restart.
type memory struct {
	taskID    string
	tries     int32
	notBefore time.Time
	// endedPod is the last pod whose end has been recorded.
	endedPod types.UID
	// lastEvent keeps a warning from being repeated.
	lastEvent conditions.Explanation
}

// New returns the controller of a kind, which is v1beta1.KindDeployment or v1beta1.KindSessionJob.
func New(shared controller.Shared, kind string) controller.Controller[controller.Request] {
	r := &reconciler{
		Shared:         shared,
		kind:           kind,
		memories:       map[types.NamespacedName]*memory{},
		backgroundPods: rate.NewLimiter(rate.Every(time.Second), 8),
		waiting:        waitingJobs{byCluster: map[types.NamespacedName][]string{}},
	}
	watches := []controller.Watch[controller.Request]{
		{Object: v1beta1.New(kind), Requests: controller.Itself},
		{Object: &corev1.Pod{}, Requests: r.ownerAndNextOf},
	}
	if kind == v1beta1.KindDeployment {
		watches = append(watches, controller.Watch[controller.Request]{
			Object: kube.Metadata(kube.ConfigMap), Requests: controller.ItsCluster, IgnoreUpdates: true,
		})
	}
	return controller.Controller[controller.Request]{
		Name:      task.ControllerName(kind) + "-storage",
		Watches:   watches,
		Reconcile: r.Reconcile,
	}
}

// ownerAndNextOf returns the owner of a toolbox pod, and a job that may be able to start one once this pod is gone.
func (r *reconciler) ownerAndNextOf(_ context.Context, pod client.Object) []controller.Request {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != r.kind {
		return nil
	}
	beside := func(name string) types.NamespacedName {
		return types.NamespacedName{Namespace: pod.GetNamespace(), Name: name}
	}
	requests := []controller.Request{{NamespacedName: beside(owner.Name)}}
	if next := r.waiting.takeFirst(beside(pod.GetLabels()[flink.LabelApp])); next != "" {
		requests = append(requests, controller.Request{NamespacedName: beside(next)})
	}
	return requests
}

// Reconcile takes the resource's toolbox pod one step toward answering the task that is due.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	scope, err := r.Observer.LoadScope(ctx, r.Client, kube.ID{Kind: r.kind, NamespacedName: request.NamespacedName})
	if apierrors.IsNotFound(err) {
		delete(r.memories, request.NamespacedName)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	wait, err := r.reconcile(ctx, scope)
	if kube.IsStale(err) {
		return controller.CacheLag, nil
	}
	return wait, err
}

func (r *reconciler) reconcile(ctx context.Context, scope *observe.Scope) (time.Duration, error) {
	if storage.MayAct(scope.Workload) {
		if err := r.updateStartRequest(ctx, scope); err != nil {
			return 0, err
		}
		r.warn(ctx, scope, storage.RemovalRefusal(scope.Workload))
	}
	due := storage.NextTask(scope.Workload)
	pod, err := r.getPod(ctx, scope)
	switch {
	case err != nil:
		return 0, err
	case pod != nil && pod.DeletionTimestamp != nil:
		return 0, nil
	case pod != nil && (due == nil || pod.Annotations[annotationTask] != due.ID):
		return 0, kube.Delete(ctx, r.Client, pod)
	case due == nil:
		return 0, nil
	}

	m := r.memoryOf(scope)
	if m.taskID != due.ID {
		*m = memory{taskID: due.ID, lastEvent: m.lastEvent}
	}
	// The spec of a session cluster has been checked only once the cluster is deployed.
	if scope.Kind == workload.SessionJob && scope.SessionCluster.Phase != lifecycle.SessionClusterRunning {
		return pendingInterval, nil
	}
	if pod == nil {
		return r.startPod(ctx, scope, due, m)
	}
	return r.followPod(ctx, scope, due, m, pod)
}

// followPod records the pod's answer and deletes the pod, or says why it has none. It goes by the Flink container
// alone, because a sidecar that a service mesh has added may never end.
func (r *reconciler) followPod(
	ctx context.Context, scope *observe.Scope, due *storage.Task, m *memory, pod *corev1.Pod,
) (time.Duration, error) {
	end := observe.MainContainerStatus(pod).State.Terminated
	if end == nil && pod.Status.Phase != corev1.PodFailed {
		return r.awaitPod(ctx, scope, due, pod)
	}
	if m.endedPod != pod.UID {
		if err := r.record(ctx, scope, r.outcomeOf(ctx, scope, due, pod)); err != nil {
			return 0, err
		}
		m.endedPod = pod.UID
		m.retryLater(r.Now(), longestRetry)
	}
	return 0, kube.Delete(ctx, r.Client, pod)
}

func (r *reconciler) awaitPod(
	ctx context.Context, scope *observe.Scope, due *storage.Task, pod *corev1.Pod,
) (time.Duration, error) {
	if pod.Status.Phase == corev1.PodRunning {
		return 0, nil
	}
	cause, err := r.ensureConfigMap(ctx, scope, due, pod)
	if cause == nil && err == nil {
		cause = r.Observer.PodError(ctx, pod)
	}
	if cause != nil {
		err = r.record(ctx, scope, storage.RecordFailure(scope.Workload, due, cause))
	}
	return pendingInterval, err
}

func (r *reconciler) outcomeOf(
	ctx context.Context, scope *observe.Scope, due *storage.Task, pod *corev1.Pod,
) storage.Outcome {
	if end := observe.MainContainerStatus(pod).State.Terminated; end != nil && end.ExitCode == 0 {
		if answer, whole := toolbox.ParseAnswer(end.Message); whole {
			return storage.Record(scope.Workload, due, answer, r.Now())
		}
	}
	cause := r.Observer.PodError(ctx, pod)
	if cause == nil {
		cause = conditions.Explain(v1beta1.ReasonPodCrashing,
			"The pod %s has ended without an answer. %s", pod.Name, pod.Status.Message)
	}
	return storage.RecordFailure(scope.Workload, due, cause)
}

func (r *reconciler) record(ctx context.Context, scope *observe.Scope, outcome storage.Outcome) error {
	if err := r.Status.PatchWorkload(ctx, scope, outcome.Status, nil); err != nil {
		return err
	}
	switch event := outcome.Event; {
	case event == nil:
	case event.Reason == v1beta1.ReasonLeftoversFound:
		r.Status.Inform(ctx, scope.Object, *event)
	case event.Reason == v1beta1.ReasonLeftoversRemoved:
		r.Status.Inform(ctx, scope.Object, *event)
		return kube.Patch(ctx, r.Client, scope.Object, func(object v1beta1.Object) {
			delete(object.GetAnnotations(), v1beta1.AnnotationRemoveLeftovers)
		})
	default:
		r.warn(ctx, scope, event)
	}
	return nil
}

// warn records a warning, unless it is nil or the same as the last one.
func (r *reconciler) warn(ctx context.Context, scope *observe.Scope, event *conditions.Explanation) {
	if event != nil && *event != r.memoryOf(scope).lastEvent {
		r.memoryOf(scope).lastEvent = *event
		r.Status.Warn(ctx, scope.Object, *event)
	}
}

// updateStartRequest tells the next start of a JobManager what Sluice has learnt of the run's checkpoints. The kubelet
// passes the new file on to the pod, which does not restart for it.
func (r *reconciler) updateStartRequest(ctx context.Context, scope *observe.Scope) error {
	request := storage.StartRequest(scope.Workload)
	if request == nil {
		return nil
	}
	stored := kube.Metadata(kube.ConfigMap)
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: scope.ID.Namespace, Name: flink.ConfigMapName(scope.ID.Name)}, stored)
	isOfRun := stored.Annotations[render.AnnotationDeployID] == scope.Run().ID
	if err != nil || !isOfRun || stored.Annotations[toolbox.AnnotationRequest] == toolbox.Digest(request) {
		return client.IgnoreNotFound(err)
	}
	configMap := &corev1.ConfigMap{ObjectMeta: stored.ObjectMeta, Data: map[string]string{}}
	return kube.Patch(ctx, r.Client, configMap, func(configMap *corev1.ConfigMap) { toolbox.SetRequest(configMap, request) })
}

func (r *reconciler) memoryOf(scope *observe.Scope) *memory {
	if r.memories[scope.ID.NamespacedName] == nil {
		r.memories[scope.ID.NamespacedName] = &memory{}
	}
	return r.memories[scope.ID.NamespacedName]
}

// retryLater also follows a try that succeeded, so that a cache that lags does not start the task again.
func (m *memory) retryLater(now time.Time, longest time.Duration) {
	m.tries++
	m.notBefore = now.Add(lifecycle.Backoff(firstRetry, longest, m.tries))
}

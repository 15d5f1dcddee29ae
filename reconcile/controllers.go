package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// workers is enough, since a pass waits for nothing but its one write.
const workers = 8

// wakePriority puts the result of background work, which spoils, before a backlog of events.
const wakePriority = 1

// queues lets background work ask a kind's controller for a pass.
type queues struct{ byKind sync.Map }

func (q *queues) source(kind string) source.Source {
	return source.Func(func(_ context.Context, requests workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		q.byKind.Store(kind, requests)
		return nil
	})
}

// wake may drop a request before the controller starts, since that begins with a pass over everything.
func (q *queues) wake(id resourceID) {
	if requests, started := q.byKind.Load(id.kind); started {
		requests.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(
			priorityqueue.AddOpts{Priority: ptr.To(wakePriority)}, reconcile.Request{NamespacedName: id.NamespacedName})
	}
}

func controllerFor(mgr manager.Manager, queues *queues, kind string) *builder.Builder {
	return builder.ControllerManagedBy(mgr).For(v1beta1.New(kind)).WatchesRawSource(queues.source(kind)).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
	})
}

func reconcilerOf(kind string, pass func(context.Context, resourceID) (time.Duration, error)) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		again, err := pass(ctx, resourceID{kind, request.NamespacedName})
		return reconcile.Result{RequeueAfter: again, Priority: ptr.To(0)}, err
	}
}

func (e *engine) addControllers(mgr manager.Manager, queues *queues) error {
	byApp := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if app := object.GetLabels()[flink.LabelApp]; app != "" {
			return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: app}}}
		}
		return nil
	})
	// Flink renews its leases in ConfigMaps every few seconds.
	comesOrGoes := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}

	deployments := controllerFor(mgr, queues, v1beta1.KindDeployment).Watches(&appsv1.Deployment{}, byApp).Watches(&corev1.Pod{}, byApp)
	for _, kind := range metadataKinds {
		deployments.WatchesMetadata(metadataOf(kind, metav1.ObjectMeta{}), byApp, builder.WithPredicates(comesOrGoes))
	}
	jobs := controllerFor(mgr, queues, v1beta1.KindSessionJob).Watches(&v1beta1.FlinkDeployment{}, handler.EnqueueRequestsFromMapFunc(e.jobsOn))
	keepers := builder.ControllerManagedBy(mgr).Named("keeper").
		Watches(&v1beta1.FlinkDeployment{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{
			UpdateFunc: func(update event.UpdateEvent) bool { return update.ObjectOld.GetUID() != update.ObjectNew.GetUID() },
		})).
		WatchesMetadata(metadataOf(kindConfigMap, metav1.ObjectMeta{}), byApp, builder.WithPredicates(comesOrGoes))
	return errors.Join(
		deployments.Complete(reconcilerOf(v1beta1.KindDeployment, e.pass)),
		jobs.Complete(reconcilerOf(v1beta1.KindSessionJob, e.pass)),
		e.addSnapshotControllers(mgr, queues),
		keepers.Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, e.dropKeepers(ctx, request.NamespacedName)
		})),
	)
}

func (e *engine) jobsOn(ctx context.Context, cluster client.Object) (requests []reconcile.Request) {
	var jobs v1beta1.FlinkSessionJobList
	if e.client.List(ctx, &jobs, admission.OnCluster(client.ObjectKeyFromObject(cluster)), client.UnsafeDisableDeepCopy) == nil {
		for _, job := range jobs.Items {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&job)})
		}
	}
	return requests
}

// Package bluegreen is the controller of FlinkBlueGreenDeployments. Package reconcile/bluegreen decides what it does.
// It talks only to the API server, so it needs no background work.
package bluegreen

import (
	"cmp"
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/bluegreen"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/takeover"
	"github.com/sluice-operator/sluice/reconcile/task"
)

type reconciler struct {
	controller.Shared
	// memories holds a *memory for each resource, by its name.
	memories       sync.Map
	otherOperators takeover.Watches
}

// New returns the controller.
func New(shared controller.Shared) controller.Controller[controller.Request] {
	r := &reconciler{Shared: shared}
	return controller.Controller[controller.Request]{
		Name: task.ControllerName(v1beta1.KindBlueGreen),
		Kind: v1beta1.KindBlueGreen,
		Watches: []controller.Watch[controller.Request]{
			{Object: &v1beta1.FlinkBlueGreenDeployment{}, Requests: controller.Itself},
			{Object: &v1beta1.FlinkDeployment{}, Requests: parentOf(client.Object.GetName)},
			{Object: &appsv1.Deployment{}, Requests: parentOf(clusterName)},
			{Object: &corev1.Pod{}, Requests: parentOf(clusterName)},
			{Object: &v1beta1.FlinkStateSnapshot{}, Requests: parentOf(jobName)},
			{Object: kube.Metadata(kube.Service), Requests: controller.ItsCluster, IgnoreUpdates: true},
			{Object: kube.Metadata(kube.Ingress), Requests: controller.ItsCluster, IgnoreUpdates: true},
		},
		Reconcile: r.Reconcile,
		Drop: func(name types.NamespacedName) bool {
			r.forget(name)
			return true
		},
		Parallel: true,
	}
}

// parentOf maps an object to the parent that its FlinkDeployment would have, going by the name alone.
func parentOf(childName func(client.Object) string) func(context.Context, client.Object) []controller.Request {
	return func(_ context.Context, object client.Object) []controller.Request {
		parent, _, isChild := v1beta1.ParseChildName(childName(object))
		if !isChild {
			return nil
		}
		return []controller.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: parent}}}
	}
}

func clusterName(object client.Object) string { return object.GetLabels()[flink.LabelApp] }

func jobName(snapshot client.Object) string {
	return observe.SnapshotTarget(snapshot.(*v1beta1.FlinkStateSnapshot)).Name
}

// Reconcile uses the cache only to learn that there is something to do. It then decides again, on a live read.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	observed, err := r.observe(ctx, r.Client, request.NamespacedName)
	if apierrors.IsNotFound(err) {
		r.forget(request.NamespacedName)
	}
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	cached := observed.Parent
	memory := r.memoryOf(cached)
	observed.StandBack = r.standBack(cached)
	if decision := bluegreen.Decide(observed); !changesAnything(observed, decision) {
		if memory.isNewEvent(decision.Event) {
			r.Status.Warn(ctx, cached, *decision.Event)
		}
		return decision.RequeueAfter, nil
	}
	observed, err = r.observe(ctx, r.Live, request.NamespacedName)
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if bluegreen.ManagedByOtherOperator(observed.Parent) && observed.Parent.ResourceVersion != cached.ResourceVersion {
		return 0, nil // The memory has yet to see this version, which causes a reconcile when it reaches the cache.
	}
	memory.lastEvent = conditions.Explanation{}
	return r.carryOut(ctx, observed)
}

func changesAnything(observed bluegreen.Observation, decision bluegreen.Decision) bool {
	newStatus := decision.Status != nil && !equality.Semantic.DeepEqual(&observed.Parent.Status, decision.Status)
	return newStatus || decision.Write != nil || decision.Routes != nil
}

// carryOut makes the writes before it stores the status, so that the status can say how they went. That is safe because a
// decision with writes records no intent.
func (r *reconciler) carryOut(ctx context.Context, observed bluegreen.Observation) (time.Duration, error) {
	decision := bluegreen.Decide(observed)
	var routeErr, writeErr error
	for _, route := range decision.Routes {
		routeErr = cmp.Or(r.write(ctx, route), routeErr)
	}
	if decision.Write != nil {
		writeErr = r.write(ctx, *decision.Write)
	}
	if isOutdated(writeErr) || isOutdated(routeErr) {
		return controller.CacheLag, nil
	}
	if routeErr != nil || writeErr != nil {
		observed.RouteFailure = failureOf(routeErr)
		observed.Failure = failureOf(writeErr)
		decision = bluegreen.Decide(observed)
	}
	if err := r.Status.PatchBlueGreen(ctx, observed.Parent, decision.Status, decision.Event); err != nil {
		return 0, kube.IgnoreStale(err)
	}
	if !showsJobRunning(&observed.Parent.Status) && showsJobRunning(decision.Status) {
		r.RemoveRecoverAnnotation(ctx, observed.Parent)
	}
	if observed.Failure != nil && !observed.Failure.Refused {
		return 0, writeErr // The job may be down, and the work queue retries sooner than the decision would.
	}
	return decision.RequeueAfter, nil
}

func showsJobRunning(status *v1beta1.FlinkBlueGreenDeploymentStatus) bool {
	return status != nil && conditions.Get(&status.ConditionedStatus).Reason == v1beta1.ReasonJobRunning
}

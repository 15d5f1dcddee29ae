package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

const (
	// blockedPace is how soon to try again what something other than the job stands in the way of.
	blockedPace = time.Minute
)

// addSnapshotControllers adds that of the snapshots, and those that look after a job beside its lifecycle.
func (e *engine) addSnapshotControllers(mgr manager.Manager, queues *queues) error {
	scheduler := func(kind string) error {
		ofTarget := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
			if target, named := targetOf(object.(*v1beta1.FlinkStateSnapshot)); named && target.kind == kind {
				return []reconcile.Request{{NamespacedName: target.NamespacedName}}
			}
			return nil
		})
		return builder.ControllerManagedBy(mgr).Named(strings.ToLower(kind)+"-snapshots").For(v1beta1.New(kind)).
			Watches(&v1beta1.FlinkStateSnapshot{}, ofTarget).Complete(reconcilerOf(kind, e.schedulePass))
	}
	return errors.Join(
		controllerFor(mgr, queues, v1beta1.KindSnapshot).Complete(reconcilerOf(v1beta1.KindSnapshot, e.snapshotPass)),
		scheduler(v1beta1.KindDeployment), scheduler(v1beta1.KindSessionJob),
		e.addHealthControllers(mgr, queues),
	)
}

// agenda is what is to be done about the snapshots of one job.
type agenda struct {
	job      *subject
	requests []*snapshot.DueSnapshot
	expired  []*v1beta1.FlinkStateSnapshot
	passed   []*v1beta1.FlinkStateSnapshot
	again    time.Duration
}

func (a agenda) empty() bool { return len(a.requests) == 0 && a.expired == nil && a.passed == nil }

// schedulePass creates the snapshots that a job asks for, and deletes those beyond its history limits. It never
// calls Flink. The cache may say that there is something to do; only a live read says what.
func (e *engine) schedulePass(ctx context.Context, id resourceID) (time.Duration, error) {
	todo, err := e.readAgenda(ctx, e.client, id)
	if err == nil && !todo.empty() {
		todo, err = e.readAgenda(ctx, e.live, id)
	}
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	for _, old := range todo.expired {
		if err := e.client.Delete(ctx, old, client.Preconditions{UID: &old.UID, ResourceVersion: &old.ResourceVersion}); ignoreStale(err) != nil {
			return 0, err
		}
	}
	for _, passed := range todo.passed {
		if err := ignoreStale(e.patchMetadata(ctx, passed, markPassed)); err != nil {
			return 0, err
		}
	}
	return e.serveRequest(ctx, todo)
}

// serveRequest serves the first request that is not refused, so that one which is does not hold up the others.
func (e *engine) serveRequest(ctx context.Context, todo agenda) (time.Duration, error) {
	again := todo.again
	for _, request := range todo.requests {
		var err error
		if request.Snapshot != nil {
			err = client.IgnoreAlreadyExists(e.client.Create(ctx, request.Snapshot))
		}
		switch {
		case apierrors.IsInvalid(err) || apierrors.IsForbidden(err):
			message := todo.job.Redact(fmt.Sprintf("The snapshot %s cannot be created: %v", request.Snapshot.Name, err))
			e.announce(ctx, todo.job.object, conditions.Explanation{Reason: v1beta1.ReasonSnapshotNotCreated, Message: message}, true)
			again = sooner(again, blockedPace)
		case err != nil:
			return 0, err
		default:
			return 0, ignoreStale(e.report(ctx, todo.job, nil, lifecycle.Decision{Status: request.Status}))
		}
	}
	return again, nil
}

func markPassed(object client.Object) {
	metadata := &object.(*v1beta1.FlinkStateSnapshot).ObjectMeta
	metav1.SetMetaDataAnnotation(metadata, v1beta1.AnnotationRestorePoint, v1beta1.RestorePointPassed)
}

func (e *engine) readAgenda(ctx context.Context, reader client.Reader, id resourceID) (todo agenda, err error) {
	if todo.job, err = e.load(ctx, reader, id); err != nil || !snapshot.IsManagedFor(todo.job.Workload) {
		return todo, err
	}
	var all v1beta1.FlinkStateSnapshotList
	if err := reader.List(ctx, &all, client.InNamespace(id.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return todo, err
	}
	var own []*v1beta1.FlinkStateSnapshot
	for i := range all.Items {
		if target, _ := targetOf(&all.Items[i]); target == id {
			own = append(own, &all.Items[i])
		}
	}
	todo.requests, todo.again = snapshot.Due(todo.job.Workload, own, e.now())
	todo.passed = snapshot.Passed(todo.job.Workload, own)
	expired, next := snapshot.Expired(todo.job.Workload, own, e.now())
	for _, old := range expired {
		switch holder, err := holderOf(ctx, e.client, old.Status.Path); {
		case err != nil:
			return todo, err
		case holder == "":
			todo.expired = append(todo.expired, old)
		default:
			next = sooner(next, blockedPace)
		}
	}
	todo.again = sooner(todo.again, next)
	return todo, nil
}

// sooner returns the shorter of two waits, of which zero is the longest.
func sooner(a, b time.Duration) time.Duration { return cmp.Or(min(a, b), a, b) }

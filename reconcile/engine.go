package reconcile

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// engine runs FlinkDeployments and FlinkSessionJobs. Everything that it reaches is a field, so that a simulation
// can stand in for the world, the clock and the scheduler.
type engine struct {
	// client reads from the cache, and live from the API server.
	client   client.Client
	live     client.Reader
	gatherer admission.Validator
	flink    http.RoundTripper
	openJar  func(context.Context, artifact.Request) (io.ReadCloser, error)
	podLog   func(ctx context.Context, pod *corev1.Pod, container string, previous bool) string
	events   events.EventRecorder

	takeoverNamespaces []string

	now   func() time.Time
	nonce func() string
	// spawn runs slow work in the background, under a context that ends with the process.
	spawn func(func(context.Context))
	// wake asks for a pass.
	wake func(resourceID)

	errands  errands
	clusters clusters
	turns    *turns
}

// resourceID names a resource of one of the Flink kinds.
type resourceID struct {
	kind string
	types.NamespacedName
}

const (
	// restingPace is how often a cluster is polled while nothing changes.
	restingPace = 3 * time.Second
	// cacheLag is how soon to look again when the cache is behind.
	cacheLag = 200 * time.Millisecond
)

// pass never waits for Flink. It returns when to run again, or zero.
func (e *engine) pass(ctx context.Context, id resourceID) (time.Duration, error) {
	s, err := e.load(ctx, e.client, id)
	if apierrors.IsNotFound(err) {
		e.forget(id)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if done, err := e.holdFinalizer(ctx, s); done {
		return 0, err
	}
	work := e.errands.of(id, s.object.GetUID())
	if wait, err := e.waitAfterPanic(ctx, s.object, work, !s.ManagedByOtherOperator()); wait > 0 {
		return wait, err
	}
	observation, proceed, err := e.observe(ctx, s, work)
	defer observation.turn.end()
	if !proceed {
		return observation.again, err
	}
	decision := lifecycle.Decide(observation.Observation)
	if decision.Action == lifecycle.ActionReadLive {
		return e.startInspection(id, work), nil
	}
	s = observation.subject
	if err := e.report(ctx, s, work, decision); err != nil {
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			return cacheLag, nil
		}
		return 0, err
	}
	e.dropRecoverAnnotation(ctx, s, decision)
	progressed := decision.Action != lifecycle.ActionNone || decision.Status != nil && !equality.Semantic.DeepEqual(s.Status.Sluice, decision.Status.Sluice)
	work.settle(observation.Observed, progressed)
	if decision.Action != lifecycle.ActionNone {
		e.startAction(s, observation.sight, work, decision)
	}
	if s.pollsCluster() && observation.Observed.Cluster.HasObjects {
		return sooner(decision.RequeueAfter, restingPace), nil
	}
	return decision.RequeueAfter, nil
}

// dropRecoverAnnotation takes the annotation off when a run first works. It answered one question, and in a backup
// it would answer the next one too. It is tried once, so as not to fight a tool that puts it back.
func (e *engine) dropRecoverAnnotation(ctx context.Context, s *subject, decision lifecycle.Decision) {
	_, annotated := s.Meta.Annotations[v1beta1.AnnotationRecover]
	if !annotated || s.Run() == nil || s.Run().WasRunning || decision.Status == nil {
		return
	}
	if run := decision.Status.Sluice.Run; run == nil || !run.WasRunning {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, s.Meta.UID, v1beta1.AnnotationRecover)
	err := e.client.Patch(ctx, s.object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch))
	if ignoreStale(err) != nil {
		log.FromContext(ctx).Error(err, "the annotation stays", "annotation", v1beta1.AnnotationRecover)
	}
}

// pollsCluster reports whether the resource's own passes keep its cluster polled. A session job leaves that to its
// cluster, unless another operator runs that.
func (s *subject) pollsCluster() bool {
	return s.Kind != workload.SessionJob || s.cluster != nil && s.cluster.ManagedByOtherOperator()
}

func (e *engine) forget(id resourceID) {
	e.errands.forget(id)
	if id.kind == v1beta1.KindDeployment {
		e.clusters.forget(id.NamespacedName)
	}
}

// The Apache operator's finalizers, so that either operator can finish a deletion.
var finalizers = map[string]string{
	v1beta1.KindDeployment: "flinkdeployments.flink.apache.org/finalizer",
	v1beta1.KindSessionJob: "flinksessionjobs.flink.apache.org/finalizer",
	v1beta1.KindSnapshot:   "flinkstatesnapshots.flink.apache.org/finalizer",
}

// holdFinalizer makes sure of the finalizer before anything is started. It reports whether the pass is over.
func (e *engine) holdFinalizer(ctx context.Context, s *subject) (done bool, err error) {
	switch finalizer := finalizers[s.id.kind]; {
	case controllerutil.ContainsFinalizer(s.object, finalizer):
		return false, nil
	case s.object.GetDeletionTimestamp() != nil || v1beta1.IsCanary(s.object):
		return true, nil
	case s.ManagedByOtherOperator():
		return false, nil
	default:
		return true, ignoreStale(e.patchMetadata(ctx, s.object, func(object client.Object) { controllerutil.AddFinalizer(object, finalizer) }))
	}
}

// patchMetadata sends only the change, so that a spec that does not decode is left whole.
func (e *engine) patchMetadata(ctx context.Context, object client.Object, change func(client.Object)) error {
	changed := object.DeepCopyObject().(client.Object)
	change(changed)
	return e.client.Patch(ctx, changed, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}))
}

// ignoreStale passes over an error that a newer version of the object, which brings its own pass, explains.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

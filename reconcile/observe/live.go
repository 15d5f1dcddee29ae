package observe

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// Validator is admission's rule engine, as far as the reconciler needs it.
type Validator interface {
	// SpecErrors returns what admission would refuse in an object, or "". The old object is nil for a new resource.
	SpecErrors(ctx context.Context, old, object v1beta1.Object) string
	// TooLarge reports whether the object's spec is too large for its status to record.
	TooLarge(object v1beta1.Object) bool
	// CheckServiceAccount says whether an account is known to be absent, which permissions it lacks, and how to fix that.
	CheckServiceAccount(
		ctx context.Context, account types.NamespacedName, required []flink.Permission,
	) (absent bool, missing []flink.Permission, fix string)
}

// LiveReader makes observations that use no cache.
type LiveReader struct {
	Live      client.Reader
	Clusters  *ClusterCache
	Poller    *Poller
	Diagnoser *Diagnoser
	Validator Validator
}

// Result is a workload, the objects of its cluster, and the state that they and Flink show.
type Result struct {
	Scope   *Scope
	Objects *ClusterObjects
	State   lifecycle.ObservedState
}

// Read reads the workload first, and everything else after it. It returns task.ErrChanged if the workload or its
// JobManager changed meanwhile, since the parts might then not fit together.
func (r *LiveReader) Read(ctx context.Context, id kube.ID, permit task.Permit) (*Result, error) {
	scope, err := r.Clusters.LoadScope(ctx, r.Live, id)
	if err != nil {
		return nil, err
	}
	objects, err := r.Clusters.GetClusterObjects(ctx, r.Live, scope)
	if err != nil {
		return nil, err
	}

	live := &lifecycle.LiveState{}
	var answer lifecycle.FlinkState
	if objects.JobManagerRuns() {
		permit.ReleaseIfSlow(func() { answer = r.readFlink(ctx, scope, objects, live) })
		// An answer counts only for the process that the pods show both before and after it.
		after, err := GetPods(ctx, r.Live, scope)
		if err != nil || after.JobManagerInstanceID != objects.JobManagerInstanceID {
			return nil, cmp.Or(err, task.ErrChanged)
		}
	}
	// A node may be slow to give a pod's log.
	permit.ReleaseIfSlow(func() {
		r.Diagnoser.diagnose(ctx, scope, objects, answer)
		if len(live.Exceptions) > 0 {
			live.Exceptions[0].Cause = r.Diagnoser.WithPythonCause(ctx, objects, live.Exceptions[0].Cause)
		}
	})
	if err := r.readRelatedObjects(ctx, scope, objects, live); err != nil {
		return nil, err
	}

	latest := kube.Metadata(v1beta1.GroupVersion.WithKind(id.Kind))
	err = r.Live.Get(ctx, id.NamespacedName, latest)
	if err != nil || latest.ResourceVersion != scope.Meta.ResourceVersion {
		return nil, cmp.Or(err, task.ErrChanged)
	}
	state := lifecycle.ObservedState{
		Cluster:        objects.ClusterState,
		Flink:          answer,
		SessionCluster: scope.SessionCluster,
		Live:           live,
	}
	return &Result{Scope: scope, Objects: objects, State: state}, nil
}

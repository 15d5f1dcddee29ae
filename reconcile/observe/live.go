package observe

import (
	"cmp"
	"context"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// Result is a workload, the objects of its cluster, and the state that they and Flink show.
type Result struct {
	Scope   *Scope
	Objects *ClusterObjects
	State   lifecycle.ObservedState
}

// ReadLive makes an observation that uses no cache. It reads the workload first, and everything else after it. It
// returns task.ErrChanged if the workload or its JobManager changed meanwhile, since the parts might not fit together.
func (o *Observer) ReadLive(ctx context.Context, id kube.ID, permit task.Permit) (*Result, error) {
	scope, err := o.LoadScope(ctx, o.Live, id)
	if err != nil {
		return nil, err
	}
	objects, err := o.GetClusterObjects(ctx, o.Live, scope)
	if err != nil {
		return nil, err
	}

	live := &lifecycle.LiveState{}
	var answer lifecycle.FlinkState
	if objects.JobManagerRuns() {
		permit.ReleaseIfSlow(func() { answer = o.readFlink(ctx, scope, objects, live) })
		// An answer counts only for the process that the pods show both before and after it.
		after, err := GetPods(ctx, o.Live, scope)
		if err != nil || after.JobManagerInstanceID != objects.JobManagerInstanceID {
			return nil, cmp.Or(err, task.ErrChanged)
		}
	}
	// A node may be slow to give a pod's log.
	permit.ReleaseIfSlow(func() {
		o.diagnose(ctx, scope, objects, answer)
		if len(live.Exceptions) > 0 {
			live.Exceptions[0].Cause = o.WithPythonCause(ctx, objects, live.Exceptions[0].Cause)
		}
	})
	if err := o.readRelatedObjects(ctx, scope, objects, live); err != nil {
		return nil, err
	}

	latest := kube.Metadata(v1beta1.GroupVersion.WithKind(id.Kind))
	err = o.Live.Get(ctx, id.NamespacedName, latest)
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

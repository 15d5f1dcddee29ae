package shard

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/shard"
	"github.com/sluice-operator/sluice/reconcile/status"
)

const (
	// stopInterval is how often to look whether cancelled work has ended.
	stopInterval = 100 * time.Millisecond
	// leaseInterval is how often to look whether the holder of an awaited group still has a leader.
	leaseInterval = 2 * time.Second
	// reportDelay leaves a new resource to another operator that may select it.
	reportDelay = 10 * time.Second
)

// reconciler has one worker, so its maps need no lock.
type reconciler struct {
	*Filter
	kind   string
	status status.Writer
	leases leases
	// reported holds, by root, the members that have been marked NoShard. None is marked again, so that Sluice does not
	// fight another operator over a status.
	reported map[types.NamespacedName]map[types.UID]bool
}

func controllerName(kind string) string { return strings.ToLower(kind) + "-shard" }

// New returns the controller that moves the groups of a kind, which is v1beta1.KindDeployment or v1beta1.KindBlueGreen.
func New(filter *Filter, kind string) controller.Controller[controller.Request] {
	r := &reconciler{
		Filter:   filter,
		kind:     kind,
		status:   status.Writer{Env: filter.Env},
		leases:   leases{Env: filter.Env, seen: map[shard.Name]sighting{}},
		reported: map[types.NamespacedName]map[types.UID]bool{},
	}
	return controller.Controller[controller.Request]{
		Name:      controllerName(kind),
		Kind:      kind,
		Watches:   []controller.Watch[controller.Request]{{Object: v1beta1.New(kind), Requests: r.itselfIfNeeded}},
		Reconcile: r.Reconcile,
	}
}

// itselfIfNeeded leaves an install without shards only the groups that the shards of an earlier one still hold.
func (r *reconciler) itselfIfNeeded(ctx context.Context, object client.Object) []controller.Request {
	if r.Shards.IsZero() && holderOf(object) == shard.Default {
		return nil
	}
	return controller.Itself(ctx, object)
}

// Reconcile takes one step toward having a group run by the shard that selects it.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	root := kube.ID{Kind: r.kind, NamespacedName: request.NamespacedName}
	if r.kind == v1beta1.KindBlueGreen {
		for _, colour := range []v1beta1.Colour{v1beta1.Blue, v1beta1.Green} {
			child := types.NamespacedName{Namespace: root.Namespace, Name: colour.ChildName(root.Name)}
			r.Enqueue(controllerName(v1beta1.KindDeployment), child)
		}
	}
	next, err := r.advance(ctx, root)
	if err != nil {
		return 0, err
	}
	if next.Action != shard.Report {
		delete(r.reported, root.NamespacedName)
	}
	var wait time.Duration
	switch {
	case next.stopping:
		wait = stopInterval
	case next.Action == shard.HandOver:
		err = r.handOver(ctx, next.root, next.Target)
	case next.Action == shard.Await:
		wait, err = r.takeIfLeaderless(ctx, next.root)
	case next.Action == shard.Report:
		wait, err = r.report(ctx, root, next.root, next.members)
	}
	if kube.IsStale(err) {
		return controller.CacheLag, nil
	}
	return wait, err
}

// handOver follows the end of this shard's work on the group. For the next shard, that is like a change of leader.
func (r *reconciler) handOver(ctx context.Context, object v1beta1.Object, target shard.Name) error {
	if err := r.status.PatchShard(ctx, object, target); err != nil {
		return err
	}
	if r.leases.seemsDown(ctx, target) {
		r.status.Warn(ctx, object, *conditions.Explain(v1beta1.ReasonShardDown,
			"The shard %s has handed the resource to the shard %s, which has no leader yet.", r.Shard, target))
	} else {
		r.status.Inform(ctx, object, *conditions.Explain(v1beta1.ReasonShardChanged,
			"The shard %s has handed the resource to the shard %s.", r.Shard, target))
	}
	return nil
}

func (r *reconciler) takeIfLeaderless(ctx context.Context, object v1beta1.Object) (time.Duration, error) {
	holder := holderOf(object)
	taken, err := r.leases.whileLeaderless(ctx, holder, func(ctx context.Context) error {
		return r.status.PatchShard(ctx, object, r.Shard)
	})
	if !taken {
		return leaseInterval, err
	}
	r.status.Inform(ctx, object, *conditions.Explain(v1beta1.ReasonShardChanged,
		"The shard %s has taken the resource from the shard %s, which has no leader.", r.Shard, holder))
	return 0, nil
}

// report marks each member that waits for a shard.
func (r *reconciler) report(
	ctx context.Context, root kube.ID, object v1beta1.Object, members []member,
) (wait time.Duration, err error) {
	if v1beta1.ParentOf(object) != nil {
		return 0, nil // The parent says it. Once that runs again, it would take a Stalled child for one that has failed.
	}
	message := fmt.Sprintf("No shard selects the labels of the %s %q, so Sluice does nothing for this resource.",
		root.Kind, root.Name)
	name := root.NamespacedName
	if r.reported[name] == nil {
		r.reported[name] = map[types.UID]bool{}
	}
	for _, m := range members {
		due := m.object.GetCreationTimestamp().Add(reportDelay).Sub(r.Now())
		switch {
		case r.reported[name][m.object.GetUID()] || !waits(m.object):
		case due > 0:
			wait = lifecycle.Sooner(wait, due)
		default:
			if err := r.status.PatchNoShard(ctx, m.object, message); err != nil {
				return 0, err
			}
			r.reported[name][m.object.GetUID()] = true
		}
	}
	return wait, nil
}

package observe

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
)

// ClusterCache remembers what is costly to work out for a cluster, and what all its jobs share. Nothing in it is
// needed after a restart.
type ClusterCache struct {
	Defaults flink.Defaults
	// Enqueue asks for a workload to be reconciled.
	Enqueue func(kube.ID)

	lock    sync.Mutex
	entries map[types.NamespacedName]*clusterEntry
}

// clusterEntry is used under the cache's lock. The workload and the objects in it are replaced, and never changed.
type clusterEntry struct {
	poll poll
	// resolved is the version of the FlinkDeployment that was last read.
	resolved *workload.Workload

	rendered     render.Objects
	renderedFrom renderInput
}

// renderInput is all that decides the objects of a run.
type renderInput struct {
	uid      types.UID
	run      RunKey
	rollback bool
	specs    [2]string
}

// Forget drops the entry of a FlinkDeployment that is gone.
func (c *ClusterCache) Forget(name types.NamespacedName) {
	c.lock.Lock()
	defer c.lock.Unlock()
	delete(c.entries, name)
}

func (c *ClusterCache) with(name types.NamespacedName, use func(*clusterEntry)) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.entries == nil {
		c.entries = map[types.NamespacedName]*clusterEntry{}
	}
	if c.entries[name] == nil {
		c.entries[name] = &clusterEntry{}
		// The cluster may be gone already. Its reconcile then drops the entry again.
		c.Enqueue(kube.ID{Kind: v1beta1.KindDeployment, NamespacedName: name})
	}
	use(c.entries[name])
}

// resolve works out each version of a FlinkDeployment once, since that costs more than the rest of a reconcile.
func (c *ClusterCache) resolve(object *v1beta1.FlinkDeployment) (resolved *workload.Workload) {
	name := client.ObjectKeyFromObject(object)
	c.with(name, func(entry *clusterEntry) { resolved = entry.resolved })
	if resolved == nil || resolved.Meta.UID != object.UID || resolved.Meta.ResourceVersion != object.ResourceVersion {
		resolved = workload.FromDeployment(object, c.Defaults)
		c.with(name, func(entry *clusterEntry) { entry.resolved = resolved })
	}
	return resolved
}

// desiredObjects is Scope.DesiredObjects for the comparison that every reconcile makes. The caller must not change them.
func (c *ClusterCache) desiredObjects(scope *Scope) render.Objects {
	specs := scope.Status.ReconciliationStatus
	input := renderInput{
		uid:      scope.Meta.UID,
		run:      scope.RunKey(),
		rollback: scope.Run().Rollback,
		specs:    [2]string{specs.LastReconciledSpec, specs.LastStableSpec},
	}
	var cached clusterEntry
	c.with(scope.clusterName(), func(entry *clusterEntry) { cached = *entry })
	if cached.renderedFrom == input {
		return cached.rendered
	}
	objects := scope.DesiredObjects()
	c.with(scope.clusterName(), func(entry *clusterEntry) {
		entry.rendered = objects
		entry.renderedFrom = input
	})
	return objects
}

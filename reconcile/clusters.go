package reconcile

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
)

// clusters holds what all the jobs of a cluster share. Nothing in it is needed after a restart.
type clusters struct {
	lock   sync.Mutex
	byName map[types.NamespacedName]*shared
	// pollsBegun numbers the polls, so that a slow one does not overwrite a later one.
	pollsBegun uint64
}

type shared struct {
	poll poll
	// resolved is the version that was last read. No one changes it.
	resolved *workload.Workload
	// rendered is what renderedFrom last gave. No one changes it.
	rendered     render.Objects
	renderedFrom renderInput
}

// renderInput is all that decides the objects of a run.
type renderInput struct {
	resource         types.UID
	run              runKey
	rollback         bool
	recorded, stable string
}

// withCluster asks for a pass over a cluster that it meets for the first time, which forgets it if it is gone.
func (e *engine) withCluster(name types.NamespacedName, use func(*shared)) {
	c := &e.clusters
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.byName == nil {
		c.byName = map[types.NamespacedName]*shared{}
	}
	if c.byName[name] == nil {
		c.byName[name] = &shared{}
		e.wake(resourceID{v1beta1.KindDeployment, name})
	}
	use(c.byName[name])
}

func (c *clusters) forget(name types.NamespacedName) {
	c.lock.Lock()
	defer c.lock.Unlock()
	delete(c.byName, name)
}

// resolve works out each version of a FlinkDeployment once, since that costs more than the rest of a pass.
func (e *engine) resolve(object *v1beta1.FlinkDeployment) (resource *workload.Workload) {
	name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	e.withCluster(name, func(cluster *shared) { resource = cluster.resolved })
	if resource == nil || resource.Meta.UID != object.UID || resource.Meta.ResourceVersion != object.ResourceVersion {
		resource = workload.FromDeployment(object, e.gatherer.Installation.Defaults)
		e.withCluster(name, func(cluster *shared) { cluster.resolved = resource })
	}
	return resource
}

// blueprint returns the objects of a running cluster for comparison, which each of its passes makes.
func (e *engine) blueprint(s *subject) (objects render.Objects) {
	run, specs := s.Run(), s.Status.ReconciliationStatus
	from := renderInput{s.Meta.UID, runKey{run.ID, run.JobID}, run.Rollback, specs.LastReconciledSpec, specs.LastStableSpec}
	known := false
	e.withCluster(s.clusterKey(), func(cluster *shared) { objects, known = cluster.rendered, cluster.renderedFrom == from })
	if !known {
		objects = s.rendered()
		e.withCluster(s.clusterKey(), func(cluster *shared) { cluster.rendered, cluster.renderedFrom = objects, from })
	}
	return objects
}

package reconcile

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// subject is a FlinkDeployment or FlinkSessionJob as one pass sees it.
type subject struct {
	id     resourceID
	object v1beta1.Object
	*lifecycle.Resource
	// cluster is the FlinkDeployment that runs it: itself, or a session job's. It is nil if there is none.
	cluster *lifecycle.Resource
	host    lifecycle.Host
}

func (e *engine) load(ctx context.Context, reader client.Reader, id resourceID) (*subject, error) {
	s := &subject{id: id, object: v1beta1.New(id.kind)}
	if err := reader.Get(ctx, id.NamespacedName, s.object); err != nil {
		return nil, err
	}
	job, isJob := s.object.(*v1beta1.FlinkSessionJob)
	if !isJob {
		s.Resource = e.resolve(s.object.(*v1beta1.FlinkDeployment))
		s.cluster = s.Resource
		return s, nil
	}
	var view *flink.Cluster
	if name := lifecycle.HostName(job); len(validation.IsDNS1123Subdomain(name)) == 0 {
		var host v1beta1.FlinkDeployment
		switch err := reader.Get(ctx, types.NamespacedName{Namespace: id.Namespace, Name: name}, &host, client.UnsafeDisableDeepCopy); {
		case err == nil:
			view = s.setHost(e.resolve(&host))
		case client.IgnoreNotFound(err) != nil:
			return nil, err
		}
	}
	s.Resource = lifecycle.OfSessionJob(job, view, e.gatherer.Installation.Defaults)
	return s, nil
}

// setHost returns the view of the cluster as it is deployed, or nil if no session job can run on it.
func (s *subject) setHost(cluster *lifecycle.Resource) *flink.Cluster {
	if cluster.Kind != lifecycle.SessionCluster {
		return nil
	}
	s.cluster, s.host = cluster, lifecycle.Host{Exists: true, Deleting: cluster.Meta.DeletionTimestamp != nil}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1beta1.ConditionReady); ready != nil {
		s.host.Message = ready.Message
	}
	if run := cluster.Run(); cluster.Foreign() {
		s.host.Message = "Another operator runs it."
	} else if run != nil {
		stop := cluster.Status.Sluice.Stop
		s.host.Open, s.host.Draining = run.Step == v1beta1.RunStarted && stop == nil && !s.host.Deleting, stop != nil && stop.StopJobsFirst
		s.host.Restarting = stop != nil && !stop.StopJobsFirst && !s.host.Deleting
	}
	return cmp.Or(cluster.Deployed(), cluster.Wanted).Cluster
}

func (s *subject) clusterKey() types.NamespacedName {
	return types.NamespacedName{Namespace: s.cluster.Meta.Namespace, Name: s.cluster.Meta.Name}
}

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
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// subject is a FlinkDeployment or FlinkSessionJob as one pass sees it.
type subject struct {
	id     resourceID
	object v1beta1.Object
	*workload.Workload
	// cluster is the FlinkDeployment that runs it: itself, or a session job's. It is nil if there is none.
	cluster *workload.Workload
	host    lifecycle.SessionClusterState
}

func (e *engine) load(ctx context.Context, reader client.Reader, id resourceID) (*subject, error) {
	s := &subject{id: id, object: v1beta1.New(id.kind)}
	if err := reader.Get(ctx, id.NamespacedName, s.object); err != nil {
		return nil, err
	}
	job, isJob := s.object.(*v1beta1.FlinkSessionJob)
	if !isJob {
		s.Workload = e.resolve(s.object.(*v1beta1.FlinkDeployment))
		s.cluster = s.Workload
		return s, nil
	}
	var view *flink.Cluster
	if name := workload.SessionClusterName(job); len(validation.IsDNS1123Subdomain(name)) == 0 {
		var host v1beta1.FlinkDeployment
		switch err := reader.Get(ctx, types.NamespacedName{Namespace: id.Namespace, Name: name}, &host, client.UnsafeDisableDeepCopy); {
		case err == nil:
			view = s.setHost(e.resolve(&host))
		case client.IgnoreNotFound(err) != nil:
			return nil, err
		}
	}
	s.Workload = workload.FromSessionJob(job, view, e.gatherer.Installation.Defaults)
	return s, nil
}

// setHost returns the view of the cluster as it is deployed, or nil if no session job can run on it.
func (s *subject) setHost(cluster *workload.Workload) *flink.Cluster {
	if cluster.Kind != workload.SessionCluster {
		return nil
	}
	s.cluster, s.host = cluster, lifecycle.SessionClusterState{Phase: lifecycle.SessionClusterUnavailable, Deleting: cluster.Meta.DeletionTimestamp != nil}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1beta1.ConditionReady); ready != nil {
		s.host.Message = ready.Message
	}
	if run := cluster.Run(); cluster.ManagedByOtherOperator() {
		s.host.Message = "Another operator runs it."
	} else if run != nil {
		switch stop := cluster.Status.Sluice.Stop; {
		case stop != nil && stop.StopJobsFirst:
			s.host.Phase = lifecycle.SessionClusterDraining
		case s.host.Deleting:
		case stop != nil:
			s.host.Phase = lifecycle.SessionClusterRestarting
		case run.Step == v1beta1.RunStarted:
			s.host.Phase = lifecycle.SessionClusterRunning
		}
	}
	return cmp.Or(cluster.Deployed(), cluster.Desired).Cluster
}

func (s *subject) clusterKey() types.NamespacedName {
	return types.NamespacedName{Namespace: s.cluster.Meta.Namespace, Name: s.cluster.Meta.Name}
}

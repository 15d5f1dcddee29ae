package observe

import (
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/storage"
)

// annotationZooKeeperRoot is on a JobManager Deployment, where it outlasts another operator's write of the status.
const annotationZooKeeperRoot = "sluice.dev/zookeeper-root"

// DeletionGuardComponent is the component label of a deletion guard, and part of its name.
//
// A deletion guard is an empty ConfigMap that nothing owns, and the second owner of a JobManager Deployment. Without
// it, the foreground deletion of a FlinkDeployment would remove the JobManager before its jobs could save their state.
const DeletionGuardComponent = "keeper"

// DeletionGuardName names the deletion guard of a FlinkDeployment.
func DeletionGuardName(cluster metav1.Object) string {
	return fmt.Sprintf("%s-%s-%.8s", cluster.GetName(), DeletionGuardComponent, cluster.GetUID())
}

// DesiredObjects renders the objects of the current run of a FlinkDeployment.
func (s *Scope) DesiredObjects() render.Objects {
	run := s.Run()
	cluster := *s.Deployed().Cluster
	cluster.Job = s.JobToStart()
	if run.From.Source == v1beta1.RestoreHA && cluster.Job != nil {
		// If main() threw, Flink would record a failed job, and delete the data that it was to restore.
		cluster.Config = maps.Clone(cluster.Config)
		cluster.Config[flink.KeySubmitFailedJob] = flink.Setting{
			Written: flink.KeySubmitFailedJob,
			Value:   "false",
			Origin:  flink.FromDefaults,
		}
	}
	objects := render.Cluster(&cluster, render.Deploy{
		ID:          run.ID,
		Generation:  run.Generation,
		JobID:       run.JobID,
		RestorePath: s.PathForFlink(lifecycle.RestorePath(run.From)),
		Held:        run.Hold != nil,
		Changelog:   run.Changelog,
		Toolbox:     storage.StartRequest(s.Workload),

		ZooKeeperRoot: s.Status.Sluice.ZooKeeper.OwnRoot(),
	})
	metav1.SetMetaDataAnnotation(&objects.JobManager.ObjectMeta, annotationRESTScheme, restScheme(&cluster))
	if root := s.Status.Sluice.ZooKeeper.OwnRoot(); root != "" {
		metav1.SetMetaDataAnnotation(&objects.JobManager.ObjectMeta, annotationZooKeeperRoot, root)
	}
	if ingress := objects.Ingress; ingress != nil {
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, workload.AnnotationDigest, text.Digest(ingress))
	}
	return objects
}

// DesiredChildren lists the objects besides the JobManager Deployment. Those that pods mount come first.
func DesiredChildren(objects render.Objects) (children []client.Object) {
	for _, configMap := range objects.ConfigMaps {
		children = append(children, configMap)
	}
	for _, service := range objects.Services {
		children = append(children, service)
	}
	if objects.TaskManager != nil {
		children = append(children, objects.TaskManager)
	}
	if objects.Ingress != nil {
		children = append(children, objects.Ingress)
	}
	return children
}

// RepairKind is what a Repair does. None of them restarts a pod.
type RepairKind int

// The values of RepairKind.
const (
	// AddDeletionGuard gives the JobManager Deployment its second owner.
	AddDeletionGuard RepairKind = iota
	// Apply creates or updates an object.
	Apply
	// Scale sets the replicas of a Deployment.
	Scale
	// Delete deletes an object.
	Delete
)

// Repair is one change that a running cluster needs to match its run.
type Repair struct {
	Kind     RepairKind
	Object   client.Object
	Replicas int32
}

// Repairs compares a running cluster with the objects of its run. An object that exists is left as it is, except for
// its replicas and for the Ingress. So neither a new release of Sluice nor new defaults restart anything.
func (c *ClusterObjects) Repairs(scope *Scope, desired render.Objects) (repairs []Repair) {
	guard := c.child(kube.ConfigMap, DeletionGuardName(scope.Meta))
	if guard == nil || !kube.OwnedBy(c.JobManager, guard.UID) {
		repairs = append(repairs, Repair{Kind: AddDeletionGuard})
	}
	if c.Deployment == lifecycle.DeploymentScaledDown {
		repairs = append(repairs, Repair{Kind: Scale, Object: c.JobManager, Replicas: *desired.JobManager.Spec.Replicas})
	}
	for _, object := range DesiredChildren(desired) {
		found := c.child(object.GetObjectKind().GroupVersionKind(), object.GetName())
		switch {
		case found == nil,
			object == desired.Ingress && !haveSameDigest(found, object):
			repairs = append(repairs, Repair{Kind: Apply, Object: object})
		case object == desired.TaskManager && found.BelongsToRun(scope.Meta):
			if replicas := *desired.TaskManager.Spec.Replicas; found.replicas != replicas {
				repairs = append(repairs, Repair{Kind: Scale, Object: found.PartialObjectMetadata, Replicas: replicas})
			}
		}
	}
	ingress := c.child(kube.Ingress, scope.Meta.Name)
	if ingress != nil && desired.Ingress == nil && kube.OwnedBy(ingress, scope.Meta.UID) {
		repairs = append(repairs, Repair{Kind: Delete, Object: ingress.PartialObjectMetadata})
	}
	return repairs
}

func haveSameDigest(a, b metav1.Object) bool {
	return a.GetAnnotations()[workload.AnnotationDigest] == b.GetAnnotations()[workload.AnnotationDigest]
}

// MeshRepair returns nil unless the JobManager has an Istio sidecar, and lacks the Service that STRICT mode needs.
func (c *ClusterObjects) MeshRepair(desired render.Objects) *Repair {
	if !c.inMesh {
		return nil
	}
	service := desired.MeshService()
	if c.child(kube.Service, service.Name) != nil {
		return nil
	}
	return &Repair{Kind: Apply, Object: service}
}

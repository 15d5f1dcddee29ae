package action

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// removeCluster takes one step toward removing a cluster. The JobManager ends first: if it saw its TaskManagers
// go, it might fail the job for good, and delete the high-availability data.
func (x *execution) removeCluster(ctx context.Context) error {
	objects := x.objects
	if objects.Deployment == lifecycle.DeploymentActive {
		return x.scale(ctx, objects.JobManager, 0)
	}
	for _, pod := range objects.JobManagerPods {
		if observe.MainContainerStatus(pod).State.Running != nil {
			return nil
		}
	}
	var failures []error
	if objects.HasDeployment() {
		foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
		failures = append(failures, kube.Delete(ctx, x.Client, objects.JobManager, foreground))
	}
	for _, child := range objects.Children {
		if child.BelongsToRun(x.scope.Meta) && child.DeletionTimestamp == nil {
			failures = append(failures, kube.Delete(ctx, x.Client, child.PartialObjectMetadata))
		}
	}
	return errors.Join(failures...)
}

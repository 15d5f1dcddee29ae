package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// SnapshotTarget returns the workload that a snapshot names. It returns the zero ID if no workload could have that name.
func SnapshotTarget(object *v1beta1.FlinkStateSnapshot) kube.ID {
	reference := cmp.Or(object.Spec.JobReference, &v1beta1.JobReference{})
	isWorkload := reference.Kind == v1beta1.KindDeployment || reference.Kind == v1beta1.KindSessionJob
	if !isWorkload || len(validation.IsDNS1123Subdomain(reference.Name)) > 0 {
		return kube.ID{}
	}
	name := types.NamespacedName{Namespace: object.Namespace, Name: reference.Name}
	return kube.ID{Kind: reference.Kind, NamespacedName: name}
}

// SavepointUser names a workload that has started from the savepoint, or would. It returns "" if there is none.
// The namespace may be metav1.NamespaceAll.
func SavepointUser(ctx context.Context, reader client.Reader, namespace, savepoint string) (string, error) {
	var deployments v1beta1.FlinkDeploymentList
	var jobs v1beta1.FlinkSessionJobList
	options := []client.ListOption{client.InNamespace(namespace), client.UnsafeDisableDeepCopy}
	if err := errors.Join(reader.List(ctx, &deployments, options...), reader.List(ctx, &jobs, options...)); err != nil {
		return "", err
	}
	for _, deployment := range deployments.Items {
		if snapshot.NeedsSavepoint(&deployment.Spec.CommonSpec, &deployment.Status.CommonStatus, savepoint) {
			return fmt.Sprintf("%s %q", v1beta1.KindDeployment, deployment.Name), nil
		}
	}
	for _, job := range jobs.Items {
		if snapshot.NeedsSavepoint(&job.Spec.CommonSpec, &job.Status, savepoint) {
			return fmt.Sprintf("%s %q", v1beta1.KindSessionJob, job.Name), nil
		}
	}
	return "", nil
}

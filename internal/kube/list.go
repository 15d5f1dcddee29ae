package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

const (
	deploymentNameIndex = "spec.deploymentName"
	pageSize            = 250
)

// IndexSessionJobs adds to a cache the index that SessionJobsOn needs.
func IndexSessionJobs(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &v1beta1.FlinkSessionJob{}, deploymentNameIndex, func(job client.Object) []string {
		return []string{job.(*v1beta1.FlinkSessionJob).Spec.DeploymentName}
	})
}

// SessionJobsOn returns the session jobs that name a cluster. They belong to the cache, and must not be changed.
func SessionJobsOn(
	ctx context.Context, cache client.Reader, cluster types.NamespacedName,
) (jobs []*v1beta1.FlinkSessionJob, err error) {
	var list v1beta1.FlinkSessionJobList
	onCluster := client.MatchingFields{deploymentNameIndex: cluster.Name}
	err = cache.List(ctx, &list, client.InNamespace(cluster.Namespace), onCluster, client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		jobs = append(jobs, &list.Items[i])
	}
	return jobs, err
}

// ForEach visits a namespace's objects a page at a time, so that memory does not grow with their number.
func ForEach[T runtime.Object](
	ctx context.Context, live client.Reader, namespace string, empty client.ObjectList, visit func(T),
) error {
	next := ""
	for {
		page := empty.DeepCopyObject().(client.ObjectList)
		err := live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			visit(item.(T))
			return nil
		})
		next = page.GetContinue()
		if err != nil || next == "" {
			return err
		}
	}
}

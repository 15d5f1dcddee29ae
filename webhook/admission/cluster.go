package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Cluster reads facts from a Kubernetes cluster: Flink resources from a cache, and everything else live, so
// that memory does not grow with the objects of other programs.
type ClusterSource struct {
	cached client.Reader
	live   client.Reader
	client client.Client
	// granted remembers briefly the rights that a service account was found to have.
	granted *cache.LRUExpireCache
	// versions holds briefly what live reads found of Flink resources, which shows when the cache is behind.
	versions *cache.Expiring
	// claims holds briefly those that exist, since each job of a cluster asks for the same.
	claims *cache.Expiring
	// uncached reads claims and single Flink resources live.
	uncached bool
}

const deploymentNameIndex = "spec.deploymentName"

// NewClusterSource registers the informers and the index that it needs with the manager's cache.
func NewClusterSource(ctx context.Context, mgr manager.Manager) (*ClusterSource, error) {
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1beta1.FlinkSessionJob{}, deploymentNameIndex, func(object client.Object) []string {
		return []string{object.(*v1beta1.FlinkSessionJob).Spec.DeploymentName}
	})
	if err == nil {
		_, err = mgr.GetCache().GetInformer(ctx, &v1beta1.FlinkDeployment{})
	}
	if err != nil {
		return nil, fmt.Errorf("watching the Flink resources (are their CRDs installed?): %w", err)
	}
	return &ClusterSource{
		cached: mgr.GetCache(), live: mgr.GetAPIReader(), client: mgr.GetClient(),
		granted: cache.NewLRUExpireCache(4096), versions: cache.NewExpiring(), claims: cache.NewExpiring(),
	}, nil
}

// Uncached returns a source whose claims and single Flink resources are never stale.
func (c *ClusterSource) Uncached() *ClusterSource {
	uncached := *c
	uncached.uncached = true
	return &uncached
}

// OnCluster selects, in the manager's cache, the session jobs that name a cluster.
func OnCluster(cluster types.NamespacedName) client.ListOption {
	return &client.ListOptions{Namespace: cluster.Namespace, FieldSelector: fields.OneTermEqualSelector(deploymentNameIndex, cluster.Name)}
}

// versionLifetime covers the time between the two webhooks of one request.
const versionLifetime = 10 * time.Second

type resourceKey struct {
	kind string
	types.NamespacedName
}

// Resource reads live what the cache lacks, or holds in another version than the last live read found.
func (c *ClusterSource) Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate) {
	object := v1beta1.New(kind)
	if !c.uncached && c.cached.Get(ctx, key, object, client.UnsafeDisableDeepCopy) == nil {
		if version, read := c.versions.Get(resourceKey{kind, key}); !read || version == object.GetResourceVersion() {
			return object, rules.Yes
		}
		object = v1beta1.New(kind) // The first shares its fields with the cache.
	}
	exists := c.get(ctx, key, object)
	if exists != rules.Unknown {
		c.versions.Set(resourceKey{kind, key}, object.GetResourceVersion(), versionLifetime)
	}
	return object, exists
}

func (c *ClusterSource) get(ctx context.Context, key types.NamespacedName, object client.Object) rules.Tristate {
	if rest.IsValidPathSegmentName(key.Name) != nil {
		return rules.No
	}
	switch err := c.live.Get(ctx, key, object); {
	case err == nil:
		return rules.Yes
	case apierrors.IsNotFound(err):
		return rules.No
	default:
		log.FromContext(ctx).Error(err, "a fact stays unknown")
		return rules.Unknown
	}
}

func (c *ClusterSource) metadata(ctx context.Context, kind schema.GroupVersionKind, key types.NamespacedName) (*metav1.PartialObjectMetadata, rules.Tristate) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object, c.get(ctx, key, object)
}

// Names returns the names of the kind's resources in a namespace.
func (c *ClusterSource) Names(ctx context.Context, kind, namespace string) (names []string) {
	var list client.ObjectList = &v1beta1.FlinkDeploymentList{}
	if kind == v1beta1.KindSessionJob {
		list = &v1beta1.FlinkSessionJobList{}
	}
	if c.cached.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) == nil {
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			names = append(names, item.(client.Object).GetName())
			return nil
		})
	}
	slices.Sort(names)
	return names
}

// JobsOn returns the session jobs that name a cluster.
func (c *ClusterSource) JobsOn(ctx context.Context, cluster types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	var list v1beta1.FlinkSessionJobList
	if err := c.cached.List(ctx, &list, OnCluster(cluster), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "a fact stays unknown")
	}
	for i := range list.Items {
		jobs = append(jobs, &list.Items[i])
	}
	slices.SortFunc(jobs, func(a, b *v1beta1.FlinkSessionJob) int { return strings.Compare(a.Name, b.Name) })
	return jobs
}

const claimLifetime = 5 * time.Second

// Claim returns whether a claim exists, and how it can be mounted.
func (c *ClusterSource) Claim(ctx context.Context, key types.NamespacedName) rules.Claim {
	if known, found := c.claims.Get(key); found && !c.uncached {
		return known.(rules.Claim)
	}
	var claim corev1.PersistentVolumeClaim
	fact := rules.Claim{Exists: c.get(ctx, key, &claim)}
	if fact.AccessModes = claim.Spec.AccessModes; fact.Exists == rules.Yes {
		c.claims.Set(key, fact, claimLifetime)
	}
	return fact
}

// NamespaceLabels returns the labels of a namespace, or nil if they cannot be read.
func (c *ClusterSource) NamespaceLabels(ctx context.Context, name string) map[string]string {
	namespace, exists := c.metadata(ctx, corev1.SchemeGroupVersion.WithKind("Namespace"), types.NamespacedName{Name: name})
	if exists != rules.Yes {
		return nil
	}
	return labelsOf(namespace)
}

// labelsOf is never nil: it adds the label that the API server gives every namespace.
func labelsOf(namespace metav1.Object) map[string]string {
	return labels.Merge(namespace.GetLabels(), labels.Set{corev1.LabelMetadataName: namespace.GetName()})
}

// ConfigMap returns whether a ConfigMap exists.
func (c *ClusterSource) ConfigMap(ctx context.Context, key types.NamespacedName) rules.Tristate {
	_, exists := c.metadata(ctx, corev1.SchemeGroupVersion.WithKind("ConfigMap"), key)
	return exists
}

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
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	// versionLifetime covers the time between the mutating and the validating webhook of one request.
	versionLifetime = 10 * time.Second
	claimLifetime   = 5 * time.Second
)

// ClusterSource reads facts from a Kubernetes cluster. It reads Flink resources from a cache, and all other objects
// live, so that its memory does not grow with the objects of other programs.
type ClusterSource struct {
	cached client.Reader
	live   client.Reader
	// client creates access reviews.
	client client.Client
	// uncached makes Resource and Claim always read live.
	uncached bool

	// liveVersions briefly holds the resource versions that live reads found, which show when the cache is behind.
	liveVersions *cache.Expiring
	// claims briefly holds the claims that exist, because each job of a cluster asks for the same ones.
	claims *cache.Expiring
	// grants briefly holds the permissions that service accounts were found to have.
	grants *cache.LRUExpireCache
}

// NewClusterSource registers the informers and the index that it needs with the manager's cache.
func NewClusterSource(ctx context.Context, mgr manager.Manager) (*ClusterSource, error) {
	err := kube.IndexSessionJobs(ctx, mgr.GetFieldIndexer())
	if err == nil {
		_, err = mgr.GetCache().GetInformer(ctx, &v1beta1.FlinkDeployment{})
	}
	if err != nil {
		return nil, fmt.Errorf("watching the Flink resources (are their CRDs installed?): %w", err)
	}
	return newClusterSource(mgr.GetCache(), mgr.GetAPIReader(), mgr.GetClient()), nil
}

func newClusterSource(cached, live client.Reader, api client.Client) *ClusterSource {
	return &ClusterSource{
		cached:       cached,
		live:         live,
		client:       api,
		liveVersions: cache.NewExpiring(),
		claims:       cache.NewExpiring(),
		grants:       cache.NewLRUExpireCache(maxGrants),
	}
}

// Uncached returns a source whose Resource and Claim are never out of date.
func (c *ClusterSource) Uncached() *ClusterSource {
	uncached := *c
	uncached.uncached = true
	return &uncached
}

// Resource implements Source. It reads live if the cache lacks the resource, or holds another version of it than a
// recent live read found.
func (c *ClusterSource) Resource(
	ctx context.Context, kind string, key types.NamespacedName,
) (v1beta1.Object, rules.Tristate) {
	id := kube.ID{Kind: kind, NamespacedName: key}
	cached := v1beta1.New(kind)
	if !c.uncached && c.cached.Get(ctx, key, cached, client.UnsafeDisableDeepCopy) == nil {
		version, known := c.liveVersions.Get(id)
		if !known || version == cached.GetResourceVersion() {
			return cached, rules.Yes
		}
	}
	live := v1beta1.New(kind) // Decoding into the other object would write to fields that it shares with the cache.
	exists := c.getLive(ctx, key, live)
	if exists != rules.Unknown {
		c.liveVersions.Set(id, live.GetResourceVersion(), versionLifetime)
	}
	return live, exists
}

// getLive reads an object from the API server, and returns whether it exists.
func (c *ClusterSource) getLive(ctx context.Context, key types.NamespacedName, object client.Object) rules.Tristate {
	if rest.IsValidPathSegmentName(key.Name) != nil {
		return rules.No
	}
	err := c.live.Get(ctx, key, object)
	switch {
	case err == nil:
		return rules.Yes
	case apierrors.IsNotFound(err):
		return rules.No
	default:
		log.FromContext(ctx).Error(err, "a fact stays unknown")
		return rules.Unknown
	}
}

func (c *ClusterSource) getMetadata(
	ctx context.Context, kind schema.GroupVersionKind, key types.NamespacedName,
) (*metav1.PartialObjectMetadata, rules.Tristate) {
	object := kube.Metadata(kind)
	return object, c.getLive(ctx, key, object)
}

// Names implements Source.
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

// JobsOn implements Source.
func (c *ClusterSource) JobsOn(ctx context.Context, cluster types.NamespacedName) []*v1beta1.FlinkSessionJob {
	jobs, err := kube.SessionJobsOn(ctx, c.cached, cluster)
	if err != nil {
		log.FromContext(ctx).Error(err, "a fact stays unknown")
	}
	slices.SortFunc(jobs, func(a, b *v1beta1.FlinkSessionJob) int { return strings.Compare(a.Name, b.Name) })
	return jobs
}

// Claim implements Source.
func (c *ClusterSource) Claim(ctx context.Context, key types.NamespacedName) rules.Claim {
	if known, found := c.claims.Get(key); found && !c.uncached {
		return known.(rules.Claim)
	}
	var claim corev1.PersistentVolumeClaim
	exists := c.getLive(ctx, key, &claim)
	fact := rules.Claim{Exists: exists, AccessModes: claim.Spec.AccessModes}
	if exists == rules.Yes {
		c.claims.Set(key, fact, claimLifetime)
	}
	return fact
}

// NamespaceLabels implements Source.
func (c *ClusterSource) NamespaceLabels(ctx context.Context, name string) map[string]string {
	namespace, exists := c.getMetadata(ctx, kube.Namespace, types.NamespacedName{Name: name})
	if exists != rules.Yes {
		return nil
	}
	return namespaceLabels(namespace)
}

// namespaceLabels adds the label that the API server gives every namespace, so it never returns nil.
func namespaceLabels(namespace metav1.Object) map[string]string {
	return labels.Merge(namespace.GetLabels(), labels.Set{corev1.LabelMetadataName: namespace.GetName()})
}

// ConfigMap implements Source.
func (c *ClusterSource) ConfigMap(ctx context.Context, key types.NamespacedName) rules.Tristate {
	_, exists := c.getMetadata(ctx, kube.ConfigMap, key)
	return exists
}

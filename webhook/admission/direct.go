package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ListedSource is a Source for a program that runs once: it has listed the Flink resources, and reads the rest as needed.
type ListedSource struct {
	*ClusterSource
	resources Source
	unlisted  map[string]bool
}

// NewListedSource takes the listed resources, and the kinds that could not be listed.
func NewListedSource(api client.Client, resources *FileSet, unlisted map[string]bool) ListedSource {
	return ListedSource{&ClusterSource{live: api, client: api, granted: cache.NewLRUExpireCache(4096), claims: cache.NewExpiring()}, resources.SourceFor(""), unlisted}
}

// Resource returns a listed resource.
func (l ListedSource) Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate) {
	if l.unlisted[kind] {
		return nil, rules.Unknown
	}
	return l.resources.Resource(ctx, kind, key)
}

// Names returns those of the listed resources.
func (l ListedSource) Names(ctx context.Context, kind, namespace string) []string {
	return l.resources.Names(ctx, kind, namespace)
}

// JobsOn returns none, since only an edit needs them.
func (ListedSource) JobsOn(context.Context, types.NamespacedName) []*v1beta1.FlinkSessionJob {
	return nil
}

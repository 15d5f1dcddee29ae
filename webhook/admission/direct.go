package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Listed is a Source for a program that runs once: it has listed the Flink resources, and reads the rest as needed.
type Listed struct {
	*Cluster
	resources Source
	unlisted  map[string]bool
}

// NewListed takes the listed resources, and the kinds that could not be listed.
func NewListed(api client.Client, resources *Files, unlisted map[string]bool) Listed {
	return Listed{&Cluster{live: api, client: api, granted: cache.NewLRUExpireCache(4096), claims: cache.NewExpiring()}, resources.SeenFrom(""), unlisted}
}

// Resource returns a listed resource.
func (l Listed) Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Truth) {
	if l.unlisted[kind] {
		return nil, rules.Unknown
	}
	return l.resources.Resource(ctx, kind, key)
}

// Names returns those of the listed resources.
func (l Listed) Names(ctx context.Context, kind, namespace string) []string {
	return l.resources.Names(ctx, kind, namespace)
}

// JobsOn returns none, since only an edit needs them.
func (Listed) JobsOn(context.Context, types.NamespacedName) []*v1beta1.FlinkSessionJob { return nil }

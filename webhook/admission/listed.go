package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ListedSource is a Source for a program that runs once. It has listed the Flink resources beforehand, and reads
// other objects from the cluster when they are needed.
type ListedSource struct {
	*ClusterSource
	listed        Source
	unlistedKinds map[string]bool
}

// NewListedSource takes the resources that were listed, and the kinds that could not be listed.
func NewListedSource(api client.Client, listed *FileSet, unlistedKinds map[string]bool) ListedSource {
	return ListedSource{newClusterSource(nil, api, api), listed.SourceFor(""), unlistedKinds}
}

// Resource implements Source.
func (l ListedSource) Resource(
	ctx context.Context, kind string, key types.NamespacedName,
) (v1beta1.Object, rules.Tristate) {
	if l.unlistedKinds[kind] {
		return nil, rules.Unknown
	}
	return l.listed.Resource(ctx, kind, key)
}

// Names implements Source.
func (l ListedSource) Names(ctx context.Context, kind, namespace string) []string {
	return l.listed.Names(ctx, kind, namespace)
}

// JobsOn returns none, because only an update needs them and an audit validates each resource as a create.
func (ListedSource) JobsOn(context.Context, types.NamespacedName) []*v1beta1.FlinkSessionJob {
	return nil
}

package serve

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// rightsInterval is stretched at random by up to rightsJitter times, so that replicas seldom restart together.
const rightsInterval, rightsJitter = 20 * time.Second, 4

// namespaces sorts the watched namespaces by Sluice's rights, which go when a namespace is deleted. The cache is
// never ready while it cannot read one, and that would stop admission in all the others.
type namespaces struct {
	api          metadata.Interface
	served, lost []string
}

// sortNamespaces counts none as lost if all are, since a cache without namespaces would read the whole cluster.
func sortNamespaces(ctx context.Context, config *rest.Config, watched []string) (*namespaces, error) {
	api, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	n := &namespaces{api: api}
	for _, name := range watched {
		if err := n.read(ctx, name); apierrors.IsForbidden(err) {
			log.FromContext(ctx).Error(err, "A watched namespace is not served. Restore it with helm upgrade, or take it out of watchNamespaces", "namespace", name)
			n.lost = append(n.lost, name)
		} else {
			n.served = append(n.served, name)
		}
	}
	if n.served == nil {
		n.served, n.lost = watched, nil
	}
	return n, nil
}

func (n *namespaces) read(ctx context.Context, name string) error {
	_, err := n.api.Resource(v1beta1.GroupVersion.WithResource("flinkdeployments")).Namespace(name).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// awaitReturn reports whether a lost namespace became readable before the context ended.
func (n *namespaces) awaitReturn(ctx context.Context, interval time.Duration) bool {
	if n.lost == nil {
		return false
	}
	return wait.DelayFunc(func() time.Duration { return wait.Jitter(interval, rightsJitter) }).Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		return slices.ContainsFunc(n.lost, func(name string) bool { return n.read(ctx, name) == nil }), nil
	}) == nil
}

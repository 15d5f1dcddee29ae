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

// Sluice looks for its rights in a forbidden namespace every rightsInterval. The interval is stretched at random by up
// to rightsJitter times, so that replicas seldom restart together.
const (
	rightsInterval = 20 * time.Second
	rightsJitter   = 4
)

// watchedNamespaces splits the watched namespaces by whether Sluice may read them. Its rights in a namespace are
// deleted with that namespace. The cache would then never become ready, which would stop admission in all the others.
type watchedNamespaces struct {
	api       metadata.Interface
	served    []string
	forbidden []string
}

func checkNamespaces(ctx context.Context, config *rest.Config, watched []string) (*watchedNamespaces, error) {
	api, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	n := &watchedNamespaces{api: api}
	for _, name := range watched {
		if err := n.tryList(ctx, name); apierrors.IsForbidden(err) {
			log.FromContext(ctx).Error(err,
				"A watched namespace is not served. Restore it with helm upgrade, or take it out of watchNamespaces",
				"namespace", name)
			n.forbidden = append(n.forbidden, name)
		} else {
			n.served = append(n.served, name)
		}
	}
	if n.served == nil {
		// A cache that is given no namespaces would read the whole cluster.
		n.served = watched
		n.forbidden = nil
	}
	return n, nil
}

func (n *watchedNamespaces) tryList(ctx context.Context, namespace string) error {
	deployments := n.api.Resource(v1beta1.GroupVersion.WithResource("flinkdeployments"))
	_, err := deployments.Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// waitForRights reports whether a forbidden namespace became readable before the context ended.
func (n *watchedNamespaces) waitForRights(ctx context.Context, interval time.Duration) bool {
	if n.forbidden == nil {
		return false
	}
	delay := wait.DelayFunc(func() time.Duration { return wait.Jitter(interval, rightsJitter) })
	err := delay.Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		return slices.ContainsFunc(n.forbidden, func(name string) bool { return n.tryList(ctx, name) == nil }), nil
	})
	return err == nil
}

package admission

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const viewLifetime = time.Minute

// ViewCache remembers the effective view of each cluster that jobs name. Working one out takes longer than all
// of a job's rules. A cache must always be used with the same defaults.
type ViewCache struct{ byName *cache.Expiring }

// NewViewCache returns an empty cache.
func NewViewCache() *ViewCache { return &ViewCache{cache.NewExpiring()} }

// subject is rules.NewSubject with a cache. A nil ViewCache remembers nothing.
func (v *ViewCache) subject(object v1beta1.Object, cluster *flink.Cluster, defaults flink.Defaults) rules.Subject {
	deployment, isDeployment := object.(*v1beta1.FlinkDeployment)
	if v == nil || !isDeployment {
		return rules.NewSubject(object, cluster, defaults)
	}
	name := types.NamespacedName{Namespace: deployment.Namespace, Name: deployment.Name}
	if known, found := v.byName.Get(name); found {
		if view := known.(*flink.Cluster); reflect.DeepEqual(view.Spec, &deployment.Spec) {
			return rules.Subject{Object: object, Cluster: view, Job: view.Job}
		}
	}
	subject := rules.NewSubject(object, nil, defaults)
	v.byName.Set(name, subject.Cluster, viewLifetime)
	return subject
}

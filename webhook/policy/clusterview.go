package policy

import (
	"sync"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
)

// clusterView is the part of an activation that depends on the cluster alone, and that the jobs of a session cluster
// can share. Each of its functions does its work at most once.
type clusterView struct {
	// startup is what the cluster's processes get besides their configuration file.
	startup func() launch.Launch
	// viewUncertainty says why the effective view may not be what runs.
	viewUncertainty func() *uncertainty
	settings        func() processConfig
	pods            func() (map[string]any, *uncertainty)
	// document is the value of the variable cluster, which only a session job has.
	document func() map[string]any
}

// newClusterView takes a nil cluster for one that is not known.
func newClusterView(cluster *flink.Cluster, object v1beta1.Object, gateOnly bool) *clusterView {
	startup := sync.OnceValue(func() launch.Launch {
		if cluster == nil {
			return launch.Launch{}
		}
		return launch.Read(cluster, gateOnly)
	})
	return &clusterView{
		startup:         startup,
		viewUncertainty: sync.OnceValue(func() *uncertainty { return uncertaintyOfView(startup()) }),
		settings:        sync.OnceValue(func() processConfig { return clusterSettings(cluster, gateOnly) }),
		pods:            sync.OnceValues(func() (map[string]any, *uncertainty) { return podsOf(cluster, gateOnly) }),
		document:        sync.OnceValue(func() map[string]any { return authoredFields(object) }),
	}
}

package policy

import (
	"sync"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
)

// clusterView is the part of a scene that depends on the cluster alone. Each piece is worked out at most once.
type clusterView struct {
	// started is what the cluster's processes get besides their configuration file.
	started func() launch.Launch
	// viewDoubt says why the effective view may not be what runs.
	viewDoubt func() *doubt
	settings  func() settings
	pods      func() (map[string]any, *doubt)
	// document is only for a session job's cluster.
	document func() map[string]any
}

// newClusterView takes a nil cluster for one that is not known.
func newClusterView(cluster *flink.Cluster, object v1beta1.Object, gateOnly bool) *clusterView {
	started := sync.OnceValue(func() launch.Launch {
		if cluster == nil {
			return launch.Launch{}
		}
		return launch.Read(cluster, gateOnly)
	})
	return &clusterView{
		started:   started,
		viewDoubt: sync.OnceValue(func() *doubt { return doubtOfView(started()) }),
		settings:  sync.OnceValue(func() settings { return clusterSettings(cluster, gateOnly) }),
		pods:      sync.OnceValues(func() (map[string]any, *doubt) { return podsOf(cluster, gateOnly) }),
		document:  sync.OnceValue(func() map[string]any { return document(object) }),
	}
}

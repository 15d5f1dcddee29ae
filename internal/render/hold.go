package render

import (
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

const keyMinSlots = "slotmanager.number-of-slots.min"

// resourceLimitPrefixes begin the keys that bound a cluster's slots. Flink does not start if they contradict each other.
var resourceLimitPrefixes = []string{"slotmanager.number-of-slots.", "slotmanager.min-total-", "slotmanager.max-total-"}

// restorePath returns the path that Flink is told to restore.
func (r *renderer) restorePath() string {
	if r.deploy.Held {
		return toolbox.HeldPath(r.ConfDir())
	}
	return r.deploy.RestorePath
}

// addHold adds the settings of a job that is held until its restore point is known.
func (r *renderer) addHold(s settings) {
	if strings.EqualFold(s[flink.KeyClaimMode], "CLAIM") {
		// The other colour may have to come back from the same savepoint.
		delete(s, flink.KeyClaimMode)
	}
	if asksForTaskManagers(r.Cluster) {
		s[keyMinSlots] = strconv.Itoa(TaskManagersWhileHeld(r.Cluster) * r.Config.Slots())
	}
}

// asksForTaskManagers reports whether a minimum of slots must start a held job's TaskManagers, and can. The adaptive
// scheduler gets its slots before it restores the job, and a minimum would keep it from scaling down.
func asksForTaskManagers(cluster *flink.Cluster) bool {
	for key := range cluster.Config {
		if flink.HasAnyPrefix(key, resourceLimitPrefixes...) {
			return false
		}
	}
	native := cluster.Mode != v1beta1.ModeStandalone
	return native && !cluster.Config.AdaptiveScheduler() && !cluster.Version.Before(flink.V1_19)
}

// TaskManagersWhileHeld returns how many TaskManagers are sure to start while an application's job is held.
func TaskManagersWhileHeld(cluster *flink.Cluster) int {
	switch {
	case cluster.Mode == v1beta1.ModeStandalone:
		return cluster.TaskManagers()
	case cluster.Config.AdaptiveScheduler():
		return 1 // It asks for as many as the job needs, which main() may choose.
	case !asksForTaskManagers(cluster):
		return 0
	}
	// The minimum lasts for the whole run. So it leaves out a default parallelism that may have no vertex left to apply to.
	widest := 0
	for _, text := range cluster.Config.Map(flink.KeyVertexParallelism) {
		parallelism, _ := flink.ParseInt(text)
		widest = max(widest, parallelism)
	}
	if widest == 0 {
		return cluster.TaskManagers()
	}
	return (widest + cluster.Config.Slots() - 1) / cluster.Config.Slots()
}

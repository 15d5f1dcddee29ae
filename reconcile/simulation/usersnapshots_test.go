package simulation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func (w *world) deleteSnapshots() {
	w.logf("USER: deletes every snapshot")
	for _, snapshot := range w.api.objectStore[v1beta1.KindSnapshot] {
		_ = w.api.delete(v1beta1.KindSnapshot, snapshot.GetName())
	}
}

// createSnapshot creates a snapshot of the job.
func (w *world) createSnapshot(name, spec string, edits ...string) {
	reference := fmt.Sprintf("jobReference: {kind: %s, name: %s}", kindOf(w.object(orders)), orders)
	w.create(v1beta1.KindSnapshot, name, append([]string{inSpec(reference), inSpec(spec)}, edits...)...)
}

// takeSavepoint returns the path of a new savepoint.
func (w *world) takeSavepoint(name string) string {
	w.createSnapshot(name, "savepoint: {}")
	return w.awaitSnapshot(name, "Completed").Status.Path
}

func (w *world) snapshot(name string) *v1beta1.FlinkStateSnapshot {
	found, _ := w.api.get(v1beta1.KindSnapshot, name).(*v1beta1.FlinkStateSnapshot)
	return found
}

// snapshots returns those whose name has that part.
func (w *world) snapshots(part string) (found []*v1beta1.FlinkStateSnapshot) {
	for _, object := range w.api.objectStore[v1beta1.KindSnapshot] {
		if strings.Contains(object.GetName(), part) {
			found = append(found, object.(*v1beta1.FlinkStateSnapshot))
		}
	}
	return found
}

func (w *world) awaitSnapshot(name, reason string) *v1beta1.FlinkStateSnapshot {
	w.waitFor(name+" is "+reason, func() bool {
		if w.snapshot(name) == nil {
			w.failf("%s is gone", name)
		}
		ready := meta.FindStatusCondition(w.snapshot(name).Status.Conditions, v1beta1.ConditionReady)
		return ready != nil && ready.Reason == reason
	})
	return w.snapshot(name)
}

func (w *world) editSnapshot(name string, edits ...string) {
	must(0, w.api.update(edited(w.snapshot(name), edits), false))
}

func (w *world) deleteSnapshot(name string) {
	must(0, w.api.delete(v1beta1.KindSnapshot, name))
}

func (w *world) awaitSnapshotGone(name string) {
	w.waitFor(name+" is gone", func() bool { return w.snapshot(name) == nil })
}

// completedSavepoints is Flink's own count, for a job that takes no checkpoints.
func (w *world) completedSavepoints(t *testing.T) int64 {
	w.run(5) // Flink caches its statistics.
	run := w.lastRun()
	statistics, err := w.jobManager(run.ClusterID).Client().Checkpoints(t.Context(), run.Request.JobID)
	require.NoError(t, err)
	return statistics.Completed
}

func (w *world) createSnapshotWithMetadata(name, spec, metadata string) {
	w.createSnapshot(name, spec, "metadata: {"+metadata+"}")
}

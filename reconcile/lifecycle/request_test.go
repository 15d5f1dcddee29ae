package lifecycle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

var restart = Request{Restart: conditions.Explain(v1beta1.ReasonRestartUnhealthyJob, "It is unhealthy.")}

func TestARequestedRestartStopsTheJobAsAnEditWould(t *testing.T) {
	g := anApplication(savepointMode).running()
	granted := Apply(g.observation(t).Workload, restart)
	assert.Equal(t, restart.Restart, granted.Event)
	assert.Equal(t, ActionNone, granted.Action)
	require.False(t, g.state.Run.Outdated, "the workload's own status is not changed")

	g.state = granted.Status.Sluice
	row{given: g, want: want{box: "Stopping", stop: v1beta1.StopSavepoint}}.check(t)
}

func TestARequestedRestartIsIgnored(t *testing.T) {
	for name, g := range map[string]*given{
		"while the resource is paused":     anApplication().running().annotated(v1beta1.AnnotationPaused, "true"),
		"while an edit is pending":         anApplication().running().edited(newArguments),
		"while the run may be rolled back": anApplication(rollbackOn).started(),
	} {
		t.Run(name, func(t *testing.T) {
			w := g.observation(t).Workload
			assert.Equal(t, Decision{Status: w.Status}, Apply(w, restart))
		})
	}
}

func TestOnlyACheckpointThatTheJobCompletedIsRecorded(t *testing.T) {
	for latest, want := range map[rest.RestorePoint]v1beta1.CheckpointProgress{
		{Path: checkpointPath}:                 v1beta1.CheckpointsCompleted,
		{Path: checkpointPath, Restored: true}: v1beta1.CheckpointsAwaited,
		{Path: savepointPath, Savepoint: true}: v1beta1.CheckpointsAwaited,
	} {
		w := anApplication().running().noCheckpointYet().observation(t).Workload
		status := Apply(w, Request{Checkpoints: &rest.Checkpoints{Latest: &latest}}).Status
		assert.Equal(t, want, status.Sluice.Run.Checkpoints, "%+v", latest)
	}
}

func TestServedNoncesLeaveTheSpecStableAndTheStatusSluices(t *testing.T) {
	g := anApplication().running()
	status := Apply(g.observation(t).Workload, Request{ServedNonces: &TriggerNonces{Savepoint: new(int64(5))}}).Status

	after := g.resolve(t, g.deployed, status.CommonStatus)
	assert.Equal(t, new(int64(5)), after.LastReconciled.Job.Spec.SavepointTriggerNonce)
	assert.True(t, after.IsStable())
	assert.False(t, after.ManagedByOtherOperator())
}

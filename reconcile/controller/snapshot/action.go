package snapshot

import (
	"cmp"
	"context"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// startAction sends a request to the JobManager of the snapshot's target. An error other than a refusal is dropped,
// since the next live read shows whether the request arrived.
func (r *reconciler) startAction(t *snapshotTask, observed *observation, action lifecycle.Action) {
	object := observed.snapshot
	t.StartAction(action, object.Generation, func(ctx context.Context) func(*memory) {
		var disposal rest.TriggerID
		var err error
		if action == snapshot.ActionDispose {
			disposal, err = observed.jobManager.DisposeSavepoint(ctx, observed.target.PathForFlink(object.Status.Path))
		} else {
			err = observed.trigger(ctx)
		}
		result := &snapshot.ActionResult{Action: action, TriggerID: object.Status.TriggerID}
		if rest.Is(err, rest.Refused) {
			result.Rejection = rest.Cause(err)
		}
		return func(m *memory) {
			m.lastResult = result
			m.disposal = disposal
		}
	})
}

func (o *observation) trigger(ctx context.Context) error {
	job := o.live.Job.ID
	trigger := rest.TriggerID(o.snapshot.Status.TriggerID)
	if savepoint := o.snapshot.Spec.Savepoint; savepoint != nil {
		return o.jobManager.TriggerSavepoint(ctx, job, rest.SavepointRequest{
			Trigger:   trigger,
			Directory: cmp.Or(strings.TrimSpace(savepoint.Path), o.target.Deployed().Config.Text(flink.KeySavepointDir)),
			Format:    savepoint.FormatType,
		})
	}
	config, err := o.jobManager.CheckpointConfig(ctx, job)
	if err != nil {
		return err
	}
	if config.Changelog {
		// A full checkpoint would fail a job that uses the changelog backend.
		return o.jobManager.TriggerCheckpoint(ctx, job, trigger, rest.CheckpointConfigured)
	}
	return o.jobManager.TriggerCheckpoint(ctx, job, trigger, rest.CheckpointFull)
}

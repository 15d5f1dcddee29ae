package action

import (
	"cmp"
	"context"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// stopWithSavepoint asks Flink to stop the job. It is safe to repeat, because Flink takes only one savepoint for each
// trigger ID.
func (x *execution) stopWithSavepoint(ctx context.Context) error {
	deployed := x.scope.Deployed()
	desired := x.scope.Desired
	request := rest.SavepointRequest{
		Trigger: rest.TriggerID(x.scope.Status.Sluice.Stop.TriggerID),
		// The running job's directory comes first, since that of a new spec may not be mounted yet.
		Directory: cmp.Or(
			deployed.Config.Text(flink.KeySavepointDir),
			desired.Config.Text(flink.KeySavepointDir),
			deployed.Config.Text(flink.KeyCheckpointDir),
			desired.Config.Text(flink.KeyCheckpointDir),
		),
		Format: desired.Operator.SavepointFormat,
	}
	// Draining ends event time, so it is only for a job that will not be resumed.
	drain := x.scope.Deleting() && desired.Operator.DrainOnDelete
	return x.jobManager().Stop(ctx, rest.JobID(x.scope.Run().JobID), request, drain)
}

func (x *execution) cancel(ctx context.Context) error {
	return x.jobManager().Cancel(ctx, x.decision.JobID)
}

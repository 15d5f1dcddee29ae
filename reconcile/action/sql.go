package action

import (
	"context"
	"errors"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// scriptError means that Flink cannot plan the edited script of a session job.
type scriptError struct{ cause string }

func (e scriptError) Error() string { return e.cause }

// planScript is the preflight of a session job: its JobManager plans a changed script before the job is stopped for it.
func (x *execution) planScript(ctx context.Context, job *flink.Job, jar rest.JarID) error {
	run, deployed := x.scope.Run(), x.scope.Deployed()
	replacesJob := run != nil && run.WasRunning && run.End == nil && deployed.HasJob()
	isEdit := replacesJob && x.scope.Edited() && job.JarIdentity() != deployed.Job.JarIdentity()
	if !job.IsSQL() || !isEdit || !job.Operator.Preflight {
		return nil
	}
	err := x.jobManager().PlanJar(ctx, jar, rest.PlanRequest{
		EntryClass:    toolbox.SQLClass,
		Args:          []string{toolbox.SQLPlanArgument},
		Configuration: render.JobConfig(job, deployed.Cluster.Version, false),
	})
	if err == nil {
		return nil
	}
	x.outcome.JarsUncertain = x.jobManager().DeleteJar(ctx, jar) != nil
	if answer, fromFlink := errors.AsType[*rest.Error](err); fromFlink && answer.Kind == rest.ProgramFailed {
		return scriptError{answer.Cause}
	}
	return err
}

package action

import (
	"context"
	"errors"

	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// submit runs the uploaded jar under the job ID in the status. It then deletes the jar, so that a delayed copy of the
// request cannot start a second job.
func (x *execution) submit(ctx context.Context) error {
	run := x.scope.Run()
	spec := x.scope.Deployed()
	jar := rest.JarID(run.Request.JarID)
	entryClass := spec.Job.Spec.EntryClass
	if spec.Job.IsSQL() {
		entryClass = toolbox.SQLClass
	}
	_, err := x.jobManager().RunJar(ctx, jar, rest.RunRequest{
		JobID:                 rest.JobID(run.JobID),
		EntryClass:            entryClass,
		Args:                  spec.Job.Spec.Args,
		Parallelism:           int32(x.scope.JobToStart().Parallelism),
		SavepointPath:         x.scope.PathForFlink(run.From.Path),
		AllowNonRestoredState: spec.Job.Spec.AllowNonRestoredState,
		Configuration:         render.JobConfig(spec.Job, spec.Cluster.Version, run.Changelog),
	})
	// If this fails, the next live read finds the jar, and deleteJars follows.
	x.outcome.JarsUncertain = x.jobManager().DeleteJar(ctx, jar) != nil
	return err
}

func (x *execution) deleteJars(ctx context.Context) error {
	x.outcome.JarsUncertain = true
	var failures []error
	for _, jar := range x.decision.Jars {
		failures = append(failures, x.jobManager().DeleteJar(ctx, jar))
	}
	return errors.Join(failures...)
}

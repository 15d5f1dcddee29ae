package reconcile

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// startAction carries out a decision in the background.
func (e *engine) startAction(s *subject, seen *sight, work *errand, decision lifecycle.Decision) {
	if decision.Action == lifecycle.Submit {
		work.update(func() { work.upload = nil }) // It serves this request and no other.
	}
	e.start(s.id, work, decision.Action, s.Meta.Generation, func(ctx context.Context) func() {
		log.FromContext(ctx).V(1).Info("acting", "kind", s.id.kind, "resource", s.id.String(), "action", decision.Action)
		var upload *lifecycle.Upload
		var err error
		if decision.Action == lifecycle.UploadJar {
			upload, err = e.uploadJar(ctx, s, seen, decision.Job)
		} else {
			err = e.act(ctx, s, seen, decision)
		}
		outcome := &lifecycle.Outcome{Action: decision.Action, Intent: decision.Intent}
		if err != nil {
			outcome.Failure = failureOf(decision.Action, err)
			outcome.Failure.Message = e.withPythonCause(ctx, seen, outcome.Failure.Message)
			outcome.Rejected = rest.Is(err, rest.Refused) || rest.Is(err, rest.ProgramFailed) || rest.Is(err, rest.NotFound)
		}
		return func() {
			if work.outcome = outcome; upload != nil {
				work.upload = upload
			}
		}
	})
}

func (e *engine) act(ctx context.Context, s *subject, seen *sight, decision lifecycle.Decision) error {
	switch decision.Action {
	case lifecycle.Deploy:
		return e.deploy(ctx, s, seen)
	case lifecycle.RemoveCluster:
		return e.removeCluster(ctx, s, seen)
	case lifecycle.DeleteHA:
		return e.deleteHA(ctx, seen)
	case lifecycle.DropJobGraphs:
		return e.dropJobGraphs(ctx, seen)
	case lifecycle.Submit:
		return e.submit(ctx, s, seen)
	case lifecycle.DeleteJars:
		return e.deleteJars(ctx, seen, decision.Jars)
	case lifecycle.StopWithSavepoint:
		return e.stopWithSavepoint(ctx, s, seen)
	case lifecycle.Cancel:
		return e.flinkAt(seen).Cancel(ctx, decision.JobID)
	case lifecycle.Rescale:
		return e.rescale(ctx, s, seen)
	case lifecycle.Release:
		return e.release(ctx, s, decision.Survivor)
	default:
		return fmt.Errorf("there is no action %q", decision.Action)
	}
}

func failureOf(action lifecycle.Action, err error) *lifecycle.Cause {
	var (
		taken    nameTaken
		download *artifact.Error
		flink    *rest.Error
	)
	switch {
	case errors.As(err, &taken):
		return lifecycle.NewCause(lifecycle.ReasonNameTaken, "%v", taken)
	case errors.As(err, &download):
		return lifecycle.NewCause(lifecycle.ReasonJarUnavailable, "The jar cannot be fetched: %v.", download)
	case !errors.As(err, &flink):
		return lifecycle.NewCause(lifecycle.ReasonDeployFailed, "The step %s failed: %v", action, err)
	case action == lifecycle.Submit && (flink.Kind == rest.ProgramFailed || flink.Kind == rest.Refused):
		return lifecycle.NewCause(lifecycle.ReasonProgramFailed, "The job could not be started: %s", flink.Cause)
	case action == lifecycle.StopWithSavepoint && flink.Kind == rest.Refused:
		return lifecycle.NewCause(lifecycle.ReasonSavepointFailed, "Flink refused the savepoint, so the job keeps running: %s", flink.Cause)
	default:
		return lifecycle.NewCause(lifecycle.ReasonJobManagerUnreachable, "The step %s failed at the JobManager: %s", action, flink.Cause)
	}
}

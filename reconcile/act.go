package reconcile

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// startAction carries out a decision in the background.
func (e *engine) startAction(s *subject, seen *sight, work *errand, decision lifecycle.Decision) {
	if decision.Action == lifecycle.ActionSubmit {
		work.update(func() { work.upload = nil }) // It serves this request and no other.
	}
	e.start(s.id, work, decision.Action, s.Meta.Generation, func(ctx context.Context) func() {
		log.FromContext(ctx).V(1).Info("acting", "kind", s.id.kind, "resource", s.id.String(), "action", decision.Action)
		var upload *lifecycle.UploadedJar
		var err error
		if decision.Action == lifecycle.ActionUploadJar {
			upload, err = e.uploadJar(ctx, s, seen, decision.Job)
		} else {
			err = e.act(ctx, s, seen, decision)
		}
		outcome := &lifecycle.ActionResult{Action: decision.Action, Intent: decision.Intent}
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
	case lifecycle.ActionDeploy:
		return e.deploy(ctx, s, seen)
	case lifecycle.ActionRemoveCluster:
		return e.removeCluster(ctx, s, seen)
	case lifecycle.ActionDeleteHA:
		return e.deleteHA(ctx, seen)
	case lifecycle.ActionDropJobGraphs:
		return e.dropJobGraphs(ctx, seen)
	case lifecycle.ActionSubmit:
		return e.submit(ctx, s, seen)
	case lifecycle.ActionDeleteJars:
		return e.deleteJars(ctx, seen, decision.Jars)
	case lifecycle.ActionStopWithSavepoint:
		return e.stopWithSavepoint(ctx, s, seen)
	case lifecycle.ActionCancel:
		return e.flinkAt(seen).Cancel(ctx, decision.JobID)
	case lifecycle.ActionRescale:
		return e.rescale(ctx, s, seen)
	case lifecycle.ActionFinalize:
		return e.release(ctx, s, decision.FinalSnapshot)
	default:
		return fmt.Errorf("there is no action %q", decision.Action)
	}
}

func failureOf(action lifecycle.Action, err error) *conditions.Explanation {
	var (
		taken    nameTaken
		download *artifact.Error
		flink    *rest.Error
	)
	switch {
	case errors.As(err, &taken):
		return conditions.Explain(v1beta1.ReasonNameTaken, "%v", taken)
	case errors.As(err, &download):
		return conditions.Explain(v1beta1.ReasonJarUnavailable, "The jar cannot be fetched: %v.", download)
	case !errors.As(err, &flink):
		return conditions.Explain(v1beta1.ReasonDeployFailed, "The step %s failed: %v", action, err)
	case action == lifecycle.ActionSubmit && (flink.Kind == rest.ProgramFailed || flink.Kind == rest.Refused):
		return conditions.Explain(v1beta1.ReasonProgramFailed, "The job could not be started: %s", flink.Cause)
	case action == lifecycle.ActionStopWithSavepoint && flink.Kind == rest.Refused:
		return conditions.Explain(v1beta1.ReasonSavepointFailed, "Flink refused the savepoint, so the job keeps running: %s", flink.Cause)
	default:
		return conditions.Explain(v1beta1.ReasonJobManagerUnreachable, "The step %s failed at the JobManager: %s", action, flink.Cause)
	}
}

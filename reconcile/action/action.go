// Package action carries out the actions that package lifecycle decides on. An action decides nothing: all that it
// needs is in the stored status and in the live read that the decision saw.
//
// Begin with execution.run, which maps each action to its method. The process may die at any request, so a method
// must be safe to run again. CONTRIBUTING.md says how to add an action.
package action

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// Executor carries out actions.
type Executor struct {
	Client    client.Client
	Live      client.Reader
	Flink     http.RoundTripper
	OpenJar   OpenJarFunc
	Diagnoser *observe.Diagnoser
	Events    events.EventRecorder
	Now       func() time.Time
	RandomID  func() string
}

// execution is one action in progress.
type execution struct {
	*Executor
	scope    *observe.Scope
	objects  *observe.ClusterObjects
	decision lifecycle.Decision

	uploaded *lifecycle.UploadedJar
}

// Execute carries out the decision's action. It returns how that ended, and the jar that it uploaded, if any.
func (e *Executor) Execute(
	ctx context.Context, observed *observe.Result, decision lifecycle.Decision,
) (*lifecycle.ActionResult, *lifecycle.UploadedJar) {
	id := observed.Scope.ID
	log.FromContext(ctx).V(1).Info("acting", "kind", id.Kind, "resource", id.String(), "action", decision.Action)
	x := &execution{Executor: e, scope: observed.Scope, objects: observed.Objects, decision: decision}
	result := &lifecycle.ActionResult{Action: decision.Action, Intent: decision.Intent}
	if err := x.run(ctx); err != nil {
		result.Failure = explain(decision.Action, err)
		result.Failure.Message = e.Diagnoser.WithPythonCause(ctx, x.objects, result.Failure.Message)
		result.Rejected = rest.Is(err, rest.Refused) || rest.Is(err, rest.ProgramFailed) || rest.Is(err, rest.NotFound)
	}
	return result, x.uploaded
}

func (x *execution) run(ctx context.Context) error {
	switch x.decision.Action {
	case lifecycle.ActionDeploy:
		return x.deploy(ctx)
	case lifecycle.ActionRemoveCluster:
		return x.removeCluster(ctx)
	case lifecycle.ActionDeleteHA:
		return x.deleteHA(ctx)
	case lifecycle.ActionDropJobGraphs:
		return x.dropJobGraphs(ctx)
	case lifecycle.ActionUploadJar:
		return x.uploadJar(ctx)
	case lifecycle.ActionSubmit:
		return x.submit(ctx)
	case lifecycle.ActionDeleteJars:
		return x.deleteJars(ctx)
	case lifecycle.ActionStopWithSavepoint:
		return x.stopWithSavepoint(ctx)
	case lifecycle.ActionCancel:
		return x.jobManager().Cancel(ctx, x.decision.JobID)
	case lifecycle.ActionRescale:
		return x.rescale(ctx)
	case lifecycle.ActionFinalize:
		return x.finalize(ctx)
	default:
		return fmt.Errorf("there is no action %q", x.decision.Action)
	}
}

func (x *execution) jobManager() *rest.Client {
	return x.objects.RESTClient(x.Flink)
}

// explain turns the error of an action into the reason and the message that the status shows.
func explain(action lifecycle.Action, err error) *conditions.Explanation {
	if conflict, is := errors.AsType[nameConflictError](err); is {
		return conditions.Explain(v1beta1.ReasonNameTaken, "%v", conflict)
	}
	if download, is := errors.AsType[*artifact.Error](err); is {
		return conditions.Explain(v1beta1.ReasonJarUnavailable, "The jar cannot be fetched: %v.", download)
	}
	answer, fromFlink := errors.AsType[*rest.Error](err)
	switch {
	case !fromFlink:
		return conditions.Explain(v1beta1.ReasonDeployFailed, "The step %s failed: %v", action, err)
	case action == lifecycle.ActionSubmit && (answer.Kind == rest.ProgramFailed || answer.Kind == rest.Refused):
		return conditions.Explain(v1beta1.ReasonProgramFailed, "The job could not be started: %s", answer.Cause)
	case action == lifecycle.ActionStopWithSavepoint && answer.Kind == rest.Refused:
		return conditions.Explain(v1beta1.ReasonSavepointFailed,
			"Flink refused the savepoint, so the job keeps running: %s", answer.Cause)
	default:
		return conditions.Explain(v1beta1.ReasonJobManagerUnreachable,
			"The step %s failed at the JobManager: %s", action, answer.Cause)
	}
}

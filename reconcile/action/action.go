// Package action carries out the actions that package lifecycle decides on. An action decides nothing: all that it
// needs is in the stored status and in the live read that the decision saw.
//
// Begin with methods, which maps each action to its method. The process may die at any request, so a method
// must be safe to run again. CONTRIBUTING.md says how to add an action.
package action

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

var methods = map[lifecycle.Action]func(*execution, context.Context) error{
	lifecycle.ActionDeploy:            (*execution).deploy,
	lifecycle.ActionRemoveCluster:     (*execution).removeCluster,
	lifecycle.ActionDeleteHA:          (*execution).deleteHA,
	lifecycle.ActionDropJobGraphs:     (*execution).dropJobGraphs,
	lifecycle.ActionUploadJar:         (*execution).uploadJar,
	lifecycle.ActionSubmit:            (*execution).submit,
	lifecycle.ActionDeleteJars:        (*execution).deleteJars,
	lifecycle.ActionStopWithSavepoint: (*execution).stopWithSavepoint,
	lifecycle.ActionCancel:            (*execution).cancel,
	lifecycle.ActionRelease:           (*execution).release,
	lifecycle.ActionRescale:           (*execution).rescale,
	lifecycle.ActionFinalize:          (*execution).finalize,
}

// execution is one action in progress.
type execution struct {
	*env.Env
	scope    *observe.Scope
	objects  *observe.ClusterObjects
	decision lifecycle.Decision

	outcome Outcome
}

// Outcome is how an action ended, and what it did to the jars on the JobManager.
type Outcome struct {
	Result *lifecycle.ActionResult
	// Uploaded is the jar that the action uploaded, or nil.
	Uploaded *lifecycle.UploadedJar
	// JarsUncertain means that only a list of the JobManager's jars can tell which of the job's are there now.
	JarsUncertain bool
}

// Execute carries out the decision's action.
func Execute(
	ctx context.Context, observer *observe.Observer, observed *observe.Result, decision lifecycle.Decision,
) Outcome {
	id := observed.Scope.ID
	log.FromContext(ctx).V(1).Info("acting", "kind", id.Kind, "resource", id.String(), "action", decision.Action)
	x := &execution{Env: observer.Env, scope: observed.Scope, objects: observed.Objects, decision: decision}
	result := &lifecycle.ActionResult{Action: decision.Action, Intent: decision.Intent}
	if err := x.run(ctx); err != nil {
		result.Failure = explain(decision.Action, err)
		result.Failure.Message = observer.WithPythonCause(ctx, x.objects, result.Failure.Message)
		result.Rejected = rest.Is(err, rest.Refused) || rest.Is(err, rest.ProgramFailed) || rest.Is(err, rest.NotFound)
	}
	result.Ended = x.Now()
	x.outcome.Result = result
	return x.outcome
}

func (x *execution) run(ctx context.Context) error {
	method, exists := methods[x.decision.Action]
	if !exists {
		return fmt.Errorf("there is no action %q", x.decision.Action)
	}
	return method(x, ctx)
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
	if script, is := errors.AsType[scriptError](err); is {
		return conditions.Explain(v1beta1.ReasonPreflightFailed,
			"The edit is not applied, and the old spec still runs. %v", script)
	}
	if errors.Is(err, errNoCheckpoint) {
		return conditions.Explain(v1beta1.ReasonCannotKeepState, "The rescale waits, because %v.", err)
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

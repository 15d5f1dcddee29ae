package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/bluegreen"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// audit returns a report for each selected resource, and notes about the run as a whole. The reports hold what could
// be validated even when the error is not nil.
func (a *auditor) audit(
	command *cobra.Command, config *rest.Config, validator admission.Validator, namespace string, selector labels.Selector,
) (reports []report.Resource, notes []string, err error) {
	// A lookup that fails is not logged. One note at the end lists them all.
	ctx := logr.NewContext(command.Context(), logr.Discard())
	api, err := newReadOnlyClient(config, a.accessReviews)
	if err != nil {
		return nil, nil, err
	}
	values, err := newChartValues(a.validation.AllowEntries())
	if err != nil {
		return nil, nil, err
	}
	found, listErr := listResources(ctx, api, namespace)
	if found == nil {
		return nil, nil, listErr
	}
	if found.blueGreenErr != nil {
		api.recordUnchecked("the FlinkBlueGreenDeployments", reasonOf(found.blueGreenErr))
	}
	validator.Source = admission.NewListedSource(api, &found.files, found.forbiddenKinds)
	validator.Policies, err = withClusterPolicies(ctx, config, api, validator.Policies.Current())
	if err != nil {
		return nil, nil, err
	}

	selected := slices.DeleteFunc(found.resources, func(r resource) bool {
		return !selector.Matches(labels.Set(r.object.GetLabels()))
	})
	var ofOtherOperator, readyForTakeover atomic.Int32
	reports = report.Collect(command.ErrOrStderr(), selected, func(r resource) report.Resource {
		toRun := workloadToRun(ctx, validator, r.object)
		if toRun != nil {
			values.add(toRun)
		}
		obstacles, needsTakeover := takeoverFindings(validator, r.object, toRun)
		if needsTakeover {
			ofOtherOperator.Add(1)
			if len(obstacles) == 0 {
				readyForTakeover.Add(1)
			}
		}
		result := validator.Validate(ctx, admission.Request{New: r.object})
		// The findings of policies whose action is audit are shown, and do not fail the run.
		for i := range result.Audited {
			result.Audited[i].Severity = rules.Warning
		}
		return report.NewResource(r.kind, r.object, slices.Concat(result.Findings, result.Audited, obstacles))
	})

	notes = api.notes()
	if ofOtherOperator.Load() > 0 {
		notes = append(notes, fmt.Sprintf("Run by another operator: %d. Ready for a takeover: %d.",
			ofOtherOperator.Load(), readyForTakeover.Load()))
	}
	return reports, append(notes, values.notes()...), errors.Join(listErr, ctx.Err())
}

// withClusterPolicies adds the cluster's policies to those from files. A file's policy replaces one of the same name.
func withClusterPolicies(
	ctx context.Context, config *rest.Config, api *readOnlyClient, fromFiles policy.Set,
) (policy.Set, error) {
	stored, err := admission.NewPolicyWatcher(ctx, config)
	if apierrors.IsForbidden(err) {
		api.recordUnchecked("the cluster's FlinkPolicies", reasonOf(err))
		return fromFiles, nil
	}
	if err != nil {
		return nil, err
	}
	isReplaced := func(p *policy.Policy) bool {
		return slices.ContainsFunc(fromFiles, func(other *policy.Policy) bool { return other.Name == p.Name })
	}
	return append(slices.DeleteFunc(slices.Clone(stored.Current()), isReplaced), fromFiles...), nil
}

// workloadToRun returns nil for another kind, and for a resource that Sluice would not run.
func workloadToRun(ctx context.Context, validator admission.Validator, object v1beta1.Object) *workload.Workload {
	if validator.Installation.GateOnly || v1beta1.IsCanary(object) {
		return nil
	}
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		return workload.FromDeployment(object, validator.Installation.Defaults)
	case *v1beta1.FlinkSessionJob:
		cluster := validator.ResolveReferences(ctx, admission.Request{New: object}).New.Cluster
		return workload.FromSessionJob(object, cluster, validator.Installation.Defaults)
	default:
		return nil
	}
}

// takeoverFindings reports whether Sluice would have to take the object over from another operator, and what stands in
// the way of that. The resource is the result of workloadToRun.
func takeoverFindings(
	validator admission.Validator, object v1beta1.Object, resource *workload.Workload,
) (obstacles []rules.Finding, needsTakeover bool) {
	switch parent, isParent := object.(*v1beta1.FlinkBlueGreenDeployment); {
	case isParent && !validator.Installation.GateOnly && bluegreen.ManagedByOtherOperator(parent):
		return findingsOf(bluegreen.TakeoverObstacles(parent)), true
	case resource != nil && resource.ManagedByOtherOperator():
		return findingsOf(resource.TakeoverObstacles()), true
	default:
		return nil, false
	}
}

func findingsOf(obstacles []workload.TakeoverObstacle) (findings []rules.Finding) {
	for _, obstacle := range obstacles {
		message := "Sluice would not take it over: " + obstacle.Cause
		findings = append(findings, report.TakeoverBlocked.Finding("", message, obstacle.Fix))
	}
	return findings
}

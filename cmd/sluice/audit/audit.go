// Package audit judges the Flink resources of a live cluster, and changes nothing there.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// TakeoverBlocked is the rule for what keeps Sluice from adopting a resource.
var TakeoverBlocked = rules.Rule{
	Name: "takeover-blocked", Severity: rules.Warning, Summary: "In `audit`: another operator runs the resource, and Sluice would not take it over as it is.",
}

const workers = 8

// Options say what to judge, and how.
type Options struct {
	Installation rules.Installation
	// Namespace is empty for all.
	Namespace string
	Selector  labels.Selector
	// Policies are added to the cluster's own, and replace those of the same name.
	Policies policy.Set
	// Prober is nil to leave jars and buckets unknown.
	Prober admission.Prober
	// AccessReviews permits asking the API server what a service account may do.
	AccessReviews bool
	// Progress, if not nil, is told how many resources have been judged.
	Progress func(done, total int)
}

// Result is a report, with sentences about the run as a whole.
type Result struct {
	report.Report
	Notes []string
}

// Run judges each resource as it is stored, as if it were created now. The result holds what could be judged even
// when the error is not nil.
func Run(ctx context.Context, config *rest.Config, options Options) (result Result, err error) {
	ctx = logr.NewContext(ctx, logr.Discard()) // What stays unknown is said once, in a note.
	api, err := connect(config, options.AccessReviews)
	if err != nil {
		return result, err
	}
	found, listErr := list(ctx, api, options.Namespace)
	if found == nil {
		return result, listErr
	}
	policies, err := policiesOf(ctx, config, api, options.Policies)
	if err != nil {
		return result, err
	}
	validator := admission.Validator{Installation: options.Installation, Source: admission.NewListedSource(api, &found.files, found.unlisted), Prober: options.Prober, Policies: policies}
	selected := slices.DeleteFunc(found.resources, func(r resource) bool { return !options.Selector.Matches(labels.Set(r.object.GetLabels())) })
	result.Resources = make([]report.Resource, len(selected))
	tick := check.Counter(options.Progress, len(selected))
	var group errgroup.Group
	group.SetLimit(workers)
	foreign, blocked := 0, 0
	for i, r := range selected {
		obstacles, isForeign := takeover(ctx, validator, r.object)
		if isForeign {
			foreign, blocked = foreign+1, blocked+min(len(obstacles), 1)
		}
		group.Go(func() error {
			validated := validator.Validate(ctx, admission.Request{New: r.object})
			result.Resources[i] = check.Reported(r.kind, r.object, slices.Concat(validated.Findings, asWarnings(validated.Audited), obstacles))
			tick()
			return nil
		})
	}
	err = errors.Join(listErr, group.Wait(), ctx.Err())
	if result.Notes = api.notes(); foreign > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Run by another operator: %d. Ready for a takeover: %d.", foreign, foreign-blocked))
	}
	return result, err
}

func connect(config *rest.Config, accessReviews bool) (*reader, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1beta1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	api, err := client.New(config, client.Options{Scheme: scheme})
	return &reader{Client: api, accessReviews: accessReviews, unknown: map[string]string{}}, err
}

func policiesOf(ctx context.Context, config *rest.Config, api *reader, given policy.Set) (policy.Set, error) {
	live, err := admission.ReadPolicies(ctx, config)
	if apierrors.IsForbidden(err) {
		api.miss("the cluster's FlinkPolicies", because(err))
		return given, nil
	} else if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(slices.Clone(live.Current()), func(stored *policy.Policy) bool {
		return slices.ContainsFunc(given, func(p *policy.Policy) bool { return p.Name == stored.Name })
	})
	return append(kept, given...), nil
}

// asWarnings shows what policies that only audit have found, without failing the run.
func asWarnings(findings []rules.Finding) []rules.Finding {
	for i := range findings {
		findings[i].Severity = rules.Warning
	}
	return findings
}

// takeover returns what stands in the way of one, and whether one is in question.
func takeover(ctx context.Context, validator admission.Validator, object v1beta1.Object) (obstacles []rules.Finding, foreign bool) {
	var resource *lifecycle.Resource
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		resource = lifecycle.OfDeployment(object, validator.Installation.Defaults)
	case *v1beta1.FlinkSessionJob:
		host := validator.ResolveReferences(ctx, admission.Request{New: object}).New.Cluster
		resource = lifecycle.OfSessionJob(object, host, validator.Installation.Defaults)
	}
	if resource == nil || validator.Installation.GateOnly || !resource.Foreign() || v1beta1.IsCanary(object) {
		return nil, false
	}
	for _, obstacle := range resource.TakeoverObstacles() {
		obstacles = append(obstacles, rules.Finding{
			Rule: TakeoverBlocked.Name, Severity: TakeoverBlocked.Severity, Message: "Sluice would not take it over: " + obstacle.Cause, Fix: obstacle.Fix,
		})
	}
	return obstacles, true
}

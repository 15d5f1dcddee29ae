// Package admission validates and defaults a Flink resource. It fetches the facts that the pure packages rules,
// policy and mutate need, and then calls them. Begin with Validator.Validate and Validator.Default.
//
// The webhook, the reconciler and the commands all use one Validator type, and differ only in its Source:
//
//   - ClusterSource reads a cluster, for the webhook and the reconciler.
//   - FileSet holds manifests, for sluice check and sluice test.
//   - ListedSource combines the two, for sluice audit.
package admission

import (
	"context"
	"maps"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/mutate"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Validator validates and defaults resources. Only its Source is required.
type Validator struct {
	Installation rules.Installation
	Source       Source
	// Uncached is set if the facts of the Source may be out of date. An error is then checked against it.
	Uncached Source
	// Partial means that the Source may lack resources that exist.
	Partial bool
	// Prober is nil to use no network.
	Prober Prober
	// Pods is nil to make no dry runs.
	Pods PodTester
	// TLSStores is nil if it is not known which stores Sluice has.
	TLSStores func() rules.TLSStores
	// Policies is nil to apply the built-in rules alone.
	Policies Policies
	// Views is nil to work out the effective view of a job's cluster anew for each job.
	Views *ViewCache
}

// Request is a create or an update.
type Request struct {
	New v1beta1.Object
	// Old is nil on create.
	Old       v1beta1.Object
	Requester User
	DryRun    bool
	// UnknownFields are the paths in a file that the type of New does not have.
	UnknownFields []string
	// TrackedByArgoCD makes Default annotate a session job instead of giving it an owner reference.
	TrackedByArgoCD bool

	// ForChild sets these to the resources that New and Old were made from.
	parent, oldParent *v1beta1.FlinkBlueGreenDeployment
}

// Policies gives the policies in force. A policy.Set gives itself, and a PolicyWatcher gives those of a cluster.
type Policies interface {
	Current() policy.Set
}

// WithSource returns a copy of the validator that takes its facts from the source.
func (v Validator) WithSource(source Source) Validator {
	v.Source = source
	return v
}

// Validate fetches the facts, and evaluates the built-in rules and the policies.
//
// It refuses nothing on the basis of a cache, but validates again, because the same apply may have fixed a job's
// cluster a moment ago. That is quick, since the result of a probe is remembered. If the time is up, the first result
// stands: a second would have fewer facts.
func (v Validator) Validate(ctx context.Context, request Request) policy.Result {
	result := v.validate(ctx, request)
	if v.Uncached == nil || len(rules.Errors(result.Findings)) == 0 || ctx.Err() != nil {
		return result
	}
	return v.WithSource(v.Uncached).validate(ctx, request)
}

func (v Validator) validate(ctx context.Context, request Request) policy.Result {
	request = v.ForChild(ctx, request)
	return request.withFieldsAsSent(v.evaluate(ctx, request))
}

func (v Validator) evaluate(ctx context.Context, request Request) policy.Result {
	// The namespace's labels are read first, because a slow probe could use up all the time.
	policies, env := v.policiesFor(ctx, request.New)

	// A canary is never deployed, so no rule applies to it, and removing its label counts as a create. Only the
	// change of labels is validated as an update.
	var ofLabels policy.Result
	if request.Old != nil && (v1beta1.IsCanary(request.Old) || v1beta1.IsCanary(request.New)) {
		ofLabels = policies.ValidateLabels(request.Old, request.New, env)
		request.Old = nil
	}
	if v1beta1.IsCanary(request.New) {
		return ofLabels
	}

	in := v.ResolveReferences(ctx, request)
	in.Facts.Script.Forbidden = v.scriptIsForbidden(ctx, request)
	v.fetchFacts(ctx, &in)
	return policies.Validate(in, env).With(ofLabels)
}

// ValidateSuspension takes the place of Validate for an update whose only change to the spec is to suspend the job.
// Stopping a job must always be possible, so only a change of labels or annotations in the same update can be refused.
func (v Validator) ValidateSuspension(ctx context.Context, request Request) policy.Result {
	request = v.ForChild(ctx, request)
	sameLabels := maps.Equal(request.Old.GetLabels(), request.New.GetLabels())
	if sameLabels && maps.Equal(request.Old.GetAnnotations(), request.New.GetAnnotations()) {
		return policy.Result{}
	}
	policies, env := v.policiesFor(ctx, request.New)
	if len(policies) == 0 {
		return policy.Result{}
	}
	return request.withFieldsAsSent(policies.ValidateSuspension(v.ResolveReferences(ctx, request), env))
}

// Default returns a copy of the new object with the defaults and the owner references that admission adds. A
// FlinkBlueGreenDeployment gets only its SQL script, since its children get the rest.
func (v Validator) Default(ctx context.Context, request Request) v1beta1.Object {
	if v1beta1.SQLOf(request.New) != nil && !v.scriptIsForbidden(ctx, request) {
		request.New = request.New.DeepCopyObject().(v1beta1.Object)
		v.loadScript(ctx, request.New, request.Old)
	}
	if parent, isParent := request.New.(*v1beta1.FlinkBlueGreenDeployment); isParent {
		return parent.DeepCopy()
	}
	in := v.ResolveReferences(ctx, request)
	policies, env := v.policiesFor(ctx, request.New)
	// The policies go first, because one of their settings may make a built-in default unnecessary.
	if defaulted := policies.Default(in, env); defaulted != request.New {
		in = in.WithNew(defaulted)
	}
	return mutate.Apply(in, request.TrackedByArgoCD)
}

func (v Validator) policiesFor(
	ctx context.Context, object v1beta1.Object,
) (policies policy.Set, env policy.Environment) {
	if v.Policies != nil {
		policies = v.Policies.Current()
	}
	if policies.NeedsLabels(object.GetNamespace()) {
		env.NamespaceLabels = v.Source.NamespaceLabels(ctx, object.GetNamespace())
	}
	env.Now = time.Now()
	return policies, env
}

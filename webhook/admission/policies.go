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

// Policies gives the policies in force. A policy.Set is a fixed one.
type Policies interface {
	Current() policy.Set
}

// Default returns a copy of the new object with what admission adds to it.
func (g Validator) Default(ctx context.Context, request Request, trackedByArgoCD bool) v1beta1.Object {
	in := g.ResolveReferences(ctx, request)
	policies, context := g.policiesFor(ctx, request.New)
	// Policies go first, since a setting of theirs may make a built-in default needless.
	if defaulted := policies.Default(in, context); defaulted != request.New {
		in.New = rules.NewSubject(defaulted, in.Facts.Target.SessionCluster(), g.Installation.Defaults)
	}
	return mutate.Apply(in, trackedByArgoCD)
}

// ValidateSuspension is Result for an update that only suspends. Stopping a job waits for no fact, and only a
// change of labels or annotations that comes with it can be refused.
func (g Validator) ValidateSuspension(ctx context.Context, request Request) policy.Result {
	sameLabels := maps.Equal(request.Old.GetLabels(), request.New.GetLabels())
	if sameLabels && maps.Equal(request.Old.GetAnnotations(), request.New.GetAnnotations()) {
		return policy.Result{}
	}
	policies, context := g.policiesFor(ctx, request.New)
	if len(policies) == 0 {
		return policy.Result{}
	}
	return policies.ValidateSuspension(g.ResolveReferences(ctx, request), context)
}

func (g Validator) policiesFor(ctx context.Context, object v1beta1.Object) (policies policy.Set, context policy.Context) {
	if g.Policies != nil {
		policies = g.Policies.Current()
	}
	if policies.NeedsLabels(object.GetNamespace()) {
		context.NamespaceLabels = g.Source.NamespaceLabels(ctx, object.GetNamespace())
	}
	context.Now = time.Now()
	return policies, context
}

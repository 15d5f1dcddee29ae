// Package admission finds out what the rules are told, from a cluster or from files.
package admission

import (
	"context"
	"maps"
	"slices"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Source answers questions about other objects. What it cannot find out is unknown, never an error.
type Source interface {
	// Resource returns a Flink resource, which the caller must not change.
	Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate)
	Names(ctx context.Context, kind, namespace string) []string
	JobsOn(ctx context.Context, cluster types.NamespacedName) []*v1beta1.FlinkSessionJob
	Claim(ctx context.Context, key types.NamespacedName) rules.Claim
	ConfigMap(ctx context.Context, key types.NamespacedName) rules.Tristate
	Account(ctx context.Context, key types.NamespacedName, needs []flink.Permission) rules.Account
	NamedOwner(ctx context.Context, kind schema.GroupKind, key types.NamespacedName, requester authenticationv1.UserInfo) rules.Owner
	Launcher(ctx context.Context, namespace string, requester authenticationv1.UserInfo) rules.Owner
	// NamespaceLabels returns nil if they are not known.
	NamespaceLabels(ctx context.Context, name string) map[string]string
}

// Prober looks at jars and buckets.
type Prober interface {
	Probe(ctx context.Context, request artifact.Request) artifact.Result
	ProbeBucket(ctx context.Context, namespace, uri string) artifact.Result
}

// Request is a create or an update.
type Request struct {
	// Old is nil on create.
	New, Old  v1beta1.Object
	Requester authenticationv1.UserInfo
	DryRun    bool
	// UnknownFields are the paths in a file that New does not have.
	UnknownFields []string
}

// Validator builds the rules' input.
type Validator struct {
	Installation rules.Installation
	Source       Source
	// Partial means that the Source may lack resources that exist.
	Partial bool
	// Prober is nil to use no network.
	Prober Prober
	// Policies is nil for the built-in rules alone.
	Policies Policies
	// Views is nil to work out a job's cluster each time.
	Views *ViewCache
}

// maxLookups bounds the requests that one manifest can cause for each kind of fact. The rest stay unknown.
const maxLookups = 16

// Validate gathers the facts, and evaluates the rules and the policies.
func (g Validator) Validate(ctx context.Context, request Request) policy.Result {
	policies, context := g.policiesFor(ctx, request.New) // Before a slow probe can use up the time.
	var relabelled policy.Result
	if request.Old != nil && (v1beta1.IsCanary(request.Old) || v1beta1.IsCanary(request.New)) {
		relabelled = policies.ValidateLabels(request.Old, request.New, context)
		request.Old = nil
	}
	if v1beta1.IsCanary(request.New) {
		return relabelled
	}
	in := g.ResolveReferences(ctx, request)
	g.surround(ctx, &in)
	return policies.Validate(in, context).With(relabelled)
}

// ResolveReferences returns the input with the resource's target and owner, which is all that mutation needs.
func (g Validator) ResolveReferences(ctx context.Context, request Request) rules.Input {
	in := rules.Input{Installation: g.Installation, DryRun: request.DryRun, Partial: g.Partial}
	in.Facts.Target, in.Facts.UnknownFields = g.targetOf(ctx, request.New), request.UnknownFields
	cluster := in.Facts.Target.SessionCluster()
	in.New = rules.NewSubject(request.New, cluster, g.Installation.Defaults)
	if request.Old != nil {
		old := rules.NewSubject(request.Old, cluster, g.Installation.Defaults)
		in.Old = &old
	} else if owner := request.New.GetAnnotations()[v1beta1.AnnotationOwner]; owner != "" {
		in.Facts.Owner = g.Owner(ctx, request.New.GetNamespace(), owner, request.Requester)
	}
	return in
}

// Owner looks for the object that a value of the owner annotation asks for.
func (g Validator) Owner(ctx context.Context, namespace, annotation string, requester authenticationv1.UserInfo) rules.Owner {
	if annotation == v1beta1.OwnerLauncher {
		return g.Source.Launcher(ctx, namespace, requester)
	}
	kind, name, valid := g.Installation.ParseOwner(annotation)
	if !valid {
		return rules.Owner{}
	}
	return g.Source.NamedOwner(ctx, kind, types.NamespacedName{Namespace: namespace, Name: name}, requester)
}

func (g Validator) targetOf(ctx context.Context, object v1beta1.Object) rules.Target {
	var reference v1beta1.JobReference
	switch object := object.(type) {
	case *v1beta1.FlinkSessionJob:
		reference = v1beta1.JobReference{Kind: v1beta1.KindDeployment, Name: object.Spec.DeploymentName}
	case *v1beta1.FlinkStateSnapshot:
		if object.Spec.JobReference != nil {
			reference = *object.Spec.JobReference
		}
	}
	if reference.Name == "" || reference.Kind != v1beta1.KindDeployment && reference.Kind != v1beta1.KindSessionJob {
		return rules.Target{}
	}
	found, exists := g.Source.Resource(ctx, reference.Kind, types.NamespacedName{Namespace: object.GetNamespace(), Name: reference.Name})
	target := rules.Target{Exists: exists}
	switch exists {
	case rules.Yes:
		target.Subject = g.Views.of(found, g.targetOf(ctx, found).SessionCluster(), g.Installation.Defaults)
	case rules.No:
		target.ExistingNames = g.Source.Names(ctx, reference.Kind, object.GetNamespace())
	case rules.Unknown:
	}
	return target
}

// surround adds the remaining facts, all at once, so that the slowest of them sets the time.
func (g Validator) surround(ctx context.Context, in *rules.Input) {
	needs, namespace := in.Needs(), in.New.Object.GetNamespace()
	key := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: namespace, Name: name} }
	var lookups sync.WaitGroup
	defer lookups.Wait()
	in.Facts.Claims = lookUpEach(&lookups, needs.Claims, func(name string) rules.Claim { return g.Source.Claim(ctx, key(name)) })
	in.Facts.ConfigMaps = lookUpEach(&lookups, needs.ConfigMaps, func(name string) rules.Tristate { return g.Source.ConfigMap(ctx, key(name)) })
	in.Facts.Accounts = lookUpEach(&lookups, slices.Collect(maps.Keys(needs.Accounts)), func(name string) rules.Account {
		return g.Source.Account(ctx, key(name), needs.Accounts[name])
	})
	if needs.Jobs {
		in.Facts.Jobs = g.Source.JobsOn(ctx, key(in.New.Object.GetName()))
	}
	if g.Prober == nil {
		return
	}
	in.Facts.Buckets = lookUpEach(&lookups, needs.Buckets, func(uri string) rules.Tristate {
		if g.Prober.ProbeBucket(ctx, namespace, uri).Outcome == artifact.NotFound {
			return rules.No
		}
		return rules.Unknown
	})
	if needs.Jar != nil {
		in.Facts.Jar = g.Prober.Probe(ctx, *needs.Jar)
	}
}

// lookUpEach returns a map that is complete once the group is done.
func lookUpEach[Fact any](group *sync.WaitGroup, names []string, lookUp func(string) Fact) map[string]Fact {
	if len(names) == 0 {
		return nil
	}
	facts := map[string]Fact{}
	var lock sync.Mutex
	for _, name := range names[:min(len(names), maxLookups)] {
		group.Go(func() {
			var fact Fact // It stays unknown if the lookup panics.
			panics.Contain(func() { fact = lookUp(name) })
			lock.Lock()
			defer lock.Unlock()
			facts[name] = fact
		})
	}
	return facts
}

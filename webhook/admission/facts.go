package admission

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// maxLookups limits the requests that one manifest can cause for each kind of fact. Further facts stay unknown.
const maxLookups = 16

// ResolveReferences returns the rules' input with two facts: the resource that this one names, and its owner.
// Defaulting needs no others.
func (v Validator) ResolveReferences(ctx context.Context, request Request) rules.Input {
	in := rules.Input{Installation: v.Installation, DryRun: request.DryRun, Partial: v.Partial}
	in.Facts.UnknownFields = request.UnknownFields
	in.Facts.Target = v.findTarget(ctx, request.New)
	if request.Old != nil {
		in.Old = new(rules.NewSubject(request.Old, in.Facts.Target.SessionCluster(), in.Defaults))
		in.Old.Parent = request.oldParent
	} else if annotation := request.New.GetAnnotations()[v1beta1.AnnotationOwner]; annotation != "" {
		in.Facts.Owner = v.FindOwner(ctx, request.New.GetNamespace(), annotation, request.Requester)
	}
	in.New.Parent = request.parent
	return in.WithNew(request.New)
}

// FindOwner looks for the object that a value of the owner annotation asks for.
func (v Validator) FindOwner(ctx context.Context, namespace, annotation string, user User) rules.Owner {
	if annotation == v1beta1.OwnerLauncher {
		return v.Source.Launcher(ctx, namespace, user)
	}
	kind, name, valid := v.Installation.ParseOwner(annotation)
	if !valid {
		return rules.Owner{}
	}
	return v.Source.NamedOwner(ctx, kind, types.NamespacedName{Namespace: namespace, Name: name}, user)
}

// findTarget looks for the cluster of a session job, or the job of a snapshot.
func (v Validator) findTarget(ctx context.Context, object v1beta1.Object) rules.Target {
	var reference v1beta1.JobReference
	switch object := object.(type) {
	case *v1beta1.FlinkSessionJob:
		reference = v1beta1.JobReference{Kind: v1beta1.KindDeployment, Name: object.Spec.DeploymentName}
	case *v1beta1.FlinkStateSnapshot:
		reference = ptr.Deref(object.Spec.JobReference, reference)
	}
	validKind := reference.Kind == v1beta1.KindDeployment || reference.Kind == v1beta1.KindSessionJob
	if reference.Name == "" || !validKind {
		return rules.Target{}
	}
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: reference.Name}
	found, exists := v.Source.Resource(ctx, reference.Kind, key)
	target := rules.Target{Exists: exists}
	switch exists {
	case rules.Yes:
		// If a snapshot names a session job, that job has a cluster to find in turn.
		target.Subject = v.Views.subject(found, v.findTarget(ctx, found).SessionCluster(), v.Installation.Defaults)
	case rules.No:
		target.ExistingNames = v.Source.Names(ctx, reference.Kind, key.Namespace)
	case rules.Unknown:
	}
	return target
}

// fetchFacts adds the facts that in.Needs asks for. It fetches them all at once, so that it takes only as long as
// the slowest.
func (v Validator) fetchFacts(ctx context.Context, in *rules.Input) {
	needs := in.Needs()
	namespace := in.New.Object.GetNamespace()
	key := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: namespace, Name: name} }
	var lookups sync.WaitGroup
	defer lookups.Wait()
	in.Facts.Claims = lookUpEach(&lookups, needs.Claims, func(name string) rules.Claim {
		return v.Source.Claim(ctx, key(name))
	})
	in.Facts.ConfigMaps = lookUpEach(&lookups, needs.ConfigMaps, func(name string) rules.Tristate {
		return v.Source.ConfigMap(ctx, key(name))
	})
	in.Facts.Accounts = lookUpEach(&lookups, slices.Collect(maps.Keys(needs.Accounts)), func(name string) rules.Account {
		return v.Source.Account(ctx, key(name), needs.Accounts[name])
	})
	if cluster := in.New.Cluster; v.TLSStores != nil && cluster != nil && cluster.RESTOverTLS() {
		in.Facts.TLSStores = new(v.TLSStores())
	}
	if needs.Script != nil && !in.Facts.Script.Forbidden {
		in.Facts.Script = v.findScript(ctx, namespace, needs.Script)
	}
	if needs.Jobs {
		in.Facts.Jobs = v.Source.JobsOn(ctx, key(in.New.Object.GetName()))
	}
	if v.Pods != nil && needs.Pods {
		lookups.Go(func() { panics.Contain(func() { v.dryRunPods(ctx, in) }) })
	}
	if v.Prober == nil {
		return
	}
	in.Facts.Buckets = lookUpEach(&lookups, needs.Buckets, func(uri string) rules.Tristate {
		if v.Prober.ProbeBucket(ctx, namespace, uri).Outcome == artifact.NotFound {
			return rules.No
		}
		return rules.Unknown
	})
	if needs.Jar != nil {
		in.Facts.Jar = v.Prober.Probe(ctx, *needs.Jar)
	}
}

// lookUpEach starts a goroutine for each name. The caller must wait for the group before it reads the returned map.
func lookUpEach[Fact any](group *sync.WaitGroup, names []string, lookUp func(string) Fact) map[string]Fact {
	facts := map[string]Fact{}
	var lock sync.Mutex
	for _, name := range names[:min(len(names), maxLookups)] {
		group.Go(func() {
			var fact Fact // The zero value means unknown, and stays if the lookup panics.
			panics.Contain(func() { fact = lookUp(name) })
			lock.Lock()
			defer lock.Unlock()
			facts[name] = fact
		})
	}
	return facts
}

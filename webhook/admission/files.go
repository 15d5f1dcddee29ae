package admission

import (
	"context"
	"maps"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// FileSet is a set of manifests that serve as each other's facts. The zero value is empty.
type FileSet struct {
	resources map[scope]map[string]versions[v1beta1.Object]
	claims    map[types.NamespacedName]versions[rules.Claim]
	labels    map[string]versions[map[string]string]
}

type scope struct{ kind, namespace string }

// versions holds the objects of one name, by file.
type versions[T any] map[string]T

// pick prefers the version in the same file. Among several elsewhere, nothing says which is meant.
func (v versions[T]) pick(file string) (T, rules.Tristate) {
	version, found := v[file]
	switch {
	case found:
		return version, rules.Yes
	case len(v) == 0:
		return version, rules.No
	case len(v) > 1:
		return version, rules.Unknown
	}
	return slices.Collect(maps.Values(v))[0], rules.Yes
}

func put[K comparable, M ~map[string]V, V any](outer *map[K]M, key K, name string, value V) {
	if *outer == nil {
		*outer = map[K]M{}
	}
	if (*outer)[key] == nil {
		(*outer)[key] = M{}
	}
	(*outer)[key][name] = value
}

// AddResource records a Flink resource.
func (f *FileSet) AddResource(file, kind string, object v1beta1.Object) {
	where := scope{kind, object.GetNamespace()}
	if f.resources[where][object.GetName()] == nil {
		put(&f.resources, where, object.GetName(), versions[v1beta1.Object]{})
	}
	f.resources[where][object.GetName()][file] = object
}

// AddClaim records a claim.
func (f *FileSet) AddClaim(file string, claim *corev1.PersistentVolumeClaim) {
	key := types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
	put(&f.claims, key, file, rules.Claim{Exists: rules.Yes, AccessModes: claim.Spec.AccessModes})
}

// AddNamespace records the labels of a namespace.
func (f *FileSet) AddNamespace(file string, namespace *corev1.Namespace) {
	put(&f.labels, namespace.Name, file, labelsOf(namespace))
}

// SourceFor returns the facts for the objects of one file.
func (f *FileSet) SourceFor(file string) Source { return fileSource{f, file} }

// fileSource takes a Flink resource that the files lack for absent, and anything else for unknown.
type fileSource struct {
	*FileSet
	file string
}

func (s fileSource) Resource(_ context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate) {
	return s.resources[scope{kind, key.Namespace}][key.Name].pick(s.file)
}

func (s fileSource) Names(_ context.Context, kind, namespace string) []string {
	names := s.resources[scope{kind, namespace}]
	if len(names) > rules.MaxCandidates {
		return nil // Sorting them for each job would take quadratic time.
	}
	return slices.Sorted(maps.Keys(names))
}

func (s fileSource) Claim(_ context.Context, key types.NamespacedName) rules.Claim {
	claim, _ := s.claims[key].pick(s.file)
	return claim
}

func (s fileSource) NamespaceLabels(_ context.Context, name string) map[string]string {
	labels, _ := s.labels[name].pick(s.file)
	return labels
}

func (fileSource) JobsOn(context.Context, types.NamespacedName) []*v1beta1.FlinkSessionJob {
	return nil
}

func (fileSource) ConfigMap(context.Context, types.NamespacedName) rules.Tristate {
	return rules.Unknown
}

func (fileSource) Account(context.Context, types.NamespacedName, []flink.Permission) rules.Account {
	return rules.Account{}
}

func (fileSource) NamedOwner(context.Context, schema.GroupKind, types.NamespacedName, authenticationv1.UserInfo) rules.Owner {
	return rules.Owner{}
}

func (fileSource) Launcher(context.Context, string, authenticationv1.UserInfo) rules.Owner {
	return rules.Owner{}
}

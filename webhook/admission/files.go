package admission

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// FileSet holds manifests that serve as facts for each other. The zero value is empty.
type FileSet struct {
	resources  map[kindInNamespace]map[string]byFile[v1beta1.Object]
	claims     map[types.NamespacedName]byFile[rules.Claim]
	configMaps map[types.NamespacedName]byFile[map[string]string]
	labels     map[string]byFile[map[string]string]
}

type kindInNamespace struct{ kind, namespace string }

// byFile holds the objects that have one name, by the file in which each is written.
type byFile[T any] map[string]T

// pick returns the object in the given file, or else the only one. If other files hold several, it cannot know which
// is meant.
func (objects byFile[T]) pick(file string) (T, rules.Tristate) {
	object, found := objects[file]
	switch {
	case found:
		return object, rules.Yes
	case len(objects) == 0:
		return object, rules.No
	case len(objects) > 1:
		return object, rules.Unknown
	}
	return slices.Collect(maps.Values(objects))[0], rules.Yes
}

// put sets outer[key][name], and makes either map if it is nil.
func put[K comparable, M ~map[string]V, V any](outer *map[K]M, key K, name string, value V) {
	if *outer == nil {
		*outer = map[K]M{}
	}
	if (*outer)[key] == nil {
		(*outer)[key] = M{}
	}
	(*outer)[key][name] = value
}

// AddResource records a Flink resource. It replaces one of the same name in the same file.
func (f *FileSet) AddResource(file, kind string, object v1beta1.Object) {
	scope := kindInNamespace{kind, object.GetNamespace()}
	if f.resources[scope][object.GetName()] == nil {
		put(&f.resources, scope, object.GetName(), byFile[v1beta1.Object]{})
	}
	f.resources[scope][object.GetName()][file] = object
}

// AddClaim records a PersistentVolumeClaim.
func (f *FileSet) AddClaim(file string, key types.NamespacedName, modes []corev1.PersistentVolumeAccessMode) {
	put(&f.claims, key, file, rules.Claim{Exists: rules.Yes, AccessModes: modes})
}

// AddConfigMap records the data of a ConfigMap, which may hold a SQL script.
func (f *FileSet) AddConfigMap(file string, key types.NamespacedName, data map[string]string) {
	put(&f.configMaps, key, file, data)
}

// AddNamespace records the labels of a namespace.
func (f *FileSet) AddNamespace(file string, namespace *corev1.Namespace) {
	put(&f.labels, namespace.Name, file, namespaceLabels(namespace))
}

// SourceFor returns the facts for the objects of one file. A Flink resource that the set lacks counts as absent, and
// any other object that it lacks as unknown.
func (f *FileSet) SourceFor(file string) Source { return fileSource{f, file} }

type fileSource struct {
	*FileSet
	file string
}

func (s fileSource) Resource(
	_ context.Context, kind string, key types.NamespacedName,
) (v1beta1.Object, rules.Tristate) {
	return s.resources[kindInNamespace{kind, key.Namespace}][key.Name].pick(s.file)
}

func (s fileSource) Names(_ context.Context, kind, namespace string) []string {
	names := s.resources[kindInNamespace{kind, namespace}]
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

func (s fileSource) Script(_ context.Context, configMap types.NamespacedName, key string) rules.Script {
	data, exists := s.configMaps[configMap].pick(s.file)
	if exists != rules.Yes {
		return rules.Script{}
	}
	return rules.Script{ConfigMapExists: rules.Yes, Text: data[key]}
}

func (fileSource) MayReadConfigMap(context.Context, types.NamespacedName, User) bool { return true }

func (fileSource) Account(context.Context, types.NamespacedName, []flink.Permission) rules.Account {
	return rules.Account{}
}

func (fileSource) NamedOwner(context.Context, schema.GroupKind, types.NamespacedName, User) rules.Owner {
	return rules.Owner{}
}

func (fileSource) Launcher(context.Context, string, User) rules.Owner {
	return rules.Owner{}
}

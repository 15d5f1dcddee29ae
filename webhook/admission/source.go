package admission

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Source answers questions about other objects. It returns no errors: what it cannot find out is unknown.
type Source interface {
	// Resource returns a Flink resource, which the caller must not change.
	Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate)
	// Names returns the sorted names of a kind's resources in a namespace.
	Names(ctx context.Context, kind, namespace string) []string
	// JobsOn returns the session jobs that name a cluster.
	JobsOn(ctx context.Context, cluster types.NamespacedName) []*v1beta1.FlinkSessionJob
	// Claim returns whether a PersistentVolumeClaim exists, and how it can be mounted.
	Claim(ctx context.Context, key types.NamespacedName) rules.Claim
	// ConfigMap returns whether a ConfigMap exists.
	ConfigMap(ctx context.Context, key types.NamespacedName) rules.Tristate
	// Script returns the text under a key of a ConfigMap.
	Script(ctx context.Context, configMap types.NamespacedName, key string) rules.Script
	// MayReadConfigMap reports whether the user is known to have that right.
	MayReadConfigMap(ctx context.Context, key types.NamespacedName, user User) bool
	// Account returns whether a service account exists, and which of the needed permissions it lacks.
	Account(ctx context.Context, key types.NamespacedName, needs []flink.Permission) rules.Account
	// NamedOwner looks for the object that the owner annotation names, if the user may read it.
	NamedOwner(ctx context.Context, kind schema.GroupKind, key types.NamespacedName, user User) rules.Owner
	// Launcher returns the Job of the pod that sent the request, or else that pod.
	Launcher(ctx context.Context, namespace string, user User) rules.Owner
	// NamespaceLabels returns the labels of a namespace, or nil if they are not known.
	NamespaceLabels(ctx context.Context, name string) map[string]string
}

// User is the sender of a request.
type User = authenticationv1.UserInfo

// Prober looks at jars and buckets.
type Prober interface {
	Probe(ctx context.Context, request artifact.Request) artifact.Result
	ProbeBucket(ctx context.Context, namespace, uri string) artifact.Result
}

// Package env names all that the controllers reach outside themselves. Package reconcile fills it in from a manager,
// and the simulation replaces each part.
package env

import (
	"context"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/resttls"
	"github.com/sluice-operator/sluice/reconcile/exception"
	"github.com/sluice-operator/sluice/reconcile/liveness"
	"github.com/sluice-operator/sluice/reconcile/monitor"
	"github.com/sluice-operator/sluice/reconcile/shard"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// Env is the environment of the controllers.
type Env struct {
	Options
	task.Process
	// Client reads from the cache, and Live from the API server.
	Client client.Client
	Live   client.Reader
	Events events.EventRecorder
	// RecordExceptions records the events of a job's failures, and does not wait for that.
	RecordExceptions func(job v1beta1.Object, events []exception.Event)
	// PodLog returns the end of a container's log, or "" if that cannot be read.
	PodLog func(ctx context.Context, pod *corev1.Pod, container string, previous bool) string
	Flink  http.RoundTripper
	// RandomID returns 32 random hexadecimal digits.
	RandomID func() string
	// Limiter bounds the live reads of workloads. It is nil for no bound.
	Limiter *task.Limiter
	// Metrics may be nil.
	Metrics *monitor.Recorder
}

// Options are the part of the environment that the command configures.
type Options struct {
	// Validator checks a spec again before it is acted on. It should confirm its errors live, and need not probe jars.
	Validator Validator
	// OpenJar starts the download of a jar.
	OpenJar  func(context.Context, artifact.Request) (io.ReadCloser, error)
	Defaults flink.Defaults
	// TLS holds the certificates for JobManagers that serve their REST API over TLS.
	TLS      *resttls.Stores
	GateOnly bool
	// TakeoverNamespaces are those in which another operator's resources are taken over without a label.
	TakeoverNamespaces []string
	// IsLeader reports whether this replica's lease still runs. It is nil without leader election.
	IsLeader func() bool
	// Shard is the one of the Shards that this replica belongs to.
	Shard  shard.Name
	Shards shard.List
	// DefaultLease is the lease of the default shard. It has no namespace without leader election.
	DefaultLease types.NamespacedName
	// Liveness is told of each work queue and reconcile. It may be nil.
	Liveness *liveness.Monitor
}

// Validator is admission's rule engine, as far as the reconciler needs it.
type Validator interface {
	// SpecErrors returns what admission would refuse in an object, or "". The old object is nil for a new resource.
	// The version is the resourceVersion that a live read has just found for a session job's cluster.
	SpecErrors(ctx context.Context, old, object v1beta1.Object, clusterVersion string) string
	// TooLarge reports whether the object's spec is too large for its status to record.
	TooLarge(object v1beta1.Object) bool
	// CheckServiceAccount says whether an account is known to be absent, which permissions it lacks, and how to fix that.
	CheckServiceAccount(
		ctx context.Context, account types.NamespacedName, required []flink.Permission,
	) (absent bool, missing []flink.Permission, fix string)
}

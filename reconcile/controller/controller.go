// Package controller describes a controller as data: its name, its watches and its Reconcile. The manager and the
// simulation both run controllers from that description. Each package below this one holds one controller.
// What several of them do alike is here too.
package controller

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/status"
)

// CacheLag is how soon to reconcile again when the cache is behind the API server.
const CacheLag = 200 * time.Millisecond

// Controller describes a controller whose work queue holds requests of type R.
type Controller[R comparable] struct {
	// Name appears in metrics and logs.
	Name string
	// Kind is that of the resources that the requests name. It decides in which shard a request is reconciled.
	Kind    string
	Watches []Watch[R]
	// Reconcile must not wait for Flink. It returns when to run again if no event comes first. Zero means never.
	Reconcile func(ctx context.Context, request R) (requeueAfter time.Duration, err error)
	// Drop is called in place of Reconcile for a resource that another shard has or gets. It cancels the background work
	// for it, and reports whether that has ended and all is forgotten. It is nil for a controller that remembers nothing.
	Drop func(name types.NamespacedName) (done bool)
	// Parallel gives the controller several workers, and retries its errors sooner.
	Parallel bool
}

// Shared is what the controllers of full mode have in common.
type Shared struct {
	*env.Env
	Observer *observe.Observer
	Status   status.Writer
}

// AutoscalerName names the autoscaler's controller for a kind. It watches nothing, so that it costs other jobs nothing.
// The kind's own controller enqueues the autoscaled ones.
func AutoscalerName(kind string) string { return strings.ToLower(kind) + "-autoscaler" }

// Request names a resource to reconcile.
type Request = reconcile.Request

// Watch says which requests the events of one kind cause.
type Watch[R comparable] struct {
	// Object is an empty object of the kind. If it is a PartialObjectMetadata, only metadata is watched.
	Object   client.Object
	Requests func(context.Context, client.Object) []R
	// IgnoreUpdates leaves only the creations and deletions.
	IgnoreUpdates bool
}

// Itself maps an object to its own request.
func Itself(_ context.Context, object client.Object) []Request {
	return []Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
}

// ItsCluster maps an object to the FlinkDeployment that its app label names.
func ItsCluster(_ context.Context, object client.Object) []Request {
	cluster := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[flink.LabelApp]}
	if cluster.Name == "" {
		return nil
	}
	return []Request{{NamespacedName: cluster}}
}

package reconcile

import (
	"net/http"

	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/action"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/controller/cleanup"
	"github.com/sluice-operator/sluice/reconcile/controller/health"
	"github.com/sluice-operator/sluice/reconcile/controller/schedule"
	"github.com/sluice-operator/sluice/reconcile/controller/snapshot"
	"github.com/sluice-operator/sluice/reconcile/controller/workload"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/status"
	"github.com/sluice-operator/sluice/reconcile/task"
)

// Dependencies are all that the controllers reach. The simulation replaces each of them.
type Dependencies struct {
	task.Process
	// Client reads from the cache, and Live from the API server.
	Client    client.Client
	Live      client.Reader
	Events    events.EventRecorder
	PodLog    observe.PodLogFunc
	Flink     http.RoundTripper
	OpenJar   action.OpenJarFunc
	Validator observe.Validator
	// RandomID returns 32 random hexadecimal digits.
	RandomID func() string
	// Limiter bounds the live reads of workloads. It is nil for no bound.
	Limiter *task.Limiter

	Defaults           flink.Defaults
	TakeoverNamespaces []string
}

// Controllers returns all controllers of full mode, except the cascade, which gate-only mode runs too.
func Controllers(d Dependencies) []controller.Controller[controller.Request] {
	clusters := &observe.ClusterCache{
		Defaults: d.Defaults,
		Enqueue:  func(id kube.ID) { d.Enqueue(workload.ControllerName(id.Kind), id.NamespacedName) },
	}
	poller := &observe.Poller{Process: d.Process, Clusters: clusters, Cache: d.Client, Flink: d.Flink}
	diagnoser := &observe.Diagnoser{Live: d.Live, PodLog: d.PodLog, Validator: d.Validator, Now: d.Now}
	live := &observe.LiveReader{Live: d.Live, Clusters: clusters, Poller: poller, Diagnoser: diagnoser, Validator: d.Validator}
	writer := &status.Writer{Client: d.Client, Events: d.Events, Now: d.Now}
	executor := &action.Executor{
		Client:    d.Client,
		Live:      d.Live,
		Flink:     d.Flink,
		OpenJar:   d.OpenJar,
		Diagnoser: diagnoser,
		Events:    d.Events,
		Now:       d.Now,
		RandomID:  d.RandomID,
	}

	snapshots := &snapshot.Reconciler{
		Process:  d.Process,
		Client:   d.Client,
		Live:     d.Live,
		Flink:    d.Flink,
		Clusters: clusters,
		Status:   writer,
		RandomID: d.RandomID,
	}
	controllers := []controller.Controller[controller.Request]{snapshots.Controller()}
	for _, kind := range []string{v1beta1.KindDeployment, v1beta1.KindSessionJob} {
		schedules := &schedule.Reconciler{Kind: kind, Client: d.Client, Live: d.Live, Clusters: clusters, Status: writer, Now: d.Now}
		workloads := &workload.Reconciler{
			Process:            d.Process,
			Kind:               kind,
			Client:             d.Client,
			TakeoverNamespaces: d.TakeoverNamespaces,
			RandomID:           d.RandomID,
			Clusters:           clusters,
			Poller:             poller,
			Live:               live,
			Actions:            executor,
			Status:             writer,
			Limiter:            d.Limiter,
		}
		samples := &health.Reconciler{
			Process:   d.Process,
			Kind:      kind,
			Cache:     d.Client,
			Clusters:  clusters,
			Poller:    poller,
			Diagnoser: diagnoser,
			Status:    writer,
		}
		controllers = append(controllers, schedules.Controller(), workloads.Controller(), samples.Controller())
	}
	guards := &cleanup.Reconciler{Client: d.Client, Live: d.Live}
	return append(controllers, guards.Controller())
}

package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/sluice-operator/sluice/certs"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink/resttls"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/liveness"
	"github.com/sluice-operator/sluice/webhook"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// Run serves until the context ends, and then for the shutdown delay. It also ends when it regains its rights in a
// watched namespace, because the cache can take in a namespace only after a restart.
func Run(ctx context.Context, config *rest.Config, settings Settings) error {
	if err := settings.validate(); err != nil {
		return err
	}
	settings.Installation.Namespace = settings.Namespace
	config = rest.CopyConfig(config)
	// The API server's priority and fairness paces the requests. A queue here would make admission time out.
	config.QPS = -1
	monitor, err := newMonitor(config, settings.LivenessTimeout)
	if err != nil {
		return err
	}
	watched, err := checkNamespaces(ctx, config, settings.WatchNamespaces)
	if err != nil {
		return err
	}
	settings.WatchNamespaces = watched.served
	ctx, restart := context.WithCancel(ctx)
	defer restart()
	panics.Go(func() { limitGarbage(ctx) })
	panics.Go(func() {
		if watched.waitForRights(ctx, rightsInterval) {
			log.FromContext(ctx).Info("A watched namespace is back. Sluice ends, to serve it after the restart")
			restart()
		}
	})

	certificates, err := certs.New(config, settings.Certs)
	if err != nil {
		return err
	}
	var lease *lease
	var leads func() bool
	if settings.Namespace != "" {
		lease, err = newLease(config, settings.Namespace, settings.Shard.Lease(settings.Service))
		if err != nil {
			return err
		}
		leads = lease.held
	}
	mgr, err := newManager(config, settings, certificates, lease, monitor)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	reportJobsInOwnNamespace(ctx, mgr.GetClient(), settings.Namespace)

	cluster, err := admission.NewClusterSource(ctx, mgr)
	if err != nil {
		return err
	}
	artifacts, err := newArtifactClient(mgr, settings)
	if err != nil {
		return err
	}
	// The policies are read before anything is served, so that no request is ever validated without them.
	policies, err := admission.NewPolicyWatcher(ctx, config)
	if err != nil {
		return err
	}
	forWebhooks := admission.Validator{Installation: settings.Installation, Prober: artifacts, Policies: policies}
	stores := &resttls.Stores{Dir: settings.RESTTLSDir, PasswordFile: settings.RESTTLSPasswordFile}
	forWebhooks.TLSStores = admission.TLSStoresOf(stores)
	if found := forWebhooks.TLSStores(); stores.Dir != "" && errors.Join(found.TrustErr, found.KeyErr) != nil {
		log.FromContext(ctx).Info("a store for REST over TLS cannot be used",
			"trustStore", found.TrustErr, "keyStore", found.KeyErr)
	}
	for path, handler := range webhook.Handlers(forWebhooks, cluster) {
		mgr.GetWebhookServer().Register(path, closeConnectionsAfter(ctx, handler))
	}

	options := env.Options{
		Validator: admission.Validator{
			Installation: settings.Installation,
			Source:       cluster,
			Uncached:     cluster.Uncached(),
			Policies:     policies,
			Views:        admission.NewViewCache(),
			TLSStores:    forWebhooks.TLSStores,
		},
		TLS:                stores,
		OpenJar:            artifacts.Open,
		Defaults:           settings.Installation.Defaults,
		GateOnly:           settings.Installation.GateOnly,
		TakeoverNamespaces: settings.TakeoverNamespaces,
		IsLeader:           leads,
		Shard:              settings.Shard,
		Shards:             settings.Shards,
		DefaultLease:       types.NamespacedName{Namespace: settings.Namespace, Name: settings.Service},
		Liveness:           monitor,
	}
	addControllers := reconcile.Add
	if options.GateOnly || settings.WithoutReconciler {
		addControllers = reconcile.AddCascade
	}
	err = errors.Join(
		mgr.Add(certificates),
		mgr.Add(policies),
		addControllers(mgr, options),
		addHealthChecks(mgr, certificates),
		addLivenessCheck(mgr, monitor),
	)
	if err != nil {
		return err
	}

	// The API server goes on sending requests until it has seen this pod leave the Service.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(settings.ShutdownDelay, stop) })
	return mgr.Start(serving)
}

func newManager(
	config *rest.Config, settings Settings, certificates *certs.Source, lease *lease, monitor *liveness.Monitor,
) (manager.Manager, error) {
	caching := reconcile.CacheOptions()
	if monitor != nil {
		caching.NewInformer = monitor.NewInformer
	}
	if len(settings.WatchNamespaces) > 0 {
		caching.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range settings.WatchNamespaces {
			caching.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return manager.New(config, manager.Options{
		Scheme:                              kube.NewScheme(),
		Cache:                               caching,
		Metrics:                             metricsserver.Options{BindAddress: settings.MetricsAddress},
		HealthProbeBindAddress:              settings.HealthAddress,
		PprofBindAddress:                    settings.PprofAddress,
		LeaderElection:                      lease != nil,
		LeaderElectionResourceLockInterface: lease,
		LeaseDuration:                       new(leaseDuration),
		RenewDeadline:                       new(renewDeadline),
		LeaderElectionID:                    settings.Shard.Lease(settings.Service),
		LeaderElectionReleaseOnCancel:       true,
		// Tests run several servers in one process.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
		WebhookServer: ctrlwebhook.NewServer(ctrlwebhook.Options{
			Host: settings.WebhookHost,
			Port: settings.WebhookPort,
			TLSOpts: []func(*tls.Config){func(config *tls.Config) {
				config.GetCertificate = certificates.GetCertificate
				config.NextProtos = []string{"http/1.1"}
			}},
		}),
	})
}

func newArtifactClient(mgr manager.Manager, settings Settings) (*artifact.Client, error) {
	options := settings.Artifacts
	options.OnProbe = func(outcome artifact.Outcome, took time.Duration) {
		metrics.Probes.WithLabelValues(outcome.String()).Observe(took.Seconds())
	}
	if settings.Namespace != "" {
		options.Secret = func(ctx context.Context, name string) (map[string][]byte, error) {
			var secret corev1.Secret
			err := mgr.GetAPIReader().Get(ctx, types.NamespacedName{Namespace: settings.Namespace, Name: name}, &secret)
			return secret.Data, err
		}
	}
	return artifact.NewClient(options)
}

// closeConnectionsAfter closes each connection after its response, once the context has ended. The API server then
// moves to another replica while this one can still answer.
func closeConnectionsAfter(ctx context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, request)
	})
}

func addHealthChecks(mgr manager.Manager, certificates *certs.Source) error {
	synced := func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the Flink resources have not been read yet")
		}
		return nil
	}
	return errors.Join(
		mgr.AddHealthzCheck("process", healthz.Ping),
		mgr.AddReadyzCheck("certificate", certificates.Ready),
		mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()),
		mgr.AddReadyzCheck("cache", synced),
	)
}

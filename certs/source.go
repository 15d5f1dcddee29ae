package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/panics"
)

const (
	busyInterval   = time.Second
	retryInterval  = 3 * time.Second
	idleInterval   = 30 * time.Second
	refreshTimeout = 10 * time.Second
)

// A provider supplies certificates in one Mode.
type provider interface {
	// latest returns the certificate that should be served next, possibly together with an error. If it changes the
	// webhook configurations, it leaves hooks as the API server has them.
	latest(ctx context.Context, hooks *webhooks, serving trackedCert, now time.Time) (*tls.Certificate, error)
}

// Source keeps a serving certificate current. Every replica runs its own.
type Source struct {
	options  Options
	client   client.Client
	watches  kubernetes.Interface
	provider provider
	clock    clock.PassiveClock

	// state is replaced by refresh, and never changed in place.
	state atomic.Pointer[state]
}

// New returns a Source, which has no certificate until it is started.
func New(config *rest.Config, options Options) (*Source, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	scheme := kube.NewScheme()
	utilruntime.Must(certmanagerv1.AddToScheme(scheme))
	live, err := client.New(config, client.Options{Scheme: scheme, FieldOwner: "sluice"})
	if err != nil {
		return nil, err
	}
	watches, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	source := &Source{options: options, client: live, watches: watches, clock: clock.RealClock{}}
	source.state.Store(&state{unready: errors.New("the serving certificate is not loaded yet")})
	switch options.Mode {
	case SelfManaged:
		source.provider = &selfManaged{client: live, options: options}
	case CertManager:
		source.provider = certManager{client: live, options: options}
	case Files:
		source.provider = directory(options.Dir)
	}
	return source, nil
}

// NeedLeaderElection is false: every replica serves the webhook.
func (*Source) NeedLeaderElection() bool { return false }

// GetCertificate is for tls.Config. It goes on answering after Start returns, while the server drains.
func (s *Source) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	current := s.state.Load()
	if current.serving.certificate == nil {
		return nil, current.unready
	}
	return current.serving.certificate, nil
}

// Ready is a readiness check: it says why the API server would not accept the serving certificate.
func (s *Source) Ready(*http.Request) error {
	return s.state.Load().ready(s.clock.Now())
}

// Start keeps the certificate current until the context ends.
func (s *Source) Start(ctx context.Context) error {
	logger := log.FromContext(ctx).WithName("certs")
	ctx = log.IntoContext(ctx, logger)
	changed := s.watch(ctx)
	idle := idleInterval
	if s.options.Mode == SelfManaged {
		idle = min(idle, s.options.Lifetime/20)
	}
	var reported string
	for {
		err := panics.Catch(func() error { return s.refresh(ctx) })
		switch {
		case err == nil:
			reported = ""
		case ctx.Err() != nil, apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			// Shutting down, or another replica did the same work first.
		case err.Error() != reported:
			reported = err.Error()
			logger.Error(err, "The serving certificate needs attention", "ready", s.Ready(nil) == nil)
		}
		interval := idle
		if err != nil {
			interval = retryInterval
		} else if s.state.Load().inTransition() {
			interval = busyInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(interval):
		}
	}
}

// refresh loads the latest certificate and updates the state.
//
// It reads the webhook configurations before the provider reads its Secret, and neither from a cache. So however
// replicas race, a caBundle that is written under the configuration's resourceVersion is never older than the one it
// replaces.
func (s *Source) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	before := *s.state.Load()
	now := s.clock.Now()
	hooks, err := readWebhooks(ctx, s.client, s.options.WebhookConfiguration)
	if err != nil {
		// A ready replica stays ready. Otherwise all replicas would leave the Service at once when the API server
		// fails.
		if before.unready != nil {
			before.unready = err
			s.state.Store(&before)
		}
		return err
	}
	latest, err := s.provider.latest(ctx, hooks, before.serving, now)
	after, trustErr := before.advance(latest, hooks, now)
	err = errors.Join(err, trustErr)
	if err != nil && after.unready != nil {
		after.unready = err
	}
	s.state.Store(&after)
	if certificate := after.serving.certificate; certificate != before.serving.certificate {
		log.FromContext(ctx).Info("Serving a new certificate",
			"issuer", certificate.Leaf.Issuer.CommonName, "notAfter", certificate.Leaf.NotAfter)
	}
	return err
}

// watch signals a change to any object that refresh reads. It watches each by name, which is all that RBAC allows.
func (s *Source) watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	start := func(api rest.Interface, resource, namespace, name string, kind runtime.Object) {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(api, resource, namespace,
				fields.OneTermEqualSelector("metadata.name", name)),
			ObjectType: kind,
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    func(any) { signal() },
				UpdateFunc: func(any, any) { signal() },
				DeleteFunc: func(any) { signal() },
			},
		})
		go informer.RunWithContext(ctx)
	}
	admission := s.watches.AdmissionregistrationV1().RESTClient()
	name := s.options.WebhookConfiguration
	start(admission, "mutatingwebhookconfigurations", "", name, &admissionv1.MutatingWebhookConfiguration{})
	start(admission, "validatingwebhookconfigurations", "", name, &admissionv1.ValidatingWebhookConfiguration{})
	if s.options.Mode != Files {
		start(s.watches.CoreV1().RESTClient(), "secrets", s.options.Namespace, s.options.Secret, &corev1.Secret{})
	}
	return changed
}

func secretError(options Options, err error) error {
	return fmt.Errorf("the Secret %s/%s: %w", options.Namespace, options.Secret, err)
}

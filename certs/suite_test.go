package certs

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/testenv"
)

const (
	timeout      = testenv.Patience
	pollInterval = testenv.Poll
	// The API server keeps real time. Certificates are backdated, so it accepts them while a test is under an hour ahead.
	lifetime = 30 * time.Minute
)

var env *testenv.Env

func TestMain(m *testing.M) { testenv.Main(m, testenv.Nothing, &env) }

// A fixture is a namespace whose ConfigMaps the API server sends to a TLS webhook.
type fixture struct {
	*testing.T
	client  client.Client
	clock   *testclock.FakeClock
	options Options
	url     string
	shown   atomic.Pointer[tls.Certificate]
	calls   atomic.Int64
}

func newFixture(t *testing.T, mode Mode) *fixture {
	f := &fixture{T: t, clock: testclock.NewFakeClock(time.Now())}
	f.options = Options{
		Mode: mode, Namespace: "pending", Service: "sluice", Secret: "sluice", Certificate: "sluice",
		WebhookConfiguration: "pending", Dir: t.TempDir(), Lifetime: lifetime,
	}
	f.client = f.replica().client
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "certs-"}}
	require.NoError(t, f.client.Create(t.Context(), namespace))
	f.options.Namespace = namespace.Name
	f.options.WebhookConfiguration = namespace.Name

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(f.allow), ErrorLog: log.New(io.Discard, "", 0)}
	// Make every call do a new TLS handshake.
	server.SetKeepAlivesEnabled(false)
	go server.Serve(tls.NewListener(listener, &tls.Config{ //nolint:errcheck // It ends when it is closed.
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.shown.Load(), nil },
	}))
	t.Cleanup(func() { server.Close() })
	f.url = "https://" + listener.Addr().String()
	return f
}

func (f *fixture) allow(response http.ResponseWriter, request *http.Request) {
	var review reviewv1.AdmissionReview
	if assert.NoError(f, json.NewDecoder(request.Body).Decode(&review)) {
		f.calls.Add(1)
		review.Response = &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		assert.NoError(f, json.NewEncoder(response).Encode(review))
	}
}

func (f *fixture) registerWebhooks() *fixture {
	meta := metav1.ObjectMeta{Name: f.options.WebhookConfiguration}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.options.Namespace}}
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
	}}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta}
	for _, name := range []string{"first.sluice.dev", "second.sluice.dev"} {
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: name, ClientConfig: admissionv1.WebhookClientConfig{URL: &f.url}, Rules: rules, NamespaceSelector: selector,
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		})
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name: name, ClientConfig: admissionv1.WebhookClientConfig{URL: &f.url}, Rules: rules, NamespaceSelector: selector,
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		})
	}
	require.NoError(f, f.client.Create(f.Context(), mutating))
	require.NoError(f, f.client.Create(f.Context(), validating))
	return f
}

func (f *fixture) replica() *Source {
	source, err := New(env.Config, f.options)
	require.NoError(f, err)
	source.clock = f.clock
	return source
}

// after moves the clock and gives each replica a refresh, which must succeed.
func (f *fixture) after(d time.Duration, replicas ...*Source) {
	f.Helper()
	f.clock.Step(d)
	for _, replica := range replicas {
		require.NoError(f, replica.refresh(f.Context()))
	}
}

func (f *fixture) readyReplica() *Source {
	f.Helper()
	replica := f.replica()
	f.after(0, replica)
	f.after(settleTime, replica)
	require.NoError(f, replica.Ready(nil))
	f.awaitAdmission(served(f, replica))
	return replica
}

func served(t require.TestingT, replica *Source) *tls.Certificate {
	certificate, err := replica.GetCertificate(nil)
	require.NoError(t, err)
	return certificate
}

// admit has the API server call all four webhooks, which show it the certificate.
func (f *fixture) admit(certificate *tls.Certificate) error {
	f.shown.Store(certificate)
	f.calls.Store(0)
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.options.Namespace, Name: "probe"}}
	if err := f.client.Create(f.Context(), probe, client.DryRunAll); err != nil {
		return err
	}
	if calls := f.calls.Load(); calls != 4 {
		return fmt.Errorf("%d of 4 webhooks were called", calls)
	}
	return nil
}

// awaitAdmission gives the API server the real time that it would have had while the test's clock jumped.
func (f *fixture) awaitAdmission(certificate *tls.Certificate) {
	f.Helper()
	require.EventuallyWithT(f, func(t *assert.CollectT) { assert.NoError(t, f.admit(certificate)) }, timeout, pollInterval)
}

func (f *fixture) requireServing(replicas ...*Source) {
	f.Helper()
	for _, replica := range replicas {
		require.NoError(f, replica.Ready(nil))
		require.NoError(f, f.admit(served(f, replica)))
	}
}

func (f *fixture) webhooks() *webhooks {
	hooks, err := readWebhooks(f.Context(), f.client, f.options.WebhookConfiguration)
	require.NoError(f, err)
	return hooks
}

func (f *fixture) setBundle(bundle []byte) {
	require.NoError(f, f.webhooks().publish(f.Context(), f.client, bundle))
}

func (f *fixture) secret() *corev1.Secret {
	secret := &corev1.Secret{}
	require.NoError(f, f.client.Get(f.Context(), client.ObjectKey{
		Namespace: f.options.Namespace, Name: f.options.Secret,
	}, secret))
	return secret
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.options.Namespace, Name: name}
}

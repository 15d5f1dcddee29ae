package certs

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// issueElsewhere returns a new CA, and the contents of a TLS Secret signed by it.
func (f *fixture) issueElsewhere(host string) (bundle []byte, data map[string][]byte) {
	ca, err := newAuthority(f.clock.Now(), lifetime)
	require.NoError(f, err)
	leaf, err := ca.issue([]string{host})
	require.NoError(f, err)
	key, err := authority{*leaf}.encodeKey()
	require.NoError(f, err)
	return encodeCertificates(ca.Leaf), map[string][]byte{"tls.crt": encodeCertificates(leaf.Leaf), "tls.key": key}
}

func (f *fixture) writeFiles(host string) (bundle []byte) {
	bundle, data := f.issueElsewhere(host)
	for name, content := range data {
		require.NoError(f, os.WriteFile(filepath.Join(f.options.Dir, name), content, 0o600))
	}
	return bundle
}

func (f *fixture) requireUnready(replica *Source, why string) {
	f.Helper()
	require.ErrorContains(f, replica.refresh(f.Context()), why)
	require.ErrorContains(f, replica.Ready(nil), why)
}

func TestFiles(t *testing.T) {
	f := newFixture(t, Files).registerWebhooks()
	replica := f.replica()
	f.requireUnready(replica, "tls.crt: no such file")
	bundle := f.writeFiles("elsewhere.example")
	f.requireUnready(replica, "has no CA in its caBundle")
	f.setBundle(bundle)
	f.requireUnready(replica, "cannot validate certificate for 127.0.0.1")

	f.setBundle(f.writeFiles("127.0.0.1"))
	f.after(0, replica)
	f.after(settleTime, replica)
	f.awaitAdmission(served(t, replica))

	require.NoError(t, os.WriteFile(filepath.Join(f.options.Dir, "tls.key"), nil, 0o600))
	require.Error(t, replica.refresh(t.Context()))
	f.requireServing(replica)
}

func TestLostTrustEndsReadinessAfterAGrace(t *testing.T) {
	f := newFixture(t, Files).registerWebhooks()
	bundle := f.writeFiles("127.0.0.1")
	f.setBundle(bundle)
	replica := f.readyReplica()

	validating := &f.webhooks().validating
	validating.Webhooks[1].ClientConfig.CABundle = nil
	require.NoError(t, f.client.Update(t.Context(), validating))
	require.Error(t, replica.refresh(t.Context()))
	require.NoError(t, replica.Ready(nil))
	f.clock.Step(graceTime)
	f.requireUnready(replica, "webhook second.sluice.dev of ValidatingWebhookConfiguration")

	f.setBundle(bundle)
	f.after(0, replica)
	f.after(settleTime, replica)
	require.NoError(t, replica.Ready(nil))
}

func certManagerCRDs(t *testing.T) envtest.CRDInstallOptions {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}",
		"github.com/cert-manager/cert-manager").Output()
	require.NoError(t, err)
	dir := filepath.Join(strings.TrimSpace(string(module)), "deploy", "crds")
	return envtest.CRDInstallOptions{ErrorIfPathMissing: true, MaxTime: timeout, Paths: []string{
		filepath.Join(dir, "cert-manager.io_certificates.yaml"),
		filepath.Join(dir, "cert-manager.io_certificaterequests.yaml"),
	}}
}

// The test plays cert-manager's part on its real CRDs. The end-to-end suite runs its controllers.
func TestCertManager(t *testing.T) {
	f := newFixture(t, CertManager).registerWebhooks()
	replica := f.replica()
	f.requireUnready(replica, "cert-manager is not installed")
	crds := certManagerCRDs(t)
	_, err := envtest.InstallCRDs(env.Config, crds)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, envtest.UninstallCRDs(env.Config, crds)) })
	f.requireUnready(replica, `certificates.cert-manager.io "sluice" not found`)

	issuer := certmanagermeta.IssuerReference{Name: "corporate"}
	certificate := &certmanagerv1.Certificate{
		ObjectMeta: f.meta("sluice"), Spec: certmanagerv1.CertificateSpec{SecretName: "sluice", IssuerRef: issuer},
	}
	require.NoError(t, f.client.Create(t.Context(), certificate))
	f.requireUnready(replica, "is cert-manager running?")
	report := func(conditions ...certmanagerv1.CertificateCondition) {
		certificate.Status.Conditions = conditions
		require.NoError(t, f.client.Status().Update(t.Context(), certificate))
	}
	report(certmanagerv1.CertificateCondition{
		Type: "Ready", Status: "False", Reason: "DoesNotExist", Message: "no Secret",
	})
	f.requireUnready(replica, "is not ready: DoesNotExist: no Secret")

	request := &certmanagerv1.CertificateRequest{
		ObjectMeta: f.meta("sluice-1"), Spec: certmanagerv1.CertificateRequestSpec{Request: []byte("csr"), IssuerRef: issuer},
	}
	request.Annotations = map[string]string{certmanagerv1.CertificateNameKey: "sluice"}
	require.NoError(t, f.client.Create(t.Context(), request))
	f.requireUnready(replica, "sluice-1 waits for approval or for issuer corporate")
	request.Status.Conditions = []certmanagerv1.CertificateRequestCondition{
		{Type: "Ready", Status: "False", Reason: "Pending", Message: "no such issuer"},
	}
	require.NoError(t, f.client.Status().Update(t.Context(), request))
	f.requireUnready(replica, "Pending: no such issuer")

	bundle, data := f.issueElsewhere("127.0.0.1")
	secret := &corev1.Secret{ObjectMeta: f.meta("sluice"), Data: data}
	require.NoError(t, f.client.Create(t.Context(), secret))
	ready := certmanagerv1.CertificateCondition{Type: "Ready", Status: "True"}
	report(ready)
	f.requireUnready(replica, "has no CA in its caBundle")
	f.setBundle(bundle)
	f.after(0, replica)
	f.after(settleTime, replica)
	old := served(t, replica)
	f.awaitAdmission(old)

	report(ready, certmanagerv1.CertificateCondition{
		Type: "Issuing", Status: "False", Reason: "Failed", Message: "vault is sealed",
	})
	require.ErrorContains(t, replica.refresh(t.Context()), "vault is sealed")
	f.requireServing(replica)

	// A renewal by another CA waits for the injector.
	report(ready)
	var newBundle []byte
	newBundle, secret.Data = f.issueElsewhere("127.0.0.1")
	require.NoError(t, f.client.Update(t.Context(), secret))
	for range 2 {
		f.clock.Step(time.Minute)
		require.ErrorContains(t, replica.refresh(t.Context()), "not served yet")
	}
	f.requireServing(replica)
	f.setBundle(slices.Concat(bundle, newBundle))
	f.after(0, replica)
	f.after(stagingTime, replica)
	assert.NotSame(t, old, served(t, replica))
	f.awaitAdmission(served(t, replica))
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		`unknown certificate mode "acme"`: {Mode: "acme"},
		"below the minimum of 1m0s":       {Mode: SelfManaged, Lifetime: time.Second},
		"needs the name of a Certificate": {Mode: CertManager},
		"needs a directory":               {Mode: Files},
	} {
		_, err := New(env.Config, options)
		assert.ErrorContains(t, err, want)
	}
}

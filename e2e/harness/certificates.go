package harness

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

// CABundles returns the caBundle of each of Sluice's webhooks.
func (s *Scenario) CABundles(t require.TestingT) []string {
	var (
		mutating   admissionv1.MutatingWebhookConfiguration
		validating admissionv1.ValidatingWebhookConfiguration
		bundles    []string
	)
	require.NoError(t, s.TryGet(Release, &mutating))
	require.NoError(t, s.TryGet(Release, &validating))
	for _, hook := range mutating.Webhooks {
		bundles = append(bundles, string(hook.ClientConfig.CABundle))
	}
	for _, hook := range validating.Webhooks {
		bundles = append(bundles, string(hook.ClientConfig.CABundle))
	}
	require.NotEmpty(t, bundles)
	return bundles
}

// SluiceLogs returns the log of each replica since it last started, by pod name.
func (s *Scenario) SluiceLogs(t require.TestingT) map[string]string {
	var pods corev1.PodList
	require.NoError(t, s.In(SluiceNamespace).TryList(&pods, SluicePods))
	require.NotEmpty(t, pods.Items)
	logs := map[string]string{}
	for _, pod := range pods.Items {
		request := s.Clientset.CoreV1().Pods(SluiceNamespace).GetLogs(pod.Name, &corev1.PodLogOptions{})
		text, err := request.DoRaw(s.T.Context())
		require.NoError(t, err)
		logs[pod.Name] = string(text)
	}
	return logs
}

// WaitForNewCertificate runs rotate, and waits until each replica has taken up another certificate with no restart.
func (s *Scenario) WaitForNewCertificate(rotate func()) {
	s.T.Helper()
	const switched = "Serving a new certificate"
	before := s.SluiceLogs(s.T)
	served := map[string]*x509.Certificate{}
	for pod := range before {
		served[pod] = s.servedCertificate(pod)
	}
	rotate()
	s.Eventually("each replica serves a new certificate", func(c *assert.CollectT) {
		after := s.SluiceLogs(c)
		for pod, earlier := range before {
			since, sameProcess := strings.CutPrefix(after[pod], earlier)
			assert.True(c, sameProcess, "%s was restarted or replaced", pod)
			assert.Contains(c, since, switched, pod)
		}
	})
	// The API server keeps its connections, so applies that pass say nothing about the new certificate.
	for pod, earlier := range served {
		require.False(s.T, earlier.Equal(s.servedCertificate(pod)), "%s still serves its old certificate", pod)
	}
}

// servedCertificate makes a TLS connection to a replica as the API server would, and returns its certificate.
func (s *Scenario) servedCertificate(pod string) *x509.Certificate {
	s.T.Helper()
	forward := exec.Command("kubectl", "--kubeconfig", s.Kubeconfig, "--namespace", SluiceNamespace,
		"port-forward", "--address=127.0.0.1", pod, ":webhook")
	output, err := forward.StdoutPipe()
	require.NoError(s.T, err)
	require.NoError(s.T, forward.Start())
	defer func() {
		_ = forward.Process.Kill()
		_ = forward.Wait()
	}()
	var address string
	_, err = fmt.Fscanf(output, "Forwarding from %s", &address)
	require.NoError(s.T, err, "kubectl port-forward %s", pod)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.CABundles(s.T)[0]))
	config := &tls.Config{RootCAs: roots, ServerName: Release + "." + SluiceNamespace + ".svc"}
	connection, err := tls.Dial("tcp", address, config)
	require.NoError(s.T, err, pod)
	defer connection.Close()
	return connection.ConnectionState().PeerCertificates[0]
}

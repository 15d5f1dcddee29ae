package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// asSluice makes the test binary run main, so that signals, exit codes and logs are those of a real process.
const asSluice = "SLUICE_TEST_RUN_MAIN"

var env *testenv.Env

func TestMain(m *testing.M) {
	if os.Getenv(asSluice) != "" {
		main()
	}
	testenv.Main(m, testenv.CRDsAndWebhooks, &env)
}

func sluice(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), asSluice+"=1", "KUBECONFIG="+env.Kubeconfig)
	return command
}

// serveArgs are valid and on loopback. A later flag overrides an earlier one.
func serveArgs(more ...string) []string {
	return append([]string{
		"serve", "--webhook-host", testenv.Loopback, "--webhook-port", strconv.Itoa(env.WebhookPort),
		"--health-address=0", "--metrics-address=0", "--certs-mode=files", "--certs-dir", env.CertDir,
	}, more...)
}

type process struct {
	*exec.Cmd
	health, metrics string
	// log may be read once the process has ended.
	log bytes.Buffer
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", net.JoinHostPort(testenv.Loopback, "0"))
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func serve(t *testing.T, more ...string) *process {
	p := process{health: freeAddress(t), metrics: freeAddress(t)}
	p.Cmd = sluice(t, serveArgs(append(more, "--health-address", p.health, "--metrics-address", p.metrics)...)...)
	p.Stderr = &p.log
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		_ = p.Wait()
		if t.Failed() {
			t.Log(p.log.String())
		}
	})
	return &p
}

// get returns the status and the body, or the error.
func get(address, path string) string {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func TestServe(t *testing.T) {
	asked := make(chan struct{})
	answer := make(chan struct{})
	markAsked := sync.OnceFunc(func() { close(asked) })
	jars := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		markAsked()
		select {
		case <-answer:
			http.NotFound(w, request)
		case <-request.Context().Done():
		}
	}))
	defer jars.Close()
	artifacts := filepath.Join(t.TempDir(), "artifacts.yaml")
	require.NoError(t, os.WriteFile(artifacts, []byte("allow: ['"+jars.URL+"']"), 0o600))
	p := serve(t, "--artifacts", artifacts, "--log-level=debug")
	require.NoError(t, env.AwaitSluice(t.Context()))

	assert.Equal(t, "200 ok", get(p.health, "/healthz"))
	require.Eventually(t, func() bool { return get(p.health, "/readyz") == "200 ok" }, testenv.Patience, testenv.Poll)
	metrics := get(p.metrics, "/metrics")
	assert.Contains(t, metrics, `sluice_admissions_total{kind="FlinkSessionJob",result="refused"} `)
	assert.Contains(t, metrics, `sluice_findings_total{rule="deployment-name-invalid",severity="error"} `)
	webhook := net.JoinHostPort(testenv.Loopback, strconv.Itoa(env.WebhookPort))
	get(webhook, "/validate") // Plain HTTP, so that net/http has something to log.

	job := &v1beta1.FlinkSessionJob{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "orders"}}
	job.Spec.DeploymentName = "absent"
	job.Spec.Job = &v1beta1.JobSpec{JarURI: jars.URL + "/orders.jar"}
	result := make(chan error, 1)
	go func() { result <- env.Client.Create(t.Context(), job) }()
	select {
	case <-asked:
	case err := <-result:
		require.Fail(t, "the jar was not probed", "%v", err)
	}
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool { return strings.Contains(get(webhook, "/"), "refused") }, testenv.Patience,
		testenv.Poll, "it stops listening")
	close(answer)
	require.ErrorContains(t, <-result, "[deployment-missing]", "the request in flight is answered, with all its facts")
	require.NoError(t, p.Wait())

	assert.Contains(t, p.log.String(), "TLS handshake error")
	assert.Contains(t, p.log.String(), `"rules":["deployment-missing"`)
	for line := range strings.Lines(p.log.String()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestServeAnswersThroughItsShutdownDelay(t *testing.T) {
	p := serve(t, "--shutdown-delay=1h")
	require.NoError(t, env.AwaitSluice(t.Context()))
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	output, err := sluice(t, "selftest").CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestServeIsNotReadyWithoutACertificate(t *testing.T) {
	p := serve(t, "--certs-dir", t.TempDir())
	require.Eventually(t, func() bool { return get(p.health, "/healthz") == "200 ok" }, testenv.Patience, testenv.Poll)
	assert.Regexp(t, `(?s)^500 .*\[-\]certificate failed`, get(p.health, "/readyz"))
}

func TestServeNamesABadFlag(t *testing.T) {
	for flag, want := range map[string]string{
		"--webhook-port=70000":       `--webhook-port: "70000" is not a port from 1 to 65535`,
		"--webhook-port=https":       `"--webhook-port"`,
		"--health-address=8085":      `--health-address: "8085" is not host:port, :port or 0`,
		"--watch-namespaces=etl,a_b": `--watch-namespaces: "a_b" is not the name of a namespace`,
		"--takeover-namespaces=a_b":  `--takeover-namespaces: "a_b" is not the name of a namespace`,
		"--shutdown-delay=-1s":       `--shutdown-delay: "-1s" is not zero or more`,
		"--log-level=debug-8":        `--log-level: "debug-8" is not debug, info, warn or error`,
		"--certs-mode=acme":          `unknown certificate mode "acme"`,
		"--artifacts=absent.yaml":    `--artifacts absent.yaml: `,
		"--defaults=absent.yaml":     `--defaults: `,
	} {
		command := sluice(t, serveArgs(flag)...)
		output, _ := command.CombinedOutput()
		assert.Equal(t, 2, command.ProcessState.ExitCode(), flag)
		assert.Contains(t, string(output), want)
	}
}

func TestSelftest(t *testing.T) {
	selftest := func(namespace string) string {
		command := sluice(t, "selftest", "--namespace", namespace)
		output, _ := command.CombinedOutput()
		return fmt.Sprintf("%d %s", command.ProcessState.ExitCode(), output)
	}
	assert.Regexp(t, `^2 .*failed calling webhook`, selftest("default"))
	serve(t)
	require.NoError(t, env.AwaitSluice(t.Context()))
	assert.Regexp(t, `(?m)^0 (?s:.*)A bad cluster was refused`, selftest("default"))

	unserved := env.Namespace(t)
	exclude := client.RawPatch("application/json-patch+json", fmt.Appendf(nil, `[{
		"op": "add", "path": "/webhooks/0/namespaceSelector",
		"value": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [%q]}]}
	}]`, unserved))
	named := metav1.ObjectMeta{Name: "sluice"}
	for _, step := range []struct {
		configuration client.Object
		want          string
	}{
		{&admissionv1.MutatingWebhookConfiguration{ObjectMeta: named}, "the mutating webhook is not called"},
		{&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named}, "the validating webhook is not called"},
	} {
		require.NoError(t, env.Client.Patch(t.Context(), step.configuration, exclude))
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Regexp(t, `(?s)^2 .*`+step.want, selftest(unserved))
		}, testenv.Patience, testenv.Poll)
	}
}

package scale

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/testenv"
)

const mebibyte = 1 << 20

// process is Sluice, the baseline, or a JVM.
type process struct {
	*exec.Cmd
	t                               testing.TB
	webhook, health, metrics, pprof string
	// ended is closed when the process has exited.
	ended     chan struct{}
	profiling sync.WaitGroup
}

func loopback(port string) string { return net.JoinHostPort(testenv.Loopback, port) }

// takenPorts holds the ports that freePort has returned, which may not be in use yet.
var takenPorts sync.Map

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", loopback("0"))
	require.NoError(t, err)
	defer listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	if _, taken := takenPorts.LoadOrStore(port, true); taken {
		return freePort(t)
	}
	return port
}

func awaitClosed(t testing.TB, channel <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-channel:
	case <-time.After(testenv.Patience):
		require.FailNow(t, "timed out waiting until "+what)
	}
}

func (p *process) awaitExit() { awaitClosed(p.t, p.ended, "the process exits") }

// launch runs the test binary in a role. Where SLUICE_BINARY names the real one, that is Sluice.
func (f *fleet) launch(t testing.TB, role string, args ...string) *process {
	binary := os.Args[0]
	if built := os.Getenv("SLUICE_BINARY"); built != "" && role == "sluice" {
		binary = built
	}
	command := exec.Command(binary, args...)
	command.Env = []string{roleVariable + "=" + role, "KUBECONFIG=" + f.kubeconfig}
	return start(t, role, command)
}

// start runs a command until the test ends. The command's variables are added to those of the test.
func start(t testing.TB, role string, command *exec.Cmd) *process {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	p := &process{Cmd: command, t: t, ended: make(chan struct{})}
	p.Env = append(os.Environ(), p.Env...)
	p.Stdout = log
	p.Stderr = log
	require.NoError(t, p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // It is killed, or exits because of the fault.
	}()
	t.Cleanup(func() {
		p.profiling.Wait()
		p.kill()
		text, err := os.ReadFile(log.Name())
		require.NoError(t, err)
		require.NoError(t, log.Close())
		for _, sign := range []string{"DATA RACE", "panic"} {
			if at := bytes.Index(text, []byte(sign)); at >= 0 {
				t.Errorf("%s logged:\n%.6000s", role, text[max(0, at-200):])
			}
		}
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", role, text[max(0, len(text)-3000):])
		}
	})
	return p
}

// startSluice returns a server that is ready. If the API server calls webhooks, it calls this one.
func (f *fleet) startSluice(t testing.TB, flags ...string) *process {
	port := freePort(t)
	health := loopback(freePort(t))
	metrics := loopback(freePort(t))
	pprof := loopback(freePort(t))
	probe := "/healthz" // It is never ready without its webhooks.
	if f.install == testenv.CRDsAndWebhooks {
		port = strconv.Itoa(f.env.WebhookPort)
		probe = "/readyz"
	}
	artifacts := filepath.Join(t.TempDir(), "artifacts.yaml")
	require.NoError(t, os.WriteFile(artifacts, fmt.Appendf(nil, "allow: [%q]", f.jars.URL), 0o600))
	p := f.launch(t, "sluice", append([]string{
		"serve",
		"--webhook-host", testenv.Loopback, "--webhook-port", port,
		"--certs-mode=files", "--certs-dir", f.env.CertDir,
		"--health-address", health, "--metrics-address", metrics, "--pprof-address", pprof,
		"--artifacts", artifacts,
	}, flags...)...)
	p.webhook = loopback(port)
	p.health = health
	p.metrics = metrics
	p.pprof = pprof
	require.Eventually(t, func() bool {
		return get(health, probe) == "ok"
	}, testenv.Patience, 10*time.Millisecond, "Sluice is ready")
	return p
}

// awaitWebhook waits until the process listens on the port.
func (p *process) awaitWebhook(port string) {
	p.webhook = loopback(port)
	require.Eventually(p.t, func() bool {
		connection, err := net.Dial("tcp", p.webhook)
		return err == nil && connection.Close() == nil
	}, time.Minute, testenv.Poll)
}

func (p *process) kill() {
	_ = p.Process.Kill() // It may have ended.
	<-p.ended
}

// get returns the body, or "".
func get(address, path string) string {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// metric sums the series of a metric whose labels hold the text.
func (p *process) metric(name, labels string) float64 {
	return p.sumSeries(name, func(line string) bool { return strings.Contains(line, labels) })
}

func (p *process) sumSeries(name string, counts func(line string) bool) (sum float64) {
	text := get(p.metrics, "/metrics")
	assert.NotEmpty(p.t, text, "the metrics are served")
	for line := range strings.Lines(text) {
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && counts(line) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			assert.NoError(p.t, err)
			sum += value
		}
	}
	return sum
}

func (p *process) apiWrites() float64 {
	isWrite := func(line string) bool { return !strings.Contains(line, `method="GET"`) }
	return p.sumSeries("rest_client_requests_total", isWrite)
}

func (p *process) proc() procfs.Proc {
	proc, err := procfs.NewProc(p.Process.Pid)
	require.NoError(p.t, err, "the benchmarks need Linux")
	return proc
}

// resident returns the memory of the process in MiB: now, and the most since it started.
func (p *process) resident() (now, peak float64) {
	status, err := p.proc().NewStatus()
	require.NoError(p.t, err)
	return float64(status.VmRSS) / mebibyte, float64(status.VmHWM) / mebibyte
}

func (p *process) cpuSeconds() float64 {
	stat, err := p.proc().Stat()
	require.NoError(p.t, err)
	return stat.CPUTime()
}

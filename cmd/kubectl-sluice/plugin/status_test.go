package plugin_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	deployment = v1beta1.KindDeployment
	sessionJob = v1beta1.KindSessionJob
	blueGreen  = v1beta1.KindBlueGreen
)

func TestThePluginLinksNoCloudSDKNoCELAndNoClientset(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "..").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "k8s.io/client-go/rest\n")
	for _, heavy := range []string{
		"gocloud.dev", "cloud.google.com", "github.com/aws", "github.com/Azure", "github.com/google/cel-go",
		"google.golang.org/grpc", "sigs.k8s.io/controller-runtime", "k8s.io/client-go/kubernetes",
	} {
		assert.NotContains(t, string(packages), "\n"+heavy)
	}
}

func TestStatusShowsWhatTheResourceAndFlinkSay(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	c.setStatus(deployment, "orders", "Ready", "JobRunning", `autoscaler: {message: "Scaled up.\e[2J"}`)
	c.jobManager("orders", (*httptest.Server).Start)

	screen := c.run("status", "orders").exits(0)
	for _, line := range []string{
		`Status: +Ready, JobRunning: Because\.`, `Uptime: +2d2h`, `Restarts: +2`, `Last restart: +java.io.IOException`,
		`Autoscaler: .*Scaled up\. \[2J`, `Last checkpoint: +59m ago, .*B, s3://state/checkpoints/` + jobID + `/chk-\d+`,
		`.+ +2 +- +87%`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", screen)
	}

	var status struct {
		Ready bool
		Flink struct {
			Vertices []struct{ BackPressure float64 }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(c.run("status", "orders", "-o", "json").exits(0)), &status))
	assert.True(t, status.Ready)
	assert.InDelta(t, 0.87, status.Flink.Vertices[0].BackPressure, 1e-9)

	c.setStatus(deployment, "orders", "Stalled", "CheckpointsFailing", "")
	assert.Contains(t, c.run("status", "orders").exits(1), "Stalled, CheckpointsFailing: Because.")
	c.setStatus(deployment, "orders", "Ready", "JobRunning", "")
	c.patch("orders", "spec: {restartNonce: 1}")
	assert.Contains(t, c.run("status", "orders").exits(1), "Reconciling, Pending")
}

func TestAMissingRightIsNamed(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	c.jobManager("orders", (*httptest.Server).Start)
	as := c.user(`[{apiGroups: [flink.apache.org, ""], resources: [flinkdeployments, pods], verbs: [get, list]}]`)

	screen := c.run("status", "orders", as).exits(0)
	assert.Regexp(t, `Uptime: +2d2h`, screen)
	assert.Contains(t, screen, `cannot create resource "pods/portforward"`)
	assert.Contains(t, c.run("status", as).exits(0, `cannot list resource "flinksessionjobs"`), "orders")
	for command, right := range map[string]string{
		"ui":             `create resource "pods/portforward"`,
		"logs":           `get resource "pods/log"`,
		"savepoint":      `create resource "flinkstatesnapshots"`,
		"suspend":        `patch resource "flinkdeployments"`,
		"restore-points": `create resource "pods"`,
	} {
		c.run(command, "orders", as).exits(2, "cannot "+right)
	}
}

func TestStatusOverTLS(t *testing.T) {
	c := newCluster(t)
	// Only the deployed ConfigMap shows what the administrator's defaults have turned on.
	c.application("server", "savepoint", "")
	c.create("v1", "ConfigMap", "flink-config-server", `data: {config.yaml: "security.ssl.rest.enabled: true"}`)
	c.jobManager("server", func(server *httptest.Server) {
		server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}}
		server.StartTLS()
	})
	assert.Contains(t, c.run("status", "server").exits(0), "87%")

	dir := t.TempDir()
	c.application("mutual", "savepoint", `security.ssl.rest.enabled: "true", security.ssl.rest.authentication-enabled: "true"`)
	c.jobManager("mutual", func(server *httptest.Server) {
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		server.StartTLS()
		key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
		require.NoError(t, err)
		certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
		for name, block := range map[string]*pem.Block{
			"ca.crt": certificate, "tls.crt": certificate, "tls.key": {Type: "PRIVATE KEY", Bytes: key},
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
		}
	})
	assert.Contains(t, c.run("status", "mutual").exits(0), "Give one with --rest-tls-dir")
	assert.Contains(t, c.run("status", "mutual", "--rest-tls-dir", dir).exits(0), "87%")
}

func TestANameStandsForAnyKind(t *testing.T) {
	c := newCluster(t)
	c.application("both", "savepoint", "")
	c.resource(sessionJob, "both", "spec: {deploymentName: gone, job: {}}")
	c.resource(blueGreen, "colours", "spec: {template: {spec: "+applicationSpec("savepoint", "")+"}}")
	assert.Contains(t, c.run("status", "colours").exits(1), "Pending")
	c.setStatus(blueGreen, "colours", "Ready", "JobRunning", "sluice: {active: GREEN}")
	c.application("colours-green", "savepoint", "")
	c.jobManager("colours-green", (*httptest.Server).Start)

	assert.Regexp(t, `(?s)Runs on: +colours-green.*87%`, c.run("status", "colours").exits(0))
	c.run("status", "both").exits(2, "Write flinkdeployment/both or flinksessionjob/both")
	c.run("status", "flinkdep/both").exits(0)
	assert.Contains(t, c.run("status", "sessionjob/both").exits(1), `"gone" not found`)
	c.run("logs", "flinksessionjobs/both").exits(2, `"gone" not found`)
	c.run("status", "typo").exits(2, `named "typo"`)
	c.run("status", "pod/both").exits(2, `"pod" is not`)
	c.run("status", "-o", "xml").exits(2, "neither text nor json")
	c.run("logs").exits(2, "give one name")

	assert.Regexp(t, `^NAME .*\nboth +FlinkDeployment +Ready +JobRunning +RUNNING +2d2h\nboth +FlinkSessionJob +Reconciling`,
		c.run("status").exits(0))
	assert.Regexp(t, c.namespace+" +colours ", c.run("status", "-A").exits(0))
	assert.Equal(t, "colours\ncolours-green\nflinkdeployment/both\nflinksessionjob/both\n:4\n",
		c.run("__complete", "logs", "").exits(0))
}

func TestUIForwardsUntilItIsInterrupted(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	c.run("ui", "orders").exits(2, "no JobManager of flinkdeployment/orders runs")
	c.jobManager("orders", (*httptest.Server).Start)

	ui := c.start("", "ui", "orders")
	ui.says("Ctrl-C")
	jobs, err := rest.New(strings.TrimSpace(ui.stdout.String()), rest.NewTransport()).Jobs(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, jobID, jobs[0].ID)
	ui.interrupt()
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+/\n$`, ui.exits(0))
}

func TestLogs(t *testing.T) {
	c := newCluster(t)
	c.resource(deployment, "session", `spec: {image: "flink:2.1"}`)
	c.resource(sessionJob, "orders", "spec: {deploymentName: session, job: {}}")
	c.run("logs", "orders").exits(1, "has no jobmanager that has started")

	const crashed = "lastState: {terminated: {exitCode: 137, reason: OOMKilled}}"
	c.pod("jm", "session", "jobmanager", runs)
	c.logs.Store("jm/flink-main-container", "now\n")
	c.logs.Store("jm/flink-main-container/previous", "before")
	assert.Equal(t, "now\n", c.run("logs", "orders").exits(0))
	c.setContainerStatus("jm", runs+", "+crashed)
	assert.Equal(t, "before\nnow\n", c.run("logs", "orders").exits(0, "exit code 137 (OOMKilled)"))
	c.setContainerStatus("jm", "state: {waiting: {reason: CrashLoopBackOff}}, "+crashed)
	assert.Equal(t, "before\n", c.run("logs", "orders", "--follow").exits(0))

	for _, name := range []string{"tm-1", "tm-2"} {
		c.pod(name, "session", "taskmanager", runs)
		c.logs.Store(name+"/flink-main-container", "works\n")
	}
	assert.Equal(t, "[tm-1] works\n[tm-2] works\n", c.run("logs", "orders", "--taskmanagers").exits(0))
	following := c.start("", "logs", "orders", "--taskmanagers", "-f")
	eventually(t, func() bool { return strings.Count(following.stdout.String(), "works") == 2 })
	following.interrupt()
	following.exits(0)
}

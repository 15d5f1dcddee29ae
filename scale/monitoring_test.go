package scale

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// prometheusConfig takes the target. That has the label namespace, as under a ServiceMonitor.
const prometheusConfig = `
global: {scrape_interval: 1s}
scrape_configs:
  - job_name: sluice
    static_configs: [{targets: [%q], labels: {namespace: ops}}]
`

// prometheus is a real one that scrapes Sluice.
type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, sluice *process) prometheus {
	config := filepath.Join(t.TempDir(), "prometheus.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, sluice.metrics), 0o600))
	p := prometheus{t: t, address: loopback(freePort(t))}
	start(t, "Prometheus", exec.Command("prometheus",
		"--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", p.address))
	p.await("up == 1")
	return p
}

// numbers returns the values of a query that are numbers, and Prometheus's whole answer.
func (p prometheus) numbers(query string) (numbers []float64, answer string) {
	answer = get(p.address, "/api/v1/query?query="+url.QueryEscape(query))
	var reply struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	if json.Unmarshal([]byte(answer), &reply) != nil {
		return nil, answer
	}
	for _, series := range reply.Data.Result {
		if number, err := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64); err == nil && !math.IsNaN(number) {
			numbers = append(numbers, number)
		}
	}
	return numbers, answer
}

// await waits until a query has data.
func (p prometheus) await(query string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		numbers, answer := p.numbers(query)
		assert.NotEmpty(t, numbers, answer)
	}, testenv.Patience, 200*time.Millisecond, query)
}

// dashboardQueries returns the queries of the chart's dashboard, with the variables filled in as Grafana does.
func dashboardQueries(t *testing.T, namespace string) (queries []string) {
	text, err := os.ReadFile("../charts/sluice/files/dashboard.json")
	require.NoError(t, err)
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	variables := strings.NewReplacer("$namespace", namespace, "$name", ".*", "$__rate_interval", "10m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	require.Len(t, queries, strings.Count(string(text), `"expr"`), "no query is nested deeper")
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			arguments := strings.TrimSuffix(strings.TrimPrefix(variable.Query, "label_values("), ")")
			selector, label, _ := strings.Cut(variables.Replace(arguments), ", ")
			queries = append(queries, fmt.Sprintf(`%s and on (%s) count by (%[2]s) ({%[2]s!=""})`, selector, label))
		}
	}
	return queries
}

func (f *fleet) jobWith(t *testing.T, name, spec string) *v1beta1.FlinkSessionJob {
	job := f.job(t, name, clusterName(0), smallJar)
	require.NoError(t, yaml.Unmarshal([]byte(spec), &job.Spec))
	return job
}

func (f *fleet) lastJobID(name string) (id rest.JobID) {
	for _, run := range f.node.world.Runs() {
		if run.Name == name {
			id = run.Request.JobID
		}
	}
	return id
}

func TestPrometheusSeesEachJobAndHasDataForTheWholeDashboard(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil {
		t.Skip("SKIPPED: the dashboard is NOT TESTED, as prometheus is not on PATH. `make test` installs it")
	}
	t.Parallel()
	f := newFleet(t, testenv.CRDsAndWebhooks)
	sluice := f.startSluice(t, "--namespace", f.env.Namespace(t))
	p := startPrometheus(t, sluice)
	f.runClusters(t, 1)
	jobManager := f.node.jobManager(clusterName(0))

	// Each subtask of the busy job handles 100 records a second.
	f.node.world.SetRate("rates", 400)
	busy := f.jobWith(t, "busy", `
flinkConfiguration:
  execution.checkpointing.interval: 30 min
  job.autoscaler.enabled: "true"
  job.autoscaler.stabilization.interval: 1 s
  job.autoscaler.metrics.window: 15 s
job: {entryClass: `+flinktest.LoadClass+`, args: [--rates, rates, --cost, "10"]}`)
	orders := f.jobWith(t, "orders", `flinkConfiguration: {execution.checkpointing.interval: 2 s}`)
	crashing := f.job(t, "crashing", clusterName(0), smallJar)
	f.run(t, busy, orders, crashing)
	p.await(fmt.Sprintf(`sluice_resource_ready{kind="FlinkSessionJob", resource_namespace=%q, name="orders",
		health="ready", reason="JobRunning"} == 1`, f.namespace))
	require.Error(t, f.env.Client.Create(t.Context(), f.job(t, "refused", "no-such-cluster", smallJar)))

	t.Log("a job restarts")
	p.await(`sluice_job_restarts_total{name="crashing"} == 0`)
	jobManager.FailTask(f.lastJobID("crashing"))
	p.await(`sluice_job_restarts_total{name="crashing"} == 1`)
	p.await(`sluice_resource_ready{name="crashing", health="reconciling", reason="JobRestarting"} == 0`)

	t.Log("an upgrade takes as long as its savepoint, and more")
	jobManager.SetFailures(flinktest.Failures{HoldOperations: true})
	f.upgrade(t, []v1beta1.Object{orders}, 2)
	p.await(`count_over_time(sluice_resource_ready{name="orders", reason="Stopping"}[1h]) > 5`)
	jobManager.SetFailures(flinktest.Failures{})
	f.awaitReady(t, orders)
	p.await(`sluice_upgrade_duration_seconds_sum{kind="FlinkSessionJob"} >= 4`)
	p.await(`sluice_upgrade_duration_seconds_count{kind="FlinkDeployment"} == 0`)

	t.Log("the new run completes checkpoints, and the autoscaler scales the other job up")
	p.await(`sluice_job_checkpoint_interval_seconds{name="orders"} == 2`)
	p.await(`time() - sluice_job_last_checkpoint_timestamp_seconds{name="orders"} < 600`)
	p.await(`sluice_autoscaler_rescales_total{name="busy", decision="up"} >= 1`)
	p.await(`sluice_autoscaler_subtasks{name="busy"} > 4`)
	p.await(`sluice_job_restarts_total{name="orders"} == 0`)

	for _, query := range dashboardQueries(t, f.namespace) {
		p.await(query)
	}

	t.Log("a deleted job has no series")
	require.NoError(t, f.env.Client.Delete(t.Context(), orders))
	f.awaitGone(t, orders)
	p.await(`up == 1 unless on () count({name="orders"})`)
}

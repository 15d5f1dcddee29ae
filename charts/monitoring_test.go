package charts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	withAlerts    = "--set=metrics.prometheusRule.create=true"
	withDashboard = "--set=metrics.dashboard.create=true"
	withShard     = "--set=shards[0].name=a,shards[0].selector=team"
)

type prometheusRule struct {
	metav1.PartialObjectMetadata `json:",inline"`

	Spec struct {
		Groups []struct {
			Name  string  `json:"name"`
			Rules []alert `json:"rules"`
		} `json:"groups"`
	} `json:"spec"`
}

type alert struct {
	Name        string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (h helm) prometheusRule(args ...string) prometheusRule {
	h.Helper()
	rules := objects[prometheusRule](h, h.template(append(args, withAlerts)...), "PrometheusRule")
	require.Len(h, rules, 1)
	return rules[0]
}

func (r prometheusRule) names() (names []string) {
	for _, rule := range r.Spec.Groups[0].Rules {
		names = append(names, rule.Name)
	}
	return names
}

func readText(t require.TestingT, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("SKIPPED: the alerts are NOT TESTED, as promtool is not on PATH. `make test` installs it")
	}
	eachHelm(t, func(h helm) {
		rule := h.prometheusRule(withShard)
		cases := readText(h, "testdata/alerts.yaml")
		for _, name := range rule.names() {
			assert.Contains(h, cases, "#"+strings.ToLower(name), "a case makes %s fire", name)
		}
		rules, err := yaml.Marshal(rule.Spec)
		require.NoError(h, err)
		dir := h.TempDir()
		require.NoError(h, os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600))
		require.NoError(h, os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(cases), 0o600))
		output, err := exec.CommandContext(h.Context(), "promtool", "test", "rules", dir+"/cases.yaml").CombinedOutput()
		assert.NoError(h, err, "%s", output)
	})
}

func TestEachAlertHasARunbookEntryAndUsesKnownMetrics(t *testing.T) {
	runbook := readText(t, "../docs/guides/runbook.md")
	generatedFromCode := readText(t, "../docs/reference/metrics.md")
	eachHelm(t, func(h helm) {
		const page = "https://wiki.example/sluice"
		rules := h.prometheusRule("--set=metrics.prometheusRule.runbookURL=" + page).Spec.Groups[0].Rules
		assert.Len(h, rules, strings.Count(runbook, "\n## "))
		for _, rule := range rules {
			assert.Equal(h, page+"#"+strings.ToLower(rule.Name), rule.Annotations["runbook_url"])
			assert.Contains(h, runbook, "\n## "+rule.Name+"\n")
			for _, metric := range regexp.MustCompile(`sluice_\w+`).FindAllString(rule.Expr, -1) {
				assert.Contains(h, generatedFromCode, "\n| `"+strings.TrimSuffix(metric, "_count")+"` |")
			}
		}
	})
}

func TestAlertsCanBeLeftOut(t *testing.T) {
	eachHelm(t, func(h helm) {
		const gateOnly, disabled = "--set=reconciler.enabled=false", "--set=metrics.prometheusRule.disabled="
		assert.Equal(h, []string{"SluiceNoLeader", "SluicePolicyInvalid"}, h.prometheusRule(gateOnly).names())
		assert.Equal(h, []string{"SluicePolicyInvalid"},
			h.prometheusRule(gateOnly, disabled+"{SluiceNoLeader,SluiceResourceStalled}").names())

		_, stderr, err := h.run("template", chart, kubeVersion, withAlerts, disabled+"{NoLeader}")
		require.Error(h, err)
		assert.Contains(h, stderr, `there is no alert "NoLeader"`)
	})
}

// With --reuse-values, Helm takes the defaults of the installed chart in the place of the new one's.
func TestMonitoringNeedsNoDefaultValues(t *testing.T) {
	eachHelm(t, func(h helm) {
		older := h.TempDir()
		require.NoError(h, os.CopyFS(older, os.DirFS(chart)))
		var values map[string]any
		require.NoError(h, yaml.Unmarshal([]byte(readText(h, chart+"/values.yaml")), &values))
		delete(values["metrics"].(map[string]any), "prometheusRule")
		delete(values["metrics"].(map[string]any), "dashboard")
		text, err := yaml.Marshal(values)
		require.NoError(h, err)
		require.NoError(h, os.WriteFile(filepath.Join(older, "values.yaml"), text, 0o600))
		reused := func(args ...string) string {
			return h.must(append([]string{"template", "gate", older, "--namespace=ops", kubeVersion}, args...)...)
		}

		plain := reused()
		assert.Equal(h, h.template(), plain)
		assert.NotContains(h, plain, "PrometheusRule")
		assert.NotContains(h, plain, "grafana")

		manifest := reused(withAlerts, withDashboard)
		assert.Equal(h, h.template(withAlerts, withDashboard), manifest)
		dashboards := map[string]string{}
		for _, configMap := range objects[corev1.ConfigMap](h, manifest, "ConfigMap") {
			if configMap.Labels["grafana_dashboard"] == "1" {
				dashboards = configMap.Data
			}
		}
		assert.JSONEq(h, readText(h, chart+"/files/dashboard.json"), dashboards["sluice.json"])
	})
}

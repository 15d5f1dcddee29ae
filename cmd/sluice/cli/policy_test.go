package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	policyHead = "---\napiVersion: sluice.dev/v1alpha1\nkind: FlinkPolicy\nmetadata: {name: team}\nspec:\n"
	neverRule  = "  rules: [{name: never, expression: 'false', message: never, fix: Give up}]\n"
)

func policyFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestCheckByAPolicy(t *testing.T) {
	assert.Equal(t, []string{"error team/never"},
		reported(t, cluster, "-", "--policy", policyFile(t, policyHead+neverRule)))

	byLabel := policyFile(t, policyHead+neverRule+"  namespaceSelector: {matchLabels: {env: prod}}\n")
	namespace := "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: default\n"
	assert.Equal(t, []string{"warning team/namespace-unknown"}, reported(t, cluster, "-", "--policy", byLabel))
	assert.Empty(t, reported(t, cluster+namespace, "-", "--policy", byLabel))
	assert.Equal(t, []string{"error team/never"},
		reported(t, cluster+namespace+"  labels: {env: prod}\n", "-", "--policy", byLabel))

	assert.Equal(t, []string{"error replicas-invalid"},
		reported(t, noJobManager+policyHead+"  severities: {replicas-invalid: ignore}\n", "-"),
		"a policy among the manifests exempts nothing")
}

func TestCheckRefusesABadPolicy(t *testing.T) {
	for text, want := range map[string]string{
		policyHead + "  severities:\n    ha-advized: error\n": `:7: FlinkPolicy "team": ` +
			`spec.severities[ha-advized]`,
		policyHead + "  severities: {ha-advised: off}\n": "needs a string",
		policyHead + "  rule: []\n": ":6: FlinkPolicy \"team\": spec.rule: " +
			"Forbidden: there is no such field",
		strings.Replace(policyHead, "v1alpha1", "v1", 1) + neverRule:        "sluice.dev/v1alpha1",
		policyHead + strings.Replace(neverRule, "'false'", "'false &&'", 1): "does not compile",
	} {
		for _, got := range []outcome{
			check(t, cluster, "-", "--policy", policyFile(t, text)), check(t, cluster, "-", policyFile(t, text)),
		} {
			assert.Equal(t, 2, got.code, text)
			assert.Contains(t, got.stderr, want)
		}
	}
	assert.Contains(t, check(t, cluster, "-", "--policy", policyFile(t, cluster)).stderr, "no FlinkPolicy")
	assert.Contains(t,
		check(t, cluster, "-", "--policy", policyFile(t, policyHead+neverRule+policyHead+neverRule)).stderr,
		"two FlinkPolicies")
}

func TestTheExamplePoliciesPassTheirTests(t *testing.T) {
	folders, err := filepath.Glob("../../../examples/policy/*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		got := sluiceTest(t, "", folder)
		assert.Zero(t, got.code, got.stdout+got.stderr)
	}
}

func TestAMismatchFailsATest(t *testing.T) {
	onTrial := policyFile(t, policyHead+neverRule+"  action: audit\n")
	for annotations, want := range map[string]struct {
		code int
		text string
	}{
		`{sluice.dev/expect: error team/never}`: {0, "1 passed, 0 failed"},
		`{}`: {
			1, "FAIL <stdin>:1: FlinkDeployment \"shared\"\n  unexpected error team/never",
		},
		`{sluice.dev/expect: warning team/never}`:                                 {1, "missing warning team/never"},
		`{sluice.dev/expect: "error team/never, error ha-required"}`:              {1, "missing error ha-required"},
		`{sluice.dev/expect: error team/never, sluice.dev/expect-config: "a: b"}`: {1, `a is "", and "b" was expected`},
		`{sluice.dev/expect: team/never}`: {
			2, `<stdin>:5: sluice.dev/expect: "team/never" is not "error RULE"`,
		},
		`{sluice.dev/expect-config: a}`: {2, "not a YAML mapping"},
	} {
		got := sluiceTest(t, strings.Replace(cluster, "spec:", "  annotations: "+annotations+"\nspec:", 1), onTrial, "-")
		assert.Equal(t, want.code, got.code, annotations)
		assert.Contains(t, got.stdout+got.stderr, want.text)
	}
	assert.Contains(t, sluiceTest(t, "", "../../../examples/policy").stderr, "judged by all 2 policies")
	assert.Equal(t, 2, sluiceTest(t, "", onTrial).code, "no tests is not a pass")
	assert.Equal(t, 2, sluiceTest(t, cluster, "-").code, "nor is no policy")
}

package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func asItem(document string) string { return "- " + strings.ReplaceAll(document, "\n", "\n  ") + "\n" }

func TestAWrappedResourceGetsTheFindingsOfTheCleanFile(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(noJobManager))
	require.NoError(t, err)
	item := asItem(noJobManager)
	object := string(asJSON)
	for text, line := range map[string]int{
		item:                                          8,
		"- a\n" + asItem(item):                        9,
		"[\n\t" + object + "\n]":                      2,
		"[]\n[" + object + "]":                        2,
		"kind: List\nitems:\n" + item:                 10,
		"apiVersion: v1\nitems:\n" + item:             10,
		"items:\n" + item:                             9,
		"apiVersion: v1\nkind: list\nitems:\n" + item: 11,
		asItem("kind: List\nitems:\n" + item):         10,
	} {
		findings, code := findingsOf(t, text, "-")
		require.Len(t, findings, 1, text)
		assert.Equal(t, []any{1, "replicas-invalid", line}, []any{code, findings[0].Rule, findings[0].Line}, text)
	}
}

func TestWhatWasMeantAsAFlinkResourceIsNotPassedOver(t *testing.T) {
	replaced := func(pairs ...string) string { return edited(cluster, pairs...) }
	const group = "flink.apache.org"
	const wrongVersion = "the apiVersion of a FlinkDeployment is"
	list := "apiVersion: v1\nkind: List\n"
	capitalised := replaced("apiVersion", "ApiVersion", "kind", "Kind", "metadata", "Metadata", "spec", "Spec")
	for text, says := range map[string]string{
		replaced(group, "apps"):                                         wrongVersion,
		replaced(group, "networking.k8s.io"):                            wrongVersion,
		replaced(group, "sluice.dev"):                                   wrongVersion,
		replaced(group, "flnk.apahce.org"):                              wrongVersion,
		replaced(group, "example.com") + "  flinkVersion: v2_1\n":       wrongVersion,
		replaced(group, "apps", "FlinkDeployment", "flinkdeployment"):   "has no such kind",
		replaced("v1beta1", "v1", "FlinkDeployment", "FlinkCluster"):    "has no such kind",
		replaced("kind", "Kind"):                                        `:2: this key must be spelt "kind"`,
		replaced("apiVersion", "api_version"):                           `:1: this key must be spelt "apiVersion"`,
		capitalised:                                                     `must be spelt "apiVersion"`,
		"kind: FlinkDeployment\nspec: {}\n":                             "needs both apiVersion and kind",
		list + "Items:\n" + asItem(cluster):                             `:3: this key must be spelt "items"`,
		list + "items:\n  " + strings.ReplaceAll(cluster, "\n", "\n  "): `"items" must be a list`,
		list + "items:\n" + asItem(cluster) + "items: []\n":             `"items" is written twice`,
		"- - - - " + asItem("{kind: FlinkDeployment}"):                  "limit of 4 levels",
	} {
		got := check(t, text, "-")
		assert.Equal(t, 2, got.code, text)
		assert.Contains(t, got.stderr, says, text)
	}
}

func TestTheFilesOfOtherToolsArePassedOver(t *testing.T) {
	for _, text := range []string{
		"- {op: replace, path: /spec/image, value: 'flink:2.1'}",
		"- {name: deploy, k8s: {definition: {kind: FlinkDeployment}}}",
		"apiVersion: v2\nname: flink-jobs\n",
		"kind: Kustomization\npatches: [{target: {kind: FlinkDeployment}}]",
		"Kind: Stack\nItems: [a]",
		"[[[[[[1]]]]]]",
		"apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeploymentList\nitems: []",
	} {
		assert.Equal(t, outcome{0, "0 Flink resources checked: 0 errors, 0 warnings\n", ""}, check(t, text, "-"), text)
	}
}

func TestCheckFollowsLinksToFolders(t *testing.T) {
	inFolder(t, map[string]string{"base/bad.yaml": noJobManager, "deploy/good.yaml": job})
	require.NoError(t, os.Symlink("../base", "deploy/base"))
	require.NoError(t, os.Symlink("../base", "deploy/again"))
	require.NoError(t, os.Symlink("../deploy", "base/loop"))
	assert.Equal(t, []string{"error replicas-invalid"}, reported(t, "", "deploy"))
}

func TestAKeyThatIsWrittenTwice(t *testing.T) {
	const first = "  flinkConfiguration:\n    orders.topic: a\n"
	const second = "  flinkConfiguration:\n    orders.group: b\n"
	findings, code := findingsOf(t, cluster+first+second, "-")
	require.Len(t, findings, 1)
	assert.Equal(t, []any{1, "key-repeated", 9}, []any{code, findings[0].Rule, findings[0].Line})
	assert.Contains(t, findings[0].Message, "line 7")

	const lost = "error key-repeated"
	const overridden = "warning key-repeated"
	for text, want := range map[string][]string{
		cluster + first + first:                                         nil,
		cluster + first + "    orders.topic: b\n":                       {overridden},
		cluster + "spec: {image: 'flink:2.1', mode: native}\n":          {lost},
		cluster + "  job: {args: [a], args: [b]}\n":                     {lost},
		"items:\n" + asItem(cluster+first+second):                       {lost},
		cluster + "  <<: {flinkConfiguration: {a.b: c}}\n" + first:      nil,
		cluster + first + "  <<: {flinkConfiguration: {a.b: c}}\n":      {lost},
		"apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\ndata: {c: d}\n": nil,
		`{"apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "metadata": {"name": "a"},
			"spec": {"image": "flink:2.1-orders", "job": {"parallelism": 2}, "job": {"parallelism": 3}}}`: {lost},
	} {
		assert.Equal(t, want, reported(t, text, "-"), text)
	}

	inFolder(t, map[string]string{"old.yaml": cluster + first + second})
	assert.Equal(t, []string{overridden}, reported(t, cluster+first+second, "--previous", "old.yaml", "-"))

	const policy = "apiVersion: sluice.dev/v1alpha1\nkind: FlinkPolicy\nmetadata: {name: a}\nspec:\n" +
		"  severities: {ha-advised: error}\n  severities: {field-unknown: error}\n"
	assert.Contains(t, check(t, policy, "-").stderr, `:6: FlinkPolicy "a": the key is written twice`)
}

func TestSettingsThatKubectlRespells(t *testing.T) {
	const retyped = "warning config-value-retyped"
	for setting, want := range map[string][]string{
		"restart-strategy.type: off":         {"error config-value-boolean"},
		"s3.endpoint:":                       {"error config-value-missing"},
		"orders: {topic: ~}":                 {"error config-value-missing"},
		"orders.country: NO":                 {retyped},
		"orders.version: 1.10":               {retyped},
		"orders.codes: [a, 0x1F]":            {retyped},
		"orders: {on: a}":                    {retyped},
		"taskmanager.numberOfTaskSlots: 010": {retyped},
		"orders.country: 'NO'":               nil,
		"orders.sizes: [1.5, -2, true, 10s, 1.2.3, 2026-01-01]": nil,
		"pipeline.object-reuse: off":                            nil,
		"taskmanager.memory.managed.fraction: 0.10":             nil,
	} {
		assert.Equal(t, want, reported(t, cluster+"  flinkConfiguration:\n    "+setting+"\n", "-"), setting)
	}
}

func TestAClaimsQuantitiesAreNotParsed(t *testing.T) {
	const claim = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: state}\n" +
		"spec: {resources: {requests: {storage: '1e-999999999'}}}\n"
	assert.Empty(t, reported(t, cluster+claim, "-"))
}

func TestASQLScriptIsCheckedIfItsConfigMapIsInTheInput(t *testing.T) {
	const job = `---
{apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, metadata: {name: orders},
  spec: {image: "flink:2.1", job: {sql: {configMapKeyRef: {name: queries, key: orders.sql}}}}}
`
	const configMap = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: queries}, data: {orders.sql: USE a}}\n"
	assert.Empty(t, reported(t, job, "-"))
	assert.Contains(t, fmt.Sprint(reported(t, job+configMap, "-")), "sql-script-invalid")
}

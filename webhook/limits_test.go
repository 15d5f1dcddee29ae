package webhook_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func with(object *unstructured.Unstructured, value any, path ...string) *unstructured.Unstructured {
	return must(object, unstructured.SetNestedField(object.Object, value, path...))
}

func TestInputPastALimitIsRefused(t *testing.T) {
	w := newTenant(t)
	const tiny = `spec: {podTemplate: {spec: {volumes: [{name: v, emptyDir: {sizeLimit: "1e-999999999"}}]}}}`
	assert.Contains(t, w.create(cluster("tiny", tiny)).refused("pod-template-past-limit"), "exponent of 3 digits")

	containers := make([]any, 30000)
	for i := range containers {
		containers[i] = map[string]any{}
	}
	crowded := with(cluster("crowded"), containers, "spec", "podTemplate", "spec", "containers")
	assert.Contains(t, w.create(crowded).refused("pod-template-past-limit"), "limit of 1000 containers")

	large := with(cluster("large"), strings.Repeat("x", 600<<10), "spec", "logConfiguration", "log4j-console.properties")
	assert.Contains(t, w.create(large).refused("spec-too-large"), "limit of 1400 KiB")
}

func TestWhatKubectlMakesOfYAMLIsRefused(t *testing.T) {
	w := newTenant(t)
	for setting, rule := range map[string]string{
		"s3.endpoint:":                             "config-value-missing",
		"restart-strategy.type: off":               "config-value-boolean",
		"state.checkpoints.dir: s3://${BUCKET}/cp": "variable-unfilled",
	} {
		file := "apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nmetadata: {name: orders}\n" +
			"spec:\n  image: flink:2.1\n  flinkConfiguration:\n    " + setting + "\n"
		for _, verb := range [][]string{{"create"}, {"apply", "--server-side"}} {
			output, err := w.env.Kubectl(t.Context(), file, append(verb, "--namespace", w.namespace, "--filename", "-")...)
			require.Error(t, err, output)
			assert.Contains(t, output, "["+rule+"]")
		}
	}
}

func TestAKeyThatClientSideApplyLeavesOutGetsAWarning(t *testing.T) {
	w := newTenant(t)
	file := "apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nmetadata: {name: orders}\n" +
		"spec:\n  image: flink:2.1\n  flinkConfiguration:\n    s3.endpoint:\n"
	output, err := w.env.Kubectl(t.Context(), file, "apply", "--namespace", w.namespace, "--filename", "-")
	require.NoError(t, err, output)
	assert.Contains(t, output, "kubectl apply has left it out")
}

package harness

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func deploymentWith(t *testing.T, status string) *unstructured.Unstructured {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(`{apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment,
		metadata: {name: a, generation: 2}, status: ` + status + `}`))
	require.NoError(t, err)
	var object unstructured.Unstructured
	require.NoError(t, object.UnmarshalJSON(text))
	return &object
}

func TestArgoCDReadsAStatusThatIsNotSluices(t *testing.T) {
	for status, want := range map[string]string{
		`null`:                     "Progressing",
		`{observedGeneration: -1}`: "Progressing",
		`{observedGeneration: 2}`:  "Progressing",
		`{observedGeneration: 1, lifecycleState: STABLE}`:    "Progressing",
		`{observedGeneration: 2, lifecycleState: STABLE}`:    "Healthy",
		`{observedGeneration: 2, lifecycleState: SUSPENDED}`: "Suspended",
		`{observedGeneration: 2, lifecycleState: FAILED}`:    "Degraded",
	} {
		health, err := ArgoCD(deploymentWith(t, status))
		require.NoError(t, err)
		assert.Equal(t, want, health.Status, status)
	}
}

func TestArgoCDPlacesEveryReason(t *testing.T) {
	path := filepath.Join(Root(), "api", "v1beta1", "reasons.go")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	require.NoError(t, err)
	for heading, place := range map[string]string{
		"lie in the deployment": "[Deployment] ",
		"lie in the job":        "[Job] ",
		"lie in the resource":   "",
	} {
		var reasons []ast.Spec
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && strings.Contains(group.Doc.Text(), heading) {
				reasons = append(reasons, group.Specs...)
			}
		}
		require.NotEmpty(t, reasons, heading)
		for _, spec := range reasons {
			reason := strings.Trim(spec.(*ast.ValueSpec).Values[0].(*ast.BasicLit).Value, `"`)
			condition := `{type: Ready, status: "False", reason: ` + reason + `, message: Why.}`
			health, err := ArgoCD(deploymentWith(t, "{observedGeneration: 2, conditions: ["+condition+"]}"))
			require.NoError(t, err)
			assert.Equal(t, ArgoHealth{"Progressing", place + reason + ": Why."}, health)
		}
	}
}

func TestCheckStatusFindsAStatusThatLooksReadyTooSoon(t *testing.T) {
	_, err := checkStatus(deploymentWith(t, `{}`))
	assert.ErrorContains(t, err, "kstatus says Current")
}

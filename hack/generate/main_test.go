package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
)

func TestTheGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../..")
	files := generatedFiles()
	require.Contains(t, files, "schemas/flinkdeployment_v1beta1.json")
	for path, text := range files {
		committed, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, text, string(committed), "%s: run make generate", path)
	}
}

// The lists that come from Go source files would lose rows in silence if their declarations moved or changed form.
func TestEachListHasItsRows(t *testing.T) {
	t.Chdir("../..")
	files := generatedFiles()
	for page, rows := range map[string][]string{
		"annotations":  {"| `sluice.dev/paused` | Annotation |", "| `sluice.dev/takeover` | Label |", "| `fresh` | Value |"},
		"chart-values": {"| `reconciler.enabled` | `true` |"},
		"commands":     {"--watch-namespaces"},
		"fields":       {"| `spec.job.upgradeMode` |", "| `spec.rules[].expression` |"},
		"metrics":      {"| `sluice_admissions_total` | counter | `kind`, `result` |", "| `sluice_resources` | gauge |"},
		"reasons":      {"| `JobFailed` | The job failed", "| `FilesLeft` |"},
		"rules":        {"| `jar-unreachable` | error |"},
		"settings":     {"| `deployment.readiness.timeout` | duration | `5 min` |", "| `checkpoint.type` |"},
	} {
		for _, row := range rows {
			assert.Contains(t, files["docs/reference/"+page+".md"], row, page)
		}
	}
}

func TestEachChartValueIsDescribed(t *testing.T) {
	t.Chdir("../..")
	for row := range strings.Lines(valueTable("")) {
		assert.False(t, strings.HasSuffix(row, "|  |\n"), "give this value a comment in values.yaml: %s", row)
	}
}

func TestTheSchemasFitTheExamples(t *testing.T) {
	t.Chdir("../..")
	documents, err := manifest.Read([]string{"examples"}, nil)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	kinds := map[string]bool{}
	for _, document := range documents {
		if !strings.HasPrefix(document.Kind, "Flink") {
			continue
		}
		file := strings.ToLower(document.Kind) + "_" + filepath.Base(document.APIVersion) + ".json"
		schema, err := compiler.Compile(filepath.Join("schemas", file))
		require.NoError(t, err)
		validate := func(text string) error {
			object, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			require.NoError(t, err)
			return schema.Validate(object)
		}
		kinds[document.Kind] = true
		require.NoError(t, validate(string(document.JSON)), document.File)
		withUnknownField := strings.Replace(string(document.JSON), `"spec":{`, `"spec":{"colour":1,`, 1)
		require.ErrorContains(t, validate(withUnknownField), "colour", document.File)
	}
	assert.GreaterOrEqual(t, len(kinds), 3)
}

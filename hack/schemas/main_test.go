package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
)

func TestTheSchemasAreCurrent(t *testing.T) {
	t.Chdir("../..")
	files, err := schemas()
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for path, text := range files {
		committed, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(text, committed), "%s: run make generate", path)
	}
}

func TestTheSchemasFitTheExamples(t *testing.T) {
	t.Chdir("../..")
	documents, err := manifest.Read([]string{"examples"}, nil)
	require.NoError(t, err)
	compiler, kinds := jsonschema.NewCompiler(), map[string]bool{}
	for _, document := range documents {
		if !strings.HasPrefix(document.Kind, "Flink") {
			continue
		}
		schema, err := compiler.Compile(filepath.Join("schemas", strings.ToLower(document.Kind)+"_"+filepath.Base(document.APIVersion)+".json"))
		require.NoError(t, err)
		validate := func(text string) error {
			object, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			require.NoError(t, err)
			return schema.Validate(object)
		}
		kinds[document.Kind] = true
		require.NoError(t, validate(string(document.JSON)), document.File)
		require.ErrorContains(t, validate(strings.Replace(string(document.JSON), `"spec":{`, `"spec":{"colour":1,`, 1)), "colour", document.File)
	}
	assert.GreaterOrEqual(t, len(kinds), 3)
}

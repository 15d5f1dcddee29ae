package examples

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
)

func TestEachExamplePassesTheCheck(t *testing.T) {
	// The one warning is that a ReadWriteOnce claim suits one node, as the example says.
	warnings := map[string]string{
		"stateful-application.yaml":   "ReadWriteOnce",
		"autoscaled-application.yaml": "ReadWriteOnce",
		"pyflink.yaml":                "ReadWriteOnce",
		"sql.yaml":                    "ReadWriteOnce",
		"blue-green.yaml":             "ReadWriteOnce",
	}
	files, err := filepath.Glob("*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		for _, finding := range check(t, file) {
			expected := warnings[file] != "" && strings.Contains(finding.Message, warnings[file])
			assert.True(t, expected, "%s: %s", file, finding.Message)
		}
	}
}

// check runs `sluice check`, which must find no error, and returns its warnings.
func check(t *testing.T, path string) []report.Finding {
	t.Helper()
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), []string{"check", "--output=json", path}, strings.NewReader(""), &stdout, &stderr)
	require.Zero(t, code, "%s: %s%s", path, &stdout, &stderr)
	var output struct{ Findings []report.Finding }
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &output))
	return output.Findings
}

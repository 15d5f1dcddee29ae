package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/cmd/sluice/report"
)

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	clean := cluster + job + "    upgradMode: savepoint\n"
	want := check(t, clean, "-")
	require.Contains(t, want.stdout, "<stdin>:16: warning")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited(clean, "\n", "\r\n"))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF": edited(clean, "\n", "\r\n"), "CR": edited(clean, "\n", "\r"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"blanks":           edited(clean, "\n", "  \n"),
		"comments":         edited(clean, "\n", " # note\n"),
		"no last line end": strings.TrimSpace(clean),
		"empty documents":  clean + "---\n# Source: chart/templates/off.yaml\n---\n...\n",
	} {
		assert.Equal(t, want, check(t, text, "-"), name)
	}

	var items []json.RawMessage
	for document := range strings.SplitSeq(clean, "---\n") {
		item, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		items = append(items, item)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(t, err)
	assert.Equal(t, []string{"warning field-unknown"}, reported(t, string(list), "--complete", "-"))
}

func TestNoFormatShowsASecret(t *testing.T) {
	secrets := cluster + `  flinkConfiguration:
    s3.secret-key: hunter2
    pipeline.object-reuse: hunter2
    taskmanager.numberOfTaskSlot: hunter2
  pasword: hunter2
  jobManager: {replicas: 0, podTemplate: {metadata: {annotations: {a: hunter2}}}}
`
	for _, format := range report.Formats() {
		got := check(t, secrets, "-o", format, "-")
		assert.Equal(t, 1, got.code, format)
		assert.Contains(t, got.stdout, "config-value-type", format)
		assert.NotContains(t, got.stdout+got.stderr, "hunter2", format)
	}
}

func TestUnreadableInputShowsInReports(t *testing.T) {
	inFolder(t, map[string]string{"chart.yaml": cluster + "  mode: {{ .Values.mode }}\n"})
	for format, says := range map[string]string{
		"github": "::error title=unreadable input,file=chart.yaml,line=7::",
		"junit":  `errors="1"`,
		"sarif":  `"executionSuccessful": false`,
	} {
		got := check(t, "", "-o", format, ".")
		assert.Equal(t, 2, got.code)
		assert.Contains(t, got.stdout, says)
		assert.Contains(t, got.stderr, "chart.yaml:7: not valid YAML")
	}
}

func TestExplain(t *testing.T) {
	got := sluice(t, "explain", "config-key-misspelt")
	assert.Zero(t, got.code)
	assert.Contains(t, got.stdout, "config-key-misspelt (warning)\n\nA key is a near miss")
	assert.Regexp(t, `(?m)^replicas-invalid +error +A role`, sluice(t, "explain").stdout)
	assert.Equal(t, outcome{2, "", "sluice: no rule \"replica-invalid\"; did you mean replicas-invalid?\n"},
		sluice(t, "explain", "replica-invalid"))
	assert.Contains(t, sluice(t, "explain", "resource-removed").stdout, "\n\nThe webhook never reports it.\n")
	assert.Contains(t, sluice(t, "explain", "zzz").stderr, "lists them")
}

func TestCompletion(t *testing.T) {
	assert.Regexp(t, `^replicas-invalid\t`, sluice(t, "__complete", "explain", "replicas").stdout)
	assert.Contains(t, sluice(t, "__complete", "check", "-o", "").stdout, "sarif\n")
}

package report

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/rules"
)

var (
	finding = Finding{
		Rule: "jar", Severity: Error, Kind: "FlinkSessionJob", Name: "orders",
		Field: "spec.job.jarURI", Message: "<a&b> is missing", Fix: "upload it",
		File: "job.yaml", Line: 7, Excerpt: "  - jarURI: a:b",
	}
	// awkward has characters that each format must escape.
	awkward = Finding{
		Rule: "r", Severity: Warning, Kind: "K", Name: "a\nb", Message: "é 5%\n::error::\x1b[2J\u202e",
		File: "a:b, c\r.yaml", Line: 1,
	}
	// live comes from a cluster, and has no file.
	live   = Finding{Rule: "r", Severity: Warning, Kind: "K", Namespace: "etl", Name: "a", Message: "{0} [a](1)"}
	broken = []manifest.Error{
		{File: "/x y.yaml", Line: 3, Cause: "not valid YAML"},
		{File: "gone.yaml", Cause: "no such file"},
		{Cause: "interrupted"},
	}
)

// reportOf returns a report with a resource for each finding, and one more resource that has none.
func reportOf(findings ...Finding) Report {
	r := Report{
		Resources: []Resource{{Kind: "K", Name: "good"}},
		Rules: []rules.Rule{
			{Name: "other", Severity: Warning, Summary: "Other."},
			{Name: "jar", Severity: Error, Summary: "A jar is missing."},
		},
	}
	for _, f := range findings {
		r.Resources = append(r.Resources, Resource{f.Kind, f.Namespace, f.Name, f.File, []Finding{f}})
	}
	return r
}

func written(t *testing.T, format Format, r Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.Write(&out, format))
	return out.String()
}

func TestText(t *testing.T) {
	assert.Equal(t, `job.yaml:7: error: FlinkSessionJob "orders": spec.job.jarURI: <a&b> is missing [jar]
    7 |   - jarURI: a:b
      |     ^^^^^^
    fix: upload it
a:b, c\r.yaml:1: warning: K "a\nb": é 5%\n::error::\x1b[2J\u202e [r]
warning: K "etl/a": {0} [a](1) [r]

4 Flink resources checked: 1 error, 2 warnings
`, written(t, Text, reportOf(finding, awkward, live)))
	assert.Equal(t, "1 Flink resource checked: 0 errors, 0 warnings\n", written(t, Text, reportOf()))

	coloured := reportOf(finding)
	coloured.Colour = true
	assert.Contains(t, written(t, Text, coloured), "\x1b[1;31merror:\x1b[0m")
}

func TestJSON(t *testing.T) {
	out := written(t, JSON, reportOf(finding))
	assert.JSONEq(t,
		`{"findings":[{"rule":"jar","severity":"error","kind":"FlinkSessionJob","namespace":"","name":"orders",
		"field":"spec.job.jarURI","message":"<a&b> is missing","fix":"upload it","file":"job.yaml","line":7}]}`, out)
	assert.Contains(t, out, "<a&b>")
	assert.JSONEq(t, `{"findings":[]}`, written(t, JSON, reportOf()))
}

func TestGitHub(t *testing.T) {
	r := reportOf(finding, awkward, live)
	r.InputErrors = broken[:1]
	assert.Equal(t, `::error title=unreadable input,file=/x y.yaml,line=3::not valid YAML
::error title=jar,file=job.yaml,line=7::FlinkSessionJob "orders": spec.job.jarURI: <a&b> is missing upload it
::warning title=r,file=a%3Ab%2C c\r.yaml,line=1::K "a\nb": é 5%25\n::error::\x1b[2J\u202e
::warning title=r::K "etl/a": {0} [a](1)
4 Flink resources checked: 1 error, 2 warnings
`, written(t, GitHub, r))
}

func TestJUnit(t *testing.T) {
	read := func(r Report) junitSuite {
		var root struct{ Suite junitSuite }
		require.NoError(t, xml.Unmarshal([]byte(written(t, JUnit, r)), &root))
		return root.Suite
	}
	r := reportOf(finding, awkward)
	r.InputErrors = broken
	suite := read(r)
	assert.Equal(t, []int{6, 1, 3}, []int{suite.Tests, suite.Failures, suite.Errors})
	assert.Contains(t, suite.Cases[4].Failure.Text,
		`job.yaml:7: error: FlinkSessionJob "orders": spec.job.jarURI: <a&b> is missing`)
	assert.Contains(t, suite.Cases[5].Output, "warning")
	r.Strict = true
	assert.Equal(t, 2, read(r).Failures)
}

func TestSARIF(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("testdata/sarif-schema-2.1.0.json")
	require.NoError(t, err)
	validate := func(text string) error {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(log)
	}
	r := reportOf(finding, awkward, live, Finding{Rule: "jar", Severity: Error, File: "<stdin>", Line: 2})
	r.InputErrors = broken
	out := written(t, SARIF, r)
	require.NoError(t, validate(out))
	require.NoError(t, validate(written(t, SARIF, Report{})))
	require.Error(t, validate(strings.Replace(out, `"startLine": 7`, `"startLine": 0`, 1)), "the schema refuses a bad log")

	for _, part := range []string{
		`"ruleId": "jar", "ruleIndex": 1, "level": "error"`,
		`"ruleId": "r", "ruleIndex": 2`,
		`"uri": "job.yaml" }, "region": { "startLine": 7`,
		`"id": "jar", "shortDescription": { "text": "A jar is missing."`,
		`"executionSuccessful": false`,
		`"file:///x%20y.yaml"`,
		`{{0}}`,
	} {
		assert.Contains(t, strings.Join(strings.Fields(out), " "), part)
	}
}

func TestFormatIsAFlag(t *testing.T) {
	format := Text
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.Var(&format, "output", "")
	require.NoError(t, flags.Set("output", "json"))
	require.ErrorContains(t, flags.Set("output", "xml"),
		`unknown format "xml": use one of github, json, junit, sarif, text`)
	assert.Equal(t, JSON, format)
	assert.Error(t, Report{}.Write(io.Discard, "xml"))
}

func TestWriteReportsAFailedWrite(t *testing.T) {
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	for format := range writers {
		assert.ErrorIs(t, Report{}.Write(closed, format), io.ErrClosedPipe)
	}
}

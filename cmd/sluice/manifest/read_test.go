package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	head      = "apiVersion: v1\nkind: ConfigMap\n"
	clean     = head + "metadata:\n  name: café\n  namespace: jobs\ndata:\n  size: 2\n  text: |\n    a\n"
	cleanJSON = `{"apiVersion":"v1","data":{"size":2,"text":"a\n"},"kind":"ConfigMap",` +
		`"metadata":{"name":"café","namespace":"jobs"}}`
)

func read(text string) ([]Document, error) { return Read([]string{"-"}, strings.NewReader(text)) }

func readOne(t *testing.T, text string) Document {
	t.Helper()
	docs, err := read(text)
	require.NoError(t, err)
	require.Len(t, docs, 1)
	return docs[0]
}

func spellings(t testing.TB) map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return text
	}
	tabbed, err := json.MarshalIndent(json.RawMessage(cleanJSON), "", "\t")
	require.NoError(t, err)
	return map[string]string{
		"clean":            clean,
		"CRLF":             "---\r\n" + crlf + "---\r\n",
		"BOM":              "\ufeff" + clean,
		"UTF-16 LE":        utf16(unicode.LittleEndian),
		"UTF-16 BE":        utf16(unicode.BigEndian),
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"empty documents":  "# a\n--- # b\n\n---\nnull\n---\n" + clean + "---",
		"end markers":      "a: 1\n...\n" + clean + "...\n",
		"other documents": "text\n---\n- a\n---\nkind: Deployment\n---\napiVersion: v2\nname: chart\n---\n" +
			"limit: .inf\n---\n" + clean,
		"anchors": head +
			"metadata: {<<: {name: café}, namespace: jobs}\ndata: {size: &n 2, text: \"a\\n\", size: *n}",
		"JSON":            cleanJSON,
		"tab-indented":    string(tabbed),
		"JSON stream":     `{"a":1}{"b":2}` + "\n" + cleanJSON + " # end\n",
		"JSON duplicates": `{"data":{"gone":1},` + strings.Replace(cleanJSON[1:], ":2", ":2.0", 1),
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
		"typed list": "apiVersion: v1\nkind: ConfigMapList\nitems:\n- " +
			strings.ReplaceAll(clean[len(head):], "\n", "\n  "),
	}
}

func TestEverySpellingGivesTheSameObject(t *testing.T) {
	for name, text := range spellings(t) {
		t.Run(name, func(t *testing.T) {
			doc := readOne(t, text)
			assert.Equal(t, []string{"<stdin>", "v1", "ConfigMap", "jobs", "café", cleanJSON},
				[]string{doc.File, doc.APIVersion, doc.Kind, doc.Namespace, doc.Name, string(doc.JSON)})
		})
	}
}

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	doc := readOne(t,
		head+`data: {a: yes, b: Off, c: "no", d: 0755, e: 1.10, f: 1e3, g: 2024-01-02, h: 1, h: 2, 7: x, on: ~}`)
	assert.JSONEq(t, `{"apiVersion":"v1","kind":"ConfigMap","data":
		{"a":true,"b":false,"c":"no","d":493,"e":1.1,"f":1000,"g":"2024-01-02","h":2,"7":"x","true":null}}`, string(doc.JSON))
}

func malformedInputs() map[string]struct{ text, want string } {
	bomb := "a0: &a0 [s3cret, s3cret]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return map[string]struct{ text, want string }{
		"tab":             {head + "data:\n\ta: s3cret\n", ":4: not valid YAML: indent with spaces"},
		"no marker":       {head + "a: s3cret\n" + head, ":5: a second kind"},
		"indentation":     {head + "data:\n    a: s3cret\n  b: 2\nc: 3\n", ":5: not valid YAML"},
		"first line":      {"a: s3cret: b\n", ":1: not valid YAML: mapping values"},
		"later document":  {"a: 1\n---\n" + head + "a: s3cret: b\n", ":5: not valid YAML"},
		"template value":  {head + "a: {{ .Values.s3cret }}\n", `:3: not valid YAML: "{{" starts an unrendered`},
		"template action": {"{{- if .Values.s3cret }}\n" + head + "{{- end }}\n", `:1: not valid YAML: "{{"`},
		"braces in text":  {head + "a: |\n  {{ x }}\nb: 1\nc: 2\nd: s3cret: e\n", ":7: not valid YAML: mapping values"},
		"no anchor":       {head + "a: *s3cret\n", ":3: not valid YAML: an alias has no anchor"},
		"control":         {head + "a: s3cret\x00\n", ":3: not valid YAML: holds a control"},
		"tag":             {head + "a: !!int s3cret\n", ":3: a value does not fit"},
		"null key":        {head + "~: s3cret\n", ":3: a key is null"},
		"infinity":        {head + "a: -.inf\n", ":3: JSON has no infinity"},
		"merge":           {head + "<<: s3cret\n", `:3: "<<" needs a mapping`},
		"marker":          {"a: 1\n--- s3cret\n", ":2: only a comment"},
		"no apiVersion":   {"\nkind: Pod\nmetadata: {name: s3cret}\n", ":2: an object needs both"},
		"JSON":            {"{\n\"a\": \"s3cret\"\n\"b\": 2}", ":3: not valid YAML"},
		"JSON stream":     {"{}\n{\n\"a\": s3cret}", ":3: not valid JSON"},
		"JSON number":     {`{"s3cret": 1e999}`, ":1: holds a number"},
		"nested list": {
			"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: List, items: []}", ":4: a list cannot",
		},
		"alias bomb":  {bomb, "aliases expand the document past the limit of 16 MiB"},
		"alias cycle": {head + "a: &s3cret [*s3cret]\n", ":3: aliases expand"},
	}
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	for name, c := range malformedInputs() {
		t.Run(name, func(t *testing.T) {
			docs, err := read(c.text + "\n---\n" + clean)
			require.ErrorContains(t, err, c.want)
			assert.Regexp(t, `^<stdin>:\d+: `, err.Error())
			assert.NotContains(t, err.Error(), "s3cret")
			assert.Len(t, docs, 1, "the next document is still read")
		})
	}
}

func TestLimits(t *testing.T) {
	_, err := read(strings.Repeat("#", maxFileSize+1))
	require.EqualError(t, err, "<stdin>: larger than the limit of 16 MiB for a file")

	_, err = read(head + "a: " + strings.Repeat("x", maxObjectSize))
	require.EqualError(t, err, "<stdin>:1: larger as JSON than the limit of 3 MiB for an object")

	_, err = read(head + "a: &a " + strings.Repeat("x", mebibyte) + "\nb: [" + strings.Repeat("*a,", 50) + "]")
	require.EqualError(t, err, "<stdin>:4: aliases expand the document past the limit of 16 MiB")

	item := "- {apiVersion: v1, kind: ConfigMap, a: " + strings.Repeat("x", 2*mebibyte) + "}\n"
	docs, err := read("apiVersion: v1\nkind: List\nitems:\n" + item + item)
	require.NoError(t, err)
	assert.Len(t, docs, 2, "the limit is for each item")
}

func TestAliasesAreLimitedAcrossDocuments(t *testing.T) {
	document := head + "a: &a " + strings.Repeat("x", 10<<10) + "\nb: [" + strings.Repeat("*a,", 250) + "]\n---\n"
	docs, err := read(strings.Repeat(document, 400) + clean)
	require.ErrorContains(t, err, "aliases expand the input past the limit of 32 MiB for all its documents")
	assert.Len(t, docs, 13+1, "those within the limit, and the one without aliases")
}

func TestADocumentWithTooManyValuesIsNotParsed(t *testing.T) {
	values := "[" + strings.Repeat("0,", maxSeparators) + "0]"
	for _, text := range []string{head + "a: " + values, `{"kind": "List", "items": ` + values + "}"} {
		_, err := read(text)
		require.EqualError(t, err, "<stdin>:1: a document has more than the limit of 1000000 lines and entries")
	}
	_, err := read(values)
	require.NoError(t, err, "it is no manifest")
}

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.yaml", "b.YML", "notes.txt", "sub/c.Json", "sub/d.md", ".git/e.yaml"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(cleanJSON), 0o600))
	}
	docs, err := Read([]string{"missing.yaml", ".", "./a.yaml", "notes.txt"}, nil)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, "missing.yaml: ")
	var files []string
	for _, doc := range docs {
		files = append(files, filepath.ToSlash(doc.File))
	}
	assert.Equal(t, []string{"a.yaml", "b.YML", "sub/c.Json", "notes.txt"}, files)
}

func BenchmarkRead(b *testing.B) {
	text := strings.ReplaceAll(nested, "*", "")
	text = strings.ReplaceAll(text, "<<", "from")
	b.Run("Read", func(b *testing.B) {
		for b.Loop() {
			_, err := read(text)
			require.NoError(b, err)
		}
	})
	b.Run("YAMLToJSON", func(b *testing.B) {
		for b.Loop() {
			_, err := yaml.YAMLToJSON([]byte(text))
			require.NoError(b, err)
		}
	})
}

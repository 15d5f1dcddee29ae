package manifest

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

// secret marks the part of an input that no output may repeat.
const secret = "hunter2"

func FuzzRead(f *testing.F) {
	for _, text := range spellings(f) {
		f.Add(text, "metadata.name")
	}
	for _, c := range malformedInputs() {
		if len(c.text) < 1000 {
			f.Add(c.text, "data[a.b][0]")
		}
	}
	f.Add(nested, "spec.config[a.b.c]")
	f.Add("apiVersion: v1\nkind: PodList\nitems:\n- a: '"+secret+"'\n", "a")
	f.Add("a: '\u2028\u2029\u0085\u2028'\n"+head, "kind")
	f.Add("a: '\u2028\u2029\u0085\u2028'\n"+head+"b: .nan", "")
	f.Add("a: '\u2028\u2029\u0085\u2028'\nb: &b [*b]", "")
	f.Add(head+"a: "+secret+"\u2028b: c", "b")
	f.Fuzz(func(t *testing.T, text, field string) {
		// This is too many for CR LF, and right for UTF-16 too.
		lines := strings.Count(text, "\n") + strings.Count(text, "\r") + 1
		requireInFile := func(line int) { require.True(t, 1 <= line && line <= lines, "line %d of %d", line, lines) }

		docs, err := read(text)
		if err != nil {
			require.NotContains(t, err.Error(), secret)
			for _, err := range err.(interface{ Unwrap() []error }).Unwrap() {
				var located *Error
				require.ErrorAs(t, err, &located)
				requireInFile(located.Line)
			}
		}
		for _, doc := range docs {
			require.True(t, json.Valid(doc.JSON))
			require.NotEmpty(t, doc.Kind)
			for _, field := range []string{field, "", "kind"} {
				requireInFile(doc.Line(field))
				excerpt := doc.Excerpt(field)
				require.LessOrEqual(t, len(excerpt), maxExcerpt)
				require.False(t, strings.ContainsFunc(excerpt, unicode.IsControl), "%q", excerpt)
			}
			for _, repeat := range doc.Misreadings().RepeatedKeys {
				requireInFile(repeat.LostLine)
			}
			again := readOne(t, string(doc.JSON))
			require.JSONEq(t, string(doc.JSON), string(again.JSON))
		}
	})
}

// Whatever stands before a field, its line is its own, and so its excerpt shows no neighbour's value.
func FuzzLine(f *testing.F) {
	for _, value := range []string{"a", "|\n  a\n\n  b", "'a\n  b' # c", "[a,\n b]", "'a\u2028\u0085b'"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.Contains(value, "\r") || strings.Contains(value, "spec") {
			return
		}
		before := head + "other: " + value + "\n"
		docs, _ := read(before + "spec:\n  flinkConfiguration:\n    name: " + secret + "\n")
		if len(docs) != 1 || !strings.Contains(string(docs[0].JSON), `"spec":{"flinkConfiguration"`) ||
			docs[0].itemPath != "" {
			return
		}
		require.Equal(t, strings.Count(before, "\n")+1, docs[0].Line("spec"))
		require.Equal(t, "spec:", docs[0].Excerpt("spec.absent"))
		require.Equal(t, "    name: ***", docs[0].Excerpt("spec.flinkConfiguration[name]"))
	})
}

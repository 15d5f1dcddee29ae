package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const blanks = " \t\r\n"

// source is the text of one YAML document or JSON value.
type source struct {
	firstLine int
	lines     func() [][]byte
	// parse returns a tree whose lines count from firstLine, or nil if the text is not valid.
	parse func() *yamlv3.Node
	// tree calls parse once, and keeps the result. Most objects have no finding, and never need it.
	tree func() *yamlv3.Node
}

func newSource(firstLine int, text []byte, parser func([]byte) *yamlv3.Node) *source {
	parse := func() *yamlv3.Node { return parser(text) }
	lines := sync.OnceValue(func() [][]byte { return bytes.Split(text, []byte("\n")) })
	return &source{firstLine: firstLine, lines: lines, parse: parse, tree: sync.OnceValue(parse)}
}

// line turns a line of the source into a line of its file.
func (s *source) line(n int) int { return s.firstLine + n - 1 }

// split cuts a file at its document markers before parsing, as kubectl does, so that a broken document does not hide
// the ones after it.
func (r *reader) split(file string, text []byte) {
	var start, offset, number int
	startLine := 1
	for line := range bytes.Lines(text) {
		number++
		opens := bytes.HasPrefix(line, []byte("---"))
		if opens || bytes.HasPrefix(line, []byte("...")) {
			rest := bytes.TrimSpace(line[3:])
			if bare := len(rest) == 0 || rest[0] == '#'; bare || opens {
				r.readSection(file, startLine, text[start:offset])
				start = offset + len(line)
				startLine = number + 1
				if !bare {
					r.fail(file, number, `only a comment may follow "---" on its line`)
				}
			}
		}
		offset += len(line)
	}
	r.readSection(file, startLine, text[start:])
}

// readSection reads the text between two markers.
func (r *reader) readSection(file string, firstLine int, text []byte) {
	content := bytes.TrimLeft(text, blanks)
	switch {
	case len(content) == 0:
	case separators(content) > maxSeparators:
		// A large file of data may lie among the manifests.
		if bytes.Contains(bytes.ToLower(content), []byte("kind")) {
			r.fail(file, firstLine, fmt.Sprintf("a document has more than the limit of %d lines and entries", maxSeparators))
		}
	case startsWithJSON(content):
		r.readJSONValues(file, firstLine, text)
	default:
		r.readYAMLDocument(file, firstLine, text)
	}
}

func startsWithJSON(content []byte) bool {
	isBracketed := content[0] == '{' || content[0] == '['
	return isBracketed && json.NewDecoder(bytes.NewReader(content)).Decode(new(json.RawMessage)) == nil
}

func (r *reader) readYAMLDocument(file string, firstLine int, text []byte) {
	if !bytes.HasSuffix(text, []byte("\n")) {
		// kubectl adds this line break too, and it becomes part of a block scalar at the end of the file.
		text = append(bytes.Clone(text), '\n')
	}
	src := newSource(firstLine, text, yamlTree)
	if bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*') && !r.checkAliases(file, src) {
		return
	}
	object, err := yaml.YAMLToJSON(text)
	if err != nil {
		if line, cause := describeYAMLError(err, text, src.tree()); cause != "" {
			r.fail(file, src.line(line), cause)
		}
		return
	}
	if line := secondKind(text, src); line > 0 {
		r.fail(file, src.line(line),
			`a second kind in one document: "---" is missing above, and kubectl would merge the two objects`)
		return
	}
	r.addObject(Document{File: file, JSON: object, source: src})
}

// secondKind finds the line on which a document repeats the key "kind", or gives 0.
func secondKind(text []byte, src *source) int {
	key := []byte("\nkind:")
	if count := bytes.Count(text, key); count == 0 || count == 1 && !bytes.HasPrefix(text, key[1:]) {
		return 0
	}
	return repeatedKey(src.tree(), "kind")
}

// repeatedKey finds the line on which a mapping has a key for the second time, or gives 0.
func repeatedKey(node *yamlv3.Node, key string) int {
	if node == nil {
		return 0
	}
	found := slices.DeleteFunc(entries(node), func(e entry) bool { return e.key.Value != key })
	if len(found) < 2 {
		return 0
	}
	return found[len(found)-2].key.Line
}

// readJSONValues reads JSON values that follow one another.
func (r *reader) readJSONValues(file string, line int, text []byte) {
	for {
		rest := bytes.TrimLeft(text, blanks)
		for bytes.HasPrefix(rest, []byte("#")) { // The text may be YAML in flow style, with comments.
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
			rest = bytes.TrimLeft(rest, blanks)
		}
		line += newlines(text[:len(text)-len(rest)])

		var raw json.RawMessage
		if err := json.NewDecoder(bytes.NewReader(rest)).Decode(&raw); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				line += newlines(rest[:max(syntax.Offset-1, 0)])
			}
			if !errors.Is(err, io.EOF) {
				r.fail(file, line, "not valid JSON")
			}
			return
		}
		if object, err := reencode(raw); err != nil {
			r.fail(file, line, "holds a number that is out of range")
		} else {
			r.addObject(Document{File: file, JSON: object, source: newSource(line, raw, jsonTree)})
		}
		line += newlines(raw)
		text = rest[len(raw):]
	}
}

// reencode does to JSON what kubectl does: the last of two equal keys wins, and 2.0 becomes 2.
func reencode(raw []byte) ([]byte, error) {
	var value any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

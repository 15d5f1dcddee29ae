package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	yamlv3 "go.yaml.in/yaml/v3"
)

var (
	// syntaxError matches the parser's errors that are fixed phrases. Its other errors quote the file.
	syntaxError = regexp.MustCompile(
		`^yaml: (?:line (\d+): )?` +
			`((?:did not find|could not find|found|mapping (?:keys|values) are|block sequence entries|exceeded max) .*)$`)
	// countsFromZero matches the errors for which the parser counts lines from 0.
	countsFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-'|',' or|<document start>)`)
	unknownAnchor  = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced$`)
	tabIndented    = regexp.MustCompile(`^ *\t`)
	templateStart  = regexp.MustCompile(`^[^"'#]*\{\{`)
)

const unrenderedTemplate = `not valid YAML: "{{" starts an unrendered template; render it first (helm template), ` +
	`or quote the value`

// describeYAMLError turns the parser's error into a line, and a cause that does not quote the file. The cause is empty
// for valid YAML that is not a Kubernetes object.
func describeYAMLError(err error, text []byte, tree *yamlv3.Node) (line int, cause string) {
	lineAt := func(offset int) int { return newlines(text[:max(offset, 0)]) + 1 }
	lines := bytes.Split(text, []byte("\n"))
	message := err.Error()

	if match := syntaxError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		if countsFromZero.MatchString(match[2]) {
			line++
		}
		line = min(fileLines(text)(line), newlines(text))
		// The parser may fail only a line or two after the braces.
		if template := firstTemplateLine(lines[:line], line-2); template > 0 {
			return template, unrenderedTemplate
		}
		if line > 0 && tabIndented.Match(lines[line-1]) {
			return line, "not valid YAML: indent with spaces, not tabs"
		}
		return line, "not valid YAML: " + match[2]
	}
	// "{{ x }}" parses, as a mapping whose key is a mapping.
	if template := firstTemplateLine(lines, 1); template > 0 && strings.Contains(message, "invalid map key") {
		return template, unrenderedTemplate
	}
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		return lineAt(bytes.Index(text, []byte("*"+match[1]))),
			`not valid YAML: an alias has no anchor; quote a value that starts with "*"`
	}
	if strings.Contains(message, "control characters are not allowed") {
		control := bytes.IndexFunc(text, func(r rune) bool {
			return unicode.IsControl(r) && !strings.ContainsRune(blanks, r)
		})
		return lineAt(control), "not valid YAML: holds a control character; save the file as UTF-8"
	}
	if tree == nil {
		return 1, "not valid YAML"
	}
	if strings.Contains(message, "excessive aliasing") {
		return tree.Line, "aliases expand the document past the limit that kubectl allows"
	}
	if find(tree, "kind").node == nil {
		return 0, ""
	}
	if node, cause := firstNonJSONNode(tree); node != nil {
		return node.Line, cause
	}
	return tree.Line, "cannot be converted to JSON"
}

// firstTemplateLine gives the first line, from that line on, that has an unquoted "{{", or 0.
func firstTemplateLine(lines [][]byte, from int) int {
	for i, line := range lines {
		if i+1 >= from && templateStart.Match(line) {
			return i + 1
		}
	}
	return 0
}

// firstNonJSONNode finds the first node that keeps a document from becoming JSON.
func firstNonJSONNode(node *yamlv3.Node) (*yamlv3.Node, string) {
	if node.Kind == yamlv3.ScalarNode {
		if node.Decode(new(any)) != nil {
			return node, "a value does not fit its tag"
		}
		unsigned := strings.ToLower(strings.TrimLeft(node.Value, "+-"))
		if node.Tag == "!!float" && (unsigned == ".inf" || unsigned == ".nan") {
			return node, "JSON has no infinity and no NaN; quote the value"
		}
	}
	for i, child := range node.Content {
		if key := resolve(child); node.Kind == yamlv3.MappingNode && i%2 == 0 {
			if key.Kind != yamlv3.ScalarNode || key.Tag == "!!null" {
				return child, "a key is null, a list or a mapping; quote it"
			}
			if key.Tag == "!!merge" && resolve(node.Content[i+1]).Kind == yamlv3.ScalarNode {
				return child, `"<<" needs a mapping to merge`
			}
		}
		if found, cause := firstNonJSONNode(child); found != nil {
			return found, cause
		}
	}
	return nil, ""
}

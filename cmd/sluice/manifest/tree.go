package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// yamlTree parses a document without expanding its aliases.
func yamlTree(text []byte) *yamlv3.Node {
	var document yamlv3.Node
	if yamlv3.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	if bytes.ContainsAny(text, otherBreaks) {
		renumber(&document, fileLines(text))
	}
	return document.Content[0]
}

// otherBreaks end a line for the YAML parser, but not for an editor or a code host.
const otherBreaks = "\u0085\u2028\u2029"

// fileLines turns the parser's line numbers into those of the text.
func fileLines(text []byte) func(int) int {
	lines := []int{1, 1}
	line := 1
	for _, r := range string(text) {
		if r == '\n' {
			line++
		}
		if r == '\n' || strings.ContainsRune(otherBreaks, r) {
			lines = append(lines, line)
		}
	}
	return func(parsed int) int { return lines[min(parsed, len(lines)-1)] }
}

func renumber(node *yamlv3.Node, lineOf func(int) int) {
	node.Line = lineOf(node.Line)
	for _, child := range node.Content {
		renumber(child, lineOf)
	}
}

// jsonTree gives valid JSON the shape of a YAML tree. The YAML parser cannot do that, because it refuses
// some of JSON's escapes.
func jsonTree(text []byte) *yamlv3.Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	open := []*yamlv3.Node{{}}
	line := 1
	var offset int64
	for {
		token, err := decoder.Token()
		if err != nil {
			return open[0].Content[0]
		}
		line += newlines(text[offset:decoder.InputOffset()])
		offset = decoder.InputOffset()

		node := &yamlv3.Node{
			Kind:  yamlv3.ScalarNode,
			Style: yamlv3.DoubleQuotedStyle,
			Line:  line,
			Value: fmt.Sprint(token),
		}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind = yamlv3.MappingNode
		case json.Delim('['):
			node.Kind = yamlv3.SequenceNode
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yamlv3.ScalarNode {
			open = append(open, node)
		}
	}
}

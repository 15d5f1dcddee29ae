package flink

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxStructuredSize limits a list or a map in one value, because parsing it can take a hundred times its size in
// memory.
const maxStructuredSize = 512 << 10

var (
	errStructuredSize = fmt.Errorf("a value within the limit of %d KiB for a list or a map", maxStructuredSize>>10)
	errList           = errors.New("a list such as a;b, with closed quotes")
	errMap            = errors.New(`pairs such as k1:v1,k2:v2, or {k1: "v1"} if a value holds a colon or a comma`)
)

// ParseList reads a list written as a;b, or in YAML.
func ParseList(text string) ([]string, error) {
	if len(text) > maxStructuredSize {
		return nil, errStructuredSize
	}
	if list, isList := listOf(yamlNode(text), scalarOf); isList {
		return list, nil
	}
	return splitQuoted(text, ';')
}

// ParseMap reads pairs written as k1:v1,k2:v2, or in YAML.
func ParseMap(text string) (map[string]string, error) {
	if len(text) > maxStructuredSize {
		return nil, errStructuredSize
	}
	if pairs, isMap := pairsOf(yamlNode(text)); isMap {
		return pairs, nil
	}
	pairs := map[string]string{}
	entries, err := splitQuoted(text, ',')
	if err != nil {
		return nil, errMap
	}
	for _, entry := range entries {
		pair, err := splitQuoted(entry, ':')
		if err != nil || len(pair) != 2 {
			return nil, errMap
		}
		pairs[pair[0]] = pair[1]
	}
	return pairs, nil
}

// ParseMaps reads a list of maps, such as tolerations.
func ParseMaps(text string) ([]map[string]string, error) {
	if len(text) > maxStructuredSize {
		return nil, errStructuredSize
	}
	if list, isList := listOf(yamlNode(text), pairsOf); isList {
		return list, nil
	}
	elements, err := splitQuoted(text, ';')
	if err != nil {
		return nil, err
	}
	list := make([]map[string]string, len(elements))
	for i, element := range elements {
		list[i], err = ParseMap(element)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// yamlNode parses a text that is one YAML list or map, and returns an empty node for any other. It stops at nodes,
// because decoding a large map into Go values takes quadratic time.
func yamlNode(text string) *yaml.Node {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") && !strings.Contains(text, "\n") {
		return &yaml.Node{}
	}
	var document, rest yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(&rest), io.EOF) {
		return &yaml.Node{}
	}
	return document.Content[0]
}

func scalarOf(node *yaml.Node) (string, bool) { return node.Value, node.Kind == yaml.ScalarNode }

func listOf[T any](node *yaml.Node, elementOf func(*yaml.Node) (T, bool)) ([]T, bool) {
	if node.Kind != yaml.SequenceNode {
		return nil, false
	}
	list := make([]T, len(node.Content))
	for i, child := range node.Content {
		element, fits := elementOf(child)
		if !fits {
			return nil, false
		}
		list[i] = element
	}
	return list, true
}

func pairsOf(node *yaml.Node) (map[string]string, bool) {
	if node.Kind != yaml.MappingNode {
		return nil, false
	}
	pairs := map[string]string{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Kind != yaml.ScalarNode || pair[1].Kind != yaml.ScalarNode {
			return nil, false
		}
		pairs[pair[0].Value] = pair[1].Value
	}
	return pairs, true
}

// splitQuoted splits at a delimiter. A part may be in single or double quotes, inside which a quote is doubled.
func splitQuoted(text string, delimiter byte) ([]string, error) {
	var parts []string
	text = strings.TrimPrefix(strings.TrimSpace(text), string(delimiter)) // Only two in a row make an empty part.
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		quote := text[0]
		if quote != '\'' && quote != '"' {
			var part string
			part, text, _ = strings.Cut(text, string(delimiter))
			parts = append(parts, strings.TrimSpace(part))
			continue
		}
		part, rest, closed := cutQuoted(text[1:], quote)
		rest = strings.TrimSpace(rest)
		if !closed || rest != "" && rest[0] != delimiter {
			return nil, errList
		}
		parts = append(parts, part)
		text = strings.TrimPrefix(rest, string(delimiter))
	}
	return parts, nil
}

func cutQuoted(text string, quote byte) (inside, rest string, closed bool) {
	var part strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == quote {
			i++
			if i == len(text) || text[i] != quote {
				return part.String(), text[i:], true
			}
		}
		part.WriteByte(text[i])
	}
	return "", "", false
}

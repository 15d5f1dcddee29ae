package flink

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

var yamlErrorLine = regexp.MustCompile(`^yaml: line (\d+):`)

// yamlToJSON converts a config.yaml and keeps every value as it is spelt, because Flink reads "off" as a word where
// Kubernetes reads false. It does not pass on the parser's errors, because some of them quote a value.
func yamlToJSON(text string) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		if line := yamlErrorLine.FindStringSubmatch(err.Error()); line != nil {
			return nil, fmt.Errorf("it is not valid YAML near line %s", line[1])
		}
		return nil, errors.New(`it is not valid YAML; quote any value that starts with a sign such as "*"`)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil, nil
	}
	if err := keepSpelling(&document); err != nil {
		return nil, err
	}
	var tree any
	if document.Decode(&tree) != nil {
		return nil, errors.New("it has an alias or a merge that cannot be expanded")
	}
	return json.Marshal(tree)
}

// keepSpelling makes every key and value a string, keeps the last of two equal keys, and drops a key without a value.
func keepSpelling(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!merge" && (node.Tag != "!!null" || node.Value != "") {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		if err := keepSpelling(child); err != nil {
			return err
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	var kept []*yaml.Node
	places := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		hasValue := pair[1].Tag != "!!null" || pair[1].Value != ""
		if key.Kind == yaml.ScalarNode && !hasValue {
			continue
		}
		if key.Kind != yaml.ScalarNode || key.Tag == "!!null" {
			return fmt.Errorf("line %d has a key that is not text; render any template first, or quote the value", key.Line)
		}
		if place, seen := places[key.Value]; seen {
			copy(kept[place:], pair)
		} else {
			places[key.Value] = len(kept)
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
	return nil
}

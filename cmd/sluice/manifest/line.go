package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// Line returns the line of a field such as "spec.containers[0].name" or "spec.flinkConfiguration[state.backend.type]".
// It finds a key in brackets whether its dots are written flat or as nesting. For an absent field it returns the line
// of the nearest ancestor. For a field that comes from an anchor, it returns the line on which that is written.
func (d Document) Line(field string) int {
	node := d.source.tree()
	if node == nil {
		return d.source.firstLine
	}
	line := node.Line
	for _, step := range steps(d.itemPath + field) {
		found := find(node, step)
		if found.line > 0 {
			line = found.line
		}
		node = found.node
		if node == nil {
			break
		}
	}
	return d.source.line(line)
}

// pathStep matches a key or an index in brackets, a plain key, or an empty key, each with the dot after it.
var pathStep = regexp.MustCompile(`\[([^]]*)]?\.?|([^.[]+)\.?|\.`)

// steps returns the keys and indexes of a path.
func steps(path string) (all []string) {
	for _, groups := range pathStep.FindAllStringSubmatch(path, -1) {
		all = append(all, cmp.Or(groups[1], groups[2]))
	}
	return all
}

// match is how far a search got. Its node is nil unless it got all the way.
type match struct {
	node    *yamlv3.Node
	line    int
	matched int // How many bytes of the key were found.
}

// find looks up an index in a sequence, or a key in a mapping. The dots of a key may be written as nesting.
func find(node *yamlv3.Node, key string) match {
	node = resolve(node)
	if node.Kind == yamlv3.SequenceNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(node.Content) {
			return match{node.Content[i], node.Content[i].Line, len(key)}
		}
		return match{}
	}
	var best match
	seen := map[string]bool{}
	for _, entry := range entries(node) {
		name := resolve(entry.key).Value
		if name == key {
			return match{entry.value, entry.key.Line, len(key)}
		}
		rest, nested := strings.CutPrefix(key, name+".")
		if !nested || seen[name] {
			continue
		}
		seen[name] = true
		found := find(entry.value, rest)
		found.matched += len(name) + 1
		if found.line == 0 {
			found.line = entry.key.Line
		}
		if best.node == nil && (found.node != nil || found.matched > best.matched) {
			best = found
		}
	}
	return best
}

// entry is a key and its value, and the mapping in which they are written.
type entry struct{ key, value, mapping *yamlv3.Node }

// entries lists the entries of a mapping, with those that "<<" merges into it. Of two with one key, the one that
// kubectl uses comes first. That is the one written last, even if it comes from a merge.
func entries(node *yamlv3.Node) []entry {
	if node.Kind != yamlv3.MappingNode {
		return nil
	}
	var all []entry
	pairs := slices.Collect(slices.Chunk(node.Content, 2))
	for _, pair := range slices.Backward(pairs) {
		if pair[0].Tag != "!!merge" {
			all = append(all, entry{pair[0], pair[1], node})
			continue
		}
		merged := pair[1:]
		if pair[1].Kind == yamlv3.SequenceNode {
			merged = pair[1].Content
		}
		for _, mapping := range merged {
			all = append(all, entries(resolve(mapping))...)
		}
	}
	return all
}

// resolve follows an alias.
func resolve(node *yamlv3.Node) *yamlv3.Node {
	if node.Kind == yamlv3.AliasNode {
		return node.Alias
	}
	return node
}

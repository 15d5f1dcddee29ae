package manifest

import (
	"bytes"
	"fmt"

	yamlv3 "go.yaml.in/yaml/v3"
)

const (
	mebibyte      = 1 << 20
	maxFileSize   = 16 * mebibyte
	maxObjectSize = 3 * mebibyte // the API server's own limit

	// maxSeparators bounds the values of a document before it is parsed. Each takes hundreds of bytes to parse.
	maxSeparators = 1_000_000

	// maxAliasedInput is what aliases may add to all the documents of one run.
	maxAliasedInput = 32 * mebibyte
	// nodeSize is what a value counts for besides its text.
	nodeSize = 16
)

// separators estimates the number of values in a document, by the characters that can stand before one.
func separators(text []byte) (count int) {
	for _, sign := range []string{"\n", ",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(sign))
	}
	return count
}

// expansion measures what the aliases of a document would add, without expanding any. The decoder's own limit is
// not enough: it counts only nodes, and only in one document, so it accepts many aliases of one long string.
type expansion struct {
	// size is that of the document so far, and added the part of it that aliases bring.
	size, added int
	// anchored holds the size of each anchored node that has been measured to its end.
	anchored map[*yamlv3.Node]int
}

// firstAliasPastLimit returns the alias at which the document outgrows the limit for a file, or nil.
func (e *expansion) firstAliasPastLimit(node *yamlv3.Node) *yamlv3.Node {
	if node.Kind == yamlv3.AliasNode {
		size, measured := e.anchored[node.Alias]
		e.size += size
		e.added += size
		// An alias of a node that is still being measured lies inside that node, and would expand without end.
		if !measured || e.added > maxFileSize {
			return node
		}
		return nil
	}
	before := e.size
	e.size += len(node.Value) + nodeSize
	for _, child := range node.Content {
		if alias := e.firstAliasPastLimit(child); alias != nil {
			return alias
		}
	}
	if node.Anchor != "" {
		e.anchored[node] = e.size - before
	}
	return nil
}

// checkAliases reports whether the aliases of a document are within the limits, and records an error if not.
func (r *reader) checkAliases(file string, src *source) bool {
	root := src.parse()
	if root == nil {
		return true // The decoder says what is wrong with it.
	}
	measured := expansion{anchored: map[*yamlv3.Node]int{}}
	if alias := measured.firstAliasPastLimit(root); alias != nil {
		r.fail(file, src.line(alias.Line),
			fmt.Sprintf("aliases expand the document past the limit of %d MiB", maxFileSize/mebibyte))
		return false
	}
	if r.aliasedBytes+measured.added > maxAliasedInput {
		r.fail(file, src.line(root.Line),
			fmt.Sprintf("aliases expand the input past the limit of %d MiB for all its documents", maxAliasedInput/mebibyte))
		return false
	}
	r.aliasedBytes += measured.added
	return true
}

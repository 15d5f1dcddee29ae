package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

const (
	// maxMisreadings and maxSearchDepth bound the work on a document with thousands of them.
	maxMisreadings = 100
	maxSearchDepth = 100
)

// Misreadings are the places at which kubectl, without a word, sends something other than what is written.
type Misreadings struct {
	Repeats []Repeat
	Retypes []Retype
}

// Repeat is a key that one mapping sets twice, to different values. Only the later one counts.
type Repeat struct {
	Path Path
	// LostLine is that of the earlier key.
	LostLine int
	// Block says that the earlier value is a mapping or a list.
	Block bool
}

// Retype is an unquoted key or value that becomes a boolean or a number with another spelling, as off and 1.10 do.
type Retype struct {
	Path  Path
	IsKey bool
	// Octal says that it is a number with a leading zero, so that its value changes too.
	Octal bool
}

// Path leads from the top of an object to a value. An index is written as "[0]".
type Path []string

// Field returns the path as Line takes it.
func (p Path) Field() string {
	var field strings.Builder
	for i, step := range p {
		switch {
		case strings.HasPrefix(step, "["):
			field.WriteString(step)
		case strings.Contains(step, "."):
			field.WriteString("[" + step + "]")
		case i > 0:
			field.WriteString("." + step)
		default:
			field.WriteString(step)
		}
	}
	return field.String()
}

// Misreadings searches the text of the object.
func (d Document) Misreadings() Misreadings {
	s := search{source: d.source}
	if node := d.node(); node != nil {
		s.walk(node, nil)
	}
	return s.Misreadings
}

// node returns the object's part of the tree, or nil.
func (d Document) node() *yamlv3.Node {
	if d.source == nil {
		return nil
	}
	if d.item == "" {
		return d.source.parse() // Keeping the tree of every object would take many times the size of the input.
	}
	node := d.source.tree()
	for step := range steps(d.item) {
		if node != nil {
			node = find(node, step).node
		}
	}
	return node
}

type search struct {
	Misreadings
	source *source
}

func (s *search) walk(node *yamlv3.Node, path Path) {
	if len(path) > maxSearchDepth {
		return
	}
	switch node = resolve(node); node.Kind {
	case yamlv3.MappingNode:
		s.mapping(node, path)
	case yamlv3.SequenceNode:
		for i, element := range node.Content {
			s.walk(element, append(path, "["+strconv.Itoa(i)+"]"))
		}
	default:
		s.scalar(node, path, false)
	}
}

func (s *search) mapping(node *yamlv3.Node, path Path) {
	own := map[*yamlv3.Node]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		own[pair[0]] = true
	}
	winners := map[string]*yamlv3.Node{}
	for _, entry := range entries(node) {
		key := resolve(entry.key)
		winner, overridden := winners[key.Value]
		switch {
		case !overridden:
			winners[key.Value] = entry.value
			s.scalar(key, append(path, key.Value), true)
			s.walk(entry.value, append(path, key.Value))
		// To override what a merge brings is what merges are for.
		case own[entry.key] && !sameValue(entry.value, winner) && len(s.Repeats) < maxMisreadings:
			s.Repeats = append(s.Repeats, Repeat{
				Path:     slices.Concat(path, Path{key.Value}),
				LostLine: s.source.line(entry.key.Line),
				Block:    len(resolve(entry.value).Content) > 0,
			})
		}
	}
}

func sameValue(a, b *yamlv3.Node) bool {
	a, b = resolve(a), resolve(b)
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

var (
	mayBeRetyped = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|[-+.\d][-+.\w]*)$`)
	plainInteger = regexp.MustCompile(`^(?:0|-?[1-9]\d{0,17})$`)
	leadingZero  = regexp.MustCompile(`^[-+]?0[0-7_]+$`)
)

func (s *search) scalar(node *yamlv3.Node, path Path, isKey bool) {
	text := node.Value
	if node.Style != 0 || len(s.Retypes) == maxMisreadings || !mayBeRetyped.MatchString(text) || plainInteger.MatchString(text) {
		return
	}
	sent, err := yaml.YAMLToJSON([]byte(text))
	if err == nil && !strings.ContainsAny(string(sent), `"[`) && string(sent) != text {
		s.Retypes = append(s.Retypes, Retype{Path: slices.Clone(path), IsKey: isKey, Octal: leadingZero.MatchString(text)})
	}
}

package manifest

import (
	"fmt"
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

// Misreadings are the places at which kubectl, without a warning, sends something other than what is written.
type Misreadings struct {
	RepeatedKeys   []RepeatedKey
	RetypedScalars []RetypedScalar
}

// RepeatedKey is a key that one mapping sets twice, to different values. Only the later one counts.
type RepeatedKey struct {
	Path Path
	// LostLine is the line of the earlier key.
	LostLine int
	// LosesBlock means that the earlier value is a mapping or a list.
	LosesBlock bool
}

// Cause describes the mistake, as a sentence without its full stop.
func (k RepeatedKey) Cause() string {
	return fmt.Sprintf("the key is written twice, and what line %d gives it is lost", k.LostLine)
}

// RetypedScalar is an unquoted key or value that becomes a boolean or a number with another spelling, as off and
// 1.10 do.
type RetypedScalar struct {
	Path  Path
	IsKey bool
	// IsOctal means that it is a number with a leading zero, so that its value changes too.
	IsOctal bool
}

// Path leads from the top of an object to a value. An index is written as "[0]".
type Path []string

// Field returns the path as Line takes it.
func (p Path) Field() string {
	var field strings.Builder
	for _, step := range p {
		switch {
		case strings.HasPrefix(step, "["):
			field.WriteString(step)
		case strings.Contains(step, "."):
			field.WriteString("[" + step + "]")
		default:
			field.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(field.String(), ".")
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
	if d.itemPath == "" {
		return d.source.parse() // Keeping the tree of every object would take many times the size of the input.
	}
	node := d.source.tree()
	for _, step := range steps(d.itemPath) {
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
	node = resolve(node)
	switch node.Kind {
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
	winners := map[string]*yamlv3.Node{}
	for _, entry := range entries(node) {
		key := resolve(entry.key)
		winner, overridden := winners[key.Value]
		switch {
		case !overridden:
			winners[key.Value] = entry.value
			s.scalar(key, append(path, key.Value), true)
			s.walk(entry.value, append(path, key.Value))
		// Overriding an entry that comes from a merge is normal, so only the mapping's own entries count.
		case entry.mapping == node && !sameValue(entry.value, winner) && len(s.RepeatedKeys) < maxMisreadings:
			s.RepeatedKeys = append(s.RepeatedKeys, RepeatedKey{
				Path:       slices.Concat(path, Path{key.Value}),
				LostLine:   s.source.line(entry.key.Line),
				LosesBlock: len(resolve(entry.value).Content) > 0,
			})
		}
	}
}

func sameValue(a, b *yamlv3.Node) bool {
	a = resolve(a)
	b = resolve(b)
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

var (
	mayBeRetyped = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|[-+.\d][-+.\w]*)$`)
	plainInteger = regexp.MustCompile(`^(?:0|-?[1-9]\d{0,17})$`)
	leadingZero  = regexp.MustCompile(`^[-+]?0[0-7_]+$`)
)

func (s *search) scalar(node *yamlv3.Node, path Path, isKey bool) {
	text := node.Value
	if node.Style != 0 || len(s.RetypedScalars) == maxMisreadings {
		return
	}
	if !mayBeRetyped.MatchString(text) || plainInteger.MatchString(text) {
		return
	}
	sent, err := yaml.YAMLToJSON([]byte(text))
	if err == nil && !strings.ContainsAny(string(sent), `"[`) && string(sent) != text {
		s.RetypedScalars = append(s.RetypedScalars, RetypedScalar{
			Path:    slices.Clone(path),
			IsKey:   isKey,
			IsOctal: leadingZero.MatchString(text),
		})
	}
}

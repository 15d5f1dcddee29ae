package flink

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// MaxDepth is how many levels of nested configuration are read.
	MaxDepth = 64
	// maxPrefix bounds the part of a key that every key nested below it repeats.
	maxPrefix = 512
	// maxConfigSize and maxKeys bound the memory that flattening takes.
	maxConfigSize = 1 << 20
	maxKeys       = 50000
)

// The ways in which a flinkConfiguration cannot be read.
var (
	ErrTooDeep       = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)
	ErrPrefixTooLong = fmt.Errorf("a key with others nested below it is longer than %d characters", maxPrefix)
	ErrTooLarge      = fmt.Errorf("it is larger than the limit of %d MiB", maxConfigSize>>20)
	ErrTooManyKeys   = fmt.Errorf("it has more than the limit of %d keys", maxKeys)
	ErrNotMapping    = errors.New("it is not a mapping of keys to values")
)

// Layer is one flinkConfiguration by itself.
type Layer struct {
	Config Config
	// Shadowed are the settings that are overridden by the same key under another name, with another value.
	Shadowed []Setting
	// Nulls are the settings whose value, or an element of it, is null. Config has the text "null" there, as under the
	// Apache operator. That must not change, because job IDs contain a digest of Config.
	Nulls []Setting
	// Booleans are the settings whose value is a JSON boolean and not a string.
	Booleans []Setting
	// Err says why the layer is empty.
	Err error
}

// Flatten reads a flinkConfiguration. Nested keys join with a dot and list elements with a semicolon.
func Flatten(raw *runtime.RawExtension, origin Origin) Layer {
	layer := Layer{Config: Config{}}
	if raw == nil || len(raw.Raw) == 0 {
		return layer
	}
	if len(raw.Raw) > maxConfigSize {
		return Layer{Config: Config{}, Err: ErrTooLarge}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw.Raw))
	decoder.UseNumber()
	var tree map[string]any
	if decoder.Decode(&tree) != nil {
		return Layer{Config: Config{}, Err: ErrNotMapping}
	}
	if err := layer.addTree("", tree, origin, 1); err != nil {
		return Layer{Config: Config{}, Err: err}
	}
	// With three names for one key, the final winner may have the value of a setting that was shadowed earlier.
	layer.Shadowed = slices.DeleteFunc(layer.Shadowed, func(s Setting) bool { return s.Value == layer.Winner(s).Value })
	return layer
}

func (l *Layer) addTree(prefix string, tree map[string]any, origin Origin, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	if len(prefix) > maxPrefix {
		return ErrPrefixTooLong
	}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		switch value := tree[name].(type) {
		case map[string]any:
			if err := l.addTree(prefix+name+".", value, origin, depth+1); err != nil {
				return err
			}
		case []any:
			l.addValues(Setting{Written: prefix + name, Origin: origin}, value...)
		default:
			l.addValues(Setting{Written: prefix + name, Origin: origin}, value)
		}
		if len(l.Config) > maxKeys {
			return ErrTooManyKeys
		}
	}
	return nil
}

// addValues adds a setting with one value, or with the elements of a list. An empty list sets nothing.
func (l *Layer) addValues(setting Setting, values ...any) {
	if len(values) == 0 {
		return
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = scalarText(value)
	}
	setting.Value = strings.Join(texts, ";")
	l.add(setting)
	if slices.Contains(values, nil) {
		l.Nulls = append(l.Nulls, setting)
	}
	if _, isBoolean := values[0].(bool); isBoolean && len(values) == 1 {
		l.Booleans = append(l.Booleans, setting)
	}
}

func scalarText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}

func (l *Layer) add(setting Setting) {
	spelling := spellingOf(setting.Written)
	if other, found := l.Config[spelling.current]; found {
		if spellingOf(other.Written).age < spelling.age {
			setting, other = other, setting
		}
		if other.Value != setting.Value {
			l.Shadowed = append(l.Shadowed, other)
		}
	}
	l.Config[spelling.current] = setting
}

// Winner returns the setting that overrides a shadowed one.
func (l Layer) Winner(shadowed Setting) Setting {
	return l.Config[spellingOf(shadowed.Written).current]
}

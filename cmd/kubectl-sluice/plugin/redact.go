package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/flink/sql"
)

// redactor removes the secrets from a report. It first learns those of every object, since a secret that one object
// names as such may stand unnamed in another, or in a log.
type redactor struct {
	secrets map[string]bool
	config  flink.Config
}

// shortSecret is the length below which a secret is hidden only where it stands as a word.
const shortSecret = 6

func newRedactor(config flink.Config) *redactor {
	r := &redactor{secrets: map[string]bool{}, config: config}
	for key, setting := range config {
		r.learnValue(key, setting.Value)
	}
	return r
}

func (r *redactor) learn(tree any) {
	walk("", tree, func(name, value string) string {
		r.learnValue(name, value)
		return value
	})
}

// keyName matches a variable or an option such as SIGNING_KEY. Admission lets those pass, since some are no secret.
var keyName = regexp.MustCompile(`^([A-Z0-9_]*_KEY|--?([\w.-]*[._-])?key)$`)

func (r *redactor) learnValue(name, value string) {
	if name == "script" || name == "loadedScript" {
		script := sql.Parse(value)
		for _, option := range slices.Concat(script.Options, script.Settings) {
			r.learnValue(option.Key, option.Value)
			r.learnValue(option.Key, strings.ReplaceAll(option.Value, "'", "''"))
		}
	}
	if keyName.MatchString(name) && len(value) >= shortSecret {
		r.secrets[value] = true
	}
	for _, secret := range mask.Secrets(name, value) {
		// A short value must be a credential beyond doubt, or a switch would hide each "true".
		if len(secret) >= shortSecret || mask.HasCredentials(name, value) {
			r.secrets[secret] = true
		}
	}
	for _, credential := range mask.Credentials("", value) {
		r.secrets[credential] = true
	}
}

func (r *redactor) tree(tree any) any {
	return walk("", tree, func(_, value string) string { return r.text(value) })
}

func (r *redactor) text(text string) string {
	spans := mask.URLs(text, mask.Mark+"@", "?"+mask.Mark)
	secrets := maps.Clone(r.secrets)
	for _, secret := range mask.Secrets("", text) {
		secrets[secret] = true
	}
	for secret := range secrets {
		spans = append(spans, spansOf(text, secret)...)
	}
	var redacted strings.Builder
	for line := range strings.Lines(mask.Apply(text, spans)) {
		// This also finds the values of HTTP headers, and secrets that were cut short.
		redacted.WriteString(flink.Redact(line, r.config, nil))
	}
	return redacted.String()
}

func spansOf(text, secret string) (spans []mask.Span) {
	isInWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; secret != ""; {
		i := strings.Index(text[from:], secret)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(secret)
		if len(secret) >= shortSecret || !isInWord(start-1) && !isInWord(end) {
			spans = append(spans, mask.Span{Start: start, End: end, With: mask.Mark})
		}
		from = start + 1
	}
	return spans
}

// configPrefix marks the names of the values in a flinkConfiguration, whose keys may be nested.
const configPrefix = "flinkConfiguration."

// walk returns decoded JSON with each text and number replaced. replace also gets the name under which a value stands:
// its key, the name of its variable, or the option before it. JSON inside a text, such as a recorded spec, is walked too.
func walk(name string, node any, replace func(name, value string) string) any {
	switch node := node.(type) {
	case map[string]any:
		walked := map[string]any{}
		for key, child := range node {
			walked[key] = walk(nameOfChild(name, key, node), child, replace)
		}
		return walked
	case []any:
		walked := make([]any, len(node))
		option := name
		for i, item := range node {
			walked[i] = walk(option, item, replace)
			option = name
			if word, _ := item.(string); strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				option = word
			}
		}
		return walked
	case string:
		if inner, err := decodeJSON([]byte(node)); err == nil && strings.HasPrefix(node, "{") {
			encoded, _ := json.Marshal(walk("", inner, replace))
			node = string(encoded)
		}
		return replace(strings.TrimPrefix(name, configPrefix), node)
	case json.Number:
		if replaced := replace(strings.TrimPrefix(name, configPrefix), node.String()); replaced != node.String() {
			return replaced
		}
	}
	return node
}

func nameOfChild(name, key string, parent map[string]any) string {
	switch {
	case name+"." == configPrefix || strings.HasPrefix(name, configPrefix):
		return name + "." + key
	case key == "value" && parent["name"] != nil:
		return fmt.Sprint(parent["name"])
	default:
		return key
	}
}

// decodeJSON keeps the digits of each number.
func decodeJSON(content []byte) (tree any, err error) {
	if !json.Valid(content) {
		return nil, errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

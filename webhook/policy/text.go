package policy

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const maxTextLength = 1000

// oneLine keeps a text short and printable, because the API server drops a warning that holds a control character.
func oneLine(s string) string { return text.Truncate(text.OneLine(s), maxTextLength) }

// sentence ends a text with a full stop, because a finding is printed as its message and then its fix.
func sentence(s string) string {
	s = oneLine(s)
	if strings.TrimRight(s, ".?!") == s {
		return s + "."
	}
	return s
}

// suggestion returns the end of a sentence that suggests one of the names or a built-in rule, or "" if none is near.
func suggestion(written string, names []string) string {
	for _, rule := range rules.Catalogue() {
		names = append(names, rule.Name)
	}
	isNear := func(written, name string) bool { return levenshtein.ComputeDistance(written, name) <= 3 }
	if nearest := text.Nearest(oneLine(written), names, isNear); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

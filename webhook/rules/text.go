package rules

import (
	"strconv"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
)

const (
	maxQuoted     = 200
	maxTextLength = 1000
	// MaxCandidates limits the names among which a similar one is looked for.
	MaxCandidates = 500
)

// shorten limits a text that a user wrote, so that one long value cannot fill a message.
func shorten(s string) string { return text.Truncate(s, maxQuoted) }

// quote shows a user's name or value.
func quote(s string) string { return strconv.Quote(shorten(s)) }

// redacted shows a URL without its credentials and query.
func redacted(uri string) string { return shorten(artifact.Redact(uri)) }

// oneLine keeps a text short and printable, because the API server drops a warning that holds a control character.
func oneLine(s string) string { return text.Printable(text.Truncate(s, maxTextLength)) }

// isTypo reports whether the written name is probably a typo for the other. A longer name may have more mistakes.
func isTypo(written, meant string) bool { return text.Within(1+len(meant)/6, written, meant) }

// didYouMean suggests the nearest of the names, as a sentence with a space after it, or returns "".
func didYouMean(written string, names []string) string {
	if nearest := text.Nearest(written, names[:min(len(names), MaxCandidates)], isTypo); nearest != "" {
		return "Did you mean " + quote(nearest) + "? "
	}
	return ""
}

// rolesTitle names one role or both, to follow "the".
func rolesTitle(roles []*flink.Role) string {
	var titles []string
	for _, role := range roles {
		titles = append(titles, role.Name.Title())
	}
	return text.List(titles, "and")
}

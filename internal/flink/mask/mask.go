// Package mask finds secrets in configuration values and in free text.
//
// HasCredentials tells whether a value holds a secret. To hide secrets, collect a Span for each and pass them all to
// Apply. Replacing them one at a time could cut another secret in two, or break the pattern by which it is found.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Mark replaces a secret.
const Mark = "***"

// Span is a part of a text, and what is to replace it.
type Span struct {
	Start, End int
	With       string
}

var (
	credentials = []*regexp.Regexp{
		regexp.MustCompile(`://([^/\s:]*:[^/\s]*@)`),
		// A password with an unescaped slash, as in an AWS key. It cannot be a port.
		regexp.MustCompile(`://([^/\s:@\[]*:\d*[A-Za-z+][^/\s@]*/\S*@)`),
		// A token. In other schemes a user alone is part of the address, as in abfss://container@account.
		regexp.MustCompile(`(?i:https?)://([^/\s?#'"]*@)`),
	}
	// A quote ends a query, unless a word goes on after it.
	query = regexp.MustCompile(`://[^\s?]*(\?(?:[^\s'"]|['"]+\w)+)`)
)

// URLs returns spans for the credentials of URLs, including the "@", and for their queries, including the "?".
func URLs(text, forCredentials, forQuery string) []Span {
	if !strings.Contains(text, "://") {
		return nil
	}
	var spans []Span
	add := func(pattern *regexp.Regexp, with string) {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, Span{match[2], match[3], with})
		}
	}
	for _, pattern := range credentials {
		add(pattern, forCredentials)
	}
	add(query, forQuery)
	return spans
}

// Apply replaces the spans. Spans that overlap are replaced as one, with the replacement of the first.
func Apply(text string, spans []Span) string {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var masked strings.Builder
	done := 0
	for _, span := range spans {
		if span.Start >= done {
			masked.WriteString(text[done:span.Start])
			masked.WriteString(span.With)
		}
		done = max(done, span.End)
	}
	return masked.String() + text[done:]
}

// exceptionMessage matches a line from the class of an exception on. The group is the message.
var exceptionMessage = regexp.MustCompile(`\.[\w$]*(?:Exception|Error): (.*)`)

// harmlessMessage matches those that quote no secret: of the SQL runner, which masks them, and of state that does not fit.
var harmlessMessage = regexp.MustCompile(`^(The SQL statement at line|Failed to rollback to checkpoint/savepoint)`)

// ExceptionMessages leaves only the class of each Java exception, for a secret that is not known and may be in any.
func ExceptionMessages(text string) string {
	var spans []Span
	for _, match := range exceptionMessage.FindAllStringSubmatchIndex(text, -1) {
		if !harmlessMessage.MatchString(text[match[2]:match[3]]) {
			spans = append(spans, Span{match[2], match[3], Mark})
		}
	}
	return Apply(text, spans)
}

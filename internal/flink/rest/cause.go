package rest

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/text"
)

const (
	maxCauseBytes    = 512
	maxSearchedBytes = 16 * maxCauseBytes
)

// wrappers are exception classes that add nothing to the message after them.
var wrappers = []string{
	"java.util.concurrent.CompletionException: ",
	"java.util.concurrent.ExecutionException: ",
	"org.apache.flink.runtime.rest.handler.RestHandlerException: ",
	"org.apache.flink.runtime.rest.NotFoundException: ",
}

// Exceptions often quote a connector's settings.
var (
	secretName = regexp.MustCompile(`(?i)(?:password|secret|token|(?:api|access|secret|account)[._-]?key)['"]? ?= ?`)
	// The closing quote may have been cut off.
	secretValue = regexp.MustCompile(`^(?:'[^']*'?|"(?:\\.|[^"])*"?|[^\s,;&]+)`)
)

// rootCause returns the class and message of the innermost exception in a Java stack trace.
func rootCause(trace string) string {
	trace = strings.TrimPrefix(trace, "<Exception on server side:\n")
	trace = strings.TrimSuffix(trace, "End of exception on server side>")
	// The causes of suppressed exceptions are indented, so they do not match.
	const causedBy = "\nCaused by: "
	if at := strings.LastIndex(trace, causedBy); at >= 0 {
		trace = trace[at+len(causedBy):]
	}
	for _, frames := range []string{"\n\tat ", "\n\t... ", "\n\tSuppressed: "} {
		trace, _, _ = strings.Cut(trace, frames)
	}
	for _, wrapper := range wrappers {
		trace = strings.TrimPrefix(trace, wrapper)
	}
	if strings.Contains(trace, tracebackHeader) {
		if cause := PythonCause(trace); cause != "" {
			return cause
		}
	}
	return cmp.Or(sanitize(trace), "Flink gave no cause")
}

// sanitize makes text short and printable, and masks the secrets that can be recognized by their pattern.
func sanitize(line string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if len(line) > maxSearchedBytes {
		line = strings.ToValidUTF8(line[:maxSearchedBytes], "")
		// Drop an address that was cut in two, because it may have lost the "@" that marks its password.
		if at := strings.LastIndex(line, "://"); at >= 0 && !strings.ContainsFunc(line[at:], isBlank) {
			line = line[:at]
		}
		line += text.Ellipsis
	}
	line = text.OneLine(line)
	spans := mask.URLs(line, mask.Mark+"@", "?"+mask.Mark)
	for _, name := range secretName.FindAllStringIndex(line, -1) {
		if value := secretValue.FindString(line[name[1]:]); value != "" {
			spans = append(spans, mask.Span{Start: name[1], End: name[1] + len(value), With: mask.Mark})
		}
	}
	return text.Fit(mask.Apply(line, spans), maxCauseBytes)
}

package rest

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/sluice-operator/sluice/internal/flink/mask"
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
	if cause := oneLine(trace); cause != "" {
		return cause
	}
	return "Flink gave no cause"
}

// oneLine makes text short, printable, and free of the secrets that can be told by their shape.
func oneLine(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if len(text) > maxSearchedBytes {
		text = strings.ToValidUTF8(text[:maxSearchedBytes], "")
		// An address that the cut runs through may have lost the "@" by which its password is known.
		if at := strings.LastIndex(text, "://"); at >= 0 && !strings.ContainsFunc(text[at:], isBlank) {
			text = text[:at]
		}
		text += "..."
	}
	text = strings.Join(strings.FieldsFunc(text, isBlank), " ")
	spans := mask.URLs(text, mask.Mark+"@", "?"+mask.Mark)
	for _, name := range secretName.FindAllStringIndex(text, -1) {
		if value := secretValue.FindString(text[name[1]:]); value != "" {
			spans = append(spans, mask.Span{Start: name[1], End: name[1] + len(value), With: mask.Mark})
		}
	}
	return clip(mask.Apply(text, spans), maxCauseBytes)
}

// clip cuts text to at most limit bytes of valid UTF-8, and marks the cut.
func clip(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

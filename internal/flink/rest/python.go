package rest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/text"
)

const tracebackHeader = "Traceback (most recent call last):"

// maxPythonException leaves room in a cause for the places that the exception came from.
const maxPythonException = 300

var (
	pythonFrame     = regexp.MustCompile(`^  File "(.+)", line (\d+)(?:, in (.+))?$`)
	pythonException = regexp.MustCompile(`^[A-Za-z_][\w.]*(?::.*)?$`)
	// pythonRuntime matches the files between Flink and a job's own code.
	pythonRuntime = regexp.MustCompile(
		`(?:^|/)(?:pyflink/(?:common|datastream|fn_execution|table|util)|py4j|apache_beam)/|\brunpy\b`)
)

// PythonCause returns the last Python traceback in a text as one short line, or "". It puts the exception first and the
// innermost frame next, because truncating a traceback would lose both. It skips lines of source code, which may hold
// secrets, and the log lines that a JobManager prints in between.
func PythonCause(trace string) string {
	var frames, lastFrames []string
	var exception, previous string
	for line := range strings.Lines(trace) {
		line = strings.TrimRight(line, "\r\n")
		frame := pythonFrame.FindStringSubmatch(line)
		switch {
		case frame != nil:
			frames = append(frames, strings.TrimSuffix(frame[1]+":"+frame[2]+" in "+frame[3], " in "))
		case frames != nil && pythonException.MatchString(line):
			exception = line
			lastFrames = frames
			frames = nil
			previous = line
		case strings.Contains(previous, "Py4JJavaError") && strings.HasPrefix(line, ": "):
			// Py4J puts the Java exception on a line of its own.
			exception += " " + line[len(": "):]
			previous = ""
		}
	}
	if exception == "" {
		return ""
	}
	if own := slices.DeleteFunc(slices.Clone(lastFrames), pythonRuntime.MatchString); len(own) > 0 {
		lastFrames = own
	}
	slices.Reverse(lastFrames)
	places := sanitize(strings.Join(lastFrames, ", called from "))
	return text.Fit(text.Fit(sanitize(exception), maxPythonException)+" (Python, at "+places+")", maxCauseBytes)
}

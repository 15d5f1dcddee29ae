package reconcile

import (
	"context"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// When a PyFlink job's main script fails, Flink's exception holds only the exit code. The script's output is in the
// JobManager's log, between these two lines.
const (
	pythonExitCode = "Python process exits with code"
	pythonStarted  = "- Python Process Started -"
	pythonExited   = "- Python Process Exited -"
)

// withPythonCause adds the traceback to a message about a PyFlink script's exit code.
func (e *engine) withPythonCause(ctx context.Context, seen *sight, message string) string {
	if !strings.Contains(message, pythonExitCode) {
		return message
	}
	for _, pod := range seen.managers {
		if cause := pythonCauseInLog(e.podLog(ctx, pod, flink.MainContainer, false)); cause != "" {
			return message + ": " + cause
		}
	}
	return message
}

// pythonCauseInLog returns the traceback of the last script that ran. It returns "" if another ran at the same
// time, as can happen on a session cluster, since the traceback may then be another job's.
func pythonCauseInLog(log string) string {
	before, output := "", log
	if start := strings.LastIndex(log, pythonStarted); start >= 0 {
		before, output = log[:start], log[start:]
	}
	output, _, exited := strings.Cut(output, pythonExited)
	overlaps := strings.LastIndex(before, pythonStarted) > strings.LastIndex(before, pythonExited)
	if overlaps || !exited && strings.HasPrefix(output, pythonStarted) {
		return ""
	}
	return rest.PythonCause(output)
}

package reconcile

import (
	"regexp"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// logEntryStart finds the end of a stack trace in Flink's default log format.
var logEntryStart = regexp.MustCompile(`\n\d{4}-\d\d-\d\d[ T]`)

// checkpointFailureInLog returns the root cause of a job's last failed checkpoint, which the REST API does not
// give, or "".
func checkpointFailureInLog(log string, job rest.JobID) string {
	start := strings.LastIndex(log, " for job "+string(job)+". (")
	if start < 0 {
		return ""
	}
	entry := log[start:]
	if end := logEntryStart.FindStringIndex(entry); end != nil {
		entry = entry[:end[0]]
	}
	if !strings.Contains(entry, "\nCaused by: ") {
		return ""
	}
	return "The JobManager logs: " + rootCause(entry)
}

package observe

import (
	"regexp"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// This file finds causes in the text of Flink's logs. Each function returns "" if it finds none.

// programNotLoaded is what an application's JobManager logs before it exits because the jar or the entry class is missing.
const programNotLoaded = "Could not create application program"

// When a PyFlink job's main script fails, Flink's exception holds only the exit code. The script's output is in the
// JobManager's log, between the other two lines.
const (
	pythonExitCode = "Python process exits with code"
	pythonStarted  = "- Python Process Started -"
	pythonExited   = "- Python Process Exited -"
)

var (
	exceptionLine = regexp.MustCompile(
		`(?m)^(?:Caused by: |Exception in thread "[^"]*" )?((?:[a-z][\w$]*\.)+[\w$]*(?:Exception|Error)\b.*)$`)
	// logEntryStart finds the end of a stack trace in Flink's default log format.
	logEntryStart = regexp.MustCompile(`\n\d{4}-\d\d-\d\d[ T]`)

	podRefusal = regexp.MustCompile(`(?m)Failure executing: POST at: \S+/pods\. Message: (.*?)(?:\. Received status: .*)?$`)
	// refusedPod finds the pod's name, which differs in each attempt and would change the status each time.
	refusedPod = regexp.MustCompile(`(?i)pods? "\S+-taskmanager-\d+-\d+"`)
)

// rootCause returns the innermost exception of a log, or else its last line.
func rootCause(log string) string {
	exceptions := exceptionLine.FindAllStringSubmatch(log, -1)
	if exceptions == nil {
		return lastLine(log)
	}
	innermost := exceptions[len(exceptions)-1][1]
	if strings.Contains(innermost, pythonExitCode) {
		return strings.TrimSuffix(innermost+": "+pythonCauseInLog(log), ": ")
	}
	return innermost
}

func lastLine(log string) string {
	log = strings.TrimSpace(log)
	return log[strings.LastIndexByte(log, '\n')+1:]
}

// podRefusalInLog returns why the API server last refused a pod that the JobManager asked for. Other requests do not
// count: they fail in healthy clusters too, such as a conflicting write of a high-availability ConfigMap.
func podRefusalInLog(log string) string {
	refusals := podRefusal.FindAllStringSubmatch(log, -1)
	if refusals == nil {
		return ""
	}
	return refusedPod.ReplaceAllString(refusals[len(refusals)-1][1], "the pod")
}

func checkpointFailureInLog(log string, job rest.JobID) string {
	start := strings.LastIndex(log, " for job "+string(job)+". (")
	if start < 0 {
		return ""
	}
	entry := logEntryStart.Split(log[start:], 2)[0]
	if !strings.Contains(entry, "\nCaused by: ") {
		return ""
	}
	return "The JobManager logs: " + rootCause(entry)
}

// pythonCauseInLog returns the traceback of the last script that ran. On a session cluster two scripts can run at the
// same time. It then returns nothing, since the traceback may be another job's.
func pythonCauseInLog(log string) string {
	start := max(strings.LastIndex(log, pythonStarted), 0)
	before := log[:start]
	output, _, exited := strings.Cut(log[start:], pythonExited)
	overlaps := strings.LastIndex(before, pythonStarted) > strings.LastIndex(before, pythonExited)
	stillRuns := !exited && strings.HasPrefix(output, pythonStarted)
	if overlaps || stillRuns {
		return ""
	}
	return rest.PythonCause(output)
}

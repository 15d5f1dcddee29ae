package reconcile

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// failedCheckpointsToStall is how many checkpoints of a stateful job must fail in a row for it to be Stalled.
const failedCheckpointsToStall = 3

// countUnlistedFailures adds up the checkpoints that fail before they get an ID, as when the counter in the
// high-availability data cannot be written. Flink counts a checkpoint of a job whose tasks do not run in the same
// way, so this is only for two readings between which they ran.
func (v *vitals) countUnlistedFailures(last *vitals) {
	v.tasksRun = true
	if last != nil && last.tasksRun && last.tasksChanged == v.tasksChanged && last.checkpoints.LastID == v.checkpoints.LastID {
		v.unlistedFailures = last.unlistedFailures + max(v.checkpoints.Failed-last.checkpoints.Failed-last.checkpoints.InProgress, 0)
	}
}

func (v *vitals) checkpointsFail() bool {
	return int64(v.checkpoints.FailedInARow)+v.unlistedFailures >= failedCheckpointsToStall
}

// noteCheckpoints records in a run what a reading shows. The lifecycle derives the conditions from that.
func noteCheckpoints(r *lifecycle.Resource, run *v1beta1.Run, now vitals) {
	stats := now.checkpoints
	lifecycle.NoteCompletedCheckpoint(run, &stats)
	switch {
	case !r.Stateful():
		run.CheckpointFailure = ""
	case now.checkpointsFail() && (run.CheckpointFailure == "" || stats.Failure != "" && !strings.HasPrefix(run.CheckpointFailure, stats.Failure)):
		// The logged cause names each checkpoint, so it is kept until Flink's own message changes.
		run.CheckpointFailure = r.Scrub(cmp.Or(stats.Failure, "They cannot be triggered.") + " " + now.loggedCause)
	case stats.FailedInARow == 0 && stats.Latest != nil && !stats.Latest.Restored && now.unlistedFailures == 0:
		// Statistics that are empty, as after a restart of the JobManager, do not show that the cause has gone.
		run.CheckpointFailure = ""
	}
}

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

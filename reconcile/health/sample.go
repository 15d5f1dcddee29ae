package health

import (
	"time"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// failedCheckpointsToStall is how many checkpoints of a stateful job must fail in a row for the job to be Stalled.
const failedCheckpointsToStall = 3

// Sample is what Flink said about a job at one moment.
type Sample struct {
	Time        time.Time
	Config      rest.CheckpointConfig
	Checkpoints rest.Checkpoints
	// Restarts is Flink's count of the job's restarts. It is nil if that was not read, or Flink has none yet.
	Restarts *int64
	// LoggedCause is what the JobManager's log says about checkpoints that keep failing.
	LoggedCause string

	// tasksRun and tasksChanged tell whether the job's tasks ran all the time between two samples.
	tasksRun     bool
	tasksChanged int64
	// unlistedFailures counts the checkpoints that have failed since the last one in Flink's history.
	unlistedFailures int64
}

// CountUnlistedFailures adds up the checkpoints that fail before they get an ID, as they do when the counter in the
// high-availability data cannot be written. Flink counts the checkpoints of a job whose tasks do not run in the same
// way. So call this only if all tasks run, with the run's TasksChanged. The last sample may be nil.
func (s *Sample) CountUnlistedFailures(last *Sample, tasksChanged int64) {
	s.tasksRun = true
	s.tasksChanged = tasksChanged
	ranThroughout := last != nil && last.tasksRun && last.tasksChanged == tasksChanged
	if ranThroughout && last.Checkpoints.LastID == s.Checkpoints.LastID {
		newFailures := s.Checkpoints.Failed - last.Checkpoints.Failed - last.Checkpoints.InProgress
		s.unlistedFailures = last.unlistedFailures + max(newFailures, 0)
	}
}

// CheckpointsFail reports whether enough checkpoints have failed in a row to stall a stateful job.
func (s *Sample) CheckpointsFail() bool {
	return int64(s.Checkpoints.FailedInARow)+s.unlistedFailures >= failedCheckpointsToStall
}

// LastCheckpoint returns when the run's newest checkpoint was triggered. It takes its result for the sample before, or
// zero. Until a checkpoint is known, the restore or the start of the run stands in, so that a job which never completes
// one shows that too. A later restore does not, or a JobManager that keeps restarting would hide it.
func (s *Sample) LastCheckpoint(known, runStart time.Time) time.Time {
	switch latest := s.Checkpoints.Latest; {
	case s.hasOwnCheckpoint():
		return latest.Time
	case !known.IsZero():
		return known
	case latest != nil:
		return latest.Time
	default:
		return runStart
	}
}

// hasOwnCheckpoint reports whether the job has completed a checkpoint, and has not just restored one.
func (s *Sample) hasOwnCheckpoint() bool {
	return s.Checkpoints.Latest != nil && !s.Checkpoints.Latest.Restored
}

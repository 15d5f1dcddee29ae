package lifecycle

import (
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// NoteCompletedCheckpoint records in a run what follows if the statistics show a checkpoint that the job completed.
func NoteCompletedCheckpoint(run *v1beta1.Run, stats *rest.Checkpoints) {
	if stats == nil || stats.Latest == nil || stats.Latest.Restored || stats.Latest.Savepoint {
		return
	}
	run.Checkpoints = v1beta1.CheckpointsCompleted
	if restarts := run.Restarts; restarts != nil && stats.Latest.Time.After(time.UnixMilli(restarts.Last)) {
		restarts.Checkpointed = true
	}
}

// changelogRefusal is in the exception of a task that is asked for the full checkpoint that follows a NO_CLAIM restore.
const changelogRefusal = "does not support enforcing a full snapshot"

// noticeCheckpoints records what an inspection shows of the job's checkpoints.
func (p *pass) noticeCheckpoints(job *rest.Job) {
	run, config := p.ledger.Run, p.Details.CheckpointConfig
	NoteCompletedCheckpoint(run, p.Details.Checkpoints)
	if config != nil && job.HasTasks() {
		p.ledger.Changelog = config.Changelog
	}
	switch {
	case config == nil || run.Checkpoints != "" || !p.tasksRun(job):
	case config.Interval == 0 || run.Batch:
		run.Checkpoints = v1beta1.CheckpointsOff
	default:
		run.Checkpoints = v1beta1.CheckpointsAwaited
	}
	// Only the job's code turned the changelog on. It can never checkpoint until it is restored in the other way.
	if !run.Changelog && run.From.Path != "" && strings.Contains(p.Details.exception(), changelogRefusal) {
		p.ledger.Changelog = true
		run.Outdated = run.End == nil
		if !p.stateful() {
			run.From.Source = v1beta1.RestoreInitial // Its initialSavepointPath has yet to serve.
		}
	}
}

// tookNoCheckpoint reports whether statistics that show no restore point prove that the job has none.
func (p *pass) tookNoCheckpoint(job *rest.Job) bool {
	run := p.ledger.Run
	switch {
	case run.Checkpoints == v1beta1.CheckpointsCompleted:
		return false
	case p.Details.HA.Checkpointed[run.JobID] && run.From.Path == "":
		return false
	case job.HasTasks():
		// A JobManager that has recovered the job shows the checkpoint that it restored.
		return p.knowsWholeRun() || p.Deployed().Config.HighAvailability()
	default:
		// Flink hides the checkpoints of a job without tasks, so the job must never have had any.
		return !run.WasRunning && p.knowsWholeRun() && p.Details.ExceptionsRead && !p.failedEarlier(job)
	}
}

// failedEarlier reports whether the job had a failure that did not end it. A job loses its tasks only by a failure,
// so this shows that it ran, even if no one saw it run.
func (p *pass) failedEarlier(job *rest.Job) bool {
	for _, exception := range p.Details.Exceptions {
		if job.State != v1beta1.StateFailed || job.EndTime.Sub(exception.Time) > time.Second {
			return true
		}
	}
	return false
}

// knowsWholeRun reports whether the JobManager has seen every checkpoint that the run may have taken.
func (p *pass) knowsWholeRun() bool {
	run := p.ledger.Run
	if p.Kind == Application && !run.WasRunning {
		return p.Cluster.Original || !p.Deployed().Config.HighAvailability()
	}
	return run.JobManagerInstanceID == p.Cluster.Incarnation
}

// retainedOnCancel goes by the job's own answer, since its code has the last word.
func (p *pass) retainedOnCancel() bool {
	return p.Details.CheckpointConfig != nil && p.Details.CheckpointConfig.RetainedOnCancel
}

// cancelKeepsState reports whether the job's newest checkpoint, now or by the time it ends, can be restored after a cancel.
func (p *pass) cancelKeepsState(job *rest.Job) bool {
	switch checkpoints := p.Details.Checkpoints; {
	case checkpoints == nil:
		return false
	case checkpoints.Latest == nil && p.justStoppedWaiting(job) && !p.retainedOnCancel():
		return false
	case checkpoints.Latest == nil:
		return p.ledger.Run.From.Source != v1beta1.RestoreUnknown && p.tookNoCheckpoint(job) && !p.mayCheckpointInVain(job)
	case !job.HasTasks():
		return false // These statistics come from Flink's cache. Those of the cancelled job would be empty.
	case checkpoints.Latest.Restored && checkpoints.Latest.Path == p.ledger.Run.From.Path:
		return !p.mayCheckpointInVain(job)
	default:
		// Flink's cached statistics show a checkpoint as discarded as soon as a newer one has replaced it.
		return checkpoints.Latest.Path != "" && p.retainedOnCancel()
	}
}

// justStoppedWaiting reports whether Flink's cache may still hold the empty statistics of a job without tasks.
func (p *pass) justStoppedWaiting(job *rest.Job) bool {
	adaptive := p.Deployed().Config.MayScheduleAdaptively()
	return adaptive && p.ledger.Run.WasRunning && job.Now.Sub(job.TasksChanged) < cacheLag
}

// mayCheckpointInVain reports whether the job could complete a checkpoint just before a cancel, which would delete it.
func (p *pass) mayCheckpointInVain(job *rest.Job) bool {
	return job.AllTasksRun() && !p.ledger.Run.Batch && !p.retainedOnCancel()
}

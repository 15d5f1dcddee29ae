package lifecycle

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// changelogException is in the exception with which the changelog state backend refuses to take the full checkpoint
// that follows a restore with NO_CLAIM.
const changelogException = "does not support enforcing a full snapshot"

// recordCheckpoints records what a live read shows of the job's checkpoints.
func (p *planner) recordCheckpoints(job *rest.Job) {
	run, config := p.state.Run, p.live.CheckpointConfig
	recordCompletedCheckpoint(p.Workload, run, p.live.Checkpoints)
	if config != nil && job.HasTasks() {
		p.state.Changelog = config.Changelog
		run.DeletesCheckpoints = config.Interval > 0 && !config.RetainedOnCancel
	}
	if config != nil && run.Checkpoints == "" && p.tasksRun(job) {
		run.Checkpoints = v1beta1.CheckpointsAwaited
		if config.Interval == 0 || run.Batch {
			run.Checkpoints = v1beta1.CheckpointsOff
		}
	}
	p.replaceRunIfChangelogCannotCheckpoint()
}

// replaceRunIfChangelogCannotCheckpoint helps a job whose own code has turned the changelog on. It can never
// checkpoint until it is restored from a path with LEGACY.
func (p *planner) replaceRunIfChangelogCannotCheckpoint() {
	run := p.state.Run
	mayBeUnclaimed := !run.Changelog && (run.From.Path != "" || run.ResumesFromStorage)
	if run.From.Source == v1beta1.RestoreHA {
		// That data keeps the claim mode with which an earlier run restored its savepoint.
		mayBeUnclaimed = run.Checkpoints != v1beta1.CheckpointsCompleted
	}
	if !mayBeUnclaimed || !strings.Contains(p.live.lastException(), changelogException) {
		return
	}
	p.state.Changelog = true
	run.Outdated = run.End == nil
	if !p.keepsState() {
		run.From.Source = v1beta1.RestoreInitial // The next run is to start from initialSavepointPath again.
	}
}

// recordCompletedCheckpoint records that the job has completed a checkpoint, if the statistics show one.
func recordCompletedCheckpoint(w *workload.Workload, run *v1beta1.Run, stats *rest.Checkpoints) {
	if stats == nil || stats.Latest == nil || stats.Latest.Restored || stats.Latest.Savepoint {
		return
	}
	run.Checkpoints = v1beta1.CheckpointsCompleted
	if restarts := run.Restarts; restarts != nil && stats.Latest.Time.After(time.UnixMilli(restarts.Last)) {
		restarts.Checkpointed = true
	}
	if !w.MayKeepState() {
		return
	}
	if end := strings.LastIndex(stats.Latest.Path, "/chk-"); end > 0 {
		run.CheckpointDir = w.PathForStatus(stats.Latest.Path[:end])
	}
	// A checkpoint that a JobManager has restored by its path stays in storage, so the minimum has to move past it.
	// It does not follow every checkpoint, because nothing is to be written at rest.
	if run.MinCheckpoint <= stats.RestoredID {
		run.MinCheckpoint = stats.Latest.ID
		run.MinCheckpointTime = stats.Latest.Time.UnixMilli()
	}
}

// retainsCheckpoints goes by what the job reports, because its main() can overrule the spec.
func (p *planner) retainsCheckpoints() bool {
	return p.live.CheckpointConfig != nil && p.live.CheckpointConfig.RetainedOnCancel
}

// tookNoCheckpoint reports whether statistics that show no checkpoint prove that the job has taken none.
func (p *planner) tookNoCheckpoint(job *rest.Job) bool {
	run := p.state.Run
	switch {
	case run.Checkpoints == v1beta1.CheckpointsCompleted:
		return false
	case p.haEntry() == HACheckpoint && run.From.Path == "":
		return false
	case job.HasTasks():
		// A new JobManager that recovers the job shows the checkpoint that it did so from.
		return p.jobManagerSawWholeRun() || p.hasHA() || run.ResumesFromStorage
	default:
		// Flink hides the checkpoints of a job without tasks, so it must be certain that the job never had tasks.
		return !run.WasRunning && p.jobManagerSawWholeRun() && p.live.ExceptionsRead && !p.failedEarlier(job)
	}
}

// failedEarlier reports whether the job has had a failure that did not end it. A job loses its tasks only through a
// failure, so this shows that it ran, even if Sluice never saw it run.
func (p *planner) failedEarlier(job *rest.Job) bool {
	return slices.ContainsFunc(p.live.Exceptions, func(exception rest.Exception) bool {
		return job.State != v1beta1.StateFailed || job.EndTime.Sub(exception.Time) > time.Second
	})
}

// jobManagerSawWholeRun reports whether the JobManager has seen every checkpoint that the run may have taken.
func (p *planner) jobManagerSawWholeRun() bool {
	run := p.state.Run
	if p.Kind == workload.Application && !run.WasRunning {
		return p.Cluster.NeverRestarted || !p.hasHA() && !run.ResumesFromStorage
	}
	return run.JobManagerInstanceID == p.Cluster.JobManagerInstanceID
}

// jobManagerReplaced reports whether the JobManager process that was known to have the job has ended.
func (p *planner) jobManagerReplaced() bool {
	known := p.state.Run.JobManagerInstanceID
	return known != "" && known != p.Cluster.JobManagerInstanceID
}

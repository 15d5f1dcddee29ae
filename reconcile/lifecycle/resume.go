package lifecycle

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// The JobManager of a stateful application runs the toolbox whenever it starts, and so goes on from the job's newest
// checkpoint in storage. This file has what follows from that.

// resumesItself reports whether a restart of the JobManager costs no more than a failure of a task does. A job that
// takes no checkpoints would lose all that it has done in this run.
func (p *planner) resumesItself() bool {
	run := p.state.Run
	return run.ResumesFromStorage && run.Checkpoints != v1beta1.CheckpointsOff
}

// jobWentBack reports whether a new JobManager runs the job from before a checkpoint that it had completed. That
// happens to a run without the toolbox, under a standby JobManager whose high-availability data is lost, and if that
// data has kept the job but lost its checkpoints.
func (p *planner) jobWentBack() bool {
	job, stats := p.job(), p.live.Checkpoints
	switch {
	case p.dropsState() || p.state.Stop != nil && p.state.Stop.DiscardState:
		return false
	case job == nil || job.State.Terminal() || !job.HasTasks() || stats == nil:
		return false
	case stats.Latest == nil && tasksJustChanged(job):
		return false // Flink's cache may hold the statistics from before the restore.
	default:
		return p.restoredTooOldAPoint(job, stats)
	}
}

// restoredTooOldAPoint goes by what the job was restored from, because its new checkpoints soon reach the old numbers.
func (p *planner) restoredTooOldAPoint(job *rest.Job, stats *rest.Checkpoints) bool {
	run := p.state.Run
	if run.MinCheckpoint == 0 {
		// A JobManager without high availability may have deleted checkpoints that Sluice never saw. But once the job has
		// new ones, to end it on that suspicion would delete those too.
		startedOver := stats.RestoredID == 0 || stats.RestoredPath == run.From.Path
		return run.DeletesCheckpoints && !p.hasHA() && p.jobManagerReplaced() && startedOver && stats.Completed == 0
	}
	return job.StartTime.UnixMilli() > run.MinCheckpointTime && stats.RestoredID < run.MinCheckpoint
}

// rerunSince returns when a JobManager began to run the job from older state, or zero. Once such a rerun reaches the
// number of the real checkpoint, Flink replaces that with the rerun's.
func (p *planner) rerunSince() metav1.Time {
	job, stats := p.job(), p.live.Checkpoints
	if job == nil {
		return metav1.Time{}
	}
	cannotResume := p.Kind == workload.Application && !p.hasHA() && !p.state.Run.ResumesFromStorage
	wentBack := p.jobWentBack() || stats != nil && stats.Latest != nil && p.restoredTooOldAPoint(job, stats)
	if wentBack || cannotResume && p.jobManagerReplaced() {
		return metav1.NewTime(job.StartTime.Truncate(time.Second))
	}
	return metav1.Time{}
}

const noCheckpointFound = "The JobManager has found no checkpoint of the job."

// foundNoCheckpoint reports whether a failure is about one of the two paths that keep a job from starting empty.
func foundNoCheckpoint(failure string) bool {
	return strings.Contains(failure, toolbox.NoCheckpointPath) || strings.Contains(failure, lastStatePath)
}

// oldJarException is in the exception with which a TaskManager refuses a second upload of a job's jar.
const oldJarException = "references a different set of library BLOBs"

// replaceRunIfTaskManagersRefuseItsJar helps a job that a new JobManager has submitted again under the same ID. A
// TaskManager that has outlived the old JobManager fails each of its tasks, for as long as it keeps a slot for that ID.
func (p *planner) replaceRunIfTaskManagersRefuseItsJar() {
	if strings.Contains(p.live.lastException(), oldJarException) {
		p.state.Run.Outdated = true
	}
}

// storageOutlivesRemoval reports whether the toolbox will find the job's newest state after its cluster is removed.
// A JobManager that shuts down deletes the checkpoints that the job does not retain.
func (p *planner) storageOutlivesRemoval() bool {
	run := p.state.Run
	switch job := p.job(); {
	case !p.resumesItself():
		return false
	case job == nil:
		return p.Cluster.JobManagerError != nil
	case job.HasTasks():
		return false // A cancel gives the path at once.
	default:
		// A handover must not wait for the new colour's tasks to come back, since the old colour is down meanwhile.
		needsNoSavepoint := run.Checkpoints == v1beta1.CheckpointsCompleted || p.awaitsFirstCheckpoint()
		return !run.WasRunning || needsNoSavepoint && p.retainsCheckpoints()
	}
}

// unlessStorageHasNewer returns a restore point that is known to be the newest only if storage shows no other.
func (p *planner) unlessStorageHasNewer(known v1beta1.Restore) v1beta1.Restore {
	// A run without an ID was another operator's, and may have checkpointed since that last looked.
	mayHaveNewer := p.state.Run.ResumesFromStorage || p.state.Run.ID == ""
	if !mayHaveNewer || !isPathOrEmpty(known) || !p.keepsState() {
		return known
	}
	restore := p.unknownRestore()
	restore.Fallback = &v1beta1.Fallback{Source: known.Source, Path: known.Path}
	return restore
}

// untilClusterIsStopped marks the restore point of a job that has ended. Without high availability, a JobManager that
// restarts does not know of that end. It goes on with the job, which then passes the point.
func (p *planner) untilClusterIsStopped(restore v1beta1.Restore) v1beta1.Restore {
	if run := p.state.Run; run.ResumesFromStorage && !p.hasHA() && isPathOrEmpty(restore) {
		restore.Storage = p.StorageOf(run)
		restore.JobManagerInstanceID = p.Cluster.JobManagerInstanceID
	}
	return restore
}

// checkForRerun settles a restore point that untilClusterIsStopped has marked. Sluice scales a JobManager down only
// after a decision that has been through here, so one that is scaled down has not restarted unseen.
func (p *planner) checkForRerun() {
	switch restore := p.state.Restore; {
	case restore.JobManagerInstanceID == "":
	case p.Cluster.Deployment == DeploymentScaledDown:
		p.state.Restore = v1beta1.Restore{Source: restore.Source, Path: restore.Path, JobID: restore.JobID}
	case restore.JobManagerInstanceID != p.Cluster.JobManagerInstanceID:
		p.state.Restore = v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: restore.Storage.JobID, Storage: restore.Storage}
		if !restore.Storage.MayHideRerun {
			p.state.Restore.Fallback = &v1beta1.Fallback{Source: restore.Source, Path: restore.Path}
		}
	}
}

func isPathOrEmpty(restore v1beta1.Restore) bool {
	return restore.Source != v1beta1.RestoreHA && restore.Source != v1beta1.RestoreUnknown
}

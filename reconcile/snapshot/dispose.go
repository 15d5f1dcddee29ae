package snapshot

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const howToKeepFiles = "To delete the snapshot and keep its files, annotate it " +
	v1beta1.AnnotationForceDelete + "=true."

// delete decides for a snapshot that is being deleted.
func (p *planner) delete() step {
	inProgress := p.status.State == v1beta1.SnapshotInProgress
	switch {
	case !MayDeleteFiles(p.Snapshot):
		return finalize
	case p.Live == nil:
		return readLive
	case p.Live.DeletedWith != "":
		return p.leaveFiles("the snapshot is deleted with " + p.Live.DeletedWith)
	case inProgress && p.Live.Operation != nil:
		return p.continueAttempt() // There are going to be files.
	case inProgress && p.Live.ReadError != "" && !p.jobStalled():
		return p.waitForJobManager()
	case p.status.State != v1beta1.SnapshotCompleted || p.status.Path == "":
		return finalize
	default:
		return p.dispose()
	}
}

// dispose has Flink delete the files of a completed savepoint, once it is certain that no job needs them.
func (p *planner) dispose() step {
	disposing := progressing(v1beta1.ReasonDisposing, "Deleting the savepoint's files.")
	if failure := p.lastMessage(v1beta1.ReasonDisposalFailed, ""); failure != "" {
		disposing = stalled(v1beta1.ReasonDisposalFailed, "%s", failure) // It stays Stalled until a try succeeds.
	}
	live, result, wontRun := p.Live, p.Live.Operation, whyJobWillNotRun(p.Target)
	switch {
	// Flink has been asked.
	case result != nil && !result.Done:
		return disposing
	case result != nil && result.Failure == "":
		return finalize
	case result != nil:
		return disposalFailed(result.Failure)
	case p.rejectionOf(ActionDispose) != "":
		return disposalFailed(p.rejectionOf(ActionDispose))

	// The files must stay, for good or for now.
	case p.Target == nil || p.Target.Kind == workload.SessionCluster || p.Target.Deleting():
		return p.leaveFiles(wontRun)
	case live.Duplicate != "":
		return p.leaveFiles(live.Duplicate + " stands for them too")
	case live.UsedBy != "":
		return stalled(v1beta1.ReasonRestorePointInUse,
			"The savepoint is the restore point of %s, so its files are not deleted yet. %s", live.UsedBy, howToKeepFiles)
	case flink.SamePath(live.NewestRestorePoint, p.status.Path):
		return stalled(v1beta1.ReasonRestorePointInUse, "The savepoint is the job's newest restore point, so its files "+
			"are not deleted until there is a newer one. %s", howToKeepFiles)
	case !live.JobManagerRuns && wontRun != "":
		return p.leaveFiles(wontRun + ", and no JobManager runs to delete them")
	case !live.JobManagerRuns || live.ReadError != "" || p.newestRestorePointUnknown():
		return p.waitForJobManager()
	case p.sinceResult() < statisticsLag && p.status.TriggerID != "":
		return disposing // Flink may not show yet that the savepoint is the job's newest restore point.

	default:
		return disposing.do(ActionDispose)
	}
}

// newestRestorePointUnknown reports whether the job may have a restore point that neither Flink nor the status shows.
// Its high-availability data can point to the savepoint that an earlier run started from.
func (p *planner) newestRestorePointUnknown() bool {
	state := cmp.Or(p.Target.Status.Sluice, &v1beta1.ReconcilerState{})
	if run := state.Run; run == nil || run.End != nil && run.End.RestorePointResolved {
		return state.Restore.Source == v1beta1.RestoreHA
	}
	return p.Live.Job == nil || p.Live.NewestRestorePoint == "" && !p.Live.Job.AllTasksRun()
}

func disposalFailed(cause string) step {
	return stalled(v1beta1.ReasonDisposalFailed,
		"Flink could not delete the savepoint's files, and will be asked again. %s The cause: %s", howToKeepFiles, cause)
}

func (p *planner) waitForJobManager() step {
	return p.waitingForJob("Waiting for the job's JobManager, which deletes the savepoint's files. " +
		howToKeepFiles + " " + p.Live.ReadError)
}

// leaveFiles ends the deletion. If there were files to delete, an event says why they stay.
func (p *planner) leaveFiles(why string) step {
	if p.status.Path == "" || !MayDeleteFiles(p.Snapshot) {
		return finalize
	}
	return progressing(v1beta1.ReasonFilesLeft, "The files at %s stay: %s.", p.status.Path, why).
		do(lifecycle.ActionFinalize)
}

// mayBeFound reports whether the toolbox has found the savepoint to be a lost job's newest state, or is about to.
func mayBeFound(state *v1beta1.ReconcilerState, savepoint string) bool {
	switch lookup := state.Lookup; {
	case lookup == nil || lookup.Find != v1beta1.FindLastRun:
		return false
	case lookup.Result == nil:
		return strings.Contains(savepoint, fmt.Sprintf("/savepoint-%.6s-", state.Restore.JobID))
	default:
		return lookup.Result.Found != nil && flink.SamePath(lookup.Result.Found.Path, savepoint)
	}
}

// NeedsSavepoint reports whether a resource has started its current run from the savepoint, or would start from it.
func NeedsSavepoint(spec *v1beta1.CommonSpec, status *v1beta1.CommonStatus, savepoint string) bool {
	state := cmp.Or(status.Sluice, &v1beta1.ReconcilerState{})
	switch {
	case flink.SamePath(state.Restore.Path, savepoint), flink.SamePath(status.JobStatus.UpgradeSavepointPath, savepoint):
		return true
	case state.Restore.Fallback != nil && flink.SamePath(state.Restore.Fallback.Path, savepoint):
		return true
	case mayBeFound(state, savepoint):
		return true
	case state.Run != nil && flink.SamePath(state.Run.From.Path, savepoint):
		return true
	case spec.Job == nil || !flink.SamePath(spec.Job.InitialSavepointPath, savepoint):
		return false
	}
	// initialSavepointPath counts until a job has run, and again for a redeploy.
	record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](status.ReconciliationStatus.LastReconciledSpec)
	neverRan := record == nil || record.Spec.Job == nil || state.Restore.Source == v1beta1.RestoreInitial
	return neverRan || v1beta1.NonceChanged(record.Spec.Job.SavepointRedeployNonce, spec.Job.SavepointRedeployNonce)
}

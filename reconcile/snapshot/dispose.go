package snapshot

import (
	"cmp"
	"path"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const keepAdvice = "To delete the snapshot and keep its files, annotate it " + v1beta1.AnnotationForceDelete + "=true."

var release = step{action: lifecycle.Release}

// delete decides for a snapshot that is being deleted.
func (p *pass) delete() step {
	switch {
	case !Disposes(p.Snapshot):
		return release
	case p.Live == nil:
		return inspect
	case p.Live.DeletedWith != "":
		return p.leaveFiles("the snapshot is deleted with " + p.Live.DeletedWith)
	case p.status.State == v1beta1.SnapshotInProgress && p.Live.Result != nil:
		return p.inProgress() // There will be files.
	case p.status.State == v1beta1.SnapshotInProgress && p.Live.Error != "" && !p.targetStalled():
		return p.waitForJobManager()
	case p.status.State != v1beta1.SnapshotCompleted || p.status.Path == "":
		return release
	default:
		return p.dispose()
	}
}

func (p *pass) dispose() step {
	live, disposing := p.Live, progressing(ReasonDisposing, "Deleting the savepoint's files.")
	if failure := p.lastMessage(ReasonDisposalFailed, ""); failure != "" {
		disposing = stalled(ReasonDisposalFailed, "%s", failure) // Until a try succeeds.
	}
	switch result := live.Result; {
	case result != nil && !result.Done:
		return disposing
	case result != nil && result.Failure == "":
		return release
	case result != nil:
		return disposalFailed(result.Failure)
	case p.refusalOf(Dispose) != "":
		return disposalFailed(p.refusalOf(Dispose))
	case p.Target == nil || p.Target.Kind == lifecycle.SessionCluster || p.Target.Meta.DeletionTimestamp != nil:
		return p.leaveFiles(whyOver(p.Target))
	case live.Twin != "":
		return p.leaveFiles(live.Twin + " stands for them too")
	case live.Holder != "":
		return stalled(ReasonRestorePointInUse, "The savepoint is the restore point of %s, so its files are not deleted yet. %s", live.Holder, keepAdvice)
	case SamePoint(live.Newest, p.status.Path):
		return stalled(ReasonRestorePointInUse, "The savepoint is the job's newest restore point, so its files are not deleted until there is a newer one. %s", keepAdvice)
	case !live.JobManager && whyOver(p.Target) != "":
		return p.leaveFiles(whyOver(p.Target) + ", and no JobManager runs to delete them")
	case !live.JobManager || live.Error != "" || p.newestUnknown():
		return p.waitForJobManager()
	case p.sinceResult() < statisticsLag && p.status.TriggerID != "":
		return disposing // Flink may not show yet that it is the newest point.
	default:
		return disposing.then(Dispose)
	}
}

// newestUnknown reports whether the job may have a restore point that neither Flink nor the status shows. Its
// high-availability data can point to the savepoint that an earlier run started from.
func (p *pass) newestUnknown() bool {
	ledger, job := cmp.Or(p.Target.Status.Sluice, &v1beta1.ReconcilerState{}), p.Live.Job
	if run := ledger.Run; run == nil || run.End != nil && run.End.RestorePointResolved {
		return ledger.Restore.Source == v1beta1.RestoreHA
	}
	return job == nil || p.Live.Newest == "" && !job.AllTasksRun()
}

func disposalFailed(cause string) step {
	return stalled(ReasonDisposalFailed, "Flink could not delete the savepoint's files, and will be asked again. %s The cause: %s", keepAdvice, cause)
}

func (p *pass) waitForJobManager() step {
	waiting := progressing(ReasonWaitingForJob, "Waiting for the job's JobManager, which deletes the savepoint's files. %s %s", keepAdvice, p.Live.Error)
	waiting.stalled = p.targetStalled()
	return waiting
}

func (p *pass) leaveFiles(why string) step {
	if p.status.Path == "" || !Disposes(p.Snapshot) {
		return release
	}
	return progressing(ReasonFilesLeft, "The files at %s stay: %s.", p.status.Path, why).then(lifecycle.Release)
}

// SamePoint reports whether two addresses may name one savepoint. It leaves the scheme out, since s3, s3a and s3p
// reach the same files.
func SamePoint(a, b string) bool {
	place := func(address string) string {
		location := flink.ParseLocation(flink.WithoutUserInfo(address))
		return location.Authority + strings.TrimSuffix(path.Clean("/"+location.Path), "/_metadata")
	}
	return a != "" && b != "" && place(a) == place(b)
}

// Holds reports whether a resource started from the savepoint, or would.
func Holds(spec *v1beta1.CommonSpec, status *v1beta1.CommonStatus, savepoint string) bool {
	ledger := cmp.Or(status.Sluice, &v1beta1.ReconcilerState{})
	if SamePoint(ledger.Restore.Path, savepoint) || SamePoint(status.JobStatus.UpgradeSavepointPath, savepoint) ||
		ledger.Run != nil && SamePoint(ledger.Run.From.Path, savepoint) {
		return true
	}
	if spec.Job == nil || !SamePoint(spec.Job.InitialSavepointPath, savepoint) {
		return false
	}
	record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](status.ReconciliationStatus.LastReconciledSpec)
	return record == nil || record.Spec.Job == nil || ledger.Restore.Source == v1beta1.RestoreInitial ||
		v1beta1.NonceChanged(record.Spec.Job.SavepointRedeployNonce, spec.Job.SavepointRedeployNonce)
}

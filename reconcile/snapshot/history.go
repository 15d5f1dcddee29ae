package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Expired returns the job's periodic and upgrade snapshots that are beyond its history limits, oldest first, and how
// long until the next one is. It returns none unless the job runs, because only then can Flink delete their files.
func Expired(
	job *workload.Workload, existing []*v1beta1.FlinkStateSnapshot, now time.Time,
) (expired []*v1beta1.FlinkStateSnapshot, next time.Duration) {
	if !IsManagedFor(job) || !statusShowsJobRunning(job) {
		return nil, 0
	}
	// Failed snapshots are counted apart, so that they never push out a completed one.
	type group struct {
		snapshotType
		completed bool
	}
	counts, settings := map[group]int{}, job.Desired.Operator
	for _, snapshot := range historyNewestFirst(existing) {
		in := group{typeOf(snapshot), snapshot.Status.State == v1beta1.SnapshotCompleted}
		counts[in]++
		rank := counts[in]
		timeLeft := TakenAt(snapshot).Add(settings.HistoryAge).Sub(now)
		switch {
		case rank == 1 && in.completed, mustKeep(job, snapshot):
		case in.snapshotType == checkpoint:
			if rank > max(job.Desired.Config.Int(flink.KeyCheckpointsRetained, 1), 1) {
				expired = append(expired, snapshot)
			}
		case !settings.HistoryCleanup:
		case rank > settings.HistoryCount || timeLeft <= 0:
			expired = append(expired, snapshot)
		default:
			next = lifecycle.Sooner(next, timeLeft)
		}
	}
	slices.Reverse(expired)
	return expired, next
}

// historyNewestFirst returns the snapshots that the history limits apply to.
func historyNewestFirst(existing []*v1beta1.FlinkStateSnapshot) []*v1beta1.FlinkStateSnapshot {
	history := slices.DeleteFunc(slices.Clone(existing), func(snapshot *v1beta1.FlinkStateSnapshot) bool {
		automatic := triggerOf(snapshot) == periodic || triggerOf(snapshot) == upgrade
		return !automatic || isPending(&snapshot.Status) || snapshot.DeletionTimestamp != nil
	})
	slices.SortFunc(history, func(a, b *v1beta1.FlinkStateSnapshot) int {
		return cmp.Or(TakenAt(b).Compare(TakenAt(a)), strings.Compare(a.Name, b.Name))
	})
	return history
}

// mustKeep reports whether a snapshot stays, whatever the history limits say.
func mustKeep(job *workload.Workload, snapshot *v1beta1.FlinkStateSnapshot) bool {
	paused := snapshot.Annotations[v1beta1.AnnotationPaused] == "true"
	if paused || NeedsSavepoint(&job.Desired.Spec.CommonSpec, &job.Status.CommonStatus, snapshot.Status.Path) {
		return true
	}
	// Cleanup deletes files only if the job asks for that, and wrote them itself. A snapshot from a backup, or one that
	// an earlier resource of this name registered, may be a copy whose original is still in use.
	wroteFiles := !onlyRegistersPath(snapshot) || snapshot.Name == generatedName(job, savepoint, upgrade, PathOf(snapshot))
	return MayDeleteFiles(snapshot) && (!job.Desired.Operator.DisposeOnDelete || !wroteFiles)
}

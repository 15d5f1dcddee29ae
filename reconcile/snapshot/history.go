package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Expired returns the job's generated snapshots that are beyond its history limits, and when the next will be.
// It returns none while the job does not run, since only then can their files be deleted.
func Expired(job *lifecycle.Resource, existing []*v1beta1.FlinkStateSnapshot, now time.Time) (expired []*v1beta1.FlinkStateSnapshot, again time.Duration) {
	if !Generates(job) || !Runs(job) {
		return nil, 0
	}
	history := slices.DeleteFunc(slices.Clone(existing), func(snapshot *v1beta1.FlinkStateSnapshot) bool {
		trigger := triggerOf(snapshot)
		return trigger != periodic && trigger != upgrade || unfinished(snapshot) || snapshot.DeletionTimestamp != nil
	})
	slices.SortFunc(history, func(a, b *v1beta1.FlinkStateSnapshot) int {
		return cmp.Or(TakenAt(b).Compare(TakenAt(a)), strings.Compare(a.Name, b.Name))
	})
	// Failures are counted apart, so that they never push out a good snapshot.
	type shelf struct {
		kind
		completed bool
	}
	config, counts := job.Wanted.Config, map[shelf]int{}
	for _, snapshot := range history {
		place := shelf{kindOf(snapshot), snapshot.Status.State == v1beta1.SnapshotCompleted}
		counts[place]++
		count, left := counts[place], TakenAt(snapshot).Add(job.Wanted.Operator.HistoryAge).Sub(now)
		switch {
		case count == 1 && place.completed, snapshot.Annotations[v1beta1.AnnotationPaused] == "true",
			Holds(&job.Wanted.Spec.CommonSpec, &job.Status.CommonStatus, snapshot.Status.Path):
		case Disposes(snapshot) && !cleanupMayDispose(job, snapshot):
		case place.kind == checkpoint:
			if count > max(config.Int(flink.KeyCheckpointsRetained, 1), 1) {
				expired = append(expired, snapshot)
			}
		case !job.Wanted.Operator.HistoryCleanup:
		case count > job.Wanted.Operator.HistoryCount || left <= 0:
			expired = append(expired, snapshot)
		default:
			again = min(cmp.Or(again, left), left)
		}
	}
	slices.Reverse(expired)
	return expired, again
}

// cleanupMayDispose reports whether the job asks for the files of its old savepoints to go, and wrote these itself.
// A snapshot from a backup, or one that a namesake registered, may be a copy whose original is still in use.
func cleanupMayDispose(job *lifecycle.Resource, snapshot *v1beta1.FlinkStateSnapshot) bool {
	if !job.Wanted.Operator.DisposeOnDelete {
		return false
	}
	if !registers(snapshot) {
		return true
	}
	return snapshot.Name == nameOf(job, savepoint, upgrade, Location(snapshot))
}

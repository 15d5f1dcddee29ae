package snapshot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/schedule"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// DueSnapshot is a snapshot that a job asks for. The caller creates it first, and then stores the job's status. Until
// that status is stored, the same snapshot is due again under the same name, so it is never created twice.
type DueSnapshot struct {
	// Snapshot is nil if there is one for the savepoint already.
	Snapshot *v1beta1.FlinkStateSnapshot
	// Status is that of the job, and records that the snapshot was created.
	Status *v1beta1.FlinkDeploymentStatus
}

// IsManagedFor reports whether Sluice creates and deletes snapshots for the resource.
func IsManagedFor(job *workload.Workload) bool {
	ours := job.Status.Sluice != nil && !job.ManagedByOtherOperator() && job.DecodeError == ""
	hasJob := job.Desired.HasJob() && job.LastReconciled.HasJob()
	return ours && hasJob && !job.Deleting() && !job.Annotated(v1beta1.AnnotationPaused)
}

// Due returns the snapshots that a job asks for now, given the existing ones that name it. Each comes with a status of
// its own, so the caller stops after the first that it can create.
//
// next says when the next periodic snapshot is due. Zero means not before the job or its snapshots change.
func Due(
	job *workload.Workload, existing []*v1beta1.FlinkStateSnapshot, now time.Time,
) (due []*DueSnapshot, next time.Duration) {
	if !IsManagedFor(job) {
		return nil, 0
	}
	s := scheduler{Workload: job, existing: existing, now: now}
	due = append(due, s.forStopSavepoint())
	if statusShowsJobRunning(job) {
		periodicSavepoint, savepointWait := s.periodic(savepoint, job.Desired.Operator.PeriodicSavepoint)
		periodicCheckpoint, checkpointWait := s.periodic(checkpoint, job.Desired.Operator.PeriodicCheckpoint)
		due = append(due, s.forNonce(), periodicSavepoint, periodicCheckpoint)
		next = lifecycle.Sooner(savepointWait, checkpointWait)
	}
	return slices.DeleteFunc(due, func(snapshot *DueSnapshot) bool { return snapshot == nil }), next
}

// scheduler works out which snapshots one job asks for. Each of its methods returns nil if none is due.
type scheduler struct {
	*workload.Workload
	existing []*v1beta1.FlinkStateSnapshot
	now      time.Time
}

// forStopSavepoint registers the savepoint with which the last run stopped.
func (s scheduler) forStopSavepoint() *DueSnapshot {
	state, restore := s.Status.Sluice, s.Status.Sluice.Restore
	// A savepoint without a job ID was named by the user, and written by no run of this job.
	fromStop := restore.Source == v1beta1.RestoreSavepoint && restore.JobID != ""
	if !fromStop || restore.Path == state.Snapshots.LastStopSavepoint {
		return nil
	}
	due := &DueSnapshot{Status: s.Status.DeepCopy()}
	due.Status.Sluice.Snapshots.LastStopSavepoint = restore.Path
	hasSamePath := func(other *v1beta1.FlinkStateSnapshot) bool { return flink.SamePath(PathOf(other), restore.Path) }
	if slices.ContainsFunc(s.existing, hasSamePath) {
		return due
	}
	taken := s.now
	if run := state.Run; run != nil && run.JobID != restore.JobID {
		taken = run.Time.Time // It must count as older than every snapshot of the run that started from it.
	}
	due.Snapshot = s.newSnapshot(savepoint, upgrade, restore.Path)
	due.Snapshot.Annotations = map[string]string{v1beta1.AnnotationTakenAt: timestamp(taken)}
	due.Snapshot.Spec.Savepoint.Path = flink.WithoutUserInfo(restore.Path)
	due.Snapshot.Spec.Savepoint.AlreadyExists = true
	return due
}

// forNonce serves a trigger nonce that differs from the one in the last reconciled spec. The snapshot's name includes
// a count, so that a value that is used a second time gets a second snapshot.
func (s scheduler) forNonce() *DueSnapshot {
	last, desired := s.LastReconciled.Job.Spec, s.Desired.Job.Spec
	served := lifecycle.TriggerNonces{Savepoint: last.SavepointTriggerNonce, Checkpoint: last.CheckpointTriggerNonce}
	counts := s.Status.Sluice.Snapshots
	var due DueSnapshot
	switch {
	case v1beta1.NonceChanged(served.Savepoint, desired.SavepointTriggerNonce):
		served.Savepoint = desired.SavepointTriggerNonce
		due.Snapshot = s.newSnapshot(savepoint, manual, fmt.Sprint(*served.Savepoint, counts.Savepoints))
		counts.Savepoints++
	case v1beta1.NonceChanged(served.Checkpoint, desired.CheckpointTriggerNonce):
		served.Checkpoint = desired.CheckpointTriggerNonce
		due.Snapshot = s.newSnapshot(checkpoint, manual, fmt.Sprint(*served.Checkpoint, counts.Checkpoints))
		counts.Checkpoints++
	default:
		return nil
	}
	due.Status = lifecycle.Apply(s.Workload, lifecycle.Request{ServedNonces: &served}).Status
	due.Status.Sluice.Snapshots = counts
	return &due
}

// periodic returns the snapshot that the interval or cron expression asks for now, or else how long that is off.
func (s scheduler) periodic(of snapshotType, when string) (due *DueSnapshot, wait time.Duration) {
	nextAfter, err := schedule.Parse(when)
	if err != nil {
		return nil, 0
	}
	status := s.Status.DeepCopy()
	lastMillis := lastPeriodicField(&status.JobStatus, of)
	last := s.Meta.CreationTimestamp.Time
	if *lastMillis != 0 {
		last = time.UnixMilli(*lastMillis)
	}
	switch next := nextAfter(last); {
	case next.IsZero():
		return nil, 0
	case next.After(s.now):
		return nil, next.Sub(s.now)
	}
	snapshot := s.newSnapshot(of, periodic, fmt.Sprint(*lastMillis))
	earlierIsPending := slices.ContainsFunc(s.existing, func(other *v1beta1.FlinkStateSnapshot) bool {
		return typeOf(other) == of && triggerOf(other) == periodic && isPending(&other.Status) && other.Name != snapshot.Name
	})
	if earlierIsPending {
		return nil, 0
	}
	*lastMillis = s.now.UnixMilli()
	return &DueSnapshot{Snapshot: snapshot, Status: status}, 0
}

// lastPeriodicField returns the field that holds the time of the last periodic snapshot, in epoch milliseconds.
func lastPeriodicField(status *v1beta1.JobStatus, of snapshotType) *int64 {
	if of == checkpoint {
		status.CheckpointInfo = cmp.Or(status.CheckpointInfo, &v1beta1.CheckpointInfo{})
		return &status.CheckpointInfo.LastPeriodicCheckpointTimestamp
	}
	status.SavepointInfo = cmp.Or(status.SavepointInfo, &v1beta1.SavepointInfo{SavepointHistory: []v1beta1.Savepoint{}})
	return &status.SavepointInfo.LastPeriodicSavepointTimestamp
}

// newSnapshot builds a snapshot of the job. The key tells it from the others of the same type and trigger.
func (s scheduler) newSnapshot(of snapshotType, trigger v1beta1.TriggerType, key string) *v1beta1.FlinkStateSnapshot {
	snapshot := &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Meta.Namespace,
			Name:      generatedName(s.Workload, of, trigger, key),
			Labels:    map[string]string{labelTrigger: string(trigger)},
		},
		Spec: v1beta1.FlinkStateSnapshotSpec{JobReference: referenceTo(s.Workload), BackoffLimit: new(int32(0))},
	}
	if settings := s.Desired.Operator; of == checkpoint {
		snapshot.Spec.Checkpoint = &v1beta1.CheckpointSpec{}
	} else {
		format := v1beta1.FormatCanonical
		if settings.SavepointFormat == v1beta1.FormatNative {
			format = v1beta1.FormatNative
		}
		snapshot.Spec.Savepoint = &v1beta1.SavepointSpec{FormatType: format, DisposeOnDelete: new(settings.DisposeOnDelete)}
	}
	snapshot.Labels = Labels(snapshot)
	return snapshot
}

// generatedName has no random part, so that a second try to create a snapshot finds the first.
func generatedName(job *workload.Workload, of snapshotType, trigger v1beta1.TriggerType, key string) string {
	digest := sha256.Sum256([]byte(string(job.Meta.UID) + " " + key))
	return strings.ToLower(fmt.Sprintf("%s-%s-%s-%.5x", text.NamePrefix(job.Meta.Name, 220), of, trigger, digest))
}

func referenceTo(job *workload.Workload) *v1beta1.JobReference {
	return &v1beta1.JobReference{Kind: job.ResourceKind(), Name: job.Meta.Name}
}

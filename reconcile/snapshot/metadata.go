package snapshot

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// The labels that the Apache operator puts on a snapshot.
const (
	labelType    = "snapshot.type"
	labelTrigger = "snapshot.trigger-type"
	labelState   = "snapshot.state"
	labelJobKind = "job-reference.kind"
	labelJobName = "job-reference.name"
)

// snapshotType is a value of labelType.
type snapshotType string

const (
	savepoint  snapshotType = "SAVEPOINT"
	checkpoint snapshotType = "CHECKPOINT"
)

// The values of labelTrigger.
const (
	manual   v1beta1.TriggerType = "MANUAL"
	periodic v1beta1.TriggerType = "PERIODIC"
	upgrade  v1beta1.TriggerType = "UPGRADE"
)

func typeOf(snapshot *v1beta1.FlinkStateSnapshot) snapshotType {
	if snapshot.Spec.Savepoint == nil {
		return checkpoint
	}
	return savepoint
}

func triggerOf(snapshot *v1beta1.FlinkStateSnapshot) v1beta1.TriggerType {
	return cmp.Or(v1beta1.TriggerType(snapshot.Labels[labelTrigger]), manual)
}

// Labels returns the labels that Sluice keeps on a snapshot.
func Labels(snapshot *v1beta1.FlinkStateSnapshot) map[string]string {
	labels := map[string]string{
		labelType:    string(typeOf(snapshot)),
		labelTrigger: string(triggerOf(snapshot)),
		labelState:   string(cmp.Or(snapshot.Status.State, v1beta1.SnapshotTriggerPending)),
	}
	if reference := snapshot.Spec.JobReference; reference != nil {
		labels[labelJobKind] = reference.Kind
		if validation.IsValidLabelValue(reference.Name) == nil { // A session job's name can be too long for a label.
			labels[labelJobName] = reference.Name
		}
	}
	return labels
}

// Annotations returns the annotations that Sluice keeps on a snapshot, for a backup that leaves out its status.
func Annotations(snapshot *v1beta1.FlinkStateSnapshot) map[string]string {
	if snapshot.Status.State != v1beta1.SnapshotCompleted || snapshot.Status.Path == "" {
		return nil
	}
	return map[string]string{
		v1beta1.AnnotationPath:    snapshot.Status.Path,
		v1beta1.AnnotationTakenAt: cmp.Or(snapshot.Annotations[v1beta1.AnnotationTakenAt], timestamp(TakenAt(snapshot))),
	}
}

// MayDeleteFiles reports whether deleting the snapshot may delete files too. Only such a snapshot needs a finalizer.
func MayDeleteFiles(snapshot *v1beta1.FlinkStateSnapshot) bool {
	spec, state := snapshot.Spec, snapshot.Status.State
	hasNoFiles := state == v1beta1.SnapshotFailed || state == v1beta1.SnapshotAbandoned
	if spec.Savepoint == nil || spec.JobReference == nil || hasNoFiles {
		return false
	}
	// The garbage collector deletes a snapshot with its owner, and whoever deleted the owner may not know of the files.
	byDefault := !onlyRegistersPath(snapshot) && len(snapshot.OwnerReferences) == 0
	return ptr.Deref(spec.Savepoint.DisposeOnDelete, byDefault)
}

// onlyRegistersPath reports whether the snapshot stands for files that it did not have Flink write.
func onlyRegistersPath(snapshot *v1beta1.FlinkStateSnapshot) bool {
	return alreadyExists(snapshot) || PathOf(snapshot) != "" && snapshot.Status.TriggerID == ""
}

func alreadyExists(snapshot *v1beta1.FlinkStateSnapshot) bool {
	return snapshot.Spec.Savepoint != nil && snapshot.Spec.Savepoint.AlreadyExists
}

// PathOf returns where a snapshot's files lie, or "".
func PathOf(snapshot *v1beta1.FlinkStateSnapshot) string {
	if alreadyExists(snapshot) {
		return snapshot.Spec.Savepoint.Path
	}
	return cmp.Or(snapshot.Status.Path, snapshot.RestoredPath())
}

// TakenAt returns when a snapshot was taken. It prefers the annotation, because a restore from a backup gives every
// object a new creation time.
func TakenAt(snapshot *v1beta1.FlinkStateSnapshot) time.Time {
	for _, text := range []string{snapshot.Annotations[v1beta1.AnnotationTakenAt], snapshot.Status.TriggerTimestamp} {
		if taken, err := time.Parse(time.RFC3339, text); err == nil {
			return taken
		}
	}
	return snapshot.CreationTimestamp.Time
}

func timestamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339Nano) }

// isPending reports whether the snapshot has yet to complete, fail or be abandoned.
func isPending(status *v1beta1.FlinkStateSnapshotStatus) bool {
	state := status.State
	return state == "" || state == v1beta1.SnapshotTriggerPending || state == v1beta1.SnapshotInProgress
}

package snapshot

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// The Apache operator's labels.
const (
	labelType, labelTrigger, labelState = "snapshot.type", "snapshot.trigger-type", "snapshot.state"
	labelTargetKind, labelTargetName    = "job-reference.kind", "job-reference.name"
)

type kind string

const savepoint, checkpoint kind = "SAVEPOINT", "CHECKPOINT"

const manual, periodic, upgrade v1beta1.TriggerType = "MANUAL", "PERIODIC", "UPGRADE"

func kindOf(snapshot *v1beta1.FlinkStateSnapshot) kind {
	if snapshot.Spec.Savepoint == nil {
		return checkpoint
	}
	return savepoint
}

func triggerOf(snapshot *v1beta1.FlinkStateSnapshot) v1beta1.TriggerType {
	return cmp.Or(v1beta1.TriggerType(snapshot.Labels[labelTrigger]), manual)
}

// Labels returns those that a snapshot should have among its own.
func Labels(snapshot *v1beta1.FlinkStateSnapshot) map[string]string {
	labels := map[string]string{
		labelType: string(kindOf(snapshot)), labelTrigger: string(triggerOf(snapshot)),
		labelState: string(cmp.Or(snapshot.Status.State, v1beta1.SnapshotTriggerPending)),
	}
	if reference := snapshot.Spec.JobReference; reference != nil {
		labels[labelTargetKind] = reference.Kind
		if validation.IsValidLabelValue(reference.Name) == nil { // A session job's name can be too long.
			labels[labelTargetName] = reference.Name
		}
	}
	return labels
}

// Annotations returns those that a snapshot should have among its own: what must outlive its status.
func Annotations(snapshot *v1beta1.FlinkStateSnapshot) map[string]string {
	if snapshot.Status.State != v1beta1.SnapshotCompleted || snapshot.Status.Path == "" {
		return nil
	}
	return map[string]string{
		v1beta1.AnnotationPath:    snapshot.Status.Path,
		v1beta1.AnnotationTakenAt: cmp.Or(snapshot.Annotations[v1beta1.AnnotationTakenAt], timestamp(TakenAt(snapshot))),
	}
}

// Disposes reports whether deleting the snapshot may have files to delete, which is what its finalizer is for.
func Disposes(snapshot *v1beta1.FlinkStateSnapshot) bool {
	spec, state := snapshot.Spec, snapshot.Status.State
	if spec.Savepoint == nil || spec.JobReference == nil || state == v1beta1.SnapshotFailed || state == v1beta1.SnapshotAbandoned {
		return false
	}
	// The garbage collector deletes a snapshot with its owner, and whoever deleted that may not know of the files.
	byDefault := !registers(snapshot) && len(snapshot.OwnerReferences) == 0
	return ptr.Deref(spec.Savepoint.DisposeOnDelete, byDefault)
}

// registers reports whether the snapshot stands for files that it did not have Flink write.
func registers(snapshot *v1beta1.FlinkStateSnapshot) bool {
	savepoint := snapshot.Spec.Savepoint
	if savepoint != nil && savepoint.AlreadyExists {
		return true
	}
	return Location(snapshot) != "" && snapshot.Status.TriggerID == ""
}

// Location returns where a snapshot lies, or "".
func Location(snapshot *v1beta1.FlinkStateSnapshot) string {
	if savepoint := snapshot.Spec.Savepoint; savepoint != nil && savepoint.AlreadyExists {
		return savepoint.Path
	}
	return cmp.Or(snapshot.Status.Path, snapshot.RestoredPath())
}

// TakenAt goes by the annotation first, since a restore from a backup gives every object a new creation time.
func TakenAt(snapshot *v1beta1.FlinkStateSnapshot) time.Time {
	for _, text := range []string{snapshot.Annotations[v1beta1.AnnotationTakenAt], snapshot.Status.TriggerTimestamp} {
		if taken, err := time.Parse(time.RFC3339, text); err == nil {
			return taken
		}
	}
	return snapshot.CreationTimestamp.Time
}

func timestamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339Nano) }

func unfinished(snapshot *v1beta1.FlinkStateSnapshot) bool {
	state := snapshot.Status.State
	return state == "" || state == v1beta1.SnapshotTriggerPending || state == v1beta1.SnapshotInProgress
}

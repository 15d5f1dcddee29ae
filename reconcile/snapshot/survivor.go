package snapshot

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Final returns the snapshot that a deleted job leaves behind.
func Final(job *metav1.ObjectMeta, reference v1beta1.JobReference, survivor *lifecycle.Survivor, now time.Time) *v1beta1.FlinkStateSnapshot {
	annotations := map[string]string{v1beta1.AnnotationTakenAt: timestamp(now)}
	if survivor.Kind == lifecycle.UnknownPoint {
		annotations[v1beta1.AnnotationRestorePoint] = v1beta1.RestorePointUnknown
	}
	name := fmt.Sprintf("%s-final-%.8s", strings.TrimRight(fmt.Sprintf("%.230s", job.Name), ".-"), job.UID)
	return &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: name, Annotations: annotations},
		Spec: v1beta1.FlinkStateSnapshotSpec{
			JobReference: &reference,
			Savepoint:    &v1beta1.SavepointSpec{Path: flink.WithoutUserInfo(survivor.Path), AlreadyExists: true, DisposeOnDelete: new(false)},
		},
	}
}

// AsSurvivor returns what a snapshot tells a new resource of its job's name, or nil if it holds no state.
func AsSurvivor(snapshot *v1beta1.FlinkStateSnapshot) *lifecycle.Survivor {
	path := Location(snapshot)
	if path == "" || snapshot.DeletionTimestamp != nil {
		return nil
	}
	return &lifecycle.Survivor{Kind: survivorKind(snapshot), Path: flink.WithoutUserInfo(path)}
}

func survivorKind(snapshot *v1beta1.FlinkStateSnapshot) lifecycle.SurvivorKind {
	switch snapshot.Annotations[v1beta1.AnnotationRestorePoint] {
	case "":
		return lifecycle.LastPoint
	case v1beta1.RestorePointUnknown:
		return lifecycle.UnknownPoint
	default:
		return lifecycle.PassedPoint
	}
}

// Passed returns those of a job's snapshots that still count as its last restore point, although the job goes on
// completing checkpoints. They are to be annotated RestorePointPassed, in case the resource is ever lost.
func Passed(job *lifecycle.Resource, existing []*v1beta1.FlinkStateSnapshot) (passed []*v1beta1.FlinkStateSnapshot) {
	run := job.Run()
	if run == nil || run.End != nil || run.Checkpoints != v1beta1.CheckpointsCompleted {
		return nil
	}
	for _, snapshot := range existing {
		if survivor := AsSurvivor(snapshot); survivor != nil && survivor.Kind == lifecycle.LastPoint {
			passed = append(passed, snapshot)
		}
	}
	return passed
}

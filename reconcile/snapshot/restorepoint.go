package snapshot

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Snapshots outlive their job's resource. This file says what they tell a later resource of the same name.

// Final returns the snapshot in which a deleted job leaves its restore point.
func Final(job *workload.Workload, point *lifecycle.RestorePoint, now time.Time) *v1beta1.FlinkStateSnapshot {
	annotations := map[string]string{v1beta1.AnnotationTakenAt: timestamp(now)}
	if point.Kind == lifecycle.UnknownPoint {
		annotations[v1beta1.AnnotationRestorePoint] = v1beta1.RestorePointUnknown
	}
	return &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   job.Meta.Namespace,
			Name:        fmt.Sprintf("%s-final-%.8s", text.NamePrefix(job.Meta.Name, 230), job.Meta.UID),
			Annotations: annotations,
		},
		Spec: v1beta1.FlinkStateSnapshotSpec{
			JobReference: referenceTo(job),
			Savepoint: &v1beta1.SavepointSpec{
				Path:            flink.WithoutUserInfo(point.Path),
				AlreadyExists:   true,
				DisposeOnDelete: new(false),
			},
		},
	}
}

// RestorePointOf returns what a snapshot records about the state of its job, or nil if it records nothing.
func RestorePointOf(snapshot *v1beta1.FlinkStateSnapshot) *lifecycle.RestorePoint {
	path := PathOf(snapshot)
	if path == "" || snapshot.DeletionTimestamp != nil {
		return nil
	}
	point := &lifecycle.RestorePoint{Kind: lifecycle.PassedPoint, Path: flink.WithoutUserInfo(path)}
	switch snapshot.Annotations[v1beta1.AnnotationRestorePoint] {
	case "":
		point.Kind = lifecycle.LastPoint
	case v1beta1.RestorePointUnknown:
		point.Kind = lifecycle.UnknownPoint
	}
	return point
}

// Passed returns the snapshots that still count as the job's last restore point, although it has checkpointed past
// them. The caller annotates them RestorePointPassed, in case the resource is ever lost.
func Passed(job *workload.Workload, existing []*v1beta1.FlinkStateSnapshot) (passed []*v1beta1.FlinkStateSnapshot) {
	run := job.Run()
	if run == nil || run.End != nil || run.Checkpoints != v1beta1.CheckpointsCompleted {
		return nil
	}
	for _, snapshot := range existing {
		if point := RestorePointOf(snapshot); point != nil && point.Kind == lifecycle.LastPoint {
			passed = append(passed, snapshot)
		}
	}
	return passed
}

package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	snapshotInvalid       = define("snapshot-invalid", Error, "A snapshot asks for both a savepoint and a checkpoint, for neither, or lacks what its kind needs.")
	snapshotTargetMissing = define("snapshot-target-missing", Error, "`jobReference` names nothing in the namespace. A warning on a dry run and in `check`.")
	snapshotImpossible    = define("snapshot-impossible", Error, "The target has no job, or its Flink cannot take that kind of snapshot.")
)

const jobReferenceField = "spec.jobReference"

func checkSnapshot(r *review) {
	spec := r.snapshot.Spec
	if (spec.Savepoint == nil) == (spec.Checkpoint == nil) {
		r.report(snapshotInvalid, "spec", "a snapshot is either a savepoint or a checkpoint.", "Give exactly one of savepoint: {} and checkpoint: {}.")
	}
	if savepoint := spec.Savepoint; savepoint != nil {
		checkOneOf(r, "spec.savepoint.formatType", savepoint.FormatType, "CANONICAL NATIVE UNKNOWN")
		if savepoint.AlreadyExists {
			if strings.TrimSpace(savepoint.Path) == "" {
				r.report(snapshotInvalid, "spec.savepoint.path", "a savepoint that already exists needs its path.", "Set path to the savepoint's own directory.")
			}
			return
		}
		if savepoint.FormatType == v1beta1.FormatUnknown {
			r.report(snapshotInvalid, "spec.savepoint.formatType", "Flink cannot take a savepoint of format UNKNOWN.", "Use CANONICAL or NATIVE.")
		}
	}
	reference := spec.JobReference
	if reference == nil || reference.Kind == "" || reference.Name == "" {
		r.report(snapshotInvalid, jobReferenceField, "the snapshot names no job.", "Give jobReference a kind and a name.")
		return
	}
	checkOneOf(r, jobReferenceField+".kind", reference.Kind, v1beta1.KindDeployment+" "+v1beta1.KindSessionJob)
	// Once it is triggered, a snapshot may outlive its job, and a backup may bring it back before the job.
	if state := r.snapshot.Status.State; (state == "" || state == v1beta1.SnapshotTriggerPending) && r.snapshot.RestoredPath() == "" {
		checkSnapshotTarget(r, *reference)
	}
}

func checkSnapshotTarget(r *review, reference v1beta1.JobReference) {
	target, spec := r.Facts.Target, r.snapshot.Spec
	switch {
	case target.Exists == No:
		r.reportAbsent(snapshotTargetMissing, jobReferenceField+".name", reference.Kind, reference.Name)
	case target.Exists == Unknown || target.Cluster == nil || !SpecDecodes(target.Object):
	case target.Job == nil:
		r.report(snapshotImpossible, jobReferenceField, "FlinkDeployment "+quote(reference.Name)+" is a session cluster, which has no job of its own.",
			"Name one of its FlinkSessionJobs.")
	case spec.Checkpoint != nil && target.Cluster.Version.Before(flink.V1_17):
		r.report(snapshotImpossible, "spec.checkpoint", fmt.Sprintf("Flink %s cannot take a checkpoint on demand.", target.Cluster.Version),
			"Ask for a savepoint, or use Flink 1.17 or later.")
	case spec.Savepoint != nil && strings.TrimSpace(spec.Savepoint.Path) == "" && !target.Job.Config.Has(flink.KeySavepointDir) &&
		target.Job.Own.Err == nil && target.Cluster.Own.Err == nil:
		r.report(savepointDirMissing, "spec.savepoint.path", fmt.Sprintf("%s %s has no savepoint directory, and the snapshot names none.", reference.Kind, quote(reference.Name)),
			"Set path to a bucket or to a directory on a persistent volume.")
	}
}

// choosesPath reports whether a savepoint's path is its author's choice. The snapshots that an operator creates only
// repeat where a job keeps its state, and to refuse them would leave that job without any.
func choosesPath(r *review) bool {
	savepoint, job := r.snapshot.Spec.Savepoint, r.Facts.Target.Job
	return !savepoint.AlreadyExists && (job == nil || savepoint.Path != job.Config.Text(flink.KeySavepointDir))
}

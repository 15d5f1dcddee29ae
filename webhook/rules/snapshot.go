package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	snapshotInvalid = define("snapshot-invalid", Error,
		"A snapshot asks for both a savepoint and a checkpoint, for neither, or lacks what its kind needs.")
	snapshotTargetMissing = define("snapshot-target-missing", Error,
		"`jobReference` names nothing in the namespace. A warning on a dry run and in `check`.")
	snapshotImpossible = define("snapshot-impossible", Error,
		"The target has no job, or its Flink cannot take that kind of snapshot.")
)

const jobReferenceField = "spec.jobReference"

func checkSnapshot(v *validation) {
	spec := v.snapshot.Spec
	if (spec.Savepoint == nil) == (spec.Checkpoint == nil) {
		v.report(snapshotInvalid, "spec",
			"a snapshot is either a savepoint or a checkpoint.",
			"Give exactly one of savepoint: {} and checkpoint: {}.")
	}
	if savepoint := spec.Savepoint; savepoint != nil {
		checkOneOf(v, "spec.savepoint.formatType", savepoint.FormatType, "CANONICAL NATIVE UNKNOWN")
		if savepoint.AlreadyExists {
			if strings.TrimSpace(savepoint.Path) == "" {
				v.report(snapshotInvalid, "spec.savepoint.path",
					"a savepoint that already exists needs its path.",
					"Set path to the savepoint's own directory.")
			}
			return
		}
		if savepoint.FormatType == v1beta1.FormatUnknown {
			v.report(snapshotInvalid, "spec.savepoint.formatType",
				"Flink cannot take a savepoint of format UNKNOWN.",
				"Use CANONICAL or NATIVE.")
		}
	}
	reference := spec.JobReference
	if reference == nil || reference.Kind == "" || reference.Name == "" {
		v.report(snapshotInvalid, jobReferenceField, "the snapshot names no job.", "Give jobReference a kind and a name.")
		return
	}
	checkOneOf(v, jobReferenceField+".kind", reference.Kind, v1beta1.KindDeployment+" "+v1beta1.KindSessionJob)
	// Only a snapshot that is yet to be taken needs its job. Any other may outlive the job, or come back from a backup
	// before it.
	state := v.snapshot.Status.State
	isPending := state == "" || state == v1beta1.SnapshotTriggerPending
	if isPending && v.snapshot.RestoredPath() == "" {
		checkSnapshotTarget(v, *reference)
	}
}

func checkSnapshotTarget(v *validation, reference v1beta1.JobReference) {
	target := v.Facts.Target
	spec := v.snapshot.Spec
	switch {
	case target.Exists == No:
		v.reportAbsent(snapshotTargetMissing, jobReferenceField+".name", reference.Kind, reference.Name)
	case target.Exists == Unknown || target.Cluster == nil || !SpecDecodes(target.Object):
	case target.Job == nil:
		v.report(snapshotImpossible, jobReferenceField,
			"FlinkDeployment "+quote(reference.Name)+" is a session cluster, which has no job of its own.",
			"Name one of its FlinkSessionJobs.")
	case spec.Checkpoint != nil && target.Cluster.Version.Before(flink.V1_17):
		v.report(snapshotImpossible, "spec.checkpoint",
			fmt.Sprintf("Flink %s cannot take a checkpoint on demand.", target.Cluster.Version),
			"Ask for a savepoint, or use Flink 1.17 or later.")
	case target.Job.Own.Err != nil || target.Cluster.Own.Err != nil: // Its savepoint directory cannot be read.
	case spec.Savepoint != nil && strings.TrimSpace(spec.Savepoint.Path) == "" &&
		!target.Job.Config.Has(flink.KeySavepointDir):
		v.report(savepointDirMissing, "spec.savepoint.path",
			fmt.Sprintf("%s %s has no savepoint directory, and the snapshot names none.", reference.Kind, quote(reference.Name)),
			"Set path to a bucket or to a directory on a persistent volume.")
	case spec.Savepoint != nil && choosesPath(v):
		checkSavepointPath(v, target.Job.Config.Directory(spec.Savepoint.Path), &target.Cluster.JobManager)
	}
}

// checkSavepointPath only warns, since someone may mean to copy a small savepoint out of the pod.
func checkSavepointPath(v *validation, dir flink.Location, manager *flink.Role) {
	if dir.Path == "" || !dir.OnDisk() || manager.Unreadable {
		return
	}
	if place := nonDurablePlace(manager, mountOf(manager, dir)); place != "" {
		v.report(storageNotDurable.asWarning(), "spec.savepoint.path",
			"the savepoint would lie on "+place+", and be lost with the JobManager's pod.",
			"Set path to a bucket or to a directory on a persistent volume.")
	}
}

// choosesPath reports whether the author of a snapshot chose its path. The snapshots that an operator creates only
// repeat the job's savepoint directory. Refusing those would leave the job without any savepoints.
func choosesPath(v *validation) bool {
	savepoint := v.snapshot.Spec.Savepoint
	job := v.Facts.Target.Job
	return !savepoint.AlreadyExists && (job == nil || savepoint.Path != job.Config.Text(flink.KeySavepointDir))
}

package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The labels and annotations that Sluice reads or writes.
const (
	// LabelTargetSession names the session cluster of a FlinkSessionJob.
	LabelTargetSession = "target.session"
	// LabelCanary, when "true", marks a liveness dummy that is neither checked nor deployed.
	LabelCanary = "flink.apache.org/canary"

	// AnnotationOwner asks for an owner reference on create: "<kind>/<name>", or OwnerLauncher.
	AnnotationOwner = "sluice.dev/owner"
	// OwnerLauncher stands for the Job of the pod that sends the request, or else that pod.
	OwnerLauncher = "launcher"
	// AnnotationCascade, when "false", keeps a FlinkSessionJob from being deleted with its cluster.
	AnnotationCascade = "sluice.dev/cascade"
	// AnnotationCascadeFrom holds the UID of the cluster whose deletion deletes a FlinkSessionJob. It stands in for
	// the owner reference on jobs that Argo CD tracks, because Argo CD does not prune an owned object.
	AnnotationCascadeFrom = "sluice.dev/cascade-from"
	// AnnotationCascadeWitness, beside AnnotationCascadeFrom, names the ConfigMap that shows whether the cluster was
	// deleted with its dependents or orphaned them.
	AnnotationCascadeWitness = "sluice.dev/cascade-witness"

	// AnnotationPaused, when "true", stops all action on a resource. Its status goes on.
	AnnotationPaused = "sluice.dev/paused"
	// AnnotationForceDelete, when "true", ends every wait of a deletion.
	AnnotationForceDelete = "sluice.dev/force-delete"
	// AnnotationRecover says what a new resource does if state of an earlier one of its name survives.
	AnnotationRecover = "sluice.dev/recover"
	// RecoverResume starts from the earlier job's last restore point, if that is known.
	RecoverResume = "resume"
	// RecoverSnapshot does the same, or else starts from the newest snapshot, which the job has checkpointed past.
	RecoverSnapshot = "snapshot"
	// RecoverFresh starts as the spec says: from initialSavepointPath, or else empty.
	RecoverFresh = "fresh"
	// AnnotationConfirmStateLoss lets one edit make a stateful job stateless. It holds the generation that is edited.
	AnnotationConfirmStateLoss = "sluice.dev/confirm-state-loss"
	// AnnotationStateless, when "true", says that upgradeMode stateless is meant. Writing that over the same stored
	// default changes nothing, so with some clients it leaves no trace.
	AnnotationStateless = "sluice.dev/stateless"
	// AnnotationPath repeats the path of a completed snapshot, since a restore from a backup drops the status.
	AnnotationPath = "sluice.dev/path"
	// AnnotationTakenAt orders the snapshots of a job, in RFC 3339.
	AnnotationTakenAt = "sluice.dev/taken-at"
	// AnnotationRestorePoint marks a snapshot that is not its job's last restore point: RestorePointUnknown or
	// RestorePointPassed.
	AnnotationRestorePoint = "sluice.dev/restore-point"
	// RestorePointUnknown: the snapshot only records that a deleted job had state. Its path is where to look for it.
	RestorePointUnknown = "unknown"
	// RestorePointPassed: the job went on to complete checkpoints.
	RestorePointPassed = "passed"
	// LabelTakeover, when "true", lets Sluice adopt a resource that another operator has run.
	LabelTakeover = "sluice.dev/takeover"
	// AnnotationAcceptUnsupported, when "true", lets it do so although the resource uses something that Sluice lacks.
	AnnotationAcceptUnsupported = "sluice.dev/accept-unsupported"

	// AnnotationGeneration, on a JobManager Deployment and its pods, is the generation of the FlinkDeployment that
	// they were made from.
	AnnotationGeneration = "flinkdeployment.flink.apache.org/generation"
)

// IsCanary reports whether the object is a liveness dummy.
func IsCanary(object metav1.Object) bool {
	return object.GetLabels()[LabelCanary] == "true"
}

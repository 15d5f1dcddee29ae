package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The labels and annotations that Sluice reads or writes, each followed by its values. `make generate` copies their
// comments to the reference.
const (
	// AnnotationPaused stops all action on the resource while it is `true`. Sluice still updates the status.
	AnnotationPaused = "sluice.dev/paused"
	// AnnotationForceDelete ends every wait of a deletion if it is `true`.
	AnnotationForceDelete = "sluice.dev/force-delete"
	// AnnotationConfirmStateLoss lets one edit make a stateful job stateless. Its value must be the generation that is
	// being edited.
	AnnotationConfirmStateLoss = "sluice.dev/confirm-state-loss"
	// AnnotationStateless says, if it is `true`, that `upgradeMode: stateless` is meant and is not just a stored default.
	// It is for clients that leave no trace when they write the value that is already stored.
	AnnotationStateless = "sluice.dev/stateless"

	// AnnotationRecover says what a new resource does if an earlier one of the same name has left state.
	AnnotationRecover = "sluice.dev/recover"
	// RecoverResume starts the job from the earlier job's last restore point, if Sluice knows it.
	RecoverResume = "resume"
	// RecoverSnapshot does the same, or else starts it from the newest snapshot, which the job had checkpointed past.
	RecoverSnapshot = "snapshot"
	// RecoverFresh starts the job as the spec says: from `initialSavepointPath`, or else empty.
	RecoverFresh = "fresh"

	// AnnotationRemoveLeftovers has Sluice delete the files that earlier runs of the job have left, and that nothing
	// needs. Its value must be `status.sluice.leftovers.id`.
	AnnotationRemoveLeftovers = "sluice.dev/remove-leftovers"

	// AnnotationPromote lets the transition of a FlinkBlueGreenDeployment go on, if that waits for its promotion or for
	// the deletion delay. Its value must be the resource's generation.
	AnnotationPromote = "sluice.dev/promote"
	// AnnotationAbort aborts the transition of a FlinkBlueGreenDeployment. Its value must be the resource's generation.
	AnnotationAbort = "sluice.dev/abort"
	// LabelColour is set by Sluice on the children of a FlinkBlueGreenDeployment, to `BLUE` or `GREEN`.
	LabelColour = "flink/blue-green-deployment-type"
	// AnnotationTemplate is set by Sluice on such a child. It holds a digest of the template that the child was made from.
	AnnotationTemplate = "sluice.dev/template"
	// AnnotationAutoscaled is set by Sluice on such a child. It holds the parallelism that the autoscaler gave the other
	// colour, which counts for the child's first start.
	AnnotationAutoscaled = "sluice.dev/autoscaled"
	// AnnotationHandover is set by Sluice on such a child, and gives its part in a transition.
	AnnotationHandover = "sluice.dev/handover"
	// HandoverIncoming means that the child's cluster starts, and its job waits for an `initialSavepointPath`.
	HandoverIncoming = "incoming"
	// HandoverOutgoing means that the child is suspended with a savepoint, whatever its `upgradeMode`.
	HandoverOutgoing = "outgoing"
	// HandoverRetired means that the other colour has the job's state, so the child is deleted without keeping its own.
	HandoverRetired = "retired"

	// LabelTakeover lets Sluice adopt a resource that another operator has run, if it is `true`.
	LabelTakeover = "sluice.dev/takeover"
	// AnnotationAcceptUnsupported lets Sluice adopt a resource that uses a feature that Sluice lacks, if it is `true`.
	AnnotationAcceptUnsupported = "sluice.dev/accept-unsupported"
	// LabelCanary marks a dummy resource if it is `true`. Sluice neither checks nor deploys it.
	LabelCanary = "flink.apache.org/canary"

	// AnnotationOwner gives a new resource an owner. Its value is `<kind>/<name>` or `launcher`.
	AnnotationOwner = "sluice.dev/owner"
	// OwnerLauncher stands for the Job of the pod that sends the request, or else for that pod.
	OwnerLauncher = "launcher"
	// AnnotationCascade keeps a session job from being deleted with its cluster, if it is `false`.
	AnnotationCascade = "sluice.dev/cascade"
	// AnnotationCascadeFrom is set by Sluice on a session job that cannot have its cluster as an owner, such as one that
	// Argo CD tracks. It holds the UID of the cluster that the job is deleted with.
	AnnotationCascadeFrom = "sluice.dev/cascade-from"
	// AnnotationCascadeWitness is set by Sluice on such a job. It names the ConfigMap that shows whether the cluster was
	// deleted with `--cascade=orphan`.
	AnnotationCascadeWitness = "sluice.dev/cascade-witness"
	// LabelTargetSession is set by Sluice on a session job, and names its session cluster.
	LabelTargetSession = "target.session"

	// AnnotationPath is set by Sluice on a completed snapshot. It repeats the snapshot's path, since a restore from a
	// backup drops the status.
	AnnotationPath = "sluice.dev/path"
	// AnnotationTakenAt is set by Sluice on a snapshot. It says when that was taken, in RFC 3339.
	AnnotationTakenAt = "sluice.dev/taken-at"
	// AnnotationRestorePoint is set by Sluice on a snapshot that is not its job's last restore point.
	AnnotationRestorePoint = "sluice.dev/restore-point"
	// RestorePointUnknown means that the snapshot only records that a deleted job had state. Its path says where to look.
	RestorePointUnknown = "unknown"
	// RestorePointPassed means that the job has completed checkpoints since the snapshot.
	RestorePointPassed = "passed"

	// AnnotationGeneration is set on a JobManager Deployment and its pods. It holds the generation of the FlinkDeployment
	// that they were made from.
	AnnotationGeneration = "flinkdeployment.flink.apache.org/generation"
)

// IsCanary reports whether the object is a liveness dummy.
func IsCanary(object metav1.Object) bool {
	return object.GetLabels()[LabelCanary] == "true"
}

package lifecycle

import "github.com/sluice-operator/sluice/api/v1beta1"

// WithServedNonces returns the status of a job with these trigger nonces in its recorded spec. As for the Apache
// operator, that holds the last values for which a snapshot was asked.
func (r *Resource) WithServedNonces(savepoint, checkpoint *int64) *v1beta1.FlinkDeploymentStatus {
	next := *r.record
	next.Spec.Job = next.Spec.Job.DeepCopy()
	next.Spec.Job.SavepointTriggerNonce, next.Spec.Job.CheckpointTriggerNonce = savepoint, checkpoint
	status := r.Status.DeepCopy()
	recorded, text := &status.ReconciliationStatus, r.encode(next)
	if recorded.LastStableSpec == recorded.LastReconciledSpec {
		recorded.LastStableSpec = text
	}
	recorded.LastReconciledSpec = text
	status.Sluice.StatusChecksum = sealOf(&status.CommonStatus)
	return status
}

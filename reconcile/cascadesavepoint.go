package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

// The Apache operator cancels a deleted session job, and by default takes no savepoint. So the cascade first
// suspends such a job with a savepoint. Unlike that operator's key for a savepoint on deletion, this has a result
// that can be checked before anything is deleted.

// isStatefulUnderApache reports whether the Apache operator has deployed the job, and is to keep its state.
func (c cascade) isStatefulUnderApache(job *v1beta1.FlinkSessionJob) bool {
	if job.Spec.Job == nil || !job.Spec.Job.UpgradeMode.Stateful() || job.Status.ReconciliationStatus.LastReconciledSpec == "" {
		return false
	}
	return c.setup.GateOnly || workload.WrittenByOtherOperator(&job.Status)
}

// needsSavepoint reports whether deleting the job now would stop it without one. The cluster is nil if it is gone.
func (c cascade) needsSavepoint(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) bool {
	if !c.isStatefulUnderApache(job) {
		return false
	}
	// A job that was stopped with a savepoint is FINISHED. Only its status has the checkpoint of one that was cancelled.
	stopped := job.Status.JobStatus.State == v1beta1.StateFinished
	return !stopped && ptr.Deref(c.viewOf(job, cluster).Operator.SavepointOnDelete, true)
}

func (c cascade) viewOf(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) *flink.Job {
	var view *flink.Cluster
	if cluster != nil {
		view = flink.NewCluster(cluster.Namespace, cluster.Name, &cluster.Spec, c.setup.Defaults)
	}
	return flink.NewSessionJob(job.Namespace, job.Name, &job.Spec, view, c.setup.Defaults)
}

// askForSavepoint suspends the job, or says why it cannot. The job's next status brings the next attempt.
func (c cascade) askForSavepoint(ctx context.Context, job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) error {
	if cluster == nil {
		return nil // Its status may hold the only record of its last checkpoint.
	}
	explain := func(why string) {
		c.events.Eventf(cluster, job, corev1.EventTypeWarning, string(v1beta1.ReasonJobNotDeleted), "Delete",
			"The stateful job %s is not deleted with the cluster before it has a savepoint, and %s. To do without one, delete the job yourself.", job.Name, why)
	}
	switch {
	case job.Status.JobStatus.State != v1beta1.StateRunning:
		explain("it is not running")
	case job.Spec.Job.State == v1beta1.JobSuspended: // The Apache operator has yet to stop it.
	case !c.viewOf(job, cluster).Config.Has(flink.KeySavepointDir):
		explain("it has no savepoint directory")
	default:
		err := c.patchJob(ctx, job, func(job *v1beta1.FlinkSessionJob) {
			job.Spec.Job.State, job.Spec.Job.UpgradeMode = v1beta1.JobSuspended, v1beta1.UpgradeSavepoint
		})
		if ignoreStale(err) != nil {
			explain("it could not be suspended, for a cause that is in Sluice's log")
		}
		return err
	}
	return nil
}

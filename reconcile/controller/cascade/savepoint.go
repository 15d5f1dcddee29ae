package cascade

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/workload"
)

// The Apache operator cancels a deleted session job, and by default takes no savepoint. So the cascade first suspends
// such a job with a savepoint. That operator has a setting for a savepoint on deletion, but a suspension is better:
// its result can be checked before anything is deleted.

// isStatefulUnderApache reports whether the Apache operator has deployed the job, and is to keep its state.
func (r *reconciler) isStatefulUnderApache(job *v1beta1.FlinkSessionJob) bool {
	stateful := job.Spec.Job != nil && job.Spec.Job.UpgradeMode.Stateful()
	deployed := job.Status.ReconciliationStatus.LastReconciledSpec != ""
	return stateful && deployed && (r.GateOnly || workload.WrittenByOtherOperator(&job.Status))
}

// needsSavepoint reports whether deleting the job now would stop it without one. The cluster is nil if it is gone.
func (r *reconciler) needsSavepoint(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) bool {
	// A job that was stopped with a savepoint is FINISHED. One that was cancelled has a checkpoint that only its status
	// records, so it must not be deleted either.
	if !r.isStatefulUnderApache(job) || job.Status.JobStatus.State == v1beta1.StateFinished {
		return false
	}
	return ptr.Deref(r.resolve(job, cluster).Operator.SavepointOnDelete, true)
}

func (r *reconciler) resolve(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) *flink.Job {
	var resolved *flink.Cluster
	if cluster != nil {
		resolved = flink.NewCluster(cluster.Namespace, cluster.Name, &cluster.Spec, r.Defaults)
	}
	return flink.NewSessionJob(job.Namespace, job.Name, &job.Spec, resolved, r.Defaults)
}

// suspendWithSavepoint suspends the job, or says in an event why it cannot. The job's next status causes the next try.
func (r *reconciler) suspendWithSavepoint(
	ctx context.Context, job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment,
) error {
	warn := func(why string) {
		r.Events.Eventf(cluster, job, corev1.EventTypeWarning, string(v1beta1.ReasonJobNotDeleted), "Delete",
			"The stateful job %s is not deleted with the cluster before it has a savepoint, and %s. "+
				"To do without one, delete the job yourself.", job.Name, why)
	}
	switch {
	case cluster == nil:
		// The job stays, since its status may hold the only record of its last checkpoint.
	case job.Status.JobStatus.State != v1beta1.StateRunning:
		warn("it is not running")
	case job.Spec.Job.State == v1beta1.JobSuspended:
		// The Apache operator has yet to stop it.
	case !r.resolve(job, cluster).Config.Has(flink.KeySavepointDir):
		warn("it has no savepoint directory")
	default:
		err := kube.Patch(ctx, r.Client, job, func(job *v1beta1.FlinkSessionJob) {
			job.Spec.Job.State = v1beta1.JobSuspended
			job.Spec.Job.UpgradeMode = v1beta1.UpgradeSavepoint
		})
		if kube.IgnoreStale(err) != nil {
			warn("it could not be suspended, for a cause that is in Sluice's log")
		}
		return err
	}
	return nil
}

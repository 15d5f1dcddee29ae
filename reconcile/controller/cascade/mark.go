package cascade

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// The cascade mark is a pair of annotations that stands in for an owner reference. It is for jobs that the garbage
// collector must not delete by itself.
//
// `kubectl delete --cascade=orphan` must spare a marked job, but Kubernetes only removes owner references. So the
// cluster also owns a witness, an empty ConfigMap. An orphan deletion takes the owner reference off the witness, and
// any other deletion leaves it on or deletes the witness. The cluster's orphan finalizer would tell the same, but is
// gone within a second, while Sluice may be down.
//
// A job's second annotation says that the witness existed before the deletion began. Without it, the job is spared.

// witnessCheckInterval is how often a witness that someone deleted is put back. Gate-only mode may not watch ConfigMaps.
const witnessCheckInterval = time.Minute

func witnessName(cluster types.UID) string {
	return "sluice-cascade-" + string(cluster)
}

func hasWitness(job *v1beta1.FlinkSessionJob, cluster types.UID) bool {
	return job.Annotations[v1beta1.AnnotationCascadeWitness] == witnessName(cluster)
}

// needsMark reports whether a job should have the mark, and lacks all or part of it.
func (r *reconciler) needsMark(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) bool {
	if !kube.OwnedBy(job, cluster.UID) {
		return job.IsDeletedWith(cluster) && !hasWitness(job, cluster.UID)
	}
	// The garbage collector would delete an owned job at once. In full mode, a job that another operator runs is left as
	// it is until it is taken over.
	return optsOut(job) || isPaused(cluster) || isPaused(job) || r.GateOnly && r.isStatefulUnderApache(job)
}

// markJobs is for a cluster that is not being deleted.
func (r *reconciler) markJobs(
	ctx context.Context, cluster *v1beta1.FlinkDeployment, jobs []*v1beta1.FlinkSessionJob,
) (time.Duration, error) {
	anyMarked := slices.ContainsFunc(jobs, func(job *v1beta1.FlinkSessionJob) bool { return hasWitness(job, cluster.UID) })
	unmarked := slices.DeleteFunc(jobs, func(job *v1beta1.FlinkSessionJob) bool { return !r.needsMark(job, cluster) })
	if !anyMarked && len(unmarked) == 0 {
		return 0, nil
	}
	if err := r.ensureWitness(ctx, cluster); err != nil || len(unmarked) == 0 {
		return witnessCheckInterval, err
	}

	// A witness that was created after the deletion began cannot tell how that went.
	latest := kube.Metadata(kube.FlinkDeployment)
	err := r.Live.Get(ctx, client.ObjectKeyFromObject(cluster), latest)
	if err != nil || latest.UID != cluster.UID || latest.DeletionTimestamp != nil {
		return 0, client.IgnoreNotFound(err)
	}
	requeueAfter, err := forEachJob(unmarked, func(job *v1beta1.FlinkSessionJob) error {
		return kube.Patch(ctx, r.Client, job, func(job *v1beta1.FlinkSessionJob) {
			metav1.SetMetaDataAnnotation(&job.ObjectMeta, v1beta1.AnnotationCascadeFrom, string(cluster.UID))
			metav1.SetMetaDataAnnotation(&job.ObjectMeta, v1beta1.AnnotationCascadeWitness, witnessName(cluster.UID))
			removeOwner(job, cluster.UID)
		})
	})
	return lifecycle.Sooner(requeueAfter, witnessCheckInterval), err
}

// spare does to a marked job what an orphan deletion does to an owned one. The cluster then no longer expects the job
// to be deleted.
func (r *reconciler) spare(ctx context.Context, job *v1beta1.FlinkSessionJob, cluster types.UID) error {
	err := kube.Patch(ctx, r.Client, job, func(job *v1beta1.FlinkSessionJob) {
		job.Annotations[v1beta1.AnnotationCascade] = "false"
		delete(job.Annotations, v1beta1.AnnotationCascadeFrom)
		delete(job.Annotations, v1beta1.AnnotationCascadeWitness)
		removeOwner(job, cluster)
	})
	return logIfDone(ctx, err, "spared a job of a deleted cluster", job)
}

func removeOwner(job *v1beta1.FlinkSessionJob, cluster types.UID) {
	job.OwnerReferences = slices.DeleteFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.UID == cluster
	})
}

func (r *reconciler) getWitness(ctx context.Context, namespace string, cluster types.UID) (client.Object, error) {
	witness := kube.Metadata(kube.ConfigMap)
	return witness, r.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: witnessName(cluster)}, witness)
}

func (r *reconciler) ensureWitness(ctx context.Context, cluster *v1beta1.FlinkDeployment) error {
	_, err := r.getWitness(ctx, cluster.Namespace, cluster.UID)
	if !apierrors.IsNotFound(err) {
		return err
	}
	witness := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace,
		Name:      witnessName(cluster.UID),
		Labels: map[string]string{
			"app.kubernetes.io/managed-by": "sluice",
			"app.kubernetes.io/component":  "cascade-witness",
		},
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: v1beta1.GroupVersion.String(), Kind: v1beta1.KindDeployment, Name: cluster.Name, UID: cluster.UID},
		},
	}}
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, witness))
}

func (r *reconciler) wasOrphanDeletion(ctx context.Context, cluster Request) (bool, error) {
	witness, err := r.getWitness(ctx, cluster.Namespace, cluster.UID)
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return !kube.OwnedBy(witness, cluster.UID), nil
}

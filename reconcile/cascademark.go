package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// A witness is an empty ConfigMap that a session cluster owns. It tells how the cluster was deleted, which a marked
// job cannot: an orphan deletion takes its owner reference off, and any other leaves that on or deletes the witness.
// The orphan finalizer would tell too, but is gone within a second, while Sluice may be down.
//
// A job's annotation says that the witness existed before the deletion began. Without it, the job is spared.

// witnessCheckInterval is how often a witness that someone deleted is put back. Gate-only mode may not watch it.
const witnessCheckInterval = time.Minute

func witnessName(cluster types.UID) string { return "sluice-cascade-" + string(cluster) }

func hasWitness(job *v1beta1.FlinkSessionJob, cluster types.UID) bool {
	return job.Annotations[v1beta1.AnnotationCascadeWitness] == witnessName(cluster)
}

// awaitsMark reports whether a job lacks part of the mark. An owned job needs the mark in place of its reference if
// it must not go at once, or has opted out: the garbage collector would delete it, and wait for nothing.
func (c cascade) awaitsMark(job *v1beta1.FlinkSessionJob, cluster *v1beta1.FlinkDeployment) bool {
	if ownedBy(job, cluster.UID) {
		// In full mode, another operator's job is left as it is until it is taken over.
		return optsOut(job) || isPaused(cluster) || isPaused(job) || c.setup.GateOnly && c.isStatefulUnderApache(job)
	}
	return job.IsDeletedWith(cluster) && !hasWitness(job, cluster.UID)
}

// markJobs is for a cluster that is not being deleted.
func (c cascade) markJobs(ctx context.Context, cluster *v1beta1.FlinkDeployment, jobs []*v1beta1.FlinkSessionJob) (reconcile.Result, error) {
	var awaiting []*v1beta1.FlinkSessionJob
	anyMarked := false
	for _, job := range jobs {
		anyMarked = anyMarked || hasWitness(job, cluster.UID)
		if c.awaitsMark(job, cluster) {
			awaiting = append(awaiting, job)
		}
	}
	if !anyMarked && awaiting == nil {
		return reconcile.Result{}, nil
	}
	if err := c.ensureWitness(ctx, cluster); err != nil {
		return reconcile.Result{}, err
	}
	if awaiting == nil {
		return reconcile.Result{RequeueAfter: witnessCheckInterval}, nil
	}
	// A witness that came after the deletion began has missed it.
	latest := metadataOf(kindFlinkDeployment, metav1.ObjectMeta{})
	err := c.live.Get(ctx, client.ObjectKeyFromObject(cluster), latest)
	if err != nil || latest.UID != cluster.UID || latest.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	result, err := forEachJob(awaiting, func(job *v1beta1.FlinkSessionJob) error { return c.mark(ctx, job, cluster.UID) })
	if err == nil {
		result.RequeueAfter = cmp.Or(result.RequeueAfter, witnessCheckInterval)
	}
	return result, err
}

func (c cascade) mark(ctx context.Context, job *v1beta1.FlinkSessionJob, cluster types.UID) error {
	return c.patchJob(ctx, job, func(job *v1beta1.FlinkSessionJob) {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, v1beta1.AnnotationCascadeFrom, string(cluster))
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, v1beta1.AnnotationCascadeWitness, witnessName(cluster))
		removeOwner(job, cluster)
	})
}

func removeOwner(job *v1beta1.FlinkSessionJob, cluster types.UID) {
	job.OwnerReferences = slices.DeleteFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == cluster })
}

// spare does to a marked job what an orphan deletion does to an owned one, so that the cluster stops counting on
// the job's deletion.
func (c cascade) spare(ctx context.Context, job *v1beta1.FlinkSessionJob, cluster types.UID) error {
	err := c.patchJob(ctx, job, func(job *v1beta1.FlinkSessionJob) {
		job.Annotations[v1beta1.AnnotationCascade] = "false"
		delete(job.Annotations, v1beta1.AnnotationCascadeFrom)
		delete(job.Annotations, v1beta1.AnnotationCascadeWitness)
		removeOwner(job, cluster)
	})
	if err == nil {
		log.FromContext(ctx).Info("spared a job of a deleted cluster", "namespace", job.Namespace, "job", job.Name, "cluster", job.Spec.DeploymentName)
	}
	return err
}

func (c cascade) getWitness(ctx context.Context, namespace string, cluster types.UID) (*metav1.PartialObjectMetadata, error) {
	witness := metadataOf(kindConfigMap, metav1.ObjectMeta{})
	return witness, c.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: witnessName(cluster)}, witness)
}

func (c cascade) ensureWitness(ctx context.Context, cluster *v1beta1.FlinkDeployment) error {
	_, err := c.getWitness(ctx, cluster.Namespace, cluster.UID)
	if !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace,
		Name:      witnessName(cluster.UID),
		Labels:    map[string]string{"app.kubernetes.io/managed-by": "sluice", "app.kubernetes.io/component": "cascade-witness"},
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: v1beta1.GroupVersion.String(), Kind: v1beta1.KindDeployment, Name: cluster.Name, UID: cluster.UID},
		},
	}}))
}

func (c cascade) wasOrphaned(ctx context.Context, id clusterID) (bool, error) {
	witness, err := c.getWitness(ctx, id.Namespace, id.UID)
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return !ownedBy(witness, id.UID), nil
}

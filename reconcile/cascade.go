package reconcile

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// clusterID names one life of a cluster, so that its deletion never takes the jobs of a namesake.
type clusterID struct {
	types.NamespacedName
	UID types.UID
}

// cascade deletes the jobs of a session cluster that is being deleted. The garbage collector would wait for the
// cluster to go, and the cluster's finalizer waits for its jobs.
type cascade struct {
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
	events events.EventRecorder
	setup  rules.Installation
}

// AddCascade adds the one controller that gate-only mode runs too. It writes only while leads, which is nil without
// leader election, reports that this replica's lease still runs.
func AddCascade(mgr manager.Manager, setup rules.Installation, leads func() bool) error {
	api, err := fencedClient(mgr, leads)
	if err != nil {
		return err
	}
	c := cascade{client: api, live: mgr.GetAPIReader(), events: mgr.GetEventRecorder("sluice"), setup: setup}
	return builder.TypedControllerManagedBy[clusterID](mgr).Named("cascade").
		Watches(&v1beta1.FlinkDeployment{}, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, cluster client.Object) []clusterID {
			return []clusterID{{client.ObjectKeyFromObject(cluster), cluster.GetUID()}}
		})).
		Watches(&v1beta1.FlinkSessionJob{}, handler.TypedEnqueueRequestsFromMapFunc(c.clusterWithWork)).
		Complete(c)
}

// clusterWithWork returns the job's cluster if there is something to do for the job.
func (c cascade) clusterWithWork(ctx context.Context, object client.Object) []clusterID {
	var cluster v1beta1.FlinkDeployment
	job := object.(*v1beta1.FlinkSessionJob)
	key := clusterKey(job)
	if c.client.Get(ctx, key, &cluster, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	if cluster.DeletionTimestamp != nil || c.awaitsMark(job, &cluster) {
		return []clusterID{{key, cluster.UID}}
	}
	return nil
}

func clusterKey(job *v1beta1.FlinkSessionJob) types.NamespacedName {
	return types.NamespacedName{Namespace: job.Namespace, Name: job.Spec.DeploymentName}
}

func (c cascade) Reconcile(ctx context.Context, id clusterID) (reconcile.Result, error) {
	cluster := &v1beta1.FlinkDeployment{}
	if err := c.client.Get(ctx, id.NamespacedName, cluster, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	jobs, err := c.jobsThatGoWith(ctx, id)
	if err != nil || len(jobs) == 0 {
		return reconcile.Result{}, err
	}
	switch {
	case cluster.UID != id.UID:
		return c.deleteJobs(ctx, id, nil, jobs)
	case cluster.DeletionTimestamp == nil:
		return c.markJobs(ctx, cluster, jobs)
	case isPaused(cluster) && cluster.Annotations[v1beta1.AnnotationForceDelete] != "true":
		return reconcile.Result{}, nil
	case controllerutil.ContainsFinalizer(cluster, metav1.FinalizerOrphanDependents):
		return reconcile.Result{}, nil // The garbage collector is still taking the references off.
	default:
		return c.deleteJobs(ctx, id, cluster, jobs)
	}
}

// jobsThatGoWith returns objects of the cache, which the caller must not change.
func (c cascade) jobsThatGoWith(ctx context.Context, id clusterID) (jobs []*v1beta1.FlinkSessionJob, err error) {
	var all v1beta1.FlinkSessionJobList
	if err := c.client.List(ctx, &all, admission.OnCluster(id.NamespacedName), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range all.Items {
		job := &all.Items[i]
		if job.DeletionTimestamp == nil && job.IsDeletedWith(&metav1.ObjectMeta{UID: id.UID}) {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// deleteJobs is for a cluster that is being deleted, or is gone and nil.
func (c cascade) deleteJobs(ctx context.Context, id clusterID, cluster *v1beta1.FlinkDeployment, jobs []*v1beta1.FlinkSessionJob) (reconcile.Result, error) {
	orphaned, err := c.wasOrphaned(ctx, id)
	if err != nil {
		return reconcile.Result{}, err
	}
	return forEachJob(jobs, func(job *v1beta1.FlinkSessionJob) error {
		switch {
		case optsOut(job), !ownedBy(job, id.UID) && (orphaned || !hasWitness(job, id.UID)):
			return c.spare(ctx, job, id.UID)
		case isPaused(job):
			return nil
		case c.needsSavepoint(job, cluster):
			return c.askForSavepoint(ctx, job, cluster)
		default:
			return c.deleteJob(ctx, job)
		}
	})
}

func (c cascade) deleteJob(ctx context.Context, job *v1beta1.FlinkSessionJob) error {
	// The precondition spares a job that was orphaned since the cache saw it.
	err := c.client.Delete(ctx, job.DeepCopy(), client.Preconditions{UID: &job.UID, ResourceVersion: &job.ResourceVersion})
	if err == nil {
		log.FromContext(ctx).Info("deleted a job with its cluster", "namespace", job.Namespace, "job", job.Name, "cluster", job.Spec.DeploymentName)
	}
	return err
}

// patchJob fails with a conflict if the cache was behind.
func (c cascade) patchJob(ctx context.Context, job *v1beta1.FlinkSessionJob, change func(*v1beta1.FlinkSessionJob)) error {
	changed := job.DeepCopy()
	change(changed)
	return c.client.Patch(ctx, changed, client.MergeFromWithOptions(job, client.MergeFromWithOptimisticLock{}))
}

// forEachJob goes on after a failure, so that one job does not hold up the others.
func forEachJob(jobs []*v1beta1.FlinkSessionJob, write func(*v1beta1.FlinkSessionJob) error) (reconcile.Result, error) {
	var result reconcile.Result
	var failures []error
	for _, job := range jobs {
		err := client.IgnoreNotFound(write(job))
		if apierrors.IsConflict(err) {
			result.RequeueAfter = time.Second
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	if failures != nil {
		return reconcile.Result{}, errors.Join(failures...)
	}
	return result, nil
}

func optsOut(job *v1beta1.FlinkSessionJob) bool {
	return job.Annotations[v1beta1.AnnotationCascade] == "false"
}

func isPaused(object metav1.Object) bool {
	return object.GetAnnotations()[v1beta1.AnnotationPaused] == "true"
}

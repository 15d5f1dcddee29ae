package observe

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// readRelatedObjects reads what Kubernetes holds about a workload besides the objects of its cluster. Each part is
// read only if a decision could need it.
func (o *Observer) readRelatedObjects(
	ctx context.Context, scope *Scope, objects *ClusterObjects, live *lifecycle.LiveState,
) (err error) {
	state := cmp.Or(scope.Status.Sluice, &v1beta1.ReconcilerState{})
	// While nothing runs, even an edit that changes nothing is recorded in the status, so it must fit there.
	tooLarge := state.Run == nil && o.Validator.TooLarge(scope.Object)
	if (scope.Edited() || scope.Resumes() || tooLarge) && !scope.Deleting() && scope.DecodeError == "" {
		live.SpecErrors = o.specErrors(ctx, scope)
	}
	if scope.Kind != workload.SessionJob && fitsLabel(scope.Meta.Name) {
		objects.HAConfigMaps, err = listHAConfigMaps(ctx, o.Live, scope.Meta)
		if err != nil {
			return err
		}
		live.HA = parseHAData(scope.Meta.Name, objects.HAConfigMaps)
	}
	if scope.Kind == workload.SessionCluster && (state.Run == nil || state.Stop != nil || scope.Deleting()) {
		live.SessionJobs, err = o.sessionJobs(ctx, scope.Meta)
	}
	if state.Runs == 0 && scope.Stateful() {
		live.PreviousSnapshot, err = o.newestSnapshot(ctx, scope)
	}
	return err
}

// specErrors checks a spec as admission would have, with the last reconciled spec as the old object. The spec may
// have got in while the webhook was absent.
func (o *Observer) specErrors(ctx context.Context, scope *Scope) string {
	object := scope.Object.DeepCopyObject().(v1beta1.Object)
	// The rules for this annotation are about the user who sent the request, and there is none now.
	delete(object.GetAnnotations(), v1beta1.AnnotationOwner)
	if scope.LastReconciled == nil {
		return o.Validator.SpecErrors(ctx, nil, object)
	}
	old := object.DeepCopyObject().(v1beta1.Object)
	spec := scope.LastReconciled.Spec
	switch old := old.(type) {
	case *v1beta1.FlinkDeployment:
		old.Spec = *spec
	case *v1beta1.FlinkSessionJob:
		old.Spec = v1beta1.FlinkSessionJobSpec{CommonSpec: spec.CommonSpec, DeploymentName: scope.SessionClusterName}
	}
	return o.Validator.SpecErrors(ctx, old, object)
}

func (o *Observer) sessionJobs(
	ctx context.Context, cluster *metav1.ObjectMeta,
) (jobs []lifecycle.SessionJobState, err error) {
	list := &v1beta1.FlinkSessionJobList{}
	err = kube.ForEach(ctx, o.Live, cluster.Namespace, list, func(object *v1beta1.FlinkSessionJob) {
		if workload.SessionClusterName(object) != cluster.Name || v1beta1.IsCanary(object) {
			return
		}
		job := workload.FromSessionJob(object, nil, o.Defaults)
		run := job.Run()
		mayRun := mayHoldState(run) || job.ManagedByOtherOperator() && !job.Status.JobStatus.State.Terminal()
		jobs = append(jobs, lifecycle.SessionJobState{
			Name:               object.Name,
			JobID:              job.Status.JobStatus.JobID,
			Deleting:           job.Deleting() || object.IsDeletedWith(cluster),
			HoldsState:         mayRun && job.Stateful(),
			StartingOrStopping: run != nil && (run.Step == v1beta1.RunSubmitting || job.Status.Sluice.Stop != nil),
		})
	})
	return jobs, err
}

// newestSnapshot returns the restore point of the newest snapshot that names the workload, or nil.
func (o *Observer) newestSnapshot(ctx context.Context, scope *Scope) (newest *lifecycle.RestorePoint, err error) {
	var newestTime time.Time
	list := &v1beta1.FlinkStateSnapshotList{}
	err = kube.ForEach(ctx, o.Live, scope.ID.Namespace, list, func(object *v1beta1.FlinkStateSnapshot) {
		point := snapshot.RestorePointOf(object)
		if point == nil || SnapshotTarget(object) != scope.ID {
			return
		}
		if taken := snapshot.TakenAt(object); newest == nil || taken.After(newestTime) {
			newest = point
			newestTime = taken
		}
	})
	return newest, err
}

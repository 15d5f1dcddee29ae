package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// inspectSurroundings reads what Kubernetes holds about a resource besides its pods.
func (e *engine) inspectSurroundings(ctx context.Context, s *subject, seen *sight, details *lifecycle.LiveState) (err error) {
	ledger := cmp.Or(s.Status.Sluice, &v1beta1.ReconcilerState{})
	// An edit that changes nothing is recorded too, before a run and on suspension.
	unrecordable := ledger.Run == nil && rules.TooLarge(s.object)
	if (s.Edited() || s.Resumes() || unrecordable) && s.Meta.DeletionTimestamp == nil && s.DecodeError == "" {
		details.SpecErrors = e.refusal(ctx, s)
	}
	if s.Kind != workload.SessionJob && validation.IsValidLabelValue(s.Meta.Name) == nil {
		if seen.haConfigMaps, err = e.haConfigMaps(ctx, s.Meta); err != nil {
			return err
		}
		details.HA = readHAData(s.Meta.Name, seen.haConfigMaps)
	}
	if s.Kind == workload.SessionCluster && (ledger.Run == nil || ledger.Stop != nil || s.Meta.DeletionTimestamp != nil) {
		details.SessionJobs, err = e.dependents(ctx, s)
	}
	if ledger.Runs == 0 && s.Stateful() {
		details.PreviousSnapshot, err = e.newestSnapshot(ctx, s)
	}
	return err
}

// notRechecked are faults that the reconciler shows as a wait, since they may pass with no edit, and the one that
// the lifecycle checks against its own record.
var notRechecked = []string{"deployment-missing", "deployment-terminating", "state-loss-unconfirmed"}

// refusal checks a spec as admission would have, with the recorded one as the old object.
func (e *engine) refusal(ctx context.Context, s *subject) string {
	request := admission.Request{New: s.object.DeepCopyObject().(v1beta1.Object)}
	delete(request.New.GetAnnotations(), v1beta1.AnnotationOwner) // That was the requester's business.
	if s.LastReconciled != nil {
		request.Old = request.New.DeepCopyObject().(v1beta1.Object)
		switch old := request.Old.(type) {
		case *v1beta1.FlinkDeployment:
			old.Spec = *s.LastReconciled.Spec
		case *v1beta1.FlinkSessionJob:
			old.Spec = v1beta1.FlinkSessionJobSpec{CommonSpec: s.LastReconciled.Spec.CommonSpec, DeploymentName: workload.SessionClusterName(old)}
		}
	}
	var texts []string
	for _, finding := range rules.Errors(e.gatherer.Validate(ctx, request).Findings) {
		if !slices.Contains(notRechecked, finding.Rule) {
			texts = append(texts, finding.String())
		}
	}
	return strings.Join(texts, " ")
}

func (e *engine) dependents(ctx context.Context, cluster *subject) (dependents []lifecycle.SessionJobState, err error) {
	err = eachIn(ctx, e.live, cluster.Meta.Namespace, &v1beta1.FlinkSessionJobList{}, func(job *v1beta1.FlinkSessionJob) {
		if workload.SessionClusterName(job) != cluster.Meta.Name || v1beta1.IsCanary(job) {
			return
		}
		resource := workload.FromSessionJob(job, nil, e.gatherer.Installation.Defaults)
		run := resource.Run()
		mayRun := run != nil && (run.End == nil || !run.End.RestorePointResolved) || resource.ManagedByOtherOperator() && !job.Status.JobStatus.State.Terminal()
		dependents = append(dependents, lifecycle.SessionJobState{
			Name: job.Name, Deleting: job.DeletionTimestamp != nil || job.IsDeletedWith(cluster.Meta), HoldsState: mayRun && resource.Stateful(),
			JobID: job.Status.JobStatus.JobID, StartingOrStopping: run != nil && (run.Step == v1beta1.RunSubmitting || job.Status.Sluice.Stop != nil),
		})
	})
	return dependents, err
}

// newestSnapshot returns the newest snapshot that names the resource, or nil.
func (e *engine) newestSnapshot(ctx context.Context, s *subject) (newest *lifecycle.RestorePoint, err error) {
	var newestTime time.Time
	err = eachIn(ctx, e.live, s.id.Namespace, &v1beta1.FlinkStateSnapshotList{}, func(candidate *v1beta1.FlinkStateSnapshot) {
		reference, survivor := candidate.Spec.JobReference, snapshot.RestorePointOf(candidate)
		if reference == nil || *reference != *snapshot.ReferenceTo(s.Workload) || survivor == nil {
			return
		}
		if taken := snapshot.TakenAt(candidate); newest == nil || taken.After(newestTime) {
			newest, newestTime = survivor, taken
		}
	})
	return newest, err
}

// eachIn visits a namespace's objects a page at a time, so that memory does not grow with their number.
func eachIn[T runtime.Object](ctx context.Context, live client.Reader, namespace string, empty client.ObjectList, visit func(T)) error {
	const pageSize = 250
	for next, more := "", true; more; more = next != "" {
		page := empty.DeepCopyObject().(client.ObjectList)
		if err := live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		if err := meta.EachListItem(page, func(item runtime.Object) error { visit(item.(T)); return nil }); err != nil {
			return err
		}
		next = page.GetContinue()
	}
	return nil
}

package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

var kindCRD = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// snapshotSight is a snapshot and its target, which is nil if there is none. An inspection fills in the rest.
type snapshotSight struct {
	object *v1beta1.FlinkStateSnapshot
	target *subject

	cluster *sight
	live    *snapshot.LiveState
	ended   time.Time
	err     error
}

func (e *engine) startSnapshotInspection(id resourceID, work *errand, disposal rest.TriggerID) {
	e.start(id, work, lifecycle.ActionReadLive, 0, func(ctx context.Context) func() {
		ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
		defer cancel()
		found, err := e.loadSnapshot(ctx, e.live, id)
		if err == nil {
			err = e.inspectSnapshot(ctx, found, disposal)
		}
		if err != nil {
			found = &snapshotSight{err: err}
		}
		found.ended = e.now()
		return func() { work.snapshot.found = found }
	})
}

// inspectSnapshot reads the holders last: a point that stops being Flink's newest is by then in a status.
func (e *engine) inspectSnapshot(ctx context.Context, found *snapshotSight, disposal rest.TriggerID) (err error) {
	object, live := found.object, &snapshot.LiveState{}
	found.live = live
	if found.target == nil {
		return nil
	}
	if object.DeletionTimestamp != nil {
		live.DeletedWith, err = e.deletedWith(ctx, object)
		if err != nil || live.DeletedWith != "" {
			return err
		}
	}
	if found.cluster, err = lookAtPods(ctx, e.live, found.target); err != nil {
		return err
	}
	if live.JobManagerRuns = found.cluster.JobManagerInstanceID != ""; live.JobManagerRuns {
		if err := e.askAboutSnapshot(ctx, found, disposal); err != nil {
			live.ReadError = rest.Cause(err)
		}
	}
	if object.DeletionTimestamp == nil || object.Status.Path == "" {
		return nil
	}
	if live.Duplicate, err = e.twinOf(ctx, object); err != nil {
		return err
	}
	if live.UsedBy, err = holderOf(ctx, e.live, object.Status.Path, client.InNamespace(object.Namespace)); err != nil || live.UsedBy != "" {
		return err
	}
	// The name of a resource elsewhere is not this tenant's to see.
	elsewhere, err := holderOf(ctx, e.client, object.Status.Path)
	if elsewhere != "" {
		live.UsedBy = "another job"
	}
	return err
}

func (e *engine) askAboutSnapshot(ctx context.Context, found *snapshotSight, disposal rest.TriggerID) error {
	jobManager, live, status := e.flinkAt(found.cluster), found.live, found.object.Status
	jobs, err := jobManager.Jobs(ctx)
	if err != nil {
		return err
	}
	live.Job = found.target.jobIn(lifecycle.FlinkState{Jobs: jobs})
	job, trigger := rest.JobID(found.target.Status.JobStatus.JobID), rest.TriggerID(status.TriggerID)
	var result rest.OperationResult
	switch {
	case disposal != "":
		result, err = jobManager.DisposalResult(ctx, disposal)
	case status.State != v1beta1.SnapshotInProgress || job == "":
		return e.askForNewest(ctx, found)
	case found.object.Spec.Savepoint != nil:
		result, err = jobManager.SavepointResult(ctx, job, trigger)
	default:
		if result, err = jobManager.CheckpointResult(ctx, job, trigger); err == nil && result.Done && result.Failure == "" {
			result.Location, _ = jobManager.CheckpointPath(ctx, job, result.CheckpointID)
		}
	}
	if rest.Is(err, rest.NotFound) {
		return e.askForNewest(ctx, found)
	}
	if err == nil {
		live.Operation = &result
	}
	return err
}

func (e *engine) askForNewest(ctx context.Context, found *snapshotSight) error {
	if found.object.DeletionTimestamp == nil || found.live.Job == nil {
		return nil
	}
	checkpoints, err := e.flinkAt(found.cluster).Checkpoints(ctx, found.live.Job.ID)
	if checkpoints.Latest != nil {
		found.live.NewestRestorePoint = checkpoints.Latest.Path
	}
	return err
}

// deletedWith names the namespace or the CRD if its deletion is what deletes the snapshot, or returns "".
func (e *engine) deletedWith(ctx context.Context, object *v1beta1.FlinkStateSnapshot) (string, error) {
	for _, container := range []struct {
		kind schema.GroupVersionKind
		name string
	}{
		{corev1.SchemeGroupVersion.WithKind("Namespace"), object.Namespace},
		{kindCRD, "flinkstatesnapshots." + v1beta1.GroupVersion.Group},
	} {
		found := metadataOf(container.kind, metav1.ObjectMeta{})
		err := e.live.Get(ctx, client.ObjectKey{Name: container.name}, found)
		if client.IgnoreNotFound(err) != nil {
			return "", err
		}
		if found.DeletionTimestamp != nil {
			return "its " + container.kind.Kind, nil
		}
	}
	return "", nil
}

// twinOf names another snapshot of the same files that is to keep them, or returns "".
func (e *engine) twinOf(ctx context.Context, object *v1beta1.FlinkStateSnapshot) (string, error) {
	keepsFiles := func(other v1beta1.FlinkStateSnapshot) bool {
		return other.DeletionTimestamp == nil &&
			snapshot.SamePath(snapshot.PathOf(&other), object.Status.Path)
	}
	var here, everywhere v1beta1.FlinkStateSnapshotList
	if err := e.live.List(ctx, &here, client.InNamespace(object.Namespace)); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(here.Items, keepsFiles); i >= 0 {
		return "the snapshot " + here.Items[i].Name, nil
	}
	if err := e.client.List(ctx, &everywhere, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	if slices.ContainsFunc(everywhere.Items, func(other v1beta1.FlinkStateSnapshot) bool {
		return other.Namespace != object.Namespace && keepsFiles(other)
	}) {
		return "a snapshot in another namespace", nil
	}
	return "", nil
}

// holderOf names a resource whose restore point the savepoint is, or returns "".
func holderOf(ctx context.Context, reader client.Reader, savepoint string, options ...client.ListOption) (string, error) {
	var deployments v1beta1.FlinkDeploymentList
	var jobs v1beta1.FlinkSessionJobList
	options = append(options, client.UnsafeDisableDeepCopy)
	if err := errors.Join(reader.List(ctx, &deployments, options...), reader.List(ctx, &jobs, options...)); err != nil {
		return "", err
	}
	for _, deployment := range deployments.Items {
		if snapshot.NeedsSavepoint(&deployment.Spec.CommonSpec, &deployment.Status.CommonStatus, savepoint) {
			return fmt.Sprintf("%s %q", v1beta1.KindDeployment, deployment.Name), nil
		}
	}
	for _, job := range jobs.Items {
		if snapshot.NeedsSavepoint(&job.Spec.CommonSpec, &job.Status, savepoint) {
			return fmt.Sprintf("%s %q", v1beta1.KindSessionJob, job.Name), nil
		}
	}
	return "", nil
}

// startSnapshotAction sends a request to the target's own JobManager, and to no other.
func (e *engine) startSnapshotAction(id resourceID, seen snapshotSight, work *errand, action lifecycle.Action) {
	e.start(id, work, action, seen.object.Generation, func(ctx context.Context) func() {
		var disposal rest.TriggerID
		var err error
		if action == snapshot.ActionDispose {
			disposal, err = e.flinkAt(seen.cluster).DisposeSavepoint(ctx, seen.target.PathForFlink(seen.object.Status.Path))
		} else {
			err = e.triggerSnapshot(ctx, seen)
		}
		outcome := &snapshot.ActionResult{Action: action, TriggerID: seen.object.Status.TriggerID}
		if rest.Is(err, rest.Refused) {
			outcome.Rejection = rest.Cause(err)
		}
		return func() { work.snapshot.outcome, work.snapshot.disposal = outcome, disposal }
	})
}

func (e *engine) triggerSnapshot(ctx context.Context, seen snapshotSight) error {
	jobManager, job, trigger := e.flinkAt(seen.cluster), seen.live.Job.ID, rest.TriggerID(seen.object.Status.TriggerID)
	savepoint := seen.object.Spec.Savepoint
	if savepoint == nil {
		config, err := jobManager.CheckpointConfig(ctx, job)
		if err != nil {
			return err
		}
		checkpointType := rest.CheckpointFull
		if config.Changelog {
			checkpointType = rest.CheckpointConfigured
		}
		return jobManager.TriggerCheckpoint(ctx, job, trigger, checkpointType)
	}
	directory := cmp.Or(strings.TrimSpace(savepoint.Path), seen.target.Deployed().Config.Text(flink.KeySavepointDir))
	return jobManager.TriggerSavepoint(ctx, job, rest.SavepointRequest{Trigger: trigger, Directory: directory, Format: savepoint.FormatType})
}

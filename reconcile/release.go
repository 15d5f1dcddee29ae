package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
)

// snapshotTries is how often a passing error may keep a deletion waiting for its last snapshot.
const snapshotTries = 4

// release lets a deleted resource go.
func (e *engine) release(ctx context.Context, s *subject, survivor *lifecycle.RestorePoint) error {
	if survivor != nil {
		if err := e.leaveSnapshot(ctx, s, survivor); err != nil {
			return err
		}
	}
	if s.Kind != workload.SessionJob {
		keeper := metadataOf(kindConfigMap, metav1.ObjectMeta{Namespace: s.id.Namespace, Name: keeperName(s.Meta)})
		if err := e.client.Delete(ctx, keeper); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return ignoreStale(e.patchMetadata(ctx, s.object, func(object client.Object) { controllerutil.RemoveFinalizer(object, finalizers[s.id.kind]) }))
}

// leaveSnapshot records what is known of the job's state in a resource that outlives it. Cleanup does not depend on
// that: a namespace that is being deleted takes no new objects.
func (e *engine) leaveSnapshot(ctx context.Context, s *subject, survivor *lifecycle.RestorePoint) error {
	err := client.IgnoreAlreadyExists(e.client.Create(ctx, snapshot.Final(s.Workload, survivor, e.now())))
	if err == nil {
		return nil
	}
	setback := s.Status.Sluice.LastFailure
	if !apierrors.IsForbidden(err) && (setback == nil || setback.Count < snapshotTries) {
		return err
	}
	what := "the last restore point, "
	if survivor.Kind == lifecycle.UnknownPoint {
		what = "the job's checkpoints, "
	}
	path := artifact.Redact(survivor.Path)
	log.FromContext(ctx).Error(err, "the job's state is in no snapshot", "resource", s.id.String(), "path", path)
	e.events.Eventf(s.object, nil, corev1.EventTypeWarning, string(v1beta1.ReasonSnapshotNotLeft), "Delete", "No snapshot could be created for %s.", what+path)
	return nil
}

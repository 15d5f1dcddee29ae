package reconcile

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// snapshotTries is how often a passing error may keep a deletion waiting for its last snapshot.
const snapshotTries = 4

// release lets a deleted resource go.
func (e *engine) release(ctx context.Context, s *subject, lastPoint string) error {
	if lastPoint != "" {
		if err := e.leaveSnapshot(ctx, s, lastPoint); err != nil {
			return err
		}
	}
	if s.Kind != lifecycle.SessionJob {
		keeper := metadataOf(kindConfigMap, metav1.ObjectMeta{Namespace: s.id.Namespace, Name: keeperName(s.Meta)})
		if err := e.client.Delete(ctx, keeper); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return ignoreStale(e.patchMetadata(ctx, s.object, func(object client.Object) { controllerutil.RemoveFinalizer(object, finalizers[s.id.kind]) }))
}

// leaveSnapshot registers the job's last restore point in a resource that outlives it. Cleanup does not depend on
// that: a namespace that is being deleted takes no new objects.
func (e *engine) leaveSnapshot(ctx context.Context, s *subject, path string) error {
	snapshot := &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.id.Namespace, Name: fmt.Sprintf("%s-final-%.8s", strings.TrimRight(fmt.Sprintf("%.230s", s.id.Name), ".-"), s.Meta.UID),
			Annotations: map[string]string{v1beta1.AnnotationTakenAt: e.now().UTC().Format(time.RFC3339Nano)},
		},
		Spec: v1beta1.FlinkStateSnapshotSpec{
			JobReference: ptr.To(s.reference()),
			Savepoint:    &v1beta1.SavepointSpec{Path: flink.WithoutUserInfo(path), AlreadyExists: true, DisposeOnDelete: ptr.To(false)},
		},
	}
	err := client.IgnoreAlreadyExists(e.client.Create(ctx, snapshot))
	if setback := s.Status.Sluice.Setback; err != nil && !apierrors.IsForbidden(err) && (setback == nil || setback.Count < snapshotTries) {
		return err
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "the last restore point is in no snapshot", "resource", s.id.String(), "path", artifact.Redact(path))
		e.events.Eventf(s.object, nil, corev1.EventTypeWarning, "SnapshotNotLeft", "Delete", "No snapshot could be created for the last restore point, %s.", artifact.Redact(path))
	}
	return nil
}

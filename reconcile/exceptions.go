package reconcile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/reference"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/reconcile/exception"
)

// exceptionRecorder writes the events of a job's failures. client-go's recorder cannot: it takes all events of one
// reason for repetitions of the first, and knows nothing of those that an earlier leader has recorded.
type exceptionRecorder struct {
	client client.Client
	live   client.Reader
}

func (r exceptionRecorder) recordInBackground(job v1beta1.Object, events []exception.Event) {
	panics.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), eventTimeout)
		defer cancel()
		mayPass := func(err error) bool { return !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) }
		for _, event := range events {
			if err := retry.OnError(retry.DefaultBackoff, mayPass, func() error { return r.record(ctx, job, event) }); err != nil {
				log.Log.Error(err, "a job's exception is in no event", "namespace", job.GetNamespace(), "name", job.GetName())
			}
		}
	})
}

// record is safe to repeat: the event's name follows from its message, and it holds the time of the last failure that
// it has counted.
func (r exceptionRecorder) record(ctx context.Context, job v1beta1.Object, event exception.Event) error {
	object, err := reference.GetReference(r.client.Scheme(), job)
	if err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(string(job.GetUID()) + event.Message))
	prefix := text.NamePrefix(object.Name, 200) // A session job's name may leave no room.
	name := client.ObjectKey{Namespace: object.Namespace, Name: fmt.Sprintf("%s.%.8x", prefix, digest)}
	stored := &corev1.Event{}
	err = r.live.Get(ctx, name, stored)
	if apierrors.IsNotFound(err) {
		return r.client.Create(ctx, &corev1.Event{
			ObjectMeta:          metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, Annotations: event.Annotations},
			InvolvedObject:      *object,
			Type:                corev1.EventTypeWarning,
			Reason:              string(v1beta1.ReasonJobException),
			Message:             event.Message,
			Source:              corev1.EventSource{Component: reportingController},
			ReportingController: reportingController,
			FirstTimestamp:      metav1.NewTime(event.Times[len(event.Times)-1]),
			LastTimestamp:       metav1.NewTime(event.Times[0]),
			Count:               int32(len(event.Times)),
		})
	}
	if err != nil {
		return err
	}
	counted, _ := time.Parse(time.RFC3339, stored.Annotations[exception.AnnotationTime])
	uncounted := slices.DeleteFunc(slices.Clone(event.Times), func(at time.Time) bool { return !at.After(counted) })
	if len(uncounted) == 0 {
		return nil
	}
	return kube.Patch(ctx, r.client, stored, func(stored *corev1.Event) {
		stored.Annotations = event.Annotations
		stored.LastTimestamp = metav1.NewTime(uncounted[0])
		stored.Count += int32(len(uncounted))
	})
}

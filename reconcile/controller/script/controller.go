// Package script is the controller that follows the ConfigMap of a SQL job. It copies a changed script into
// spec.job.sql.loadedScript. From there on it is like any other edit of the resource.
//
// It polls, because a watch would have to hold every ConfigMap of a namespace.
package script

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/reconcile/controller"
)

const (
	pollInterval  = 30 * time.Second
	maxCauseBytes = 800
)

type reconciler struct {
	controller.Shared
	kind string
	// reported holds the cause in each resource's last event, so that a lasting one is not written at each poll.
	reported sync.Map
}

// New returns the controller for a kind that has a job or a template.
func New(shared controller.Shared, kind string) controller.Controller[controller.Request] {
	r := &reconciler{Shared: shared, kind: kind}
	return controller.Controller[controller.Request]{
		Name:      strings.ToLower(kind) + "-script",
		Kind:      kind,
		Watches:   []controller.Watch[controller.Request]{{Object: v1beta1.New(kind), Requests: itselfIfItFollows}},
		Reconcile: r.Reconcile,
		Drop:      r.drop,
	}
}

func itselfIfItFollows(ctx context.Context, object client.Object) []controller.Request {
	if resource, isResource := object.(v1beta1.Object); isResource && followsConfigMap(resource) {
		return controller.Itself(ctx, object)
	}
	return nil
}

// followsConfigMap is false for a blue/green child, which gets a new script from its parent. It is false for a canary
// too, since admission has not checked who may read that ConfigMap.
func followsConfigMap(object v1beta1.Object) bool {
	if v1beta1.SQLOf(object).Reference() == nil || object.GetDeletionTimestamp() != nil || v1beta1.IsCanary(object) {
		return false
	}
	isPaused := object.GetAnnotations()[v1beta1.AnnotationPaused] == "true"
	return v1beta1.ParentOf(object) == nil && !isPaused && object.Undecodable() == nil
}

func (r *reconciler) drop(name types.NamespacedName) bool {
	r.reported.Delete(name)
	return true
}

// Reconcile brings a resource's copy of its script up to date.
func (r *reconciler) Reconcile(ctx context.Context, request controller.Request) (time.Duration, error) {
	object := v1beta1.New(r.kind)
	err := r.Client.Get(ctx, request.NamespacedName, object)
	if err != nil || !followsConfigMap(object) {
		r.drop(request.NamespacedName)
		return 0, client.IgnoreNotFound(err)
	}
	err = r.load(ctx, object)
	switch {
	case err == nil:
		r.drop(request.NamespacedName)
	case apierrors.IsConflict(err):
		return controller.CacheLag, nil
	default:
		cause := text.Truncate(text.CollapseSpace(err.Error()), maxCauseBytes)
		if last, _ := r.reported.Swap(request.NamespacedName, cause); last != cause {
			r.Status.Warn(ctx, object, *conditions.Explain(v1beta1.ReasonScriptNotLoaded,
				"The script is not loaded from its ConfigMap, and the job stays as it is: %s", cause))
		}
	}
	return pollInterval, nil
}

func (r *reconciler) load(ctx context.Context, object v1beta1.Object) error {
	sql := v1beta1.SQLOf(object)
	reference := sql.ConfigMapKeyRef
	var configMap corev1.ConfigMap
	name := client.ObjectKey{Namespace: object.GetNamespace(), Name: reference.Name}
	if err := r.Live.Get(ctx, name, &configMap); err != nil {
		return err
	}
	script := configMap.Data[reference.Key]
	if script == "" {
		return fmt.Errorf("the ConfigMap %q has no text under the key %q", reference.Name, reference.Key)
	}
	if script == sql.LoadedScript {
		return nil
	}
	return kube.Patch(ctx, r.Client, object, func(edited v1beta1.Object) { v1beta1.SQLOf(edited).LoadedScript = script })
}

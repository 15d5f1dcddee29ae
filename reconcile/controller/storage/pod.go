package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/snapshot"
	"github.com/sluice-operator/sluice/reconcile/storage"
)

// The annotations of a toolbox pod. The cache drops a pod's spec, so the name of its ConfigMap stands here too.
const (
	annotationTask      = "sluice.dev/toolbox-task"
	annotationConfigMap = "sluice.dev/toolbox-config"
)

const (
	// maxPodsPerCluster bounds the pods that the jobs of one session cluster start at a time.
	maxPodsPerCluster = 4
	// longestRefusalRetry is shorter than longestRetry, because a pod that is refused costs nothing.
	longestRefusalRetry = 20 * time.Second
	// busyWait is how long a task stands back if too many others run. A lookup is also woken when one of those ends.
	busyWait = 20 * time.Second
)

func podName(scope *observe.Scope) string {
	name := strings.TrimRight(fmt.Sprintf("%.40s", scope.ID.Name), ".-")
	return fmt.Sprintf("%s-%s-%.8s", name, render.ToolboxComponent, scope.Meta.UID)
}

// getPod returns nil if the resource has no toolbox pod of its own.
func (r *reconciler) getPod(ctx context.Context, scope *observe.Scope) (*corev1.Pod, error) {
	var pod corev1.Pod
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: scope.ID.Namespace, Name: podName(scope)}, &pod)
	if err != nil || !kube.OwnedBy(&pod, scope.Meta.UID) {
		return nil, client.IgnoreNotFound(err)
	}
	return &pod, nil
}

func (r *reconciler) startPod(
	ctx context.Context, scope *observe.Scope, due *storage.Task, m *memory,
) (time.Duration, error) {
	if wait := m.notBefore.Sub(r.Now()); wait > 0 {
		return wait, nil
	}
	if !due.IsLookup() && !r.backgroundPods.AllowN(r.Now(), 1) {
		return busyWait, nil
	}
	if busy, err := r.clusterIsBusy(ctx, scope, due); busy || err != nil {
		if due.IsLookup() {
			r.waiting.add(client.ObjectKey{Namespace: scope.ID.Namespace, Name: due.Cluster.Name}, scope.ID.Name)
		}
		return busyWait, err
	}

	// Each pod gets a ConfigMap of another name, so that it cannot mount the request of the pod before it.
	configMapName := fmt.Sprintf("%s-%.6s", podName(scope), r.RandomID())
	pod := render.ToolboxPod(due.Cluster, configMapName, due.Request)
	pod.Name = podName(scope)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationTask, due.ID)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationConfigMap, configMapName)
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1beta1.GroupVersion.String(),
		Kind:       r.kind,
		Name:       scope.ID.Name,
		UID:        scope.Meta.UID,
		Controller: new(true),
	}}
	switch err := r.Client.Create(ctx, pod); {
	case err == nil:
		return r.awaitPod(ctx, scope, due, pod)
	case apierrors.IsAlreadyExists(err) && m.tries == 0:
		m.retryLater(r.Now(), longestRefusalRetry) // Most likely the cache has yet to show the pod.
		return firstRetry, nil
	default:
		m.retryLater(r.Now(), longestRefusalRetry)
		cause := conditions.Explain(v1beta1.ReasonPodBlocked, "The toolbox pod cannot be created: %v", err)
		return m.notBefore.Sub(r.Now()), r.record(ctx, scope, storage.RecordFailure(scope.Workload, due, cause))
	}
}

func (r *reconciler) clusterIsBusy(ctx context.Context, scope *observe.Scope, due *storage.Task) (bool, error) {
	if scope.Kind != workload.SessionJob {
		return false, nil
	}
	var pods corev1.PodList
	ofCluster := client.MatchingLabels{flink.LabelApp: due.Cluster.Name, flink.LabelComponent: render.ToolboxComponent}
	err := r.Client.List(ctx, &pods, client.InNamespace(scope.ID.Namespace), ofCluster, client.UnsafeDisableDeepCopy)
	return len(pods.Items) >= maxPodsPerCluster, err
}

// ensureConfigMap creates the ConfigMap after its pod, so that the pod can own it. It returns why that was refused.
func (r *reconciler) ensureConfigMap(
	ctx context.Context, scope *observe.Scope, due *storage.Task, pod *corev1.Pod,
) (*conditions.Explanation, error) {
	name := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Annotations[annotationConfigMap]}
	if err := r.Client.Get(ctx, name, kube.Metadata(kube.ConfigMap)); !apierrors.IsNotFound(err) {
		return nil, err
	}
	if !due.IsLookup() {
		if err := r.addKept(ctx, scope, due); err != nil {
			return nil, err
		}
	}
	configMap := render.ToolboxConfigMap(due.Cluster, name.Name, due.Request)
	configMap.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	if err := client.IgnoreAlreadyExists(r.Client.Create(ctx, configMap)); err != nil {
		return conditions.Explain(v1beta1.ReasonPodBlocked, "The toolbox's ConfigMap cannot be created: %v", err), nil
	}
	return nil, nil
}

// addKept tells the toolbox which checkpoints the resources of the namespace need. A removal rests on no cache.
func (r *reconciler) addKept(ctx context.Context, scope *observe.Scope, due *storage.Task) error {
	var (
		reader      client.Reader = r.Client
		deployments v1beta1.FlinkDeploymentList
		jobs        v1beta1.FlinkSessionJobList
		snapshots   v1beta1.FlinkStateSnapshotList
	)
	if due.Request.Command == toolbox.Remove {
		reader = r.Live
		latest, err := r.Observer.LoadScope(ctx, r.Live, scope.ID)
		if err != nil {
			return err
		}
		if stillDue := storage.NextTask(latest.Workload); stillDue == nil || stillDue.ID != due.ID {
			return errors.New("the resource has changed since its leftovers were to be removed")
		}
	}
	for _, list := range []client.ObjectList{&deployments, &jobs, &snapshots} {
		if err := reader.List(ctx, list, client.InNamespace(scope.ID.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
	}
	for i := range snapshots.Items {
		due.KeepPath(snapshot.PathOf(&snapshots.Items[i]))
	}
	// Resolving every job of a large namespace is too costly for a report.
	counts := func(name string) bool { return due.Request.Command == toolbox.Remove || name == scope.ID.Name }
	for i := range deployments.Items {
		if deployment := &deployments.Items[i]; counts(deployment.Name) {
			due.KeepStateOf(workload.FromDeployment(deployment, r.Defaults))
		}
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; counts(job.Name) {
			due.KeepStateOf(workload.FromSessionJob(job, nil, r.Defaults))
		}
	}
	return nil
}

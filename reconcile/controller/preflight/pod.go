package preflight

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/preflight"
)

// annotationPreflight holds the ID of the preflight that a pod belongs to.
const annotationPreflight = "sluice.dev/preflight-id"

// podSet holds the pods that exist.
type podSet map[preflight.Pod]*corev1.Pod

func podName(cluster *metav1.ObjectMeta, which preflight.Pod) string {
	return controller.ToolboxPodName(cluster, "preflight", which.String())
}

func (r reconciler) getPods(ctx context.Context, scope *observe.Scope) (podSet, error) {
	pods := podSet{}
	for _, which := range preflight.Pods {
		pod := &corev1.Pod{}
		err := r.Client.Get(ctx, client.ObjectKey{Namespace: scope.ID.Namespace, Name: podName(scope.Meta, which)}, pod)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if kube.OwnedBy(pod, scope.Meta.UID) {
			pods[which] = pod
		}
	}
	return pods, nil
}

// createPod returns the state of the new pod, or of one that was refused.
func (r reconciler) createPod(ctx context.Context, scope *observe.Scope, which preflight.Pod) (preflight.PodState, error) {
	request, err := r.request(ctx, scope, which)
	if err != nil {
		return preflight.PodState{}, err
	}
	pod := r.NewToolboxPod(scope.Meta, podName(scope.Meta, which), func(configMap string) *corev1.Pod {
		return render.PreflightPod(which.Cluster(scope.Workload), which.Role, configMap, request)
	})
	pod.Annotations[annotationPreflight] = scope.Status.Sluice.Preflight.ID

	switch err := r.Client.Create(ctx, pod); {
	case err == nil:
		return r.observePod(ctx, scope, which, pod), nil
	case apierrors.IsAlreadyExists(err), r.existsUnseen(ctx, pod):
		return preflight.PodState{Stage: v1beta1.StageCreate, Changed: r.Now()}, nil
	default:
		return observe.RefusedPreflightPod(err), nil
	}
}

// existsUnseen reports whether the cache lags behind a pod. A quota counts that pod, and refuses the request to create
// it again before the API server finds that it exists.
func (r reconciler) existsUnseen(ctx context.Context, pod *corev1.Pod) bool {
	return r.Live.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{}) == nil
}

// observePod also gives a pod that has not started its ConfigMap.
func (r reconciler) observePod(
	ctx context.Context, scope *observe.Scope, which preflight.Pod, pod *corev1.Pod,
) preflight.PodState {
	state := r.Observer.PreflightPod(ctx, pod)
	hasNotStarted := state.Stage == v1beta1.StageSchedule || state.Stage == v1beta1.StageMount
	if !hasNotStarted || state.Phase != preflight.PodWorking {
		return state
	}
	created, err := r.ensureConfigMap(ctx, scope, which, pod)
	if err != nil {
		refused := observe.RefusedPreflightPod(err)
		refused.Changed = state.Changed
		return refused
	}
	// If Sluice was down in between, the pod has waited for it, which does not count toward the pod's deadline.
	if created.After(state.Changed) {
		state.Changed = created
	}
	return state
}

// ensureConfigMap returns when the ConfigMap was created.
func (r reconciler) ensureConfigMap(
	ctx context.Context, scope *observe.Scope, which preflight.Pod, pod *corev1.Pod,
) (time.Time, error) {
	// A quota would refuse a second request for the ConfigMap, so the cache alone must not say that it is absent.
	for _, reader := range []client.Reader{r.Client, r.Live} {
		stored := kube.Metadata(kube.ConfigMap)
		if err := reader.Get(ctx, controller.ToolboxConfigMapKey(pod), stored); !apierrors.IsNotFound(err) {
			return stored.CreationTimestamp.Time, err
		}
	}
	request, err := r.request(ctx, scope, which)
	if err != nil {
		return time.Time{}, err
	}
	return r.Now(), r.CreateToolboxConfigMap(ctx, pod, which.Cluster(scope.Workload), request)
}

func (r reconciler) request(ctx context.Context, scope *observe.Scope, which preflight.Pod) (*toolbox.Request, error) {
	if scope.Kind != workload.SessionCluster {
		return preflight.Request(scope.Workload, which, nil), nil
	}
	objects, err := kube.SessionJobsOn(ctx, r.Client, scope.ID.NamespacedName)
	slices.SortFunc(objects, func(a, b *v1beta1.FlinkSessionJob) int { return strings.Compare(a.Name, b.Name) })
	var jobs []*workload.Workload
	for _, object := range objects {
		jobs = append(jobs, workload.FromSessionJob(object, scope.Deployed().Cluster, r.Defaults))
	}
	return preflight.Request(scope.Workload, which, jobs), err
}

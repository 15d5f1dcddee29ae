package reconcile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// flinkObjects selects what Flink or Sluice has made for any cluster.
var flinkObjects = func() labels.Selector {
	ofFlink, _ := labels.NewRequirement(flink.LabelType, selection.In, []string{flink.LabelTypeNative, flink.LabelTypeStandalone})
	return labels.NewSelector().Add(*ofFlink)
}()

// ofCluster selects the objects that carry a cluster's labels, which does not yet make them its own.
func ofCluster(cluster *metav1.ObjectMeta) client.ListOption {
	app, _ := labels.SelectorFromValidatedSet(labels.Set{flink.LabelApp: cluster.Name}).Requirements()
	return &client.ListOptions{Namespace: cluster.Namespace, LabelSelector: flinkObjects.Add(app...)}
}

// sight is a cluster's objects at one moment.
type sight struct {
	lifecycle.ClusterState
	// jobManager is nil unless the resource has such a Deployment of its own.
	jobManager *appsv1.Deployment
	// managers and workers are the pods of the two roles, oldest first.
	managers, workers []*corev1.Pod
	// address is the host and port of the oldest JobManager that runs.
	address string
	// children are the other objects with the cluster's labels. They are not read for a session job.
	children []child
	// haConfigMaps are read by an inspection only.
	haConfigMaps []corev1.ConfigMap
}

// look reads the objects of the subject's cluster.
func (e *engine) look(ctx context.Context, reader client.Reader, s *subject) (*sight, error) {
	seen, err := lookAtPods(ctx, reader, s)
	if err != nil || s.Kind == workload.SessionJob || seen.Deployment == lifecycle.DeploymentNameConflict {
		return seen, err
	}
	if seen.children, err = listChildren(ctx, reader, s.Meta); err != nil {
		return nil, err
	}
	seen.HasObjects = seen.HasObjects || slices.ContainsFunc(seen.children, func(c child) bool { return c.goesWithRun(s.Meta) })
	if run := s.Run(); seen.HasDeployment() && run != nil && run.ID == seen.RunID {
		seen.Drifted = len(seen.drift(s, e.blueprint(s))) > 0
	}
	return seen, nil
}

func lookAtPods(ctx context.Context, reader client.Reader, s *subject) (*sight, error) {
	seen := &sight{}
	if s.cluster == nil || len(validation.IsValidLabelValue(s.cluster.Meta.Name)) > 0 {
		return seen, nil
	}
	var deployment appsv1.Deployment
	switch err := reader.Get(ctx, s.clusterKey(), &deployment, client.UnsafeDisableDeepCopy); {
	case client.IgnoreNotFound(err) != nil:
		return nil, err
	case err == nil && !ownsJobManager(s.cluster, &deployment):
		seen.Deployment = lifecycle.DeploymentNameConflict
		return seen, nil
	case err == nil:
		seen.jobManager, seen.RunID = &deployment, deployment.Annotations[render.AnnotationDeployID]
		seen.Deployment = stateOf(&deployment)
	}
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, ofCluster(s.cluster.Meta), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	for i := range pods.Items {
		switch pod := &pods.Items[i]; {
		case !madeFor(s.cluster.Meta.Name, pod):
		case pod.Labels[flink.LabelComponent] == string(flink.JobManager):
			seen.managers = append(seen.managers, pod)
		default:
			seen.workers = append(seen.workers, pod)
		}
	}
	seen.HasObjects = seen.jobManager != nil || len(seen.managers)+len(seen.workers) > 0
	if deployed := s.cluster.Deployed(); seen.jobManager != nil && deployed != nil {
		seen.findJobManager(render.RESTPort(deployed.Cluster))
		seen.JobManagerError, seen.TaskManagerError = cmp.Or(deploymentFault(seen.jobManager), podsFault(seen.managers)), podsFault(seen.workers)
	}
	return seen, nil
}

func stateOf(jobManager *appsv1.Deployment) lifecycle.DeploymentState {
	switch {
	case jobManager.DeletionTimestamp != nil:
		return lifecycle.DeploymentAbsent
	case ptr.Deref(jobManager.Spec.Replicas, 1) == 0:
		return lifecycle.DeploymentScaledDown
	default:
		return lifecycle.DeploymentActive
	}
}

// ownsJobManager also knows a Deployment by its keeper, since foreground deletion takes the first owner off it.
// One that another operator left without any owner counts while that operator's run lasts.
func ownsJobManager(cluster *workload.Workload, deployment *appsv1.Deployment) bool {
	for _, owner := range deployment.OwnerReferences {
		if owner.UID == cluster.Meta.UID || owner.Kind == "ConfigMap" && owner.Name == keeperName(cluster.Meta) {
			return true
		}
	}
	run := cluster.Run()
	startedByOther := cluster.ManagedByOtherOperator() || run != nil && run.ID == ""
	return startedByOther && len(deployment.OwnerReferences) == 0 &&
		deployment.Labels[flink.LabelApp] == cluster.Meta.Name && flinkObjects.Matches(labels.Set(deployment.Labels))
}

// madeFor reports whether a pod comes from one of the cluster's Deployments, or from its JobManager.
func madeFor(cluster string, pod *corev1.Pod) bool {
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
		if pod.Labels[flink.LabelComponent] == string(flink.JobManager) {
			return owner.Kind == "ReplicaSet" && owner.Name == cluster+"-"+hash
		}
		return owner.Kind == "Deployment" && owner.Name == cluster || owner.Kind == "ReplicaSet" && owner.Name == cluster+"-taskmanager-"+hash
	})
}

// firstPodWithin is sooner than a job could have started, checkpointed and lost its JobManager's pod.
const firstPodWithin = 10 * time.Second

// findJobManager picks the pod to dial. It goes by the pod and not by the Service, which a tenant can point anywhere.
func (s *sight) findJobManager(port int32) {
	processes, young := sha256.New(), true
	for _, pod := range s.managers {
		main := mainStatus(pod)
		young = young && main.RestartCount == 0 && pod.DeletionTimestamp == nil && main.State.Terminated == nil &&
			pod.CreationTimestamp.Sub(s.jobManager.CreationTimestamp.Time) <= firstPodWithin
		if main.State.Running == nil || pod.DeletionTimestamp != nil || pod.Status.PodIP == "" || pod.Annotations[render.AnnotationDeployID] != s.RunID {
			continue
		}
		fmt.Fprintln(processes, pod.UID, main.RestartCount)
		if s.ContainerReady = s.ContainerReady || main.Ready; s.address == "" {
			s.address = net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(port)))
		}
	}
	if s.address != "" {
		s.JobManagerInstanceID = fmt.Sprintf("%.8x", processes.Sum(nil))
	}
	s.NeverRestarted = young && len(s.managers) > 0
}

func mainStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == flink.MainContainer {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

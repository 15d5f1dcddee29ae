package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

const (
	// missingImage cannot be pulled, until someone pushes it.
	missingImage = "registry.example.com/missing:1"
	// olderImage holds Flink 1.20. Any other holds 2.1.
	olderImage = "registry.example.com/older-flink:1"
	// jarInImage is in each image but imageWithoutJar. Only the toolbox notices that.
	jarInImage      = "/opt/flink/usrlib/orders.jar"
	imageWithoutJar = "registry.example.com/empty:1"
)

func (w *world) canPull(image string) bool { return image != missingImage || w.missingImageIsPushed }

// flinkContainer is the Flink container of a JobManager's pod.
type flinkContainer struct {
	pod, cluster, ip string
	options          flinktest.Options
	// request is what the container asks the toolbox before it starts Flink, or nil.
	request *toolbox.Request
	// flink is nil until the process listens, which is a step after the pod's status says that it runs.
	flink *flinktest.JobManager
	// synced is when the kubelet last updated the pod's volumes, and syncedAnnotation what it then saw on the pod.
	synced           time.Time
	syncedAnnotation string
}

// stepNode is the Deployment controller and the kubelet. A pod's status shows the end of a process a step late.
func (w *world) stepNode() {
	for _, object := range w.api.objectStore["Pod"] {
		if pod := object.(*corev1.Pod); pod.Labels[flink.LabelComponent] == render.ToolboxComponent {
			w.stepToolboxPod(pod)
		} else {
			w.stepPod(pod)
		}
	}
	for _, object := range w.api.objectStore["Deployment"] {
		deployment := object.(*appsv1.Deployment)
		if deployment.DeletionTimestamp != nil || deployment.Spec.Replicas == nil {
			continue
		}
		// There is no ReplicaSet. The reference to it has the Deployment's UID, so its pods go with the Deployment.
		replicaSet := &metav1.ObjectMeta{Name: deployment.Name + "-hash", UID: deployment.UID}
		owner := *metav1.NewControllerRef(replicaSet, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
		w.keepPods(owner, &deployment.Spec.Template, int(*deployment.Spec.Replicas))
		if deployment.Labels[flink.LabelType] == flink.LabelTypeNative && w.jobManager(deployment.Name) != nil {
			worker := deployment.Spec.Template.DeepCopy()
			worker.Labels[flink.LabelComponent] = string(flink.TaskManager)
			w.keepPods(*metav1.NewControllerRef(deployment, kube.Deployment), worker, 1)
		}
	}
}

// keepPods creates or deletes pods until the owner has the wanted number.
func (w *world) keepPods(owner metav1.OwnerReference, template *corev1.PodTemplateSpec, wanted int) {
	for _, pod := range w.api.objectStore["Pod"] {
		own := pod.GetOwnerReferences()[0]
		if own.UID == owner.UID && own.Kind == owner.Kind && pod.GetDeletionTimestamp() == nil {
			wanted--
			if wanted < 0 {
				_ = w.api.delete("Pod", pod.GetName())
			}
		}
	}
	for range wanted {
		main := template.Spec.Containers[len(template.Spec.Containers)-1]
		pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy()}
		pod.Spec.Containers = []corev1.Container{{Name: main.Name, Image: main.Image, Args: main.Args}}
		pod.Name = fmt.Sprint(owner.Name, "-", w.api.revision)
		pod.OwnerReferences = []metav1.OwnerReference{owner}
		pod.Finalizers = []string{"kubelet"}
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "hash"
		pod.Status.Phase = corev1.PodPending
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: main.Name, Image: main.Image}}
		_ = w.api.create(pod)
	}
}

func (w *world) stepPod(pod *corev1.Pod) {
	status := observe.MainContainerStatus(pod)
	at := slices.IndexFunc(w.containers, func(c *flinkContainer) bool { return c.pod == pod.Name })
	switch {
	case w.slowNode && w.random.IntN(3) == 0:
	case pod.DeletionTimestamp != nil:
		if at >= 0 && w.containers[at].flink != nil {
			w.containers[at].flink.ShutDown()
		}
		w.endContainer(at)
		changeObject(w.api, pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
	case status.State.Running == nil:
		w.startContainer(pod)
	case at < 0:
	case w.containers[at].flink == nil && w.containers[at].request != nil && w.storageIsDown:
		w.exitContainer(at, pod, toolbox.ExitUnreadable, storageFailure)
	case w.containers[at].flink == nil:
		container := w.containers[at]
		w.runStartScript(container)
		w.logf("the JobManager in %s starts", pod.Name)
		container.flink = w.flink.Start(container.options)
		container.flink.SetFailures(w.failures)
	case !w.containers[at].flink.Up():
		w.exitContainer(at, pod, 1, "")
	case strings.HasPrefix(w.containers[at].options.Config[flink.KeyRestorePath], toolbox.HeldScheme):
		w.syncRestorePath(w.containers[at], pod)
	}
}

func (w *world) exitContainer(at int, pod *corev1.Pod, code int32, log string) {
	w.endContainer(at)
	changeObject(w.api, pod, func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].Ready = false
		terminated := &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error", Message: log, FinishedAt: w.api.now()}
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: terminated}
	})
}

func (w *world) endContainer(at int) {
	if at >= 0 {
		if jobManager := w.containers[at].flink; jobManager != nil {
			w.logf("the JobManager in %s ends", w.containers[at].pod)
			jobManager.Kill()
		}
		w.containers = slices.Delete(w.containers, at, at+1)
	}
}

func (w *world) startContainer(pod *corev1.Pod) {
	cluster := pod.Labels[flink.LabelApp]
	status := observe.MainContainerStatus(pod)
	config, _ := w.api.get("ConfigMap", "flink-config-"+cluster).(*corev1.ConfigMap)
	backoff := flinktest.StepDuration << (2 * min(status.RestartCount, 4))
	switch {
	case config == nil || status.State.Waiting != nil:
		return
	case status.State.Terminated != nil && w.flink.Now().Sub(status.State.Terminated.FinishedAt.Time) < backoff:
		return
	case !w.canPull(status.Image):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "not found"}
		changeObject(w.api, pod, func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0] = status })
		return
	case status.State.Terminated != nil:
		status.RestartCount++
	}
	ip := "pod-" + string(pod.UID) + ".invalid"
	status.Ready = true
	status.LastTerminationState = status.State
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: w.api.now()}}
	changeObject(w.api, pod, func(pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: ip}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	})
	if pod.Labels[flink.LabelComponent] == string(flink.JobManager) {
		options := jobManagerOptions(cluster, config, pod.Spec.Containers[0].Args)
		options.Slots = w.slots
		if w.ignoresZooKeeperRoot {
			options.HAPath = quorum + "/flink/" + cluster
		}
		if status.Image == olderImage {
			options.Version = flink.V1_20
		}
		w.containers = append(w.containers, &flinkContainer{
			pod:     pod.Name,
			cluster: cluster,
			ip:      ip,
			options: options,
			request: w.mountedRequest(pod, config),
		})
	}
}

// jobManagerOptions reads what was rendered, as Flink's entry point would.
func jobManagerOptions(cluster string, files *corev1.ConfigMap, args []string) flinktest.Options {
	unquote := func(text string) string {
		if plain, err := strconv.Unquote(text); err == nil {
			return plain
		}
		return text
	}
	config := map[string]string{}
	for line := range strings.Lines(files.Data[flink.ConfigFile] + files.Data[flink.LegacyConfigFile]) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		config[unquote(key)] = unquote(value)
	}
	options := flinktest.Options{ClusterID: cluster, Config: config, HA: config[flink.KeyHAType] != ""}
	if config[flink.KeyHAType] == "zookeeper" {
		options.HAPath = zooKeeperAddress(cluster, config)
	}
	if config["execution.target"] == "kubernetes-application" {
		options.Application = &rest.RunRequest{EntryClass: config["$internal.application.main"]}
		options.Application.Args, _ = flink.ParseList(config["$internal.application.program-args"])
	} else if slices.Contains(args, "--job-classname") {
		options.Application = &rest.RunRequest{
			EntryClass: args[slices.Index(args, "--job-classname")+1],
			Args:       args[slices.Index(args, "--")+1:],
		}
	}
	return options
}

// jobManager returns a cluster's JobManager, or nil while none is up.
func (w *world) jobManager(cluster string) *flinktest.JobManager {
	for _, container := range w.containers {
		if container.cluster == cluster && container.flink != nil && container.flink.Up() {
			return container.flink
		}
	}
	return nil
}

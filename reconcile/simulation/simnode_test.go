package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// simMissingImage cannot be pulled.
const simMissingImage = "registry.example.com/missing:1"

// simContainer is the Flink container of a JobManager's pod.
type simContainer struct {
	pod, cluster, ip string
	options          flinktest.Options
	// flink is nil until the process listens, which is a step after the pod's status says that it runs.
	flink *flinktest.JobManager
}

// stepNode is the Deployment controller and the kubelet. A pod's status shows the end of a process a step late.
func (s *sim) stepNode() {
	for _, object := range s.api.simStore["Pod"] {
		s.stepPod(object.(*corev1.Pod))
	}
	for _, object := range s.api.simStore["Deployment"] {
		deployment := object.(*appsv1.Deployment)
		if deployment.DeletionTimestamp != nil || deployment.Spec.Replicas == nil {
			continue
		}
		// The reference to the ReplicaSet has the Deployment's UID, which spares the object in between.
		owner := *metav1.NewControllerRef(&metav1.ObjectMeta{Name: deployment.Name + "-hash", UID: deployment.UID}, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
		s.keepPods(owner, &deployment.Spec.Template, int(*deployment.Spec.Replicas))
		if deployment.Labels[flink.LabelType] == flink.LabelTypeNative && s.jobManager(deployment.Name) != nil {
			worker := deployment.Spec.Template.DeepCopy()
			worker.Labels[flink.LabelComponent] = string(flink.TaskManager)
			s.keepPods(*metav1.NewControllerRef(deployment, kube.Deployment), worker, 1)
		}
	}
}

func (s *sim) keepPods(owner metav1.OwnerReference, template *corev1.PodTemplateSpec, wanted int) {
	for _, pod := range s.api.simStore["Pod"] {
		if own := pod.GetOwnerReferences()[0]; own.UID == owner.UID && own.Kind == owner.Kind && pod.GetDeletionTimestamp() == nil {
			if wanted--; wanted < 0 {
				_ = s.api.delete("Pod", pod.GetName())
			}
		}
	}
	for range wanted {
		main := template.Spec.Containers[len(template.Spec.Containers)-1]
		pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy()}
		pod.Spec.Containers = []corev1.Container{{Name: main.Name, Image: main.Image, Args: main.Args}}
		pod.Name, pod.OwnerReferences, pod.Finalizers = fmt.Sprint(owner.Name, "-", s.api.revision), []metav1.OwnerReference{owner}, []string{"kubelet"}
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "hash"
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{Name: main.Name, Image: main.Image}}}
		_ = s.api.create(pod)
	}
}

func (s *sim) stepPod(pod *corev1.Pod) {
	status := observe.MainContainerStatus(pod)
	at := slices.IndexFunc(s.containers, func(c *simContainer) bool { return c.pod == pod.Name })
	switch {
	case s.slowNode && s.random.IntN(3) == 0:
	case pod.DeletionTimestamp != nil:
		s.endContainer(at)
		simChangeObject(s.api, pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
	case status.State.Running == nil:
		s.startContainer(pod)
	case at < 0:
	case s.containers[at].flink == nil:
		container := s.containers[at]
		s.logf("the JobManager in %s starts", pod.Name)
		container.flink = s.flink.Start(container.options)
		container.flink.SetFailures(s.faults)
	case !s.containers[at].flink.Up():
		s.endContainer(at)
		simChangeObject(s.api, pod, func(pod *corev1.Pod) {
			pod.Status.ContainerStatuses[0].Ready = false
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", FinishedAt: s.api.now()}}
		})
	}
}

func (s *sim) endContainer(at int) {
	if at >= 0 {
		if jobManager := s.containers[at].flink; jobManager != nil {
			s.logf("the JobManager in %s ends", s.containers[at].pod)
			jobManager.Kill()
		}
		s.containers = slices.Delete(s.containers, at, at+1)
	}
}

func (s *sim) startContainer(pod *corev1.Pod) {
	cluster, status := pod.Labels[flink.LabelApp], observe.MainContainerStatus(pod)
	config, _ := s.api.get("ConfigMap", "flink-config-"+cluster).(*corev1.ConfigMap)
	backoff := flinktest.StepDuration << (2 * min(status.RestartCount, 4))
	switch {
	case config == nil || status.State.Waiting != nil:
		return
	case status.State.Terminated != nil && s.flink.Now().Sub(status.State.Terminated.FinishedAt.Time) < backoff:
		return
	case status.Image == simMissingImage:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "not found"}
		simChangeObject(s.api, pod, func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0] = status })
		return
	case status.State.Terminated != nil:
		status.RestartCount++
	}
	ip := "pod-" + string(pod.UID) + ".invalid"
	status.Ready, status.LastTerminationState, status.State = true, status.State, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.api.now()}}
	simChangeObject(s.api, pod, func(pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: ip, ContainerStatuses: []corev1.ContainerStatus{status}}
	})
	if pod.Labels[flink.LabelComponent] == string(flink.JobManager) {
		s.containers = append(s.containers, &simContainer{pod: pod.Name, cluster: cluster, ip: ip, options: simOptions(cluster, config, pod.Spec.Containers[0].Args)})
	}
}

// simOptions reads what was rendered, as Flink's entry point would.
func simOptions(cluster string, files *corev1.ConfigMap, args []string) flinktest.Options {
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
	if config["execution.target"] == "kubernetes-application" {
		options.Application = &rest.RunRequest{EntryClass: config["$internal.application.main"]}
		options.Application.Args, _ = flink.ParseList(config["$internal.application.program-args"])
	} else if args[0] == "standalone-job" {
		options.Application = &rest.RunRequest{EntryClass: args[slices.Index(args, "--job-classname")+1], Args: args[slices.Index(args, "--")+1:]}
	}
	return options
}

// jobManager returns a cluster's JobManager, or nil while none is up.
func (s *sim) jobManager(cluster string) *flinktest.JobManager {
	for _, container := range s.containers {
		if container.cluster == cluster && container.flink != nil && container.flink.Up() {
			return container.flink
		}
	}
	return nil
}

// mirrorHA writes the ConfigMaps that each JobManager with high availability would.
func (s *sim) mirrorHA() {
	s.mirroring = true
	defer func() { s.mirroring = false }()
	for _, container := range s.containers {
		if container.options.HA && container.flink != nil && container.flink.Up() {
			s.mirrorCluster(container.cluster)
		}
	}
}

func (s *sim) mirrorCluster(cluster string) {
	graphs := map[string]string{}
	wanted := map[string]map[string]string{cluster + "-cluster-config-map": graphs}
	for _, job := range s.flink.HAJobs(cluster) {
		checkpoints := map[string]string{}
		if wanted[cluster+"-"+string(job.ID)+"-config-map"] = checkpoints; job.HasCheckpoint {
			checkpoints["checkpointID-1"] = "handle"
		}
		if job.HasGraph {
			graphs["jobGraph-"+string(job.ID)] = "handle"
		}
	}
	for _, object := range s.api.simStore["ConfigMap"] {
		if isSimHA(object) && object.GetLabels()[flink.LabelApp] == cluster && wanted[object.GetName()] == nil {
			_ = s.api.delete("ConfigMap", object.GetName())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if stored, exists := s.api.get("ConfigMap", name).(*corev1.ConfigMap); !exists {
			_ = s.api.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{flink.LabelApp: cluster, flink.LabelType: flink.LabelTypeNative}}, Data: wanted[name]})
		} else if !maps.Equal(stored.Data, wanted[name]) {
			simChangeObject(s.api, stored, func(stored *corev1.ConfigMap) { stored.Data = wanted[name] })
		}
	}
}

func isSimHA(object client.Object) bool {
	return object != nil && strings.HasSuffix(object.GetName(), "-config-map")
}

// mirrorBack tells the fake what others did to its ConfigMaps.
func (s *sim) mirrorBack(change simChange) {
	if s.mirroring || !isSimHA(change.before) {
		return
	}
	cluster := change.before.GetLabels()[flink.LabelApp]
	switch owner := strings.TrimSuffix(strings.TrimPrefix(change.name, cluster+"-"), "-config-map"); {
	case owner == "cluster" && (change.after == nil || len(change.after.(*corev1.ConfigMap).Data) == 0):
		s.flink.DropHAGraphs(cluster)
	case change.after == nil:
		s.flink.DeleteHAJob(cluster, rest.JobID(owner))
	}
}

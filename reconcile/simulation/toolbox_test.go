package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/toolbox/toolboxtest"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

const storageFailure = "s3://state/checkpoints: Connection refused"

// stepToolboxPod is the kubelet for a pod that runs once.
func (w *world) stepToolboxPod(pod *corev1.Pod) {
	main := pod.Spec.Containers[len(pod.Spec.Containers)-1]
	status := observe.MainContainerStatus(pod)
	isConfig := func(volume corev1.Volume) bool { return volume.Name == flink.ConfigVolume }
	configName := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, isConfig)].ConfigMap.Name
	config, _ := w.api.get("ConfigMap", configName).(*corev1.ConfigMap)
	phase := corev1.PodPending
	switch {
	case w.slowNode && w.random.IntN(3) == 0, config == nil, status.State.Terminated != nil, status.State.Waiting != nil:
		return
	case slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return !w.canPull(c.Image) }):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "not found"}
	case requestIn(config).Command == toolbox.Preflight && w.preflightsHang:
		return
	case requestIn(config).Command == toolbox.Preflight:
		phase = corev1.PodSucceeded
		answer := w.runPreflight(requestIn(config), main.Image)
		status.State.Terminated = &corev1.ContainerStateTerminated{Message: answer, FinishedAt: w.api.now()}
	case w.crashingPath != "" && strings.Contains(config.Data[toolbox.RequestFile], w.crashingPath):
		phase = corev1.PodFailed
		status.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}
	case w.storageIsDown:
		phase = corev1.PodSucceeded
		status.State.Terminated = &corev1.ContainerStateTerminated{Message: w.runBatch(requestIn(config))}
	default:
		phase = corev1.PodRunning // As under a service mesh, whose proxy never ends.
		status.State.Terminated = &corev1.ContainerStateTerminated{Message: w.runBatch(requestIn(config))}
	}
	status.Name = main.Name
	status.Image = main.Image
	changeObject(w.api, pod, func(pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{status}}
	})
}

// runBatch returns as much of the toolbox's output as the kubelet keeps.
func (w *world) runBatch(batch *toolbox.Request) string {
	const maxMessageBytes = 4096
	w.toolboxPods++
	var lines []string
	for index, request := range batch.Requests {
		answer := toolbox.Answer{Failure: storageFailure}
		if !w.storageIsDown {
			answer, _ = toolbox.ParseAnswer(w.runToolbox(request))
		}
		answer.Index = index
		lines = append(lines, string(must(json.Marshal(answer))))
	}
	output := strings.Join(lines, "\n")
	return output[max(len(output)-maxMessageBytes, 0):]
}

func (w *world) runPreflight(request *toolbox.Request, image string) string {
	w.preflights++
	w.toolbox.Image = toolboxtest.Image{}
	if image != imageWithoutJar {
		w.toolbox.Image.Jars = map[string][]string{jarInImage: {flinktest.CountClass, flinktest.ThrowClass}}
		maps.Copy(w.toolbox.Image.Jars, w.moreJars)
	}
	answer, _ := toolbox.ParseAnswer(w.runToolbox(request))
	if w.storageIsDown && request.StateDirs != nil {
		answer.Faults.Storage = storageFailure
	}
	return string(must(json.Marshal(answer)))
}

// preflightPods returns the names of those that exist.
func (w *world) preflightPods() (names []string) {
	for _, pod := range w.api.objectStore["Pod"] {
		if strings.Contains(pod.GetName(), "-preflight-") {
			names = append(names, pod.GetName())
		}
	}
	return names
}

func (w *world) runToolbox(request *toolbox.Request) string {
	if request.Quorum != "" {
		return w.runToolboxOnZooKeeper(request)
	}
	var points []toolboxtest.Point
	for _, stored := range w.flink.AllStored() {
		points = append(points, toolboxtest.Point{
			Path: stored.Path, ID: stored.ID, Written: stored.Written, StoppedJob: stored.StoppedJob,
		})
	}
	output := w.toolbox.Run(request, points, w.flink.Now())
	w.logf("TOOLBOX: %s: %s", request.Command, output)
	w.toolboxRequests = append(w.toolboxRequests, request)
	return output
}

func requestIn(config *corev1.ConfigMap) *toolbox.Request {
	request := &toolbox.Request{}
	must(0, json.Unmarshal([]byte(config.Data[toolbox.RequestFile]), request))
	return request
}

// mountedRequest returns nil if the pod starts Flink without the toolbox. The kubelet takes up to a minute to pass a
// change of a ConfigMap on to a pod, so a container that restarts may see the request that it saw before.
func (w *world) mountedRequest(pod *corev1.Pod, config *corev1.ConfigMap) *toolbox.Request {
	if !strings.Contains(strings.Join(pod.Spec.Containers[0].Args, " "), toolbox.StartScript) {
		return nil
	}
	if w.mountedRequests[pod.Name] == nil || !w.slowNode || w.random.IntN(2) == 0 {
		w.mountedRequests[pod.Name] = requestIn(config)
	}
	return w.mountedRequests[pod.Name]
}

// runStartScript does what toolbox.StartScript does before Flink starts.
func (w *world) runStartScript(container *flinkContainer) {
	if container.request == nil {
		return
	}
	output := w.runToolbox(container.request)
	if path, found := strings.CutPrefix(output, "restore "); found {
		container.options.Application.SavepointPath = path
	} else if output == "lost" {
		container.options.Application.SavepointPath = toolbox.NoCheckpointPath
	}
}

// restoresHA reports whether the container was deployed to go on from the high-availability data of an earlier run.
func (c *flinkContainer) restoresHA() bool {
	const lastState = "KUBERNETES_OPERATOR_LAST_STATE"
	return c.options.Config[flink.KeyRestorePath] == lastState
}

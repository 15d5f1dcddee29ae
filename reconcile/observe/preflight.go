package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/preflight"
)

// This file tells the faults of a spec from the troubles of a preflight's pod. A cause counts as a fault only if it is
// known to be one, because a wrong fault keeps a working spec from being applied.

// schedulingGrace is how long a preflight's pod may wait for a node, for example while its volume is provisioned.
const schedulingGrace = 10 * time.Second

var (
	// missingObject is what the API server, the scheduler and the kubelet say of something that a pod needs.
	missingObject = regexp.MustCompile(
		`(secret|configmap|persistentvolumeclaim|serviceaccount|RuntimeClass) "[^"]*" not found` +
			`|references non-existent (secret|config) key|no PriorityClass with name|hostPath type check failed`)
	// volumeInUse is the warning for a ReadWriteOnce volume that the running job holds on another node.
	volumeInUse = regexp.MustCompile(`Multi-Attach error`)
	// noSuchNode is what the scheduler says if only labels and taints keep a pod from every node, and no lack of room.
	noSuchNode = regexp.MustCompile(`nodes are available: ` +
		`(\d+ node\(s\) (didn't match Pod's node affinity/selector|had untolerated taint( \{[^}]*\}|\(s\)))(, )?)+\.`)
)

// PreflightPod returns what a pod of a preflight shows.
func (o *Observer) PreflightPod(ctx context.Context, pod *corev1.Pod) preflight.PodState {
	var warnings []corev1.Event
	if stageOf(pod) == v1beta1.StageMount && o.Now().Sub(pod.CreationTimestamp.Time) > startupGrace {
		warnings = o.warningsOf(ctx, pod)
	}
	return preflightPodState(pod, warnings, o.Now())
}

// RefusedPreflightPod stands for a pod that could not be created, or whose ConfigMap could not.
func RefusedPreflightPod(err error) preflight.PodState {
	state := preflight.PodState{
		Phase: preflight.PodBlocked,
		Stage: v1beta1.StageCreate,
		Cause: fmt.Sprintf("The pod cannot be created: %v", err),
	}
	// A quota, a policy or a missing right may refuse only such pods. An API server that fails could create none of Flink's.
	if kube.IsRefusal(err) && !missingObject.MatchString(err.Error()) {
		state.Phase = preflight.PodInconclusive
		state.Suspect = !strings.Contains(err.Error(), "exceeded quota")
	}
	return state
}

func preflightPodState(pod *corev1.Pod, warnings []corev1.Event, now time.Time) preflight.PodState {
	state := preflight.PodState{Stage: stageOf(pod), Changed: lastChange(pod)}
	with := func(phase preflight.PodPhase, cause string) preflight.PodState {
		state.Phase = phase
		state.Cause = cause
		return state
	}
	suspect := func(cause string) preflight.PodState {
		state.Suspect = true
		return with(preflight.PodWorking, cause)
	}
	unschedulable := whyUnschedulable(pod)
	switch blocked := whyNotCreated(pod); {
	case pod.DeletionTimestamp != nil:
		return preflight.PodState{Stage: v1beta1.StageCreate, Changed: pod.DeletionTimestamp.Time}
	case blocked != "":
		state.Stage = v1beta1.StagePull
		return with(preflight.PodBlocked, blocked)
	case pod.Status.Reason != "":
		return with(preflight.PodInconclusive, fmt.Sprintf("The pod was ended: %s. %s", pod.Status.Reason, pod.Status.Message))
	case missingObject.MatchString(unschedulable):
		return with(preflight.PodBlocked, unschedulable)
	case noSuchNode.MatchString(unschedulable):
		return suspect(unschedulable) // A cluster autoscaler may yet add one.
	case unschedulable != "" && now.Sub(state.Changed) > schedulingGrace:
		return with(preflight.PodInconclusive, unschedulable)
	case whyRuntimeRefuses(pod) != "":
		return suspect(whyRuntimeRefuses(pod))
	case state.Stage == v1beta1.StageStart:
		return afterStart(pod, state)
	case newestMatching(warnings, missingObject) != "":
		return with(preflight.PodBlocked, "The pod cannot start: "+newestMatching(warnings, missingObject))
	case newestMatching(warnings, volumeInUse) != "":
		return with(preflight.PodInconclusive, "The pod cannot start: "+newestMatching(warnings, volumeInUse))
	case len(warnings) > 0 && (warnings[0].Reason == "FailedMount" || warnings[0].Reason == "FailedAttachVolume"):
		return suspect(warnings[0].Message)
	case len(warnings) > 0:
		return with(preflight.PodWorking, warnings[0].Message)
	default:
		return state
	}
}

// afterStart goes by the Flink container and the init containers. The sidecars were not meant to run.
func afterStart(pod *corev1.Pod, state preflight.PodState) preflight.PodState {
	main := MainContainerStatus(pod)
	if end := main.State.Terminated; end != nil && end.ExitCode == 0 {
		return withAnswer(state, end.Message)
	}
	containers := pod.Status.InitContainerStatuses
	if main.State.Running != nil || main.State.Terminated != nil {
		containers = []corev1.ContainerStatus{main}
	}
	for _, container := range containers {
		crash := lastCrash(container)
		if crash == nil {
			continue
		}
		cause := explainCrash(pod, container, rootCause(crash.Message)).Message
		if signalsByExitCode[crash.ExitCode] != "" {
			state.Phase = preflight.PodInconclusive
			state.Cause = cause
		} else {
			state.Phase = preflight.PodEnded
			state.Faults = map[v1beta1.PreflightStage]string{v1beta1.StageStart: cause}
		}
		break
	}
	return state
}

func withAnswer(state preflight.PodState, output string) preflight.PodState {
	answer, whole := toolbox.ParseAnswer(output)
	if !whole || !answer.Done {
		state.Phase = preflight.PodInconclusive
		state.Cause = "The pod has ended without an answer."
		return state
	}
	state.Phase = preflight.PodEnded
	state.Faults = map[v1beta1.PreflightStage]string{
		v1beta1.StageStart:        answer.Faults.Start,
		v1beta1.StageFlinkVersion: answer.Faults.FlinkVersion,
		v1beta1.StageProgram:      answer.Faults.Program,
		v1beta1.StageStorage:      answer.Faults.Storage,
	}
	maps.DeleteFunc(state.Faults, func(_ v1beta1.PreflightStage, fault string) bool { return fault == "" })
	if answer.Faults.Start == "" {
		state.Stage = v1beta1.StageStorage
	}
	return state
}

// stageOf cannot tell a pod that mounts its volumes from one that pulls its first image.
func stageOf(pod *corev1.Pod) v1beta1.PreflightStage {
	hasStarted := func(container corev1.ContainerStatus) bool {
		return container.State.Running != nil || container.State.Terminated != nil || container.RestartCount > 0
	}
	switch {
	case pod.Status.Reason != "":
		return v1beta1.StageCreate // The kubelet gives the containers of an evicted pod an end, even if they never ran.
	case slices.ContainsFunc(containerStatuses(pod), hasStarted):
		return v1beta1.StageStart
	case isScheduled(pod):
		return v1beta1.StageMount
	default:
		return v1beta1.StageSchedule
	}
}

func lastChange(pod *corev1.Pod) time.Time {
	times := []time.Time{pod.CreationTimestamp.Time}
	for _, container := range containerStatuses(pod) {
		// A sidecar that keeps restarting is no progress.
		if running := container.State.Running; running != nil && container.RestartCount == 0 {
			times = append(times, running.StartedAt.Time)
		}
		if end := container.State.Terminated; end != nil && container.RestartCount == 0 {
			times = append(times, end.FinishedAt.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func whyUnschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return "The pod fits no node: " + condition.Message
		}
	}
	return ""
}

// whyNotCreated names an image that cannot be pulled, or a Secret or ConfigMap that a container's variables lack.
func whyNotCreated(pod *corev1.Pod) string {
	for _, container := range containerStatuses(pod) {
		waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{})
		switch {
		case slices.Contains(imagePullReasons, waiting.Reason):
			return fmt.Sprintf("The image %s cannot be pulled: %s", container.Image, waiting.Message)
		case waiting.Reason == "CreateContainerConfigError":
			return fmt.Sprintf("The container %s cannot start: %s", container.Name, waiting.Message)
		}
	}
	return ""
}

// whyRuntimeRefuses leaves out the sidecars, whose command is not their own.
func whyRuntimeRefuses(pod *corev1.Pod) string {
	for _, container := range append(slices.Clone(pod.Status.InitContainerStatuses), MainContainerStatus(pod)) {
		waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{})
		if waiting.Reason == "CreateContainerError" || waiting.Reason == "ImageInspectError" {
			return fmt.Sprintf("The container %s cannot be created: %s", container.Name, waiting.Message)
		}
	}
	return ""
}

func newestMatching(warnings []corev1.Event, pattern *regexp.Regexp) string {
	for _, warning := range warnings {
		if pattern.MatchString(warning.Message) {
			return warning.Message
		}
	}
	return ""
}

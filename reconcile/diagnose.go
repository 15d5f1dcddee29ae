package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// settlingTime is how long a pod may take to start, or to be created, before the reason is looked for.
const settlingTime = 4 * time.Second

func deploymentFault(deployment *appsv1.Deployment) *conditions.Explanation {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return conditions.Explain(v1beta1.ReasonPodBlocked, "The Deployment %s cannot create its pods: %s", deployment.Name, condition.Message)
		}
	}
	return nil
}

// podsFault returns the first cause that the pods' own status shows.
func podsFault(pods []*corev1.Pod) *conditions.Explanation {
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
				return conditions.Explain(v1beta1.ReasonUnschedulable, "The pod %s fits no node: %s", pod.Name, condition.Message)
			}
		}
		for _, container := range containerStatuses(pod) {
			if cause := containerFault(pod, container); cause != nil {
				return cause
			}
		}
	}
	return nil
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func containerFault(pod *corev1.Pod, container corev1.ContainerStatus) *conditions.Explanation {
	switch waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{}); waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		return conditions.Explain(v1beta1.ReasonImagePullFailed, "The pod %s cannot pull the image %s: %s", pod.Name, container.Image, waiting.Message)
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return conditions.Explain(v1beta1.ReasonPodBlocked, "The container %s of the pod %s cannot start: %s", container.Name, pod.Name, waiting.Message)
	}
	if crash := crashOf(container); crash != nil {
		return crashCause(pod, container, rootCause(crash.Message))
	}
	return nil
}

// crashOf returns how a container that is not at work last ended, if that was a failure.
func crashOf(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if crash := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); crash != nil && crash.ExitCode != 0 && !container.Ready {
		return crash
	}
	return nil
}

func crashCause(pod *corev1.Pod, container corev1.ContainerStatus, why string) *conditions.Explanation {
	crash := crashOf(container)
	if crash.Reason == "OOMKilled" || why == "" {
		why = crash.Reason
	}
	return conditions.Explain(v1beta1.ReasonPodCrashing, "The container %s of the pod %s exits with code %d: %s", container.Name, pod.Name, crash.ExitCode, why)
}

var exceptionLine = regexp.MustCompile(`(?m)^(?:Caused by: |Exception in thread "[^"]*" )?((?:[a-z][\w$]*\.)+[\w$]*(?:Exception|Error)\b.*)$`)

// rootCause returns the innermost exception of a log, or else its last line.
func rootCause(log string) string {
	if exceptions := exceptionLine.FindAllStringSubmatch(log, -1); exceptions != nil {
		innermost := exceptions[len(exceptions)-1][1]
		if !strings.Contains(innermost, pythonExitCode) {
			return innermost
		}
		return strings.TrimSuffix(innermost+": "+pythonCauseInLog(log), ": ")
	}
	log = strings.TrimSpace(log)
	return log[strings.LastIndexByte(log, '\n')+1:]
}

// diagnose adds the causes that a pod's status does not show, unless all is well.
func (e *engine) diagnose(ctx context.Context, s *subject, seen *sight, answer lifecycle.FlinkState) {
	job := s.jobIn(answer)
	lacksWorkers := job != nil && !job.State.Terminal() && !job.AllTasksRun() ||
		s.Kind == workload.SessionCluster && answer.TaskManagers == 0 && s.LastReconciled != nil && s.Deployed().Cluster.TaskManagers() > 0
	switch {
	case !seen.HasDeployment() || s.cluster.Deployed() == nil:
	case !answer.Answers() && s.Kind != workload.SessionJob:
		seen.JobManagerError = cmp.Or(e.crashInLogs(ctx, seen.managers), seen.JobManagerError, e.podEvent(ctx, seen.managers))
		if seen.JobManagerError == nil || seen.JobManagerError.Reason == v1beta1.ReasonPodCrashing || len(seen.managers) == 0 {
			seen.JobManagerError = cmp.Or(e.lackingRights(ctx, s, false), seen.JobManagerError)
		}
	case answer.Answers() && lacksWorkers:
		seen.TaskManagerError = cmp.Or(e.crashInLogs(ctx, seen.workers), seen.TaskManagerError, e.podEvent(ctx, seen.workers))
		if seen.TaskManagerError == nil && answer.TaskManagers >= len(seen.workers) {
			seen.TaskManagerError = e.whyNoWorker(ctx, s, seen, job == nil || e.now().Sub(job.StartTime) > settlingTime)
		}
	}
}

// whyNoWorker looks for what keeps a TaskManager's pod from being created at all.
func (e *engine) whyNoWorker(ctx context.Context, s *subject, seen *sight, overdue bool) *conditions.Explanation {
	if cause := e.lackingRights(ctx, s, overdue && len(seen.workers) == 0); cause != nil || !overdue {
		return cause
	}
	var workers appsv1.Deployment
	if e.live.Get(ctx, types.NamespacedName{Namespace: s.id.Namespace, Name: flink.TaskManagerName(s.cluster.Meta.Name)}, &workers) == nil {
		return deploymentFault(&workers)
	}
	if why := podRefusalInLog(e.podLog(ctx, seen.managers[0], flink.MainContainer, false)); why != "" {
		return conditions.Explain(v1beta1.ReasonPodBlocked, "The JobManager cannot create a TaskManager: %s", why)
	}
	return nil
}

var (
	podRefusal = regexp.MustCompile(`(?m)Failure executing: POST at: \S+/pods\. Message: (.*?)(?:\. Received status: .*)?$`)
	// Each attempt has a pod name of its own, which would change the status each time.
	attemptedPod = regexp.MustCompile(`(?i)pods? "\S+-taskmanager-\d+-\d+"`)
)

// podRefusalInLog returns why the API server last refused a pod of the JobManager's, or "". Its other requests fail
// in healthy clusters too, such as a conflicting write of a high-availability ConfigMap.
func podRefusalInLog(log string) string {
	refusals := podRefusal.FindAllStringSubmatch(log, -1)
	if refusals == nil {
		return ""
	}
	return attemptedPod.ReplaceAllString(refusals[len(refusals)-1][1], "the pod")
}

// lackingRights asks the API server, since Flink writes a refusal only into its log. Only some clusters demand the
// right on finalizers, so that is blamed only if nothing else explains the wait.
func (e *engine) lackingRights(ctx context.Context, s *subject, finalizersToo bool) *conditions.Explanation {
	needs := s.cluster.Deployed().Cluster.RequiredPermissions()
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		account := e.gatherer.Source.Account(ctx, types.NamespacedName{Namespace: s.id.Namespace, Name: name}, needs[name])
		fix := e.gatherer.Installation.AccountFix(s.id.Namespace, name, account)
		if account.Exists == rules.No {
			return conditions.Explain(v1beta1.ReasonPodBlocked, "There is no service account %q. %s", name, fix)
		}
		if slices.ContainsFunc(account.MissingRights, func(right flink.Permission) bool { return finalizersToo || right.Subresource == "" }) {
			return conditions.Explain(v1beta1.ReasonRightsMissing, "Flink cannot work: %s. %s", flink.DescribeMissingPermissions(name, account.MissingRights), fix)
		}
	}
	return nil
}

// programNotLoaded is what an application's JobManager logs before it exits for want of the jar or the entry class.
const programNotLoaded = "Could not create application program"

// crashInLogs reads further back than a termination message, which Flink's shutdown fills with other lines.
func (e *engine) crashInLogs(ctx context.Context, pods []*corev1.Pod) *conditions.Explanation {
	for _, pod := range pods {
		for _, container := range containerStatuses(pod) {
			if crashOf(container) == nil || pod.DeletionTimestamp != nil {
				continue
			}
			switch log := e.podLog(ctx, pod, container.Name, container.State.Terminated == nil); {
			case strings.Contains(log, programNotLoaded):
				return conditions.Explain(v1beta1.ReasonProgramFailed, "The JobManager cannot load the job's program: %s", rootCause(log))
			case exceptionLine.MatchString(log):
				return crashCause(pod, container, rootCause(log))
			}
		}
	}
	return nil
}

// podEvent returns the newest warning about a pod that has not started, such as a volume that cannot be mounted.
func (e *engine) podEvent(ctx context.Context, pods []*corev1.Pod) *conditions.Explanation {
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodPending && pod.Spec.NodeName != "" && e.now().Sub(pod.CreationTimestamp.Time) > settlingTime
	})
	var events corev1.EventList
	if i < 0 || e.live.List(ctx, &events, client.InNamespace(pods[i].Namespace),
		client.MatchingFields{"involvedObject.uid": string(pods[i].UID), "type": corev1.EventTypeWarning}) != nil {
		return nil
	}
	// A pod is created a moment before its own ConfigMaps, may have been unschedulable before, and fails its
	// startup probe until Flink listens.
	warnings := slices.DeleteFunc(events.Items, func(event corev1.Event) bool {
		return event.Reason == "FailedScheduling" || event.Reason == "Unhealthy" ||
			strings.Contains(event.Message, flink.ConfigVolume) || strings.Contains(event.Message, flink.PodTemplateVolume)
	})
	if len(warnings) == 0 {
		return nil
	}
	newest := slices.MaxFunc(warnings, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return &conditions.Explanation{Reason: v1beta1.ReasonPodBlocked, Message: fmt.Sprintf("The pod %s cannot start: %s", pods[i].Name, newest.Message)}
}

package storage

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/controller"
)

// annotationTasks holds the tasks of a pod.
const annotationTasks = "sluice.dev/toolbox-tasks"

// toolboxPod is a pod and its tasks, in the order of its requests.
type toolboxPod struct {
	*corev1.Pod
	tasks []podTask
}

type podTask struct {
	Job string `json:"job"`
	ID  string `json:"id"`
}

func (c clusterReconciler) podName(number int) string {
	return controller.ToolboxPodName(c.cluster, render.ToolboxComponent, strconv.Itoa(number))
}

// listPods returns the cluster's own toolbox pods.
func (c clusterReconciler) listPods(ctx context.Context) (pods []toolboxPod, err error) {
	for number := range maxPodsPerCluster {
		pod := toolboxPod{Pod: &corev1.Pod{}}
		err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: c.podName(number)}, pod.Pod)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if kube.OwnedBy(pod, c.cluster.UID) {
			// A pod whose annotation someone has spoilt has no tasks, and so is deleted.
			_ = json.Unmarshal([]byte(pod.Annotations[annotationTasks]), &pod.tasks)
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

func (c clusterReconciler) renderPod(name string, batch []dueTask) toolboxPod {
	pod := toolboxPod{Pod: c.NewToolboxPod(c.cluster, name, func(configMap string) *corev1.Pod {
		return render.ToolboxPod(batch[0].Cluster, configMap, batchRequest(batch))
	})}
	for _, due := range batch {
		pod.tasks = append(pod.tasks, podTask{Job: due.job(), ID: due.id()})
	}
	tasks, _ := json.Marshal(pod.tasks)
	pod.Annotations[annotationTasks] = string(tasks)
	return pod
}

func batchRequest(batch []dueTask) *toolbox.Request {
	request := &toolbox.Request{Command: toolbox.Batch, TimeoutSeconds: batch[0].Request.TimeoutSeconds}
	for _, due := range batch {
		request.Requests = append(request.Requests, due.Request)
	}
	return request
}

func (p toolboxPod) hasJob(job string) bool {
	return slices.ContainsFunc(p.tasks, func(task podTask) bool { return task.Job == job })
}

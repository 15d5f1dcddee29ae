package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// This file has what the pods of the storage controller and of the preflight controller have in common.

// annotationConfigMap names the ConfigMap of a pod, since the cache drops a pod's spec.
const annotationConfigMap = "sluice.dev/toolbox-config"

// ToolboxPodName gives each of a FlinkDeployment's pods a fixed name, so that a cache that lags cannot lead to more.
func ToolboxPodName(cluster metav1.Object, purpose, suffix string) string {
	return fmt.Sprintf("%s-%s-%.8s-%s", text.NamePrefix(cluster.GetName(), 40), purpose, cluster.GetUID(), suffix)
}

// NewToolboxPod returns a pod that the FlinkDeployment owns. Each pod is rendered with a ConfigMap of another name, so
// that it cannot mount the request of the pod before it.
func (s Shared) NewToolboxPod(cluster metav1.Object, name string, renderPod func(configMap string) *corev1.Pod) *corev1.Pod {
	configMap := fmt.Sprintf("%s-%.6s", name, s.RandomID())
	pod := renderPod(configMap)
	pod.Name = name
	pod.Annotations = labels.Merge(pod.Annotations, labels.Set{annotationConfigMap: configMap})
	owner := metav1.NewControllerRef(cluster, kube.FlinkDeployment)
	owner.BlockOwnerDeletion = nil
	pod.OwnerReferences = []metav1.OwnerReference{*owner}
	return pod
}

// ToolboxConfigMapKey names the ConfigMap that a pod from NewToolboxPod mounts.
func ToolboxConfigMapKey(pod *corev1.Pod) client.ObjectKey {
	return client.ObjectKey{Namespace: pod.Namespace, Name: pod.Annotations[annotationConfigMap]}
}

// CreateToolboxConfigMap creates that ConfigMap, unless it exists. It comes after the pod, so that the pod can own it.
func (s Shared) CreateToolboxConfigMap(
	ctx context.Context, pod *corev1.Pod, cluster *flink.Cluster, request *toolbox.Request,
) error {
	configMap := render.ToolboxConfigMap(cluster, ToolboxConfigMapKey(pod).Name, request)
	configMap.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, configMap))
}

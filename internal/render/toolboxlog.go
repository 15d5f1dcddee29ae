package render

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// LoggingToolboxPod is a ToolboxPod that ends its log with the answer, which may then be of any length.
func LoggingToolboxPod(cluster *flink.Cluster, configMapName string, request *toolbox.Request) *corev1.Pod {
	pod := ToolboxPod(cluster, configMapName, request)
	command := &pod.Spec.Containers[0].Args[2]
	// The image's user may not open the container's own standard output by its path, so the answer goes through a pipe.
	*command = strings.Replace(*command, " "+corev1.TerminationMessagePathDefault, " /dev/fd/1", 1)
	*command = "set -o pipefail; {\n" + *command + "\n} | cat"
	return pod
}

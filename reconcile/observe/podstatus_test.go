package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestTheLogIsNotBlamedForASignal(t *testing.T) {
	for want, end := range map[string]corev1.ContainerStateTerminated{
		"code 143: it was sent SIGTERM": {ExitCode: 143, Reason: "Error"},
		"code 137: it was sent SIGKILL": {ExitCode: 137, Reason: "Error"},
		"code 137: OOMKilled":           {ExitCode: 137, Reason: "OOMKilled"},
		"code 1: the last exception":    {ExitCode: 1, Reason: "Error"},
	} {
		container := corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &end}}
		assert.Contains(t, explainCrash(&corev1.Pod{}, container, "the last exception").Message, want)
	}
}

package gate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// The second pair has the labels and the annotation that send it to Sluice.
const otherWorkloads = `
apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: plain}}
  template:
    metadata: {labels: {app: plain}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: main, image: %[1]s, command: [sleep, infinity]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: launched, labels: {type: flink-native-kubernetes, app: launched}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: launched
  labels: {type: flink-native-kubernetes, component: jobmanager, app: launched}
  annotations: {sluice.dev/owner: launcher}
spec:
  replicas: 0
  selector: {matchLabels: {app: launched}}
  template:
    metadata: {labels: {app: launched}}
    spec:
      containers: [{name: main, image: %[1]s}]
`

func TestWithTheWebhookUnreachable(t *testing.T) {
	s := harness.Alone(t, harness.Gate)
	for _, name := range []string{"background", "foreground", "orphan", "held", "last"} {
		applyCluster(s, name, name+"-job")
	}
	addApacheFinalizer(s, "held")

	s.StopSluice()
	require.ErrorContains(t, s.TryApply(harness.SessionCluster("new", harness.Flink1)).Err, "failed calling webhook")

	t.Log("Flink resources can be deleted")
	for _, mode := range []string{"background", "foreground", "orphan"} {
		s.Kubectl("delete", "flinkdeployment", mode, "--cascade="+mode)
	}
	s.WaitGone("background-job", &v1beta1.FlinkSessionJob{})
	s.WaitGone("foreground-job", &v1beta1.FlinkSessionJob{})
	require.Empty(t, requireAlive(s, "orphan-job").OwnerReferences)
	s.Kubectl("delete", "flinkdeployment", "held", "--wait=false")
	s.Kubectl("delete", "flinksessionjob", "held-job")
	removeApacheFinalizer(s, "held")
	s.WaitGone("held", &v1beta1.FlinkDeployment{})

	t.Log("nothing else is affected")
	s.Apply(fmt.Sprintf(otherWorkloads, harness.KubectlImage))
	var deployment appsv1.Deployment
	s.Wait("plain", &deployment, "is ready", func() bool { return deployment.Status.ReadyReplicas == 1 })
	s.Kubectl("delete", "namespace", s.Namespace, "--wait=false")
	s.WaitGone("last", &v1beta1.FlinkDeployment{})

	t.Log("Sluice's own pods can come back")
	s.StartSluice()
	s.WaitGone(s.Namespace, &corev1.Namespace{})
}

func TestMarkedJobsFollowADeletionThatSluiceMissed(t *testing.T) {
	s := harness.Alone(t, harness.Gate)
	modes := []string{"background", "foreground", "orphan"}
	for _, mode := range modes {
		applyCluster(s, mode)
		applyMarked(s, mode+"-job", mode)
		addApacheFinalizer(s, mode)
	}
	s.StopSluice()

	for _, mode := range modes {
		s.Kubectl("delete", "flinkdeployment", mode, "--cascade="+mode, "--wait=false")
		var cluster v1beta1.FlinkDeployment
		s.Wait(mode, &cluster, "has lost the garbage collector's finalizer", func() bool {
			return len(cluster.Finalizers) == 1
		})
	}

	s.StartSluice()
	s.WaitGone("background-job", &v1beta1.FlinkSessionJob{})
	s.WaitGone("foreground-job", &v1beta1.FlinkSessionJob{})
	awaitSpared(s, "orphan-job")
	for _, mode := range modes {
		removeApacheFinalizer(s, mode)
	}
}

package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

var timeout = "--timeout=" + harness.Timeout.String()

const restrictedNamespace = `
apiVersion: v1
kind: Namespace
metadata:
  name: ` + harness.SluiceNamespace + `
  labels: {pod-security.kubernetes.io/enforce: restricted}
`

func TestThePackagedChartOnAnEmptyCluster(t *testing.T) {
	leaveCheckout(t)
	chart := download(t, "sluice-*.tgz")
	s := harness.Empty(t)
	sluice := s.In(harness.SluiceNamespace)
	s.Apply(restrictedNamespace)

	sluice.Helm("install", harness.Release, chart, "--wait", timeout)
	bad, good := s.TryKubectl("apply", "--filename=bad.yaml"), s.TryKubectl("apply", "--filename=good.yaml")
	require.ErrorContains(t, bad.Err, "storageDir")
	require.NoError(t, good.Err)
	sluice.Helm("test", harness.Release, "--logs", timeout)

	t.Run("Sluice may not read a tenant's Secrets", func(t *testing.T) {
		for _, verb := range []string{"get", "list", "watch"} {
			answer := s.TryKubectl("auth", "can-i", verb, "secrets", "--as=system:serviceaccount:"+harness.SluiceNamespace+":"+harness.Release)
			assert.Equal(t, "no\n", answer.Stdout, verb)
		}
	})

	require.ErrorContains(t, sluice.TryGet("flink", &corev1.ServiceAccount{}), "not found", "no job can act as Sluice")

	s.OnFlink(harness.Flink2, installApplicationChart)

	t.Log("uninstalling deletes no CRD, no job, and nothing that a job needs")
	sluice.Helm("uninstall", harness.Release)
	var job v1beta1.FlinkDeployment
	s.Get("good", &job)
	assert.Nil(t, job.DeletionTimestamp)
	for _, name := range harness.FlinkCRDs {
		var crd apiextensionsv1.CustomResourceDefinition
		s.Get(name, &crd)
		assert.Nil(t, crd.DeletionTimestamp, name)
	}
	s.Get(harness.Release+"-job", &rbacv1.ClusterRole{})
}

func installApplicationChart(s *harness.Scenario, flink harness.Flink) {
	s.Helm("install", "shop", "./shop", "--set", "image="+flink.Image())
	var cluster v1beta1.FlinkDeployment
	s.Get("shop", &cluster)
	var jobs v1beta1.FlinkSessionJobList
	s.List(&jobs, "")
	require.Len(s.T, jobs.Items, 2)
	for _, job := range jobs.Items {
		require.Len(s.T, job.OwnerReferences, 1, job.Name)
		require.Equal(s.T, cluster.UID, job.OwnerReferences[0].UID, job.Name)
	}

	s.Helm("uninstall", "shop", "--wait", timeout)
	require.Empty(s.T, s.Kubectl("get", "flinkdeployments,flinksessionjobs", "--output=name"))
}

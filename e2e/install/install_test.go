package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

var timeout = "--timeout=" + harness.Timeout.String()

// asAccount, with a name added, makes kubectl act as that service account of Sluice's namespace.
const asAccount = "--as=system:serviceaccount:" + harness.SluiceNamespace + ":"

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
	bad := s.TryKubectl("apply", "--filename=bad.yaml")
	good := s.TryKubectl("apply", "--filename=good.yaml")
	require.ErrorContains(t, bad.Err, "storageDir")
	require.NoError(t, good.Err)
	sluice.Helm("test", harness.Release, "--logs", timeout)

	t.Run("Sluice may not read a tenant's Secrets", func(t *testing.T) {
		for _, verb := range []string{"get", "list", "watch"} {
			answer := s.TryKubectl("auth", "can-i", verb, "secrets", asAccount+harness.Release)
			assert.Equal(t, "no\n", answer.Stdout, verb)
		}
	})

	t.Run("no job may start pods beside Sluice", func(t *testing.T) {
		answer := sluice.TryKubectl("auth", "can-i", "create", "pods", asAccount+"flink")
		assert.Equal(t, "no\n", answer.Stdout)
	})

	t.Run("a namespace's admin prepares it with the command that a warning quotes", func(t *testing.T) {
		team := s.Sub(t)
		team.Kubectl("delete", "serviceaccount/flink", "rolebinding/flink-role-binding")
		team.Kubectl("create", "rolebinding", "ann", "--clusterrole=admin", "--user=ann")
		apply := func() harness.Result {
			return team.TryKubectl("apply", "--filename=good.yaml", "--dry-run=server", "--as=ann")
		}
		var warned harness.Result
		team.Eventually("the admin may apply", func(c *assert.CollectT) {
			warned = apply()
			assert.NoError(c, warned.Err)
		})
		quoted := strings.Split(warned.Stderr, "`")
		require.Len(t, quoted, 3, warned.Stderr)
		for command := range strings.SplitSeq(quoted[1], " && ") {
			team.Kubectl(append(strings.Fields(command)[1:], "--as=ann")...)
		}
		team.Eventually("the warning is gone", func(c *assert.CollectT) {
			admitted := apply()
			require.NoError(c, admitted.Err)
			assert.NotContains(c, admitted.Stderr, "service-account")
		})
	})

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

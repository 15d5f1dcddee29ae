package install

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// watching leaves Flink's service account to the harness.
func watching(namespaces ...*harness.Scenario) harness.Install {
	values := `
jobServiceAccount: {create: false}
rbac: {jobRole: {create: false}, jobRoleBinding: {create: false}}
watchNamespaces:
`
	for _, s := range namespaces {
		values += fmt.Sprintf("- %s\n", s.Namespace)
	}
	return harness.Install{Values: values}
}

// applySuspendedJob stores a suspended job, on which Sluice holds its finalizer.
func applySuspendedJob(s *harness.Scenario) {
	s.Apply(`
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata: {name: idle}
spec:
  image: sluice.test/absent:1
  flinkVersion: v2_1
  job: {jarURI: "local:///orders.jar", state: suspended}`)
	var job v1beta1.FlinkDeployment
	s.Wait("idle", &job, "has a finalizer", func() bool { return len(job.Finalizers) > 0 })
}

func TestSlowAWatchedNamespaceCanBeDeletedOrLeft(t *testing.T) {
	const rights = harness.Release + "-watched"
	deleted := harness.Empty(t)
	flink := harness.Flink2
	unlisted := deleted.Sub(t)
	last := deleted.Sub(t)
	// The harness waits for the garbage collector in Sluice's namespace, so that is watched too.
	deleted.Install(watching(deleted, unlisted, last, deleted.In(harness.SluiceNamespace)))
	applySuspendedJob(unlisted)
	applySuspendedJob(last)

	t.Log("a namespace goes, with a job still running in it")
	deleted.Apply(harness.SessionCluster("shared", flink))
	deleted.Apply(harness.SessionJob("orders", "shared", deleted.ServeJar(flink)))
	deleted.Kubectl("wait", "flinksessionjob/orders", "--for=condition=Ready", timeout)
	deleted.Kubectl("delete", "namespace", deleted.Namespace, "--wait=false")
	deleted.WaitGone(deleted.Namespace, &corev1.Namespace{})

	t.Log("one that is taken off the list loses Sluice's rights at once")
	deleted.Must(deleted.TryUpgrade(watching(last), "--wait"))
	require.ErrorContains(t, unlisted.TryGet(rights, &rbacv1.RoleBinding{}), "not found")

	t.Log("uninstalling waits for no Flink resource")
	last.In(harness.SluiceNamespace).Helm("uninstall", harness.Release, "--wait", timeout)
	require.ErrorContains(t, last.TryGet(rights, &rbacv1.RoleBinding{}), "not found")
}

package run

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestSlowChartFromInstallToTheEndOfItsNamespace(t *testing.T) {
	harness.Alone(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		t := s.T
		cluster := deployment(s, "shop")
		orders := cluster.sessionJob("orders")
		payments := cluster.sessionJob("payments")

		t.Log("helm returns when the jobs run")
		chart := filepath.Join(harness.Root(), "e2e", "install", "testdata", "shop")
		s.Helm("install", "shop", chart, "--set", "image="+flink.Image(), "--wait", timeout)
		for _, job := range []resource{orders, payments} {
			require.Equal(t, v1beta1.StateRunning, job.status().JobStatus.State, job.name)
			require.Len(t, job.activeCopies(t), 1, job.name)
		}

		t.Log("another replica takes the lead, and restarts nothing")
		jobManager := cluster.jobManagerUID()
		untouched := payments.status().JobStatus.JobID
		replaceLeader(s.In(harness.SluiceNamespace))
		orders.edit("{job: {state: suspended}}")
		orders.waitReason("Suspended")
		assert.Empty(t, orders.activeCopies(t))
		payments.waitReason("JobRunning")
		assert.Equal(t, untouched, payments.status().JobStatus.JobID)
		assert.Equal(t, jobManager, cluster.jobManagerUID())

		t.Log("the namespace goes, with a job still running in it")
		s.Kubectl("delete", "namespace", s.Namespace, timeout)
	})
}

func replaceLeader(sluice *harness.Scenario) {
	var lease coordinationv1.Lease
	leader := func() string {
		pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		return pod
	}
	sluice.Get(harness.Release, &lease)
	first := leader()
	sluice.Get(first, &corev1.Pod{})
	sluice.Kubectl("delete", "pod", first, timeout)
	sluice.Wait(harness.Release, &lease, "has another holder", func() bool { return leader() != "" && leader() != first })
	sluice.WaitForReplicas()
}

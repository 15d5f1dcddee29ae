package state

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/e2e/harness"
)

const podQuota = "pod-limit"

// limitPods returns once the namespace admits no pod beyond that number.
func limitPods(s *harness.Scenario, pods int) {
	s.T.Helper()
	s.Kubectl("create", "quota", podQuota, fmt.Sprint("--hard=pods=", pods))
	var quota corev1.ResourceQuota
	s.Wait(podQuota, &quota, "is in force", func() bool { return len(quota.Status.Hard) > 0 })
}

func removePodLimit(s *harness.Scenario) {
	s.T.Helper()
	s.Kubectl("delete", "quota", podQuota)
}

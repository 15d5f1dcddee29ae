package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/e2e/harness"
)

const caSecret = harness.Release + "-ca"

func TestAResetCABundleIsRepaired(t *testing.T) {
	s := harness.Alone(t, harness.Gate)
	before := s.CABundles(t)
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		s.Kubectl("patch", kind, harness.Release, "--type=json",
			`--patch=[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`)
	}
	s.Eventually("admission works again", func(c *assert.CollectT) {
		require.Equal(c, before, s.CABundles(c))
		assert.NoError(c, s.TryApply(harness.SessionCluster("shared", harness.Flink1)).Err)
	})
}

func TestNoApplyFails(t *testing.T) {
	gate := harness.Alone(t, harness.Gate)
	during := func(name string, disturb func(sluice *harness.Scenario)) {
		t.Run(name, func(t *testing.T) {
			s := gate.Sub(t)
			s.WhileApplying(func() { disturb(s.In(harness.SluiceNamespace)) })
		})
	}

	during("a forced rotation", func(s *harness.Scenario) {
		old := currentCA(s)
		s.WaitForNewCertificate(func() { s.Kubectl("delete", "secret", caSecret) })
		dropPreviousCA(s, old)
	})

	during("the loss of a replica", func(s *harness.Scenario) {
		lost := replicas(s)[0]
		s.Kubectl("delete", "pod", lost)
		s.WaitForReplicas()
		require.NotContains(s.T, replicas(s), lost)
	})

	during("an upgrade", func(s *harness.Scenario) {
		old := replicas(s)
		s.Must(s.TryUpgrade(harness.Install{GateOnly: true, Values: "logLevel: debug"}, "--wait"))
		s.WaitForReplicas()
		for _, pod := range replicas(s) {
			require.NotContains(s.T, old, pod)
		}
	})
}

func TestSlowRenewalOfAnAgeingCA(t *testing.T) {
	s := harness.Alone(t, harness.Install{GateOnly: true, Values: "certs: {lifetime: 2m}"})
	sluice := s.In(harness.SluiceNamespace)
	// The lifetime applies from the next CA on, and later scenarios should not inherit a short one.
	s.WaitForNewCertificate(func() { sluice.Kubectl("delete", "secret", caSecret) })
	defer func() {
		s.Install(harness.Gate)
		s.WaitForNewCertificate(func() { sluice.Kubectl("delete", "secret", caSecret) })
	}()

	s.WhileApplying(func() {
		old := currentCA(sluice)
		s.WaitForNewCertificate(func() {})
		s.Eventually("the old CA has expired and is dropped", func(c *assert.CollectT) {
			for _, bundle := range s.CABundles(c) {
				assert.NotContains(c, bundle, old)
			}
		})
	})
}

// dropPreviousCA makes the API server connect again and trust nothing but the new CA.
func dropPreviousCA(s *harness.Scenario, old string) {
	s.T.Helper()
	current := currentCA(s)
	require.NotEqual(s.T, old, current)
	for _, bundle := range s.CABundles(s.T) {
		require.Contains(s.T, bundle, old)
		require.Contains(s.T, bundle, current)
	}
	s.Kubectl("patch", "secret", caSecret, "--type=merge", `--patch={"data": {"previous.crt": null}}`)
	s.Eventually("only the new CA is trusted", func(c *assert.CollectT) {
		for _, bundle := range s.CABundles(c) {
			assert.Equal(c, current, bundle)
		}
	})
}

func currentCA(s *harness.Scenario) string {
	s.T.Helper()
	var secret corev1.Secret
	s.Get(caSecret, &secret)
	require.NotEmpty(s.T, secret.Data["ca.crt"])
	return string(secret.Data["ca.crt"])
}

func replicas(s *harness.Scenario) []string {
	s.T.Helper()
	var pods corev1.PodList
	s.List(&pods, harness.SluicePods)
	var names []string
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	require.Len(s.T, names, 2)
	return names
}

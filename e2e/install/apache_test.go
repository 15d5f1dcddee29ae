package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestFromGateOnlyToFull(t *testing.T) {
	leaveCheckout(t)
	s := harness.Empty(t)
	sluice := s.In(harness.SluiceNamespace)
	s.ApplyForeignCRDs()
	theirs := flinkCRDs(s)

	t.Log("gate-only mode leaves the CRDs as they are")
	s.Must(s.TryUpgrade(harness.Gate, "--wait"))
	require.ErrorContains(t, s.TryKubectl("apply", "--filename=bad.yaml").Err, "storageDir")
	s.Kubectl("apply", "--filename=good.yaml")
	sluice.Helm("test", harness.Release, "--logs", timeout)
	require.Equal(t, theirs, flinkCRDs(s))
	var before, after v1beta1.FlinkDeployment
	s.Get("good", &before)

	t.Log("full mode takes them over only when told to")
	require.ErrorContains(t, s.TryUpgrade(harness.Full).Err, "invalid ownership metadata")
	require.Equal(t, theirs, flinkCRDs(s))
	s.WhileApplying(func() {
		s.Must(s.TryUpgrade(harness.Full, "--wait", "--take-ownership", "--force-conflicts"))
		s.WaitForReplicas()
	})
	for i, crd := range flinkCRDs(s) {
		assert.Equal(t, theirs[i].UID, crd.UID, crd.Name)
		assert.Equal(t, "sluice", crd.Labels["app.kubernetes.io/name"], crd.Name)
		status := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
		assert.Contains(t, status.Properties, "conditions", crd.Name)
	}
	s.Get("good", &after)
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, before.Spec, after.Spec)
	assert.Equal(t, before.Generation, after.Generation)
}

func flinkCRDs(s *harness.Scenario) []apiextensionsv1.CustomResourceDefinition {
	s.T.Helper()
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(harness.FlinkCRDs))
	for i, name := range harness.FlinkCRDs {
		s.Get(name, &crds[i])
	}
	return crds
}

package harness

import (
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StopSluice waits until no replica of Sluice runs. Only a scenario that runs alone may call it.
func (s *Scenario) StopSluice() {
	s.T.Helper()
	s.In(SluiceNamespace).Kubectl("scale", "deployment", Release, "--replicas=0")
	s.WaitForReplicas()
}

// StartSluice undoes [Scenario.StopSluice].
func (s *Scenario) StartSluice() {
	s.T.Helper()
	s.In(SluiceNamespace).Kubectl("scale", "deployment", Release, "--replicas=2")
	s.WaitForReplicas()
}

// Wipe replaces the scenario's namespace with an empty one of the same name, as if the whole cluster had been lost.
// The [Scenario.HostPath] stays. Sluice must be stopped, so that it has no chance to stop a job or record anything.
func (s *Scenario) Wipe() {
	s.T.Helper()
	s.Kubectl("delete", "namespace", s.Namespace, "--wait=false")
	for _, object := range s.flinkObjects(s.T.Context(), client.InNamespace(s.Namespace)) {
		s.forceDelete(&object)
	}
	s.WaitGone(s.Namespace, &corev1.Namespace{})
	require.NoError(s.T, s.Client.Create(s.T.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   s.Namespace,
		Labels: map[string]string{scenarioLabel: "true"},
	}}))
	s.applyJobRBAC()
}

package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestEnvFromCannotMoveTheConfiguration(t *testing.T) {
	const container = "podTemplate: {spec: {containers: [{name: flink-main-container, envFrom: [{secretRef: {name: keys}}]"
	objects := rendered(t, `image: "flink:1.20"`, container+"}]}}")
	variables := objects.JobManager.Spec.Template.Spec.Containers[0].Env
	assert.Contains(t, variables, corev1.EnvVar{Name: "FLINK_CONF_DIR", Value: "/opt/flink/conf"})
	assert.Contains(t, objects.ConfigMaps[1].Data["taskmanager-pod-template.yaml"], "FLINK_CONF_DIR")

	objects = rendered(t, `image: "flink:1.20"`, container+", env: [{name: FLINK_CONF_DIR, value: /own}]}]}}")
	variables = objects.JobManager.Spec.Template.Spec.Containers[0].Env
	assert.Equal(t, corev1.EnvVar{Name: "FLINK_CONF_DIR", Value: "/own"}, variables[0], "the template's own stays")

	objects = rendered(t, "image: acme/flink", container+"}]}}")
	for _, variable := range flinkContainer(objects.JobManager).Env {
		assert.NotEqual(t, "FLINK_CONF_DIR", variable.Name, "another image's own stays")
	}
}

package webhook_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// jobManager is the Deployment that Flink's own client creates.
func jobManager(name, owner string, patches ...string) *unstructured.Unstructured {
	patches = append(patches, fmt.Sprintf(`
metadata: {labels: &labels {app: %s, type: flink-native-kubernetes, component: jobmanager}}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec: {containers: [{name: flink-main-container, image: registry.invalid/flink}]}`, name))
	if owner != "" {
		patches = append(patches, annotated(v1beta1.AnnotationOwner, owner))
	}
	return manifest("apps/v1", "Deployment", name, patches...)
}

func haConfigMap(cluster string) *unstructured.Unstructured {
	return manifest("v1", "ConfigMap", cluster+"-cluster-config-map",
		fmt.Sprintf(`metadata: {labels: {app: %s, type: flink-native-kubernetes, configmap-type: high-availability}}`,
			cluster))
}

func TestClustersThatFlinkLaunches(t *testing.T) {
	w := newTenant(t)
	launcher := annotated(v1beta1.AnnotationOwner, "launcher")

	w.run("the launcher owns the Deployment and the HA data", func(w tenant) {
		nightly := w.create(batchJob("nightly")).admitted()
		flinkClient, _ := w.asPod("nightly-1", controlledBy(nightly))
		deployment := flinkClient.create(jobManager("orders", "launcher")).admitted()
		assert.Equal(w, ownedBy(nightly), deployment.GetOwnerReferences())

		manager, pod := w.asPod("orders-1", launcher)
		data := manager.create(haConfigMap("orders")).admitted()
		assert.Equal(w, ownedBy(nightly), data.GetOwnerReferences())

		w.delete(deployment)
		w.delete(data)
		assert.Equal(w, ownedBy(pod), manager.create(haConfigMap("orders")).admitted().GetOwnerReferences(),
			"a dying JobManager creates it again")
	})
	w.run("a named owner", func(w tenant) {
		anchor := w.create(manifest("v1", "ConfigMap", "anchor")).admitted()
		assert.Equal(w, ownedBy(anchor), w.create(jobManager("orders", "ConfigMap/anchor")).admitted().GetOwnerReferences())
	})
	w.run("no usable owner is a warning", func(w tenant) {
		got := w.create(jobManager("orders", "launcher"))
		require.NoError(w, got.err)
		assert.Empty(w, got.object.GetOwnerReferences())
		assert.Contains(w, got.text(), "names no owner")
		assert.Empty(w, w.create(haConfigMap("orders")).admitted().GetOwnerReferences())
	})
	w.run("the HA data of any other cluster outlives it", func(w tenant) {
		anchor := w.create(manifest("v1", "ConfigMap", "anchor")).admitted()
		managed := annotated(v1beta1.AnnotationGeneration, "1")
		w.create(jobManager("unasked", "", controlledBy(anchor))).admitted()
		w.create(jobManager("managed", "launcher", controlledBy(anchor), managed)).admitted()
		manager, _ := w.asPod("managed-1", launcher, managed)
		for _, name := range []string{"unasked", "managed", "gone"} {
			assert.Empty(w, manager.create(haConfigMap(name)).admitted().GetOwnerReferences(), name)
		}
	})
}

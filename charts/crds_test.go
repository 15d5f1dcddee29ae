package charts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/internal/kube"
)

const (
	blueGreenCRD = "flinkbluegreendeployments.flink.apache.org"
	// createForeignCRD stands for the Apache operator's chart.
	createForeignCRD = `kubectl create -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + blueGreenCRD + `}
spec:
  group: flink.apache.org
  scope: Namespaced
  names: {kind: FlinkBlueGreenDeployment, plural: flinkbluegreendeployments}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
END`
)

func TestAnUpgradeLeavesAnotherOperatorsBlueGreenCRDUntilItIsToldOtherwise(t *testing.T) {
	eachHelm(t, func(h helm) {
		c := startCluster(h)
		owner := func() string {
			crd := kube.WithKind(kube.CRD, metav1.ObjectMeta{})
			require.NoError(h, c.get("", blueGreenCRD, crd))
			return crd.Annotations["meta.helm.sh/release-name"]
		}
		c.shell(createForeignCRD)
		c.install()
		assert.Contains(h, c.install(), "crds.replaceBlueGreen=true")
		assert.Empty(h, owner())

		replace := []string{"--set=crds.replaceBlueGreen=true", "--take-ownership"}
		if c.appliesOnServer() {
			replace = append(replace, "--force-conflicts")
		}
		c.install(replace...)
		assert.Equal(h, "sluice", owner())
		assert.NotContains(h, c.install("--reset-values"), "replaceBlueGreen")

		h.Log("a CRD that is no longer the release's is not deleted")
		c.shell("kubectl delete crd " + blueGreenCRD + " && " + createForeignCRD)
		_, _, _ = c.run("upgrade", "sluice", chart, "--namespace=ops") // Helm 3 takes it back, and Helm 4 reports a conflict.
		require.NoError(h, c.get("", blueGreenCRD, kube.WithKind(kube.CRD, metav1.ObjectMeta{})))
	})
}

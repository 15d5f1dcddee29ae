package webhook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const blueGreenCRD = `spec: {group: flink.apache.org, scope: Namespaced,
	names: {kind: FlinkBlueGreenDeployment, plural: flinkbluegreendeployments},
	versions: [{name: v1beta1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`

func TestABlueGreenDeploymentIsAlwaysAdmittedAndFullModeWarns(t *testing.T) {
	crd := manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "flinkbluegreendeployments.flink.apache.org",
		blueGreenCRD)
	require.NoError(t, client.IgnoreAlreadyExists(shared.Client.Create(t.Context(), crd)))
	orders := manifest("flink.apache.org/v1beta1", "FlinkBlueGreenDeployment", "orders",
		`spec: {template: {spec: nonsense}}`)

	w := newTenant(t)
	w.eventually("the CRD is served", func() bool { return w.create(orders, client.DryRunAll).err == nil })
	created := w.create(orders)
	created.admitted("not-supported")
	assert.Contains(t, created.text(), "no blue/green deployments")
	w.edit(orders, `spec: {template: {spec: other}}`).admitted("not-supported")
	w.edit(orders, `metadata: {finalizers: [example.com/hold]}`).admitted()

	w.stopSluice()
	w.edit(orders, `spec: {template: {spec: unseen}}`).admitted()

	startTenant(t, shared, true).create(orders).admitted()
}

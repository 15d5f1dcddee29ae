package webhook_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
)

func inTemplate(patch string) string { return "spec: {template: {" + patch + "}}" }

// blueGreen has an application with those patches as its template.
func blueGreen(name string, patches ...string) *unstructured.Unstructured {
	parent := manifest(v1beta1.GroupVersion.String(), v1beta1.KindBlueGreen, name)
	spec := cluster(name, append([]string{application}, patches...)...).Object["spec"]
	parent.Object["spec"] = map[string]any{"template": map[string]any{"spec": spec}}
	return parent
}

func TestTheTemplateOfABlueGreenDeploymentIsValidatedInBothModes(t *testing.T) {
	for _, gateOnly := range []bool{false, true} {
		t.Run(fmt.Sprint("gate-only ", gateOnly), func(t *testing.T) {
			w := startTenant(t, shared, gateOnly)
			assert.Contains(t, w.create(blueGreen("tiny", tinyMemory)).refused("memory-too-small"),
				"spec.template.spec.taskManager.resource.memory")
			orders := w.create(blueGreen("orders")).admitted()
			assert.Nil(t, field(orders, "spec.template.spec.mode"), "only the children get defaults")
			assert.EqualValues(t, -1, field(w.get(orders), "status.observedGeneration"))
			w.edit(orders, inTemplate(tinyMemory)).refused("memory-too-small")

			w.install(flinkPolicy("narrow-colours", narrow))
			w.awaitAnswer(blueGreen("wide", wide), true, "narrow-colours/narrow")
		})
	}
}

func TestABrokenBlueGreenDeploymentCanBeSuspendedAndDeleted(t *testing.T) {
	w := newTenant(t)
	orders := w.beforeSluice().create(blueGreen("orders", tinyMemory)).admitted()
	w.edit(orders, inTemplate(`spec: {restartNonce: 1}`)).admitted("memory-too-small")
	w.edit(orders, inTemplate(suspend)).admitted()
	w.stopSluice()
	w.edit(orders, hold).admitted()
	w.edit(orders, release).admitted()
	w.delete(orders)
}

func TestAnEditOfATemplateIsComparedWithTheActiveChild(t *testing.T) {
	w := newTenant(t)
	orders := w.create(blueGreen("orders", bucketHA)).admitted()
	blue := cluster("orders-blue", application, bucketHA)
	blue.SetOwnerReferences(ownedBy(orders))
	blue = w.create(blue).admitted()

	status := v1beta1.CommonStatus{JobStatus: v1beta1.JobStatus{State: v1beta1.StateRunning}}
	status.ReconciliationStatus.LastReconciledSpec = fmt.Sprintf(`{"spec": %s, "resource_metadata": {"apiVersion": "v"}}`,
		must(json.Marshal(blue.Object["spec"])))
	status.Sluice = &v1beta1.ReconcilerState{
		StatusChecksum: workload.StatusChecksum(&status),
		UpgradeMode:    v1beta1.UpgradeLastState,
		Run:            &v1beta1.Run{WasRunning: true},
		Restore:        v1beta1.Restore{Source: v1beta1.RestoreEmpty},
	}
	blue.Object["status"] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(&status))
	require.NoError(t, w.api.Status().Update(t.Context(), blue))

	nonce := 0
	w.eventually("the edit is explained", func() bool {
		nonce++
		return strings.Contains(w.edit(orders, inTemplate(fmt.Sprintf(`spec: {restartNonce: %d}`, nonce))).text(),
			"on the other colour from a new savepoint, once the old job has stopped")
	})
	assert.Contains(t, w.edit(orders, inTemplate(stateless)).refused("state-loss-unconfirmed"),
		"spec.template.spec.job.upgradeMode")
	generation := fmt.Sprint(w.get(orders).GetGeneration())
	w.edit(orders, annotated(v1beta1.AnnotationConfirmStateLoss, generation)+"\n"+inTemplate(stateless)).admitted()
}

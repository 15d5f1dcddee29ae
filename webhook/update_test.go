package webhook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/testenv"
)

func TestAnUpdateIsRefusedOnlyForWhatItIntroduces(t *testing.T) {
	w := newTenant(t)
	w.run("an application that was already invalid", func(w tenant) {
		old := w.beforeSluice().create(cluster("orders", application, tinyMemory)).admitted()
		w.edit(old, relabel).admitted("memory-too-small")
		w.edit(old, `spec: {job: {parallelism: 2}}`).admitted("memory-too-small")
		w.edit(old, `spec: {job: {parallelism: 0}}`).refused("parallelism-invalid")
		w.edit(old, `spec: {job: {parallelism: 0, state: suspended}}`).refused("parallelism-invalid")
		w.edit(old, suspend).admitted()
		w.delete(old)
		assert.False(w, w.exists(old))
	})
	w.run("a job whose cluster is gone", func(w tenant) {
		old := w.beforeSluice().create(job("orders")).admitted()
		w.edit(old, relabel).admitted("deployment-missing")
		w.edit(old, suspend).admitted()
		w.delete(old)
	})
	w.run("a canary", func(w tenant) {
		const label = `metadata: {labels: {flink.apache.org/canary: "true"}}`
		const unlabel = `metadata: {labels: null}`
		sent := cluster("canary", application, tinyMemory, label)
		canary := w.create(sent).admitted()
		assert.Equal(w, sent.Object["spec"], canary.Object["spec"])
		w.create(job("canary", label)).admitted()
		w.edit(canary, unlabel).refused("memory-too-small")
		w.edit(canary, unlabel+"\n"+suspend).refused("memory-too-small")
		promoted := w.edit(canary, unlabel+"\n"+`spec: {taskManager: {resource: {memory: 2g}}}`).admitted()
		assert.Equal(w, "native", field(promoted, "spec.mode"))
	})
}

func TestWhileSluiceIsDown(t *testing.T) {
	w := newTenant(t)
	session := w.create(cluster("shared", hold)).admitted()
	orders := w.create(job("orders", hold)).admitted()
	w.stopSluice()

	const down = "failed calling webhook"
	require.ErrorContains(t, w.create(job("new")).err, down)
	require.ErrorContains(t, w.edit(orders, relabel).err, down)
	w.create(jobManager("launched", "launcher")).admitted()
	w.create(haConfigMap("launched")).admitted()
	w.edit(orders, disown).admitted()
	require.NoError(t,
		w.api.Status().Patch(t.Context(), orders, client.RawPatch(client.Merge.Type(), toJSON(`status: {error: failed}`))))

	w.delete(orders)
	w.delete(session)
	require.ErrorContains(t, w.edit(orders, `spec: {job: {parallelism: 2}}`).err, down, "deletion is no way round")
	w.edit(orders, release).admitted()
	w.edit(session, `metadata: {finalizers: null, labels: {team: etl}}`).admitted()
	assert.False(t, w.exists(orders))
	assert.False(t, w.exists(session))
}

// Another operator's CRDs may hold fields and values that Sluice's types do not.
func TestWithCRDsThatKeepEverything(t *testing.T) {
	env := testenv.New(t, testenv.CRDsAndWebhooks)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "flinkdeployments.flink.apache.org"}, crd))
	original := crd.DeepCopy()
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{
		Type: "object", XPreserveUnknownFields: ptr.To(true),
	}
	require.NoError(t, env.Client.Patch(t.Context(), crd, client.MergeFrom(original)))
	w := startTenant(t, env, false)
	const undecodable = `spec: {job: {args: all}}`
	before := w.beforeSluice()
	w.eventually("the CRD takes effect", func() bool {
		return before.create(cluster("orders", undecodable), client.DryRunAll).err == nil
	})

	w.run("unknown fields are kept", func(w tenant) {
		stored := w.create(cluster("orders", application,
			`spec: {future: {id: 9007199254740993}, job: {future: [a, {b: c}]}}`)).admitted()
		assert.Equal(w, "running", field(stored, "spec.job.state"))
		assert.Equal(w, int64(9007199254740993), field(stored, "spec.future.id"))
		assert.Equal(w, []any{"a", map[string]any{"b": "c"}}, field(stored, "spec.job.future"))
	})
	w.run("an object that does not decode", func(w tenant) {
		assert.Contains(w, w.create(cluster("orders", application, undecodable)).refused("spec-undecodable"), "spec.job.args")
		old := w.beforeSluice().create(cluster("orders", application, undecodable)).admitted()
		w.edit(old, relabel).admitted("spec-undecodable")
		w.edit(old, tinyMemory).refused("spec-undecodable")
		w.edit(old, suspend).admitted()
		w.edit(old, `spec: {job: {args: [all], parallelism: 0}}`).refused("parallelism-invalid")
		w.delete(old)

		fixed := w.beforeSluice().create(cluster("fixed", application, undecodable)).admitted()
		w.edit(fixed, `spec: {job: {args: [all]}}`).admitted()
	})
}

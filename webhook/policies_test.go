package webhook_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/internal/testenv"
)

const (
	narrow = `spec: {rules: [{name: narrow, expression: "job == null || job.parallelism <= 4", ` +
		`message: too wide, fix: Narrow it}]}`
	wide = `spec: {job: {parallelism: 8}}`
)

func flinkPolicy(name string, patches ...string) *unstructured.Unstructured {
	return manifest(v1alpha1.GroupVersion.String(), v1alpha1.KindPolicy, name, patches...)
}

// install creates a policy for the namespaces that have its name as a label, and labels this one.
func (w tenant) install(policy *unstructured.Unstructured) *unstructured.Unstructured {
	w.Helper()
	require.NoError(w,
		unstructured.SetNestedField(policy.Object, "true", "spec", "namespaceSelector", "matchLabels", policy.GetName()))
	stored := w.create(policy).admitted()
	w.Cleanup(func() { assert.NoError(w, client.IgnoreNotFound(w.api.Delete(context.Background(), stored))) })
	w.labelForPolicy(policy.GetName())
	return stored
}

func (w tenant) labelForPolicy(policy string) {
	w.edit(manifest("v1", "Namespace", w.namespace), fmt.Sprintf(`metadata: {labels: {%s: "true"}}`, policy)).admitted()
}

// awaitAnswer waits until a dry run of the object is refused or not, with exactly these findings.
func (w tenant) awaitAnswer(object *unstructured.Unstructured, refused bool, rules ...string) {
	w.Helper()
	require.EventuallyWithT(w, func(t *assert.CollectT) {
		got := w.create(object, client.DryRunAll)
		assert.Equal(t, refused, got.err != nil, got.text())
		assert.ElementsMatch(t, rules, rulesIn(fmt.Sprintf("%v\n%s", got.err, strings.Join(got.warnings, "\n"))))
	}, testenv.Patience, testenv.Poll)
}

func TestAPolicyGoesFromAuditToEnforce(t *testing.T) {
	w := newTenant(t)
	tooWide := cluster("new", application, wide)
	audited := metrics.Audited.WithLabelValues("team/narrow", "error")
	before := testutil.ToFloat64(audited)
	policy := w.install(flinkPolicy("team", narrow, `spec: {action: audit}`))
	w.eventually("the finding is counted", func() bool {
		return w.create(tooWide, client.DryRunAll).err == nil && testutil.ToFloat64(audited) > before
	})

	w.edit(policy, `spec: {action: warn}`).admitted()
	w.awaitAnswer(tooWide, false, "team/narrow")
	old := w.create(cluster("old", application, wide)).admitted("team/narrow")

	w.edit(policy, `spec: {action: enforce}`).admitted()
	w.awaitAnswer(tooWide, true, "team/narrow")
	w.edit(old, `spec: {restartNonce: 1}`).admitted("team/narrow")
	w.inNewNamespace().create(tooWide).admitted()

	w.edit(policy,
		`spec: {existingFaults: block, exceptions: [{rules: [narrow], namespace: "`+w.namespace+
			`", names: [new], reason: r, expires: 2999-01-01}]}`).admitted()
	w.awaitAnswer(tooWide, false)
	w.edit(old, `spec: {restartNonce: 2}`).refused("team/narrow")
	w.edit(old, relabel).admitted("team/narrow")
	w.edit(old, suspend).admitted()
	w.create(cluster("canary", application, wide, `metadata: {labels: {flink.apache.org/canary: "true"}}`)).admitted()
	w.delete(old)

	w.delete(policy)
	w.awaitAnswer(cluster("other", application, wide), false)
}

func TestASelectedResourceKeepsItsLabel(t *testing.T) {
	w := newTenant(t)
	const gold = `metadata: {labels: {tier: gold}}`
	w.install(flinkPolicy("gold", narrow, `spec: {objectSelector: {matchLabels: {tier: gold}}}`))
	w.awaitAnswer(cluster("wide", application, gold, wide), true, "gold/narrow")

	orders := w.create(cluster("orders", application, gold)).admitted()
	w.edit(orders, `{metadata: {labels: {tier: null}}, spec: {job: {state: suspended}}}`).refused("gold/label-removed")
	w.edit(orders, `metadata: {labels: {tier: null, flink.apache.org/canary: "true"}}`).refused("gold/label-removed")
	w.edit(orders, `metadata: {labels: {flink.apache.org/canary: "true"}}`).refused("gold/label-removed")
	w.edit(orders, `{metadata: {labels: {chart: v2}}, spec: {job: {state: suspended}}}`).admitted()
	w.edit(orders, `spec: {job: {state: running, parallelism: 8}}`).refused("gold/narrow")
}

func TestAReplaceKeepsAPolicysDefaults(t *testing.T) {
	w := newTenant(t)
	policy := w.install(flinkPolicy("dirs",
		`spec: {defaults: [{flinkConfiguration: {state.checkpoints.dir: "s3://state/$(name)", parallelism.default: "3"}}]}`))
	written := cluster("orders", application, `spec: {flinkConfiguration: {taskmanager: {numberOfTaskSlots: 2}}}`)
	w.eventually("defaults are added", func() bool {
		return w.create(written, client.DryRunAll).object.GetAnnotations() != nil
	})

	w.mustKubectl("apply", written)
	stored := w.get(written)
	assert.Equal(t, map[string]any{
		"execution.checkpointing.dir": "s3://state/orders",
		"parallelism.default":         "3",
		"taskmanager":                 map[string]any{"numberOfTaskSlots": int64(2)},
	}, field(stored, "spec.flinkConfiguration"))
	assert.Nil(t, field(stored, "spec.job.parallelism"), "Sluice's own default would override the policy's")
	assert.Equal(t, "last-state", field(stored, "spec.job.upgradeMode"), "for the policy's checkpoint directory")

	w.delete(policy)
	w.eventually("the policy is gone", func() bool {
		other := w.create(cluster("other", application), client.DryRunAll)
		return other.err == nil && other.object.GetAnnotations() == nil
	})
	for _, command := range []string{"apply", "replace", "apply --server-side", "replace"} {
		w.mustKubectl(command, written)
		assert.Equal(t, stored.GetGeneration(), w.get(written).GetGeneration(), command)
	}
}

func TestInvalidPoliciesAndAnAbsentCRD(t *testing.T) {
	env := testenv.New(t, testenv.CRDsAndWebhooks)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "flinkpolicies.sluice.dev"}, crd))
	require.NoError(t, env.Client.Delete(t.Context(), crd))
	require.Eventually(t, func() bool {
		return env.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd.DeepCopy()) != nil
	}, testenv.Patience, testenv.Poll)

	w := startTenant(t, env, false)
	tooWide := cluster("orders", application, wide)
	w.create(tooWide, client.DryRunAll).admitted()

	crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name}
	require.NoError(t, env.Client.Create(t.Context(), crd))
	w.eventually("the CRD is served", func() bool { return w.create(flinkPolicy("team", narrow)).err == nil })
	w.awaitAnswer(tooWide, true, "team/narrow")

	bad := flinkPolicy("bad",
		`spec: {severities: {jar-not-allowed: ignore, nonsense: error}, `+
			`rules: [{name: r, expression: "1 +", message: m, fix: f}]}`)
	refusal := w.create(bad).refused()
	for _, cause := range []string{"no policy can lower this rule", "no built-in rule has this name", "does not compile"} {
		assert.Contains(t, refusal, cause)
	}

	w.stopSluice()
	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "sluice"}}
	failOpen := client.RawPatch("application/strategic-merge-patch+json",
		toJSON(`webhooks: [{name: policy.sluice.dev, failurePolicy: Ignore}]`))
	require.NoError(t, env.Client.Patch(t.Context(), configuration, failOpen))
	w.eventually("it is stored unchecked", func() bool { return w.create(bad).err == nil })

	w = startTenant(t, env, false)
	got := w.create(tooWide)
	got.refused("team/narrow")
	assert.Equal(t, []string{"bad/invalid"}, rulesIn(strings.Join(got.warnings, "\n")))
	assert.InDelta(t, 1, testutil.ToFloat64(metrics.Policies.WithLabelValues("invalid")), 0)
	assert.Contains(t, serverLog.String(), "a FlinkPolicy is invalid")
}

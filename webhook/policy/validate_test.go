package policy_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/webhook/policy"
)

const (
	raise     = "severities: {ha-advised: error}\n"
	ignore    = "severities: {replicas-invalid: ignore}\n"
	lower     = "severities: {replicas-invalid: warning}\n"
	insist    = "severities: {replicas-invalid: error}\n"
	warn      = "action: warn\n"
	audit     = "action: audit\n"
	block     = "existingFaults: block\n"
	onlyGold  = "objectSelector: {matchLabels: {tier: gold}}\n"
	onlyProd  = "namespaceSelector: {matchLabels: {env: prod}}\n"
	onlyNamed = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}\n"
)

func except(rule, more string) string {
	return fmt.Sprintf("exceptions: [{rules: [%s], reason: r, %s}]\n", rule, more)
}

func TestValidate(t *testing.T) {
	type list = []string
	const current = "namespace: etl, names: [orders], expires: 2030-06-16"
	create := func(patches ...string) request { return request{object: app(patches...)} }
	// update applies the last patch to an object that has the others.
	update := func(patches ...string) request {
		return request{object: app(patches...), old: app(patches[:len(patches)-1]...)}
	}
	for name, row := range map[string]struct {
		policies       list
		request        request
		shown, audited list
	}{
		"a rule that holds":               {list{narrow}, create(), nil, nil},
		"a rule that fails":               {list{narrow}, create(wide), list{"error a/narrow"}, nil},
		"a rule for another type":         {list{narrow}, request{object: cluster()}, nil, nil},
		"raised":                          {list{raise}, create(advised), list{"error ha-advised"}, nil},
		"lowered":                         {list{lower}, create(broken), list{"warning replicas-invalid"}, nil},
		"ignored":                         {list{ignore}, create(broken), nil, nil},
		"the strictest wins":              {list{ignore, insist, lower}, create(broken), list{"error replicas-invalid"}, nil},
		"a policy that names no severity": {list{ignore, narrow}, create(broken), nil, nil},
		"warn refuses nothing": {
			list{warn + raise + narrow}, create(advised, wide), list{"warning ha-advised", "warning a/narrow"}, nil,
		},
		"warn lowers nothing":           {list{warn + ignore}, create(broken), list{"error replicas-invalid"}, nil},
		"warn restores an ignored rule": {list{warn + insist, ignore}, create(broken), list{"warning replicas-invalid"}, nil},
		"audit shows nothing": {
			list{audit + raise + narrow},
			create(advised, wide),
			list{"warning ha-advised"},
			list{"error a/narrow", "error ha-advised"},
		},
		"audit lowers nothing": {list{audit + lower}, create(broken), list{"error replicas-invalid"}, nil},
		"old faults warn": {
			list{raise + narrow}, update(advised, wide, restart), list{"warning ha-advised", "warning a/narrow"}, nil,
		},
		"new faults refuse": {list{narrow}, update(wide), list{"error a/narrow"}, nil},
		"old faults block": {
			list{block + narrow}, update(broken, wide, restart), list{"error replicas-invalid", "error a/narrow"}, nil,
		},
		"not those of another": {list{narrow, block}, update(wide, restart), list{"warning a/narrow"}, nil},
		"nor a change of labels": {
			list{block + narrow}, update(broken, wide, gold), list{"warning replicas-invalid", "warning a/narrow"}, nil,
		},
		"nor a suspension": {
			list{block + rule("job.state == 'running'")}, update(broken, suspend), list{"warning replicas-invalid"}, nil,
		},
		"nor while warning": {list{warn + block}, update(broken, restart), list{"warning replicas-invalid"}, nil},
		"a rule about a change": {
			list{rule("oldObject == null || !has(object.spec.restartNonce) || has(oldObject.spec.restartNonce)")},
			update(restart),
			list{"error a/r"},
			nil,
		},
		"an exception":       {list{except("narrow", current) + narrow}, create(wide), nil, nil},
		"for its own policy": {list{except("narrow", current) + narrow, narrow}, create(wide), list{"error b/narrow"}, nil},
		"that expired": {
			list{except("narrow", "namespace: etl, expires: 2030-06-15") + narrow}, create(wide), list{"error a/narrow"}, nil,
		},
		"for another name": {
			list{except("narrow", current) + narrow}, create(wide, "metadata: {name: other}"), list{"error a/narrow"}, nil,
		},
		"for another namespace": {
			list{except("narrow", current) + narrow}, create(wide, "metadata: {namespace: other}"), list{"error a/narrow"}, nil,
		},
		"for another type": {
			list{except("narrow", current+", appliesTo: [SessionJob]") + narrow}, create(wide), list{"error a/narrow"}, nil,
		},
		"to a built-in": {list{except("replicas-invalid", current)}, create(broken), nil, nil},
		"that another insists on": {
			list{except("replicas-invalid", current), insist}, create(broken), list{"error replicas-invalid"}, nil,
		},
		"without the label": {list{onlyGold + narrow}, create(wide), nil, nil},
		"with the label":    {list{onlyGold + narrow}, create(wide, gold), list{"error a/narrow"}, nil},
		"removing the label": {
			list{onlyGold + narrow},
			request{object: app(wide), old: app(gold)},
			list{"error a/label-removed", "error a/narrow"},
			nil,
		},
		"removing it with an exception": {
			list{onlyGold + except("label-removed", current)}, request{object: app(), old: app(gold)}, nil, nil,
		},
		"a namespace by name": {
			list{fmt.Sprintf(onlyNamed, "etl") + narrow, fmt.Sprintf(onlyNamed, "web") + narrow},
			create(wide),
			list{"error a/narrow"},
			nil,
		},
		"a namespace by label": {
			list{onlyProd + narrow},
			request{object: app(wide), namespaceLabels: map[string]string{"env": "prod"}},
			list{"error a/narrow"},
			nil,
		},
		"a namespace without it": {
			list{onlyProd + narrow}, request{object: app(wide), namespaceLabels: map[string]string{}}, nil, nil,
		},
		"a namespace not known": {list{onlyProd + narrow}, create(wide), list{"warning a/namespace-unknown"}, nil},
		"a cluster not known": {
			list{rule("'a' in config")}, request{object: sessionJob()}, list{"warning deployment-missing", "warning a/r"}, nil,
		},
		"a cluster not needed": {
			list{narrow}, request{object: sessionJob(wide)}, list{"error a/narrow", "warning deployment-missing"}, nil,
		},
		"a spec that does not decode":   {list{narrow}, create("spec: {image: []}"), list{"error spec-undecodable"}, nil},
		"a status that does not decode": {list{narrow}, create(wide, "status: {error: []}"), list{"error a/narrow"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			policies := set(t, row.policies...)
			result := policies.Validate(row.request.input())
			assert.Equal(t, row.shown, names(result.Findings), "%v", result.Findings)
			assert.Equal(t, row.audited, names(result.Audited))
			slices.Reverse(policies)
			assert.Equal(t, result, policies.Validate(row.request.input()), "the order of the policies does not matter")
		})
	}
}

func TestFindingsSayWhichPolicyDecided(t *testing.T) {
	for spec, want := range map[string]string{
		raise:         `FlinkPolicy "a" makes this an error.`,
		raise + warn:  `Once enforced, FlinkPolicy "a" makes this an error.`,
		raise + block: `FlinkPolicy "a" lets the spec change only once it is mended.`,
		raise + except("ha-advised", "namespace: etl, expires: 2030-01-01"): "Its exception expired on 2030-01-01.",
	} {
		r := request{object: app(advised)}
		if spec == raise+block {
			r.old = app(advised, restart)
		}
		findings := set(t, spec).Validate(r.input()).Findings
		require.Len(t, findings, 1)
		assert.Contains(t, findings[0].Fix, want)
	}
}

func TestAnInvalidPolicyOnlySaysSo(t *testing.T) {
	policies := append(set(t, narrow), compile("bad", ignore+rule("nonsense(")))
	findings := policies.Validate(request{object: app(wide, broken)}.input()).Findings
	assert.Equal(t, []string{"error replicas-invalid", "error a/narrow", "warning bad/invalid"}, names(findings))
}

func TestEnforcedLeavesTheSetAlone(t *testing.T) {
	policies := set(t, audit+narrow)
	validate := func(s policy.Set) []string { return names(s.Validate(request{object: app(wide)}.input()).Findings) }
	assert.Equal(t, []string{"error a/narrow"}, validate(policies.Enforced()))
	assert.Empty(t, validate(policies))
}

package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// severities are what a row's bad manifest gets in full mode and in gate-only mode. An empty one means no finding.
type severities struct{ full, gateOnly rules.Severity }

var (
	refuse         = severities{rules.Error, rules.Error}
	warn           = severities{rules.Warning, rules.Warning}
	refuseFull     = severities{full: rules.Error}
	refuseGateOnly = severities{gateOnly: rules.Error}
	warnFull       = severities{full: rules.Warning}
	warnIfFull     = severities{rules.Warning, rules.Error}
	warnIfGateOnly = severities{rules.Error, rules.Warning}
)

func (s severities) in(gateOnly bool) rules.Severity {
	if gateOnly {
		return s.gateOnly
	}
	return s.full
}

// row tests one rule. Its three texts are layers on a base manifest, as the type layer describes them.
type row struct {
	rule string
	want severities
	on   base
	// given is applied first, both with bad and with good.
	given string
	// bad breaks this rule and no other. It may be empty if given already does.
	bad string
	// good is as near to bad as possible, and passes.
	good string
	// says is a part of the finding.
	says string
}

var rows = slices.Concat(
	clusterRows,
	replicaRows,
	tlsRows,
	configRows,
	keyRows,
	podRows,
	stateRows,
	jarRows,
	credentialRows,
	targetRows,
	changeRows,
	effectRows,
	settingRows,
	launchRows,
	upgradeModeRows,
	inputRows,
	autoscalerRows,
	blueGreenRows,
	sqlRows,
	exampleRows(),
)

// inModes runs a test in both modes.
func inModes(t *testing.T, test func(t *testing.T, gateOnly bool)) {
	t.Run("full", func(t *testing.T) { test(t, false) })
	t.Run("gate-only", func(t *testing.T) { test(t, true) })
}

// modes returns the values of gateOnly with which to test a row. It leaves out gate-only mode for a session job with a
// local:// jar and for a SQL job, which that mode refuses as such.
func (r row) modes() []bool {
	runsSQL := strings.Contains(r.given, "sql:") && r.want.gateOnly == ""
	if runsSQL || r.on == job && strings.Contains(r.given, "local://") {
		return []bool{false}
	}
	return []bool{false, true}
}

func eachRow(t *testing.T, test func(t *testing.T, r row, gateOnly bool)) {
	for _, r := range rows {
		t.Run(r.rule, func(t *testing.T) {
			t.Logf("given %s\nbad %s", r.given, r.bad)
			for _, gateOnly := range r.modes() {
				t.Logf("gate-only mode: %t", gateOnly)
				test(t, r, gateOnly)
			}
		})
	}
}

func TestBaseManifestsHaveNoFinding(t *testing.T) {
	inModes(t, func(t *testing.T, gateOnly bool) {
		for _, on := range []base{session, app, job, snapshot, stockApp, blueGreen} {
			assert.Empty(t, newFixture(t, on, gateOnly).validate(), on.name)
		}
	})
}

func TestEveryRuleHasARow(t *testing.T) {
	names := map[string]bool{}
	for _, rule := range rules.Catalogue() {
		assert.False(t, names[rule.Name], "%s is defined twice", rule.Name)
		names[rule.Name] = true
		assert.Regexp(t, `^[a-z]+(-[a-z]+)+$`, rule.Name)
		assert.Regexp(t, `\.$`, rule.Summary)
		assert.True(t, slices.ContainsFunc(rows, func(r row) bool {
			return r.rule == rule.Name && (r.want.full == rule.Severity || r.want.gateOnly == rule.Severity)
		}), "no row gets the severity %s from %s", rule.Severity, rule.Name)
	}
}

func TestABadManifestGetsItsFinding(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		findings := newFixture(t, r.on, gateOnly, r.given, r.bad).validate()
		own := ofRule(r.rule, findings)
		severity := r.want.in(gateOnly)
		if severity == rules.Error {
			assert.Equal(t, []string{r.rule}, refusing(findings), findings)
		} else {
			assert.Empty(t, rules.Errors(findings))
		}
		if severity == "" {
			assert.Empty(t, own)
			return
		}
		require.NotEmpty(t, own, findings)
		require.NotEmpty(t, r.says)
		assert.Contains(t, fmt.Sprint(own), r.says)
		for _, finding := range findings {
			assert.Regexp(t, `^(spec|metadata)\b`, finding.Field)
			assert.Regexp(t, `^\S.*[^.]\.$`, finding.Message, "the cause is a sentence")
			assert.Regexp(t, `^[A-Z].{5,}[.?]$`, finding.Fix, "the fix is a sentence")
		}
	})
}

func TestAGoodManifestPasses(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		findings := newFixture(t, r.on, gateOnly, r.given, r.good).validate()
		assert.Empty(t, rules.Errors(findings))
		assert.Empty(t, ofRule(r.rule, findings))
	})
}

// eachRefusal runs a test on each row whose create is refused.
func eachRefusal(t *testing.T, test func(t *testing.T, r row, s *fixture)) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		if s := newFixture(t, r.on, gateOnly, r.given, r.bad); !s.update && r.want.in(gateOnly) == rules.Error {
			test(t, r, s)
		}
	})
}

// checkedOnlyOnCreate reports whether a row needs a fact that an update fetches only if it changes the field.
func checkedOnlyOnCreate(r row) bool {
	isAboutRequester := strings.HasPrefix(r.rule, "owner-") || r.rule == "sql-script-forbidden"
	return isAboutRequester || strings.Contains(r.bad, "probe:") || strings.Contains(r.bad, "jar:")
}

func TestAnOldErrorOnlyWarns(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *fixture) {
		old := s.object(r.on, s.edits...)
		changes := []edit{{Metadata: tree{"labels": tree{"team": "etl"}}}}
		if r.rule != "pod-template-past-limit" { // Such a cluster could not be deployed again.
			changes = append(changes, edit{Spec: tree{"restartNonce": 7}})
		}
		if _, hasJob := s.manifest(r.on, s.edits...)["spec"].(tree)["job"]; hasJob && !strings.Contains(r.bad, "state:") {
			changes = append(changes, edit{Job: tree{"state": "suspended"}})
		}
		for _, change := range changes {
			findings := s.validateRequest(admission.Request{Old: old, New: s.object(r.on, append(s.edits, change)...)})
			assert.Empty(t, rules.Errors(findings))
			assert.True(t, checkedOnlyOnCreate(r) || len(ofRule(r.rule, findings)) > 0, "the error comes back as a warning")
		}
	})
}

func TestAnUpdateCannotIntroduceAnError(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *fixture) {
		good := newFixture(t, r.on, s.gateOnly, r.given, r.good)
		old := good.object(r.on, good.edits...)
		// For some rows the mistake is in another object, so the old resource has the error too.
		if !checkedOnlyOnCreate(r) && len(refusing(s.validateRequest(admission.Request{New: old}))) == 0 {
			assert.Contains(t, refusing(s.validateRequest(admission.Request{Old: old, New: s.object(r.on, s.edits...)})), r.rule)
		}
	})
}

func TestACanaryIsValidatedWhenItLosesItsLabel(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *fixture) {
		canary := s.object(r.on, append(s.edits, edit{Metadata: tree{"labels": tree{"flink.apache.org/canary": "true"}}})...)
		assert.Empty(t, s.validateRequest(admission.Request{New: canary}))
		assert.Equal(t, s.validate(), s.validateRequest(admission.Request{Old: canary, New: s.object(r.on, s.edits...)}))
	})
}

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

// verdict is what a row's fault gets in full mode and in gate-only mode. No severity means no finding.
type result struct{ full, gateOnly rules.Severity }

var (
	refuse      = result{rules.Error, rules.Error}
	warn        = result{rules.Warning, rules.Warning}
	refuseFull  = result{full: rules.Error}
	refuseGate  = result{gateOnly: rules.Error}
	warnFull    = result{full: rules.Warning}
	warnIfFull  = result{rules.Warning, rules.Error}
	warnIfGated = result{rules.Error, rules.Warning}
)

func (v result) in(gateOnly bool) rules.Severity {
	if gateOnly {
		return v.gateOnly
	}
	return v.full
}

// row tests a rule with three layers on a base manifest: given and bad break that rule and no other, and given and
// good are the near miss that passes. The finding holds the text in says.
type row struct {
	rule             string
	result           result
	on               base
	given, bad, good string
	says             string
}

var rows = slices.Concat(clusterRows, configRows, keyRows, podRows, stateRows, jarRows, leakRows, targetRows, changeRows, effectRows, settingRows, launchRows, upgradeModeRows, inputRows)

// inModes runs a test in both modes.
func inModes(t *testing.T, test func(t *testing.T, gateOnly bool)) {
	t.Run("full", func(t *testing.T) { test(t, false) })
	t.Run("gate-only", func(t *testing.T) { test(t, true) })
}

// eachRow leaves out gate-only mode for a session job with a local:// jar, which that mode refuses as such.
func eachRow(t *testing.T, test func(t *testing.T, r row, gateOnly bool)) {
	for _, r := range rows {
		t.Run(r.rule, func(t *testing.T) {
			t.Logf("given %s\nbad %s", r.given, r.bad)
			test(t, r, false)
			if r.on != job || !strings.Contains(r.given, "local://") {
				t.Log("in gate-only mode")
				test(t, r, true)
			}
		})
	}
}

func TestBaseManifestsHaveNoFinding(t *testing.T) {
	inModes(t, func(t *testing.T, gateOnly bool) {
		for _, on := range []base{session, app, job, snapshot} {
			assert.Empty(t, newScene(t, on, gateOnly).judge(), on.name)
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
			return r.rule == rule.Name && (r.result.full == rule.Severity || r.result.gateOnly == rule.Severity)
		}), "no row gets the severity %s from %s", rule.Severity, rule.Name)
	}
}

func TestFaultsAreFound(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		findings := newScene(t, r.on, gateOnly, r.given, r.bad).judge()
		own, severity := of(r.rule, findings), r.result.in(gateOnly)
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

func TestNearMissesPass(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		findings := newScene(t, r.on, gateOnly, r.given, r.good).judge()
		assert.Empty(t, rules.Errors(findings))
		assert.Empty(t, of(r.rule, findings))
	})
}

// eachRefusal runs a test on each row whose create is refused.
func eachRefusal(t *testing.T, test func(t *testing.T, r row, s *scene)) {
	eachRow(t, func(t *testing.T, r row, gateOnly bool) {
		if s := newScene(t, r.on, gateOnly, r.given, r.bad); !s.update && r.result.in(gateOnly) == rules.Error {
			test(t, r, s)
		}
	})
}

// judgedOnCreate tells the rules whose facts an update does not gather unless it changes them.
func judgedOnCreate(r row) bool {
	return strings.HasPrefix(r.rule, "owner-") || strings.Contains(r.bad, "probe:") || strings.Contains(r.bad, "jar:")
}

func TestAnOldFaultOnlyWarns(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *scene) {
		old := s.object(r.on, s.edits...)
		changes := []edit{{Metadata: tree{"labels": tree{"team": "etl"}}}}
		if r.rule != "pod-template-past-limit" { // Such a cluster could not be deployed again.
			changes = append(changes, edit{Spec: tree{"restartNonce": 7}})
		}
		if _, hasJob := s.manifest(r.on, s.edits...)["spec"].(tree)["job"]; hasJob && !strings.Contains(r.bad, "state:") {
			changes = append(changes, edit{Job: tree{"state": "suspended"}})
		}
		for _, change := range changes {
			findings := s.judgeRequest(admission.Request{Old: old, New: s.object(r.on, append(s.edits, change)...)})
			assert.Empty(t, rules.Errors(findings))
			assert.True(t, judgedOnCreate(r) || len(of(r.rule, findings)) > 0, "the fault comes back")
		}
	})
}

func TestAnUpdateCannotIntroduceAFault(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *scene) {
		good := newScene(t, r.on, s.gateOnly, r.given, r.good)
		old := good.object(r.on, good.edits...)
		// The fault of some rows lies around the resource, where the old object has it too.
		if !judgedOnCreate(r) && len(refusing(s.judgeRequest(admission.Request{New: old}))) == 0 {
			assert.Contains(t, refusing(s.judgeRequest(admission.Request{Old: old, New: s.object(r.on, s.edits...)})), r.rule)
		}
	})
}

func TestACanaryIsJudgedWhenItLosesItsLabel(t *testing.T) {
	eachRefusal(t, func(t *testing.T, r row, s *scene) {
		canary := s.object(r.on, append(s.edits, edit{Metadata: tree{"labels": tree{"flink.apache.org/canary": "true"}}})...)
		assert.Empty(t, s.judgeRequest(admission.Request{New: canary}))
		assert.Equal(t, s.judge(), s.judgeRequest(admission.Request{Old: canary, New: s.object(r.on, s.edits...)}))
	})
}

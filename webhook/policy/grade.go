package policy

import (
	"fmt"
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func (t *trial) builtInFindings(policies Set) []rules.Finding {
	in := t.Input
	in.SeverityOverride = func(rule rules.Rule, inherited bool) (rules.Severity, string) {
		severity, note := t.severityOf(rule, policies)
		switch blocker := slices.IndexFunc(policies, t.blocks); {
		case severity == v1alpha1.SeverityIgnore:
			return "", ""
		case severity == v1alpha1.SeverityError && !inherited:
			return rules.Error, note
		case severity == v1alpha1.SeverityError && blocker >= 0:
			return rules.Error, note + blockNote(policies[blocker])
		case severity == v1alpha1.SeverityError:
			return rules.Warning, ""
		default:
			return rules.Warning, note
		}
	}
	return rules.Evaluate(in)
}

// severityOf takes the strictest word of the enforced policies that name a built-in rule, by a severity or by an
// exception. A policy that only warns can make the rule heard, and no more.
func (t *trial) severityOf(rule rules.Rule, policies Set) (severity v1alpha1.Severity, note string) {
	usual := v1alpha1.Severity(rule.Severity)
	var decider, warner *Policy
	for _, p := range policies {
		wanted := p.severities[rule.Name]
		excepted, expired := p.excepts(rule.Name, t.New.Object, t.Now)
		if excepted {
			wanted = v1alpha1.SeverityIgnore
		} else if expired != "" {
			note = expired
		}
		if p.action == v1alpha1.ActionWarn && wanted == v1alpha1.SeverityError {
			warner = p
		} else if p.action == v1alpha1.ActionEnforce && slices.Index(severities, wanted) > slices.Index(severities, severity) {
			severity, decider = wanted, p
		}
	}
	if decider == nil {
		severity = usual
	}
	switch {
	case severity == v1alpha1.SeverityError && usual != severity:
		note = fmt.Sprintf(" FlinkPolicy %q makes this an error.", decider.Name) + note
	case severity != v1alpha1.SeverityError && warner != nil:
		severity, note = v1alpha1.SeverityWarning, fmt.Sprintf(" Once enforced, FlinkPolicy %q makes this an error.", warner.Name)+note
	}
	return severity, note
}

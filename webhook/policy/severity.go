package policy

import (
	"fmt"
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// builtInFindings evaluates the built-in rules, with the severities and exceptions of the policies.
func (e *evaluation) builtInFindings(policies Set) []rules.Finding {
	in := e.Input
	in.SeverityOverride = func(rule rules.Rule, inherited bool) (rules.Severity, string) {
		severity, note := e.severityOf(rule, policies)
		blocker := slices.IndexFunc(policies, e.blocks)
		switch {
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

// severityOf returns the severity of a built-in rule. If enforced policies name the rule, by a severity or by an
// exception, the strictest of them wins. A policy whose action is warn can only turn an ignored rule into a warning.
// The note says which policy is responsible.
func (e *evaluation) severityOf(rule rules.Rule, policies Set) (severity v1alpha1.Severity, note string) {
	usual := v1alpha1.Severity(rule.Severity)
	var decider, warner *Policy
	for _, p := range policies {
		wanted := p.severities[rule.Name]
		excepted, expired := p.excepts(rule.Name, e.New.Object, e.Now)
		if excepted {
			wanted = v1alpha1.SeverityIgnore
		} else if expired != "" {
			note = expired
		}
		isStricter := slices.Index(severities, wanted) > slices.Index(severities, severity)
		if p.action == v1alpha1.ActionWarn && wanted == v1alpha1.SeverityError {
			warner = p
		} else if p.action == v1alpha1.ActionEnforce && isStricter {
			severity = wanted
			decider = p
		}
	}
	if decider == nil {
		severity = usual
	}
	switch {
	case severity == v1alpha1.SeverityError && usual != severity:
		note = fmt.Sprintf(" FlinkPolicy %q makes this an error.", decider.Name) + note
	case severity != v1alpha1.SeverityError && warner != nil:
		severity = v1alpha1.SeverityWarning
		note = fmt.Sprintf(" Once enforced, FlinkPolicy %q makes this an error.", warner.Name) + note
	}
	return severity, note
}

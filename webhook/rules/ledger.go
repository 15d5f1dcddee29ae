package rules

import "slices"

// maxFindingsOfRule bounds the answer to a manifest with thousands of faults.
const maxFindingsOfRule = 20

// fault is what makes two findings the same. It leaves the field out, since a fault stays the same when its key is
// respelt or its list is reordered. A message must therefore name what it is about.
type fault struct {
	rule    Rule
	message string
}

// ledger collects the findings of one review.
type ledger struct {
	findings []Finding
	// faults holds every fault, also those past the bound, so that no edit can hide behind it.
	faults    map[fault]bool
	inherited map[fault]bool
	// faultyFields are those at which an error lies, even an inherited one.
	faultyFields map[string]bool
	counts       map[Rule]int
	grade        SeverityOverride
}

func newLedger(inherited map[fault]bool, grade SeverityOverride) ledger {
	return ledger{inherited: inherited, grade: grade, faults: map[fault]bool{}, faultyFields: map[string]bool{}, counts: map[Rule]int{}}
}

// ErrorIf returns the rule with its own severity if the condition holds, and otherwise as a warning.
func (rule Rule) ErrorIf(refuse bool) Rule {
	if !refuse {
		rule.Severity = Warning
	}
	return rule
}

func (l *ledger) report(rule Rule, field, message, fix string) {
	if rule.Severity == Error {
		l.faultyFields[field] = true
	}
	l.add(fault{rule, oneLine(message)}, func() (string, string) { return field, fix })
}

// reportOnce reports a fault that several fields share at the first of them.
func (l *ledger) reportOnce(rule Rule, field, message, fix string) {
	l.reportLazily(rule, message, func() (string, string) { return field, fix })
}

// reportLazily is reportOnce for a field or a fix that takes a search to work out.
func (l *ledger) reportLazily(rule Rule, message string, details func() (field, fix string)) {
	found := fault{rule, oneLine(message)}
	if !l.faults[found] && !l.faults[fault{Rule{rule.Name, Error, rule.Summary}, found.message}] {
		l.add(found, details)
	}
}

func (l *ledger) add(found fault, details func() (field, fix string)) {
	l.faults[found] = true
	rule, note := found.rule.ErrorIf(!l.inherited[found]), ""
	if l.grade != nil {
		rule.Severity, note = l.grade(found.rule, l.inherited[found])
	}
	if rule.Severity == "" || l.counts[rule] == maxFindingsOfRule {
		return
	}
	field, fix := details()
	finding := Finding{Rule: rule.Name, Severity: rule.Severity, Field: oneLine(field), Message: found.message, Fix: oneLine(fix) + note}
	if !slices.Contains(l.findings, finding) {
		l.findings = append(l.findings, finding)
		l.counts[rule]++
	}
}

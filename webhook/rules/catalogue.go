package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says what a finding does to an apply.
type Severity string

const (
	// Error refuses it.
	Error Severity = "error"
	// Warning is shown, and lets it pass.
	Warning Severity = "warning"
)

// Rule is one kind of mistake. Its name never changes.
type Rule struct {
	Name string
	// Severity is the highest that the rule reports.
	Severity Severity
	Summary  string
}

// ErrorIf returns the rule as it is if the condition holds, and otherwise lowered to a warning.
func (rule Rule) ErrorIf(condition bool) Rule {
	if !condition {
		rule.Severity = Warning
	}
	return rule
}

// asWarning returns the rule lowered to a warning.
func (rule Rule) asWarning() Rule { return rule.ErrorIf(false) }

// Finding returns a finding of the rule, with the rule's severity.
func (rule Rule) Finding(field, message, fix string) Finding {
	return Finding{Rule: rule.Name, Severity: rule.Severity, Field: field, Message: message, Fix: fix}
}

var catalogue []Rule

// define adds a rule to the catalogue. The summary says when it is reported, for the reference page and for `sluice
// explain`.
func define(name string, severity Severity, summary string) Rule {
	rule := Rule{Name: name, Severity: severity, Summary: summary}
	catalogue = append(catalogue, rule)
	return rule
}

// Catalogue returns every rule, sorted by name.
func Catalogue() []Rule {
	return slices.SortedFunc(slices.Values(catalogue), func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
}

// Finding is one mistake in one resource. Its texts are single lines, and hold no secret.
type Finding struct {
	Rule     string
	Severity Severity
	Field    string
	// Message is the cause, in one sentence.
	Message string
	Fix     string
}

// Detail is the finding without its field.
func (f Finding) Detail() string { return fmt.Sprintf("%s %s [%s]", f.Message, f.Fix, f.Rule) }

func (f Finding) String() string { return f.Field + ": " + f.Detail() }

// Errors returns the findings that refuse.
func Errors(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity != Error })
}

// SortErrorsFirst moves the errors before the warnings, and keeps the order within each.
func SortErrorsFirst(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
}

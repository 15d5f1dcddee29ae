package policy

import (
	"fmt"
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Result is what the built-in rules and the policies find in a resource.
type Result struct {
	// Findings are for the resource's author, errors first.
	Findings []rules.Finding
	// Audited are the further findings that there would be if the policies whose action is audit were enforced.
	Audited []rules.Finding
}

// With returns the findings of both results, errors first.
func (r Result) With(other Result) Result {
	findings := slices.Concat(r.Findings, other.Findings)
	rules.SortErrorsFirst(findings)
	return Result{Findings: findings, Audited: slices.Concat(r.Audited, other.Audited)}
}

// evaluation holds the state of validating one request against the policies.
type evaluation struct {
	rules.Input
	Environment
	// current and previous are the new and the old object. Each has its own cost budget. With a shared one, a rule
	// could run out of it for both objects, and that error would count as already there.
	current, previous *activation
	edit              Edit
	jobs              *jobActivations
}

// Validate evaluates the policies' own rules, and the built-in rules with the severities that the policies give them.
func (s Set) Validate(in rules.Input, env Environment) Result {
	if len(s) == 0 {
		return Result{Findings: rules.Evaluate(in)}
	}
	e := newEvaluation(in, env)
	result, shown, audited := e.applyPolicies(s)
	builtIn := e.builtInFindings(shown)
	if len(audited) > 0 {
		for _, finding := range e.builtInFindings(slices.Concat(shown, audited)) {
			if !slices.ContainsFunc(builtIn, func(seen rules.Finding) bool { return subsumes(seen, finding) }) {
				result.Audited = append(result.Audited, finding)
			}
		}
	}
	return Result{Findings: builtIn}.With(result)
}

// ValidateSuspension validates the change of labels and annotations that comes with a suspension. Of the facts, it
// needs only the resource's target.
func (s Set) ValidateSuspension(in rules.Input, env Environment) Result {
	result, _, _ := newEvaluation(in, env).applyPolicies(s)
	return result
}

// applyPolicies evaluates the policies' own rules. It also returns the policies that select the resource, which decide
// the severities of the built-in rules. It returns those whose action is audit apart, as if they were enforced.
func (e *evaluation) applyPolicies(s Set) (result Result, shown, audited Set) {
	for _, p := range s.inOrder() {
		findings := &result.Findings
		selecting := &shown
		if p.action == v1alpha1.ActionAudit {
			p = p.enforced()
			findings = &result.Audited
			selecting = &audited
		}
		own, applied := e.applyPolicy(p)
		*findings = append(*findings, own...)
		if applied {
			*selecting = append(*selecting, p)
		}
	}
	return result, shown, audited
}

func (e *evaluation) applyPolicy(p *Policy) (findings []rules.Finding, applied bool) {
	namespace := e.New.Object.GetNamespace()
	if len(p.Errors) == 0 && p.coversNamespace(namespace, e.NamespaceLabels) == rules.Yes {
		// The policy may select a cluster's jobs by their own labels, even if it does not select the cluster.
		findings = e.jobFindings(p)
	}
	covers := p.covers(e.Input, e.Environment)
	switch {
	case covers == rules.No:
		return findings, false
	case len(p.Errors) > 0:
		return append(findings, p.finding(ruleInvalid, rules.Warning, "metadata",
			fmt.Sprintf("FlinkPolicy %q is invalid, and was not applied.", p.Name),
			"Ask an administrator to correct its "+p.Errors[0].Field+".")), false
	case covers == rules.Unknown:
		return append(findings, p.finding(ruleNamespaceUnknown, rules.Warning, "metadata.namespace",
			fmt.Sprintf("FlinkPolicy %q was not applied: it selects namespaces by labels, and those of %q are not known.",
				p.Name, namespace),
			"With files, add the Namespace to the input. On a cluster, check the right to get namespaces.")), false
	default:
		return append(findings, e.ownFindings(p)...), true
	}
}

// subsumes reports whether a is the same finding as b, with at least its severity.
func subsumes(a, b rules.Finding) bool {
	same := a.Rule == b.Rule && a.Field == b.Field && a.Message == b.Message
	return same && (a.Severity == rules.Error || a.Severity == b.Severity)
}

func newEvaluation(in rules.Input, env Environment) *evaluation {
	e := &evaluation{Input: in, Environment: env, current: newActivation(in, in.New)}
	if in.Old != nil {
		e.previous = newActivation(in, *in.Old)
		e.edit = EditOf(authoredFields(in.Old.Object), authoredFields(in.New.Object))
	}
	if e.edit == OnlySuspends {
		// The suspension itself always passes. A change of labels or annotations is validated as if it came alone.
		relabelled := *in.Old
		relabelled.Object = in.Old.Object.DeepCopyObject().(v1beta1.Object)
		relabelled.Object.SetLabels(in.New.Object.GetLabels())
		relabelled.Object.SetAnnotations(in.New.Object.GetAnnotations())
		e.current = newActivation(in, relabelled)
	}
	return e
}

// finding returns a finding under the name of the policy. A policy whose action is warn gives only warnings.
func (p *Policy) finding(rule string, severity rules.Severity, field, message, fix string) rules.Finding {
	if p.action == v1alpha1.ActionWarn {
		severity = rules.Warning
	}
	return rules.Finding{
		Rule:     p.Name + "/" + rule,
		Severity: severity,
		Field:    oneLine(field),
		Message:  sentence(message),
		Fix:      sentence(fix),
	}
}

// blocks reports whether the policy refuses this request even for an error that the old object had too.
func (e *evaluation) blocks(p *Policy) bool {
	return p.blocksExisting && p.action == v1alpha1.ActionEnforce && e.edit == ChangesSpec
}

func blockNote(p *Policy) string {
	return fmt.Sprintf(" The fault was already there, and FlinkPolicy %q lets the spec change only once it is mended.",
		p.Name)
}

// ownFindings evaluates the CEL rules of a policy that selects the resource.
func (e *evaluation) ownFindings(p *Policy) (findings []rules.Finding) {
	object := e.New.Object
	if e.Old != nil {
		findings = p.checkLabels(e.Old.Object, object, e.Environment)
	}
	if !rules.SpecDecodes(object) {
		return findings
	}
	reported := map[rules.Finding]bool{}
	for _, rule := range p.rules {
		excepted, note := p.excepts(rule.Name, object, e.Now)
		if excepted || rule.Severity == v1alpha1.SeverityIgnore || !applies(rule.AppliesTo, object) {
			continue
		}
		found := rule.evaluate(e.current)
		if found == (violation{}) {
			continue
		}
		severity := rules.Severity(rule.Severity)
		switch {
		case found.undecided:
			severity = rules.Warning
		case severity != rules.Error || e.previous == nil || rule.evaluate(e.previous) != found:
			// It is not an error that the old object had too, so it keeps its severity.
		case e.blocks(p):
			note += blockNote(p)
		default:
			severity = rules.Warning
		}
		if e.edit == OnlySuspends && severity != rules.Error {
			continue
		}
		if found.uncertain {
			// One fix helps all the rules that share an uncertainty, so only the first of them reports it.
			shared := rules.Finding{Severity: severity, Message: found.message, Fix: found.fix}
			if reported[shared] {
				continue
			}
			reported[shared] = true
		}
		findings = append(findings, p.finding(rule.Name, severity, rule.Field, found.message, sentence(found.fix)+note))
	}
	return findings
}

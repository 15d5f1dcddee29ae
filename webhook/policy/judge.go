package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Result is what the built-in rules and the policies find in a resource.
type Result struct {
	// Findings are for the resource's author, errors first.
	Findings []rules.Finding
	// Audited are the further findings that enforcing the audit policies would bring.
	Audited []rules.Finding
}

// trial is the judging of one request.
type trial struct {
	rules.Input
	Environment
	// now and before have a cost budget each, or spending it would look like a fault that was already there.
	now, before *scene
	edit        Edit
	jobs        *jobScenes
}

// Judge evaluates the built-in rules as the policies grade them, and the policies' own rules.
func (s Set) Validate(in rules.Input, context Environment) Result {
	if len(s) == 0 {
		return Result{Findings: rules.Evaluate(in)}
	}
	t := newTrial(in, context)
	result, shown, audited := t.applyPolicies(s)
	builtIn := t.builtInFindings(shown)
	if len(audited) > 0 {
		for _, finding := range t.builtInFindings(slices.Concat(shown, audited)) {
			if !slices.ContainsFunc(builtIn, func(seen rules.Finding) bool { return atLeast(seen, finding) }) {
				result.Audited = append(result.Audited, finding)
			}
		}
	}
	return Result{Findings: builtIn}.With(result)
}

// ValidateSuspension judges what an update that only suspends does to the labels and annotations. It needs no fact
// but the resource's target.
func (s Set) ValidateSuspension(in rules.Input, context Environment) Result {
	result, _, _ := newTrial(in, context).applyPolicies(s)
	return result
}

func sortErrorsFirst(findings []rules.Finding) {
	slices.SortStableFunc(findings, func(a, b rules.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
}

// applyPolicies evaluates the policies' own rules, and returns the policies that grade the built-in ones.
func (t *trial) applyPolicies(s Set) (result Result, shown, audited Set) {
	in, context := t.Input, t.Environment
	for _, p := range s.inOrder() {
		findings, graders := &result.Findings, &shown
		if p.action == v1alpha1.ActionAudit {
			p, findings, graders = p.enforced(), &result.Audited, &audited
		}
		if len(p.Errors) == 0 && p.coversNamespace(in.New.Object.GetNamespace(), context.NamespaceLabels) == rules.Yes {
			*findings = append(*findings, t.jobFindings(p)...) // The jobs have labels of their own.
		}
		switch covers := p.covers(in, context); {
		case covers == rules.No:
		case len(p.Errors) > 0:
			*findings = append(*findings, p.finding(ruleInvalid, rules.Warning, "metadata",
				fmt.Sprintf("FlinkPolicy %q is invalid, and was not applied.", p.Name), "Ask an administrator to correct its "+p.Errors[0].Field+"."))
		case covers == rules.Unknown:
			*findings = append(*findings, p.finding(ruleNamespaceUnknown, rules.Warning, "metadata.namespace",
				fmt.Sprintf("FlinkPolicy %q was not applied: it selects namespaces by labels, and those of %q are not known.", p.Name, in.New.Object.GetNamespace()),
				"With files, add the Namespace to the input. On a cluster, check the right to get namespaces."))
		default:
			*findings, *graders = append(*findings, t.ownFindings(p)...), append(*graders, p)
		}
	}
	return result, shown, audited
}

// atLeast reports whether a is the same fault as b, and no milder.
func atLeast(a, b rules.Finding) bool {
	return a.Rule == b.Rule && a.Field == b.Field && a.Message == b.Message && (a.Severity == rules.Error || a.Severity == b.Severity)
}

func newTrial(in rules.Input, context Environment) *trial {
	t := &trial{Input: in, Environment: context, now: newScene(in, in.New)}
	if in.Old != nil {
		t.before, t.edit = newScene(in, *in.Old), EditOf(document(in.Old.Object), document(in.New.Object))
	}
	if t.edit == OnlySuspends {
		// The suspension itself always passes. What comes with it is judged as if it came alone.
		relabelled := *in.Old
		relabelled.Object = in.Old.Object.DeepCopyObject().(v1beta1.Object)
		relabelled.Object.SetLabels(in.New.Object.GetLabels())
		relabelled.Object.SetAnnotations(in.New.Object.GetAnnotations())
		t.now = newScene(in, relabelled)
	}
	return t
}

func (p *Policy) finding(rule string, severity rules.Severity, field, message, fix string) rules.Finding {
	if p.action == v1alpha1.ActionWarn {
		severity = rules.Warning
	}
	return rules.Finding{Rule: p.Name + "/" + rule, Severity: severity, Field: oneLine(field), Message: sentence(message), Fix: sentence(fix)}
}

// blocks reports whether the policy refuses this request for an error that was already there.
func (t *trial) blocks(p *Policy) bool {
	return p.blocksExisting && p.action == v1alpha1.ActionEnforce && t.edit == ChangesSpec
}

func blockNote(p *Policy) string {
	return fmt.Sprintf(" The fault was already there, and FlinkPolicy %q lets the spec change only once it is mended.", p.Name)
}

func (t *trial) ownFindings(p *Policy) (findings []rules.Finding) {
	object := t.New.Object
	if t.Old != nil {
		findings = p.checkLabels(t.Old.Object, object, t.Environment)
	}
	if fault := object.Undecodable(); fault != nil && !strings.HasPrefix(fault.Field, "status") {
		return findings
	}
	type gradedDoubt struct {
		breach
		severity rules.Severity
	}
	reported := map[gradedDoubt]bool{}
	for _, rule := range p.rules {
		excepted, note := p.excepts(rule.Name, object, t.Now)
		if excepted || rule.Severity == v1alpha1.SeverityIgnore || !applies(rule.AppliesTo, object) {
			continue
		}
		found := rule.evaluate(t.now)
		if found == (breach{}) {
			continue
		}
		severity := rules.Severity(rule.Severity)
		switch {
		case found.undecided:
			severity = rules.Warning
		case severity != rules.Error || t.before == nil || rule.evaluate(t.before) != found:
		case t.blocks(p):
			note += blockNote(p)
		default:
			severity = rules.Warning
		}
		if t.edit == OnlySuspends && severity != rules.Error {
			continue
		}
		if found.doubted {
			// One fix settles all the rules that share a doubt, so only the first reports it.
			if reported[gradedDoubt{found, severity}] {
				continue
			}
			reported[gradedDoubt{found, severity}] = true
		}
		findings = append(findings, p.finding(rule.Name, severity, rule.Field, found.message, sentence(found.fix)+note))
	}
	return findings
}

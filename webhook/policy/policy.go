// Package policy compiles FlinkPolicies and judges resources by them, together with the built-in rules. It is pure.
package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Policy is a compiled FlinkPolicy.
type Policy struct {
	Name string
	// Faults say why the policy is invalid. Such a policy does nothing but say so.
	Errors field.ErrorList

	action              v1alpha1.Action
	blocksExisting      bool
	namespaces, objects selector
	severities          map[string]v1alpha1.Severity
	rules               []rule
	defaults            []setting
	exceptions          []exception
}

// The findings that Sluice reports about a policy, under its name.
const (
	ruleInvalid          = "invalid"
	ruleNamespaceUnknown = "namespace-unknown"
	ruleLabelRemoved     = "label-removed"
)

var (
	actions    = []v1alpha1.Action{v1alpha1.ActionEnforce, v1alpha1.ActionWarn, v1alpha1.ActionAudit}
	severities = []v1alpha1.Severity{v1alpha1.SeverityIgnore, v1alpha1.SeverityWarning, v1alpha1.SeverityError}
	workloads  = []v1alpha1.ResourceType{v1alpha1.Application, v1alpha1.SessionCluster, v1alpha1.SessionJob, v1alpha1.Snapshot}

	// protected are the rules that Sluice itself relies on: whom it fetches and acts for, what cannot change under a
	// running job, and that the other rules can read the resource.
	protected = []string{
		"jar-not-allowed", "jar-address-invalid", "owner-invalid", "owner-unreadable", "config-key-forbidden", "config-unwritable", "name-invalid",
		"deployment-changed", "cluster-kind-changed", "mode-changed",
		"spec-undecodable", "config-unreadable", "pod-template-undecodable", "pod-template-past-limit", "spec-too-large",
	}
)

// Compile checks a policy and prepares it for use. It repeats the checks of the CRD's schema, which a file has not
// been through.
func Compile(source *v1alpha1.FlinkPolicy) *Policy {
	spec, path := source.Spec, field.NewPath("spec")
	p := &Policy{
		Name: source.Name, action: cmp.Or(spec.Action, v1alpha1.ActionEnforce),
		blocksExisting: spec.ExistingFaults == v1alpha1.ExistingBlock, severities: maps.Clone(spec.Severities),
	}
	oneOf(p, path.Child("action"), actions, p.action)
	oneOf(p, path.Child("existingFaults"), []v1alpha1.ExistingFaults{v1alpha1.ExistingWarn, v1alpha1.ExistingBlock},
		cmp.Or(spec.ExistingFaults, v1alpha1.ExistingWarn))
	var options metav1validation.LabelSelectorValidationOptions
	p.fault(metav1validation.ValidateLabelSelector(spec.NamespaceSelector, options, path.Child("namespaceSelector"))...)
	p.fault(metav1validation.ValidateLabelSelector(spec.ObjectSelector, options, path.Child("objectSelector"))...)
	p.namespaces, p.objects = newSelector(spec.NamespaceSelector), newSelector(spec.ObjectSelector)
	for _, name := range slices.Sorted(maps.Keys(spec.Severities)) {
		p.checkSeverity(path.Child("severities").Key(name), name, spec.Severities[name])
	}
	if len(spec.Rules) > maxRules {
		p.fault(field.TooMany(path.Child("rules"), len(spec.Rules), maxRules))
		return p
	}
	for i, rule := range spec.Rules {
		p.addRule(path.Child("rules").Index(i), rule)
	}
	for i, defaults := range spec.Defaults {
		p.addDefaults(path.Child("defaults").Index(i), defaults)
	}
	for i, exception := range spec.Exceptions {
		p.addException(path.Child("exceptions").Index(i), exception)
	}
	return p
}

func (p *Policy) checkSeverity(path *field.Path, name string, severity v1alpha1.Severity) {
	oneOf(p, path, severities, severity)
	rule, known := builtIn(name)
	switch {
	case !known:
		p.fault(field.Invalid(path, name, "no built-in rule has this name"+suggestion(name, nil)))
	case severity == v1alpha1.SeverityError || string(severity) == string(rule.Severity):
	case slices.Contains(protected, name):
		p.fault(field.Forbidden(path, "no policy can lower this rule"))
	case len(p.objects) > 0:
		p.fault(field.Forbidden(path, "a policy with an objectSelector cannot lower a rule, since any author could add the label; "+
			"use a namespaceSelector or an exception"))
	}
}

func (p *Policy) fault(faults ...*field.Error) { p.Errors = append(p.Errors, faults...) }

func (p *Policy) require(path *field.Path, text string) {
	if strings.TrimSpace(text) == "" {
		p.fault(field.Required(path, ""))
	}
}

func oneOf[T ~string](p *Policy, path *field.Path, allowed []T, values ...T) {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			p.fault(field.NotSupported(path, string(value), allowed))
		}
	}
}

func builtIn(name string) (rules.Rule, bool) {
	for _, rule := range rules.Catalogue() {
		if rule.Name == name {
			return rule, true
		}
	}
	return rules.Rule{}, false
}

func workloadOf(object v1beta1.Object) v1alpha1.ResourceType {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		if object.Spec.Job == nil {
			return v1alpha1.SessionCluster
		}
		return v1alpha1.Application
	case *v1beta1.FlinkSessionJob:
		return v1alpha1.SessionJob
	default:
		return v1alpha1.Snapshot
	}
}

// applies reads the appliesTo of a rule or a default.
func applies(listed []v1alpha1.ResourceType, object v1beta1.Object) bool {
	if len(listed) == 0 {
		return workloadOf(object) != v1alpha1.Snapshot
	}
	return slices.Contains(listed, workloadOf(object))
}

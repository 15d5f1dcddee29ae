// Package policy compiles FlinkPolicies, and validates resources against them together with the built-in rules. It
// is pure: no client, no clock, no network.
//
// Compile turns a FlinkPolicy into a Policy, and a Set holds those in force. Set.Validate and Set.Default apply them.
// A policy can do four things, each in its own file:
//
//   - add rules in CEL (rule.go; activation.go has the variables that they read),
//   - change the severity of a built-in rule (severity.go),
//   - add Flink settings to new resources (defaults.go),
//   - exempt resources from a rule until a date (exceptions.go).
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
	// Errors say why the policy is invalid. An invalid policy has no effect, except for a warning on each resource that
	// it selects.
	Errors field.ErrorList

	action         v1alpha1.Action
	blocksExisting bool
	namespaces     selector
	objects        selector
	severities     map[string]v1alpha1.Severity
	rules          []rule
	defaults       []defaultSetting
	exceptions     []exception
}

// Sluice reports these findings about a policy itself, as POLICY/NAME.
const (
	ruleInvalid          = "invalid"
	ruleNamespaceUnknown = "namespace-unknown"
	ruleLabelRemoved     = "label-removed"
)

var (
	// The order of these two lists counts: actions go from the strictest down, and severities from the mildest up.
	actions       = []v1alpha1.Action{v1alpha1.ActionEnforce, v1alpha1.ActionWarn, v1alpha1.ActionAudit}
	severities    = []v1alpha1.Severity{v1alpha1.SeverityIgnore, v1alpha1.SeverityWarning, v1alpha1.SeverityError}
	resourceTypes = []v1alpha1.ResourceType{
		v1alpha1.Application, v1alpha1.SessionCluster, v1alpha1.SessionJob, v1alpha1.Snapshot,
	}

	// protectedRules cannot be lowered by any policy, because Sluice itself relies on them.
	protectedRules = []string{
		// These limit what Sluice fetches, and whom it acts for.
		"jar-not-allowed", "jar-address-invalid", "owner-invalid", "owner-unreadable",
		"config-key-forbidden", "config-unwritable", "name-invalid",
		// These name what cannot change under a running job.
		"deployment-changed", "cluster-kind-changed", "mode-changed",
		// These make sure that the other rules can read the resource.
		"spec-undecodable", "config-unreadable", "pod-template-undecodable", "pod-template-past-limit", "spec-too-large",
	}
)

// Compile checks a policy and prepares it for use. It repeats the checks of the CRD's schema, because a policy from a
// file has not been through those.
func Compile(source *v1alpha1.FlinkPolicy) *Policy {
	spec := source.Spec
	path := field.NewPath("spec")
	p := &Policy{
		Name:           source.Name,
		action:         cmp.Or(spec.Action, v1alpha1.ActionEnforce),
		blocksExisting: spec.ExistingFaults == v1alpha1.ExistingBlock,
		severities:     maps.Clone(spec.Severities),
		namespaces:     newSelector(spec.NamespaceSelector),
		objects:        newSelector(spec.ObjectSelector),
	}
	oneOf(p, path.Child("action"), actions, p.action)
	oneOf(p, path.Child("existingFaults"), []v1alpha1.ExistingFaults{v1alpha1.ExistingWarn, v1alpha1.ExistingBlock},
		cmp.Or(spec.ExistingFaults, v1alpha1.ExistingWarn))
	var strict metav1validation.LabelSelectorValidationOptions
	p.addError(metav1validation.ValidateLabelSelector(spec.NamespaceSelector, strict, path.Child("namespaceSelector"))...)
	p.addError(metav1validation.ValidateLabelSelector(spec.ObjectSelector, strict, path.Child("objectSelector"))...)
	for _, name := range slices.Sorted(maps.Keys(spec.Severities)) {
		p.checkSeverity(path.Child("severities").Key(name), name, spec.Severities[name])
	}
	if len(spec.Rules) > maxRules {
		p.addError(field.TooMany(path.Child("rules"), len(spec.Rules), maxRules))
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
		p.addError(field.Invalid(path, name, "no built-in rule has this name"+suggestion(name, nil)))
	case severity == v1alpha1.SeverityError || string(severity) == string(rule.Severity):
	case slices.Contains(protectedRules, name):
		p.addError(field.Forbidden(path, "no policy can lower this rule"))
	case len(p.objects) > 0:
		p.addError(field.Forbidden(path,
			"a policy with an objectSelector cannot lower a rule, since any author could add the label; "+
				"use a namespaceSelector or an exception"))
	}
}

func (p *Policy) addError(faults ...*field.Error) { p.Errors = append(p.Errors, faults...) }

func (p *Policy) require(path *field.Path, text string) {
	if strings.TrimSpace(text) == "" {
		p.addError(field.Required(path, ""))
	}
}

func oneOf[T ~string](p *Policy, path *field.Path, allowed []T, values ...T) {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			p.addError(field.NotSupported(path, string(value), allowed))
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

func resourceTypeOf(object v1beta1.Object) v1alpha1.ResourceType {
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

// applies reports whether the appliesTo of a rule, a default or an exception covers the object. An empty list covers
// everything but snapshots.
func applies(listed []v1alpha1.ResourceType, object v1beta1.Object) bool {
	if len(listed) == 0 {
		return resourceTypeOf(object) != v1alpha1.Snapshot
	}
	return slices.Contains(listed, resourceTypeOf(object))
}

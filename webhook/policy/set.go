package policy

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Set is the policies in force, in any order. The zero value has none.
type Set []*Policy

// Environment is what the policies need to know besides the input of the rules.
type Environment struct {
	Now time.Time
	// NamespaceLabels are those of the resource's namespace, or nil if they are not known.
	NamespaceLabels map[string]string
}

// Current returns the set itself, so that a fixed set can serve as an admission.Policies.
func (s Set) Current() Set { return s }

// Enforced returns the set as it would be if every action were enforce.
func (s Set) Enforced() Set {
	enforced := make(Set, len(s))
	for i, p := range s {
		enforced[i] = p.enforced()
	}
	return enforced
}

func (p *Policy) enforced() *Policy {
	enforced := *p
	enforced.action = v1alpha1.ActionEnforce
	return &enforced
}

// NeedsLabels reports whether a policy needs the namespace's labels, and not only its name, to know if it applies.
func (s Set) NeedsLabels(namespace string) bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return p.coversNamespace(namespace, nil) == rules.Unknown })
}

// inOrder sorts by action and then by name. Enforced policies come first, so that one that only warns or audits cannot
// spend their cost budget.
func (s Set) inOrder() Set {
	return slices.SortedFunc(slices.Values(s), func(a, b *Policy) int {
		return cmp.Or(slices.Index(actions, a.action)-slices.Index(actions, b.action), cmp.Compare(a.Name, b.Name))
	})
}

// selector selects everything if it is empty.
type selector labels.Requirements

func newSelector(source *metav1.LabelSelector) selector {
	parsed, err := metav1.LabelSelectorAsSelector(source)
	if err != nil {
		return nil // The policy is invalid. Selecting everything shows the warning about that to all whom it may concern.
	}
	requirements, _ := parsed.Requirements()
	return selector(requirements)
}

func (s selector) matches(object metav1.Object) bool {
	return labels.NewSelector().Add(s...).Matches(labels.Set(object.GetLabels()))
}

func (p *Policy) coversNamespace(name string, known labels.Set) rules.Tristate {
	covers := rules.Yes
	for _, requirement := range p.namespaces {
		have := known
		if requirement.Key() == corev1.LabelMetadataName {
			have = labels.Set{corev1.LabelMetadataName: name}
		}
		if have == nil {
			covers = rules.Unknown
		} else if !requirement.Matches(have) {
			return rules.No
		}
	}
	return covers
}

// covers reports whether the policy selects the resource. The old labels count too, so that one update cannot both
// remove a label and break a rule.
func (p *Policy) covers(in rules.Input, env Environment) rules.Tristate {
	if !p.objects.matches(in.New.Object) && (in.Old == nil || !p.objects.matches(in.Old.Object)) {
		return rules.No
	}
	return p.coversNamespace(in.New.Object.GetNamespace(), env.NamespaceLabels)
}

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

// Environment is what policies are told beyond the rules' input.
type Environment struct {
	Now time.Time
	// NamespaceLabels are those of the resource's namespace, or nil if they are not known.
	NamespaceLabels map[string]string
}

// Current makes a fixed set a source of policies.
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

// NeedsLabels reports whether the name of a namespace is too little to tell which policies cover it.
func (s Set) NeedsLabels(namespace string) bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return p.coversNamespace(namespace, nil) == rules.Unknown })
}

// inOrder puts enforced policies first, so that one on trial cannot spend their cost budget.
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
		return nil // The policy is invalid, and says so to everyone whom it may have meant.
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

// covers goes by the old labels too, so that an edit cannot shed a policy and break it at once.
func (p *Policy) covers(in rules.Input, context Environment) rules.Tristate {
	if !p.objects.matches(in.New.Object) && (in.Old == nil || !p.objects.matches(in.Old.Object)) {
		return rules.No
	}
	return p.coversNamespace(in.New.Object.GetNamespace(), context.NamespaceLabels)
}

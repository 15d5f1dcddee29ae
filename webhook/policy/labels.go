package policy

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ValidateLabels refuses an update that takes a resource out of a policy. It is for updates from or to a canary, which
// Validate does not see as updates.
func (s Set) ValidateLabels(old, updated v1beta1.Object, env Environment) Result {
	var result Result
	for _, p := range s.inOrder() {
		if len(p.Errors) > 0 || p.coversNamespace(updated.GetNamespace(), env.NamespaceLabels) != rules.Yes {
			continue
		}
		if p.action == v1alpha1.ActionAudit {
			result.Audited = append(result.Audited, p.checkLabels(old, updated, env)...)
		} else {
			result.Findings = append(result.Findings, p.checkLabels(old, updated, env)...)
		}
	}
	return result
}

// checkLabels refuses a change of labels that takes a resource out of the policy. Adding the canary label counts as
// one: a canary can be edited without validation, and then come back as a new resource, with no old object for a rule
// to compare it with.
func (p *Policy) checkLabels(old, updated v1beta1.Object, env Environment) []rules.Finding {
	becomesCanary := v1beta1.IsCanary(updated) && !v1beta1.IsCanary(old)
	leaves := p.objects.matches(old) && (becomesCanary || !p.objects.matches(updated))
	if becomesCanary && resourceTypeOf(old) == v1alpha1.SessionCluster {
		leaves = true // The policy may select its jobs, which inherit from it.
	}
	if excepted, _ := p.excepts(ruleLabelRemoved, updated, env.Now); excepted || !leaves {
		return nil
	}
	return []rules.Finding{p.finding(ruleLabelRemoved, rules.Error, "metadata.labels",
		fmt.Sprintf("this change of labels would take the resource out of FlinkPolicy %q.", p.Name),
		"Keep the labels, or ask an administrator for an exception.")}
}

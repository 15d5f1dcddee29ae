package policy

import (
	"fmt"
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ValidateLabels finds the policies that an update takes a resource out of. It is for updates of canaries and to
// canaries, which are not judged as updates otherwise.
func (s Set) ValidateLabels(old, updated v1beta1.Object, context Environment) Result {
	var result Result
	for _, p := range s.inOrder() {
		if len(p.Errors) > 0 || p.coversNamespace(updated.GetNamespace(), context.NamespaceLabels) != rules.Yes {
			continue
		}
		if p.action == v1alpha1.ActionAudit {
			result.Audited = append(result.Audited, p.checkLabels(old, updated, context)...)
		} else {
			result.Findings = append(result.Findings, p.checkLabels(old, updated, context)...)
		}
	}
	return result
}

// With returns the findings of both verdicts, errors first.
func (v Result) With(other Result) Result {
	findings := slices.Concat(v.Findings, other.Findings)
	sortErrorsFirst(findings)
	return Result{Findings: findings, Audited: slices.Concat(v.Audited, other.Audited)}
}

// checkLabels counts the canary label too. Under it a resource can be edited unjudged, and then come back as a new
// one, with no old object for a rule to compare it with.
func (p *Policy) checkLabels(old, updated v1beta1.Object, context Environment) []rules.Finding {
	becomesCanary := v1beta1.IsCanary(updated) && !v1beta1.IsCanary(old)
	leaves := p.objects.matches(old) && (becomesCanary || !p.objects.matches(updated))
	if becomesCanary && workloadOf(old) == v1alpha1.SessionCluster {
		leaves = true // The policy may select its jobs, which inherit from it.
	}
	if excepted, _ := p.excepts(ruleLabelRemoved, updated, context.Now); excepted || !leaves {
		return nil
	}
	return []rules.Finding{p.finding(ruleLabelRemoved, rules.Error, "metadata.labels",
		fmt.Sprintf("this change of labels would take the resource out of FlinkPolicy %q.", p.Name),
		"Keep the labels, or ask an administrator for an exception.")}
}

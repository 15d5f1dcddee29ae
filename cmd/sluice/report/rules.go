package report

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/webhook/rules"
)

// These rules are reported only by a command, because the webhook sees neither the text of a file nor two revisions
// of a repository. They are not in rules.Catalogue, so no policy can change their severity.
var (
	KeyRepeated = rules.Rule{
		Name:     "key-repeated",
		Severity: rules.Error,
		Summary:  "In `check`: a key is written twice, and the first is lost. A warning if that is a single value.",
	}
	ValueRetyped = rules.Rule{
		Name:     "config-value-retyped",
		Severity: rules.Warning,
		Summary:  "In `check`: kubectl respells an unquoted setting, such as `off` as `false` or `1.10` as `1.1`.",
	}
	ResourceRemoved = rules.Rule{
		Name:     "resource-removed",
		Severity: rules.Warning,
		Summary:  "In `check --previous`: a resource of the previous revision is no longer in the input.",
	}
	TakeoverBlocked = rules.Rule{
		Name:     "takeover-blocked",
		Severity: rules.Warning,
		Summary:  "In `audit`: another operator runs the resource, and Sluice would not take it over as it is.",
	}
)

// AllRules returns the webhook's rules and the commands' own, sorted by name.
func AllRules() []rules.Rule {
	all := append(rules.Catalogue(), ResourceRemoved, KeyRepeated, ValueRetyped, TakeoverBlocked)
	slices.SortFunc(all, func(a, b rules.Rule) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// isForecast reports whether a rule only says what a change will do, and finds nothing wrong with it.
func isForecast(rule string) bool {
	return rule == ResourceRemoved.Name || rule == rules.EditRestarts.Name
}

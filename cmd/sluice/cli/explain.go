package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/audit"
	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// allRules returns the webhook's rules and those that only a command has, by name.
func allRules() []rules.Rule {
	all := append(rules.Catalogue(), check.Removed, check.KeyRepeated, check.ValueRetyped, audit.TakeoverBlocked)
	slices.SortFunc(all, func(a, b rules.Rule) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// isForecast tells the rules that say what a change will do from those that find fault with it.
func isForecast(rule string) bool { return rule == check.Removed.Name || rule == check.RuleRestarts }

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [RULE]",
		Short:   "Describe a rule, or list them all",
		Example: "  sluice explain ha-incomplete",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, rule := range allRules() {
				if len(args) == 0 && strings.HasPrefix(rule.Name, prefix) {
					names = append(names, cobra.CompletionWithDesc(rule.Name, strings.ReplaceAll(rule.Summary, "`", "")))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return explain(command, strings.Trim(args[0], "[]"))
			}
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, rule := range allRules() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Name, rule.Severity, rule.Summary)
			}
			return table.Flush()
		},
	}
}

var effects = map[rules.Severity]string{
	rules.Error:   "As an error it refuses the apply. A fault that a resource already has only warns when the resource is edited.",
	rules.Warning: "A warning is shown, and lets the apply pass.",
}

func explain(command *cobra.Command, name string) error {
	var near, related []string
	for _, rule := range allRules() {
		topic, _, _ := strings.Cut(rule.Name, "-")
		if rule.Name != name && strings.HasPrefix(name, topic+"-") {
			related = append(related, rule.Name)
		}
		if lower := strings.ToLower(name); levenshtein.ComputeDistance(lower, rule.Name) <= 3 || len(name) > 1 && strings.Contains(rule.Name, lower) {
			near = append(near, rule.Name)
		}
	}
	for _, rule := range allRules() {
		if rule.Name != name {
			continue
		}
		effect := effects[rule.Severity]
		if name == check.Removed.Name || name == audit.TakeoverBlocked.Name {
			effect = "The webhook never reports it."
		}
		text := fmt.Sprintf("%s (%s)\n\n%s\n\n%s\n", rule.Name, rule.Severity, rule.Summary, effect)
		if related != nil {
			text += "\nSee also: " + strings.Join(related, ", ") + "\n"
		}
		_, err := fmt.Fprint(command.OutOrStdout(), text)
		return err
	}
	if near != nil {
		return fmt.Errorf("no rule %q; did you mean %s?", name, strings.Join(near, " or "))
	}
	return fmt.Errorf("no built-in rule %q; `sluice explain` lists them", name)
}

// Package explain is the command `sluice explain`, which describes one rule or lists them all.
package explain

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Command returns `sluice explain`.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:               "explain [RULE]",
		Short:             "Describe a rule, or list them all",
		Example:           "  sluice explain ha-incomplete",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: complete,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return list(command.OutOrStdout())
			}
			// A finding shows its rule in brackets, which a user may copy too.
			return describe(command.OutOrStdout(), strings.Trim(args[0], "[]"))
		},
	}
}

func complete(_ *cobra.Command, args []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, rule := range report.AllRules() {
		if len(args) == 0 && strings.HasPrefix(rule.Name, prefix) {
			names = append(names, cobra.CompletionWithDesc(rule.Name, strings.ReplaceAll(rule.Summary, "`", "")))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func list(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, rule := range report.AllRules() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Name, rule.Severity, rule.Summary)
	}
	return table.Flush()
}

func describe(out io.Writer, name string) error {
	var described rules.Rule
	var related, similar []string
	for _, rule := range report.AllRules() {
		topic, _, _ := strings.Cut(rule.Name, "-")
		if rule.Name == name {
			described = rule
		} else if strings.HasPrefix(name, topic+"-") {
			related = append(related, rule.Name)
		}
		isPart := len(name) > 1 && strings.Contains(rule.Name, strings.ToLower(name))
		if isPart || text.Distance(name, rule.Name) <= 3 {
			similar = append(similar, rule.Name)
		}
	}
	if described.Name == "" {
		if similar != nil {
			return fmt.Errorf("no rule %q; did you mean %s?", name, strings.Join(similar, " or "))
		}
		return fmt.Errorf("no built-in rule %q; `sluice explain` lists them", name)
	}
	page := fmt.Sprintf("%s (%s)\n\n%s\n\n%s\n", name, described.Severity, described.Summary, effectOf(described))
	if related != nil {
		page += "\nSee also: " + strings.Join(related, ", ") + "\n"
	}
	_, err := fmt.Fprint(out, page)
	return err
}

func effectOf(rule rules.Rule) string {
	switch {
	case rule == report.ResourceRemoved || rule == report.TakeoverBlocked:
		return "The webhook never reports it."
	case rule.Severity == rules.Error:
		return "As an error it refuses the apply. A fault that a resource already has only warns when the resource is edited."
	default:
		return "A warning is shown, and lets the apply pass."
	}
}

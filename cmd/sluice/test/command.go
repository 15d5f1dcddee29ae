// Package test is the command `sluice test`. It validates manifests against FlinkPolicies, and compares the findings
// with those that each manifest says it expects. Begin with tester.run.
package test

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/flags"
	"github.com/sluice-operator/sluice/cmd/sluice/input"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// tester holds the flags of one run.
type tester struct {
	namespace    string
	gateOnly     bool
	defaultsPath string
}

// Command returns `sluice test`.
func Command() *cobra.Command {
	var t tester
	command := &cobra.Command{
		Use:   "test PATH...",
		Short: "Test FlinkPolicies against manifests that say what they expect",
		Long: `Judge the Flink resources in files and folders by the FlinkPolicies among them, as if those were enforced.
Each file is judged by itself. A resource that a file repeats is an update of the one before.

A resource lists the findings that it expects in an annotation, and without it expects none:

  sluice.dev/expect: error production/pinned-images, warning ha-advised

It may also name settings that it must end up with:

  sluice.dev/expect-config: "high-availability.type: kubernetes"

Exit code: 0 if all is as expected, 1 for a mismatch, 2 for input that cannot be read or wrong usage.`,
		Example: `  sluice test examples/policy/production
  sluice test policy.yaml tests/`,
		RunE: t.run,
	}
	set := command.Flags()
	set.StringVarP(&t.namespace, "namespace", "n", "default", flags.NamespaceUsage)
	set.BoolVar(&t.gateOnly, "gate-only", false, flags.GateOnlyUsage)
	set.StringVar(&t.defaultsPath, "defaults", "", flags.DefaultsUsage)
	return command
}

func (t *tester) run(command *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the files or folders of the policies and their tests; see sluice test --help")
	}
	defaults, err := flags.LoadDefaults(t.defaultsPath)
	if err != nil {
		return err
	}
	documents, err := manifest.Read(paths, command.InOrStdin())
	if err != nil {
		return err
	}
	policies, err := input.RequirePolicies(documents, paths)
	if err != nil {
		return err
	}
	cases, err := t.testFiles(command.Context(), documents, admission.Validator{
		Installation: rules.Installation{GateOnly: t.gateOnly, Defaults: defaults},
		Policies:     policies.Enforced(),
		Partial:      true,
	})
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return errors.New("there is no Flink resource to test the policies with")
	}
	err = writeCases(command.OutOrStdout(), cases)
	if err != nil && len(policies) > 1 {
		fmt.Fprintf(command.ErrOrStderr(),
			"Each file was judged by all %d policies. To test one policy, name only it and its tests.\n", len(policies))
	}
	return err
}

func writeCases(out io.Writer, cases []testCase) error {
	failed := 0
	for _, c := range cases {
		if len(c.mismatches) > 0 {
			failed++
			fmt.Fprintf(out, "FAIL %s:%d: %s %q\n  %s\n", c.File, c.Line(""), c.Kind, c.Name, strings.Join(c.mismatches, "\n  "))
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", len(cases)-failed, failed)
	if failed > 0 {
		return report.ErrFailed
	}
	return nil
}

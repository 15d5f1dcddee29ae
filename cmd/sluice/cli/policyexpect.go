package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
)

type testFlags struct {
	options  check.Options
	defaults string
}

func testCommand() *cobra.Command {
	var f testFlags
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
		Example: "  sluice test examples/policy/production\n  sluice test policy.yaml tests/",
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name the files or folders of the policies and their tests; see sluice test --help")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVarP(&f.options.Namespace, "namespace", "n", "default", "namespace of objects that name none")
	flags.BoolVar(&f.options.Installation.GateOnly, "gate-only", false, "judge for a cluster where the Apache operator runs the resources")
	flags.StringVar(&f.defaults, "defaults", "", defaultsUsage)
	return command
}

func (f *testFlags) run(command *cobra.Command, paths []string) (err error) {
	if f.options.Installation.Defaults, err = loadDefaults(f.defaults); err != nil {
		return err
	}
	documents, err := manifest.Read(paths, command.InOrStdin())
	if err != nil {
		return err
	}
	if f.options.Policies, err = policiesIn(documents, paths); err != nil {
		return err
	}
	cases, err := check.Expectations(command.Context(), documents, f.options)
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return errors.New("there is no Flink resource to test the policies with")
	}
	err = writeCases(command.OutOrStdout(), cases)
	if count := len(f.options.Policies); err != nil && count > 1 {
		fmt.Fprintf(command.ErrOrStderr(), "Each file was judged by all %d policies. To test one policy, name only it and its tests.\n", count)
	}
	return err
}

func writeCases(out io.Writer, cases []check.Case) error {
	failed := slices.DeleteFunc(slices.Clone(cases), func(c check.Case) bool { return len(c.Mismatches) == 0 })
	for _, c := range failed {
		fmt.Fprintf(out, "FAIL %s:%d: %s %q\n", c.Document.File, c.Document.Line(""), c.Document.Kind, c.Document.Name)
		for _, mismatch := range c.Mismatches {
			fmt.Fprintln(out, "  "+mismatch)
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", len(cases)-len(failed), len(failed))
	if len(failed) > 0 {
		return errRefused
	}
	return nil
}

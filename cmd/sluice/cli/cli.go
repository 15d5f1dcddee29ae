// Package cli joins the commands of the sluice binary, and turns their errors into exit codes. It is apart from main
// so that tests can run any command in their own process.
//
// Each command has a package beside this one, with a function Command. The commands share these packages:
//
//   - flags has the flags that several commands take, and reads the files that they name.
//   - manifest reads Kubernetes objects from files.
//   - input finds the Flink resources and the FlinkPolicies among those objects.
//   - report writes findings in each output format.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/audit"
	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/cmd/sluice/explain"
	"github.com/sluice-operator/sluice/cmd/sluice/prepare"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/cmd/sluice/selftest"
	"github.com/sluice-operator/sluice/cmd/sluice/serve"
	"github.com/sluice-operator/sluice/cmd/sluice/test"
	"github.com/sluice-operator/sluice/cmd/sluice/version"
)

// Run returns the exit code: 0 for success, 1 for errors in a manifest, 2 for anything that kept a command from
// doing its work.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Admission webhook and reconciler for Apache Flink on Kubernetes",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		audit.Command(),
		check.Command(),
		explain.Command(),
		prepare.Command(),
		selftest.Command(),
		serve.Command(),
		test.Command(),
		version.Command(),
	)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, report.ErrFailed) {
		return 1
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(stderr, "sluice:", strings.TrimSuffix(line, "\n"))
	}
	return 2
}

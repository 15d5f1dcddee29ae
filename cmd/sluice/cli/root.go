// Package cli holds the commands of the sluice binary.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

// errRefused ends a command that has already said what it found.
var errRefused = errors.New("refused")

// Run returns the exit code: 0 for success, 1 for errors in a manifest, 2 for anything that kept a command from
// doing its work.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Admission webhook and reconciler for Apache Flink on Kubernetes",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(auditCommand(), checkCommand(), explainCommand(), prepareCommand(), serveCommand(), selftestCommand(), testCommand(), versionCommand())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errRefused):
		return 1
	default:
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(stderr, "sluice:", strings.TrimSuffix(line, "\n"))
		}
		return 2
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintln(command.OutOrStdout(), "sluice", buildVersion())
		},
	}
}

func buildVersion() string {
	if info, found := debug.ReadBuildInfo(); found && version == "" {
		return info.Main.Version
	}
	return version
}

// Package version knows the version of the binary, and is the command `sluice version`.
package version

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release build, with the linker's -X flag.
var version string

// String returns the version of the release. For any other build it returns the version that Go recorded.
func String() string {
	if info, found := debug.ReadBuildInfo(); found && version == "" {
		return info.Main.Version
	}
	return version
}

// Command returns `sluice version`.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintln(command.OutOrStdout(), "sluice", String())
		},
	}
}

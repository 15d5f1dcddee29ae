// Package check is the command `sluice check`. It validates manifests without a cluster: it applies the webhook's
// defaults and rules, and takes the facts about other objects from the input. Begin with checker.run.
package check

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/flags"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
)

// checker holds the flags of one run.
type checker struct {
	validation    flags.Validation
	output        flags.Output
	previousPaths []string
	namespace     string
	complete      bool
}

// Command returns `sluice check`.
func Command() *cobra.Command {
	var c checker
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge manifests as the webhook would, without a cluster",
		Long: `Judge the Flink resources in files, folders or "-" (standard input) as the webhook would.
Objects in the input serve as each other's facts. No network is used without --probe.

Exit code: 0 for no error, 1 for errors (with --strict, for warnings too), ` +
			`2 for input that cannot be read or wrong usage.`,
		Example: `  sluice check deploy/
  helm template ./chart | sluice check --complete --strict -
  sluice check --previous main/deploy -o github deploy/`,
		RunE: c.run,
	}
	c.output.AddTo(command)
	c.validation.AddTo(command)
	set := command.Flags()
	set.BoolVar(&c.complete, "complete", false, "the input holds every Flink resource, so a missing cluster is an error")
	set.StringArrayVar(&c.previousPaths, "previous", nil,
		"file or folder with the revision that is deployed, to judge the input as its update; may be repeated")
	set.StringVarP(&c.namespace, "namespace", "n", "default", flags.NamespaceUsage)
	return command
}

func (c *checker) run(command *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New(`name a file, a folder or "-"; see sluice check --help`)
	}
	all := slices.Concat(paths, c.previousPaths, c.validation.PolicyPaths)
	if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
		return errors.New(`standard input can be read only once, and "-" is given twice`)
	}
	stdin := command.InOrStdin()
	validator, err := c.validation.Validator(stdin)
	if err != nil {
		return err
	}
	validator.Partial = !c.complete
	previous, err := manifest.Read(c.previousPaths, stdin)
	if err != nil {
		return err // Going on would validate the resources of an unreadable file as if they were new.
	}
	documents, readErr := manifest.Read(paths, stdin)
	if c.complete && readErr == nil && len(documents) == 0 {
		readErr = errors.New("--complete is given, and the input holds no object; did the command that renders it fail?")
	}
	result, decodeErr := c.validate(command, validator, documents, previous)
	inputErr := errors.Join(readErr, decodeErr, command.Context().Err())
	if inputErr != nil {
		result.Removed = nil // These resources may be in the part of the input that could not be read.
	}
	return c.output.Write(command.OutOrStdout(), result, inputErr)
}

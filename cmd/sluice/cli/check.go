package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
)

type checkFlags struct {
	judge     judgeFlags
	output    outputFlags
	previous  []string
	namespace string
	complete  bool
}

func checkCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge manifests as the webhook would, without a cluster",
		Long: `Judge the Flink resources in files, folders or "-" (standard input) as the webhook would.
Objects in the input serve as each other's facts. No network is used without --probe.

Exit code: 0 for no error, 1 for errors (with --strict, for warnings too), 2 for input that cannot be read or wrong usage.`,
		Example: "  sluice check deploy/\n  helm template ./chart | sluice check --complete --strict -\n  sluice check --previous main/deploy -o github deploy/",
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New(`name a file, a folder or "-"; see sluice check --help`)
			}
			return nil
		},
		RunE: f.run,
	}
	flags := command.Flags()
	f.output.addTo(command)
	f.judge.addTo(command)
	flags.BoolVar(&f.complete, "complete", false, "the input holds every Flink resource, so a missing cluster is an error")
	flags.StringArrayVar(&f.previous, "previous", nil, "file or folder with the revision that is deployed, to judge the input as its update; may be repeated")
	flags.StringVarP(&f.namespace, "namespace", "n", "default", "namespace of objects that name none")
	return command
}

func (f *checkFlags) run(command *cobra.Command, paths []string) error {
	all := slices.Concat(paths, f.previous, f.judge.policies)
	if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
		return errors.New(`standard input can be read only once, and "-" is given twice`)
	}
	options, err := f.judge.load(command)
	if err != nil {
		return err
	}
	options.Namespace, options.Complete = f.namespace, f.complete
	if options.Previous, err = manifest.Read(f.previous, command.InOrStdin()); err != nil {
		return err // What could not be read would pass for new.
	}
	if f.judge.probe {
		options.Progress = progressOn(command.ErrOrStderr())
	}
	documents, readErr := manifest.Read(paths, command.InOrStdin())
	if f.complete && readErr == nil && len(documents) == 0 {
		readErr = errors.New("--complete is given, and the input holds no object; did the command that renders it fail?")
	}
	found, decodeErr := check.Run(command.Context(), documents, options)
	unreadable := errors.Join(readErr, decodeErr, command.Context().Err())
	if unreadable != nil {
		found.Removed = nil // They may lie in what could not be read.
	}
	return f.output.finish(command, found, unreadable)
}

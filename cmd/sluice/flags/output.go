package flags

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/cmd/sluice/version"
)

// Output holds the flags that say how check and audit write their report, and which findings fail them.
type Output struct {
	format report.Format
	strict bool
}

// AddTo declares the flags on a command.
func (o *Output) AddTo(command *cobra.Command) {
	o.format = report.Text
	command.Flags().VarP(&o.format, "output", "o", "text, json, sarif, junit or github")
	command.Flags().BoolVar(&o.strict, "strict", false, "fail on warnings too")
	formats := cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("output", formats) // This fails only for a flag that does not exist.
}

// Write writes the report, even if inputErr says that part of the input could not be validated. It returns the error
// with which the command should end.
func (o *Output) Write(out io.Writer, result report.Report, inputErr error) error {
	if inputErr != nil && len(result.Resources) == 0 && o.format == report.Text {
		return inputErr // A summary that says "0 errors" would mislead.
	}
	result.Version = version.String()
	result.Rules = report.AllRules()
	result.InputErrors = splitErrors(inputErr)
	result.Strict = o.strict
	result.Colour = report.IsTerminal(out) && os.Getenv("NO_COLOR") == ""
	if err := errors.Join(inputErr, result.Write(out, o.format)); err != nil {
		return err
	}
	if result.Failed() {
		return report.ErrFailed
	}
	return nil
}

// splitErrors undoes errors.Join, so that a report can show each error at its own file and line.
func splitErrors(err error) (all []manifest.Error) {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		for _, err := range joined.Unwrap() {
			all = append(all, splitErrors(err)...)
		}
	} else if located, isLocated := errors.AsType[*manifest.Error](err); isLocated {
		all = append(all, *located)
	} else if err != nil {
		all = append(all, manifest.Error{Cause: err.Error()})
	}
	return all
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
)

// outputFlags are how check and audit end.
type outputFlags struct {
	format report.Format
	strict bool
}

func (f *outputFlags) addTo(command *cobra.Command) {
	f.format = report.Text
	command.Flags().VarP(&f.format, "output", "o", "text, json, sarif, junit or github")
	command.Flags().BoolVar(&f.strict, "strict", false, "fail on warnings too")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// finish writes what was found, even if some of the input could not be judged.
func (f *outputFlags) finish(command *cobra.Command, found report.Report, unreadable error) error {
	if unreadable != nil && len(found.Resources) == 0 && f.format == report.Text {
		return unreadable // A count of no errors would mislead.
	}
	out := command.OutOrStdout()
	found.Version, found.Faults = buildVersion(), faultsOf(unreadable)
	found.Colour = isTerminal(out) && os.Getenv("NO_COLOR") == ""
	for _, rule := range allRules() {
		found.Rules = append(found.Rules, report.Rule{Name: rule.Name, Severity: string(rule.Severity), Summary: rule.Summary})
	}
	if f.strict {
		found.Fails = func(finding report.Finding) bool { return !isForecast(finding.Rule) }
	}
	if err := errors.Join(unreadable, found.Write(out, f.format)); err != nil {
		return err
	}
	if found.Failed() {
		return errRefused
	}
	return nil
}

func faultsOf(err error) (faults []report.Fault) {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		for _, err := range joined.Unwrap() {
			faults = append(faults, faultsOf(err)...)
		}
	} else if fault, located := errors.AsType[*manifest.Fault](err); located {
		faults = append(faults, report.Fault(*fault))
	} else if err != nil {
		faults = append(faults, report.Fault{Cause: err.Error()})
	}
	return faults
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// progressOn keeps a count on one line of a terminal, and wipes it at the end.
func progressOn(w io.Writer) func(done, total int) {
	if !isTerminal(w) {
		return nil
	}
	return func(done, total int) {
		fmt.Fprint(w, "\r\x1b[K")
		if done < total {
			fmt.Fprintf(w, "Looked at %d of %d resources...", done, total)
		}
	}
}

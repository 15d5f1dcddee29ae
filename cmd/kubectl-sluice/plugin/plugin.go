// Package plugin holds the commands of `kubectl sluice`. They talk only to the API server, with the user's own rights.
//
// Begin with Command. Each command has a file of its name, and those that edit a spec share edit.go. target.go turns
// a name into the resources behind it. Results go to standard output, and all else to standard error.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sluice-operator/sluice/cmd/sluice/version"
	"github.com/sluice-operator/sluice/internal/flink/resttls"
	"github.com/sluice-operator/sluice/internal/text"
)

// The exit codes, besides 0.
const (
	exitFailed   = 1
	exitUnable   = 2
	exitTimedOut = 3
)

// exitError is an error with another exit code than exitUnable.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

func failed(format string, args ...any) error {
	return &exitError{exitFailed, fmt.Sprintf(format, args...)}
}

// plugin holds the flags and the clients of one run.
type plugin struct {
	warnings   warnings
	kubeconfig clientcmd.ClientConfig
	output     string
	timeout    time.Duration
	stores     resttls.Stores
	// defaultsFile stands in for the administrator's defaults, which a user cannot read.
	defaultsFile string

	stdin          io.Reader
	stdout, stderr io.Writer

	config      *rest.Config
	namespace   string
	core, flink *rest.RESTClient
}

// Run runs the plugin, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := Command()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "error:", text.OneLine(err.Error()))
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return exitUnable
}

// Command returns `kubectl sluice`.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-sluice",
		Short: "Operate the Flink jobs that Sluice runs",
		Long: `Operate the Flink jobs that Sluice runs.

NAME is that of a FlinkDeployment, a FlinkSessionJob or a FlinkBlueGreenDeployment. If several have it, write KIND/NAME.

Exit code: 0 for success, 1 if the resource is not Ready or the operation has failed, 2 if the command could not do its
work, 3 if --timeout has passed.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl sluice"},
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})

	files := clientcmd.NewDefaultClientConfigLoadingRules()
	overrides := &clientcmd.ConfigOverrides{}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(overrides, root.PersistentFlags(), names)
	root.PersistentFlags().StringVar(&files.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file to use")

	p := &plugin{kubeconfig: clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, overrides)}
	root.AddCommand(
		p.statusCommand(), p.logsCommand(), p.uiCommand(), p.savepointCommand(),
		p.suspendCommand(), p.resumeCommand(), p.restartCommand(),
		p.restorePointsCommand(), p.restoreCommand(), p.reportCommand(), version.Command(),
	)
	_ = root.RegisterFlagCompletionFunc("namespace", p.completeNamespace)
	_ = root.RegisterFlagCompletionFunc("context", p.completeContext)
	return root
}

// onTarget makes a command take one name, and run on what that stands for.
func (p *plugin) onTarget(command *cobra.Command, run func(context.Context, *target) error) *cobra.Command {
	command.ValidArgsFunction = p.completeName
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one name; see %s --help", command.CommandPath())
		}
		return nil
	}
	command.PreRunE = func(command *cobra.Command, _ []string) error { return p.connect(command) }
	command.RunE = func(command *cobra.Command, args []string) error {
		t, err := p.findTarget(command.Context(), args[0])
		if err != nil {
			return err
		}
		return run(command.Context(), t)
	}
	return command
}

func (p *plugin) addOutputFlag(command *cobra.Command) {
	command.Flags().StringVarP(&p.output, "output", "o", "text", "`format` of the result: text or json")
	_ = command.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (p *plugin) addTimeoutFlag(command *cobra.Command) {
	command.Flags().DurationVar(&p.timeout, "timeout", 15*time.Minute, "how long to wait, or 0 for no limit")
}

// print writes a result as JSON, or else has asText write it. Tabs in that text separate columns.
func (p *plugin) print(result any, asText func(io.Writer)) error {
	if p.output == "json" {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	return writeTable(p.stdout, asText)
}

func writeTable(out io.Writer, write func(io.Writer)) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	write(table)
	return table.Flush()
}

// row writes one line of a table. The cells may hold a job's own text, which must not reach the terminal's controls.
func row(out io.Writer, cells ...any) {
	for i, cell := range cells {
		if i > 0 {
			fmt.Fprint(out, "\t")
		}
		fmt.Fprint(out, text.OneLine(fmt.Sprint(cell)))
	}
	fmt.Fprintln(out)
}

// say tells the user something that is no part of the result.
func (p *plugin) say(format string, args ...any) { row(p.stderr, fmt.Sprintf(format, args...)) }

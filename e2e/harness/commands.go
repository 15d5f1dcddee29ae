package harness

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// Result is what a command printed.
type Result struct {
	Stdout, Stderr string
	// Err is nil if the command succeeded, and otherwise repeats the command and its output.
	Err error
}

// Run runs a command to its end.
func Run(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Err: err}
}

// Must returns the output of a command that has to succeed.
func (s *Scenario) Must(result Result) string {
	s.T.Helper()
	require.NoError(s.T, result.Err)
	return strings.TrimSpace(result.Stdout)
}

// tool runs kubectl or helm in the scenario's namespace. It also works while the test cleans up.
func (s *Scenario) tool(name, input string, args []string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout+time.Minute)
	defer cancel()
	args = append([]string{"--kubeconfig", s.Kubeconfig, "--namespace", s.Namespace}, args...)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin = strings.NewReader(input)
	return Run(cmd)
}

// Kubectl runs kubectl in the scenario's namespace and returns its output.
func (s *Scenario) Kubectl(args ...string) string {
	s.T.Helper()
	return s.Must(s.TryKubectl(args...))
}

// TryKubectl is [Scenario.Kubectl] for a command that may fail.
func (s *Scenario) TryKubectl(args ...string) Result {
	return s.tool("kubectl", "", args)
}

// Helm runs helm in the scenario's namespace and returns its output.
func (s *Scenario) Helm(args ...string) string {
	s.T.Helper()
	return s.Must(s.tool("helm", "", args))
}

// Apply runs `kubectl apply` on YAML text, with more flags if given.
func (s *Scenario) Apply(manifest string, flags ...string) string {
	s.T.Helper()
	return s.Must(s.TryApply(manifest, flags...))
}

// TryApply is [Scenario.Apply] for a manifest that may be refused, or whose warnings matter.
func (s *Scenario) TryApply(manifest string, flags ...string) Result {
	return s.tool("kubectl", manifest, append([]string{"apply", "--filename", "-"}, flags...))
}

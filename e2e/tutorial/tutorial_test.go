// Package tutorial runs the commands of docs/tutorial.md as they are written, and compares their output with the page.
//
// Three things differ from a reader's run:
//
//   - The commands `kind` and `make` are left out. `make e2e` has started a cluster and loaded Sluice's image.
//   - The test makes the volume that kind's provisioner would make.
//   - The Flink image has the counting job of package testjobs at the path of Flink's StateMachineExample.jar.
package tutorial

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// The names that the page uses.
const (
	sluiceNamespace = "sluice"
	jobNamespace    = "etl"
	jobName         = "stateful"
)

var (
	// codeBlock matches a block of commands, and the block of output that may follow it.
	codeBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	readerOnly = regexp.MustCompile(`(?m)^(kind|make) .*\n`)
	// firstNumber matches what the counting job prints when it counts for the first time after a start.
	firstNumber = regexp.MustCompile(`sluice\.test first (\d+)`)
)

// step is one block of the page.
type step struct {
	commands string
	// output is empty if the page shows none.
	output string
}

func TestTutorial(t *testing.T) {
	s := harness.Empty(t)
	job := s.In(jobNamespace)
	s.AddVolume("")
	defer func() {
		if t.Failed() {
			job.Report(sluiceNamespace)
		}
		s.In(sluiceNamespace).RemoveSluice()
		s.Kubectl("delete", "namespace", jobNamespace, sluiceNamespace, "--ignore-not-found")
	}()

	// runThrough runs the next steps, up to and including the one with that text. It returns what that one printed.
	steps := readSteps(t)
	runThrough := func(text string) string {
		for {
			require.NotEmpty(t, steps, "the page has no further step with %q", text)
			next := steps[0]
			steps = steps[1:]
			output := next.run(s)
			if strings.Contains(next.commands, text) {
				return output
			}
		}
	}

	runThrough("kubectl wait")
	require.Equal(t, 1, waitFirstNumber(job), "a new job counts from 1")

	restored := runThrough("Restoring job")
	assert.Greater(t, waitFirstNumber(job), 1, "the upgraded job goes on counting")
	var snapshots v1beta1.FlinkStateSnapshotList
	job.List(&snapshots, "")
	require.Len(t, snapshots.Items, 1)
	assert.Contains(t, restored, "located at "+snapshots.Items[0].Status.Path)

	runThrough("kubectl delete")
	job.WaitGone(jobName, &v1beta1.FlinkDeployment{})
	assert.Empty(t, steps, "the page has steps that were not run")
}

func readSteps(t *testing.T) []step {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "tutorial.md"))
	require.NoError(t, err)
	var steps []step
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		steps = append(steps, step{commands: readerOnly.ReplaceAllString(block[1], ""), output: block[2]})
	}
	return steps
}

// run runs the step in a shell and returns what it printed. It must fail if the page shows a refusal, and only then.
func (step step) run(s *harness.Scenario) string {
	s.T.Helper()
	shell := exec.CommandContext(s.T.Context(), "bash", "-e", "-o", "pipefail", "-c", step.commands)
	shell.Dir = harness.Root()
	shell.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig)
	output, err := shell.CombinedOutput()
	s.T.Logf("\n%s\n%s", step.commands, output)
	if strings.Contains(step.output, "is invalid") {
		require.Error(s.T, err)
	} else {
		require.NoError(s.T, err)
	}
	if step.output != "" {
		assert.Regexp(s.T, outputPattern(step.output), singleSpaced(string(output)))
	}
	return string(output)
}

// outputPattern turns the output on the page into a regular expression, in which "…" matches any text or none.
func outputPattern(output string) string {
	literal := regexp.QuoteMeta(singleSpaced(output))
	return "^" + regexp.MustCompile(" ?… ?").ReplaceAllString(literal, ".*") + "$"
}

func singleSpaced(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// waitFirstNumber returns the number with which the present run of the job began to count.
func waitFirstNumber(job *harness.Scenario) (number int) {
	job.T.Helper()
	job.Eventually("the job counts", func(c *assert.CollectT) {
		log := job.TryKubectl("logs", "--selector=component=taskmanager", "--tail=-1").Stdout
		match := firstNumber.FindStringSubmatch(log)
		require.NotNil(c, match)
		var err error
		number, err = strconv.Atoi(match[1])
		require.NoError(c, err)
	})
	return number
}

package state

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestSlowThePluginRunsEachCommand(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "kubectl-sluice")
	require.NoError(t, harness.Run(exec.Command("go", "-C", harness.Root(), "build", "-o", binary, "./cmd/kubectl-sluice")).Err)

	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		command := func(verb string, flags ...string) *exec.Cmd {
			args := []string{verb, "orders", "--kubeconfig", s.Kubeconfig, "--namespace", s.Namespace}
			return exec.CommandContext(s.T.Context(), binary, append(args, flags...)...)
		}
		plugin := func(verb string, flags ...string) string {
			result := harness.Run(command(verb, flags...))
			s.T.Logf("kubectl sluice %s\n%.2000s%.2000s", verb, result.Stderr, result.Stdout)
			return s.Must(result)
		}

		job := resource{s, v1beta1.KindDeployment, "orders"}
		manifest := configured(killable(cluster(s, job.name, flink, false)), "s3.secret-key: not-for-a-report")
		apply(s, manifest+countingJob(job.name, harness.JobsJar, v1beta1.UpgradeSavepoint))
		first := job.waitCounting("JobRunning")
		job.waitCheckpoint(job.name, first)

		s.Eventually("status shows a checkpoint and the back pressure", func(c *assert.CollectT) {
			assert.Regexp(c, `(?s)Last checkpoint: .*/chk-.*BACK PRESSURE\n.* \d+%\n`, harness.Run(command("status")).Stdout)
		})
		plugin("status")
		assert.Contains(s.T, plugin("logs"), "Completed checkpoint")
		assert.Contains(s.T, plugin("logs", "--taskmanagers"), "TaskExecutor")
		requireWebUI(s.T, command("ui"))

		archive := filepath.Join(s.T.TempDir(), "report.tar.gz")
		plugin("report", "--file", archive)
		report := s.Must(harness.Run(exec.Command("tar", "-xOzf", archive)))
		assert.Contains(s.T, report, "Completed checkpoint")
		assert.NotContains(s.T, report, "not-for-a-report")

		savepoint := plugin("savepoint")
		assert.FileExists(s.T, metadataFile(s, savepoint))
		assert.Contains(s.T, harness.Run(command("restart", "--dry-run")).Stderr, "restarts the job from a new savepoint.\n")
		plugin("restart")
		second := job.resumesFrom(v1beta1.RestoreSavepoint, first)

		var points struct {
			Items []struct {
				Path  string
				Bytes int64
			}
		}
		require.NoError(s.T, json.Unmarshal([]byte(plugin("restore-points", "-o", "json")), &points))
		sizes := map[string]int64{}
		for _, point := range points.Items {
			sizes[filepath.Base(point.Path)] = point.Bytes
		}
		assert.Positive(s.T, sizes[filepath.Base(savepoint)])

		assert.Contains(s.T, plugin("suspend"), "Suspended")
		assert.Regexp(s.T, `\n1 +Savepoint `, plugin("restore-points"))
		assert.Contains(s.T, harness.Run(command("resume", "--dry-run")).Stderr, "This edit starts the job from the savepoint")
		plugin("resume")
		job.resumesFrom(v1beta1.RestoreSavepoint, second)

		requireLogLine(s.T, command("logs", "--follow", "--tail", "0"), "Completed checkpoint")
		s.Kubectl("exec", "deployment/orders", "--", "bash", "-c", "kill -KILL $(pidof java)")
		s.Eventually("logs begins with the crashed container", func(c *assert.CollectT) {
			logs := harness.Run(command("logs"))
			assert.Regexp(c, `(?s)with exit code 137 .*The present log of`, logs.Stderr)
			assert.Contains(c, logs.Stdout, "Completed checkpoint")
		})
		job.waitCounting("JobRunning")

		// These come last, since the job then repeats its output.
		plugin("restore", "--from", savepoint, "--yes")
		assert.Equal(s.T, savepoint, job.waitReason("JobRunning").Sluice.Run.From.Path)

		plugin("suspend")
		newest := job.waitReason("Suspended").Sluice.Restore.Path
		interactive := command("restore")
		interactive.Stdin = strings.NewReader("1\nyes\n")
		s.Must(harness.Run(interactive))
		assert.Equal(s.T, filepath.Base(newest), filepath.Base(job.waitReason("JobRunning").Sluice.Run.From.Path))
	})
}

// startCommand returns the output of a command that runs until it is stopped.
func startCommand(t *testing.T, command *exec.Cmd) (stdout io.Reader, stop func()) {
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	command.Stderr = t.Output()
	require.NoError(t, command.Start())
	deadline := time.AfterFunc(harness.Timeout, func() { _ = command.Process.Kill() })
	return stdout, func() {
		deadline.Stop()
		_ = command.Process.Kill()
		_ = command.Wait()
	}
}

func requireLogLine(t *testing.T, logs *exec.Cmd, text string) {
	stdout, stop := startCommand(t, logs)
	defer stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	require.FailNow(t, "the log has ended", "no line has %q", text)
}

func requireWebUI(t *testing.T, ui *exec.Cmd) {
	stdout, stop := startCommand(t, ui)
	defer stop()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	response, err := http.Get(strings.TrimSpace(address))
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
}

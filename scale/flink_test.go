package scale

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// flinkSettings are added to the distribution's configuration, which binds the other ports to localhost. They take
// the ports for REST and RPC, the number of slots, and a temporary directory.
const flinkSettings = `
rest.bind-address: localhost
rest.port: %s
jobmanager.rpc.port: %s
taskmanager.numberOfTaskSlots: %d
io.tmp.dirs: %[4]s
web.tmpdir: %[4]s
jobmanager.memory.process.size: 2g
jobmanager.memory.jvm-metaspace.size: 512m
taskmanager.memory.process.size: 3g
taskmanager.memory.jvm-metaspace.size: 512m
`

// realFlink is a session cluster of one JobManager and one TaskManager, each a local process.
type realFlink struct {
	*rest.Client
	home       string
	address    string
	jobManager *process
}

// configureFlink returns the REST port of a cluster with more settings, and a function that runs one of its scripts.
func configureFlink(t testing.TB, home string, slots int, settings string) (port string, run func(string) *process) {
	dir, port := t.TempDir(), freePort(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(home, "conf"))))
	file := filepath.Join(dir, "config.yaml")
	config, err := os.ReadFile(file)
	require.NoError(t, err)
	config = fmt.Appendf(config, flinkSettings, port, freePort(t), slots, dir)
	require.NoError(t, os.WriteFile(file, append(config, settings...), 0o600))
	return port, func(script string) *process {
		command := exec.Command(filepath.Join(home, "bin", script), "start-foreground")
		command.Env = []string{"FLINK_CONF_DIR=" + dir, "FLINK_LOG_DIR=" + dir, "FLINK_PID_DIR=" + dir}
		return start(t, script, command)
	}
}

func startFlink(b testing.TB, slots int) *realFlink {
	home := os.Getenv("SLUICE_FLINK_HOME")
	require.NotEmpty(b, home, "SLUICE_FLINK_HOME names no distribution; run make bench")
	port, run := configureFlink(b, home, slots, "")
	flink := &realFlink{home: home, address: "http://" + loopback(port), jobManager: run("jobmanager.sh")}
	flink.Client = rest.New(flink.address, http.DefaultTransport)
	run("taskmanager.sh")
	require.Eventually(b, func() bool {
		overview, err := flink.Overview(b.Context())
		return err == nil && overview.TaskManagers == 1
	}, testenv.Patience, testenv.Poll)
	return flink
}

// starve lets the JobManager run for only a part of every 100 ms, as a CPU limit does, until the benchmark ends.
func (f *realFlink) starve(b *testing.B) {
	const period, share = 100 * time.Millisecond, 30 * time.Millisecond
	go func() {
		for b.Context().Err() == nil {
			_ = f.jobManager.Process.Signal(syscall.SIGSTOP) // It fails once the process has been killed.
			<-time.After(period - share)
			_ = f.jobManager.Process.Signal(syscall.SIGCONT)
			<-time.After(share)
		}
	}()
}

// awaitRunning waits until that many jobs run all their tasks, and returns when the last of them began to.
func (f *realFlink) awaitRunning(b testing.TB, count int) (last time.Time) {
	var jobs []rest.Job
	require.Eventually(b, func() bool {
		listed, _ := f.Jobs(b.Context())
		jobs = slices.DeleteFunc(listed, func(job rest.Job) bool { return !job.AllTasksRun() })
		return len(jobs) == count
	}, testenv.Patience, time.Second)
	return slices.MaxFunc(jobs, func(x, y rest.Job) int { return x.TasksChanged.Compare(y.TasksChanged) }).TasksChanged
}

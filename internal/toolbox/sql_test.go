//go:build flink

package toolbox_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/flink/sql"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

const (
	// secret would end its literal and its statement if it were not escaped.
	secret = `hunter2'); -- \n ${env:HOME}`
	// tables takes two lines.
	tables = `CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '5');
		CREATE TABLE totals (n BIGINT, total BIGINT) WITH ('connector' = 'blackhole');` + "\n"
	count = "INSERT INTO totals SELECT n % 2, COUNT(*) FROM numbers GROUP BY n % 2;\n"

	patience = 10 * time.Minute
)

func sqlJar(t *testing.T, text string) []byte {
	script := sql.Parse(text)
	require.Empty(t, script.Faults)
	return toolbox.SQLJar(script)
}

func TestPreflightPlansSQL(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	onEachFlink(t, func(t *testing.T, d *driver) {
		s, b := d.newBucket(t)
		plan := func(text string) string {
			return b.Load(toolbox.Program{Jar: s.writeJar(sqlJar(t, text)), EntryClass: toolbox.SQLClass, SQL: true})
		}
		assert.Empty(t, plan(tables+count))
		assert.Empty(t, plan(tables+"SET pipeline.name = a; RESET 'pipeline.name'; BEGIN STATEMENT SET;"+count+count+"END;"))
		assert.Empty(t, plan(tables+"CREATE TABLE copy WITH ('connector' = 'blackhole') AS SELECT * FROM numbers"))

		for text, want := range map[string]string{
			"INSERT INTO totals\n SELECT n, m FROM numbers":                      `line 4, column 12.*Column 'm' not found`,
			"BEGIN STATEMENT SET;\n\nINSERT INTO totals SELECT FROM a; END":      `at line 3 .*FROM. at line 5, column 27`,
			"SET 'execution.runtime-mode' = 'batch';\n" + count:                  `at line 4 .*unbounded`,
			"CREATE TABLE a WITH ('b' = '${env:ABSENT}') LIKE totals;" + count:   `at line 3 .*no environment variable ABSENT`,
			"ALTER TABLE numbers SET ('connector' = 'kafka');\n" + count:         `at line 4 .*identifier 'kafka'`,
			"ALTER TABLE numbers SET ('connector' = '${env:PASSWORD}');" + count: `identifier '\*\*\*'`,
			"CREATE TABLE a WITH ('b' = '${env:PASSWORD}',);" + count:            `SQL parse failed`,
		} {
			fault := plan(tables + text)
			assert.Regexp(t, want, fault)
			assert.NotContains(t, fault, "hunter2")
		}

		const otherCatalog = "CREATE CATALOG other WITH ('type' = 'generic_in_memory'); DROP TABLE other.a.b;\n"
		assert.Empty(t, plan(otherCatalog+count), "a catalog that may be shared is left alone")
		assert.Contains(t, plan(otherCatalog+"INSERT INTO"), "at line 2", "the syntax is still checked")
	})
}

// localCluster is a JobManager and a TaskManager on loopback, whose variable PASSWORD holds the secret.
type localCluster struct {
	*rest.Client
	t   *testing.T
	dir string
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// startCluster takes the script that starts the JobManager, with its arguments.
func startCluster(t *testing.T, home string, jobManager ...string) *localCluster {
	dir, port := t.TempDir(), freePort(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(home, "conf"))))
	config, err := os.ReadFile(dir + "/config.yaml")
	require.NoError(t, err)
	config = fmt.Appendf(config, `
rest.bind-address: localhost
rest.port: %d
jobmanager.rpc.port: %d
io.tmp.dirs: %[3]s
web.tmpdir: %[3]s
user.artifacts.base-dir: %[3]s/artifacts
execution.checkpointing.dir: file://%[3]s/checkpoints
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
`, port, freePort(t), dir)
	require.NoError(t, os.WriteFile(dir+"/config.yaml", config, 0o600))
	output, err := os.Create(dir + "/output")
	require.NoError(t, err)
	defer output.Close()
	for _, words := range [][]string{jobManager, {"taskmanager.sh"}} {
		command := exec.CommandContext(t.Context(), filepath.Join(home, "bin", words[0]),
			append([]string{"start-foreground"}, words[1:]...)...)
		command.Env = append(os.Environ(), "FLINK_CONF_DIR="+dir, "FLINK_LOG_DIR="+dir, "FLINK_PID_DIR="+dir,
			"PASSWORD="+secret, "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1")
		command.Stdout = output
		command.Stderr = output
		require.NoError(t, command.Start())
		t.Cleanup(func() { _ = command.Wait() })
	}
	c := &localCluster{rest.New(fmt.Sprintf("http://127.0.0.1:%d", port), http.DefaultTransport), t, dir}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.log())
		}
	})
	require.Eventually(t, func() bool {
		overview, err := c.Overview(t.Context())
		return err == nil && overview.TaskManagers == 1
	}, patience, time.Second)
	return c
}

func (c *localCluster) log() string {
	output, _ := os.ReadFile(c.dir + "/output")
	return string(output)
}

func (c *localCluster) upload(text string) rest.JarID {
	jar, err := c.UploadJar(c.t.Context(), "sql.jar", bytes.NewReader(sqlJar(c.t, text)))
	require.NoError(c.t, err)
	return jar
}

// await returns the files that match a pattern, once there are any.
func (c *localCluster) await(pattern string) (files []string) {
	require.Eventually(c.t, func() bool {
		files, _ = filepath.Glob(pattern)
		return files != nil
	}, patience, time.Second, pattern)
	return files
}

func (c *localCluster) awaitJob(holds func(rest.Job) bool) {
	require.Eventually(c.t, func() bool {
		jobs, _ := c.Jobs(c.t.Context())
		return slices.ContainsFunc(jobs, holds)
	}, patience, time.Second)
}

// A session job writes a checkpoint. A changed query is refused that checkpoint, and an application restores it.
func TestSQLRuns(t *testing.T) {
	homes := filepath.SplitList(os.Getenv("SLUICE_FLINK_HOMES"))
	require.NotEmpty(t, homes, "SLUICE_FLINK_HOMES names no distribution; run make test-flink")
	for _, home := range homes {
		t.Run(filepath.Base(home), func(t *testing.T) {
			out := t.TempDir()
			script := tables + `SET 'execution.checkpointing.interval' = '1s'; -- The cluster has none; really.
				CREATE TABLE files (text STRING, absent STRING) WITH ('connector' = 'filesystem', 'path' = 'file://` + out + `',
					'format' = 'csv', 'csv.null-literal' = '${env:PASSWORD}', 'sink.rolling-policy.file-size' = '1b');
				BEGIN STATEMENT SET;
				INSERT INTO files SELECT 'a;--ü', CAST(NULL AS STRING) FROM numbers;` + count + "END;"
			c := startCluster(t, home, "jobmanager.sh")
			plan := rest.PlanRequest{EntryClass: toolbox.SQLClass, Args: []string{toolbox.SQLPlanArgument}}

			broken := c.upload(tables + "ALTER TABLE numbers SET ('rows-per-second' = '${env:PASSWORD}');\n" + count)
			err := c.PlanJar(t.Context(), broken, plan)
			require.True(t, rest.Is(err, rest.ProgramFailed), "%v", err)
			assert.Contains(t, rest.Cause(err), "The SQL statement at line 4 has failed.")
			assert.NotContains(t, rest.Cause(err), "hunter2")
			require.NoError(t, c.PlanJar(t.Context(), c.upload(script), plan))
			jobs, err := c.Jobs(t.Context())
			require.NoError(t, err)
			require.Empty(t, jobs, "a plan starts nothing")

			const id = rest.JobID("0123456789abcdef0123456789abcdef")
			started, err := c.RunJar(t.Context(), c.upload(script), rest.RunRequest{JobID: id, EntryClass: toolbox.SQLClass})
			require.NoError(t, err)
			assert.Equal(t, id, started)
			_, err = c.RunJar(t.Context(), c.upload(script), rest.RunRequest{JobID: id, EntryClass: toolbox.SQLClass})
			assert.True(t, rest.Is(err, rest.DuplicateJob), "%v", err)
			written, err := os.ReadFile(c.await(out + "/part-*")[0])
			require.NoError(t, err)
			assert.Contains(t, string(written), "a;--ü")
			assert.Contains(t, string(written), secret)
			require.NoError(t, c.Cancel(t.Context(), id))
			c.awaitJob(func(job rest.Job) bool { return job.State == "CANCELED" })
			checkpoint := filepath.Dir(c.await(c.dir + "/checkpoints/" + string(id) + "/chk-*/_metadata")[0])

			changed := c.upload(tables + "INSERT INTO totals SELECT n, n FROM numbers")
			_, err = c.RunJar(t.Context(), changed, rest.RunRequest{EntryClass: toolbox.SQLClass, SavepointPath: checkpoint})
			require.ErrorContains(t, err, "Cannot map checkpoint/savepoint state")

			jar := filepath.Join(t.TempDir(), toolbox.SQLJarFile)
			require.NoError(t, os.WriteFile(jar, sqlJar(t, script), 0o600))
			application := startCluster(t, home, "standalone-job.sh",
				"--jars", "local://"+jar, "--job-classname", toolbox.SQLClass, "--fromSavepoint", checkpoint)
			application.awaitJob(func(job rest.Job) bool { return job.AllTasksRun() })
			assert.Contains(t, application.log(), "Restoring job")
			assert.Zero(t, strings.Count(c.log()+application.log(), "hunter2"), "a log holds the secret")
		})
	}
}

package flinktest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Target is a Flink that the contract runs against: the fake, or a real one.
type Target interface {
	// Start starts a cluster that lasts until t ends. It need not wait for the cluster to answer.
	// An application's program is that of Jar. A cluster with no Slots needs no TaskManager.
	Start(t *testing.T, options Options) Cluster
	// Jar returns the jar of the test jobs, and a file: URL under which every cluster has it too.
	Jar() (content []byte, url string)
	// Directory returns the URL of storage that all clusters can write.
	Directory() string
	// Pause lets a little time pass, and reports false when the test has waited too long in all.
	Pause() bool
}

// Cluster is a cluster that a Target has started.
type Cluster interface {
	// Client returns a client for the current JobManager.
	Client() *rest.Client
	// Restart kills the JobManager, without letting it clean up, and starts another.
	Restart()
	// RestartGracefully lets the JobManager shut down, as the deletion of its pod does, and starts another.
	RestartGracefully()
}

// Contract checks every call of the REST client, and each behaviour of Flink on which the safety
// of a job's state rests. Its parts run in parallel, each on a target of its own.
func Contract(t *testing.T, newTarget func(*testing.T) Target) {
	for name, part := range map[string]func(*testing.T, Target){
		"session with HA":    sessionWithHA,
		"session without HA": sessionWithoutHA,
		"adaptive session":   adaptiveSession,
		"scaling":            scaling,
		"application":        application,
		"shutdown":           shutdown,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(t, newTarget(t))
		})
	}
}

// contractTest is one test's handle on a cluster. Its methods fail the test on any error. They need not call Helper,
// because a failed assertion prints all its callers.
type contractTest struct {
	*testing.T
	*require.Assertions
	target  Target
	cluster Cluster
	flink   *rest.Client
	version flink.Version
	// jar is an upload of the test jobs, in a session cluster.
	jar rest.JarID
}

func start(t *testing.T, target Target, options Options) *contractTest {
	c := &contractTest{T: t, Assertions: require.New(t), target: target, cluster: target.Start(t, options)}
	c.connect()
	config, err := c.flink.Config(c.Context())
	c.NoError(err)
	_, err = fmt.Sscanf(config.Version, "%d.%d", &c.version.Major, &c.version.Minor)
	c.NoError(err)
	if options.Application == nil {
		c.jar = c.upload("jobs.jar")
	}
	return c
}

func (c *contractTest) connect() {
	c.flink = c.cluster.Client()
	c.jobs()
}

// jobs waits out a start or a leader election, which a busy machine can cause at any time.
func (c *contractTest) jobs() (jobs []rest.Job) {
	c.await("the JobManager to answer", func() bool {
		var err error
		jobs, err = c.flink.Jobs(c.Context())
		c.True(err == nil || rest.Is(err, rest.EffectUnknown),
			"a JobManager that is not ready gave a definite answer: %v", err)
		return err == nil
	})
	return jobs
}

func (c *contractTest) restart() {
	c.cluster.Restart()
	c.connect()
}

// check runs a subtest on the same cluster.
func (c *contractTest) check(name string, test func(*contractTest)) {
	c.Run(name, func(t *testing.T) {
		sub := *c
		sub.T = t
		sub.Assertions = require.New(t)
		test(&sub)
	})
}

// checkSince is check for what Sluice asks only of that release and later ones.
func (c *contractTest) checkSince(first flink.Version, name string, test func(*contractTest)) {
	c.check(name, func(c *contractTest) {
		c.needs(first)
		test(c)
	})
}

func (c *contractTest) needs(first flink.Version) {
	if c.version.Before(first) {
		c.Skipf("it needs Flink %s", first)
	}
}

func (c *contractTest) await(what string, done func() bool) {
	for !done() {
		c.True(c.target.Pause(), "gave up waiting for %s", what)
	}
}

func (c *contractTest) failsAs(kind rest.ErrorKind, err error) {
	c.True(rest.Is(err, kind), "want kind %d, got %#v", kind, err)
}

// ask calls a method of the client that reads something about a job, and fails the test on an error.
func ask[T any](c *contractTest, read func(context.Context, rest.JobID) (T, error), id rest.JobID) T {
	answer, err := read(c.Context(), id)
	c.NoError(err)
	return answer
}

func newID[ID ~string]() ID {
	return ID(fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()))
}

func (c *contractTest) upload(name string) rest.JarID {
	content, _ := c.target.Jar()
	id, err := c.flink.UploadJar(c.Context(), name, bytes.NewReader(content))
	c.NoError(err)
	return id
}

// checkpointing is the configuration of a job that takes checkpoints and retains them.
func checkpointing(target Target, more map[string]string) map[string]string {
	settings := map[string]string{
		keyInterval[0]:      "500ms",
		keyCheckpointDir[0]: target.Directory() + "/checkpoints",
		keyRetention[0]:     "RETAIN_ON_CANCELLATION",
	}
	maps.Copy(settings, more)
	return settings
}

// runJar spells the request's keys as the release knows them.
func (c *contractTest) runJar(request rest.RunRequest) (rest.JobID, error) {
	config := map[string]string{}
	for key, value := range request.Configuration {
		config[flink.KeyForVersion(c.version, key)] = value
	}
	request.Configuration = config
	return c.flink.RunJar(c.Context(), c.jar, request)
}

// submit runs the test jar under a new job ID, unless the request has one.
func (c *contractTest) submit(request rest.RunRequest) rest.JobID {
	if request.JobID == "" {
		request.JobID = newID[rest.JobID]()
	}
	id, err := c.runJar(request)
	c.NoError(err)
	c.Equal(request.JobID, id)
	return id
}

// failsToRun checks that a request to run the test jar fails with an error of that kind, and returns the cause.
func (c *contractTest) failsToRun(kind rest.ErrorKind, request rest.RunRequest) string {
	_, err := c.runJar(request)
	c.failsAs(kind, err)
	return rest.Cause(err)
}

// run submits a job and waits for its tasks.
func (c *contractTest) run(request rest.RunRequest) rest.JobID {
	id := c.submit(request)
	c.awaitTasks(id)
	return id
}

// job returns a job's row, which is zero if it is not listed.
func (c *contractTest) job(id rest.JobID) (found rest.Job) {
	for _, job := range c.jobs() {
		if job.ID == id {
			c.Zero(found, "the job is listed twice")
			found = job
		}
	}
	return found
}

func (c *contractTest) awaitTasks(id rest.JobID) {
	c.await("all tasks to run", func() bool { return c.job(id).AllTasksRun() })
}

func (c *contractTest) awaitState(id rest.JobID, state v1beta1.FlinkJobState) {
	c.await("the job to be "+string(state), func() bool { return c.job(id).State == state })
}

func (c *contractTest) cancel(id rest.JobID) {
	c.NoError(c.flink.Cancel(c.Context(), id))
	c.awaitState(id, v1beta1.StateCanceled)
}

// awaitLatest waits until a job has a restore point, and returns it.
func (c *contractTest) awaitLatest(id rest.JobID) (latest *rest.RestorePoint) {
	c.await("a restore point", func() bool {
		stats, err := c.flink.Checkpoints(c.Context(), id)
		c.True(err == nil || rest.Is(err, rest.EffectUnknown), "%v", err)
		latest = stats.Latest
		return latest != nil
	})
	return latest
}

func (c *contractTest) finalPoint(id rest.JobID) (latest *rest.RestorePoint) {
	c.await("the final statistics", func() bool {
		stats, final, err := c.flink.FinalCheckpoints(c.Context(), id)
		c.NoError(err)
		latest = stats.Latest
		return final
	})
	return latest
}

func (c *contractTest) awaitResult(read func() (rest.OperationResult, error)) (result rest.OperationResult) {
	c.await("the operation to end", func() bool {
		var err error
		result, err = read()
		c.NoError(err)
		return result.Done
	})
	return result
}

func (c *contractTest) newSavepoint() rest.SavepointRequest {
	return rest.SavepointRequest{Trigger: newID[rest.TriggerID](), Directory: c.target.Directory() + "/savepoints"}
}

func (c *contractTest) savepointResult(id rest.JobID, trigger rest.TriggerID) rest.OperationResult {
	return c.awaitResult(func() (rest.OperationResult, error) { return c.flink.SavepointResult(c.Context(), id, trigger) })
}

func (c *contractTest) stop(id rest.JobID, savepoint rest.SavepointRequest) rest.OperationResult {
	c.NoError(c.flink.Stop(c.Context(), id, savepoint, false))
	return c.savepointResult(id, savepoint.Trigger)
}

func (c *contractTest) awaitException(id rest.JobID) rest.Exception {
	var exceptions []rest.Exception
	c.await("an exception", func() bool {
		exceptions = ask(c, c.flink.Exceptions, id)
		return exceptions != nil
	})
	return exceptions[0]
}

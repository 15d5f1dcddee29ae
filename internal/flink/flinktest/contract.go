package flinktest

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Target is a Flink to hold to the contract: the fake, or a real one.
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
}

// Contract checks every call of the REST client, and each behaviour of Flink on which the safety
// of a job's state rests. Its parts run in parallel, each on a target of its own.
func Contract(t *testing.T, newTarget func(*testing.T) Target) {
	for name, part := range map[string]func(*testing.T, Target){
		"session with HA":    sessionWithHA,
		"session without HA": sessionWithoutHA,
		"adaptive session":   adaptiveSession,
		"application":        application,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(t, newTarget(t))
		})
	}
}

// probe is one test's handle on a cluster. Its methods fail the test on any error.
type probe struct {
	*testing.T
	*require.Assertions
	target  Target
	cluster Cluster
	flink   *rest.Client
	// jar is an upload of the test jobs, in a session cluster.
	jar rest.JarID
}

func start(t *testing.T, target Target, options Options) *probe {
	p := &probe{T: t, Assertions: require.New(t), target: target, cluster: target.Start(t, options)}
	p.connect()
	if options.Application == nil {
		p.jar = p.upload("jobs.jar")
	}
	return p
}

func (p *probe) connect() {
	p.flink = p.cluster.Client()
	p.jobs()
}

// jobs waits out a start or a leader election, which a busy machine can cause at any time.
func (p *probe) jobs() (jobs []rest.Job) {
	p.Helper()
	p.await("the JobManager to answer", func() bool {
		var err error
		jobs, err = p.flink.Jobs(p.Context())
		p.True(err == nil || rest.Is(err, rest.EffectUnknown), "a JobManager that is not ready gave a definite answer: %v", err)
		return err == nil
	})
	return jobs
}

func (p *probe) restart() {
	p.cluster.Restart()
	p.connect()
}

// check runs a subtest on the same cluster.
func (p *probe) check(name string, test func(*probe)) {
	p.Run(name, func(t *testing.T) {
		sub := *p
		sub.T, sub.Assertions = t, require.New(t)
		test(&sub)
	})
}

func (p *probe) await(what string, done func() bool) {
	p.Helper()
	for !done() {
		p.True(p.target.Pause(), "gave up waiting for %s", what)
	}
}

func (p *probe) failsAs(kind rest.ErrorKind, err error) {
	p.Helper()
	p.True(rest.Is(err, kind), "want kind %d, got %#v", kind, err)
}

func newID[ID ~string]() ID {
	var id [16]byte
	_, _ = rand.Read(id[:])
	return ID(hex.EncodeToString(id[:]))
}

func (p *probe) upload(name string) rest.JarID {
	content, _ := p.target.Jar()
	id, err := p.flink.UploadJar(p.Context(), name, bytes.NewReader(content))
	p.NoError(err)
	return id
}

// checkpointing is the configuration of a job that takes checkpoints and retains them.
func checkpointing(target Target, more map[string]string) map[string]string {
	settings := map[string]string{
		keyInterval[0]: "500ms", keyCheckpointDir[0]: target.Directory() + "/checkpoints", keyRetention[0]: "RETAIN_ON_CANCELLATION",
	}
	maps.Copy(settings, more)
	return settings
}

// submit runs the test jar under a new job ID, unless the request has one.
func (p *probe) submit(request rest.RunRequest) rest.JobID {
	p.Helper()
	if request.JobID == "" {
		request.JobID = newID[rest.JobID]()
	}
	id, err := p.flink.RunJar(p.Context(), p.jar, request)
	p.NoError(err)
	p.Equal(request.JobID, id)
	return id
}

// run submits a job and waits for its tasks.
func (p *probe) run(request rest.RunRequest) rest.JobID {
	p.Helper()
	id := p.submit(request)
	p.awaitTasks(id)
	return id
}

// job returns a job's row, which is zero if it is not listed.
func (p *probe) job(id rest.JobID) (found rest.Job) {
	p.Helper()
	for _, job := range p.jobs() {
		if job.ID == id {
			p.Zero(found, "the job is listed twice")
			found = job
		}
	}
	return found
}

func (p *probe) awaitTasks(id rest.JobID) {
	p.Helper()
	p.await("all tasks to run", func() bool { return p.job(id).AllTasksRun() })
}

func (p *probe) awaitState(id rest.JobID, state v1beta1.FlinkJobState) {
	p.Helper()
	p.await("the job to be "+string(state), func() bool { return p.job(id).State == state })
}

func (p *probe) cancel(id rest.JobID) {
	p.Helper()
	p.NoError(p.flink.Cancel(p.Context(), id))
	p.awaitState(id, v1beta1.StateCanceled)
}

// awaitLatest waits until a job has a restore point, and returns it.
func (p *probe) awaitLatest(id rest.JobID) (latest *rest.RestorePoint) {
	p.Helper()
	p.await("a restore point", func() bool {
		stats, err := p.flink.Checkpoints(p.Context(), id)
		p.True(err == nil || rest.Is(err, rest.EffectUnknown), "%v", err)
		latest = stats.Latest
		return latest != nil
	})
	return latest
}

func (p *probe) finalPoint(id rest.JobID) (latest *rest.RestorePoint) {
	p.Helper()
	p.await("the final statistics", func() bool {
		stats, final, err := p.flink.FinalCheckpoints(p.Context(), id)
		p.NoError(err)
		latest = stats.Latest
		return final
	})
	return latest
}

func (p *probe) awaitResult(read func() (rest.OperationResult, error)) (result rest.OperationResult) {
	p.Helper()
	p.await("the operation to end", func() bool {
		var err error
		result, err = read()
		p.NoError(err)
		return result.Done
	})
	return result
}

func (p *probe) newSavepoint() rest.SavepointRequest {
	return rest.SavepointRequest{Trigger: newID[rest.TriggerID](), Directory: p.target.Directory() + "/savepoints"}
}

func (p *probe) savepointResult(id rest.JobID, trigger rest.TriggerID) rest.OperationResult {
	p.Helper()
	return p.awaitResult(func() (rest.OperationResult, error) { return p.flink.SavepointResult(p.Context(), id, trigger) })
}

func (p *probe) stop(id rest.JobID, savepoint rest.SavepointRequest) rest.OperationResult {
	p.Helper()
	p.NoError(p.flink.Stop(p.Context(), id, savepoint, false))
	return p.savepointResult(id, savepoint.Trigger)
}

func (p *probe) awaitException(id rest.JobID) rest.Exception {
	p.Helper()
	var exceptions []rest.Exception
	p.await("an exception", func() bool {
		var err error
		exceptions, err = p.flink.Exceptions(p.Context(), id)
		p.NoError(err)
		return exceptions != nil
	})
	return exceptions[0]
}

package scale

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// shardedFleet has the default shard, and the shard a, which selects the label shard=a.
type shardedFleet struct {
	*fleet
	first, a *process

	writersLock sync.Mutex
	// writers names, in order, the shard of each try to write a Flink resource.
	writers []string
}

func newShardedFleet(t *testing.T, flags ...string) *shardedFleet {
	f := &shardedFleet{fleet: newFleet(t, testenv.CRDs)}
	start := func(name string, own ...string) *process {
		proxy := f.countAPIRequests(t).proxy
		proxy.Transport = writeLog{proxy.Transport, f, name}
		return f.startSluice(t, slices.Concat([]string{"--namespace", f.namespace, "--shards", "a=shard=a"}, flags, own)...)
	}
	f.first = start("default")
	f.a = start("a", "--shard", "a")
	require.Eventually(t, func() bool {
		const leads = "leader_election_master_status"
		return f.first.metric(leads, `name="sluice"`) == 1 && f.a.metric(leads, `name="sluice-shard-a"`) == 1
	}, testenv.Patience, testenv.Poll, "each shard has a leader")
	return f
}

type writeLog struct {
	next  http.RoundTripper
	fleet *shardedFleet
	shard string
}

func (l writeLog) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && strings.Contains(request.URL.Path, v1beta1.GroupVersion.Group) {
		l.fleet.writersLock.Lock()
		l.fleet.writers = append(l.fleet.writers, l.shard)
		l.fleet.writersLock.Unlock()
	}
	return l.next.RoundTrip(request)
}

// turns names the shards that have written, one entry for each unbroken series of writes.
func (f *shardedFleet) turns() []string {
	f.writersLock.Lock()
	defer f.writersLock.Unlock()
	return slices.Compact(slices.Clone(f.writers))
}

func (f *fleet) label(t *testing.T, object client.Object, shard string) {
	require.NoError(t, f.env.Client.Patch(t.Context(), object, mergePatch(`{"metadata":{"labels":{"shard":%q}}}`, shard)))
}

// awaitStored reads the object anew until a condition holds.
func awaitStored[T any, P interface {
	*T
	client.Object
}](t *testing.T, f *fleet, name, what string, holds func(P) bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		stored := P(new(T))
		return f.env.Client.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, stored) == nil && holds(stored)
	}, testenv.Patience, testenv.Poll, "%s %s", name, what)
}

func (f *fleet) awaitShard(t *testing.T, cluster, shard string) {
	t.Helper()
	awaitStored(t, f, cluster, "is in the shard "+shard, func(stored *v1beta1.FlinkDeployment) bool {
		return stored.Status.Shard == shard
	})
}

func (f *fleet) events(t testing.TB, reason v1beta1.Reason) []corev1.Event {
	var events corev1.EventList
	assert.NoError(t, f.env.Client.List(t.Context(), &events, client.MatchingFields{"reason": string(reason)}))
	return events.Items
}

func (f *fleet) upgrade(t *testing.T, jobs []v1beta1.Object, release int) {
	for _, job := range jobs {
		patch := mergePatch(`{"spec":{"job":{"args":["--release","%d"]}}}`, release)
		require.NoError(t, f.env.Client.Patch(t.Context(), job, patch))
	}
}

// amidUpgrade calls the fault while Flink holds the first run request of an upgrade.
func (f *fleet) amidUpgrade(t *testing.T, jobs []v1beta1.Object, release int, fault func()) {
	f.amidRunRequest(t, func() { f.upgrade(t, jobs, release) }, fault)
}

// keptState requires that each job has run once for each release, each time from the savepoint of the run before.
func (f *fleet) keptState(t *testing.T, jobs []v1beta1.Object, releases int) {
	t.Helper()
	for _, job := range jobs {
		runs := slices.DeleteFunc(f.node.world.Runs(), func(run flinktest.Run) bool { return run.Name != job.GetName() })
		require.Len(t, runs, releases, job.GetName())
		for i, run := range runs[1:] {
			assert.Equal(t, v1beta1.StateFinished, runs[i].State)
			assert.True(t, run.From.Savepoint)
			assert.Equal(t, runs[i].Saved, run.From)
		}
		assert.Equal(t, v1beta1.StateRunning, runs[releases-1].State)
	}
}

func (f *fleet) snapshot(name string, job v1beta1.Object) *v1beta1.FlinkStateSnapshot {
	return &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name},
		Spec: v1beta1.FlinkStateSnapshotSpec{
			JobReference: &v1beta1.JobReference{Kind: v1beta1.KindSessionJob, Name: job.GetName()},
			Savepoint:    &v1beta1.SavepointSpec{},
		},
	}
}

func (f *fleet) awaitSnapshot(t *testing.T, name string, reason v1beta1.Reason) {
	t.Helper()
	awaitStored(t, f, name, "is "+string(reason), func(stored *v1beta1.FlinkStateSnapshot) bool {
		return conditions.Get(&stored.Status.ConditionedStatus).Reason == reason
	})
}

func TestShardsTakeTurnsWhenALabelChangesInAnUpgrade(t *testing.T) {
	t.Parallel()
	f := newShardedFleet(t)
	cluster := f.runClusters(t, 1)[0]
	jobs := f.jobs(t, "job", 6, 1)
	for _, job := range jobs {
		job.SetLabels(map[string]string{"shard": "a"}) // A job goes by its cluster's labels alone.
	}
	f.run(t, jobs...)
	assert.Equal(t, []string{"default"}, f.turns())

	t.Log("the label changes while Flink has a run request")
	f.amidUpgrade(t, jobs, 2, func() {
		f.label(t, cluster, "a")
		f.awaitShard(t, clusterName(0), "a")
	})
	f.awaitReady(t, jobs...)
	f.keptState(t, jobs, 2)
	assert.Equal(t, []string{"default", "a"}, f.turns())
	const counted = `kind="FlinkSessionJob"`
	assert.Zero(t, f.first.metric("sluice_resources", counted))
	assert.InDelta(t, len(jobs), f.a.metric("sluice_resources", counted), 0)
	assert.NotContains(t, get(f.first.metrics, "/metrics"), "resource_namespace=")
	assert.InDelta(t, len(jobs), f.a.metric("sluice_resource_ready", counted), 0)
	assert.Zero(t, f.first.metric("sluice_upgrade_duration_seconds_count", counted))
	assert.InDelta(t, len(jobs), f.a.metric("sluice_upgrade_duration_seconds_count", counted), 0)

	t.Log("it changes back while Flink takes savepoints")
	jobManager := f.node.jobManager(clusterName(0))
	jobManager.SetFailures(flinktest.Failures{HoldOperations: true})
	f.create(t, f.snapshot("manual", jobs[0]))
	f.awaitSnapshot(t, "manual", v1beta1.ReasonSnapshotInProgress)
	f.upgrade(t, jobs[1:], 3)
	f.awaitReason(t, "Stopping", jobs[1:]...)
	f.label(t, cluster, "none")
	f.awaitShard(t, clusterName(0), "")
	jobManager.SetFailures(flinktest.Failures{})
	f.awaitReady(t, jobs...)
	f.awaitSnapshot(t, "manual", v1beta1.ReasonSnapshotCompleted)
	f.keptState(t, jobs[1:], 3)
	assert.Equal(t, []string{"default", "a", "default"}, f.turns())
	assert.Len(t, f.events(t, v1beta1.ReasonShardChanged), 2)

	t.Log("the other shard deletes the cluster and its jobs")
	f.label(t, cluster, "a")
	f.awaitShard(t, clusterName(0), "a")
	for _, object := range append(jobs, cluster) {
		require.NoError(t, f.env.Client.Delete(t.Context(), object))
	}
	f.awaitGone(t, append(jobs, cluster)...)
	f.awaitSnapshot(t, fmt.Sprintf("job-1-final-%.8s", jobs[1].GetUID()), v1beta1.ReasonSnapshotCompleted)
}

func TestAResourceLeavesAShardThatIsDownOrGone(t *testing.T) {
	t.Parallel()
	f := newShardedFleet(t)
	cluster := f.cluster(t, clusterName(0))
	cluster.Labels = map[string]string{"shard": "a"}
	jobs := f.jobs(t, "job", 4, 1)
	f.run(t, cluster)
	f.run(t, jobs...)

	t.Log("its leader is paused in an upgrade, and wakes up after the move")
	f.amidUpgrade(t, jobs, 2, func() {
		require.NoError(t, f.a.Process.Signal(syscall.SIGSTOP))
		f.label(t, cluster, "none")
		f.awaitShard(t, cluster.Name, "")
		require.NoError(t, f.a.Process.Signal(syscall.SIGCONT))
	})
	f.a.awaitExit()
	assert.NotZero(t, f.a.ProcessState.ExitCode())
	f.awaitReady(t, jobs...)
	f.keptState(t, jobs, 2)

	t.Log("a move to it says that it has no leader")
	f.label(t, cluster, "a")
	require.Eventually(t, func() bool { return len(f.events(t, v1beta1.ReasonShardDown)) == 1 }, testenv.Patience, testenv.Poll)

	t.Log("an install without shards takes everything back")
	require.NoError(t, f.first.Process.Signal(syscall.SIGTERM))
	f.first.awaitExit()
	f.upgrade(t, jobs, 3)
	f.startSluice(t, "--namespace", f.namespace)
	f.awaitShard(t, cluster.Name, "")
	f.awaitReady(t, jobs...)
	f.keptState(t, jobs, 3)
}

// The other operator's write erases status.shard, so the resource returns to the default shard.
func TestAShardedInstallStandsBackFromAnotherOperator(t *testing.T) {
	t.Parallel()
	f := newShardedFleet(t)
	cluster := f.cluster(t, clusterName(0))
	cluster.Labels = map[string]string{v1beta1.LabelTakeover: "true"}
	f.run(t, cluster)
	f.label(t, cluster, "a")
	f.awaitShard(t, cluster.Name, "a")

	erase := mergePatch(`{"status":{"sluice":null,"shard":null,"conditions":null}}`)
	require.NoError(t, f.env.Client.Status().Patch(t.Context(), cluster, erase))

	standsBack := func() bool { return len(f.events(t, v1beta1.ReasonOtherOperatorActive)) > 0 }
	require.Eventually(t, standsBack, testenv.Patience, testenv.Poll)
	assert.Empty(t, f.events(t, v1beta1.ReasonTakenOver))
}

func TestWhatNoShardSelectsSaysSo(t *testing.T) {
	t.Parallel()
	defaults := t.TempDir()
	selector := []byte(flink.KeyLabelSelector + ": shard=b")
	require.NoError(t, os.WriteFile(filepath.Join(defaults, flink.ConfigFile), selector, 0o600))
	f := newShardedFleet(t, "--defaults", defaults)
	cluster := f.cluster(t, clusterName(0))
	job := f.job(t, "job", cluster.Name, smallJar)
	parent := &v1beta1.FlinkBlueGreenDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "colours"}}
	parent.Spec.Template.Spec = f.cluster(t, "colours-blue").Spec
	parent.Spec.Template.Spec.Job = &v1beta1.JobSpec{JarURI: "local:///opt/flink/examples/streaming/StateMachineExample.jar"}
	f.create(t, cluster, job, parent)
	f.create(t, f.snapshot("manual", job))
	f.awaitReason(t, "NoShard", cluster, job)
	f.awaitSnapshot(t, "manual", v1beta1.ReasonNoShard)
	awaitStored(t, f.fleet, parent.Name, "says so", func(stored *v1beta1.FlinkBlueGreenDeployment) bool {
		return strings.Contains(stored.Status.Error, "No shard selects the labels of the FlinkBlueGreenDeployment")
	})
	assert.Empty(t, f.node.world.Runs())

	t.Log("a label starts all of it")
	f.label(t, cluster, "b")
	f.label(t, parent, "a")
	f.awaitReady(t, cluster, job)
	f.awaitSnapshot(t, "manual", v1beta1.ReasonSnapshotCompleted)
	f.awaitShard(t, "colours-blue", "a")

	t.Log("a job that loses its shard keeps running, and a child follows its parent")
	f.label(t, cluster, "none")
	f.label(t, parent, "b")
	f.awaitReason(t, "NoShard", cluster, job)
	f.awaitShard(t, "colours-blue", "")
	f.label(t, cluster, "a")
	f.awaitReady(t, cluster, job)
	f.ranOnce(t, []v1beta1.Object{job})
}

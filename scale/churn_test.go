package scale

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/testenv"
)

var churnTime = flag.Duration("churn", 0, "how long TestChurnLeaksNothing goes on; it makes two rounds at least")

// eventsKept is the longest that client-go's recorder holds an event.
const eventsKept = 12 * time.Minute

// usage is what a leak would make grow.
type usage struct{ goroutines, files, heapMiB float64 }

func (p *process) usage() usage {
	for range 2 { // The second collection empties the pools.
		get(p.pprof, "/debug/pprof/heap?gc=1")
	}
	return usage{
		goroutines: p.metric("go_goroutines", ""),
		files:      p.metric("process_open_fds", ""),
		heapMiB:    p.metric("go_memstats_heap_alloc_bytes", "") / mebibyte,
	}
}

// churn creates, edits and deletes a new cluster and its jobs.
func (f *fleet) churn(t *testing.T, round int) {
	name := clusterName(round)
	cluster := f.cluster(t, name)
	jobs := []v1beta1.Object{}
	for i := range 20 {
		jobs = append(jobs, f.job(t, fmt.Sprint("job-", round, "-", i), name, smallJar))
	}
	f.create(t, cluster)
	f.run(t, jobs...)
	concurrently(t, len(jobs), 16, func(i int) error {
		return f.env.Client.Patch(t.Context(), jobs[i], mergePatch(`{"spec":{"job":{"parallelism":3}}}`))
	})
	f.awaitReady(t, jobs...)
	concurrently(t, len(jobs)/2, 16, func(i int) error { return f.env.Client.Delete(t.Context(), jobs[i]) })
	require.NoError(t, f.env.Client.Delete(t.Context(), cluster))
	f.awaitGone(t, append(jobs, cluster)...)
	f.node.jobManager(name).close()

	// Each job leaves a snapshot of its last state, as it should.
	var snapshots v1beta1.FlinkStateSnapshotList
	require.NoError(t, f.env.Client.List(t.Context(), &snapshots, client.InNamespace(f.namespace)))
	require.GreaterOrEqual(t, len(snapshots.Items), len(jobs))
	err := f.env.Client.DeleteAllOf(t.Context(), &v1beta1.FlinkStateSnapshot{}, client.InNamespace(f.namespace))
	require.NoError(t, err)
	// No garbage collector takes the toolbox pods whose jobs were deleted before they answered.
	toolboxPods := client.MatchingLabels{flink.LabelComponent: render.ToolboxComponent}
	require.NoError(t, f.env.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(f.namespace), toolboxPods))
}

// The first half is a warm-up, in which the caches that expire reach their size.
func TestChurnLeaksNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDsAndWebhooks)
	sluice := f.startSluice(t)
	require.NoError(t, f.env.AwaitSluice(t.Context()))
	rounds := 0
	half := func() {
		for first, end := true, time.Now().Add(*churnTime/2); first || time.Now().Before(end); first = false {
			f.churn(t, rounds)
			rounds++
		}
	}
	half()
	before := sluice.usage()
	half()
	var after usage
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		after = sluice.usage()
		assert.LessOrEqual(c, after.goroutines, before.goroutines+5, "goroutines")
		assert.LessOrEqual(c, after.files, before.files+2, "open files")
		assert.LessOrEqual(c, after.heapMiB, before.heapMiB+2, "MiB of live heap")
		const kinds = "flink,deployments,pods,services,configmaps"
		left, err := f.env.Kubectl(t.Context(), "", "get", "-n", f.namespace, "-o", "name", kinds)
		assert.NoError(c, err)
		assert.Empty(c, left)
	}, testenv.Patience+eventsKept, time.Second)
	t.Logf("%d rounds; halfway %+v; at the end %+v", rounds, before, after)
}

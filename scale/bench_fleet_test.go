package scale

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/testenv"
)

var (
	fleetJobs     = flag.Int("jobs", 10_000, "the jobs of BenchmarkFleet")
	fleetClusters = flag.Int("clusters", 200, "the clusters of BenchmarkFleet")
)

// restingTime is the span over which a fleet at rest is watched.
const restingTime = 15 * time.Second

func (f *fleet) flinkRequests() (count int64) {
	f.node.each(func(jm *jobManager) { count += jm.requests.Load() })
	return count
}

// measureAtRest watches a fleet once the last event has been written.
func (f *fleet) measureAtRest(b *testing.B, sluice *process) string {
	writes := -1.0
	require.Eventually(b, func() bool {
		before := writes
		writes = sluice.apiWrites()
		return writes == before
	}, testenv.Patience, time.Second)
	requests := f.flinkRequests()
	cpu := sluice.cpuSeconds()
	<-time.After(restingTime)
	seconds := restingTime.Seconds()
	requests = f.flinkRequests() - requests
	cpu = sluice.cpuSeconds() - cpu
	now, _ := sluice.resident()
	return fmt.Sprintf("%.0f API writes, %.0f Flink requests/s, %.3f cores, %.0f MiB",
		sluice.apiWrites()-writes, float64(requests)/seconds, cpu/seconds, now)
}

// measureReaction runs a job on each cluster in turn. It measures from the apply until Flink gets the run request, and
// from when the job gets its slots until the status says so. The slots come at a different point of the poll each time.
func (f *fleet) measureReaction(b *testing.B, prefix string, clusters int) (toSubmission, toStatus timings) {
	const lanes = 8
	jobs := f.jobs(b, prefix, clusters, clusters)
	toSubmission = make(timings, clusters)
	toStatus = make(timings, clusters)
	concurrently(b, clusters, lanes, func(i int) error {
		jm := f.node.jobManager(clusterName(i))
		submitted := make(chan struct{})
		note := sync.OnceFunc(func() { close(submitted) })
		jm.onRun.Store(&note)
		jm.SetFailures(flinktest.Failures{NoSlots: true})
		toSubmission[i] = timed(func() {
			f.create(b, jobs[i])
			<-submitted
		})
		f.awaitReason(b, "WaitingForSlots", jobs[i])
		<-time.After(time.Duration(i%10) * 100 * time.Millisecond)
		jm.SetFailures(flinktest.Failures{})
		f.node.world.StepBy(0)
		toStatus[i] = timed(func() { f.awaitReady(b, jobs[i]) })
		return nil
	})
	return toSubmission, toStatus
}

// scrapeUntilItEnds reads the metrics as often as Prometheus commonly does, so that they count in each figure.
func (p *process) scrapeUntilItEnds() {
	for {
		select {
		case <-p.ended:
			return
		case <-time.After(restingTime):
			get(p.metrics, "/metrics")
		}
	}
}

func BenchmarkFleet(b *testing.B) {
	f := newFleet(b, testenv.CRDsAndWebhooks)
	sluice := f.startSluice(b)
	go sluice.scrapeUntilItEnds()
	f.runClusters(b, *fleetClusters)
	jobs := f.jobs(b, "job", *fleetJobs, *fleetClusters)
	tenth := *fleetJobs / 10

	small := timed(func() { f.run(b, jobs[:tenth]...) })
	f.awaitLinked(b, jobs[:tenth]...)
	_, smallPeak := sluice.resident()
	printResult(b, "%d jobs: ready in %.0f s, peak %.0f MiB; at rest %s",
		tenth, small.Seconds(), smallPeak, f.measureAtRest(b, sluice))
	large := small + timed(func() {
		f.create(b, jobs[tenth:]...)
		f.awaitReady(b, jobs[:len(jobs)-tenth]...)
		sluice.profile(b)
		f.awaitReady(b, jobs...)
	})
	f.awaitLinked(b, jobs...)
	_, largePeak := sluice.resident()
	printResult(b, "%d jobs: ready in %.0f s, peak %.0f MiB; at rest %s",
		len(jobs), large.Seconds(), largePeak, f.measureAtRest(b, sluice))
	printResult(b, "growth: time %.1f, memory %.1f", large.Seconds()/small.Seconds(), largePeak/smallPeak)

	toSubmission, toStatus := f.measureReaction(b, "late", *fleetClusters)
	printResult(b, "p99 from apply to submission %.0f ms, from Flink to status %.0f ms",
		toSubmission.percentile(99), toStatus.percentile(99))

	f.awaitLinked(b, f.jobs(b, "late", *fleetClusters, *fleetClusters)...)
	sluice.profiling.Wait()
	sluice.kill()
	ready := timed(func() { sluice = f.startSluice(b) })
	last := f.jobs(b, "last", 1, 1)
	working := ready + timed(func() { f.run(b, last...) })
	f.awaitLinked(b, last...)
	resting := f.measureAtRest(b, sluice)
	_, peak := sluice.resident()
	printResult(b, "restart: ready in %.1f s, a new job runs after %.1f s, peak %.0f MiB, %.0f API writes; at rest %s",
		ready.Seconds(), working.Seconds(), peak, sluice.apiWrites(), resting)
	f.ranOnce(b, jobs)
}

func BenchmarkPaceUnderFaults(b *testing.B) {
	const clusters = 80
	f := newFleet(b, testenv.CRDsAndWebhooks)
	f.startSluice(b)
	f.runClusters(b, clusters)
	f.run(b, f.jobs(b, "job", 5*clusters, clusters)...)
	calm, _ := f.measureReaction(b, "calm", clusters/2)
	f.disturb(b, clusters)
	disturbed, _ := f.measureReaction(b, "disturbed", clusters/2)
	printResult(b, "p50 from apply to submission %.0f ms, undisturbed %.0f ms: %.2f",
		disturbed.percentile(50), calm.percentile(50), disturbed.percentile(50)/calm.percentile(50))
}

func (f *fleet) addUnrelatedObjects(b *testing.B, count int) {
	content := map[string]string{"content": strings.Repeat("x", 2048)}
	concurrently(b, count, 16, func(i int) error {
		meta := metav1.ObjectMeta{
			Namespace: f.namespace,
			Name:      fmt.Sprint("unrelated-", i),
			Labels:    map[string]string{"app": "other"},
		}
		return f.env.Client.Create(b.Context(), []client.Object{
			&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "other"}}}},
			&corev1.ConfigMap{ObjectMeta: meta, Data: content},
			&corev1.Secret{ObjectMeta: meta, StringData: content},
		}[i%3])
	})
}

func BenchmarkFootprint(b *testing.B) {
	f := newFleet(b, testenv.CRDsAndWebhooks)
	sluice := f.startSluice(b)
	f.runClusters(b, 10)
	jobs := f.jobs(b, "job", 100, 10)
	f.run(b, jobs...)
	f.awaitLinked(b, jobs...)
	_, peak := sluice.resident()
	printResult(b, "100 jobs on 10 clusters: peak %.0f MiB", peak)

	// A new process is compared with a new one, since it reads everything at its start.
	restart := func(stage string) float64 {
		sluice.kill()
		ready := timed(func() { sluice = f.startSluice(b) })
		printResult(b, "%s: ready in %.2f s; at rest %s", stage, ready.Seconds(), f.measureAtRest(b, sluice))
		_, peak := sluice.resident()
		return peak
	}
	alone := restart("restarted")
	f.addUnrelatedObjects(b, 20_000)
	_, meanwhile := sluice.resident()
	among := restart("restarted among 20000 other objects")
	printResult(b, "peak %.0f MiB alone; while they are created %.2f of that, after a restart %.2f",
		alone, meanwhile/alone, among/alone)
}

func BenchmarkBigJars(b *testing.B) {
	f := newFleet(b, testenv.CRDsAndWebhooks)
	f.jars.writeBig(b)
	sluice := f.startSluice(b)
	f.runClusters(b, 10)
	f.run(b, f.jobs(b, "small", 10, 10)...)
	var jobs []v1beta1.Object
	for i := range 10 {
		jobs = append(jobs, f.job(b, fmt.Sprint("big-", i), clusterName(i), bigJar))
	}
	before, _ := sluice.resident()
	f.run(b, jobs...)
	_, peak := sluice.resident()
	require.Greater(b, f.jars.sent.Load(), int64(10*500_000_000))
	printResult(b, "ten jars of 500 MB at once: from %.0f MiB to a peak of %.0f MiB, %.0f MiB more",
		before, peak, peak-before)
}

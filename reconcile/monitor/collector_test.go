package monitor

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
)

// fleet is a Collector with its cache.
type fleet struct {
	client.Reader
	collector  *Collector
	jobs       []v1beta1.FlinkSessionJob
	blueGreens []v1beta1.FlinkBlueGreenDeployment
}

// List makes a shallow copy of each item, as the real cache does.
func (f *fleet) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	switch list := list.(type) {
	case *v1beta1.FlinkSessionJobList:
		list.Items = slices.Clone(f.jobs)
	case *v1beta1.FlinkBlueGreenDeploymentList:
		list.Items = slices.Clone(f.blueGreens)
	}
	return nil
}

// newFleet has running jobs that take checkpoints, 50 to a namespace.
func newFleet(jobs int, autoscaled bool) *fleet {
	f := &fleet{}
	f.collector = &Collector{Cache: f, Recorder: NewRecorder(), Holds: func(context.Context, kube.ID) bool { return true }}
	for i := range jobs {
		job := v1beta1.FlinkSessionJob{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: fmt.Sprint("team-", i/50),
				Name:      fmt.Sprint("orders-", i),
				UID:       types.UID(fmt.Sprint(i)),
			},
			Status: *statusAt(0, conditions.Ready, v1beta1.ReasonJobRunning, v1beta1.ReconcilerState{}),
		}
		if autoscaled {
			job.Status.Autoscaler = &v1beta1.AutoscalerStatus{
				Parallelism: map[string]int32{"a": 1, "b": 6, "c": 2, "gone": 9},
				Vertices: []v1beta1.VertexDecision{
					{ID: "a", Reason: v1beta1.VertexRightSize},
					{ID: "b", Reason: v1beta1.VertexQuota},
					{ID: "c", Reason: v1beta1.VertexRightSize},
				},
			}
		}
		f.jobs = append(f.jobs, job)
		id := idOf(v1beta1.KindSessionJob, &job.ObjectMeta)
		f.collector.Recorder.Track(id, job.UID, autoscaled)
		f.collector.Recorder.SetCheckpoints(id, job.UID, Checkpoints{Interval: time.Minute, Last: second(5).Time, Failed: 3})
	}
	return f
}

// scrape returns the response to a request with that Accept-Encoding.
func (f *fleet) scrape(t testing.TB, registry *prometheus.Registry, encoding string) string {
	require.NoError(t, registry.Register(f.collector))
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	request.Header.Set("Accept-Encoding", encoding)
	response := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, request)
	require.Equal(t, http.StatusOK, response.Code, response.Body)
	return response.Body.String()
}

// series returns those of single resources. The pedantic registry compares their labels with the declared ones.
func (f *fleet) series(t testing.TB) []string {
	lines := strings.Split(f.scrape(t, prometheus.NewPedanticRegistry(), ""), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "resource_namespace=") })
}

func TestTheSeriesOfAJob(t *testing.T) {
	f := newFleet(1, true)
	job := &f.jobs[0]
	f.collector.Recorder.StatusWritten(idOf(v1beta1.KindSessionJob, &job.ObjectMeta), job.UID,
		restarted(0, 0), restarted(2, 10), nil)
	const name, namespace = `kind="FlinkSessionJob",name="orders-0"`, `resource_namespace="team-0"`
	const id = name + "," + namespace
	assert.ElementsMatch(t, []string{
		`sluice_resource_ready{health="ready",` + name + `,reason="JobRunning",` + namespace + `} 1`,
		`sluice_job_restarts_total{` + id + `} 2`,
		`sluice_job_last_checkpoint_timestamp_seconds{` + id + `} 1.800000005e+09`,
		`sluice_job_checkpoint_interval_seconds{` + id + `} 60`,
		`sluice_job_failed_checkpoints_total{` + id + `} 3`,
		`sluice_autoscaler_rescales_total{decision="up",` + id + `} 0`,
		`sluice_autoscaler_rescales_total{decision="down",` + id + `} 0`,
		`sluice_autoscaler_rescales_total{decision="undo",` + id + `} 0`,
		`sluice_autoscaler_subtasks{` + id + `} 9`,
		`sluice_autoscaler_vertices{` + name + `,reason="Quota",` + namespace + `} 1`,
		`sluice_autoscaler_vertices{` + name + `,reason="RightSize",` + namespace + `} 2`,
	}, f.series(t))
}

func TestSeriesEndWithTheirCause(t *testing.T) {
	for name, row := range map[string]struct {
		change func(*fleet)
		left   int
	}{
		"nothing changes":      {func(*fleet) {}, 5},
		"the job is deleted":   {func(f *fleet) { f.jobs = nil }, 0},
		"another has its name": {func(f *fleet) { f.jobs[0].UID = "new" }, 1},
		"the lease runs out":   {func(f *fleet) { f.collector.IsLeader = func() bool { return false } }, 0},
		"it leaves the shard":  {func(f *fleet) { f.collector.Holds = func(context.Context, kube.ID) bool { return false } }, 0},
		"a sample comes after it is forgotten": {func(f *fleet) {
			id := idOf(v1beta1.KindSessionJob, &f.jobs[0].ObjectMeta)
			f.collector.Recorder.Forget(id)
			f.collector.Recorder.SetCheckpoints(id, f.jobs[0].UID, Checkpoints{Interval: time.Minute})
			assert.Empty(t, f.collector.Recorder.jobs)
		}, 1},
	} {
		f := newFleet(1, false)
		row.change(f)
		assert.Len(t, f.series(t), row.left, name)
	}
}

func TestBlueGreenDeploymentsAreListedOnlyWithTheirCRD(t *testing.T) {
	f := newFleet(0, false)
	f.blueGreens = []v1beta1.FlinkBlueGreenDeployment{{ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "orders"}}}
	assert.Empty(t, f.series(t))
	f.collector.HasBlueGreen.Store(true)
	assert.Equal(t, []string{
		`sluice_resource_ready{health="unknown",kind="FlinkBlueGreenDeployment",` +
			`name="orders",reason="",resource_namespace="etl"} 0`,
	}, f.series(t))
}

func TestAScrapeOfTenThousandJobsAllocatesLittle(t *testing.T) {
	f := newFleet(10_000, false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f.scrape(t, prometheus.NewRegistry(), "gzip")
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(36<<20))
}

func BenchmarkScrape(b *testing.B) {
	for _, autoscaled := range []bool{false, true} {
		b.Run(fmt.Sprint("autoscaled=", autoscaled), func(b *testing.B) {
			f := newFleet(10_000, autoscaled)
			plain := f.scrape(b, prometheus.NewRegistry(), "")
			b.ReportAllocs()
			var compressed string
			for b.Loop() {
				compressed = f.scrape(b, prometheus.NewRegistry(), "gzip")
			}
			b.ReportMetric(float64(strings.Count(plain, "\nsluice_")), "series")
			b.ReportMetric(float64(len(plain)), "bytes")
			b.ReportMetric(float64(len(compressed)), "gzip-bytes")
		})
	}
}

package monitor

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
)

var healthLabels = map[conditions.State]string{
	conditions.Ready:       "ready",
	conditions.Reconciling: "reconciling",
	conditions.Stalled:     "stalled",
}

// Collector goes through the cache at each scrape, so that no count can drift and no series outlives its resource.
type Collector struct {
	Cache    client.Reader
	Recorder *Recorder
	// Holds reports whether a resource is this shard's, so that exactly one shard reports it.
	Holds func(context.Context, kube.ID) bool
	// IsLeader reports whether this replica's lease still runs. It is nil without leader election.
	IsLeader func() bool
	// HasBlueGreen is set once the CRD of FlinkBlueGreenDeployment is known to be Sluice's.
	HasBlueGreen atomic.Bool
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{
		resourcesMetric, readyMetric, restartsMetric,
		lastCheckpointMetric, checkpointIntervalMetric, failedCheckpointsMetric,
		rescalesMetric, subtasksMetric, verticesMetric,
	} {
		descriptions <- description
	}
	c.Recorder.upgrades.Describe(descriptions)
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	if c.IsLeader != nil && !c.IsLeader() {
		return // Another replica may be reporting the same resources already.
	}
	c.Recorder.upgrades.Collect(out)

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var (
		deployments v1beta1.FlinkDeploymentList
		jobs        v1beta1.FlinkSessionJobList
		snapshots   v1beta1.FlinkStateSnapshotList
		blueGreens  v1beta1.FlinkBlueGreenDeploymentList
	)
	lists := []client.ObjectList{&deployments, &jobs, &snapshots}
	if c.HasBlueGreen.Load() {
		lists = append(lists, &blueGreens)
	}
	for _, list := range lists {
		if c.Cache.List(ctx, list, client.UnsafeDisableDeepCopy) != nil {
			return
		}
	}

	s := scrape{Collector: c, out: out, shared: sharedLabels{}, counts: map[[4]string]int{}}
	for i := range deployments.Items {
		item := &deployments.Items[i]
		s.addWorkload(ctx, idOf(v1beta1.KindDeployment, &item.ObjectMeta), &item.ObjectMeta, &item.Status.CommonStatus)
	}
	for i := range jobs.Items {
		item := &jobs.Items[i]
		s.addWorkload(ctx, idOf(v1beta1.KindSessionJob, &item.ObjectMeta), &item.ObjectMeta, &item.Status)
	}
	// Snapshots are only counted, because each periodic one would leave a series behind in Prometheus.
	for i := range snapshots.Items {
		if item := &snapshots.Items[i]; c.Holds(ctx, idOf(v1beta1.KindSnapshot, &item.ObjectMeta)) {
			s.count(v1beta1.KindSnapshot, string(item.Status.State), &item.Status.ConditionedStatus)
		}
	}
	for i := range blueGreens.Items {
		item := &blueGreens.Items[i]
		if id := idOf(v1beta1.KindBlueGreen, &item.ObjectMeta); c.Holds(ctx, id) {
			s.addReadiness(s.labelsOf(id), &item.Status.ConditionedStatus)
		}
	}
	for values, count := range s.counts {
		out <- prometheus.MustNewConstMetric(resourcesMetric, prometheus.GaugeValue, float64(count), values[:]...)
	}
}

func idOf(kind string, object *metav1.ObjectMeta) kube.ID {
	return kube.ID{Kind: kind, NamespacedName: client.ObjectKey{Namespace: object.Namespace, Name: object.Name}}
}

func healthOf(status *v1beta1.ConditionedStatus) (health, reason string) {
	summary := conditions.Get(status)
	if summary.Reason == "" {
		return "unknown", ""
	}
	return healthLabels[summary.State], string(summary.Reason)
}

// scrape is one call of Collect.
type scrape struct {
	*Collector
	out    chan<- prometheus.Metric
	shared sharedLabels
	// counts holds the values of resourcesMetric, by those of its labels.
	counts map[[4]string]int
}

func (s scrape) labelsOf(id kube.ID) labels {
	return labels{s.shared.get("kind", id.Kind), newLabel("name", id.Name), s.shared.get("resource_namespace", id.Namespace)}
}

func (s scrape) count(kind, state string, status *v1beta1.ConditionedStatus) {
	health, reason := healthOf(status)
	s.counts[[4]string{kind, state, health, reason}]++
}

func (s scrape) addReadiness(resource labels, status *v1beta1.ConditionedStatus) {
	health, reason := healthOf(status)
	value := 0.0
	if health == healthLabels[conditions.Ready] {
		value = 1
	}
	s.out <- resource.with(s.shared.get("health", health), s.shared.get("reason", reason)).gauge(readyMetric, value)
}

func (s scrape) addWorkload(ctx context.Context, id kube.ID, object *metav1.ObjectMeta, status *v1beta1.CommonStatus) {
	if !s.Holds(ctx, id) {
		return
	}
	resource := s.labelsOf(id)
	s.count(id.Kind, string(status.LifecycleState), &status.ConditionedStatus)
	s.addReadiness(resource, &status.ConditionedStatus)

	recorded, tracked := s.Recorder.get(id, object.UID)
	if !tracked {
		return
	}
	s.out <- resource.counter(restartsMetric, recorded.restarts)
	if checkpoints := recorded.checkpoints; checkpoints.Interval > 0 {
		s.out <- resource.gauge(lastCheckpointMetric, float64(checkpoints.Last.Unix()))
		s.out <- resource.gauge(checkpointIntervalMetric, checkpoints.Interval.Seconds())
		s.out <- resource.counter(failedCheckpointsMetric, checkpoints.Failed)
	}
	if !recorded.autoscaled {
		return
	}
	for decided, count := range recorded.rescales {
		s.out <- resource.with(s.shared.get("decision", decisionLabels[decided])).counter(rescalesMetric, count)
	}
	// The status keeps the decisions of a job that is suspended or has ended, and so needs no capacity.
	if status.Autoscaler != nil && status.LifecycleState != v1beta1.LifecycleSuspended && !status.JobStatus.State.Terminal() {
		s.addDecisions(resource, status.Autoscaler)
	}
}

func (s scrape) addDecisions(resource labels, decisions *v1beta1.AutoscalerStatus) {
	subtasks := 0
	vertices := map[v1beta1.VertexReason]int{}
	for _, vertex := range decisions.Vertices {
		subtasks += int(decisions.Parallelism[vertex.ID])
		vertices[vertex.Reason]++
	}
	if subtasks > 0 {
		s.out <- resource.gauge(subtasksMetric, float64(subtasks))
	}
	for reason, count := range vertices {
		s.out <- resource.with(s.shared.get("reason", string(reason))).gauge(verticesMetric, float64(count))
	}
}

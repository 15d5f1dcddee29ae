package reconcile

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var resourcesMetric = prometheus.NewDesc("sluice_resources",
	"Resources by kind, state, health (ready, reconciling, stalled or unknown) and reason. Only the leader reports it.",
	[]string{"kind", "state", "health", "reason"}, nil)

// resourceCounter counts the cache when it is scraped, so that no count can drift.
type resourceCounter struct{ cache client.Reader }

// countResources publishes the metric, and returns the function that withdraws it.
func countResources(cache client.Reader) func() {
	counter := &resourceCounter{cache}
	if metrics.Registry.Register(counter) != nil {
		return func() {} // Another server in this process has it.
	}
	return func() { metrics.Registry.Unregister(counter) }
}

func (*resourceCounter) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- resourcesMetric
}

func (c *resourceCounter) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var (
		deployments v1beta1.FlinkDeploymentList
		jobs        v1beta1.FlinkSessionJobList
		snapshots   v1beta1.FlinkStateSnapshotList
	)
	for _, list := range []client.ObjectList{&deployments, &jobs, &snapshots} {
		if c.cache.List(ctx, list, client.UnsafeDisableDeepCopy) != nil {
			return
		}
	}
	counts := map[[4]string]int{}
	for _, item := range deployments.Items {
		counts[labelsOf(v1beta1.KindDeployment, string(item.Status.LifecycleState), item.Status.ConditionedStatus)]++
	}
	for _, item := range jobs.Items {
		counts[labelsOf(v1beta1.KindSessionJob, string(item.Status.LifecycleState), item.Status.ConditionedStatus)]++
	}
	for _, item := range snapshots.Items {
		counts[labelsOf(v1beta1.KindSnapshot, string(item.Status.State), item.Status.ConditionedStatus)]++
	}
	for labels, count := range counts {
		samples <- prometheus.MustNewConstMetric(resourcesMetric, prometheus.GaugeValue, float64(count), labels[:]...)
	}
}

func labelsOf(kind, state string, health v1beta1.ConditionedStatus) [4]string {
	for name, condition := range map[string]string{"ready": v1beta1.ConditionReady, "reconciling": v1beta1.ConditionReconciling, "stalled": v1beta1.ConditionStalled} {
		if meta.IsStatusConditionTrue(health.Conditions, condition) {
			return [4]string{kind, state, name, meta.FindStatusCondition(health.Conditions, condition).Reason}
		}
	}
	return [4]string{kind, state, "unknown", ""}
}

// Package monitor reports the reconciler's Prometheus metrics. It sends no request: what it reports is in the cache, or
// is what the controllers have read or written anyway.
//
// This file declares the metrics. The controllers tell the Recorder what no status holds, and the Collector puts that
// together with the cache at each scrape.
package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// A resource's namespace is not in the label "namespace", because most scrape configurations give that to Sluice's own.
var (
	resourcesMetric = prometheus.NewDesc("sluice_resources",
		"Resources by kind, state, health (ready, reconciling, stalled or unknown) and reason. Only the leader reports it.",
		[]string{"kind", "state", "health", "reason"}, nil)

	readyMetric = prometheus.NewDesc("sluice_resource_ready",
		"1 if the resource is Ready, and otherwise 0.",
		[]string{"kind", "resource_namespace", "name", "health", "reason"}, nil)

	restartsMetric = prometheus.NewDesc("sluice_job_restarts_total",
		"Restarts of the job after a task or its JobManager failed, or by the health check.",
		[]string{"kind", "resource_namespace", "name"}, nil)

	lastCheckpointMetric = prometheus.NewDesc("sluice_job_last_checkpoint_timestamp_seconds",
		"When the job's newest completed checkpoint or savepoint was triggered, in Unix time.",
		[]string{"kind", "resource_namespace", "name"}, nil)

	checkpointIntervalMetric = prometheus.NewDesc("sluice_job_checkpoint_interval_seconds",
		"The checkpoint interval that the running job reports.",
		[]string{"kind", "resource_namespace", "name"}, nil)

	failedCheckpointsMetric = prometheus.NewDesc("sluice_job_failed_checkpoints_total",
		"Flink's count of the job's failed checkpoints and savepoints.",
		[]string{"kind", "resource_namespace", "name"}, nil)

	rescalesMetric = prometheus.NewDesc("sluice_autoscaler_rescales_total",
		"The autoscaler's decisions to rescale the job, by decision (up, down or undo).",
		[]string{"kind", "resource_namespace", "name", "decision"}, nil)

	subtasksMetric = prometheus.NewDesc("sluice_autoscaler_subtasks",
		"The sum of the parallelisms that the autoscaler has given the job's vertices.",
		[]string{"kind", "resource_namespace", "name"}, nil)

	verticesMetric = prometheus.NewDesc("sluice_autoscaler_vertices",
		"The job's vertices, by the reason of the autoscaler's last decision for each.",
		[]string{"kind", "resource_namespace", "name", "reason"}, nil)
)

var upgradeBuckets = []float64{5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1200, 3600}

func newUpgradeHistogram() *prometheus.HistogramVec {
	histogram := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "sluice_upgrade_duration_seconds",
		Help:    "Upgrades, from the decision to stop a job or cluster until its next run is Ready.",
		Buckets: upgradeBuckets,
	}, []string{"kind"})
	// Prometheus sees the first upgrade as an increase only if the series was there before.
	histogram.WithLabelValues(v1beta1.KindDeployment)
	histogram.WithLabelValues(v1beta1.KindSessionJob)
	return histogram
}

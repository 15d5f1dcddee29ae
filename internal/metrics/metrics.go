// Package metrics declares the Prometheus metrics of admission, in controller-runtime's registry. No label holds a
// name that a tenant chooses, so a tenant cannot raise the number of series.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var factory = promauto.With(metrics.Registry)

var (
	// Admissions counts the responses of the validating webhook.
	Admissions = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_admissions_total",
		Help: "Validations, by kind and result (admitted, warned or refused).",
	}, []string{"kind", "result"})

	// Findings counts the findings in those responses.
	Findings = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_findings_total",
		Help: "Findings at admission, by rule and severity.",
	}, []string{"rule", "severity"})

	// Audited counts what policies whose action is audit would have added to those responses.
	Audited = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_audited_findings_total",
		Help: "Findings of audit policies at admission, by rule and by the severity that enforcing would give.",
	}, []string{"rule", "severity"})

	// Policies counts the FlinkPolicies that this replica has read.
	Policies = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "sluice_policies",
		Help: "FlinkPolicies, by state (valid, or invalid and not applied).",
	}, []string{"state"})

	// Probes times the probes of jars and buckets that were not answered from the cache.
	Probes = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_probe_duration_seconds",
		Help: "Probes of jars and buckets, by outcome.",
	}, []string{"outcome"})
)

package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

var (
	configUnwritable = define("config-unwritable", Error, "Full mode: a setting or argument cannot reach Flink or Kubernetes unchanged.")
	notSupported     = define("not-supported", Warning, "Full mode: a field or setting asks for something that Sluice does not do.")
)

func checkRendering(r *review) {
	if r.GateOnly {
		return
	}
	reported := maps.Clone(r.faultyFields) // By the other rules, which run first.
	for _, fault := range render.Faults(r.cluster) {
		if !reported[fault.Field] {
			subject := fault.Field
			if key, isKey := strings.CutPrefix(subject, "spec.flinkConfiguration["); isKey {
				subject = strings.TrimSuffix(key, "]")
			}
			r.report(configUnwritable, fault.Field, shorten(subject, maxQuoted)+" cannot be used as written: "+fault.Cause, fault.Fix)
		}
	}
	for _, key := range render.IgnoredKeys(r.cluster) {
		r.report(notSupported, r.config.Field(key), key+" names a file on the controller's disk, and Sluice reads none.",
			"Remove it, and put what the file holds into the pod template.")
	}
}

func checkSupported(r *review) {
	if r.GateOnly {
		return
	}
	const fix = "Remove it, or leave this resource to the Apache operator."
	for _, key := range r.own.Config.Keys() {
		field := r.config.Field(key)
		entry, known := flink.LookupOperatorKey(key)
		supported := known && entry.Support == flink.Supported || strings.HasPrefix(key, flink.KeyDownloadHeaders+".")
		switch {
		case key == flink.KeyRestorePath:
			r.report(notSupported, field, "Sluice chooses the state that a job starts from, and drops "+r.own.Config[key].Written+".",
				"Use spec.job.initialSavepointPath.")
		case key == flink.KeySnapshotResources:
			if !r.operator.SnapshotResources {
				r.report(notSupported, field, "Sluice always keeps snapshots in FlinkStateSnapshots, and never in the job's status.", fix)
			}
		case entry.Support == flink.StatusSnapshotsOnly:
			r.report(notSupported, field, key+" is for snapshots that are tracked in status, and Sluice uses FlinkStateSnapshots.", fix)
		case strings.HasPrefix(key, flink.OperatorPrefix) && !supported:
			r.report(notSupported, field, "Sluice does not act on "+key+".", fix)
		}
	}
	answers := []string{v1beta1.RecoverSnapshot, v1beta1.RecoverResume, v1beta1.RecoverFresh}
	if value, set := r.New.Object.GetAnnotations()[v1beta1.AnnotationRecover]; set && !slices.Contains(answers, value) {
		r.report(notSupported, "metadata.annotations["+v1beta1.AnnotationRecover+"]", quote(value)+" is no way to recover, so it has no effect.",
			"Use "+v1beta1.RecoverSnapshot+", "+v1beta1.RecoverResume+" or "+v1beta1.RecoverFresh+".")
	}
	if r.sessionJob != nil && r.owns(flink.KeyHealthCheck) && r.operator.HealthCheck {
		r.report(notSupported, r.config.Field(flink.KeyHealthCheck), "the health check is for applications only.", "Remove it.")
	}
	if r.sessionJob != nil && r.owns(flink.KeyRollback) && r.operator.Rollback {
		r.report(notSupported, r.config.Field(flink.KeyRollback), "a session job is never rolled back.", "Remove it, or run the job as an application.")
	}
	if r.operator.Autoscaler {
		r.report(notSupported, r.config.Field(flink.KeyAutoscaler), "Sluice has no autoscaler, so the job keeps its parallelism.", fix)
	}
	if r.job != nil && r.job.Spec.AutoscalerResetNonce != nil {
		r.report(notSupported, "spec.job.autoscalerResetNonce", "Sluice has no autoscaler to reset.", fix)
	}
	if r.deployment == nil {
		return
	}
	if r.config.Bool(flink.KeyRESTTLS, false) {
		r.report(notSupported, r.config.Field(flink.KeyRESTTLS), "Sluice cannot reach Flink's REST API over TLS, so the cluster never becomes ready.", fix)
	}
	if r.cluster.Mode == v1beta1.ModeNative && r.config.Bool(flink.KeyHostNetwork, false) {
		r.report(notSupported, r.config.Field(flink.KeyHostNetwork),
			"on the host's network, a native JobManager picks a REST port that Sluice does not know, so the cluster never becomes ready.", fix)
	}
	if strings.EqualFold(r.config.Text(flink.KeyHAType), "zookeeper") {
		r.report(notSupported, r.config.Field(flink.KeyHAType), "Sluice neither reads nor cleans high-availability data in ZooKeeper.",
			"Use kubernetes, or remove the cluster's znodes yourself before each start.")
	}
}

// KindBlueGreen is the one kind of the Apache operator that Sluice does not serve.
const KindBlueGreen = "FlinkBlueGreenDeployment"

// BlueGreen returns the findings of any resource of that kind.
func BlueGreen(installation Installation) []Finding {
	if installation.GateOnly {
		return nil
	}
	return []Finding{{
		Rule: notSupported.Name, Severity: notSupported.Severity, Field: "kind",
		Message: "Sluice has no blue/green deployments, and does nothing with this resource.",
		Fix:     "Use a FlinkDeployment, or leave this resource to the Apache operator.",
	}}
}

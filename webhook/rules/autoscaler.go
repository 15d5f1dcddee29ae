package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/schedule"
	"github.com/sluice-operator/sluice/internal/text"
)

var (
	autoscalerInvalid = define("autoscaler-invalid", Error,
		"The autoscaler is on, and one of its settings is out of range or malformed.")
	autoscalerRestarts = define("autoscaler-restarts", Warning,
		"Full mode: the autoscaler is on, and has to restart the job in full for each rescale, or cannot rescale it.")
	autoscalerNoRoom = define("autoscaler-no-room", Warning,
		"The autoscaler is on, and a maximum keeps it from raising the job's parallelism.")
	vertexParallelismIgnored = define("vertex-parallelism-ignored", Warning,
		"`pipeline.jobvertex-parallelism-overrides` is set, and this version of Flink ignores it when it starts the job.")
)

func checkAutoscaler(v *validation) {
	if !v.operator.Autoscaler {
		checkAutoscalerSwitch(v)
		checkVertexParallelism(v)
		return
	}
	checkAutoscalerRanges(v)
	checkMetricsWindow(v)
	checkExcludedPeriods(v)
	checkAutoscalerKeys(v)
	if v.job != nil && v.configKnown() {
		checkAutoscalerRestarts(v)
		checkAutoscalerRoom(v)
	}
}

// checkAutoscalerSwitch finds a key that was meant to turn the autoscaler on, and does not.
func checkAutoscalerSwitch(v *validation) {
	if v.config.Has(flink.KeyAutoscaler) {
		return
	}
	for _, key := range v.own.Config.Keys() {
		resembles := isNearSwitch(key) || key == flink.AutoscalerPrefix+"scaling.enabled"
		if resembles && v.config.Bool(key, false) {
			v.reportKey(configKeyMisspelt, key,
				quote(key)+" does not turn the autoscaler on.",
				"Did you mean "+flink.KeyAutoscaler+"?")
		}
	}
}

func isNearSwitch(key string) bool {
	return text.Within(4, strings.TrimPrefix(key, flink.OperatorPrefix), flink.KeyAutoscaler)
}

func checkVertexParallelism(v *validation) {
	version := v.New.Version()
	applied := flink.AppliesVertexParallelism(version, v.sessionJob != nil)
	if v.job != nil && version.Known() && !applied && v.setsKey(flink.KeyVertexParallelism) {
		v.reportKey(vertexParallelismIgnored, flink.KeyVertexParallelism,
			fmt.Sprintf("Flink %s ignores this key when it starts the job.", version),
			"Remove it, and set the parallelism of those operators in the job's code.")
	}
}

// checkAutoscalerKeys finds the values that do not parse, and the keys that the autoscaler lacks.
func checkAutoscalerKeys(v *validation) {
	names := []string{flink.KeyAutoscaler}
	for _, key := range flink.AutoscalerKeys {
		names = append(names, key.Key)
		check, value := checkOf(key), v.config.Text(key.Key)
		if check == nil || value == "" || v.fieldsWithErrors[v.config.Field(key.Key)] {
			continue
		}
		if err := check(value); err != nil {
			v.reportKey(autoscalerInvalid, key.Key, key.Key+" is malformed.", "Give "+err.Error()+".")
		} else if key.Type == flink.TypeDuration && isBareNumber(value) {
			v.reportKey(autoscalerInvalid.asWarning(), key.Key,
				key.Key+" has no unit, so it counts in milliseconds.",
				"Add one, such as s or min.")
		}
	}
	for _, key := range v.own.Config.Keys() {
		// A newer Apache operator may have keys that Sluice does not know.
		if v.GateOnly || !strings.HasPrefix(key, flink.AutoscalerPrefix) || slices.Contains(names, key) ||
			namesAutoscalerPlugin(key, "") {
			continue
		}
		cause := "the autoscaler has no key " + quote(key) + "."
		if meant := text.Nearest(key, names, isNearKey); meant != "" {
			v.reportKey(configKeyMisspelt, key, cause, "Did you mean "+meant+"?")
		} else {
			v.reportKey(notSupported, key, cause, "Remove it, or look the key up in the autoscaler's reference.")
		}
	}
}

func isBareNumber(value string) bool {
	number, err := flink.ParseInt(value)
	return err == nil && number != 0
}

func isNearKey(written, name string) bool { return text.Within(3, written, name) }

// namesAutoscalerPlugin reports whether a setting asks for a Java plugin of the Apache operator's autoscaler.
func namesAutoscalerPlugin(key, value string) bool {
	if key == flink.KeyAlignmentMode {
		return value != "" && !slices.Contains(flink.AlignmentModes, value)
	}
	return flink.HasAnyPrefix(key, flink.AutoscalerPrefix+"metrics.custom-evaluator",
		flink.AutoscalerPrefix+"scaling.custom-executor", flink.KeyAlignmentMode+".")
}

func checkAutoscalerRestarts(v *validation) {
	settings := v.config.AutoscalerSettings()
	if v.GateOnly || !settings.ScalingEnabled {
		return
	}
	if cause := whyNeverRescaled(v); cause != "" {
		v.reportKey(autoscalerRestarts, flink.KeyAutoscaler,
			"the autoscaler never rescales this job, because "+cause+".",
			"Remove the key.")
		return
	}
	stateful := v.job.Spec.UpgradeMode.Stateful()
	checkpoints := v.config.Duration(flink.KeyCheckpointInterval, 0) > 0
	cause, fix := whyRescaleRestarts(v, stateful && !checkpoints, settings.MemoryTuning && (stateful || !checkpoints))
	switch {
	case cause == "":
	case !stateful && checkpoints:
		v.reportKey(autoscalerRestarts, flink.KeyAutoscaler,
			"the autoscaler only gives advice, since a restart would drop the job's checkpoints, and "+cause+".",
			"Set spec.job.upgradeMode to savepoint.")
	default:
		v.reportKey(autoscalerRestarts, flink.KeyAutoscaler, "each rescale restarts the job in full, because "+cause+".", fix)
	}
}

func whyNeverRescaled(v *validation) string {
	switch {
	case v.cluster.Version.Before(flink.V1_17):
		return "it needs Flink 1.17 or later"
	case v.config.ReactiveMode():
		return "in reactive mode the number of TaskManagers decides the parallelism"
	case v.config.BatchMode():
		return "it is a batch job"
	default:
		return ""
	}
}

// whyRescaleRestarts returns nothing if the job is rescaled in place.
func whyRescaleRestarts(v *validation, lacksCheckpoints, tunesMemory bool) (cause, fix string) {
	switch obstacle := v.cluster.RescaleObstacle(v.operator.ScaleInPlace); {
	case obstacle == flink.ClusterIsStandalone:
		return "its cluster is standalone", "Use native mode, or allow for the downtime."
	case obstacle == flink.VersionCannotRescale:
		return "Flink rescales in place only from 1.18", "Use a newer Flink, or allow for the downtime."
	case obstacle == flink.SchedulerCannotRescale && v.sessionJob != nil:
		return "its cluster lacks the adaptive scheduler",
			"Set " + flink.KeyScheduler + " to adaptive in FlinkDeployment " + quote(v.cluster.Name) + "."
	case obstacle == flink.SchedulerCannotRescale:
		return "it lacks the adaptive scheduler", "Set " + flink.KeyScheduler + " to adaptive."
	case obstacle == flink.ScaleInPlaceIsOff:
		return "scaling in place is turned off", "Remove " + flink.KeyScaleInPlace + "."
	case lacksCheckpoints:
		return "it has no checkpoint interval", "Set " + flink.KeyCheckpointInterval + ", unless the job's code does."
	case tunesMemory && v.deployment != nil:
		return "new memory settings need new TaskManagers", "Remove " + flink.KeyMemoryTuning + ", or allow for the downtime."
	default:
		return "", ""
	}
}

func checkAutoscalerRoom(v *validation) {
	const noRoom = "the job's parallelism is already at this maximum, so the autoscaler can never raise it."
	settings := v.config.AutoscalerSettings()
	if most := v.config.Int(flink.KeyMaxParallelism, 0); most > 0 && most == v.job.Parallelism {
		v.reportKey(autoscalerNoRoom, flink.KeyMaxParallelism, noRoom,
			"Raise it before the job first starts. A job with state cannot change its maximum.")
	} else if settings.VertexMaxParallelism <= v.job.Parallelism {
		v.reportKey(autoscalerNoRoom, flink.KeyVertexMaxParallelism, noRoom, "Raise it, unless the job is only to shrink.")
	}
	if size, _ := v.cluster.ProcessSize(flink.TaskManager); settings.QuotaMemory > 0 && settings.QuotaMemory < size {
		v.reportKey(autoscalerNoRoom, flink.AutoscalerPrefix+"quota.memory",
			"the quota is less than one TaskManager's memory, so the autoscaler can never raise the parallelism.",
			"Give a larger size with its unit, such as 16g.")
	}
}

func checkAutoscalerRanges(v *validation) {
	settings := v.config.AutoscalerSettings()
	target := settings.UtilizationTarget
	unbounded := math.Inf(1)
	for _, bound := range []struct {
		name     string
		min, max float64
		applies  bool
	}{
		{"scale-down.max-factor", 0, unbounded, true},
		{"scale-up.max-factor", 0, unbounded, true},
		{"target.utilization.boundary", 0, unbounded, true},
		{"utilization.target", 0, 1, true},
		{"utilization.min", 0, target, true},
		{"utilization.max", target, 1, true},
		{"memory.gc-pressure.threshold", 0, 1, true},
		{"memory.heap-usage.threshold", 0, 1, true},
		{"scaling.effectiveness.threshold", 0, 1, settings.EffectivenessDetection},
		{"memory.tuning.overhead", 0, 1, settings.MemoryTuning},
		{"observed-scalability.coefficient-min", 0.01, 1, ptr.Deref(settings.ScalabilityEnabled, false)},
	} {
		key := flink.AutoscalerPrefix + bound.name
		value, err := flink.ParseFloat(v.config.Text(key))
		if !bound.applies || err != nil || bound.min <= value && value <= bound.max {
			continue
		}
		fix := fmt.Sprintf("Give a number from %v to %v.", bound.min, bound.max)
		if bound.max == unbounded {
			fix = fmt.Sprintf("Give a number of %v or more.", bound.min)
		}
		v.reportKey(autoscalerInvalid, key, key+" is out of range.", fix)
	}
}

func checkMetricsWindow(v *validation) {
	const key = flink.KeyMetricsWindow
	// Unless it is given, the interval is the shortest that is common: that of the Apache operator's chart.
	interval := v.operator.ReconcileInterval
	if window, err := flink.ParseDuration(v.config.Text(key)); v.config.Has(key) && (err != nil || window < interval) {
		v.reportKey(autoscalerInvalid, key,
			key+" is not a duration of at least one reconcile interval.",
			fmt.Sprintf("Give %v s or more.", interval.Seconds()))
	}
}

func checkExcludedPeriods(v *validation) {
	const key = flink.KeyExcludedPeriods
	periods, err := flink.ParseList(v.config.Text(key))
	isMalformed := func(period string) bool { return parses(schedule.ParsePeriod)(period) != nil }
	if err != nil || slices.ContainsFunc(periods, isMalformed) {
		v.reportKey(autoscalerInvalid, key,
			key+" is malformed.",
			"Give periods within one day such as 9:30:00-10:50:00, a Quartz cron expression, or one of each joined by &&. "+
				"Separate several with a semicolon.")
	}
}

package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// The numbers are in the fixes and not in the causes, so that a running job that has such a finding can be rescaled.

var (
	reactiveUnsupported = define("reactive-mode-unsupported", Error,
		"Reactive mode is set on anything but a standalone application.")
	parallelismAboveMax = define("parallelism-above-max", Error,
		"The parallelism is above `pipeline.max-parallelism`. A warning if the job's `main()` may set either.")
	parallelismAboveSlots = define("parallelism-above-slots", Warning,
		"The parallelism is above the slots that the cluster can ever have.")
	parallelismOverridden = define("parallelism-overridden", Warning,
		"`taskManager.replicas` overrides `job.parallelism`, or is set on a native session cluster, which ignores it.")
)

const (
	parallelismField = "spec.job.parallelism"
	replicasField    = "spec.taskManager.replicas"
)

func checkScheduling(v *validation) {
	if v.deployment != nil {
		checkReactiveMode(v)
		checkReplicasCount(v)
	}
	// In reactive mode, the job takes the slots that there are.
	if v.job != nil && v.configKnown() && !v.config.ReactiveMode() {
		checkMaxParallelism(v)
		checkSlots(v)
	}
}

func checkReactiveMode(v *validation) {
	if v.config.ReactiveMode() && (v.job == nil || v.cluster.Mode == v1beta1.ModeNative) {
		v.reportKey(reactiveUnsupported, flink.KeySchedulerMode,
			"only a standalone application can run in reactive mode, and any other JobManager exits.",
			"Remove "+flink.KeySchedulerMode+". To run with the slots that there are, set "+flink.KeyScheduler+" to adaptive.")
	}
}

func checkReplicasCount(v *validation) {
	replicas := v.cluster.TaskManager.Spec.Replicas
	switch {
	case replicas == nil || *replicas < 1:
	case v.job == nil && v.cluster.Mode == v1beta1.ModeNative:
		v.report(parallelismOverridden, replicasField,
			"a native session cluster starts TaskManagers as its jobs need them, and ignores replicas.",
			"Remove replicas. To keep slots ready, set slotmanager.number-of-slots.min.")
	case v.job == nil || v.job.Spec.Parallelism == nil || v.config.ReactiveMode():
	case *v.job.Spec.Parallelism > 0 && int(*v.job.Spec.Parallelism) != v.job.Parallelism:
		v.report(parallelismOverridden, parallelismField,
			"job.parallelism has no effect, because taskManager.replicas times the slots gives the parallelism.",
			fmt.Sprintf("Remove replicas, or set parallelism to %d.", v.job.Parallelism))
	}
}

// parallelismSource returns the field that gives the job its parallelism.
func (v *validation) parallelismSource() string {
	if v.replicasSetParallelism() {
		return replicasField
	}
	return parallelismField
}

func checkMaxParallelism(v *validation) {
	if most := v.config.Int(flink.KeyMaxParallelism, 0); most > 0 && v.job.Parallelism > most {
		v.report(parallelismAboveMax.ErrorIf(v.runsExample()), v.parallelismSource(),
			"the parallelism is above "+flink.KeyMaxParallelism+", and Flink refuses such a job.",
			fmt.Sprintf("Lower the parallelism to %d. A job with state cannot change its maximum.", most))
	}
}

func checkSlots(v *validation) {
	// These schedulers run a job with fewer slots than it asks for.
	if v.config.AdaptiveScheduler() || v.config.BatchMode() {
		return
	}
	slots := v.cluster.Config.Int(flink.KeyMaxSlots, 0)
	more := "raise " + flink.KeyMaxSlots
	if v.cluster.Mode == v1beta1.ModeStandalone {
		slots = v.cluster.TaskManagers() * v.config.Slots()
		more = "raise taskManager.replicas of FlinkDeployment " + quote(v.cluster.Name)
	}
	if slots > 0 && v.job.Parallelism > slots {
		v.report(parallelismAboveSlots, v.parallelismSource(),
			"the job needs more slots than its cluster can have, so it is never scheduled.",
			fmt.Sprintf("Lower the parallelism to %d, or %s.", slots, more))
	}
}

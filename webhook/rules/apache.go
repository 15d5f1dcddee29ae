package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	apacheNeedsField = define("apache-needs-field", Error,
		"Gate-only mode: a field is absent that Sluice would derive and the Apache operator does not.")
	apacheKeysOverlap = define("apache-keys-overlap", Error,
		"Gate-only mode, Flink 2: one key is a prefix of another, which the Apache operator cannot write.")
)

func checkApacheNeeds(v *validation) {
	if !v.GateOnly {
		return
	}
	need := func(field, what, fix string) {
		v.report(apacheNeedsField, field, what+" is not set, and the Apache operator needs it.", fix)
	}
	hasJob := v.job != nil && (v.sessionJob == nil || v.sessionJob.Spec.Job != nil)
	if hasJob && v.configKnown() && v.job.Spec.Parallelism == nil && !v.replicasSetParallelism() {
		need("spec.job.parallelism", "job.parallelism", fmt.Sprintf("Set it to %d.", max(1, v.job.Parallelism)))
	}
	if v.deployment == nil {
		return
	}
	if v.deployment.Spec.ServiceAccount == nil {
		need(accountField, "serviceAccount", "Set it to "+quote(v.cluster.JobManager.ServiceAccount)+".")
	}
	for _, role := range v.cluster.Roles() {
		if role.MemoryDefaulted {
			need(role.Name.Field()+".resource.memory", "the "+role.Name.Title()+"'s memory", "Set it, for example to 2048m.")
		}
	}
	if v.cluster.Version.Known() && !v.cluster.Version.Before(flink.V2_0) {
		checkKeysOverlap(v)
	}
}

func checkKeysOverlap(v *validation) {
	// A prefix is looked up only if some key has its length. Otherwise a key with many dots would take quadratic time.
	written := map[string]string{} // The current name of each key, by the name that it is written with.
	lengths := map[int]bool{}
	for key, setting := range v.config {
		if !flink.IsControllerKey(key) && setting.Origin != flink.FromField {
			written[setting.Written] = key
			lengths[len(setting.Written)] = true
		}
	}
	for _, long := range slices.Sorted(maps.Keys(written)) {
		for end := range len(long) {
			if long[end] != '.' || !lengths[end] {
				continue
			}
			short := long[:end]
			current, overlaps := written[short]
			if !overlaps || !v.setsKey(current) && !v.setsKey(written[long]) {
				continue
			}
			fix := "Remove one of the two."
			if current != short {
				fix = "Use its current name, " + current + "."
			}
			v.report(apacheKeysOverlap, flink.ConfigField(short),
				fmt.Sprintf("%s is a prefix of %s, and the Apache operator cannot write both for Flink 2.", short, long),
				fix)
			break
		}
	}
}

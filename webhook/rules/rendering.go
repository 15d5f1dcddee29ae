package rules

import (
	"maps"
	"strings"

	"github.com/sluice-operator/sluice/internal/render"
)

var configUnwritable = define("config-unwritable", Error,
	"Full mode: a setting or argument cannot reach Flink or Kubernetes unchanged.")

// checkRendering reports what the reconciler could not put into the objects that it renders.
func checkRendering(v *validation) {
	if v.GateOnly {
		return
	}
	reported := maps.Clone(v.fieldsWithErrors) // The checks before this one have better messages for these.
	for _, fault := range render.Faults(v.cluster) {
		if !reported[fault.Field] {
			subject := fault.Field
			if key, isKey := strings.CutPrefix(subject, "spec.flinkConfiguration["); isKey {
				subject = strings.TrimSuffix(key, "]")
			}
			v.report(configUnwritable, fault.Field, shorten(subject)+" cannot be used as written: "+fault.Cause, fault.Fix)
		}
	}
	for _, key := range render.IgnoredKeys(v.cluster) {
		v.reportKey(notSupported, key,
			key+" names a file on the controller's disk, and Sluice reads none.",
			"Remove it, and put what the file holds into the pod template.")
	}
}

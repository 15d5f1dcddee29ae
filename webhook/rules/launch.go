package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/internal/flink/launch"
)

var (
	configOverridden = define("config-overridden", Error,
		"An option on Flink's command line overrides a key that Sluice goes by.")
	configBypassed = define("config-bypassed", Error,
		"A variable, a mount or shell text gives Flink a configuration that Sluice cannot read. A warning if it only may.")
	configVariableIgnored = define("config-variable-ignored", Warning,
		"`FLINK_PROPERTIES` or the like is set, which the image cannot write into a mounted configuration.")
)

// checkLaunch makes sure that the configuration which the other rules judge is the one that Flink gets.
func checkLaunch(r *review) {
	started := launch.Read(r.cluster, r.GateOnly)
	checkOverrides(r, started.Overrides())
	for _, gap := range started.Gaps {
		if gap.Likelihood > launch.Unlikely {
			rule := configBypassed.ErrorIf(gap.Likelihood == launch.Certain && !gap.FromDefaults)
			message := fmt.Sprintf("%s %s, so Sluice cannot tell what will run.", gap.Name, gap.Cause)
			r.reportOnce(rule, gap.Field, message, gap.Fix)
		}
	}
	for _, variable := range started.Ignored {
		r.reportOnce(configVariableIgnored, variable.Field,
			variable.Name+" has no effect, because Flink's configuration is mounted read-only.",
			"Write the settings in flinkConfiguration.")
	}
}

func checkOverrides(r *review, overrides []launch.Override) {
	if len(overrides) == 0 {
		return
	}
	had := map[[2]string]bool{}
	if r.Old != nil {
		for _, override := range launch.Read(r.Old.Cluster, r.GateOnly).Overrides() {
			had[[2]string{override.Key, override.Value}] = true
		}
	}
	for _, override := range overrides {
		if !override.ReliedOn() {
			continue
		}
		// The message quotes no value, and must still tell a new one from the one that was already there.
		verb := "overrides"
		if r.Old != nil && !had[[2]string{override.Key, override.Value}] {
			verb = "now overrides"
		}
		message := fmt.Sprintf("%s %s %s, which Sluice must find in the configuration.",
			override.Name, verb, shorten(override.Key, maxQuoted))
		r.reportOnce(configOverridden.ErrorIf(!override.FromDefaults), override.Field, message,
			"Remove the option, and write the setting in flinkConfiguration.")
	}
}

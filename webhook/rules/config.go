package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	configUnreadable = define("config-unreadable", Error,
		"`flinkConfiguration` is not a mapping, or is past a limit on its size, keys or depth.")
	configKeyForbidden = define("config-key-forbidden", Error,
		"A key would detach the cluster from its name or namespace.")
	configValueInvalid = define("config-value-invalid", Error,
		"A setting that decides how the resource is run has a value of the wrong type.")
	configKeyShadowed = define("config-key-shadowed", Warning,
		"One key is set twice, under two spellings, to different values.")
	configKeyOnCluster = define("config-key-on-cluster", Warning,
		"A session job sets a key that only its cluster can set.")
)

func checkConfigReadable(v *validation) {
	v.report(configUnreadable, "spec.flinkConfiguration",
		fmt.Sprintf("the configuration cannot be read: %v.", v.own.Err),
		"Write it as keys and values, such as taskmanager.numberOfTaskSlots: 2.")
}

// checkKeyReachesJob is for a key that a session job sets to another value than its cluster does.
func checkKeyReachesJob(v *validation, key string, setting flink.Setting) {
	var reason string
	switch {
	case flink.IsClusterKey(key):
		reason = "it is fixed when the cluster starts"
	case v.cluster.Version.Before(flink.V1_17) && !flink.IsControllerKey(key) && key != flink.KeyParallelism:
		reason = "before Flink 1.17, a job is submitted without configuration"
	default:
		return
	}
	v.report(configKeyOnCluster, setting.Field(),
		setting.Written+" has no effect on a session job: "+reason+".",
		"Set it on FlinkDeployment "+quote(v.cluster.Name)+", or remove it.")
}

func checkConfig(v *validation) {
	for _, key := range v.own.Config.Keys() {
		setting := v.own.Config[key]
		if want := wantedBySluice(key, v.own.Config.Text(key)); want != "" {
			v.report(configValueInvalid, setting.Field(), "the value of "+key+" has the wrong form.", "Give "+want+".")
		}
		if v.sessionJob != nil && v.configKnown() && v.cluster.Config[key].Value != setting.Value {
			checkKeyReachesJob(v, key, setting)
		}
	}
	for _, shadowed := range v.own.Shadowed {
		winner := v.own.Winner(shadowed)
		v.report(configKeyShadowed, shadowed.Field(),
			fmt.Sprintf("%s is also set, to another value, as %s.", shadowed.Written, winner.Written),
			"Keep one of the two.")
	}
	if v.deployment == nil {
		return
	}
	for _, key := range []string{flink.KeyNamespace, flink.KeyClusterID, flink.KeyHAClusterID} {
		// If the key comes from the defaults, Sluice overrides it, but the Apache operator refuses the resource.
		if _, set := v.config.Get(key); v.setsKey(key) || set && v.GateOnly {
			v.reportKey(configKeyForbidden, key,
				key+" is taken from the resource's metadata and cannot be set.",
				"Remove the key.")
		}
	}
}

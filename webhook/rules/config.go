package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/schedule"
)

var (
	configUnreadable   = define("config-unreadable", Error, "`flinkConfiguration` is not a mapping, or is past a limit on its size, keys or depth.")
	configKeyForbidden = define("config-key-forbidden", Error, "A key would detach the cluster from its name or namespace.")
	configValueInvalid = define("config-value-invalid", Error, "A setting that decides how the resource is run has a value of the wrong type.")
	configKeyShadowed  = define("config-key-shadowed", Warning, "One key is set twice, under two spellings, to different values.")
	configKeyOnCluster = define("config-key-on-cluster", Warning, "A session job sets a key that only its cluster can set.")
)

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func positive(text string) error {
	if value, err := flink.ParseInt(text); err != nil || value < 1 {
		return errors.New("a whole number of 1 or more")
	}
	return nil
}

func notNegative(text string) error {
	if value, err := flink.ParseInt(text); err != nil || value < 0 {
		return errors.New("a whole number of 0 or more")
	}
	return nil
}

func savepointFormat(text string) error {
	if format := v1beta1.SavepointFormat(strings.ToUpper(text)); format != v1beta1.FormatCanonical && format != v1beta1.FormatNative {
		return errors.New("CANONICAL or NATIVE")
	}
	return nil
}

// operatorValueChecks has a check for each type in flink.OperatorKeys.
var operatorValueChecks = map[flink.ValueType]func(string) error{
	flink.TypeBool:            parses(flink.ParseBool),
	flink.TypeDuration:        parses(flink.ParseDuration),
	flink.TypeCount:           notNegative,
	flink.TypeSchedule:        parses(schedule.Parse),
	flink.TypeSavepointFormat: savepointFormat,
	flink.TypeMap:             parses(flink.ParseMap),
	flink.TypeHosts:           parses(flink.ParseHosts),
}

func init() {
	for _, key := range flink.OperatorKeys {
		if key.Type != "" {
			valueShapes[key.Key] = operatorValueChecks[key.Type]
		}
	}
}

var valueShapes = map[string]func(string) error{
	flink.KeySlots:              positive,
	flink.KeyParallelism:        parses(flink.ParseInt),
	flink.KeyJobManagerReplicas: parses(flink.ParseInt),
	flink.KeyCheckpointInterval: parses(flink.ParseDuration),
	flink.KeyCheckpointTimeout:  parses(flink.ParseDuration),
	flink.KeyRawHTTP:            parses(flink.ParseBool),
	flink.KeyArtifactHeaders:    parses(flink.ParseMap),
	flink.KeyVertexParallelism:  parses(flink.ParseMap),
}

func checkConfigReadable(r *review) {
	r.report(configUnreadable, "spec.flinkConfiguration", fmt.Sprintf("the configuration cannot be read: %v.", r.own.Err),
		"Write it as keys and values, such as taskmanager.numberOfTaskSlots: 2.")
}

func checkKeyReachesJob(r *review, key string, setting flink.Setting) {
	var reason string
	switch {
	case flink.IsClusterKey(key):
		reason = "it is fixed when the cluster starts"
	case r.cluster.Version.Before(flink.V1_17) && !flink.IsControllerKey(key) && key != flink.KeyParallelism:
		reason = "before Flink 1.17, a job is submitted without configuration"
	default:
		return
	}
	r.report(configKeyOnCluster, setting.Field(), setting.Written+" has no effect on a session job: "+reason+".",
		"Set it on FlinkDeployment "+quote(r.cluster.Name)+", or remove it.")
}

func checkConfig(r *review) {
	for _, key := range r.own.Config.Keys() {
		setting := r.own.Config[key]
		if shape, typed := valueShapes[key]; typed && r.own.Config.Has(key) {
			if err := shape(strings.TrimSpace(setting.Value)); err != nil {
				r.report(configValueInvalid, setting.Field(), "the value of "+key+" has the wrong form.", fmt.Sprintf("Give %v.", err))
			}
		}
		if r.sessionJob != nil && r.configKnown() && r.cluster.Config[key].Value != setting.Value {
			checkKeyReachesJob(r, key, setting)
		}
	}
	for _, shadowed := range r.own.Shadowed {
		winner := r.own.Winner(shadowed)
		r.report(configKeyShadowed, shadowed.Field(), fmt.Sprintf("%s is also set, to another value, as %s.", shadowed.Written, winner.Written),
			"Keep one of the two.")
	}
	if r.deployment == nil {
		return
	}
	for _, key := range []string{flink.KeyNamespace, flink.KeyClusterID, flink.KeyHAClusterID} {
		// Sluice overrides such a default, but the Apache operator refuses it.
		if _, set := r.config.Get(key); r.owns(key) || set && r.GateOnly {
			r.report(configKeyForbidden, r.config.Field(key), key+" is taken from the resource's metadata and cannot be set.", "Remove the key.")
		}
	}
}

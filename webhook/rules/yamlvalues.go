package rules

import (
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

var (
	configValueMissing = define("config-value-missing", Error, "A key has no value, so Flink would get the text `null`.")
	configValueBoolean = define("config-value-boolean", Error,
		"A key that takes text has a boolean, which is what kubectl makes of an unquoted `off`, `on`, `no` or `yes`.")
)

func checkNulls(r *review) {
	for _, setting := range r.own.Nulls {
		r.report(configValueMissing, setting.Field(),
			quote(setting.Written)+` lacks a value, so Flink would get the text "null".`,
			`Give it a value, or remove it. Write "" for an empty value.`)
	}
}

// checkBooleans runs after the rules that know more about particular keys, and leaves their faults to them.
func checkBooleans(r *review) {
	var version flink.Version
	if r.cluster != nil {
		version = r.cluster.Version
	}
	release := options.Of(version)
	for _, setting := range r.own.Booleans {
		if release.TakesText(setting.Written) && !r.faultyFields[setting.Field()] {
			r.report(configValueBoolean, setting.Field(),
				setting.Written+" takes text and has a boolean, which is what kubectl makes of an unquoted off, on, no or yes.",
				`Put the value in quotes, as in "off".`)
		}
	}
}

package rules

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

var (
	configValueMissing = define("config-value-missing", Error, "A key has no value, so Flink would get the text `null`.")
	configValueBoolean = define("config-value-boolean", Error,
		"A key that takes text has a boolean, which is what kubectl makes of an unquoted `off`, `on`, `no` or `yes`.")
)

func checkNulls(v *validation) {
	for _, setting := range v.own.Nulls {
		v.report(configValueMissing, setting.Field(),
			quote(setting.Written)+` lacks a value, so Flink would get the text "null".`,
			`Give it a value, or remove it. Write "" for an empty value.`)
	}
	// Client-side apply leaves out a key whose value is null. That may be what the author meant, so it only warns.
	for _, setting := range appliedNulls(v.New.Object) {
		if !v.setsKey(setting.Written) && !v.fieldsWithErrors[setting.Field()] {
			v.report(configValueMissing.asWarning(), setting.Field(),
				quote(setting.Written)+" lacks a value, so kubectl apply has left it out.",
				"Give it a value, or remove it.")
		}
	}
}

// appliedNulls returns the keys without a value in the manifest that kubectl last applied.
func appliedNulls(object v1beta1.Object) []flink.Setting {
	manifest := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	var applied struct {
		Spec v1beta1.CommonSpec `json:"spec"`
	}
	if !strings.Contains(manifest, ":null") || json.Unmarshal([]byte(manifest), &applied) != nil {
		return nil
	}
	return flink.Flatten(applied.Spec.FlinkConfiguration, flink.FromSessionJob).Nulls
}

// checkBooleans runs after the checks that know more about particular keys, and passes over the fields that they have
// reported.
func checkBooleans(v *validation) {
	release := options.ForVersion(v.New.Version())
	for _, setting := range v.own.Booleans {
		if release.TakesText(setting.Written) && !v.fieldsWithErrors[setting.Field()] {
			v.report(configValueBoolean, setting.Field(),
				setting.Written+" takes text and has a boolean, which is what kubectl makes of an unquoted off, on, no or yes.",
				`Put the value in quotes, as in "off".`)
		}
	}
}

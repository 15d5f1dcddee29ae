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

func checkNulls(r *review) {
	for _, setting := range r.own.Nulls {
		r.report(configValueMissing, setting.Field(),
			quote(setting.Written)+` lacks a value, so Flink would get the text "null".`,
			`Give it a value, or remove it. Write "" for an empty value.`)
	}
	// Client-side apply takes a null for the removal of its key, which may be what was meant.
	for _, setting := range appliedNulls(r.New.Object) {
		if !r.owns(setting.Written) && !r.faultyFields[setting.Field()] {
			r.report(configValueMissing.ErrorIf(false), setting.Field(),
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

// checkBooleans runs after the rules that know more about particular keys, and leaves their faults to them.
func checkBooleans(r *review) {
	var version flink.Version
	if r.cluster != nil {
		version = r.cluster.Version
	}
	release := options.ForVersion(version)
	for _, setting := range r.own.Booleans {
		if release.TakesText(setting.Written) && !r.faultyFields[setting.Field()] {
			r.report(configValueBoolean, setting.Field(),
				setting.Written+" takes text and has a boolean, which is what kubectl makes of an unquoted off, on, no or yes.",
				`Put the value in quotes, as in "off".`)
		}
	}
}

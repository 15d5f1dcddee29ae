package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

var (
	configKeyMisspelt    = define("config-key-misspelt", Warning, "A key is a near miss of one of Flink's, which ignores it in silence.")
	configKeyUnavailable = define("config-key-unavailable", Warning, "A key was removed before this version of Flink, or came after it.")
	configValueType      = define("config-value-type", Error, "Flink cannot parse the value of one of its keys. A warning unless every job reads that key.")
)

// maxKeySearches bounds the time that a manifest with thousands of keys of its own can take.
const maxKeySearches = 100

// checkKeys runs after the rules that know more about particular keys, and leaves their faults to them.
func checkKeys(r *review) {
	var version flink.Version
	if r.cluster != nil {
		version = r.cluster.Version
	}
	release, searches := options.ForVersion(version), 0
	for _, key := range r.own.Config.Keys() {
		setting := r.own.Config[key]
		if flink.IsControllerKey(key) || r.faultyFields[setting.Field()] {
			continue
		}
		read := setting.Written
		if !r.GateOnly {
			read = flink.KeyForVersion(version, key)
		}
		if release.Has(read) {
			checkValueType(r, release, read, key)
		} else if place, found := release.FindInOtherRelease(read); found {
			reportUnavailable(r, setting, version, place)
		} else if searches++; searches <= maxKeySearches {
			if meant := release.Nearest(read); meant != "" {
				r.report(configKeyMisspelt, setting.Field(), "Flink has no key "+quote(setting.Written)+", and ignores it.", "Did you mean "+meant+"?")
			}
		}
	}
}

func checkValueType(r *review, release options.Release, read, key string) {
	value := r.own.Config.Text(key)
	// An image's entry point may fill in a variable.
	if value == "" || strings.Contains(value, "$") || valueShapes[key] != nil {
		return
	}
	if misfit, found := release.CheckType(read, value); found {
		// What a session job sets for its cluster is not read.
		r.report(configValueType.ErrorIf(misfit.Fatal && (r.deployment != nil || readForEachJob(key))), r.own.Config.Field(key),
			"Flink cannot parse the value of "+key+", and fails when it reads it.", "Give "+misfit.Want+".")
	}
}

// WantedValue describes the values of a key, if this one fits it in no version of Flink. Otherwise it returns "".
func WantedValue(key, value string) string {
	if value = strings.TrimSpace(value); value == "" || strings.Contains(value, "$") {
		return ""
	}
	if shape := valueShapes[key]; shape != nil {
		if err := shape(value); err != nil {
			return err.Error()
		}
		return ""
	}
	misfit, _ := options.ForVersion(flink.Version{}).CheckType(key, value)
	return misfit.Want
}

func readForEachJob(key string) bool {
	return strings.HasPrefix(key, "execution.") || strings.HasPrefix(key, "pipeline.")
}

func reportUnavailable(r *review, setting flink.Setting, version flink.Version, place options.OtherRelease) {
	cause, fix := fmt.Sprintf("it is a key of later releases, such as %s", place.Version), "Remove it, or use a newer Flink."
	if place.Removed {
		cause, fix = fmt.Sprintf("it was removed after %s", place.Version), "Remove it, and see Flink's release notes for what replaces it."
	}
	if place.Instead != "" {
		fix = "Use " + place.Instead + "."
	}
	r.report(configKeyUnavailable, setting.Field(), fmt.Sprintf("Flink %s ignores %s: %s.", version, setting.Written, cause), fix)
}

package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

var (
	configKeyMisspelt = define("config-key-misspelt", Warning,
		"A key is a near miss of one of Flink's, which ignores it in silence.")
	configKeyUnavailable = define("config-key-unavailable", Warning,
		"A key was removed before this version of Flink, or came after it.")
	configValueType = define("config-value-type", Error,
		"Flink cannot parse the value of one of its keys. A warning unless every job reads that key.")
)

// maxKeySearches limits the searches for a similar key, so that a manifest with thousands of its own keys stays quick.
const maxKeySearches = 100

// checkKeys compares keys and values with the catalogue of Flink's options. It runs after the checks that know more
// about particular keys, and passes over the fields that they have reported.
func checkKeys(v *validation) {
	version := v.New.Version()
	release := options.ForVersion(version)
	searches := 0
	for _, key := range v.own.Config.Keys() {
		setting := v.own.Config[key]
		if flink.IsControllerKey(key) || v.fieldsWithErrors[setting.Field()] {
			continue
		}
		// Sluice renames a key for the release. The Apache operator passes it on as it is written.
		readAs := setting.Written
		if !v.GateOnly {
			readAs = flink.KeyForVersion(version, key)
		}
		if release.Has(readAs) {
			checkValueType(v, release, key, readAs)
		} else if other, found := release.FindInOtherRelease(readAs); found {
			reportUnavailable(v, setting, other)
		} else if searches < maxKeySearches {
			searches++
			if meant := release.Nearest(readAs); meant != "" {
				v.report(configKeyMisspelt, setting.Field(),
					"Flink has no key "+quote(setting.Written)+", and ignores it.",
					"Did you mean "+meant+"?")
			}
		}
	}
}

func checkValueType(v *validation, release options.Release, key, readAs string) {
	want, fatal := wantedByFlink(release, key, readAs, v.own.Config.Text(key))
	if want == "" {
		return
	}
	// Of a session job's keys, Flink reads only those about the job.
	isRead := v.deployment != nil || strings.HasPrefix(key, "execution.") || strings.HasPrefix(key, "pipeline.")
	v.report(configValueType.ErrorIf(fatal && isRead), v.own.Config.Field(key),
		"Flink cannot parse the value of "+key+", and fails when it reads it.",
		"Give "+want+".")
}

func reportUnavailable(v *validation, setting flink.Setting, other options.OtherRelease) {
	cause := fmt.Sprintf("it is a key of later releases, such as %s", other.Version)
	fix := "Remove it, or use a newer Flink."
	if other.Removed {
		cause = fmt.Sprintf("it was removed after %s", other.Version)
		fix = "Remove it, and see Flink's release notes for what replaces it."
	}
	if other.Instead != "" {
		fix = "Use " + other.Instead + "."
	}
	v.report(configKeyUnavailable, setting.Field(),
		fmt.Sprintf("Flink %s ignores %s: %s.", v.New.Version(), setting.Written, cause),
		fix)
}

package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// The rules about the text of a file, which the webhook never sees.
var (
	KeyRepeated = rules.Rule{
		Name: "key-repeated", Severity: rules.Error,
		Summary: "In `check`: a key is written twice, and the first is lost. A warning if that is a single value.",
	}
	ValueRetyped = rules.Rule{
		Name: "config-value-retyped", Severity: rules.Warning,
		Summary: "In `check`: kubectl respells an unquoted setting, such as `off` as `false` or `1.10` as `1.1`.",
	}
)

// withMisreadings adds to a resource's findings what kubectl would lose of its text.
func (r resource) withMisreadings(findings []rules.Finding) []rules.Finding {
	if v1beta1.IsCanary(r.object) {
		return findings
	}
	misread := r.document.Misreadings()
	var inherited []manifest.Repeat
	if len(misread.Repeats) > 0 {
		inherited = r.oldDocument.Misreadings().Repeats
	}
	for _, repeat := range misread.Repeats {
		finding := rules.Finding{
			Rule: KeyRepeated.Name, Severity: rules.Warning, Field: printable(repeat.Path.Field()),
			Message: lostMessage(repeat) + ".", Fix: "Keep one of the two.",
		}
		if repeat.Block {
			finding.Fix = "Merge the two into one."
			if !slices.ContainsFunc(inherited, func(old manifest.Repeat) bool { return slices.Equal(old.Path, repeat.Path) }) {
				finding.Severity = rules.Error
			}
		}
		findings = append(findings, finding)
	}
	for _, retype := range misread.Retypes {
		key, isSetting := settingAt(retype.Path)
		field := printable(flink.ConfigField(key))
		reported := slices.ContainsFunc(findings, func(f rules.Finding) bool { return f.Field == field })
		if isSetting && !reported && changesMeaning(key, retype) {
			findings = append(findings, rules.Finding{
				Rule: ValueRetyped.Name, Severity: ValueRetyped.Severity, Field: field,
				Message: "kubectl reads this as a boolean or a number, and Flink gets another text than the one written.",
				Fix:     "Put it in quotes.",
			})
		}
	}
	return findings
}

func lostMessage(repeat manifest.Repeat) string {
	return fmt.Sprintf("the key is written twice, and what line %d gives it is lost", repeat.LostLine)
}

// settingAt returns the Flink key that a path leads to.
func settingAt(path manifest.Path) (key string, found bool) {
	if len(path) < 3 || path[0] != "spec" || path[1] != "flinkConfiguration" {
		return "", false
	}
	names := slices.DeleteFunc(slices.Clone(path[2:]), func(step string) bool { return strings.HasPrefix(step, "[") })
	return strings.Join(names, "."), true
}

// changesMeaning passes over a key that is known to take a boolean or a number, for which 0.10 and 0.1 are the same.
func changesMeaning(key string, retype manifest.Retype) bool {
	typed := flink.IsControllerKey(key) || options.ForVersion(flink.Version{}).TakesScalar(key)
	return retype.IsKey || retype.Octal || !typed
}

// printable keeps a user's key to one line of a report.
func printable(field string) string {
	return strings.Trim(fmt.Sprintf("%.200q", field), `"`)
}

package launch

import (
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
)

// JVMOption is one word that a manifest puts on a JVM's command line, after Flink's own memory options.
type JVMOption struct {
	Source
	Text string
}

// shellSyntax has the characters with which the shell in Flink's scripts may join, split or drop words.
const shellSyntax = "\"'`\\;&|<>()[]#\n"

// JVMOptions returns the options of a role's JVM, in their order on the command line. It returns nil if some of them
// are only known when the pod starts, since a later option can undo an earlier one.
func JVMOptions(cluster *flink.Cluster, role *flink.Role, gateOnly bool) (options []JVMOption) {
	r := &reader{Cluster: cluster, gateOnly: gateOnly, secretVariables: cluster.Config.SecretVariables()}
	roleVariable := "FLINK_ENV_JAVA_OPTS_TM"
	if role.Name == flink.JobManager {
		roleVariable = "FLINK_ENV_JAVA_OPTS_JM"
	}
	for _, name := range []string{"FLINK_ENV_JAVA_OPTS", roleVariable} {
		for _, text := range r.optionTexts(role, name) {
			if text.unknown || strings.ContainsAny(text.value, shellSyntax) {
				return nil
			}
			for word := range strings.FieldsSeq(text.value) {
				if strings.HasPrefix(word, "$") || strings.HasPrefix(word, "@") {
					return nil
				}
				options = append(options, JVMOption{text.Source, word})
			}
		}
	}
	return options
}

// optionTexts returns a variable with JVM options if it is set, and otherwise the keys that Flink reads in its place.
func (r *reader) optionTexts(role *flink.Role, name string) (texts []variable) {
	if found, _ := r.variable(role, name); found.value != "" || found.unknown {
		return []variable{found}
	}
	key := keyVariables[name]
	if defaultKey := strings.Replace(key, ".opts.", ".default-opts.", 1); !r.Version.Before(flink.V1_19) {
		texts = r.appendOptions(texts, defaultKey)
	}
	// The Apache operator does not rename a key for a release that knows only its older name.
	if r.gateOnly && r.Config[key].Written == key && flink.KeyForVersion(r.Version, key) != key {
		return texts
	}
	return r.appendOptions(texts, key)
}

func (r *reader) appendOptions(texts []variable, key string) []variable {
	if !r.Config.Has(key) {
		return texts
	}
	return append(texts, variable{Source: r.keySource(key), value: r.Config.Text(key)})
}

package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
)

var keyPattern = regexp.MustCompile(`^[$\w][-\w./]*$`)

// cutProperty reads -Dkey=value or -D key=value from the start of the words.
func cutProperty(source Source, words []word) (override Override, rest []word, found bool) {
	property := words[0]
	text, isProperty := strings.CutPrefix(property.text, "-D")
	if isProperty && text == "" && !property.expands && len(words) > 1 {
		words = words[1:]
		property = words[0]
		text = words[0].text
	}
	key, value, hasValue := strings.Cut(text, "=")
	if !isProperty || !hasValue || !keyPattern.MatchString(key) {
		return Override{}, nil, false
	}
	if property.expands {
		value = ""
	}
	return Override{Source: source, Key: key, Value: value, Unknown: property.expands}, words[1:], true
}

// entrypointArguments reads the shell text that follows the command of a native role.
func (r *reader) entrypointArguments(role flink.RoleName) []Override {
	key := role.KubernetesKey("entrypoint.args")
	source := r.keySource(key)
	words, readable := shellWords(r.Config.Text(key))
	if slices.ContainsFunc(words, func(w word) bool { return w.splits && strings.Contains(w.text, "=") }) {
		r.addGap(source, Possible, "has a value that may expand into further options",
			`Write each variable as "$NAME", with the double quotes.`)
	}
	var overrides []Override
	for len(words) > 0 {
		override, rest, found := cutProperty(source, words)
		if !found {
			readable = false
			break
		}
		overrides = append(overrides, override)
		words = rest
	}
	if !readable {
		r.addGap(source, Certain, "holds more than options of the form -Dkey=value",
			"Write the settings in flinkConfiguration, and keep only such options here.")
	}
	return overrides
}

// standaloneArguments reads what the manifest adds to the command line of a standalone JobManager.
func (r *reader) standaloneArguments() []Override {
	if r.Job == nil {
		// Only here does the Apache operator keep the template's arguments. Flink and Sluice always replace them.
		if r.gateOnly && len(r.JobManager.Main().Args) > 0 {
			r.addGap(templateSource(&r.JobManager, "the args of "+flink.MainContainer), Certain,
				"go before the Apache operator's on the JobManager's command line", "Remove them.")
		}
		return nil
	}
	args := r.Job.Spec.Args
	source := Source{Field: "spec.job.args", Name: "spec.job.args"}
	if r.gateOnly && len(args) == 0 {
		args, _ = flink.ParseList(r.Config.Text(flink.KeyProgramArguments))
		source = r.keySource(flink.KeyProgramArguments)
	}
	overrides := memoryProperties(source, args)
	if r.gateOnly { // Sluice puts "--" before the job's arguments, and the Apache operator does not.
		overrides = append(overrides, r.leadingOptions(source, args)...)
	}
	return overrides
}

// memoryProperties finds the options by which Flink's start script sizes the JVM. That script looks at every word of
// every argument, even after "--", but uses only the JobManager's memory settings.
func memoryProperties(source Source, args []string) []Override {
	var words []word
	for text := range strings.FieldsSeq(strings.Join(args, " ")) {
		words = append(words, word{text: text})
	}
	var overrides []Override
	for i := range words {
		override, _, found := cutProperty(source, words[i:])
		if found && flink.HasAnyPrefix(override.Key, "jobmanager.memory.", "jobmanager.heap.") {
			overrides = append(overrides, override)
		}
	}
	return overrides
}

// option is a command-line option of a standalone application's entry point, other than -D.
type option struct {
	short, long string
	// key is the configuration key that the option sets, if any.
	key string
	// flag reports that it takes no value.
	flag bool
}

var standaloneOptions = []option{
	{short: "c", long: "configDir"}, // The start script names one first, and that wins.
	{short: "h", long: "host", key: "jobmanager.rpc.address"},
	{short: "j", long: "job-classname"},
	{short: "jars", long: "jars"},
	{short: "jid", long: "job-id", key: flink.KeyFixedJobID},
	{short: "n", long: "allowNonRestoredState", key: flink.KeyIgnoreUnclaimed, flag: true},
	{short: "r", long: "webui-port", key: flink.KeyRESTPort},
	{short: "s", long: "fromSavepoint", key: flink.KeyRestorePath},
}

// leadingOptions reads a job's arguments as the entry point does: up to the first that is not an option of its own.
func (r *reader) leadingOptions(source Source, args []string) []Override {
	words := make([]word, len(args))
	for i, arg := range args {
		text, _, expands := strings.Cut(arg, "$(") // The Apache operator leaves these for Kubernetes to fill in.
		words[i] = word{text: text, expands: expands}
	}
	var overrides []Override
	for len(words) > 0 {
		override, rest, found := cutProperty(source, words)
		if !found {
			override, rest, found = cutOption(source, words)
		}
		if !found {
			if mayBeOption(words[0]) {
				r.addGap(source, Possible, "has an argument that Flink may take for an option of its own",
					`Put "--" before the job's own arguments.`)
			}
			break
		}
		if override.Key != "" {
			overrides = append(overrides, override)
		}
		words = rest
	}
	return overrides
}

func cutOption(source Source, words []word) (override Override, rest []word, found bool) {
	for _, option := range standaloneOptions {
		matches := words[0].text == "-"+option.short || words[0].text == "--"+option.long
		switch {
		case !matches || words[0].expands:
		case option.flag:
			return Override{Source: source, Key: option.key, Value: "true"}, words[1:], true
		case len(words) > 1:
			return Override{Source: source, Key: option.key, Value: words[1].text, Unknown: words[1].expands}, words[2:], true
		}
	}
	return Override{}, nil, false
}

// mayBeOption reports whether the word could be an option in one of the other spellings that Flink's parser accepts: an
// abbreviated long name, a value after "=", or short options joined to each other or to a value.
func mayBeOption(w word) bool {
	text, dashed := strings.CutPrefix(w.text, "-")
	if !dashed {
		return w.expands && w.text == ""
	}
	text, long := strings.CutPrefix(text, "-")
	name, _, _ := strings.Cut(text, "=")
	if name == "" {
		return w.expands
	}
	return !long && name[0] == 'D' || slices.ContainsFunc(standaloneOptions, func(o option) bool {
		return strings.HasPrefix(o.long, name) || !long && strings.HasPrefix(name, o.short)
	})
}

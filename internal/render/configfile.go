package render

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	//go:embed logs/log4j-console.properties
	defaultLog4j string
	//go:embed logs/logback-console.xml
	defaultLogback string
)

const (
	// maxKey is YAML's limit on a key.
	maxKey = 1024
	// Flink's scripts export their log of the configuration as one variable, which Linux limits to 128 KiB.
	maxLogged, loggedPerKey = 120 << 10, 48
)

func (r *renderer) newConfigMap(name, field string, files map[string]string) *corev1.ConfigMap {
	size := 0
	for _, content := range files {
		size += len(content)
	}
	if size > corev1.MaxSecretSize {
		r.fault(field, "it does not fit into a ConfigMap", "Keep it under 1 MiB.")
	}
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: r.meta(name, nil, nil), Data: files,
	}
}

func (r *renderer) configMap() *corev1.ConfigMap {
	files := map[string]string{flink.Log4jFile: defaultLog4j, flink.LogbackFile: defaultLogback}
	for _, name := range slices.Sorted(maps.Keys(r.LogConfig)) {
		if name == flink.ConfigFile || name == flink.LegacyConfigFile || validation.IsConfigMapKey(name) != nil {
			r.fault("spec.logConfiguration["+name+"]", "a log file cannot have this name",
				"Name it "+flink.Log4jFile+" or "+flink.LogbackFile+".")
			continue
		}
		files[name] = r.LogConfig[name]
	}
	name, line := flink.ConfigFile, r.yamlLine
	if r.Version.Before(flink.V1_19) {
		name, line = flink.LegacyConfigFile, r.legacyLine
	}
	files[name] = r.configFile(line)
	return r.newConfigMap(flink.ConfigMapName(r.Name), "spec.logConfiguration", files)
}

// configFile is flat in both formats. Nested YAML could not hold a key that is the start of another.
func (r *renderer) configFile(line func(key, value string) string) string {
	var file strings.Builder
	settings, logged := r.settings(), 0
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		// An empty value unsets its key, as it always has in flink-conf.yaml.
		if value := settings[key]; value != "" || !isTrimmed(key) && !r.Version.Before(flink.V2_0) {
			file.WriteString(line(key, value))
			logged += len(key) + len(value) + loggedPerKey
		}
	}
	if logged > maxLogged {
		r.fault("spec.flinkConfiguration", "with the job's arguments it is too large for Flink's start scripts",
			"Keep it under 100 KiB, and mount large values as files.")
	}
	return file.String()
}

func (r *renderer) legacyLine(key, value string) string {
	const fix = "Remove that, or use Flink 1.19 or newer."
	file := "the " + flink.LegacyConfigFile + " of Flink " + r.Version.String()
	switch {
	case key == "" || key != strings.TrimSpace(key) || key != javaTrim(key) || strings.ContainsAny(key, "#\r\n") || strings.Contains(key, ": "):
		r.fault(r.fieldOf(key), file+" cannot hold this key", `Use a key without '#', ": ", line breaks and outer blanks.`)
	case strings.Contains(value, "#"):
		r.fault(r.fieldOf(key), "it holds a '#', which starts a comment in "+file, fix)
	case strings.ContainsAny(value, "\r\n"):
		r.fault(r.fieldOf(key), "it holds a line break, which ends a value in "+file, fix)
	case value != javaTrim(value):
		r.fault(r.fieldOf(key), "it starts or ends with a blank, which is lost in "+file, fix)
	default:
		return flink.KeyForVersion(r.Version, key) + ": " + value + "\n"
	}
	return ""
}

// javaTrim is String.trim, which also drops control characters.
func javaTrim(text string) string {
	return strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
}

var (
	yamlWord    = regexp.MustCompile(`^[A-Za-z/$][\w./-]*$`)
	yamlKeyword = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
	// These load as what they say. Quoted, they would reach Flink's scripts with their quotes.
	yamlExact = regexp.MustCompile(`^(?:true|false|0|[1-9]\d{0,8})$`)
)

func (r *renderer) yamlLine(key, value string) string {
	name := yamlString(flink.KeyForVersion(r.Version, key))
	if len(name) >= maxKey {
		r.fault(r.fieldOf(key), "the key is too long for YAML", "Keep it under 1,000 characters.")
		return ""
	}
	if !yamlExact.MatchString(value) {
		value = yamlString(value)
	}
	return name + ": " + value + "\n"
}

// yamlString leaves a word bare, since the scripts read env.java.home with sed. Go's escapes are all YAML's too.
func yamlString(text string) string {
	if yamlWord.MatchString(text) && (len(text) > len("false") || !yamlKeyword.MatchString(text)) {
		return text
	}
	return strconv.QuoteToASCII(text)
}

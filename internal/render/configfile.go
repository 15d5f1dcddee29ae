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
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/toolbox"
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
	// Flink's start scripts log the configuration into one environment variable, which Linux limits to 128 KiB.
	maxLogged    = 120 << 10
	loggedPerKey = 48
)

func (r *renderer) newConfigMap(name, field string, files map[string]string) *corev1.ConfigMap {
	size := 0
	for _, content := range files {
		size += len(content)
	}
	if size > corev1.MaxSecretSize {
		r.addFault(field, "it does not fit into a ConfigMap", "Keep it under 1 MiB.")
	}
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: r.meta(name, nil, nil), Data: files,
	}
}

func (r *renderer) configMap() *corev1.ConfigMap {
	files := map[string]string{flink.Log4jFile: defaultLog4j, flink.LogbackFile: defaultLogback}
	for _, name := range slices.Sorted(maps.Keys(r.LogConfig)) {
		if name == flink.ConfigFile || name == flink.LegacyConfigFile || validation.IsConfigMapKey(name) != nil {
			r.addFault("spec.logConfiguration["+name+"]", "a log file cannot have this name",
				"Name it "+flink.Log4jFile+" or "+flink.LogbackFile+".")
			continue
		}
		files[name] = r.LogConfig[name]
	}
	name := flink.ConfigFile
	line := r.yamlLine
	if r.Version.Before(flink.V1_19) {
		name = flink.LegacyConfigFile
		line = r.legacyLine
	}
	files[name] = r.configFile(line)
	configMap := r.newConfigMap(r.configMapName, "spec.logConfiguration", files)
	if r.deploy.Toolbox != nil {
		toolbox.Install(configMap, r.deploy.Toolbox)
		configMap.Annotations[AnnotationDeployID] = r.deploy.ID
	}
	r.addSQLJar(configMap)
	if r.deploy.Held {
		toolbox.SetRestorePath(configMap, r.deploy.RestorePath)
	}
	return configMap
}

// configFile writes flat keys in both formats, because nested YAML cannot hold a key that is a prefix of another.
func (r *renderer) configFile(line func(key, value string) string) string {
	var file strings.Builder
	settings := r.settings()
	logged := 0
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		// An empty value unsets its key, as it always has in flink-conf.yaml.
		value := settings[key]
		if value != "" || !isTrimmed(key) && !r.Version.Before(flink.V2_0) {
			file.WriteString(line(key, value))
			logged += len(key) + len(value) + loggedPerKey
		}
	}
	if logged > maxLogged {
		r.addFault("spec.flinkConfiguration", "with the job's arguments it is too large for Flink's start scripts",
			"Keep it under 100 KiB, and mount large values as files.")
	}
	return file.String()
}

func (r *renderer) legacyLine(key, value string) string {
	const fix = "Remove that, or use Flink 1.19 or newer."
	file := "the " + flink.LegacyConfigFile + " of Flink " + r.Version.String()
	keyHasOuterBlanks := key != strings.TrimSpace(key) || key != text.JavaTrim(key)
	switch {
	case key == "", keyHasOuterBlanks, strings.ContainsAny(key, "#\r\n"), strings.Contains(key, ": "):
		r.addFault(r.fieldOf(key), file+" cannot hold this key", `Use a key without '#', ": ", line breaks and outer blanks.`)
	case strings.Contains(value, "#"):
		r.addFault(r.fieldOf(key), "it holds a '#', which starts a comment in "+file, fix)
	case strings.ContainsAny(value, "\r\n"):
		r.addFault(r.fieldOf(key), "it holds a line break, which ends a value in "+file, fix)
	case value != text.JavaTrim(value):
		r.addFault(r.fieldOf(key), "it starts or ends with a blank, which is lost in "+file, fix)
	default:
		return flink.KeyForVersion(r.Version, key) + ": " + value + "\n"
	}
	return ""
}

var (
	yamlKeyword = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
	// YAML keeps these values as they are written. If they were quoted, Flink's scripts would see the quotes.
	yamlExact = regexp.MustCompile(`^(?:true|false|0|[1-9]\d{0,8})$`)
)

func (r *renderer) yamlLine(key, value string) string {
	name := yamlString(flink.KeyForVersion(r.Version, key))
	if len(name) >= maxKey {
		r.addFault(r.fieldOf(key), "the key is too long for YAML", "Keep it under 1,000 characters.")
		return ""
	}
	if !yamlExact.MatchString(value) {
		value = yamlString(value)
	}
	return name + ": " + value + "\n"
}

// yamlString does not quote a plain word, because Flink's scripts read env.java.home with sed. Anything else is quoted
// as in Go, whose escapes are all valid in YAML.
func yamlString(value string) string {
	if isYAMLWord(value) && (len(value) > len("false") || !yamlKeyword.MatchString(value)) {
		return value
	}
	return strconv.QuoteToASCII(value)
}

// isYAMLWord matches ^[A-Za-z/$][\w./-]*$. Admission asks this of every key and value, and a regexp is slow.
func isYAMLWord(value string) bool {
	for i, char := range value {
		switch {
		case 'a' <= char && char <= 'z', 'A' <= char && char <= 'Z', char == '/':
		case i == 0 && char == '$':
		case i > 0 && ('0' <= char && char <= '9' || char == '_' || char == '.' || char == '-'):
		default:
			return false
		}
	}
	return value != ""
}

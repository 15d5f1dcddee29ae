package render_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

// readLegacy reads a flink-conf.yaml as Flink's GlobalConfiguration does.
func readLegacy(file string) map[string]string {
	trim := func(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
	config := map[string]string{}
	for line := range strings.FieldsFuncSeq(file, func(r rune) bool { return r == '\r' || r == '\n' }) {
		line, _, _ = strings.Cut(line, "#")
		if key, value, _ := strings.Cut(trim(line), ": "); trim(key) != "" && trim(value) != "" {
			config[trim(key)] = trim(value)
		}
	}
	return config
}

// readBack returns what Flink finds in the file, or nil if the spec is refused.
func readBack(t *testing.T, legacy bool, settings map[string]string, args ...string) map[string]string {
	t.Helper()
	raw, err := json.Marshal(settings)
	require.NoError(t, err)
	spec := v1beta1.FlinkDeploymentSpec{FlinkVersion: "v2_1"}
	if legacy {
		spec.FlinkVersion = "v1_18"
	}
	spec.FlinkConfiguration = &runtime.RawExtension{Raw: raw}
	spec.Job = &v1beta1.JobSpec{JarURI: "local:///a.jar", Args: args}
	cluster := flink.NewCluster("etl", "orders", &spec, flink.Defaults{})
	if render.Faults(cluster) != nil {
		return nil
	}
	return configOf(t, render.Cluster(cluster, deploy))
}

func FuzzConfigFile(f *testing.F) {
	f.Add("mine", "a: b", "--in=a;'b'", true)
	f.Add("<<", " # é\n😀", "[a]\n", false)
	f.Add("null", "007", "", false)
	f.Add("\x00", "0", "", true)
	f.Add("a\x1f", "0", "", true)
	f.Fuzz(func(t *testing.T, key, value, arg string, legacy bool) {
		// JSON holds nothing but UTF-8. Flink's own keys may be renamed or withheld, and an empty value unsets.
		if !utf8.ValidString(key+" "+value+" "+arg) || strings.Contains(key, ".") ||
			key == "high-availability" || value == "" {
			return
		}
		config := readBack(t, legacy, map[string]string{key: value}, arg, "z")
		if config == nil {
			require.True(t, legacy || len(key+value+arg) > 100, "config.yaml holds any text")
			return
		}
		require.Equal(t, value, config[key])
		args, err := flink.ParseList(config["$internal.application.program-args"])
		require.NoError(t, err)
		require.Equal(t, []string{arg, "z"}, args)
	})
}

func requireSameMeaning[T any](t *testing.T, parse func(string) (T, error), key, text string, legacy bool) {
	t.Helper()
	want, err := parse(strings.TrimSpace(text))
	if err != nil {
		return
	}
	if config := readBack(t, legacy, map[string]string{key: text}); config != nil {
		got, err := parse(config[key])
		require.NoError(t, err, config[key])
		if config[key] == "" {
			require.Empty(t, want)
		} else {
			require.Equal(t, want, got, config[key])
		}
	}
}

func FuzzStructuredOptions(f *testing.F) {
	for _, text := range []string{
		"a;'b;c';''", `{url: "https://a/b,c", "": it's}`, `[{key: a, value: ""}, {}]`, "a: b\nc: d", "a:1,b:2;c:3",
	} {
		f.Add(text, false)
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, legacy bool) {
		if !utf8.ValidString(text) {
			return
		}
		requireSameMeaning(t, flink.ParseList, flink.KeyClasspaths, text, legacy)
		requireSameMeaning(t, flink.ParseMap, "pipeline.global-job-parameters", text, legacy)
		requireSameMeaning(t, flink.ParseMaps, flink.TaskManager.KubernetesKey("tolerations"), text, legacy)
	})
}

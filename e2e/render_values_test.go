package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

var (
	awkwardTexts = []string{
		"--host", "-s", "--", "-Dk=v", "-", "- a", "a b", "*", "it's", "'a'", `"a"`, `back\slash`,
		"a: b", "k:v,k2:v2", "a;b", ";", "$(HOME)", "$$", "${HOME}", "`id`", "[a, b]", "{a: b}", "&a", "!a",
		"null", "~", "yes", "007", "1.10", "1e3", "grüße 😀",
	}
	// flink-conf.yaml cannot hold these.
	awkwardBeyondLegacy = []string{"#", "a #b", "two\nlines", "a\r\n", " padded ", "\ttab", "a\u2028b\x1b"}
)

// TestAwkwardTextReachesFlink runs a JobManager's start scripts on the rendered files and arguments, up to the point
// where Flink has parsed both. It needs no cluster.
func TestAwkwardTextReachesFlink(t *testing.T) {
	probe := t.TempDir()
	lib := filepath.Join(harness.Flink1.Home(t), "lib", "*")
	compile := exec.CommandContext(t.Context(), "javac",
		"-proc:none", "-cp", lib, "-d", probe, "testdata/RenderProbe.java")
	require.NoError(t, harness.Run(compile).Err)

	for _, test := range []struct {
		version      v1beta1.FlinkVersion
		distribution harness.Flink
		mode         v1beta1.Mode
	}{
		{"v1_18", harness.Flink1, v1beta1.ModeNative}, // Flink 1.20 still has the old loader.
		{"v1_20", harness.Flink1, v1beta1.ModeNative},
		{"v1_20", harness.Flink1, v1beta1.ModeStandalone},
		{"v2_1", harness.Flink2, v1beta1.ModeNative},
		{"v2_1", harness.Flink2, v1beta1.ModeStandalone},
	} {
		t.Run(string(test.version)+" "+string(test.mode), func(t *testing.T) {
			texts := awkwardTexts
			if test.version != "v1_18" {
				texts = slices.Concat(texts, awkwardBeyondLegacy)
			}
			values := map[string]string{"mine": "a key that is the start of others"}
			for i, text := range texts {
				values["mine."+strings.Repeat("x", i+1)] = text
			}
			config := map[string]any{
				"env.java.opts.jobmanager":           "-Done=1\n-Dtwo=a:b,c\n",
				"kubernetes.taskmanager.annotations": mustJSON(t, values),
				"kubernetes.taskmanager.tolerations": `[{key: a, operator: Exists}, {key: example.com/b, value: ""}]`,
			}
			for key, value := range values {
				config[key] = value
			}
			spec := &v1beta1.FlinkDeploymentSpec{FlinkVersion: test.version, Mode: test.mode}
			spec.FlinkConfiguration = &runtime.RawExtension{Raw: []byte(mustJSON(t, config))}
			spec.Job = &v1beta1.JobSpec{JarURI: harness.JobsJar, Args: append(slices.Clone(texts), "")}
			cluster := flink.NewCluster("etl", "orders", spec, flink.Defaults{})
			require.Empty(t, render.Faults(cluster))

			seen := startProbe(t, test.distribution.Home(t), probe, render.Cluster(cluster, render.Deploy{}))
			assert.Equal(t, spec.Job.Args, seen.Args)
			maps.DeleteFunc(seen.Values, func(key, _ string) bool { return !strings.HasPrefix(key, "mine") })
			assert.Equal(t, values, seen.Values)
			assert.Equal(t, values, seen.Annotations)
			tolerations := []map[string]string{{"key": "a", "operator": "Exists"}, {"key": "example.com/b", "value": ""}}
			assert.Equal(t, tolerations, seen.Tolerations)
			assert.Subset(t, seen.JVM, []string{"-Done=1", "-Dtwo=a:b,c", "--add-opens=java.base/java.util=ALL-UNNAMED"})
		})
	}
}

type probed struct {
	JVM, Args           []string
	Values, Annotations map[string]string
	Tolerations         []map[string]string
}

// startProbe does what the kubelet and the image's entry point do for the JobManager's container.
func startProbe(t *testing.T, home, probe string, objects render.Objects) (seen probed) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range objects.ConfigMaps[0].Data {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o400))
	}
	container := objects.JobManager.Spec.Template.Spec.Containers[0]
	expand := strings.NewReplacer("$$", "$", "$(HOME)", "expanded")
	var args []string
	for _, arg := range container.Args {
		args = append(args, expand.Replace(arg))
	}
	if args[0] == "standalone-job" {
		args = append([]string{filepath.Join(home, "bin", "standalone-job.sh"), "start-foreground"}, args[1:]...)
	}
	output := filepath.Join(dir, "seen.json")
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + filepath.Join(home, "bin") + ":" + os.Getenv("PATH"),
		"FLINK_CONF_DIR=" + dir, "FLINK_PID_DIR=" + dir, "FLINK_LOG_DIR=" + dir, "PROBE_OUTPUT=" + output,
		"JVM_ARGS=-XX:TieredStopAtLevel=1 -cp " + probe + ":" + filepath.Join(home, "lib", "*") + " RenderProbe",
	}
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+expand.Replace(variable.Value))
	}
	require.NoError(t, harness.Run(cmd).Err)
	answer, err := os.ReadFile(output)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(answer, &seen))
	return seen
}

func mustJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

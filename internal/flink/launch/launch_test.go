package launch_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
)

func read(t testing.TB, gateOnly bool, spec string) launch.Launch {
	t.Helper()
	var decoded v1beta1.FlinkDeploymentSpec
	require.NoError(t, yaml.Unmarshal([]byte("{flinkVersion: v1_20, "+spec+"}"), &decoded))
	return launch.Read(flink.NewCluster("etl", "orders", &decoded, flink.Defaults{}), gateOnly)
}

// summary lists the JobManager's overrides, and then the likelihood of its first gap.
func summary(started launch.Launch) string {
	var parts []string
	for _, override := range started.JobManager {
		if override.Unknown {
			override.Value = "?"
		}
		parts = append(parts, override.Key+"="+override.Value)
	}
	if len(started.Gaps) > 0 {
		parts = append(parts, []string{"remote", "possible", "certain"}[started.Gaps[0].Likelihood])
	}
	return strings.Join(parts, ", ")
}

func entrypointArgs(text string) string {
	return fmt.Sprintf("flinkConfiguration: {kubernetes.jobmanager.entrypoint.args: %q}", text)
}

func TestEntrypointArguments(t *testing.T) {
	for text, want := range map[string]string{
		"-Da=1  -D b=2=3":          "a=1, b=2=3",
		`-Da="$A" -Db=x"${B}"`:     "a=?, b=?",
		`-Da={1,2}`:                "a=?",
		`-Da=$A`:                   "a=?, possible",
		`-Da='$(A)'`:               "a=?, possible",
		`-Da=$(hostname -f) -Db=1`: "a=?, b=1, possible",
		`$OPTIONS`:                 "certain",
		`-D$KEY=1`:                 "certain",
		`-D{a,b}=1`:                "certain",
		`-Da 1`:                    "certain",
		`-Da=1 --configDir /own`:   "a=1, certain",
		`-Da=1 & exec own.sh`:      "a=1, certain",
		"-Da=1 \n-Db=2":            "a=1, certain",
		`-Da="1`:                   "certain",
	} {
		assert.Equal(t, want, summary(read(t, false, entrypointArgs(text))), text)
	}
	assert.Empty(t, summary(read(t, false, "mode: standalone, "+entrypointArgs("-Da=1"))),
		"only native mode reads the key")
}

func TestQuotesAreReadAsBashReadsThem(t *testing.T) {
	for _, text := range []string{
		`"-Da=one two" '-Db=$c'`, `-"D"a'.'b=c\ d`, `'-D$internal.a=\'`, `-Da="\$\"\a" -Db=`, "-Da=1 \\\n  -Db=2\\\n3",
	} {
		printed, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\n' `+text).Output()
		require.NoError(t, err)
		started := read(t, false, entrypointArgs(text))
		var got strings.Builder
		for _, override := range started.JobManager {
			fmt.Fprintf(&got, "-D%s=%s\n", override.Key, override.Value)
		}
		assert.Equal(t, string(printed), got.String())
		assert.Empty(t, started.Gaps, text)
	}
}

func TestTaskManagersGetTheOverridesOfANativeJobManager(t *testing.T) {
	started := read(t, false,
		`flinkConfiguration: {kubernetes: {jobmanager.entrypoint.args: -Da=1, taskmanager.entrypoint.args: -Db=2}}`)
	assert.Equal(t, "a=1", summary(started))
	assert.Equal(t, "a=1, b=2", summary(launch.Launch{JobManager: started.TaskManager}))
}

func TestArgumentsOfAStandaloneJob(t *testing.T) {
	const heap = "jobmanager.memory.heap.size=1g"
	for args, want := range map[string]struct{ full, gateOnly string }{
		`-Da=1, -D, b=2, --rate, -Dc=3`: {"", "a=1, b=2"},
		`-j, a.B, -Da=$(A)`:             {"", "a=?"},
		`-n, --fromSavepoint, /s`:       {"", flink.KeyIgnoreUnclaimed + "=true, " + flink.KeyRestorePath + "=/s"},
		`"--", -Da=1`:                   {"", ""},
		`--hostname, a, -Da=1`:          {"", ""},
		`-py, a.py, -Da=1`:              {"", ""},
		`--from=/s, -Da=1`:              {"", "possible"},
		`-nDa=1`:                        {"", "possible"},
		`$(FIRST), a=1`:                 {"", "possible"},
		`"text -D` + heap + `"`:         {heap, heap},
	} {
		spec := "job: {args: [" + strings.Replace(args, "-n,", `"-n",`, 1) + "]}"
		assert.Equal(t, want.full, summary(read(t, false, "mode: standalone, "+spec)), args)
		assert.Equal(t, want.gateOnly, summary(read(t, true, "mode: standalone, "+spec)), args)
		assert.Empty(t, summary(read(t, true, spec)), "a native job gets its arguments from the file")
	}
	byKey := `mode: standalone, job: {}, flinkConfiguration: {$internal.application.program-args: "-Da=1;x"}`
	assert.Equal(t, "a=1", summary(read(t, true, byKey)))
}

func TestVariablesAndMounts(t *testing.T) {
	container := func(fields string) string {
		return "podTemplate: {spec: {containers: [{name: flink-main-container, " + fields + "}]}}"
	}
	config := func(settings string) string { return "flinkConfiguration: {" + settings + "}" }
	mount := func(dir string) string { return container("volumeMounts: [{name: own, mountPath: " + dir + "}]") }
	const moved = "flinkConfiguration: {kubernetes.flink.conf.dir: /own}"
	for spec, want := range map[string]struct{ full, gateOnly string }{
		container("env: [{name: ROOT_LOG_LEVEL, value: DEBUG}]"): {
			"env.log.level=DEBUG", "env.log.level=DEBUG",
		},
		container("env: [{name: ROOT_LOG_LEVEL, valueFrom: {}}]"):              {"env.log.level=?", "env.log.level=?"},
		container("env: [{name: ROOT_LOG_LEVEL}]"):                             {},
		container("env: [{name: FLINK_CONF_DIR, value: /opt/flink/conf/}]"):    {},
		container("env: [{name: FLINK_CONF_DIR, value: /own}]"):                {"certain", "certain"},
		container("env: [{name: FLINK_CONF_DIR, value: $(DIR)}]"):              {"possible", "possible"},
		container("env: [{name: FLINK_CONF_DIR, value: /own}]") + ", " + moved: {},
		container("env: [{name: JVM_ARGS, value: '@/own/options'}]"):           {"possible", "possible"},
		container("envFrom: [{prefix: APP_}]"):                                 {},
		container("envFrom: [{prefix: FLINK_C}]") + ", image: acme/flink":      {"remote", "remote"},
		container("envFrom: [{prefix: FLINK_C}]") + ", image: flink":           {"", "remote"},
		container("command: [own.sh], args: [-Da=1]"):                          {},
		container("args: [jobmanager, -Da=1]") + ", mode: standalone":          {"", "certain"},
		config("containerized.taskmanager.env.FLINK_CONF_DIR: /own"):           {"certain", "certain"},
		config("kubernetes.env.secretKeyRef: 'env:FLINK_CONF_DIR,secret:a'"):   {"possible", "possible"},
		config("kubernetes.secrets: 'a:/opt/flink/bin'"):                       {"possible", "possible"},
		config("env.java.opts: -Dhigh-availability.type=none"):                 {},
		config("env.java.opts: '-cp lib/* org.apache.flink.Entrypoint -Da=1'"): {"possible", "possible"},
		config("kubernetes.entry.path: /own/start.sh") + ", " + mount("/own"):  {"possible", "possible"},
		mount("/opt/flink/conf"):                                               {"", "certain"},
		mount("/opt/flink/conf/../conf/flink-conf.yaml"):                       {"certain", "certain"},
		mount("/opt/flink/pod-template/taskmanager-pod-template.yaml"):         {"certain", "certain"},
		mount("/opt/flink/usrlib"):                                             {},
		moved + ", image: flink":                                               {"", "certain"},
		moved + ", image: acme/flink":                                          {},
	} {
		assert.Equal(t, want.full, summary(read(t, false, spec)), spec)
		assert.Equal(t, want.gateOnly, summary(read(t, true, spec)), spec)
	}
}

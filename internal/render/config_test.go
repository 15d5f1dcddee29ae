package render_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

// configOf reads the configuration file in either format.
func configOf(t *testing.T, objects render.Objects) map[string]string {
	t.Helper()
	files := objects.ConfigMaps[0].Data
	config := map[string]string{}
	require.NoError(t, goyaml.Unmarshal([]byte(files[flink.ConfigFile]), &config))
	maps.Copy(config, readLegacy(files[flink.LegacyConfigFile]))
	return config
}

func TestASQLRunnerGetsItsScript(t *testing.T) {
	const (
		script = "/opt/flink/usrlib/sql-scripts/simple.sql"
		jar    = "local:///opt/flink/usrlib/sql-runner.jar"
	)
	spec := []string{
		"image: flink-sql-runner-example:latest",
		"job: {jarURI: '" + jar + "', args: [" + script + "], parallelism: 1, upgradeMode: stateless}",
		"flinkConfiguration: {table.exec.state.ttl: 1 h}",
	}
	config := configOf(t, rendered(t, spec...))
	for key, want := range map[string]string{"pipeline.jars": jar, "$internal.application.program-args": script} {
		list, err := flink.ParseList(config[key])
		require.NoError(t, err)
		assert.Equal(t, []string{want}, list)
	}
	assert.NotContains(t, config, "$internal.application.main", "the jar's manifest names the class")
	assert.Equal(t, "1 h", config["table.exec.state.ttl"])

	container := flinkContainer(rendered(t, append(spec, standalone)...).JobManager)
	assert.Equal(t, []string{"standalone-job", "--jars", jar, "--", script}, container.Args)
	for _, mount := range container.VolumeMounts {
		assert.False(t, flink.IsWithinDir(script, mount.MountPath), "%s hides the script", mount.MountPath)
	}
}

func TestApplicationConfiguration(t *testing.T) {
	cluster := view(t, "flinkVersion: v1_15", "image: mine:1", "jobManager: {resource: {cpu: 0.5, memory: 1g}}", `
job: {jarURI: 'local:///a.jar', entryClass: A, args: [--in, 'a;b'], parallelism: 3,
  allowNonRestoredState: true, upgradeMode: last-state}
flinkConfiguration:
  high-availability: {type: kubernetes, storageDir: 's3://b/ha/', cluster-id: other}
  execution: {checkpointing.dir: 's3://b/cp', savepoint.path: 's3://b/stale'}
  kubernetes: {operator.job.restart.failed: true, config.file: /etc/passwd, jobmanager.owner.reference: 'name:x'}
  job.autoscaler.enabled: true
  rest.bind-address: localhost`)
	restore := deploy
	restore.RestorePath = "s3://b/sp"
	assert.Equal(t, `$internal.application.main: A
$internal.application.program-args: --in;'a;b'
$internal.pipeline.job-id: 00000000000000000000000000000001
blob.server.port: 6124
state.checkpoints.dir: s3://b/cp
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
execution.checkpointing.interval: 5 min
execution.shutdown-on-application-finish: false
execution.savepoint.ignore-unclaimed-state: true
execution.savepoint.path: s3://b/sp
execution.submit-failed-job-on-application-error: true
execution.target: kubernetes-application
high-availability.cluster-id: orders
high-availability.jobmanager.port: 6123
high-availability.storageDir: s3://b/ha/
high-availability: org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory
internal.cluster.execution-mode: NORMAL
job-result-store.delete-on-commit: false
job-result-store.storage-path: s3://b/ha/job-result-store/orders/d1
jobmanager.memory.process.size: `+cluster.Config.Text("jobmanager.memory.process.size")+`
kubernetes.cluster-id: orders
kubernetes.container.image: mine:1
kubernetes.decorator.hadoop-conf-mount.enabled: false
kubernetes.decorator.kerberos-mount.enabled: false
kubernetes.internal.jobmanager.entrypoint.class: `+
		`org.apache.flink.kubernetes.entrypoint.KubernetesApplicationClusterEntrypoint
kubernetes.jobmanager.cpu: 0.5
kubernetes.namespace: etl
kubernetes.rest-service.exposed.type: ClusterIP
parallelism.default: 3
pipeline.jars: local:///a.jar
pipeline.name: orders
rest.bind-port: 8081
taskmanager.memory.process.size: 1728m
taskmanager.rpc.port: 6122
web.cancel.enable: false
`, render.Cluster(cluster, restore).ConfigMaps[0].Data[flink.LegacyConfigFile])
	assert.NotContains(t, configOf(t, render.Cluster(cluster, deploy)), "execution.savepoint.path")
}

func TestFormatAndModuleFlagsByRelease(t *testing.T) {
	for version, want := range map[string]struct{ file, flagsKey string }{
		"v1_17": {flink.LegacyConfigFile, ""},
		"v1_18": {flink.LegacyConfigFile, "env.java.opts.all"},
		"v1_19": {flink.ConfigFile, "env.java.default-opts.all"},
		"v2_1":  {flink.ConfigFile, "env.java.default-opts.all"},
	} {
		objects := rendered(t, "flinkVersion: "+version)
		assert.Len(t, objects.ConfigMaps[0].Data, 3, version)
		assert.Contains(t, objects.ConfigMaps[0].Data, want.file, version)
		config := configOf(t, objects)
		flagsKey := ""
		for key, value := range config {
			if strings.Contains(value, "--add-opens=java.base/java.util=ALL-UNNAMED") {
				flagsKey = key
			}
		}
		assert.Equal(t, want.flagsKey, flagsKey, version)
		assert.Equal(t, "RETAIN_ON_CANCELLATION", config[flink.KeyCheckpointRetention], version)
	}
	config := configOf(t, rendered(t, "flinkConfiguration: {env.java.default-opts.all: ''}"))
	assert.NotContains(t, config, "env.java.default-opts.all")
}

func TestValuesThatFlinkWouldMisreadAreRewritten(t *testing.T) {
	config := configOf(t, rendered(t, `flinkConfiguration:
  env.java.opts.all: "-Da=1\n-Db=2\n"
  taskmanager.numberOfTaskSlots: "2 "
  execution.checkpointing.interval: PT1M
  pipeline.global-job-parameters: "a:1, b: 2"
  kubernetes.taskmanager.annotations: '{url: "https://example.com/a,b"}'
  kubernetes.taskmanager.tolerations: [{key: a, operator: Exists}, {key: b, value: ""}]`))
	assert.Subset(t, config, map[string]string{
		"env.java.opts.all":                  "-Da=1 -Db=2",
		"taskmanager.numberOfTaskSlots":      "2",
		"execution.checkpointing.interval":   "60000 ms",
		"pipeline.global-job-parameters":     "a:1,b:2",
		"kubernetes.taskmanager.annotations": "'url:''https://example.com/a,b'''",
		"kubernetes.taskmanager.tolerations": "key:a,operator:Exists;'key:b,''value:'''''''''''",
	})
}

func TestAnyTextIsKeptOrRefused(t *testing.T) {
	pieces := []string{
		"a", "1", "0", " ", "\n", "\t", "#", ": ", ":", ";", ",", "'", `"`, `\`, "-", "[", "{", "$(X)", "é", "😀", "null", ".",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text string
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		for _, version := range []string{"v1_18", "v2_1"} {
			cluster := view(t, "flinkVersion: "+version, "flinkConfiguration: {mine: "+string(quoted)+"}",
				"job: {args: ["+string(quoted)+", z]}")
			if render.Faults(cluster) != nil {
				require.Equal(t, "v1_18", version, "%q", text)
				continue
			}
			config := configOf(t, render.Cluster(cluster, deploy))
			require.Equal(t, text, config["mine"])
			args, err := flink.ParseList(config["$internal.application.program-args"])
			require.NoError(t, err)
			require.Equal(t, []string{text, "z"}, args)
		}
	}
}

func TestLogFiles(t *testing.T) {
	files := rendered(t, "logConfiguration: {logback-console.xml: mine}").ConfigMaps[0].Data
	assert.Equal(t, "mine", files[flink.LogbackFile])
	assert.Contains(t, files[flink.Log4jFile], "rootLogger.level")
}

func TestJobConfig(t *testing.T) {
	var spec v1beta1.FlinkSessionJobSpec
	require.NoError(t, yaml.Unmarshal([]byte(`
job: {jarURI: "local:///opt/my jobs/a.jar", upgradeMode: last-state}
flinkConfiguration:
  mine: " # kept\n"
  execution: {checkpointing.dir: "s3://b/cp", savepoint.path: "s3://b/stale"}
  execution.state-recovery.claim-mode: CLAIM
  $internal.pipeline.job-id: "1"
  taskmanager.numberOfTaskSlots: 9
  kubernetes.operator.user.artifacts.http.header: Authorization:secret`), &spec))
	cluster := view(t, `flinkConfiguration: {pipeline.classpaths: '["file:///lib.jar"]', s3.secret-key: secret}`)
	job := flink.NewSessionJob("etl", "count", &spec, cluster, flink.Defaults{})

	assert.Nil(t, render.JobConfig(job, flink.Version{Major: 1, Minor: 16}, false))
	assert.Equal(t, map[string]string{
		"mine":                             " # kept\n",
		"state.checkpoints.dir":            "s3://b/cp",
		"execution.savepoint-restore-mode": "NO_CLAIM",
		flink.KeyJobName:                   "count",
		flink.KeyCheckpointInterval:        "5 min",
		flink.KeyCheckpointRetention:       "RETAIN_ON_CANCELLATION",
		flink.KeyClasspaths:                "file:///lib.jar;'file:///opt/my%20jobs/a.jar'",
	}, render.JobConfig(job, flink.V1_17, false))
}

func TestJVMOptionsDoNotReplaceTheModuleFlags(t *testing.T) {
	for version, key := range map[string]string{"v1_18": "env.java.opts.all", "v2_1": "env.java.default-opts.all"} {
		config := configOf(t, rendered(t, "flinkVersion: "+version, "flinkConfiguration: {"+key+": -Duser.timezone=UTC}"))
		assert.Regexp(t, `--add-opens=java.base/java.util=ALL-UNNAMED .* -Duser.timezone=UTC$`, config[key], version)
	}
}

package workload

import (
	"encoding/json"
	"testing"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

const application = `image: "flink:2.1", jobManager: {resource: {memory: 1024m}},
	taskManager: {resource: {memory: 2048m}},
	job: {jarURI: "local:///a.jar", args: [a]}, flinkConfiguration: {state.checkpoints.dir: "s3://b/c"}`

// decode lays merge patches, in YAML's flow style, over each other.
func decode[Spec any](t *testing.T, patches ...string) (spec Spec) {
	t.Helper()
	merged := []byte("{}")
	for _, patch := range patches {
		data, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
		require.NoError(t, err)
		merged, err = mergepatch.MergePatch(merged, data)
		require.NoError(t, err)
	}
	require.NoError(t, json.Unmarshal(merged, &spec))
	return spec
}

func resolveDeployment(t *testing.T, patches ...string) *ResolvedSpec {
	object := &v1beta1.FlinkDeployment{Spec: decode[v1beta1.FlinkDeploymentSpec](t, patches...)}
	return FromDeployment(object, flink.Defaults{}).Desired
}

func TestCompareDeployments(t *testing.T) {
	const (
		reactive  = "mode: standalone, flinkConfiguration: {scheduler-mode: reactive}"
		adaptive  = `flinkConfiguration: {jobmanager.scheduler: adaptive, pipeline.jobvertex-parallelism-overrides: "a:1,b:1"}`
		widened   = `flinkConfiguration: {pipeline.jobvertex-parallelism-overrides: "a:2,b:1"}`
		shortened = `flinkConfiguration: {pipeline.jobvertex-parallelism-overrides: "a:2"}`

		nestedKeys = `flinkConfiguration: {state.checkpoints.dir: null, state: {checkpoints: {dir: "s3://b/c"}}}`
		newerName  = `flinkConfiguration: {state.checkpoints.dir: null, execution.checkpointing.dir: "s3://b/c"}`
		nonces     = "restartNonce: 1, job: {savepointRedeployNonce: 1}"
		noNonces   = "restartNonce: null, job: {savepointRedeployNonce: null}"
		defaults   = "mode: native, serviceAccount: flink, flinkVersion: v2_1, imagePullPolicy: IfNotPresent, " +
			"jobManager: {replicas: 1}, job: {parallelism: 1}"
	)
	for name, row := range map[string]struct {
		base, edit string
		want       Change
	}{
		"nested keys":             {"", nestedKeys, Unchanged},
		"a key's newer name":      {"", newerName, Unchanged},
		"a quoted number":         {"flinkConfiguration: {mine: 2}", `flinkConfiguration: {mine: "2"}`, Unchanged},
		"defaults written out":    {"", defaults, Unchanged},
		"empty for absent":        {"job: {args: null}", "job: {args: []}, logConfiguration: {}", Unchanged},
		"a controller's key":      {"", "flinkConfiguration: {kubernetes.operator.job.restart.failed: true}", Unchanged},
		"state and mode":          {"", "job: {state: suspended, upgradeMode: savepoint}", Unchanged},
		"last-state's interval":   {"", "job: {upgradeMode: last-state}", Unchanged},
		"what only a start reads": {"", `job: {initialSavepointPath: "s3://b/s", allowNonRestoredState: true}`, Unchanged},
		"trigger nonces":          {"", "job: {savepointTriggerNonce: 1, checkpointTriggerNonce: 1}", Unchanged},
		"nonces removed":          {nonces, noNonces, Unchanged},

		"an Ingress":                 {"", "ingress: {template: a.example.com}", InPlace},
		"reactive replicas":          {reactive, "taskManager: {replicas: 3}", InPlace},
		"reactive parallelism":       {reactive, "job: {parallelism: 3}", InPlace},
		"standalone session workers": {"mode: standalone, job: null", "taskManager: {replicas: 3}", InPlace},
		"adaptive overrides":         {adaptive, widened, InPlace},

		"arguments":                {"", "job: {args: [b]}", Restart},
		"the jar":                  {"", `job: {jarURI: "local:///b.jar"}`, Restart},
		"the image":                {"", `image: "flink:2.1.1"`, Restart},
		"the version":              {"", "flinkVersion: v2_2", Restart},
		"a key":                    {"", "flinkConfiguration: {mine: 1}", Restart},
		"memory":                   {"", "taskManager: {resource: {memory: 4096m}}", Restart},
		"disk":                     {"", "taskManager: {resource: {ephemeralStorage: 1Gi}}", Restart},
		"a pod template":           {"", "podTemplate: {metadata: {labels: {team: a}}}", Restart},
		"the service account":      {"", "serviceAccount: other", Restart},
		"log files":                {"", "logConfiguration: {logback-console.xml: mine}", Restart},
		"parallelism":              {"", "job: {parallelism: 3}", Restart},
		"restartNonce":             {"", "restartNonce: 1", Restart},
		"standalone replicas":      {"mode: standalone", "taskManager: {replicas: 3}", Restart},
		"overrides, not adaptive":  {"", widened, Restart},
		"overrides before 1.18":    {adaptive + ", flinkVersion: v1_17", widened, Restart},
		"an override removed":      {adaptive, shortened, Restart},
		"an Ingress and arguments": {"", "ingress: {template: a.example.com}, job: {args: [b]}", Restart},

		"savepointRedeployNonce": {"", "restartNonce: 1, job: {savepointRedeployNonce: 1}", Redeploy},
	} {
		t.Run(name, func(t *testing.T) {
			before := resolveDeployment(t, application, row.base)
			after := resolveDeployment(t, application, row.base, row.edit)
			assert.Equal(t, row.want, Compare(before, after))
		})
	}
}

func TestCompareSessionJobs(t *testing.T) {
	resolve := func(cluster, job string) *ResolvedSpec {
		spec := decode[v1beta1.FlinkSessionJobSpec](t, "job: {args: [a]}", job)
		sessionCluster := resolveDeployment(t, application, "job: null", cluster).Cluster
		return FromSessionJob(&v1beta1.FlinkSessionJob{Spec: spec}, sessionCluster, flink.Defaults{}).Desired
	}
	for name, row := range map[string]struct {
		cluster, job string
		want         Change
	}{
		"its cluster":             {`image: "flink:2.2", flinkConfiguration: {mine: 1}`, "", Unchanged},
		"a key that it can't set": {"", "flinkConfiguration: {taskmanager.numberOfTaskSlots: 9}", Unchanged},
		"a key of its own":        {"", "flinkConfiguration: {mine: 1}", Restart},
		"parallelism":             {"", "job: {parallelism: 2}", Restart},
		"savepointRedeployNonce":  {"", "job: {savepointRedeployNonce: 1}", Redeploy},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, row.want, Compare(resolve("", ""), resolve(row.cluster, row.job)))
		})
	}
}

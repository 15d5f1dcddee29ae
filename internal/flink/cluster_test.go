package flink_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
)

func specOf(t *testing.T, lines ...string) *v1beta1.FlinkDeploymentSpec {
	t.Helper()
	var spec v1beta1.FlinkDeploymentSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte(strings.Join(lines, "\n")), &spec))
	return &spec
}

func view(t *testing.T, lines ...string) *flink.Cluster {
	t.Helper()
	return flink.NewCluster("etl", "orders", specOf(t, lines...), flink.Defaults{})
}

func TestImageAndAccountComeFromFieldThenKeyThenTemplate(t *testing.T) {
	layers := []string{
		"flinkVersion: v1_20",
		"podTemplate: {spec: {serviceAccountName: template, containers: [{name: flink-main-container, image: template}]}}",
		"flinkConfiguration: {kubernetes.container.image: key, kubernetes.service-account: key}",
		"image: field\nserviceAccount: field",
	}
	for i, want := range [][2]string{
		{"flink:1.20", "flink"}, {"template", "template"}, {"key", "key"}, {"field", "field"},
	} {
		role := view(t, layers[:i+1]...).TaskManager
		assert.Equal(t, want, [2]string{role.Image, role.ServiceAccount})
	}
	cluster := view(t, "serviceAccount: field", "flinkConfiguration: {kubernetes.taskmanager.service-account: own}")
	assert.Equal(t, "own", cluster.TaskManager.ServiceAccount)
	assert.Equal(t, "field", cluster.JobManager.ServiceAccount)
}

func TestResourcesBecomeKeys(t *testing.T) {
	cluster := view(t,
		"jobManager: {resource: {cpu: 9, memory: 9g}, resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, "+
			"memory: 1536m}}}",
		"taskManager: {resources: {limits: {cpu: 3}}}")
	assert.Subset(t, valuesOf(cluster.Config), map[string]string{
		"jobmanager.memory.process.size": memory.Size(1 << 30).String(), "kubernetes.jobmanager.memory.limit-factor": "1.5",
		"kubernetes.jobmanager.cpu.amount": "0.5", "kubernetes.jobmanager.cpu.limit-factor": "4",
		"kubernetes.taskmanager.cpu.amount": "3", "taskmanager.memory.process.size": "1728m",
	})
	assert.Equal(t, "spec.jobManager.resources.requests.memory", cluster.Config.Field("jobmanager.memory.process.size"))
	assert.True(t, cluster.TaskManager.MemoryDefaulted)
	assert.False(t, view(t, "flinkConfiguration: {jobmanager.memory.heap.size: 1g}").JobManager.MemoryDefaulted)
}

func TestParallelismAndTaskManagers(t *testing.T) {
	const slots = "flinkConfiguration: {taskmanager.numberOfTaskSlots: 2, parallelism.default: 3"
	for spec, want := range map[string][2]int{
		"job: {}":                               {1, 1},
		"job: {}\n" + slots + "}":               {3, 2},
		"job: {parallelism: 5}\n" + slots + "}": {5, 3},
		"job: {parallelism: 5}\ntaskManager: {replicas: 4}\n" + slots + "}":            {8, 4},
		"job: {}\n" + slots + ", pipeline.jobvertex-parallelism-overrides: 'a:9,b:1'}": {3, 5},
	} {
		cluster := view(t, spec)
		assert.Equal(t, want, [2]int{cluster.Job.Parallelism, cluster.TaskManagers()}, spec)
	}
	assert.Equal(t, 0, view(t, "taskManager: {replicas: 4}").TaskManagers())
	assert.Equal(t, 1, view(t, "mode: standalone").TaskManagers())
}

func TestSessionJobCannotChangeItsCluster(t *testing.T) {
	cluster := view(t, "flinkConfiguration: {a: cluster, b: cluster, taskmanager.numberOfTaskSlots: 2}")
	spec := specOf(t, "job: {upgradeMode: last-state}", `flinkConfiguration:
  {b: job, taskmanager.numberOfTaskSlots: 9, high-availability: kubernetes,
   kubernetes.operator.job.restart.failed: true}`)
	job := flink.NewSessionJob("etl", "count", &v1beta1.FlinkSessionJobSpec{
		CommonSpec: spec.CommonSpec,
	}, cluster, flink.Defaults{})
	assert.Subset(t, valuesOf(job.Config), map[string]string{
		"a":                          "cluster",
		"b":                          "job",
		flink.KeySlots:               "2",
		flink.KeyRestartFailed:       "true",
		flink.KeyJobName:             "count",
		flink.KeyCheckpointInterval:  "5 min",
		flink.KeyCheckpointRetention: "RETAIN_ON_CANCELLATION",
	})
	assert.False(t, job.Config.HighAvailability())
	assert.Equal(t, v1beta1.JobRunning, job.Spec.State)
	assert.NotContains(t, cluster.Config, flink.KeyJobName)
}

func TestPodTemplatesMerge(t *testing.T) {
	templates := []string{
		"podTemplate: {spec: {nodeSelector: {a: base, b: base}, " +
			"containers: [{name: one, image: base, args: [a]}, {name: two}]}}",
		"taskManager: {podTemplate: {spec: {nodeSelector: {b: role}, containers: [{name: two, args: [x, z]}]}}}",
	}
	for byName, containers := range map[string]string{
		"false": "[{name: two, image: base, args: [a, z], resources: {}}, {name: two, resources: {}}]",
		"true":  "[{name: one, image: base, args: [a], resources: {}}, {name: two, args: [x, z], resources: {}}]",
	} {
		cluster := view(t, append(templates, "flinkConfiguration: {"+flink.KeyMergeByName+": "+byName+"}")...)
		got, err := yaml.Marshal(cluster.TaskManager.Pod.Spec)
		require.NoError(t, err)
		assert.YAMLEq(t, "{nodeSelector: {a: base, b: role}, containers: "+containers+"}", string(got))
		assert.Equal(t, "base", cluster.JobManager.Pod.Spec.NodeSelector["b"])
	}
}

func TestPodTemplateThatIsNoPod(t *testing.T) {
	cluster := view(t, "podTemplate: {spec: {volume: []}}", "taskManager: {podTemplate: {spec: {containers: 1}}}")
	assert.Equal(t, []string{"spec.volume"}, cluster.JobManager.Templates[0].Unknown)
	assert.False(t, cluster.JobManager.Unreadable)
	assert.True(t, cluster.TaskManager.Unreadable)
	assert.Equal(t, "a list", cluster.TaskManager.Templates[1].Fault.Want)
}

func TestMountOf(t *testing.T) {
	role := view(t, `podTemplate: {spec: {volumes: [{name: inner, emptyDir: {}}], containers: [{name: flink-main-container,
  volumeMounts: [{name: inner, mountPath: /data/in/, subPath: sub}, {name: outer, mountPath: /data}]}]}}`).JobManager
	inner := role.MountOf("/data/in/a")
	assert.Equal(t, "inner", inner.Volume.Name)
	assert.Equal(t, "/sub/a", inner.Inside)
	assert.Nil(t, role.MountOf("/data/input").Volume)
	assert.Nil(t, role.MountOf("/database"))
}

func TestIngressAddress(t *testing.T) {
	for template, want := range map[string][2]string{
		"{{Name}}.{{NAMESPACE}}.example.com": {"orders.etl.example.com", ""},
		"https://Example.com:443/{{name}}":   {"example.com", "/orders"},
		"/{{namespace}}/{{name}}(/|$)(.*)":   {"", "/etl/orders(/|$)(.*)"},
		"*.example.com/{{name}}":             {"*.example.com", "/orders"},
	} {
		host, path, err := view(t, "ingress: {template: '"+template+"'}").IngressAddress()
		require.NoError(t, err, template)
		assert.Equal(t, want, [2]string{host, path})
	}
	for _, template := range []string{"{{job}}.example.com", "ftp://example.com", "example.com/a b"} {
		_, _, err := view(t, "ingress: {template: '"+template+"'}").IngressAddress()
		assert.Error(t, err, template)
	}
}

func TestRequiredPermissions(t *testing.T) {
	assert.Equal(t, map[string][]flink.Permission{"flink": nil}, view(t, "mode: standalone").RequiredPermissions())
	permissions := view(t, `flinkConfiguration:
  {high-availability: kubernetes, kubernetes.taskmanager.service-account: worker,
   kubernetes.hostnetwork.enabled: true}`).RequiredPermissions()
	assert.Subset(t, permissions["flink"], []flink.Permission{
		{Verb: "create", Resource: "pods"}, {Verb: "update", Resource: "configmaps"}, {Verb: "update", Resource: "services"},
		{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "finalizers"},
	})
	assert.Equal(t, []flink.Permission{
		{Verb: "list", Resource: "configmaps"}, {Verb: "watch", Resource: "configmaps"},
	}, permissions["worker"])
}

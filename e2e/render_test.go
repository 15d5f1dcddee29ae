package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	goyaml "go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

// No node matches the selector, so these clusters cost no pod.
var comparedSettings = map[string]string{
	"kubernetes.container.image.ref": "flink:oracle", "kubernetes.container.image.pull-policy": "Never",
	"kubernetes.container.image.pull-secrets": "one;two", "kubernetes.service-account": "flink",
	"kubernetes.jobmanager.node-selector":   "sluice.test/node:none",
	"kubernetes.jobmanager.labels":          "team:a,app:mine",
	"kubernetes.jobmanager.annotations":     "url:'https://example.com'",
	"kubernetes.jobmanager.tolerations":     "key:a,operator:Exists,effect:NoExecute,tolerationSeconds:5;key:b,value:c",
	"kubernetes.jobmanager.entrypoint.args": "-Dk=v",
	"kubernetes.jobmanager.cpu.amount":      "0.25", "kubernetes.jobmanager.cpu.limit-factor": "3",
	"jobmanager.memory.flink.size": "700m", "kubernetes.jobmanager.memory.limit-factor": "1.3",
	"taskmanager.memory.process.size": "1g", "containerized.master.env.MINE": "a b", "kubernetes.flink.log.dir": "/logs",
	"kubernetes.secrets": "tls:/etc/tls", "kubernetes.env.secretKeyRef": "env:PASSWORD,secret:db,key:password",
	"kubernetes.hadoop.conf.config-map.name": "hadoop", "kubernetes.rest-service.annotations": "a:b",
	"rest.port": "8082", "blob.server.port": "7000",
}

const comparedTemplate = `{apiVersion: v1, kind: Pod,
 metadata: {name: template, labels: {team: b, tier: c}, annotations: {d: e}}, spec: {
  nodeSelector: {disk: ssd}, imagePullSecrets: [{name: zero}], tolerations: [{key: z, operator: Exists}],
  volumes: [{name: data, emptyDir: {}}], initContainers: [{name: init, image: busybox}],
  containers: [
    {name: flink-main-container, env: [{name: FIRST, value: a}], ports: [{name: metrics, containerPort: 9249}],
     volumeMounts: [{name: data, mountPath: /data}], resources: {limits: {cpu: 9, ephemeral-storage: 1Gi}}},
    {name: sidecar, image: busybox}]}}`

// TestObjectsMatchFlinksClient has Flink's own client create native clusters. The API server fills in the defaults
// of both sides. Every difference that it allows is in docs/reference/objects.md.
func TestObjectsMatchFlinksClient(t *testing.T) {
	harness.Empty(t).OnFlink(harness.Flink2, func(s *harness.Scenario, version harness.Flink) {
		s.T.Run("session", func(t *testing.T) {
			compareWithClient(s.Sub(t), version, nil, nil, "kubernetes-session.sh")
		})
		s.T.Run("application with standby", func(t *testing.T) {
			job := &v1beta1.JobSpec{JarURI: harness.JobsJar, EntryClass: "a.B", Args: []string{"--in", "a;b"}}
			more := map[string]string{
				"high-availability.type": "kubernetes", "high-availability.storageDir": "file:///data/ha",
				"kubernetes.jobmanager.replicas": "2", "kubernetes.rest-service.exposed.type": "Headless_ClusterIP",
			}
			compareWithClient(s.Sub(t), version, job, more,
				"flink", version.RunApplication(), "-t", "kubernetes-application", "-c", job.EntryClass, job.JarURI, "--in", "a;b")
		})
	})
}

func compareWithClient(
	s *harness.Scenario, version harness.Flink, job *v1beta1.JobSpec, more map[string]string, command ...string,
) {
	t := s.T
	settings := maps.Clone(comparedSettings)
	maps.Copy(settings, more)
	var spec v1beta1.FlinkDeploymentSpec
	text := fmt.Appendf(nil, "{flinkVersion: %s, podTemplate: %s, flinkConfiguration: %s, job: %s}",
		version.Version(), comparedTemplate, mustJSON(t, settings), mustJSON(t, job))
	require.NoError(t, yaml.Unmarshal(text, &spec))
	cluster := flink.NewCluster(s.Namespace, "oracle", &spec, flink.Defaults{})
	require.Empty(t, render.Faults(cluster))
	ours := render.Cluster(cluster, render.Deploy{ID: "first", Generation: 1})
	dryRun := func(object, stored client.Object) {
		answer := s.Apply(mustJSON(t, object), "--server-side", "--dry-run=server", "--output=json")
		require.NoError(t, yaml.Unmarshal([]byte(answer), stored))
	}
	var ourDeployment, theirDeployment appsv1.Deployment
	dryRun(ours.JobManager, &ourDeployment)
	ourServices := make([]corev1.Service, len(ours.Services))
	for i, service := range ours.Services {
		dryRun(service, &ourServices[i])
	}

	settings["kubernetes.cluster-id"] = "oracle"
	s.FlinkClient(version, settings, comparedTemplate, command...)
	s.Get("oracle", &theirDeployment)
	explainDeployments(t, &theirDeployment, &ourDeployment)
	assertSameYAML(t,
		comparedPart(&theirDeployment, theirDeployment.Spec), comparedPart(&ourDeployment, ourDeployment.Spec))

	var services corev1.ServiceList
	s.List(&services, "")
	assert.Len(t, services.Items, len(ourServices))
	for _, our := range ourServices {
		var their corev1.Service
		s.Get(our.Name, &their)
		if their.Spec.ClusterIP != corev1.ClusterIPNone && our.Spec.ClusterIP != corev1.ClusterIPNone {
			their.Spec.ClusterIP = our.Spec.ClusterIP // Allotted.
			their.Spec.ClusterIPs = our.Spec.ClusterIPs
		}
		assertSameYAML(t, comparedPart(&their, their.Spec), comparedPart(&our, our.Spec))
	}

	var configMaps corev1.ConfigMapList
	s.List(&configMaps, "app=oracle")
	require.Len(t, configMaps.Items, len(ours.ConfigMaps))
	for i, their := range configMaps.Items {
		assertSameYAML(t, comparedPart(&their, nil), comparedPart(ours.ConfigMaps[i], nil))
		assert.ElementsMatch(t, slices.Collect(maps.Keys(their.Data)), slices.Collect(maps.Keys(ours.ConfigMaps[i].Data)))
	}
	compareConfiguration(t, configMaps.Items[0].Data[flink.ConfigFile], ours.ConfigMaps[0].Data[flink.ConfigFile])
}

// explainDeployments takes out the differences that are meant.
func explainDeployments(t *testing.T, theirs, ours *appsv1.Deployment) {
	delete(theirs.Annotations, "deployment.kubernetes.io/revision") // Kubernetes' own.
	for _, annotations := range []map[string]string{ours.Annotations, ours.Spec.Template.Annotations} {
		delete(annotations, render.AnnotationDeployID)
		delete(annotations, v1beta1.AnnotationGeneration)
	}
	theirs.Spec.Template.Name = ""
	theirs.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	for _, pod := range []*corev1.PodSpec{&theirs.Spec.Template.Spec, &ours.Spec.Template.Spec} {
		require.Len(t, pod.Containers, 2)
		main := &pod.Containers[1]
		main.StartupProbe = nil
		main.TerminationMessagePolicy = ""
		slices.SortFunc(main.Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		slices.SortFunc(main.VolumeMounts, func(a, b corev1.VolumeMount) int { return strings.Compare(a.Name, b.Name) })
		slices.SortFunc(pod.Volumes, func(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) })
		for _, volume := range pod.Volumes {
			if volume.Name == "flink-config-volume" {
				volume.ConfigMap.Items = nil
			}
		}
	}
}

func compareConfiguration(t *testing.T, theirFile, ourFile string) {
	read := func(file string) map[string]string {
		var tree map[string]any
		require.NoError(t, goyaml.Unmarshal([]byte(file), &tree))
		values := map[string]string{}
		var add func(prefix string, tree map[string]any)
		add = func(prefix string, tree map[string]any) {
			for name, value := range tree {
				switch value := value.(type) {
				case map[string]any:
					add(prefix+name+".", value)
				case []any:
					values[prefix+name] = mustJSON(t, value)
				default:
					values[prefix+name] = fmt.Sprint(value)
				}
			}
		}
		add("", tree)
		return values
	}
	theirs := read(theirFile)
	ours := read(ourFile)
	for _, values := range []map[string]string{theirs, ours} {
		for key, value := range values {
			// Lists and maps count by what they hold.
			if list, err := flink.ParseMaps(value); err == nil && key != "pipeline.jars" {
				values[key] = mustJSON(t, list)
			} else if list, err := flink.ParseList(value); err == nil {
				values[key] = mustJSON(t, list)
			}
		}
	}
	// What only the client has: the path of its template, and Flink's defaults written out.
	for _, key := range []string{
		"kubernetes.pod-template-file.default", "execution.attached", "execution.shutdown-on-attached-exit",
		"execution.state-recovery.claim-mode", flink.KeyIgnoreUnclaimed, flink.KeyClasspaths,
	} {
		delete(theirs, key)
	}
	// What only Sluice has: its own defaults.
	for _, key := range []string{
		"rest.bind-port",
		"env.java.default-opts.all", "web.cancel.enable", "kubernetes.rest-service.exposed.type",
		flink.KeyCheckpointRetention,
		"kubernetes.decorator.kerberos-mount.enabled", flink.KeyJobName, flink.KeyParallelism,
		"execution.shutdown-on-application-finish", "execution.submit-failed-job-on-application-error",
		"job-result-store.storage-path", "job-result-store.delete-on-commit",
	} {
		if _, found := theirs[key]; !found {
			delete(ours, key)
		}
	}
	assert.Equal(t, theirs, ours)
}

// comparedPart leaves out the metadata that the API server and owner references add.
func comparedPart(object client.Object, spec any) map[string]any {
	return map[string]any{
		"name": object.GetName(), "labels": object.GetLabels(), "annotations": object.GetAnnotations(), "spec": spec,
	}
}

func assertSameYAML(t *testing.T, theirs, ours any) {
	t.Helper()
	want, err := yaml.Marshal(theirs)
	require.NoError(t, err)
	got, err := yaml.Marshal(ours)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got))
}

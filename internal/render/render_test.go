package render_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

const (
	standalone = "mode: standalone"
	job        = "job: {jarURI: 'local:///opt/jobs/a.jar'}"
	withHA     = "flinkConfiguration: {high-availability.type: kubernetes, high-availability.storageDir: 's3://b/ha/'}"
)

var deploy = render.Deploy{ID: "d1", Generation: 7, JobID: "00000000000000000000000000000001"}

// view reads the lines of a spec, which is for Flink 1.20 unless it says otherwise.
func view(t testing.TB, lines ...string) *flink.Cluster {
	t.Helper()
	spec := v1beta1.FlinkDeploymentSpec{FlinkVersion: "v1_20"}
	require.NoError(t, yaml.UnmarshalStrict([]byte(strings.Join(lines, "\n")), &spec))
	return flink.NewCluster("etl", "orders", &spec, flink.Defaults{})
}

// rendered renders a spec that has no faults.
func rendered(t *testing.T, lines ...string) render.Objects {
	t.Helper()
	cluster := view(t, lines...)
	require.Empty(t, render.Faults(cluster))
	return render.Cluster(cluster, deploy)
}

func flinkContainer(deployment *appsv1.Deployment) corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	return containers[len(containers)-1]
}

func mountsOf(deployment *appsv1.Deployment) map[string]string {
	mounts := map[string]string{}
	for _, mount := range flinkContainer(deployment).VolumeMounts {
		mounts[mount.MountPath] = mount.Name
	}
	return mounts
}

func metasOf(objects render.Objects) map[string]metav1.ObjectMeta {
	metas := map[string]metav1.ObjectMeta{}
	add := func(kind metav1.TypeMeta, meta metav1.ObjectMeta) { metas[kind.Kind+"/"+meta.Name] = meta }
	add(objects.JobManager.TypeMeta, objects.JobManager.ObjectMeta)
	if objects.TaskManager != nil {
		add(objects.TaskManager.TypeMeta, objects.TaskManager.ObjectMeta)
	}
	for _, service := range objects.Services {
		add(service.TypeMeta, service.ObjectMeta)
	}
	for _, configMap := range objects.ConfigMaps {
		add(configMap.TypeMeta, configMap.ObjectMeta)
	}
	if objects.Ingress != nil {
		add(objects.Ingress.TypeMeta, objects.Ingress.ObjectMeta)
	}
	return metas
}

func TestObjectsOfEachKindOfCluster(t *testing.T) {
	const (
		template = "ConfigMap/pod-template-orders"
		internal = "Service/orders"
		workers  = "Deployment/orders-taskmanager"
	)
	for name, test := range map[string]struct {
		spec, more, args []string
	}{
		"native session": {
			nil, []string{template, internal}, []string{"bash", "-c", "kubernetes-jobmanager.sh kubernetes-session "},
		},
		"native application with HA": {
			[]string{job, withHA},
			[]string{template},
			[]string{"bash", "-c", "kubernetes-jobmanager.sh kubernetes-application "},
		},
		"standalone session": {[]string{standalone}, []string{workers, internal}, []string{"jobmanager"}},
		"standalone session with HA": {
			[]string{standalone, withHA}, []string{workers, internal}, []string{"jobmanager", "$(_POD_IP_ADDRESS)"},
		},
		"standalone application with HA": {
			[]string{standalone, job, withHA}, []string{workers, internal},
			[]string{"standalone-job", "--jars", "local:///opt/jobs/a.jar", "-D", "jobmanager.rpc.address=$(_POD_IP_ADDRESS)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects := rendered(t, append(test.spec, "ingress: {template: '/{{name}}', labels: {app: mine, type: mine}}")...)
			var names []string
			for id, meta := range metasOf(objects) {
				names = append(names, id)
				assert.Equal(t, "etl", meta.Namespace, id)
				assert.Equal(t, "orders", meta.Labels["app"], id)
				assert.Equal(t, "flink-"+strings.Fields(name)[0]+"-kubernetes", meta.Labels["type"], id)
				assert.Empty(t, meta.OwnerReferences, id)
			}
			always := []string{"Deployment/orders", "Service/orders-rest", "ConfigMap/flink-config-orders", "Ingress/orders"}
			assert.ElementsMatch(t, append(always, test.more...), names)
			assert.Equal(t, test.args, flinkContainer(objects.JobManager).Args)
			assert.Equal(t, appsv1.RecreateDeploymentStrategyType, objects.JobManager.Spec.Strategy.Type)
			marks := map[string]string{render.AnnotationDeployID: "d1", v1beta1.AnnotationGeneration: "7"}
			assert.Equal(t, marks, objects.JobManager.Annotations)
			assert.Equal(t, marks, objects.JobManager.Spec.Template.Annotations)
		})
	}
}

func TestReplicas(t *testing.T) {
	const three = "jobManager: {replicas: 3}"
	assert.EqualValues(t, 3, *rendered(t, three, withHA).JobManager.Spec.Replicas)
	assert.EqualValues(t, 1, *rendered(t, three).JobManager.Spec.Replicas, "without HA each would run the job")

	objects := rendered(t, standalone, "job: {parallelism: 5}", "flinkConfiguration: {taskmanager.numberOfTaskSlots: 2}")
	assert.EqualValues(t, 3, *objects.TaskManager.Spec.Replicas)
	assert.Equal(t, "d1", objects.TaskManager.Spec.Template.Annotations[render.AnnotationDeployID])
}

func TestServicesAndIngress(t *testing.T) {
	spec := []string{
		"ingress: {template: 'flink.example.com/{{namespace}}/{{name}}(/|$)(.*)', " +
			"className: nginx, tls: [{secretName: tls}]}",
		"flinkConfiguration: {rest.port: 80, rest.bind-port: 9090, kubernetes.rest-service.exposed.type: loadbalancer,",
		"  kubernetes.rest-service.annotations: 'a:b', kubernetes.internal-service.labels: 'c:d'}",
	}
	objects := rendered(t, spec...)
	rest := objects.Services[0]
	internal := objects.Services[1]
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, rest.Spec.Type)
	assert.EqualValues(t, 80, rest.Spec.Ports[0].Port)
	assert.Equal(t, 9090, rest.Spec.Ports[0].TargetPort.IntValue())
	assert.Equal(t, objects.JobManager.Spec.Selector.MatchLabels, rest.Spec.Selector)
	assert.Equal(t, map[string]string{"a": "b"}, rest.Annotations)
	assert.Equal(t, "d", internal.Labels["c"])
	assert.Equal(t, corev1.ClusterIPNone, internal.Spec.ClusterIP)
	assert.EqualValues(t, 9090, render.RESTPort(view(t, spec...)))
	assert.EqualValues(t, 8081, render.RESTPort(view(t)))

	rule := objects.Ingress.Spec.Rules[0]
	assert.Equal(t, "flink.example.com", rule.Host)
	assert.Equal(t, "/etl/orders(/|$)(.*)", rule.HTTP.Paths[0].Path)
	assert.EqualValues(t, 80, rule.HTTP.Paths[0].Backend.Service.Port.Number)
	assert.Equal(t, "nginx", *objects.Ingress.Spec.IngressClassName)
	assert.Equal(t, "tls", objects.Ingress.Spec.TLS[0].SecretName)

	headless := rendered(t,
		"flinkConfiguration: {kubernetes.rest-service.exposed.type: Headless_ClusterIP}").Services[0].Spec
	assert.Equal(t, corev1.ServiceTypeClusterIP, headless.Type)
	assert.Equal(t, corev1.ClusterIPNone, headless.ClusterIP)
}

func TestRenderingIsRepeatableAndLeavesTheViewAlone(t *testing.T) {
	cluster := view(t, standalone, job, busyPod, busyConfig)
	first := render.Cluster(cluster, deploy)
	for range 20 {
		require.Equal(t, first, render.Cluster(cluster, deploy))
	}
	assert.Equal(t, view(t, standalone, job, busyPod, busyConfig), cluster)
}

func BenchmarkFaults(b *testing.B) {
	cluster := view(b, job, busyPod, busyConfig)
	for b.Loop() {
		render.Faults(cluster)
	}
}

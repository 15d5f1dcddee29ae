package render

import (
	"encoding/json"
	"math"
	"path"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

const podIPVariable = "_POD_IP_ADDRESS"

var (
	templateDir  = path.Dir(flink.TaskManagerTemplate)
	templateFile = path.Base(flink.TaskManagerTemplate)
)

func (r *renderer) jobManager() *appsv1.Deployment {
	p := r.newPod(&r.JobManager)
	r.configure(p)
	p.ownAnnotations[v1beta1.AnnotationGeneration] = strconv.FormatInt(r.deploy.Generation, 10)
	p.main.Env = append(p.main.Env, corev1.EnvVar{Name: podIPVariable, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "status.podIP"},
	}})
	p.addPort("rest", r.ports.rest)
	p.addPort("jobmanager-rpc", r.ports.rpc)
	p.addPort("blobserver", r.ports.blob)
	r.addArtifactsDir(p)
	if r.native {
		command := r.nativeLauncher() + " " + r.target() + " " + r.entryPointArgs()
		p.main.Args = []string{"bash", "-c", command}
		source := configMapVolume(flink.PodTemplateConfigMapName(r.Name))
		source.ConfigMap.Items = []corev1.KeyToPath{{Key: templateFile, Path: templateFile}}
		r.mount(p, flink.PodTemplateVolume, templateDir, source)
	} else {
		p.main.Args = r.withStandaloneLauncher(r.standaloneArgs())
		if r.Job != nil {
			r.addUserLib(p)
		}
	}
	if p.main.StartupProbe == nil {
		p.main.StartupProbe = r.startupProbe()
	}

	replicas := 1
	if r.Config.HighAvailability() {
		replicas = max(1, r.Config.Int(flink.KeyJobManagerReplicas, 1))
	}
	return r.deployment(r.Name, p, replicas)
}

// entryPointArgs returns the arguments of a native JobManager. They are shell text, as they are for Flink's client.
func (r *renderer) entryPointArgs() string {
	return r.Config.Text(flink.JobManager.KubernetesKey("entrypoint.args"))
}

// startupProbe returns a probe that never fails the pod. It only makes the pod's status show whether Flink has started.
func (r *renderer) startupProbe() *corev1.Probe {
	// On the host's network, a native JobManager picks a port that is not known in advance.
	if !r.Operator.StartupProbe || r.native && r.hostNetwork() {
		return nil
	}
	probe := &corev1.Probe{PeriodSeconds: 1, FailureThreshold: math.MaxInt32}
	port := intstr.FromInt32(r.ports.rest)
	if r.RESTOverTLS() {
		probe.TCPSocket = &corev1.TCPSocketAction{Port: port} // Flink may ask for a client certificate.
	} else {
		probe.HTTPGet = &corev1.HTTPGetAction{Path: "/config", Port: port}
	}
	return probe
}

// addArtifactsDir mounts a folder to which Flink can download jars, unless that would hide the job's own jar.
func (r *renderer) addArtifactsDir(p *pod) {
	if r.Version.Before(flink.V1_19) || !r.native && r.Job == nil {
		return
	}
	dir := r.ArtifactsDir()
	hidesJar := r.Job != nil && r.Job.Jar().InImage() && flink.IsWithinDir(r.Job.Jar().File(), dir)
	if hidesJar || p.mounts(dir) {
		return
	}
	r.mount(p, flink.ArtifactsVolume, dir, emptyDir())
}

func (r *renderer) taskManager() *appsv1.Deployment {
	p := r.newPod(&r.TaskManager)
	r.configure(p)
	p.main.Args = []string{"taskmanager"}
	p.addPort("taskmanager-rpc", r.ports.taskManager)
	return r.deployment(flink.TaskManagerName(r.Name), p, max(0, r.TaskManagers()))
}

// taskManagerTemplate returns the pod template from which a native JobManager creates TaskManagers. The JobManager
// applies the configuration to it.
func (r *renderer) taskManagerTemplate() *corev1.ConfigMap {
	// Configure a pod that is thrown away, to record the faults that the JobManager would run into.
	r.configure(r.newPod(&r.TaskManager))

	template := r.template(r.newPod(&r.TaskManager))
	template.Name = flink.TaskManagerName(r.Name)
	// Write JSON, which is valid YAML and has no value that a parser could misread.
	content, _ := json.MarshalIndent(struct {
		metav1.TypeMeta
		corev1.PodTemplateSpec
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, template}, "", "  ")
	return r.newConfigMap(flink.PodTemplateConfigMapName(r.Name), r.TaskManager.TemplateField(), map[string]string{
		templateFile: string(content) + "\n",
	})
}

func (r *renderer) deployment(name string, p *pod, replicas int) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: r.meta(name, p.ownLabels, p.ownAnnotations),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(replicas)),
			Selector: &metav1.LabelSelector{MatchLabels: r.selector(p.role.Name)},
			// A rolling update would run the old cluster beside the new one.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Template: r.template(p),
		},
	}
}

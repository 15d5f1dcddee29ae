package render

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

// pod is a role's pod while it is built.
type pod struct {
	role *flink.Role
	// spec lacks the Flink container, which is main.
	spec corev1.PodSpec
	main corev1.Container
	// ownLabels and ownAnnotations go on the Deployment and on the pod, where they override the template's.
	ownLabels, ownAnnotations map[string]string
}

// newPod starts from the pod template, and adds what has no key in Flink's configuration.
func (r *renderer) newPod(role *flink.Role) *pod {
	p := &pod{
		role: role, spec: *role.Pod.Spec.DeepCopy(), main: *role.Main().DeepCopy(),
		ownLabels: r.selector(role.Name), ownAnnotations: map[string]string{AnnotationDeployID: r.deploy.ID},
	}
	p.spec.Containers = slices.DeleteFunc(p.spec.Containers, isMain)
	p.spec.ServiceAccountName = role.ServiceAccount
	p.spec.DeprecatedServiceAccount = ""
	p.spec.RestartPolicy = "" // A Deployment allows only the default, and Flink sets its own.
	p.main.Name = flink.MainContainer
	p.main.Image = role.Image
	p.main.TerminationMessagePolicy = cmp.Or(p.main.TerminationMessagePolicy,
		corev1.TerminationMessageFallbackToLogsOnError)
	_, stock := flink.ParseStockImage(role.Image)
	if dir := r.ConfDir(); dir != flink.DefaultConfDir {
		p.setVariable("FLINK_CONF_DIR", dir)
	} else if stock && len(p.main.EnvFrom) > 0 {
		// In first place, this variable overrides envFrom, which admission cannot read, but not the template's own
		// variables. Only a stock image gets it, because another image may set a different folder with ENV.
		p.main.Env = slices.Insert(p.main.Env, 0, corev1.EnvVar{Name: "FLINK_CONF_DIR", Value: dir})
	}
	if r.needsUTF8() && !slices.ContainsFunc(p.main.Env, func(v corev1.EnvVar) bool { return v.Name == "LANG" }) {
		p.setVariable("LANG", "C.UTF-8") // An image's own LC_ALL, as the official one has, still wins.
	}
	addOtherResources(&p.main.Resources, role)
	for _, template := range role.Templates {
		r.validLabels(template.Field+".metadata.labels", template.Pod.Labels)
		r.validAnnotations(template.Field+".metadata.annotations", template.Pod.Annotations)
	}
	return p
}

// needsUTF8 reports whether there is text beyond ASCII. Java decodes its command line, its variables and
// flink-conf.yaml by the locale, and an image may have none.
func (r *renderer) needsUTF8() bool {
	if r.Job != nil && r.Job.IsSQL() {
		return true // Its script may read a Secret that has such text.
	}
	texts := []string{r.deploy.RestorePath}
	for key, setting := range r.Config {
		texts = append(texts, key, setting.Value)
	}
	if r.Job != nil {
		texts = append(append(texts, r.Job.Spec.JarURI, r.Job.Spec.EntryClass), r.Job.Spec.Args...)
	}
	return slices.ContainsFunc(texts, func(text string) bool { return utf8.RuneCountInString(text) != len(text) })
}

// template finishes a pod. It removes repeated list entries, which server-side apply refuses although a create accepts
// them.
func (r *renderer) template(p *pod) corev1.PodTemplateSpec {
	spec := p.spec
	spec.Containers = append(spec.Containers, p.main)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			container := &containers[i]
			container.Env = r.distinctVariables(p.role, container.Env)
			container.Ports = lastOfEach(container.Ports, func(port corev1.ContainerPort) corev1.ContainerPort {
				return corev1.ContainerPort{ContainerPort: port.ContainerPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
			})
		}
	}
	spec.ImagePullSecrets = lastOfEach(spec.ImagePullSecrets, func(secret corev1.LocalObjectReference) string {
		return secret.Name
	})
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(p.role.Pod.Labels, p.ownLabels), Annotations: merged(p.role.Pod.Annotations, p.ownAnnotations),
		},
		Spec: spec,
	}
}

// distinctVariables keeps the last variable of each name, as the kubelet does. It puts that in the place of the first,
// so that the variables in between can still refer to it.
func (r *renderer) distinctVariables(role *flink.Role, variables []corev1.EnvVar) []corev1.EnvVar {
	seen := map[string]bool{}
	for _, variable := range variables {
		if seen[variable.Name] && strings.Contains(strings.ReplaceAll(variable.Value, "$$", ""), "$(") {
			r.addFault(role.TemplateField(),
				"variable "+variable.Name+" is set a second time, from other variables", "Set it once.")
		}
		seen[variable.Name] = true
	}
	return lastOfEach(variables, func(variable corev1.EnvVar) string { return variable.Name })
}

func lastOfEach[T any, K comparable](list []T, keyOf func(T) K) []T {
	var distinct []T
	places := map[K]int{}
	for _, element := range list {
		if place, found := places[keyOf(element)]; found {
			distinct[place] = element
		} else {
			places[keyOf(element)] = len(distinct)
			distinct = append(distinct, element)
		}
	}
	return distinct
}

func (p *pod) setVariable(name, value string) {
	p.main.Env = append(p.main.Env, corev1.EnvVar{Name: name, Value: escapeVariables(value)})
}

// addPort declares a port, unless the template does. It declares none on the host's network, where that would reserve
// the port on the node.
func (p *pod) addPort(name string, number int32) {
	declared := slices.ContainsFunc(p.main.Ports, func(port corev1.ContainerPort) bool {
		return port.Name == name || port.ContainerPort == number
	})
	if !declared && !p.spec.HostNetwork {
		p.main.Ports = append(p.main.Ports, corev1.ContainerPort{
			Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP,
		})
	}
}

func (p *pod) mounts(dir string) bool {
	dir = path.Clean(dir)
	return slices.ContainsFunc(p.main.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return path.Clean(mount.MountPath) == dir
	})
}

// mount adds a volume to the Flink container.
func (r *renderer) mount(p *pod, name, dir string, source corev1.VolumeSource) {
	switch {
	case slices.ContainsFunc(p.spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == name }):
		r.addFault(p.role.TemplateField(), "Flink needs the volume name "+name+" for itself", "Rename the template's volume.")
	case p.mounts(dir):
		r.addFault(p.role.TemplateField(), "another volume is mounted where Flink mounts "+name,
			"Mount it elsewhere, or mount single files below that folder with subPath.")
	default:
		p.spec.Volumes = append(p.spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		p.main.VolumeMounts = append(p.main.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
	}
}

func emptyDir() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func configMapVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}
}

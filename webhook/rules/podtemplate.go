package rules

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	templateUndecodable  = define("pod-template-undecodable", Error, "A pod template does not decode as a Pod.")
	templateUnknownField = define("pod-template-unknown-field", Warning, "A pod template has a field that a Pod does not have.")
	mainContainerName    = define("main-container-misspelt", Error, "A container's name is a near miss of `flink-main-container`.")
	containerIncomplete  = define("container-incomplete", Error, "A sidecar or init container has no name or no image.")
	mountWithoutVolume   = define("mount-without-volume", Error, "A container mounts a volume that its pod does not have.")
	templateMergeClash   = define("pod-template-clash", Error, "A merged pod has two containers or volumes of one name, or a volume with two sources.")
)

// The volumes that come with the cluster, which a template may mount too.
var builtInVolumes = []string{
	flink.ConfigVolume, flink.PodTemplateVolume, flink.HadoopConfigVolume, "kerberos-keytab-volume",
	"kerberos-krb5conf-volume", "user-lib-dir", flink.ArtifactsVolume,
}

const mergeAdvice = "Lists of the base and the role template merge by position: list their entries in the same order, or set " +
	flink.KeyMergeByName + ": true."

func checkTemplates(r *review) {
	for _, role := range r.cluster.Roles() {
		for _, template := range role.Templates {
			checkTemplateDecodes(r, template)
		}
		checkContainers(r, role)
		checkMounts(r, role)
		checkClashes(r, role)
	}
}

func checkTemplateDecodes(r *review, template *flink.Template) {
	if fault := template.Fault; fault != nil {
		field, message := template.Field, "the pod template is not a Pod, which needs "+fault.Want+"."
		if fault.Field != "" {
			field, message = field+"."+fault.Field, "in the pod template, "+fault.Cause()+"."
		}
		r.report(templateUndecodable, field, message, "Write it as in a Pod; `kubectl explain pod` shows the types.")
	}
	for _, path := range template.Unknown {
		r.report(templateUnknownField, template.Field+"."+path, "a Pod has no field "+quote(path)+", so it has no effect.",
			"Correct its spelling or its indentation.")
	}
}

func checkContainers(r *review, role *flink.Role) {
	pod, hasMain := role.Pod.Spec, role.Main().Name != ""
	for i, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		report := func(rule Rule, field, message, fix string) {
			r.reportLazily(rule, message, func() (string, string) { return containerField(role, container.Name) + field, fix })
		}
		sidecar := i < len(pod.Containers)
		switch {
		case sidecar && container.Name == flink.MainContainer:
		case sidecar && !hasMain && meansMain(container):
			report(mainContainerName, ".name",
				fmt.Sprintf("the container %s would run as a sidecar, and Flink would get none of its settings.", quote(container.Name)),
				"Name it "+flink.MainContainer+".")
		case container.Name == "":
			report(containerIncomplete, ".name", "a container has no name.", "Name it; Flink's own is "+flink.MainContainer+".")
		case container.Image == "":
			report(containerIncomplete, ".image", "the container "+quote(container.Name)+" has no image.",
				"Give it one, or name it "+flink.MainContainer+" if it is meant to be Flink's.")
		}
	}
}

// meansMain asks more of a container with an image, which could be a real sidecar, such as flink-log-container.
func meansMain(container corev1.Container) bool {
	name := strings.ToLower(container.Name)
	if container.Image == "" {
		return near(name, flink.MainContainer) || strings.Contains(name, "flink") || strings.Contains(name, "main")
	}
	return distance(name, flink.MainContainer) <= 2 || slices.Contains([]string{"flink-main", "flink-container", "main-container"}, name)
}

// givenVolumes returns the volumes that a pod has without its template. None outlives the pod.
func givenVolumes(cluster *flink.Cluster) []string {
	volumes := slices.Clone(builtInVolumes)
	for secret := range cluster.Config.Map(flink.KeySecrets) {
		volumes = append(volumes, flink.SecretVolume(secret))
	}
	return volumes
}

func checkMounts(r *review, role *flink.Role) {
	volumes := givenVolumes(r.cluster)
	for _, volume := range role.Pod.Spec.Volumes {
		volumes = append(volumes, volume.Name)
	}
	slices.Sort(volumes)
	fix := "Add the volume to the pod template of each role that mounts it."
	if len(role.Templates) > 1 {
		fix += " " + mergeAdvice
	}
	for _, container := range slices.Concat(role.Pod.Spec.Containers, role.Pod.Spec.InitContainers) {
		for _, mount := range container.VolumeMounts {
			if _, found := slices.BinarySearch(volumes, mount.Name); found {
				continue
			}
			message := fmt.Sprintf("the %s's container %s mounts the volume %s, which its pod does not have.",
				role.Name.Title(), quote(container.Name), quote(mount.Name))
			r.reportLazily(mountWithoutVolume, message, func() (string, string) {
				return mountField(role, container.Name, mount.Name), didYouMean(mount.Name, volumes) + fix
			})
		}
	}
}

func checkClashes(r *review, role *flink.Role) {
	if len(role.Templates) == 0 {
		return
	}
	field, fix := role.Templates[len(role.Templates)-1].Field+".spec.", "Keep one."
	if len(role.Templates) > 1 {
		fix = mergeAdvice
	}
	seen := map[string]bool{}
	checkUnique := func(what, name string) {
		if name != "" && seen[what+name] {
			r.report(templateMergeClash, field+what, fmt.Sprintf("the %s's pod has two %s named %s.", role.Name.Title(), what, quote(name)), fix)
		}
		seen[what+name] = true
	}
	for _, container := range slices.Concat(role.Pod.Spec.Containers, role.Pod.Spec.InitContainers) {
		checkUnique("containers", container.Name)
	}
	for _, volume := range role.Pod.Spec.Volumes {
		checkUnique("volumes", volume.Name)
		if sources := sourcesOf(&volume); len(sources) > 1 {
			r.report(templateMergeClash, field+"volumes",
				fmt.Sprintf("the %s's volume %s is both %s.", role.Name.Title(), quote(volume.Name), strings.Join(sources, " and ")), fix)
		}
	}
}

// sourcesOf returns the kinds of a volume as a manifest spells them. A valid volume has at most one.
func sourcesOf(volume *corev1.Volume) (kinds []string) {
	source := reflect.ValueOf(&volume.VolumeSource).Elem()
	for i := range source.NumField() {
		if !source.Field(i).IsNil() {
			kind, _, _ := strings.Cut(source.Type().Field(i).Tag.Get("json"), ",")
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// writtenContainers yields each template's container of that name with its path, the role's own template first.
func writtenContainers(role *flink.Role, name string) iter.Seq2[string, corev1.Container] {
	return func(yield func(string, corev1.Container) bool) {
		for _, template := range slices.Backward(role.Templates) {
			pod := template.Pod.Spec
			for i, container := range slices.Concat(pod.Containers, pod.InitContainers) {
				field := fmt.Sprintf("%s.spec.containers[%d]", template.Field, i)
				if i >= len(pod.Containers) {
					field = fmt.Sprintf("%s.spec.initContainers[%d]", template.Field, i-len(pod.Containers))
				}
				if container.Name == name && !yield(field, container) {
					return
				}
			}
		}
	}
}

func containerField(role *flink.Role, name string) string {
	for field := range writtenContainers(role, name) {
		return field
	}
	return "spec.podTemplate"
}

func mountField(role *flink.Role, containerName, volume string) string {
	for field, container := range writtenContainers(role, containerName) {
		if i := slices.IndexFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume }); i >= 0 {
			return fmt.Sprintf("%s.volumeMounts[%d].name", field, i)
		}
	}
	return containerField(role, containerName) + ".volumeMounts"
}

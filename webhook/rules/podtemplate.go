package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
)

var (
	templateUndecodable  = define("pod-template-undecodable", Error, "A pod template does not decode as a Pod.")
	templateUnknownField = define("pod-template-unknown-field", Warning,
		"A pod template has a field that a Pod does not have.")
	mainContainerName = define("main-container-misspelt", Error,
		"A container's name is a near miss of `flink-main-container`.")
	containerIncomplete = define("container-incomplete", Error, "A sidecar or init container has no name or no image.")
	mountWithoutVolume  = define("mount-without-volume", Error, "A container mounts a volume that its pod does not have.")
	templateMergeClash  = define("pod-template-clash", Error,
		"A merged pod has two containers or volumes of one name, or a volume with two sources.")
)

// builtInVolumes come with the cluster, and a template may mount them too.
var builtInVolumes = []string{
	flink.ConfigVolume, flink.PodTemplateVolume, flink.HadoopConfigVolume, "kerberos-keytab-volume",
	"kerberos-krb5conf-volume", flink.UserLibVolume, flink.ArtifactsVolume,
}

const mergeAdvice = "Lists of the base and the role template merge by position: " +
	"list their entries in the same order, or set " + flink.KeyMergeByName + ": true."

func checkTemplates(v *validation) {
	for _, role := range v.cluster.Roles() {
		for _, template := range role.Templates {
			checkTemplateDecodes(v, template)
		}
		checkContainers(v, role)
		checkMounts(v, role)
		checkClashes(v, role)
	}
}

func checkTemplateDecodes(v *validation, template *flink.Template) {
	if fault := template.Fault; fault != nil {
		field := template.Field
		message := "the pod template is not a Pod, which needs " + fault.Want + "."
		if fault.Field != "" {
			field += "." + fault.Field
			message = "in the pod template, " + fault.Cause() + "."
		}
		v.report(templateUndecodable, field, message, "Write it as in a Pod; `kubectl explain pod` shows the types.")
	}
	for _, path := range template.Unknown {
		v.report(templateUnknownField, template.Field+"."+path,
			"a Pod has no field "+quote(path)+", so it has no effect.",
			"Correct its spelling or its indentation.")
	}
}

// allContainers returns the containers of a pod, and then its init containers.
func allContainers(pod *corev1.PodSpec) []corev1.Container {
	return slices.Concat(pod.Containers, pod.InitContainers)
}

func checkContainers(v *validation, role *flink.Role) {
	pod := &role.Pod.Spec
	hasMain := role.Main().Name != ""
	var meant []corev1.Container
	if !hasMain {
		meant = slices.DeleteFunc(slices.Clone(pod.Containers), func(c corev1.Container) bool { return !isMeantAsMain(c) })
	}
	for i, container := range allContainers(pod) {
		report := func(rule Rule, field, message, fix string) {
			v.reportLazily(rule, message, func() (string, string) { return containerField(role, container.Name) + field, fix })
		}
		isRegular := i < len(pod.Containers)
		switch {
		case isRegular && container.Name == flink.MainContainer:
		case isRegular && !hasMain && len(meant) > 1 && isMeantAsMain(container):
			report(mainContainerName, ".name",
				"several containers are named like Flink's own, and a pod has only one, "+flink.MainContainer+".",
				"Move each role's container to spec.jobManager.podTemplate or spec.taskManager.podTemplate, and name it "+
					flink.MainContainer+" there.")
		case isRegular && !hasMain && isMeantAsMain(container):
			report(mainContainerName, ".name",
				fmt.Sprintf("the container %s would run as a sidecar, and Flink would get none of its settings.",
					quote(container.Name)),
				"Name it "+flink.MainContainer+".")
		case container.Name == "":
			report(containerIncomplete, ".name", "a container has no name.", "Name it; Flink's own is "+flink.MainContainer+".")
		case container.Image == "" && (hasMain || !isRegular):
			report(containerIncomplete, ".image", "the container "+quote(container.Name)+" has no image.", "Give it one.")
		case container.Image == "":
			report(containerIncomplete, ".image", "the container "+quote(container.Name)+" has no image.",
				"Give it one, or name it "+flink.MainContainer+" if it is meant to be Flink's.")
		}
	}
}

// isMeantAsMain reports whether a container is probably Flink's own under a wrong name. One with an image needs a more
// similar name, because it could be a real sidecar, such as flink-log-container.
func isMeantAsMain(container corev1.Container) bool {
	name := strings.ToLower(container.Name)
	if container.Image == "" {
		return isTypo(name, flink.MainContainer) || strings.Contains(name, "flink") || strings.Contains(name, "main")
	}
	return text.Distance(name, flink.MainContainer) <= 2 ||
		slices.Contains([]string{"flink-main", "flink-container", "main-container"}, name)
}

// volumesAddedByFlink returns the volumes that a pod has without its template. None of them outlives the pod.
func volumesAddedByFlink(cluster *flink.Cluster) []string {
	volumes := slices.Clone(builtInVolumes)
	for secret := range cluster.Config.Map(flink.KeySecrets) {
		volumes = append(volumes, flink.SecretVolume(secret))
	}
	return volumes
}

func checkMounts(v *validation, role *flink.Role) {
	volumes := volumesAddedByFlink(v.cluster)
	for _, volume := range role.Pod.Spec.Volumes {
		volumes = append(volumes, volume.Name)
	}
	slices.Sort(volumes)
	fix := "Add the volume to the pod template of each role that mounts it, such as the " + role.Name.Title() + "."
	if len(role.Templates) > 1 {
		fix += " " + mergeAdvice
	}
	for _, container := range allContainers(&role.Pod.Spec) {
		for _, mount := range container.VolumeMounts {
			if _, found := slices.BinarySearch(volumes, mount.Name); found {
				continue
			}
			message := fmt.Sprintf("the container %s mounts the volume %s, which its pod does not have.",
				quote(container.Name), quote(mount.Name))
			v.reportLazily(mountWithoutVolume, message, func() (string, string) {
				return mountField(role, container.Name, mount.Name), didYouMean(mount.Name, volumes) + fix
			})
		}
	}
}

func checkClashes(v *validation, role *flink.Role) {
	field := role.TemplateField() + ".spec."
	fix := "Keep one."
	if len(role.Templates) > 1 {
		fix = mergeAdvice
	}
	seen := map[string]bool{}
	checkUnique := func(what, name string) {
		if name != "" && seen[what+name] {
			v.reportOnce(templateMergeClash, field+what, fmt.Sprintf("a pod has two %s named %s.", what, quote(name)), fix)
		}
		seen[what+name] = true
	}
	for _, container := range allContainers(&role.Pod.Spec) {
		checkUnique("containers", container.Name)
	}
	for _, volume := range role.Pod.Spec.Volumes {
		checkUnique("volumes", volume.Name)
		if sources := sourcesOf(&volume); len(sources) > 1 {
			v.reportOnce(templateMergeClash, field+"volumes",
				fmt.Sprintf("the volume %s is both %s.", quote(volume.Name), strings.Join(sources, " and ")),
				fix)
		}
	}
}

// sourcesOf returns the kinds of a volume as a manifest spells them. A valid volume has at most one.
func sourcesOf(volume *corev1.Volume) (kinds []string) {
	for field, source := range reflect.ValueOf(&volume.VolumeSource).Elem().Fields() {
		if !source.IsNil() {
			kind, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

package flink

import (
	"cmp"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// DefaultServiceAccount runs the Flink pods unless something names another.
const DefaultServiceAccount = "flink"

// RoleName is a role as Flink's keys and labels spell it.
type RoleName string

// The two roles.
const (
	JobManager  RoleName = "jobmanager"
	TaskManager RoleName = "taskmanager"
)

// Title is the role as prose spells it.
func (r RoleName) Title() string { return r.pick("JobManager", "TaskManager") }

// Field is the path of the role in a manifest.
func (r RoleName) Field() string { return r.pick("spec.jobManager", "spec.taskManager") }

// EnvPrefix starts the keys that set the role's environment variables.
func (r RoleName) EnvPrefix() string {
	return r.pick("containerized.master.env.", "containerized.taskmanager.env.")
}

// MemoryKey names one of the role's memory settings, such as process.size.
func (r RoleName) MemoryKey(setting string) string { return string(r) + ".memory." + setting }

// KubernetesKey names one of the role's Kubernetes settings, such as labels.
func (r RoleName) KubernetesKey(setting string) string {
	return "kubernetes." + string(r) + "." + setting
}

func (r RoleName) pick(jobManager, taskManager string) string {
	if r == JobManager {
		return jobManager
	}
	return taskManager
}

// Role is the effective view of the pods of one role.
type Role struct {
	Name RoleName
	Spec v1beta1.RoleSpec
	// Templates are the manifest's pod templates for the role, with spec.podTemplate first.
	Templates []*Template
	// Pod is the result of merging the templates, and is empty if one is Unreadable. It is shared, so copy it before
	// changing it.
	Pod        corev1.Pod
	Unreadable bool

	// Image comes from the spec or the configuration, or else from the template, or else from the Flink version.
	Image          string
	ServiceAccount string
	// MemoryDefaulted reports that nothing sizes the role, so that it has Flink's default memory.
	MemoryDefaulted bool
}

func newRole(name RoleName, spec *v1beta1.RoleSpec, base *Template, byName bool) Role {
	role := Role{Name: name, Spec: ptr.Deref(spec, v1beta1.RoleSpec{})}
	for _, template := range []*Template{base, decodeTemplate(name.Field()+".podTemplate", role.Spec.PodTemplate)} {
		if template != nil {
			role.Templates = append(role.Templates, template)
			role.Unreadable = role.Unreadable || template.Fault != nil || template.LimitError != nil
		}
	}
	switch {
	case role.Unreadable:
	case len(role.Templates) == 1:
		role.Pod = role.Templates[0].Pod
	case len(role.Templates) == 2:
		role.Pod = mergeTemplates(role.Templates[0], role.Templates[1], byName)
	}
	return role
}

// Main returns the template of the Flink container, which is empty if the pod template leaves it out.
func (r *Role) Main() *corev1.Container {
	for i := range r.Pod.Spec.Containers {
		if r.Pod.Spec.Containers[i].Name == MainContainer {
			return &r.Pod.Spec.Containers[i]
		}
	}
	return &corev1.Container{}
}

// TemplateField returns the path in a manifest of the role's most specific pod template.
func (r *Role) TemplateField() string {
	if len(r.Templates) == 0 {
		return "spec.podTemplate"
	}
	return r.Templates[len(r.Templates)-1].Field
}

// templateAccount is the service account that the pod template names, if any.
func (r *Role) templateAccount() string {
	return cmp.Or(r.Pod.Spec.ServiceAccountName, r.Pod.Spec.DeprecatedServiceAccount)
}

// Mount says on which volume a path is.
type Mount struct {
	corev1.VolumeMount
	// Volume is nil if the pod has none of that name.
	Volume *corev1.Volume
	// Inside is the path within the volume.
	Inside string
}

// MountOf returns the innermost mount of the Flink container that holds the absolute path, or nil.
func (r *Role) MountOf(file string) *Mount {
	var found *Mount
	for _, mount := range r.Main().VolumeMounts {
		mount.MountPath = path.Join("/", mount.MountPath)
		if IsWithinDir(file, mount.MountPath) && (found == nil || len(mount.MountPath) > len(found.MountPath)) {
			below := strings.TrimPrefix(path.Clean(file), mount.MountPath)
			found = &Mount{VolumeMount: mount, Inside: path.Join("/", mount.SubPath, mount.SubPathExpr, below)}
		}
	}
	for i := range r.Pod.Spec.Volumes {
		if found != nil && r.Pod.Spec.Volumes[i].Name == found.Name {
			found.Volume = &r.Pod.Spec.Volumes[i]
		}
	}
	return found
}

// IsWithinDir reports whether a path is the directory or lies below it.
func IsWithinDir(file, dir string) bool {
	below, inside := strings.CutPrefix(path.Clean(file), strings.TrimSuffix(path.Clean(dir), "/"))
	return inside && (below == "" || below[0] == '/')
}

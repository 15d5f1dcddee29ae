package flink

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink/mask"
)

// The functions in this file name the places in a manifest that hold a credential in clear text. A name never contains
// the value, nor a list index, which an unrelated edit could change.

// KeysWithCredentials returns, in order, the keys whose values are or hold credentials.
func (c Config) KeysWithCredentials() []string {
	return slices.DeleteFunc(c.Keys(), func(key string) bool { return !settingHoldsCredentials(key, c[key].Value) })
}

func settingHoldsCredentials(key, value string) bool {
	switch {
	case key == KeySecretEnv, isKeyOrBelow(key, KeySecrets):
		return false // These keys name Secrets.
	case strings.HasPrefix(key, "kubernetes.") && strings.Contains(key, ".annotations."):
		return mask.HasCredentials("", value)
	default:
		return mask.HasCredentials(key, value)
	}
}

// FilesWithCredentials returns, in order, the log configuration files of the resource that hold credentials.
func (c *Cluster) FilesWithCredentials() []string {
	files := c.Spec.LogConfiguration
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		return !mask.HasCredentials("", files[name])
	})
}

// PlacesWithCredentials returns the fields of the job that hold credentials.
func (j *Job) PlacesWithCredentials() (places []string) {
	if mask.HasCredentials("", j.Spec.JarURI) {
		places = append(places, "jarURI")
	}
	if mask.HasCredentials("", j.Spec.InitialSavepointPath) {
		places = append(places, "initialSavepointPath")
	}
	if argumentsHoldCredentials(j.Spec.Args) {
		places = append(places, "args")
	}
	if j.IsSQL() && argumentsHoldCredentials(j.Arguments()) {
		places = append(places, "sql")
	}
	return places
}

func argumentsHoldCredentials(args []string) bool {
	for i, arg := range args {
		name := ""
		if i > 0 && isOption(args[i-1]) && !isOption(arg) {
			name = args[i-1]
		}
		if mask.HasCredentials(name, arg) {
			return true
		}
	}
	// The option -u of curl takes a password, which only the whole command line reveals.
	return len(args) > 0 && path.Base(args[0]) == "curl" && mask.HasCredentials("", strings.Join(args, " "))
}

func isOption(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ")
}

// PodPlacesWithCredentials returns, in order, the places in the pods of both roles that hold credentials.
func (c *Cluster) PodPlacesWithCredentials() (places []string) {
	for _, role := range c.Roles() {
		for name, value := range role.Pod.Annotations {
			// Ignore the annotation's name, because one that ends in "secret" usually names a Secret.
			if mask.HasCredentials("", value) {
				places = append(places, "annotation "+name)
			}
		}
		for _, container := range slices.Concat(role.Pod.Spec.InitContainers, role.Pod.Spec.Containers) {
			for _, place := range containerPlacesWithCredentials(&container) {
				places = append(places, fmt.Sprintf("%s of container %s", place, container.Name))
			}
		}
		for _, volume := range role.Pod.Spec.Volumes {
			if volume.CSI != nil && attributesHoldCredentials(volume.CSI.VolumeAttributes) {
				places = append(places, "attributes of volume "+volume.Name)
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func attributesHoldCredentials(attributes map[string]string) bool {
	for name, value := range attributes {
		if mask.HasCredentials(name, value) {
			return true
		}
	}
	return false
}

func containerPlacesWithCredentials(container *corev1.Container) (places []string) {
	for _, variable := range container.Env {
		if mask.HasCredentials(variable.Name, variable.Value) {
			places = append(places, "variable "+variable.Name)
		}
	}
	if argumentsHoldCredentials(slices.Concat(container.Command, container.Args)) {
		places = append(places, "command")
	}
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
		if probe != nil && handlerHoldsCredentials(probe.Exec, probe.HTTPGet) {
			places = append(places, "probe")
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			if hook != nil && handlerHoldsCredentials(hook.Exec, hook.HTTPGet) {
				places = append(places, "lifecycle hook")
			}
		}
	}
	return places
}

func handlerHoldsCredentials(exec *corev1.ExecAction, get *corev1.HTTPGetAction) bool {
	if exec != nil && argumentsHoldCredentials(exec.Command) {
		return true
	}
	if get == nil {
		return false
	}
	return mask.HasCredentials("", get.Path) || slices.ContainsFunc(get.HTTPHeaders, func(header corev1.HTTPHeader) bool {
		return mask.HasCredentials(header.Name, header.Value)
	})
}

// SecretVariables names the environment variables that the configuration takes from Secrets.
func (c Config) SecretVariables() []string {
	entries, _ := ParseMaps(c.Text(KeySecretEnv)) // Flink starts no pod if it is malformed.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry["env"]
	}
	return names
}

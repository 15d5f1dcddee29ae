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

// The functions here name the places of a manifest that hold a credential in clear. No name holds a value, or a
// position that an unrelated edit would change.

// KeysWithCredentials returns, in order, the keys whose values are or hold credentials.
func (c Config) KeysWithCredentials() []string {
	return slices.DeleteFunc(c.Keys(), func(key string) bool { return len(credentialsIn(key, c[key].Value)) == 0 })
}

func credentialsIn(key, value string) []string {
	switch {
	case key == KeySecrets, key == KeySecretEnv, strings.HasPrefix(key, KeySecrets+"."):
		return nil // They name Secrets.
	case strings.HasPrefix(key, "kubernetes.") && strings.Contains(key, ".annotations."):
		return mask.Credentials("", value)
	default:
		return mask.Credentials(key, value)
	}
}

// FilesWithCredentials returns, in order, the log configuration files of the resource that hold credentials.
func (c *Cluster) FilesWithCredentials() []string {
	files := c.Spec.LogConfiguration
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return len(mask.Credentials("", files[name])) == 0 })
}

// PlacesWithCredentials returns the jar's address, the savepoint's and the arguments, if they hold credentials.
func (j *Job) PlacesWithCredentials() (places []string) {
	if len(mask.Credentials("", j.Spec.JarURI)) > 0 {
		places = append(places, "jarURI")
	}
	if len(mask.Credentials("", j.Spec.InitialSavepointPath)) > 0 {
		places = append(places, "initialSavepointPath")
	}
	if len(credentialsInArguments(j.Spec.Args)) > 0 {
		places = append(places, "args")
	}
	return places
}

func credentialsInArguments(args []string) (found []string) {
	for i, arg := range args {
		name := ""
		if i > 0 && isOption(args[i-1]) && !isOption(arg) {
			name = args[i-1]
		}
		found = append(found, mask.Credentials(name, arg)...)
	}
	if len(args) > 0 && path.Base(args[0]) == "curl" {
		found = append(found, mask.Credentials("", strings.Join(args, " "))...) // Its -u takes a password.
	}
	return found
}

func isOption(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ")
}

// PodPlacesWithCredentials returns, in order, the places in the pods of both roles that hold credentials.
func (c *Cluster) PodPlacesWithCredentials() (places []string) {
	for _, role := range c.Roles() {
		for name, value := range role.Pod.Annotations {
			// The name of an annotation says nothing: one that ends in "secret" usually names a Secret.
			if len(mask.Credentials("", value)) > 0 {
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
		if len(mask.Credentials(name, value)) > 0 {
			return true
		}
	}
	return false
}

func containerPlacesWithCredentials(container *corev1.Container) (places []string) {
	for _, variable := range container.Env {
		if len(mask.Credentials(variable.Name, variable.Value)) > 0 {
			places = append(places, "variable "+variable.Name)
		}
	}
	if len(credentialsInArguments(slices.Concat(container.Command, container.Args))) > 0 {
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
	if exec != nil && len(credentialsInArguments(exec.Command)) > 0 {
		return true
	}
	if get == nil {
		return false
	}
	return len(mask.Credentials("", get.Path)) > 0 || slices.ContainsFunc(get.HTTPHeaders, func(header corev1.HTTPHeader) bool {
		return len(mask.Credentials(header.Name, header.Value)) > 0
	})
}

package render

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/sluice-operator/sluice/internal/flink"
)

// ConfiguredPod returns a role's pod template with the spec and the configuration applied to it. It lacks what every
// cluster gets, such as the configuration volume and Flink's own labels, ports and command line. The faults name what
// had to be left out.
func ConfiguredPod(cluster *flink.Cluster, role *flink.Role) (corev1.Pod, []Fault) {
	r := newRenderer(cluster, Deploy{})
	r.faults = nil // Drop the faults of the ports, which this pod does not have.
	p := &pod{role: role, spec: *role.Pod.Spec.DeepCopy(), main: *role.Main().DeepCopy()}
	addOtherResources(&p.main.Resources, role)
	r.applyKeys(p)
	if r.native && role.Name == flink.TaskManager {
		r.addExternalResources(p)
	}

	p.spec.ServiceAccountName = role.ServiceAccount
	// Flink overrules a template that asks for the host's network, but not in every pod.
	p.spec.HostNetwork = p.spec.HostNetwork || role.Pod.Spec.HostNetwork
	p.main.Name = flink.MainContainer
	p.main.Image = role.Image
	p.main.Env = lastOfEach(p.main.Env, func(variable corev1.EnvVar) string { return variable.Name })
	if place := slices.IndexFunc(p.spec.Containers, isMain); place >= 0 {
		p.spec.Containers[place] = p.main
	} else {
		p.spec.Containers = slices.Insert(p.spec.Containers, 0, p.main)
	}

	configured := corev1.Pod{TypeMeta: role.Pod.TypeMeta, ObjectMeta: role.Pod.ObjectMeta, Spec: p.spec}
	configured.Labels = merged(role.Pod.Labels, p.ownLabels)
	configured.Annotations = merged(role.Pod.Annotations, p.ownAnnotations)
	return configured, r.faults
}

func isMain(container corev1.Container) bool { return container.Name == flink.MainContainer }

// addExternalResources adds the devices, such as GPUs, that a native JobManager requests for each TaskManager.
func (r *renderer) addExternalResources(p *pod) {
	for _, name := range read(r, "external-resources", flink.ParseList) {
		prefix := "external-resource." + name
		kind := corev1.ResourceName(r.Config.Text(prefix + ".kubernetes.config-key"))
		amount, err := strconv.ParseInt(cmp.Or(r.Config.Text(prefix+".amount"), "0"), 10, 64)
		if err != nil {
			r.addFault(r.Config.Field(prefix+".amount"), "Flink cannot read the value", "Write a whole number.")
		} else if kind != "" && amount > 0 {
			put(&p.main.Resources.Requests, kind, *resource.NewQuantity(amount, resource.DecimalSI))
			put(&p.main.Resources.Limits, kind, *resource.NewQuantity(amount, resource.DecimalSI))
		}
	}
}

package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
)

var (
	resourceInvalid    = define("resource-invalid", Error, "An amount of CPU, memory or another resource does not parse, or is not positive.")
	resourceAboveLimit = define("resource-above-limit", Error, "A request is above its limit.")
	resourceIgnored    = define("resource-ignored", Warning, "`resource` sets something that is disregarded because `resources` is given too.")
	memoryTooSmall     = define("memory-too-small", Error, "Flink's memory model does not fit into the size given. The fix names the smallest that works.")
	memoryInvalid      = define("memory-invalid", Error, "A role's memory settings do not parse or contradict each other.")
)

func checkResources(r *review) {
	for _, role := range r.cluster.Roles() {
		if role.Spec.Resource != nil {
			checkShortResource(r, role)
		}
		if role.UsesResources() {
			checkRequirements(r, role)
		}
	}
}

func checkShortResource(r *review, role *flink.Role) {
	short, field := role.Spec.Resource, role.Name.Field()+".resource."
	if role.UsesResources() {
		given := func(name corev1.ResourceName) bool {
			_, requested := role.Spec.Resources.Requests[name]
			_, limited := role.Spec.Resources.Limits[name]
			return requested || limited
		}
		if short.Memory != "" && !given(corev1.ResourceMemory) || short.CPU != nil && !given(corev1.ResourceCPU) {
			r.report(resourceIgnored, role.Name.Field()+".resource",
				"the "+role.Name.Title()+"'s resource is disregarded whole, because it has resources too.", "Move its CPU and memory into resources.requests.")
		}
	} else if short.CPU != nil && *short.CPU == 0 {
		r.report(resourceInvalid.ErrorIf(false), field+"cpu", "no CPU is reserved for the "+role.Name.Title()+".", "Give more than 0, such as 0.5.")
	} else if short.CPU != nil && *short.CPU < 0 {
		r.report(resourceInvalid, field+"cpu", fmt.Sprintf("a %s cannot run on %v CPUs.", role.Name.Title(), *short.CPU), "Give more than 0, such as 0.5.")
	}
	if short.Memory != "" {
		checkAmount(r, role, field+"memory", corev1.ResourceMemory, v1beta1.NewQuantity(short.Memory))
	}
	if short.EphemeralStorage != "" {
		checkAmount(r, role, field+"ephemeralStorage", corev1.ResourceEphemeralStorage, v1beta1.NewQuantity(short.EphemeralStorage))
	}
}

func checkRequirements(r *review, role *flink.Role) {
	requirements, field := role.Spec.Resources, role.Name.Field()+".resources."
	limits := map[corev1.ResourceName]float64{}
	for _, name := range slices.Sorted(maps.Keys(requirements.Limits)) {
		if limit, valid := checkAmount(r, role, field+"limits."+string(name), name, requirements.Limits[name]); valid {
			limits[name] = limit
		}
	}
	for _, name := range slices.Sorted(maps.Keys(requirements.Requests)) {
		request, valid := checkAmount(r, role, field+"requests."+string(name), name, requirements.Requests[name])
		if limit, limited := limits[name]; valid && limited && request > limit {
			r.report(resourceAboveLimit, field+"requests."+string(name),
				fmt.Sprintf("the %s requests %s of %s, above its limit of %s.", role.Name.Title(), requirements.Requests[name], name, requirements.Limits[name]),
				"Raise the limit or lower the request.")
		}
	}
}

func checkAmount(r *review, role *flink.Role, field string, name corev1.ResourceName, written v1beta1.Quantity) (amount float64, valid bool) {
	amount, err := flink.ParseAmount(name, written)
	subject := fmt.Sprintf("the %s's %s, %s,", role.Name.Title(), name, quote(written.String()))
	switch {
	case err != nil:
		r.report(resourceInvalid, field, subject+" does not parse.", fmt.Sprintf("Give %v.", err))
	case amount < 0 || amount == 0 && (name == corev1.ResourceCPU || name == corev1.ResourceMemory):
		r.report(resourceInvalid, field, subject+" is not positive.", "Give more than 0.")
	default:
		return amount, true
	}
	return 0, false
}

func checkMemory(r *review) {
	for _, role := range r.cluster.Roles() {
		model := memory.JobManager
		if role.Name == flink.TaskManager {
			model = memory.TaskManager
		}
		_, fault := model(r.cluster.MemorySettings())
		if fault == nil {
			continue
		}
		field := r.config.Field(fault.Key)
		if role.MemoryDefaulted && fault.Key == role.Name.MemoryKey("process.size") {
			field = role.Name.Field() + ".resource.memory"
		}
		if r.faultyFields[field] {
			continue
		}
		if size, err := memory.ParseSize(r.config.Text(fault.Key)); err == nil && fault.Smallest > size {
			r.report(memoryTooSmall, field, fmt.Sprintf("%s of memory for the %s %s.", size, role.Name.Title(), fault.Cause),
				fmt.Sprintf("Give it at least %s.", fault.Smallest))
			continue
		}
		r.report(memoryInvalid, field, fmt.Sprintf("%s %s.", fault.Key, fault.Cause),
			fmt.Sprintf("Correct %s, or set only the total and let Flink derive the parts.", fault.Key))
	}
}

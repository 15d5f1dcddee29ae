package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	resourceInvalid = define("resource-invalid", Error,
		"An amount of CPU, memory or another resource does not parse, or is not positive.")
	resourceAboveLimit = define("resource-above-limit", Error, "A request is above its limit.")
	resourceIgnored    = define("resource-ignored", Warning,
		"`resource` sets something that is disregarded because `resources` is given too.")
)

func checkResources(v *validation) {
	for _, role := range v.cluster.Roles() {
		if role.Spec.Resource != nil {
			checkShortResource(v, role)
		}
		if role.UsesResources() {
			checkRequirements(v, role)
		}
	}
}

// checkShortResource checks the field resource, the short form of resources.
func checkShortResource(v *validation, role *flink.Role) {
	short := role.Spec.Resource
	field := role.Name.Field() + ".resource."
	if role.UsesResources() {
		given := func(name corev1.ResourceName) bool {
			_, requested := role.Spec.Resources.Requests[name]
			_, limited := role.Spec.Resources.Limits[name]
			return requested || limited
		}
		if short.Memory != "" && !given(corev1.ResourceMemory) || short.CPU != nil && !given(corev1.ResourceCPU) {
			v.report(resourceIgnored, role.Name.Field()+".resource",
				"the "+role.Name.Title()+"'s resource is disregarded whole, because it has resources too.",
				"Move its CPU and memory into resources.requests.")
		}
	} else if short.CPU != nil && *short.CPU == 0 {
		v.report(resourceInvalid.asWarning(), field+"cpu",
			"no CPU is reserved for the "+role.Name.Title()+".",
			"Give more than 0, such as 0.5.")
	} else if short.CPU != nil && *short.CPU < 0 {
		v.report(resourceInvalid, field+"cpu",
			fmt.Sprintf("a %s cannot run on %v CPUs.", role.Name.Title(), *short.CPU),
			"Give more than 0, such as 0.5.")
	}
	if short.Memory != "" {
		checkAmount(v, role, field+"memory", corev1.ResourceMemory, v1beta1.NewQuantity(short.Memory))
	}
	if short.EphemeralStorage != "" {
		checkAmount(v, role, field+"ephemeralStorage", corev1.ResourceEphemeralStorage,
			v1beta1.NewQuantity(short.EphemeralStorage))
	}
}

func checkRequirements(v *validation, role *flink.Role) {
	requirements := role.Spec.Resources
	field := role.Name.Field() + ".resources."
	limits := map[corev1.ResourceName]float64{}
	for _, name := range slices.Sorted(maps.Keys(requirements.Limits)) {
		if limit, valid := checkAmount(v, role, field+"limits."+string(name), name, requirements.Limits[name]); valid {
			limits[name] = limit
		}
	}
	for _, name := range slices.Sorted(maps.Keys(requirements.Requests)) {
		request, valid := checkAmount(v, role, field+"requests."+string(name), name, requirements.Requests[name])
		if limit, limited := limits[name]; valid && limited && request > limit {
			v.report(resourceAboveLimit, field+"requests."+string(name),
				fmt.Sprintf("the %s requests %s of %s, above its limit of %s.",
					role.Name.Title(), requirements.Requests[name], name, requirements.Limits[name]),
				"Raise the limit or lower the request.")
		}
	}
}

// checkAmount returns the amount if it is a valid one.
func checkAmount(
	v *validation, role *flink.Role, field string, name corev1.ResourceName, written v1beta1.Quantity,
) (amount float64, valid bool) {
	amount, err := flink.ParseAmount(name, written)
	subject := fmt.Sprintf("the %s's %s, %s,", role.Name.Title(), name, quote(written.String()))
	switch {
	case err != nil:
		v.report(resourceInvalid, field, subject+" does not parse.", fmt.Sprintf("Give %v.", err))
	case amount < 0 || amount == 0 && (name == corev1.ResourceCPU || name == corev1.ResourceMemory):
		v.report(resourceInvalid, field, subject+" is not positive.", "Give more than 0.")
	default:
		return amount, true
	}
	return 0, false
}

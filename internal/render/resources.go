package render

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

const (
	mebibyte = 1 << 20
	// maxAmount is far beyond any node, as cores or as a factor, and keeps the products within an int64.
	maxAmount = 1e6
	// epsilon absorbs the rounding error of a factor that was computed as a limit divided by its request.
	epsilon = 1e-6
)

// addCPUAndMemory overwrites the template's CPU and memory, as Flink does, because the configuration sizes the JVM.
func (r *renderer) addCPUAndMemory(p *pod) {
	role := p.role.Name
	resources := &p.main.Resources
	cores := 1.0
	if role == flink.TaskManager {
		cores = float64(r.Config.Slots())
	}
	// Flink's default for a TaskManager is -1, which stands for its slots.
	if key := role.KubernetesKey("cpu.amount"); role == flink.JobManager || r.Config.Float(key, 0) != -1 {
		cores = r.amount(key, cores, 0, "a number of cores, such as 0.5")
	}
	factor := func(name corev1.ResourceName) float64 {
		return r.amount(role.KubernetesKey(string(name)+".limit-factor"), 1, 1, "a factor of 1 or more")
	}
	millicores := func(cores float64) resource.Quantity {
		return *resource.NewMilliQuantity(int64(math.Ceil(cores*1000-epsilon)), resource.DecimalSI)
	}
	put(&resources.Requests, corev1.ResourceCPU, millicores(cores))
	put(&resources.Limits, corev1.ResourceCPU, millicores(cores*factor(corev1.ResourceCPU)))

	memoryFactor := factor(corev1.ResourceMemory)
	if size, fault := r.ProcessSize(role); fault == nil {
		whole := func(mebibytes float64) resource.Quantity {
			return *resource.NewQuantity(int64(min(mebibytes+epsilon, math.MaxInt32))*mebibyte, resource.BinarySI)
		}
		request := float64(size / mebibyte)
		put(&resources.Requests, corev1.ResourceMemory, whole(request))
		put(&resources.Limits, corev1.ResourceMemory, whole(request*memoryFactor))
	}
}

// amount reads a number that is no less than least.
func (r *renderer) amount(key string, fallback, least float64, wanted string) float64 {
	amount, err := flink.ParseFloat(r.Config.Text(key))
	if err == nil && amount >= least && amount <= maxAmount {
		return amount
	}
	if r.Config.Has(key) && r.Config[key].Origin != flink.FromField {
		r.addFault(r.Config.Field(key), "a container cannot be sized by the value", "Write "+wanted+".")
	}
	return fallback
}

// addOtherResources adds what the spec asks for besides CPU and memory.
func addOtherResources(resources *corev1.ResourceRequirements, role *flink.Role) {
	add := func(list *corev1.ResourceList, amounts map[corev1.ResourceName]v1beta1.Quantity) {
		for name, amount := range amounts {
			quantity, err := flink.ParseQuantity(amount.String())
			if err == nil && name != corev1.ResourceCPU && name != corev1.ResourceMemory {
				put(list, name, quantity)
			}
		}
	}
	if long := role.Spec.Resources; long != nil {
		add(&resources.Requests, long.Requests)
		add(&resources.Limits, long.Limits)
		resources.Claims = lastOfEach(append(resources.Claims, long.Claims...), func(claim corev1.ResourceClaim) string {
			return claim.Name
		})
	}
	if short := role.Spec.Resource; short != nil && !role.UsesResources() {
		storage := map[corev1.ResourceName]v1beta1.Quantity{
			corev1.ResourceEphemeralStorage: v1beta1.NewQuantity(short.EphemeralStorage),
		}
		add(&resources.Requests, storage)
		add(&resources.Limits, storage)
	}
}

func put(list *corev1.ResourceList, name corev1.ResourceName, quantity resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = quantity
}

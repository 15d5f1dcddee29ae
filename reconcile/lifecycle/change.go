package lifecycle

import (
	"cmp"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Change is what it takes to get from one spec to another, apart from suspending and resuming.
type Change int

// The changes, from the weakest to the strongest.
const (
	Unchanged Change = iota
	// InPlace needs no restart: the Ingress, or a parallelism that Flink can change while the job runs.
	InPlace
	Restart
	// Redeploy restarts from initialSavepointPath, and gives up the job's state.
	Redeploy
)

// Compare goes by meaning, so that neither a respelling nor another default of the administrator is a change.
func Compare(from, to *Plan) Change {
	if from.Job != nil && to.Job != nil && v1beta1.NonceChanged(from.Job.Spec.SavepointRedeployNonce, to.Job.Spec.SavepointRedeployNonce) {
		return Redeploy
	}
	before, after := essenceOf(from), essenceOf(to)
	switch {
	case v1beta1.NonceChanged(from.Spec.RestartNonce, to.Spec.RestartNonce):
		return Restart
	case before.equals(&after):
		return Unchanged
	}
	after.Ingress = before.Ingress
	if resizesInPlace(to) {
		after.TaskManagers, after.Parallelism = before.TaskManagers, before.Parallelism
	}
	if rescalesInPlace(to) && keepsEveryKey(before.Overrides, after.Overrides) {
		after.Overrides = before.Overrides
	}
	if before.equals(&after) {
		return InPlace
	}
	return Restart
}

// essence is everything in a spec that reaches Flink or Kubernetes.
type essence struct {
	Config, Overrides  map[string]string
	HasJob             bool
	JarURI, EntryClass string
	Args               []string
	Parallelism        int

	Version      flink.Version
	Mode         v1beta1.Mode
	LogFiles     map[string]string
	Ingress      *v1beta1.IngressSpec
	TaskManagers int
	Roles        []roleEssence
}

// equals tries the exact comparison first, which is much faster and settles it for a resource at rest.
func (e *essence) equals(other *essence) bool {
	return reflect.DeepEqual(e, other) || equality.Semantic.DeepEqual(e, other)
}

type roleEssence struct {
	ServiceAccount      string
	Labels, Annotations map[string]string
	Pod                 corev1.PodSpec
	// Amounts holds the resources that have no key in Flink's configuration.
	Amounts map[string]float64
	Claims  []corev1.ResourceClaim
}

// impliedValues are the same as no value. The Apache operator records them where a spec leaves them out.
var impliedValues = map[string]string{flink.KeyJobManagerReplicas: "1", flink.KeyImagePullPolicy: string(corev1.PullIfNotPresent)}

func essenceOf(plan *Plan) essence {
	e := essence{Config: map[string]string{}, Overrides: plan.Config.Map(flink.KeyVertexParallelism)}
	sessionJob := plan.Cluster == nil || plan.Cluster.Spec != plan.Spec
	for key, setting := range plan.Config {
		own := setting.Origin > flink.FromDefaults && (!sessionJob || setting.Origin == flink.FromSessionJob)
		implied, hasImplied := impliedValues[key]
		elsewhere := key == flink.KeyParallelism || key == flink.KeyVertexParallelism || key == flink.KeyServiceAccount
		if own && !elsewhere && !flink.IsControllerKey(key) && (!hasImplied || implied != setting.Value) {
			e.Config[key] = setting.Value
		}
	}
	if job := plan.Job; job != nil {
		e.HasJob, e.JarURI, e.EntryClass, e.Args, e.Parallelism = true, job.Spec.JarURI, job.Spec.EntryClass, job.Spec.Args, job.Parallelism
	}
	if sessionJob {
		return e
	}
	cluster := plan.Cluster
	e.Version, e.Mode, e.LogFiles, e.Ingress = cluster.Version, cluster.Mode, plan.Spec.LogConfiguration, plan.Spec.Ingress
	if cluster.Mode == v1beta1.ModeStandalone {
		e.TaskManagers = cluster.TaskManagers()
	}
	for _, role := range cluster.Roles() {
		e.Roles = append(e.Roles, essenceOfRole(role))
	}
	return e
}

func essenceOfRole(role *flink.Role) roleEssence {
	e := roleEssence{
		ServiceAccount: role.ServiceAccount, Labels: role.Pod.Labels, Annotations: role.Pod.Annotations, Pod: role.Pod.Spec,
		Amounts: map[string]float64{},
	}
	add := func(kind string, amounts map[corev1.ResourceName]v1beta1.Quantity) {
		for name, amount := range amounts {
			if name != corev1.ResourceCPU && name != corev1.ResourceMemory && amount.String() != "" {
				e.Amounts[kind+" "+string(name)], _ = flink.ParseAmount(name, amount)
			}
		}
	}
	requirements := cmp.Or(role.Spec.Resources, &v1beta1.ResourceRequirements{})
	requests, limits := requirements.Requests, requirements.Limits
	if short := role.Spec.Resource; short != nil && !role.UsesResources() {
		requests = map[corev1.ResourceName]v1beta1.Quantity{corev1.ResourceEphemeralStorage: v1beta1.NewQuantity(short.EphemeralStorage)}
		limits = requests
	}
	add("request", requests)
	add("limit", limits)
	e.Claims = requirements.Claims
	return e
}

// resizesInPlace reports whether the jobs follow the number of TaskManagers by themselves.
func resizesInPlace(plan *Plan) bool {
	return plan.Cluster != nil && plan.Cluster.Spec == plan.Spec && plan.Cluster.Mode == v1beta1.ModeStandalone &&
		(plan.Job == nil || plan.Config.ReactiveMode())
}

// rescalesInPlace reports whether Flink takes new parallelisms for the vertices of a running job.
func rescalesInPlace(plan *Plan) bool {
	cluster := plan.Cluster
	return cluster != nil && plan.Job != nil && cluster.Mode == v1beta1.ModeNative && !cluster.Version.Before(flink.V1_18) &&
		cluster.Config.AdaptiveScheduler() && plan.Operator.ScaleInPlace
}

func keepsEveryKey(before, after map[string]string) bool {
	for key := range maps.Keys(before) {
		if _, kept := after[key]; !kept {
			return false
		}
	}
	return true
}

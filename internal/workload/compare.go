package workload

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Change is what it takes to get from one spec to another, apart from suspending and resuming.
type Change int

// The values of Change, from the weakest to the strongest.
const (
	Unchanged Change = iota
	// InPlace needs no restart. It changes the Ingress, or a parallelism that Flink can change while the job runs.
	InPlace
	// Restart stops the job or the cluster, and starts it again.
	Restart
	// Redeploy restarts the job from initialSavepointPath, and gives up its state.
	Redeploy
)

// Compare compares two specs by meaning. A new spelling of a value is no change, and neither is a new default of the
// administrator.
func Compare(from, to *ResolvedSpec) Change {
	if from.HasJob() && to.HasJob() &&
		v1beta1.NonceChanged(from.Job.Spec.SavepointRedeployNonce, to.Job.Spec.SavepointRedeployNonce) {
		return Redeploy
	}
	if v1beta1.NonceChanged(from.Spec.RestartNonce, to.Spec.RestartNonce) {
		return Restart
	}
	before, after := from.comparable(), to.comparable()
	if before.equals(after) {
		return Unchanged
	}

	// Take back all that can change in place, and see whether a difference remains.
	after.Ingress = before.Ingress
	if to.resizesInPlace() {
		after.TaskManagers = before.TaskManagers
		after.Parallelism = before.Parallelism
	}
	if to.RescalesInPlace() && sets.KeySet(after.VertexParallelism).IsSuperset(sets.KeySet(before.VertexParallelism)) {
		after.VertexParallelism = before.VertexParallelism
	}
	if before.equals(after) {
		return InPlace
	}
	return Restart
}

// resizesInPlace reports whether the cluster's jobs adapt to a new number of TaskManagers by themselves.
func (s *ResolvedSpec) resizesInPlace() bool {
	if s.isSessionJob || s.Cluster.Mode != v1beta1.ModeStandalone {
		return false
	}
	return s.Job == nil || s.Config.ReactiveMode()
}

// RescalesInPlace reports whether Flink takes new parallelisms for the vertices of the running job.
func (s *ResolvedSpec) RescalesInPlace() bool {
	return s.Cluster != nil && s.Job != nil && s.Cluster.RescaleObstacle(s.Operator.ScaleInPlace) == flink.NoRescaleObstacle
}

// TakesCheckpoints goes by what a run of the spec has reported, and until then by the configuration. The run may be nil.
func (s *ResolvedSpec) TakesCheckpoints(run *v1beta1.Run) bool {
	if run != nil && run.Checkpoints != "" {
		return run.Checkpoints != v1beta1.CheckpointsOff
	}
	return s.Config.Duration(flink.KeyCheckpointInterval, 0) > 0
}

// comparableSpec is everything in a spec that reaches Flink or Kubernetes.
//
// Its JSON is hashed into job IDs, so the JSON names and the order of its fields, and of those of comparableRole, must
// not change. Otherwise a session job that has lost its status would take its own running job for an outdated one,
// and restart it. A new field needs omitzero. The tests in reconcile/released hold the hash.
type comparableSpec struct {
	Config            map[string]string `json:"Config"`
	VertexParallelism map[string]string `json:"Overrides"`

	HasJob      bool     `json:"HasJob"`
	JarURI      string   `json:"JarURI"`
	EntryClass  string   `json:"EntryClass"`
	Args        []string `json:"Args"`
	Parallelism int      `json:"Parallelism"`
	SQL         string   `json:"SQL,omitzero"`

	// A session job has none of the following.
	Version      flink.Version        `json:"Version"`
	Mode         v1beta1.Mode         `json:"Mode"`
	LogFiles     map[string]string    `json:"LogFiles"`
	Ingress      *v1beta1.IngressSpec `json:"Ingress"`
	TaskManagers int                  `json:"TaskManagers"`
	Roles        []comparableRole     `json:"Roles"`
}

// comparableRole is the part of a comparableSpec that describes the pods of the JobManager or of the TaskManagers.
type comparableRole struct {
	ServiceAccount string            `json:"ServiceAccount"`
	Labels         map[string]string `json:"Labels"`
	Annotations    map[string]string `json:"Annotations"`
	Pod            corev1.PodSpec    `json:"Pod"`
	// OtherResources holds the requests and limits that have no key in Flink's configuration.
	OtherResources map[string]float64     `json:"Amounts"`
	Claims         []corev1.ResourceClaim `json:"Claims"`
}

// equals tries the exact comparison first, which is much faster and is enough for a resource that was not edited.
func (c *comparableSpec) equals(other *comparableSpec) bool {
	return reflect.DeepEqual(c, other) || equality.Semantic.DeepEqual(c, other)
}

func (s *ResolvedSpec) comparable() *comparableSpec {
	c := &comparableSpec{Config: s.ownConfig(), VertexParallelism: s.Config.Map(flink.KeyVertexParallelism)}
	if job := s.Job; job != nil {
		c.HasJob = true
		c.JarURI = job.Spec.JarURI
		c.EntryClass = job.Spec.EntryClass
		c.Args = job.Spec.Args
		c.Parallelism = job.Parallelism
		c.SQL = job.Spec.SQL.Text()
	}
	if s.isSessionJob {
		return c
	}
	c.Version = s.Cluster.Version
	c.Mode = s.Cluster.Mode
	c.LogFiles = s.Spec.LogConfiguration
	c.Ingress = s.Spec.Ingress
	if c.Mode == v1beta1.ModeStandalone {
		c.TaskManagers = s.Cluster.TaskManagers()
	}
	for _, role := range s.Cluster.Roles() {
		c.Roles = append(c.Roles, newComparableRole(role))
	}
	return c
}

// impliedValues mean the same as no value. The Apache operator records them where a spec leaves them out.
var impliedValues = map[string]string{
	flink.KeyJobManagerReplicas: "1",
	flink.KeyImagePullPolicy:    string(corev1.PullIfNotPresent),
}

// ownConfig returns the settings for Flink that the resource itself makes, and that have no field in comparableSpec.
func (s *ResolvedSpec) ownConfig() map[string]string {
	config := map[string]string{}
	for key, setting := range s.Config {
		inherited := setting.Origin <= flink.FromDefaults || s.isSessionJob && setting.Origin != flink.FromSessionJob
		hasField := key == flink.KeyParallelism || key == flink.KeyVertexParallelism || key == flink.KeyServiceAccount
		implied := setting.Value != "" && setting.Value == impliedValues[key]
		if !inherited && !hasField && !implied && !flink.IsControllerKey(key) {
			config[key] = setting.Value
		}
	}
	return config
}

func newComparableRole(role *flink.Role) comparableRole {
	requirements := cmp.Or(role.Spec.Resources, &v1beta1.ResourceRequirements{})
	requests, limits := requirements.Requests, requirements.Limits
	if resource := role.Spec.Resource; resource != nil && !role.UsesResources() {
		storage := v1beta1.NewQuantity(resource.EphemeralStorage)
		requests = map[corev1.ResourceName]v1beta1.Quantity{corev1.ResourceEphemeralStorage: storage}
		limits = requests
	}
	others := map[string]float64{}
	add := func(kind string, amounts map[corev1.ResourceName]v1beta1.Quantity) {
		for name, amount := range amounts {
			if name != corev1.ResourceCPU && name != corev1.ResourceMemory && amount.String() != "" {
				others[kind+" "+string(name)], _ = flink.ParseAmount(name, amount)
			}
		}
	}
	add("request", requests)
	add("limit", limits)
	return comparableRole{
		ServiceAccount: role.ServiceAccount,
		Labels:         role.Pod.Labels,
		Annotations:    role.Pod.Annotations,
		Pod:            role.Pod.Spec,
		OtherResources: others,
		Claims:         requirements.Claims,
	}
}

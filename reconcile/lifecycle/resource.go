package lifecycle

import (
	"cmp"
	"encoding/json"
	"sync"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Plan is one spec with its effective view. A session job's spec is held as a FlinkDeployment's common part.
type Plan struct {
	Spec *v1beta1.FlinkDeploymentSpec
	// Cluster is, for a session job, its cluster as deployed, or nil.
	Cluster *flink.Cluster
	// Job is nil for a session cluster.
	Job      *flink.Job
	Config   flink.Config
	Operator *flink.OperatorSettings
}

type record = v1beta1.RecordedSpec[v1beta1.FlinkDeploymentSpec]

// OfDeployment resolves a FlinkDeployment.
func OfDeployment(object *v1beta1.FlinkDeployment, defaults flink.Defaults) *Resource {
	r := &Resource{Meta: &object.ObjectMeta, Status: &object.Status, defaults: defaults}
	r.resolve(&object.Spec, object.Undecodable())
	// What runs decides, since admission may have been absent when a job was added or removed.
	if cmp.Or(r.Recorded, r.Wanted).Job == nil {
		r.Kind = SessionCluster
	}
	return r
}

// OfSessionJob resolves a FlinkSessionJob. The host is its cluster as deployed, or nil.
func OfSessionJob(object *v1beta1.FlinkSessionJob, host *flink.Cluster, defaults flink.Defaults) *Resource {
	r := &Resource{
		Kind: SessionJob, Meta: &object.ObjectMeta, Status: &v1beta1.FlinkDeploymentStatus{CommonStatus: object.Status},
		deploymentName: HostName(object), host: host, defaults: defaults,
	}
	r.resolve(&v1beta1.FlinkDeploymentSpec{CommonSpec: object.Spec.CommonSpec}, object.Undecodable())
	return r
}

// HostName names the cluster that a session job runs on, even if its spec was changed to name another.
func HostName(job *v1beta1.FlinkSessionJob) string {
	if record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](job.Status.ReconciliationStatus.LastReconciledSpec); record != nil {
		return record.Spec.DeploymentName
	}
	return job.Spec.DeploymentName
}

func (r *Resource) resolve(spec *v1beta1.FlinkDeploymentSpec, fault *v1beta1.DecodeFault) {
	r.Wanted = r.plan(spec)
	var err error
	if r.record, err = v1beta1.ParseRecordedSpec[v1beta1.FlinkDeploymentSpec](r.Status.ReconciliationStatus.LastReconciledSpec); err != nil {
		r.Unreadable = err.Error()
	}
	r.Recorded = r.planOf(r.record)
	r.edit = sync.OnceValue(func() Change { return Compare(r.Recorded, r.Wanted) })
	if fault != nil {
		r.Unreadable = fault.Cause()
	}
}

func (r *Resource) plan(spec *v1beta1.FlinkDeploymentSpec) *Plan {
	if r.Kind == SessionJob {
		job := flink.NewSessionJob(r.Meta.Namespace, r.Meta.Name, &v1beta1.FlinkSessionJobSpec{CommonSpec: spec.CommonSpec}, r.host, r.defaults)
		return &Plan{Spec: spec, Cluster: r.host, Job: job, Config: job.Config, Operator: job.Operator}
	}
	cluster := flink.NewCluster(r.Meta.Namespace, r.Meta.Name, spec, r.defaults)
	return &Plan{Spec: spec, Cluster: cluster, Job: cluster.Job, Config: cluster.Config, Operator: cluster.Operator}
}

// planOf puts back the upgradeMode, in whose place a record holds the way in which the job was restored.
func (r *Resource) planOf(record *record) *Plan {
	if record == nil {
		return nil
	}
	spec := record.Spec
	if spec.Job != nil && r.Status.Sluice != nil {
		spec.Job = spec.Job.DeepCopy()
		spec.Job.UpgradeMode = r.Status.Sluice.UpgradeMode
	}
	return r.plan(&spec)
}

// stable returns the last spec that was seen to work, or nil.
func (r *Resource) stable() *Plan {
	record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkDeploymentSpec](r.Status.ReconciliationStatus.LastStableSpec)
	return r.planOf(record)
}

// Deployed returns the plan of the present run, or else the last one that was recorded, or nil.
func (r *Resource) Deployed() *Plan {
	if run := r.Run(); run != nil && run.Rollback {
		return cmp.Or(r.stable(), r.Recorded)
	}
	return r.Recorded
}

// Run returns the present run, or nil.
func (r *Resource) Run() *v1beta1.Run {
	if r.Status.Sluice == nil {
		return nil
	}
	return r.Status.Sluice.Run
}

// Edited reports whether the spec asks for something that has not been recorded.
func (r *Resource) Edited() bool {
	return r.Recorded == nil || r.compare(r.Recorded, r.Wanted) != Unchanged
}

// compare remembers the answer for the edit, which a decision asks for many times.
func (r *Resource) compare(from, to *Plan) Change {
	if from == r.Recorded && to == r.Wanted {
		return r.edit()
	}
	return Compare(from, to)
}

// Stateful reports whether the job's state is to be kept: the spec says so, or did until an unconfirmed edit.
func (r *Resource) Stateful() bool {
	return upgradeModeOf(r.Wanted, r.Recorded).Stateful() || r.dropsStateUnconfirmed()
}

// MayKeepState reports whether a decision may have to keep the job's state. It does so for a stateless spec too, if
// that is refused.
func (r *Resource) MayKeepState() bool {
	return r.Stateful() || upgradeModeOf(r.Recorded).Stateful()
}

// Resumes reports whether the spec asks a job to run that was suspended.
func (r *Resource) Resumes() bool {
	wasSuspended := r.Recorded != nil && r.Recorded.Job != nil && r.Recorded.Job.Spec.State == v1beta1.JobSuspended
	return wasSuspended && r.isStable() && r.Run() == nil && !r.suspended()
}

// upgradeModeOf returns that of the first plan that has a job.
func upgradeModeOf(plans ...*Plan) v1beta1.UpgradeMode {
	for _, plan := range plans {
		if plan != nil && plan.Job != nil {
			return plan.Job.Spec.UpgradeMode
		}
	}
	return ""
}

func (r *Resource) encode(record record) string {
	record.Metadata.APIVersion = v1beta1.GroupVersion.String()
	var text []byte // A spec that was decoded from JSON encodes.
	if r.Kind == SessionJob {
		spec := v1beta1.FlinkSessionJobSpec{CommonSpec: record.Spec.CommonSpec, DeploymentName: r.deploymentName}
		text, _ = json.Marshal(v1beta1.RecordedSpec[v1beta1.FlinkSessionJobSpec]{Spec: spec, Metadata: record.Metadata})
	} else {
		text, _ = json.Marshal(record)
	}
	return string(text)
}

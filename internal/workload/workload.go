// Package workload is the one resolved view of a FlinkDeployment or a FlinkSessionJob. The webhook and the reconciler
// both use it, so that what admission predicts is what the reconciler does. The package does no I/O.
//
// Begin with Workload. Compare (compare.go) says whether an edit needs a restart, and PlanUpgrade (upgrade.go) says
// how the job is then stopped.
package workload

import (
	"cmp"
	"encoding/json"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// DeletionDelay is the least time from the deletion of a session cluster until the reconciler removes its finalizer.
// Admission relies on that to make the cluster the owner of new jobs without reading it for each one.
const DeletionDelay = time.Second

// AnnotationDigest holds the text.Digest of an Ingress or a Service as Sluice has rendered it. Only the metadata of
// these is read, so nothing else tells whether one is up to date.
const AnnotationDigest = "sluice.dev/digest"

// Kind is what a resource runs.
type Kind int

// The values of Kind.
const (
	// Application is a FlinkDeployment with a job.
	Application Kind = iota
	// SessionCluster is a FlinkDeployment without a job.
	SessionCluster
	// SessionJob is a FlinkSessionJob.
	SessionJob
)

// Workload is a FlinkDeployment or a FlinkSessionJob with its specs resolved. Nothing changes it once it is built.
type Workload struct {
	Kind Kind
	Meta *metav1.ObjectMeta
	// Status is the stored status. That of a session job has only the common part.
	Status *v1beta1.FlinkDeploymentStatus

	// Written is the resource's spec.
	Written *ResolvedSpec
	// Decisions are those of the autoscaler that are in force, or nil.
	Decisions *v1beta1.AutoscalerStatus
	// Desired is what should run: Written, with the Decisions laid over it.
	Desired *ResolvedSpec
	// LastReconciled is the spec that was last acted on, or nil if none was.
	LastReconciled *ResolvedSpec
	// Record is status.reconciliationStatus.lastReconciledSpec exactly as it is stored, or nil.
	Record *Record

	// DecodeError is set if the resource or its Record does not decode. Nothing can be done to it then.
	DecodeError string
	// SessionClusterName names the FlinkDeployment that a session job runs on.
	SessionClusterName string

	sessionCluster *flink.Cluster
	defaults       flink.Defaults
	// edit caches the comparison of LastReconciled with Desired, which one decision needs many times.
	edit func() Change
}

// Record is a spec in the form in which a status stores it.
type Record = v1beta1.RecordedSpec[v1beta1.FlinkDeploymentSpec]

// ResolvedSpec is one spec with its defaults and its effective configuration worked out.
type ResolvedSpec struct {
	// Spec is the spec as it is written. That of a session job has only the common part.
	Spec *v1beta1.FlinkDeploymentSpec
	// Cluster is, for a session job, its session cluster as that is deployed, or nil if there is none.
	Cluster *flink.Cluster
	// Job is nil for a session cluster.
	Job      *flink.Job
	Config   flink.Config
	Operator *flink.OperatorSettings

	isSessionJob bool
}

// FromDeployment resolves a FlinkDeployment.
func FromDeployment(object *v1beta1.FlinkDeployment, defaults flink.Defaults) *Workload {
	w := &Workload{Meta: &object.ObjectMeta, Status: &object.Status, defaults: defaults}
	w.resolveSpecs(&object.Spec, object.Undecodable())
	// What runs decides the kind, because a job may have been added or removed while the webhook was absent.
	if cmp.Or(w.LastReconciled, w.Desired).Job == nil {
		w.Kind = SessionCluster
	}
	return w
}

// FromSessionJob resolves a FlinkSessionJob. The cluster is its session cluster as that is deployed, or nil.
func FromSessionJob(object *v1beta1.FlinkSessionJob, cluster *flink.Cluster, defaults flink.Defaults) *Workload {
	w := &Workload{
		Kind:               SessionJob,
		Meta:               &object.ObjectMeta,
		Status:             &v1beta1.FlinkDeploymentStatus{CommonStatus: object.Status},
		SessionClusterName: SessionClusterName(object),
		sessionCluster:     cluster,
		defaults:           defaults,
	}
	w.resolveSpecs(&v1beta1.FlinkDeploymentSpec{CommonSpec: object.Spec.CommonSpec}, object.Undecodable())
	return w
}

// SessionClusterName names the cluster that a session job runs on, even if its spec was changed to name another.
func SessionClusterName(job *v1beta1.FlinkSessionJob) string {
	record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](job.Status.ReconciliationStatus.LastReconciledSpec)
	if record != nil {
		return record.Spec.DeploymentName
	}
	return job.Spec.DeploymentName
}

func (w *Workload) resolveSpecs(spec *v1beta1.FlinkDeploymentSpec, undecodable *v1beta1.DecodeFault) {
	record, err := v1beta1.ParseRecordedSpec[v1beta1.FlinkDeploymentSpec](w.Status.ReconciliationStatus.LastReconciledSpec)
	if undecodable != nil {
		w.DecodeError = undecodable.Cause()
	} else if err != nil {
		w.DecodeError = err.Error()
	}
	w.Record = record
	w.Written = w.resolve(spec)
	w.LastReconciled = w.resolveRecord(record)
	w.Decisions = w.decisionsInForce()
	w.Desired = w.WithDecisions(w.Decisions)
	w.edit = sync.OnceValue(func() Change { return Compare(w.LastReconciled, w.Desired) })
}

func (w *Workload) resolve(spec *v1beta1.FlinkDeploymentSpec) *ResolvedSpec {
	if w.Kind == SessionJob {
		jobSpec := &v1beta1.FlinkSessionJobSpec{CommonSpec: spec.CommonSpec}
		job := flink.NewSessionJob(w.Meta.Namespace, w.Meta.Name, jobSpec, w.sessionCluster, w.defaults)
		return &ResolvedSpec{
			Spec:         spec,
			Cluster:      w.sessionCluster,
			Job:          job,
			Config:       job.Config,
			Operator:     job.Operator,
			isSessionJob: true,
		}
	}
	cluster := flink.NewCluster(w.Meta.Namespace, w.Meta.Name, spec, w.defaults)
	return &ResolvedSpec{
		Spec:     spec,
		Cluster:  cluster,
		Job:      cluster.Job,
		Config:   cluster.Config,
		Operator: cluster.Operator,
	}
}

// resolveRecord puts the user's upgradeMode back. In a record, that field says how the job was restored, because the
// Apache operator reads it so.
func (w *Workload) resolveRecord(record *Record) *ResolvedSpec {
	if record == nil {
		return nil
	}
	spec := record.Spec
	if spec.Job != nil && w.Status.Sluice != nil {
		spec.Job = spec.Job.DeepCopy()
		spec.Job.UpgradeMode = w.Status.Sluice.UpgradeMode
	}
	return w.resolve(&spec)
}

// EncodeRecord returns the text that the resource's status stores for a record.
func (w *Workload) EncodeRecord(record Record) string {
	record.Metadata.APIVersion = v1beta1.GroupVersion.String()
	// Encoding cannot fail, because the spec was decoded from JSON.
	var text []byte
	if w.Kind == SessionJob {
		spec := v1beta1.FlinkSessionJobSpec{CommonSpec: record.Spec.CommonSpec, DeploymentName: w.SessionClusterName}
		text, _ = json.Marshal(v1beta1.RecordedSpec[v1beta1.FlinkSessionJobSpec]{Spec: spec, Metadata: record.Metadata})
	} else {
		text, _ = json.Marshal(record)
	}
	return string(text)
}

// LastStable returns the last spec that was seen to work, or nil.
func (w *Workload) LastStable() *ResolvedSpec {
	record, _ := v1beta1.ParseRecordedSpec[v1beta1.FlinkDeploymentSpec](w.Status.ReconciliationStatus.LastStableSpec)
	return w.resolveRecord(record)
}

// IsStable reports whether the last reconciled spec is also the last stable one.
func (w *Workload) IsStable() bool {
	return w.Status.ReconciliationStatus.LastStableSpec == w.Status.ReconciliationStatus.LastReconciledSpec
}

// Deployed returns the spec of the current run. If nothing runs, it returns LastReconciled, which may be nil.
func (w *Workload) Deployed() *ResolvedSpec {
	if run := w.Run(); run != nil && run.Rollback {
		return cmp.Or(w.LastStable(), w.LastReconciled)
	}
	return w.LastReconciled
}

// Run returns the current run as the status stores it, or nil.
func (w *Workload) Run() *v1beta1.Run {
	if w.Status.Sluice == nil {
		return nil
	}
	return w.Status.Sluice.Run
}

// Edit returns what it takes to get from LastReconciled to Desired. If no spec was reconciled yet, that is Restart.
func (w *Workload) Edit() Change {
	if w.LastReconciled == nil {
		return Restart
	}
	return w.edit()
}

// Edited reports whether the spec asks for something that has not been acted on.
func (w *Workload) Edited() bool { return w.Edit() != Unchanged }

// ResourceKind returns v1beta1.KindDeployment or v1beta1.KindSessionJob.
func (w *Workload) ResourceKind() string {
	if w.Kind == SessionJob {
		return v1beta1.KindSessionJob
	}
	return v1beta1.KindDeployment
}

// Deleting reports whether the resource is being deleted.
func (w *Workload) Deleting() bool { return w.Meta.DeletionTimestamp != nil }

// Annotated reports whether the resource has the annotation, with the value "true".
func (w *Workload) Annotated(annotation string) bool { return w.Meta.Annotations[annotation] == "true" }

// Suspended reports whether the spec asks for the job to be suspended.
func (w *Workload) Suspended() bool { return w.Kind != SessionCluster && w.Desired.Suspended() }

// Resumes reports whether the spec asks a suspended job to run.
func (w *Workload) Resumes() bool {
	wasSuspended := w.LastReconciled.Suspended() && w.IsStable() && w.Run() == nil
	return wasSuspended && !w.Suspended()
}

// Suspended reports whether the spec has a job, and that job is suspended. The spec may be nil.
func (s *ResolvedSpec) Suspended() bool {
	return s.HasJob() && s.Job.Spec.State == v1beta1.JobSuspended
}

// HasJob reports whether the spec has a job. The spec may be nil.
func (s *ResolvedSpec) HasJob() bool { return s != nil && s.Job != nil }

// UpgradeMode returns the job's upgradeMode, or "" if there is no job. The spec may be nil.
func (s *ResolvedSpec) UpgradeMode() v1beta1.UpgradeMode {
	if !s.HasJob() {
		return ""
	}
	return s.Job.Spec.UpgradeMode
}

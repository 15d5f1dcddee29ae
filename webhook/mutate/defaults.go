// Package mutate works out the defaults and owner references that admission adds to a resource. It is pure.
package mutate

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Apply returns a copy of the new object with what admission adds. It adds on create; on update it only restores
// what the old object had, so that it never changes what an existing job runs.
func Apply(in rules.Input, trackedByArgoCD bool) v1beta1.Object {
	object := in.New.Object.DeepCopyObject().(v1beta1.Object)
	if v1beta1.IsCanary(object) || object.Undecodable() != nil {
		return object
	}
	var old v1beta1.Object
	if in.Old != nil && !v1beta1.IsCanary(in.Old.Object) {
		old = in.Old.Object
	}
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		old, _ := old.(*v1beta1.FlinkDeployment)
		defaultDeployment(object, old, in.New.Cluster)
	case *v1beta1.FlinkSessionJob:
		old, _ := old.(*v1beta1.FlinkSessionJob)
		view := *in.New.Job
		// A cluster that could not be read may give the parallelism.
		view.ParallelismDefaulted = view.ParallelismDefaulted && (old != nil || in.Facts.Target.Exists != rules.Unknown)
		defaultSessionJob(object, old, &view)
	default:
		return object
	}
	if job := rules.JobSpecOf(object); job != nil && job.UpgradeMode == "" {
		job.UpgradeMode = upgradeMode(in, old)
	}
	if old != nil {
		keepOwnership(object, old)
	} else {
		setOwnership(object, in, trackedByArgoCD)
	}
	return object
}

// upgradeMode returns the mode of a job that names none. Unlike the constants, it is restored whatever it was,
// since leaving a field out is no way to ask for the loss of state.
func upgradeMode(in rules.Input, old v1beta1.Object) v1beta1.UpgradeMode {
	if old == nil {
		return rules.DefaultUpgradeMode(in)
	}
	had := rules.JobSpecOf(old)
	if had == nil {
		return ""
	}
	confirmation := in.New.Object.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss]
	if had.UpgradeMode.Stateful() && confirmation == strconv.FormatInt(old.GetGeneration(), 10) {
		return v1beta1.UpgradeStateless
	}
	return had.UpgradeMode
}

// Only constants are stored. A derived value, such as the version from an image's tag, would go stale.
var (
	constantJob     = v1beta1.JobSpec{State: v1beta1.JobRunning, Parallelism: ptr.To[int32](1)}
	constantCluster = v1beta1.FlinkDeploymentSpec{
		CommonSpec: v1beta1.CommonSpec{Job: &constantJob}, Mode: v1beta1.ModeNative, ServiceAccount: ptr.To(flink.DefaultServiceAccount),
	}
)

// fill sets an absent field to its constant, if the old object had that. An old value that is not the constant is
// never restored: who removes "state: suspended" means the job to run.
func fill[T comparable](field *T, constant, had T) {
	var absent T
	if *field == absent && had == constant {
		*field = constant
	}
}

func fillPointer[T comparable](field **T, constant, had *T) {
	if *field == nil && ptr.Equal(had, constant) {
		*field = ptr.To(*constant)
	}
}

func defaultDeployment(object, old *v1beta1.FlinkDeployment, view *flink.Cluster) {
	had := &constantCluster
	if old != nil {
		had = &old.Spec
	}
	fill(&object.Spec.Mode, constantCluster.Mode, had.Mode)
	if !view.NamesServiceAccount() {
		fillPointer(&object.Spec.ServiceAccount, constantCluster.ServiceAccount, had.ServiceAccount)
	}
	defaultJob(object.Spec.Job, had.Job, view.Job)
}

func defaultSessionJob(object, old *v1beta1.FlinkSessionJob, view *flink.Job) {
	had, labelled := &constantJob, true
	if old != nil {
		had = old.Spec.Job
		_, labelled = old.Labels[v1beta1.LabelTargetSession]
	}
	defaultJob(object.Spec.Job, had, view)
	if name := object.Spec.DeploymentName; labelled && name != "" && validation.IsValidLabelValue(name) == nil {
		object.Labels = with(object.Labels, v1beta1.LabelTargetSession, name)
	}
}

func defaultJob(job, had *v1beta1.JobSpec, view *flink.Job) {
	if job == nil || had == nil {
		return
	}
	fill(&job.State, constantJob.State, had.State)
	if view.ParallelismDefaulted {
		fillPointer(&job.Parallelism, constantJob.Parallelism, had.Parallelism)
	}
}

func with(pairs map[string]string, key, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[key] = value
	return pairs
}

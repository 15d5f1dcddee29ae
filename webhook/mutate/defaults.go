// Package mutate works out the defaults and owner references that admission adds to a resource. It is pure.
// Apply returns the changed object, and Patch turns the change into a JSON patch.
package mutate

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Apply returns a copy of the new object with what admission adds. It adds only on create. On update it restores
// what the old object had and nothing else, because a new value would restart a running job.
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
		if old == nil && in.Facts.Target.Exists == rules.Unknown {
			view.ParallelismDefaulted = false // The cluster, which could not be read, may set the parallelism.
		}
		defaultSessionJob(object, old, &view)
	default:
		return object
	}
	if job := rules.CommonSpecOf(object).Job; job != nil && job.UpgradeMode == "" {
		job.UpgradeMode = upgradeMode(in, old)
	}
	if old != nil {
		keepOwnership(object, old)
	} else {
		setOwnership(object, in, trackedByArgoCD)
	}
	return object
}

// upgradeMode returns the mode of a job that names none. Unlike the constant defaults, the old mode is restored
// whatever it was, because leaving a field out must not lose a job's state.
func upgradeMode(in rules.Input, old v1beta1.Object) v1beta1.UpgradeMode {
	if old == nil {
		return rules.DefaultUpgradeMode(in)
	}
	previous := rules.CommonSpecOf(old).Job
	if previous == nil {
		return ""
	}
	confirmation := in.New.Object.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss]
	if previous.UpgradeMode.Stateful() && confirmation == strconv.FormatInt(old.GetGeneration(), 10) {
		return v1beta1.UpgradeStateless
	}
	return previous.UpgradeMode
}

// Only constant defaults are stored. A derived one, such as the version from an image's tag, would become outdated.
var (
	constantJob     = v1beta1.JobSpec{State: v1beta1.JobRunning, Parallelism: new(int32(1))}
	constantCluster = v1beta1.FlinkDeploymentSpec{
		CommonSpec:     v1beta1.CommonSpec{Job: &constantJob},
		Mode:           v1beta1.ModeNative,
		ServiceAccount: new(flink.DefaultServiceAccount),
	}
)

// fill sets an absent field to its constant default, if the old object had that value. It restores no other value: a
// user who removes "state: suspended" wants the job to run. On create, the constants stand in for the old object.
func fill[T comparable](field *T, constant, previous T) {
	var absent T
	if *field == absent && previous == constant {
		*field = constant
	}
}

func fillPointer[T comparable](field **T, constant, previous *T) {
	if *field == nil && ptr.Equal(previous, constant) {
		*field = new(*constant)
	}
}

func defaultDeployment(object, old *v1beta1.FlinkDeployment, view *flink.Cluster) {
	previous := &constantCluster
	if old != nil {
		previous = &old.Spec
	}
	fill(&object.Spec.Mode, constantCluster.Mode, previous.Mode)
	if !view.NamesServiceAccount() {
		fillPointer(&object.Spec.ServiceAccount, constantCluster.ServiceAccount, previous.ServiceAccount)
	}
	defaultJob(object.Spec.Job, previous.Job, view.Job)
}

func defaultSessionJob(object, old *v1beta1.FlinkSessionJob, view *flink.Job) {
	previous := &constantJob
	labelled := true
	if old != nil {
		previous = old.Spec.Job
		_, labelled = old.Labels[v1beta1.LabelTargetSession]
	}
	defaultJob(object.Spec.Job, previous, view)
	if name := object.Spec.DeploymentName; labelled && name != "" && validation.IsValidLabelValue(name) == nil {
		metav1.SetMetaDataLabel(&object.ObjectMeta, v1beta1.LabelTargetSession, name)
	}
}

func defaultJob(job, previous *v1beta1.JobSpec, view *flink.Job) {
	if job == nil || previous == nil {
		return
	}
	fill(&job.State, constantJob.State, previous.State)
	if view.ParallelismDefaulted {
		fillPointer(&job.Parallelism, constantJob.Parallelism, previous.Parallelism)
	}
}

package rules

import (
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/image"
)

// Evaluate returns every finding, errors first. An update is refused only for what it introduces: an error that the
// old object had too comes back as a warning.
func Evaluate(in Input) []Finding {
	v := runChecks(in, nil)
	if in.Old != nil && len(Errors(v.findings)) > 0 {
		before := in
		before.New = *in.Old
		before.Facts.Jar = artifact.Result{} // The probe was of the new jar.
		if !ptr.Equal(v1beta1.SQLOf(in.New.Object).Reference(), v1beta1.SQLOf(in.Old.Object).Reference()) {
			before.Facts.Script = Script{}
		}
		before.Facts.Pods = in.Facts.OldPods
		v = runChecks(in, runChecks(before, nil).seen)
	}
	checkJobsOnCluster(v)
	SortErrorsFirst(v.findings)
	return v.findings
}

// runChecks applies the checks for the kind of in.New. An error that is among the inherited ones only warns.
func runChecks(in Input, inherited map[findingKey]bool) *validation {
	v := &validation{
		Input:      in,
		findingSet: newFindingSet(inherited, in.SeverityOverride),
		cluster:    in.New.Cluster,
		job:        in.New.Job,
		config:     in.New.Config(),
	}
	checks := snapshotChecks
	switch object := in.New.Object.(type) {
	case *v1beta1.FlinkDeployment:
		checks = deploymentChecks
		v.deployment = object
		v.own = v.cluster.Own
		v.operator = v.cluster.Operator
	case *v1beta1.FlinkSessionJob:
		checks = sessionJobChecks
		v.sessionJob = object
		v.own = v.job.Own
		v.operator = v.job.Operator
	case *v1beta1.FlinkStateSnapshot:
		v.snapshot = object
	}
	switch {
	case !SpecDecodes(in.New.written()):
		checks = []check{checkDecodes}
	case v.own.Err != nil:
		// Every other check would look at a configuration that the author did not write.
		checks = []check{checkSize, checkConfigReadable}
	}
	for _, check := range checks {
		check(v)
	}
	return v
}

// validation is one run of the checks over one version of a resource.
type validation struct {
	Input
	findingSet

	// One of these three is the object as it is written, and the others are nil.
	deployment *v1beta1.FlinkDeployment
	sessionJob *v1beta1.FlinkSessionJob
	snapshot   *v1beta1.FlinkStateSnapshot

	// cluster is nil for a snapshot, and for a session job whose cluster is not known.
	cluster *flink.Cluster
	// job is nil for a snapshot and for a session cluster.
	job *flink.Job
	// config is the effective configuration, and operator has the kubernetes.operator.* settings in it.
	config   flink.Config
	operator *flink.OperatorSettings
	// own is the resource's own flinkConfiguration, without what it inherits.
	own flink.Layer
	// These are worked out by the first call of container.
	jobManagerFiles, taskManagerFiles *image.Container
}

// configKnown reports whether the effective configuration is complete. That of a session job needs its cluster.
func (v *validation) configKnown() bool { return v.cluster != nil && v.cluster.Own.Err == nil }

// setsKey reports whether the resource itself sets the key, and does not just inherit it.
func (v *validation) setsKey(key string) bool {
	_, found := v.own.Config[key]
	return found
}

// reportKey is like report, for the field from which a Flink key gets its value.
func (v *validation) reportKey(rule Rule, key, message, fix string) {
	v.report(rule, v.config.Field(key), message, fix)
}

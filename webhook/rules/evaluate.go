package rules

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	deploymentChecks = []func(*review){
		checkSize, checkTemplateLimits, checkNulls, checkVariables,
		checkUnknownFields, checkDeploymentFields, checkVersion, checkImages, checkConfig, checkReplicas, checkIngress,
		checkLogFiles, checkResources, checkMemory, checkTemplates, checkHA, checkStorage, checkPlugins, checkApplicationJar,
		checkJob, checkAutoscaler, checkReferences, checkApacheNeeds, checkDeploymentUpdate, checkOwner,
		checkLaunch, checkRendering, checkSupported, checkEffect, checkStateCredentials, checkKeys,
		checkBooleans, checkUpgradeModeChosen,
	}
	sessionJobChecks = []func(*review){
		checkSize, checkNulls, checkVariables,
		checkUnknownFields, checkDeploymentName, checkConfig, checkSessionJar, checkJob, checkAutoscaler, checkLastState,
		checkStorage, checkPlugins, checkApacheNeeds, checkSessionJobUpdate, checkOwner, checkSupported, checkEffect, checkStateCredentials, checkKeys,
		checkBooleans, checkUpgradeModeChosen,
	}
	snapshotChecks = []func(*review){checkSize, checkVariables, checkUnknownFields, checkSnapshot, checkStateCredentials}
)

// Evaluate returns every finding, errors first. An update is refused only for what it introduces: a fault that
// the old object had too comes back as a warning.
func Evaluate(in Input) []Finding {
	r := run(in, nil)
	if in.Old != nil && len(Errors(r.findings)) > 0 {
		before := in
		before.New, before.Facts.Jar = *in.Old, artifact.Result{}
		r = run(in, run(before, nil).faults)
	}
	checkJobsOnCluster(r)
	SortErrorsFirst(r.findings)
	return r.findings
}

// run applies the checks for the subject's kind. The inherited faults only warn.
func run(in Input, inherited map[fault]bool) *review {
	r := &review{Input: in, cluster: in.New.Cluster, job: in.New.Job, ledger: newLedger(inherited, in.SeverityOverride)}
	checks := snapshotChecks
	switch object := in.New.Object.(type) {
	case *v1beta1.FlinkDeployment:
		checks, r.deployment = deploymentChecks, object
		r.config, r.own = r.cluster.Config, r.cluster.Own
		r.operator = r.cluster.Operator
	case *v1beta1.FlinkSessionJob:
		checks, r.sessionJob = sessionJobChecks, object
		r.config, r.own = r.job.Config, r.job.Own
		r.operator = r.job.Operator
	case *v1beta1.FlinkStateSnapshot:
		r.snapshot = object
	}
	switch {
	case !SpecDecodes(in.New.Object):
		checks = []func(*review){checkDecodes}
	case r.own.Err != nil:
		// Every other rule would judge a configuration that the author did not write.
		checks = []func(*review){checkSize, checkConfigReadable}
	}
	for _, check := range checks {
		check(r)
	}
	return r
}

// review is one run of the checks over one subject. Of deployment, sessionJob and snapshot, one is set.
type review struct {
	Input
	deployment *v1beta1.FlinkDeployment
	sessionJob *v1beta1.FlinkSessionJob
	snapshot   *v1beta1.FlinkStateSnapshot

	cluster  *flink.Cluster
	job      *flink.Job
	config   flink.Config
	operator *flink.OperatorSettings
	own      flink.Layer
	ledger
}

// configKnown reports whether the effective configuration is whole. A session job's is not without its cluster.
func (r *review) configKnown() bool { return r.cluster != nil && r.cluster.Own.Err == nil }

// owns reports whether the resource itself sets the key, and does not just inherit it.
func (r *review) owns(key string) bool {
	_, found := r.own.Config[key]
	return found
}

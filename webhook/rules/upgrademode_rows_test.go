package rules_test

// managed is metadata in which a manager owns these fields of spec.job.
func managed(manager, fields string) string {
	return `metadata: {managedFields: [{manager: ` + manager + `, fieldsV1: {"f:spec": {"f:job": {` + fields + `}}}}]}`
}

func lastApplied(job string) string {
	return `, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"job": {` + job + `}}}'}}`
}

// underApache makes a layer an edit of a resource that the Apache operator runs.
func underApache(state string) string {
	return `old: {recorded: {}, status: {jobStatus: {state: ` + state + `}}}, `
}

const (
	ownsMode      = `"f:upgradeMode": {}`
	newBothWays   = `job: {args: [--fast], upgradeMode: last-state}`
	inJobManager  = `execution.checkpointing.storage: jobmanager`
	restartedOnce = `spec: {restartNonce: 1}`
)

var (
	storedDefault = stateOnS3 + `, ` + stateless + `, ` + managed("helm", `"f:jarURI": {}`)
	runningJob    = `recorded: {}, status: {jobStatus: {state: RUNNING}, sluice: {` + atWork + `}}`
)

var upgradeModeRows = []row{
	{"upgrade-mode-unset", refuse, app, stateOnS3, running + newArguments, running + newBothWays, "set upgradeMode to last-state or savepoint in this edit"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, running + newArguments, running + suspend, "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, running + `job: {args: [--fast], state: suspended}`, running + redeploy, "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, running + restartedOnce, running + config(operator+`job.restart.failed: true`), "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, running + config(`execution.checkpointing.dir: null`), deployed(neverWorked, "CREATED") + newArguments, "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, deployed(atWork, "FAILED") + newArguments, deployed(atWork, "FINISHED") + newArguments, "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3, underApache("RUNNING") + newArguments, underApache("CREATED") + newArguments, "from empty state"},
	{"upgrade-mode-unset", refuse, job, haCluster, running + newArguments, running + `job: {args: [--fast], upgradeMode: stateless}`, "from empty state"},
	{"upgrade-mode-unset", refuse, app, storedDefault, running + newArguments, running + newArguments + `, ` + managed("helm", ownsMode), "write upgradeMode: stateless"},
	{"upgrade-mode-unset", refuse, app, storedDefault, running + newArguments + lastApplied(``), running + newArguments + lastApplied(`"upgradeMode": "stateless"`), "write upgradeMode: stateless"},
	{"upgrade-mode-unset", refuse, app, storedDefault, running + newArguments, running + newArguments + `, metadata: {annotations: {sluice.dev/stateless: "true"}}`, `sluice.dev/stateless: "true"`},
	{"upgrade-mode-unset", refuse, app, stateOnS3 + `, ` + stateless + `, ` + managed("fabric8-kubernetes-client", ownsMode),
		running + newArguments + lastApplied(``), running + newArguments, "from empty state"},
	{"upgrade-mode-unset", refuse, app, stateOnS3 + `, ` + suspend, deployed(`restore: {source: Empty}`, "FINISHED") + resume,
		deployed(`restore: {source: Initial}`, "FINISHED") + resume, "newest checkpoint under s3://state/checkpoints"},
	{"upgrade-mode-unset", refuse, app, stateOnS3 + `, ` + suspend, suspended + resume, suspended + newArguments, "savepoint in this edit"},
	{"upgrade-mode-unset", refuse, session, config(checkpointsOnS3, savepointsOnS3) + `, jobs: [{` + runningJob + `}]`,
		running + restartedOnce, running + restartedOnce + `, jobs: [{` + savepointMode + `, ` + runningJob + `}]`, `FlinkSessionJob "orders"`},

	{"checkpoints-in-memory", refuse, app, lastStateApp, config(inJobManager), config(`execution.checkpointing.storage: filesystem`), "5 MiB"},
	{"checkpoints-in-memory", refuse, app, savepointApp, config(`state.checkpoint-storage: JobManager`), config(`state.backend.type: hashmap`), "to filesystem"},
	{"checkpoints-in-memory", refuse, app, savepointApp, `defaults: {` + inJobManager + `}`, `defaults: {` + inJobManager + `}, ` + config(`execution.checkpointing.storage: filesystem`), "5 MiB"},
	{"checkpoints-in-memory", refuse, app, savepointApp + `, spec: {flinkVersion: v1_20}`, config(`state.backend: JOBMANAGER, execution.checkpointing.storage: filesystem`),
		config(`state.backend: filesystem`), "to hashmap"},
	{"checkpoints-in-memory", refuse, app, savepointApp + `, spec: {flinkVersion: v1_20}`, config(`state.backend.type: org.apache.flink.runtime.state.memory.MemoryStateBackendFactory`),
		config(inJobManager, `state.backend.type: org.apache.flink.runtime.state.filesystem.FsStateBackendFactory`), "to hashmap"},
	{"checkpoints-in-memory", refuse, job, savepointJob, cluster(config(inJobManager)), cluster(config(inJobManager)) + `, ` + config(`execution.checkpointing.storage: filesystem`), "spec.job.upgradeMode"},
	{"checkpoints-in-memory", warn, app, config(inJobManager), config(haOnS3), ``, "5 MiB"},
	{"cluster-breaks-job", refuse, session, stateOnS3 + `, jobs: [{` + lastState + `}]`, `old: {}, ` + config(inJobManager), `old: {}`, "5 MiB"},
}

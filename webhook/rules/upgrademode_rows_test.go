package rules_test

// managed is metadata in which a manager owns these fields of spec.job.
func managed(manager, fields string) string {
	return `metadata: {managedFields: [{manager: ` + manager + `, fieldsV1: {"f:spec": {"f:job": {` + fields + `}}}}]}`
}

func lastApplied(job string) string {
	return `, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"job": {` + job +
		`}}}'}}`
}

// underApache makes a layer an edit of a resource that the Apache operator runs.
func underApache(state string) string {
	return `old: {recorded: {}, status: {jobStatus: {state: ` + state + `}}}, `
}

const (
	ownsMode            = `"f:upgradeMode": {}`
	newArgumentsAndMode = `job: {args: [--fast], upgradeMode: last-state}`
	inJobManager        = `execution.checkpointing.storage: jobmanager`
	restartedOnce       = `spec: {restartNonce: 1}`
)

var (
	storedDefault = stateOnS3 + `, ` + stateless + `, ` + managed("helm", `"f:jarURI": {}`)
	runningJob    = `recorded: {}, status: {jobStatus: {state: RUNNING}, sluice: {` + hasRun + `}}`
)

var upgradeModeRows = []row{
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   running + newArguments,
		good:  running + newArgumentsAndMode,
		says:  "set upgradeMode to last-state or savepoint in this edit",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   running + newArguments,
		good:  running + suspend,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   running + `job: {args: [--fast], state: suspended}`,
		good:  running + redeploy,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   running + restartedOnce,
		good:  running + config(operator+`job.restart.failed: true`),
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   running + config(`execution.checkpointing.dir: null`),
		good:  deployed(neverRan, "CREATED") + newArguments,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   deployed(hasRun, "FAILED") + newArguments,
		good:  deployed(hasRun, "FINISHED") + newArguments,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3,
		bad:   underApache("RUNNING") + newArguments,
		good:  underApache("CREATED") + newArguments,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: job,
		given: haCluster,
		bad:   running + newArguments,
		good:  running + `job: {args: [--fast], upgradeMode: stateless}`,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: storedDefault,
		bad:   running + newArguments,
		good:  running + newArguments + `, ` + managed("helm", ownsMode),
		says:  "write upgradeMode: stateless",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: storedDefault,
		bad:   running + newArguments + lastApplied(``),
		good:  running + newArguments + lastApplied(`"upgradeMode": "stateless"`),
		says:  "write upgradeMode: stateless",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: storedDefault,
		bad:   running + newArguments,
		good:  running + newArguments + `, metadata: {annotations: {sluice.dev/stateless: "true"}}`,
		says:  `sluice.dev/stateless: "true"`,
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3 + `, ` + stateless + `, ` + managed("fabric8-kubernetes-client", ownsMode),
		bad:   running + newArguments + lastApplied(``),
		good:  running + newArguments,
		says:  "from empty state",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3 + `, ` + suspend,
		bad:   deployed(`restore: {source: Empty}`, "FINISHED") + resume,
		good:  deployed(`restore: {source: Initial}`, "FINISHED") + resume,
		says:  "newest checkpoint under s3://state/checkpoints",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: app,
		given: stateOnS3 + `, ` + suspend,
		bad:   suspended + resume,
		good:  suspended + newArguments,
		says:  "savepoint in this edit",
	},
	{
		rule: "upgrade-mode-unset", want: refuse, on: session,
		given: config(checkpointsOnS3, savepointsOnS3) + `, jobs: [{` + runningJob + `}]`,
		bad:   running + restartedOnce,
		good:  running + restartedOnce + `, jobs: [{` + savepointMode + `, ` + runningJob + `}]`,
		says:  `FlinkSessionJob "orders"`,
	},

	{
		rule: "changelog-standalone", want: warnIfGateOnly, on: app,
		given: savepointApp,
		bad:   `spec: {mode: standalone}, ` + config(`state.changelog.enabled: "true"`),
		good:  config(`state.changelog.enabled: "true"`),
		says:  "NO_CLAIM",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: app,
		given: lastStateApp,
		bad:   config(inJobManager),
		good:  config(`execution.checkpointing.storage: filesystem`),
		says:  "5 MiB",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: app,
		given: savepointApp,
		bad:   config(`state.checkpoint-storage: JobManager`),
		good:  config(`state.backend.type: hashmap`),
		says:  "to filesystem",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: app,
		given: savepointApp,
		bad:   `defaults: {` + inJobManager + `}`,
		good:  `defaults: {` + inJobManager + `}, ` + config(`execution.checkpointing.storage: filesystem`),
		says:  "5 MiB",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: app,
		given: savepointApp + `, spec: {flinkVersion: v1_20}`,
		bad:   config(`state.backend: JOBMANAGER, execution.checkpointing.storage: filesystem`),
		good:  config(`state.backend: filesystem`),
		says:  "to hashmap",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: app,
		given: savepointApp + `, spec: {flinkVersion: v1_20}`,
		bad:   config(`state.backend.type: org.apache.flink.runtime.state.memory.MemoryStateBackendFactory`),
		good:  config(inJobManager, `state.backend.type: org.apache.flink.runtime.state.filesystem.FsStateBackendFactory`),
		says:  "to hashmap",
	},
	{
		rule: "checkpoints-in-memory", want: refuse, on: job,
		given: savepointJob,
		bad:   cluster(config(inJobManager)),
		good:  cluster(config(inJobManager)) + `, ` + config(`execution.checkpointing.storage: filesystem`),
		says:  "spec.job.upgradeMode",
	},
	{
		rule: "checkpoints-in-memory", want: warn, on: app,
		given: config(inJobManager),
		bad:   config(haOnS3),
		says:  "5 MiB",
	},
	{
		rule: "cluster-breaks-job", want: refuse, on: session,
		given: stateOnS3 + `, jobs: [{` + lastState + `}]`,
		bad:   `old: {}, ` + config(inJobManager),
		good:  `old: {}`,
		says:  "5 MiB",
	},
}

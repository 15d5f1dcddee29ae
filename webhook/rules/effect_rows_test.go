package rules_test

const (
	hasRun       = `run: {step: Started, worked: true}, restore: {source: Empty}`
	neverRan     = `run: {step: Started}, restore: {source: Initial}`
	atSavepoint  = `restore: {source: Savepoint, path: "s3://state/savepoints/last"}`
	newArguments = `job: {args: [--fast]}`
	stateless    = `job: {upgradeMode: stateless}`
	suspend      = `job: {state: suspended}`
	resume       = `job: {state: running}`
	redeploy     = `job: {savepointRedeployNonce: 1, initialSavepointPath: "s3://state/s"}`
	checkpointed = `execution.checkpointing.interval: 1 min`
)

var (
	stateOnS3      = config(haOnS3, checkpointsOnS3, savepointsOnS3)
	savepointApp   = savepointMode + `, ` + stateOnS3
	lastStateApp   = lastState + `, ` + config(haOnS3, checkpointsOnS3, savepointsOnS3, checkpointed)
	savepointJob   = savepointMode + `, ` + haCluster
	suspendedState = `job: {upgradeMode: savepoint, state: suspended}, ` + stateOnS3
)

// deployed makes a layer an edit of generation 7 of a resource that Sluice runs, with this in its status.sluice.
func deployed(sluiceStatus, state string) string {
	return `old: {recorded: {}, metadata: {generation: 7}, status: {jobStatus: {state: ` + state + `}, sluice: {` +
		sluiceStatus + `}}}, `
}

func confirming(generation string) string {
	return `, metadata: {annotations: {sluice.dev/confirm-state-loss: "` + generation + `"}}`
}

var (
	running   = deployed(hasRun, "RUNNING")
	suspended = deployed(atSavepoint, "FINISHED")
)

var effectRows = []row{
	{
		rule: "state-ignored", want: refuseFull, on: app,
		given: savepointApp,
		bad:   running + config(`execution.runtime-mode: batch`),
		good:  deployed(neverRan, "CREATED") + config(`execution.runtime-mode: batch`),
		says:  "batch mode",
	},
	{
		rule: "state-ignored", want: refuseFull, on: app,
		given: `job: {jarURI: null, upgradeMode: savepoint, sql: {script: "` + insert + `"}}, ` + stateOnS3,
		bad:   running + withScript("SET 'execution.runtime-mode' = 'batch';"+insert),
		good:  running + withScript(insert),
		says:  "batch mode",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: savepointApp,
		bad:   running + newArguments,
		good:  running + lastState,
		says:  "restarts the job from a new savepoint.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: job,
		given: savepointJob,
		bad:   running + newArguments,
		good:  running + `job: {savepointTriggerNonce: 1}`,
		says:  "from a new savepoint.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: savepointApp,
		bad:   deployed(hasRun, "RESTARTING") + newArguments,
		good:  running + suspend,
		says:  "from its last checkpoint.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: lastStateApp,
		bad:   running + `spec: {restartNonce: 1}`,
		good:  `old: {}, spec: {restartNonce: 1}`,
		says:  "from its last checkpoint.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: lastStateApp,
		bad:   running + `spec: {flinkVersion: v2_2}`,
		good:  `old: {recorded: {}}, spec: {flinkVersion: v2_2}`,
		says:  "from a new savepoint.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: lastState + `, ` + stateOnS3,
		bad:   running + newArguments,
		good:  running,
		says:  "if it takes none",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		bad:  running + newArguments,
		good: running + config(operator+`job.restart.failed: true`),
		says: "restarts the job from empty state.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: savepointApp,
		bad:   running + redeploy,
		good:  running + `job: {initialSavepointPath: "s3://state/s"}`,
		says:  "from initialSavepointPath.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: suspendedState,
		bad:   suspended + resume,
		good:  suspended + newArguments,
		says:  "starts the job from the savepoint s3://state/savepoints/last.",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: suspendedState,
		bad:   suspended + redeploy,
		good:  suspended,
		says:  "will resume from initialSavepointPath",
	},
	{
		rule: "edit-restarts", want: warnFull, on: app,
		given: savepointApp,
		bad:   deployed(`restore: {source: Unknown}`, "FAILED") + newArguments,
		good:  running,
		says:  "only if its storage holds a checkpoint",
	},
	{
		rule: "edit-restarts", want: warnFull, on: session,
		given: stateOnS3,
		bad:   running + `spec: {restartNonce: 1}`,
		good:  running + `spec: {ingress: {template: flink.example.com}}`,
		says:  "come back from their last checkpoints",
	},
	{
		rule: "edit-restarts", want: warnFull, on: session,
		given: config(checkpointsOnS3, savepointsOnS3) + `, jobs: [{}, {}, {` + savepointMode + `}, {` + suspend +
			`}, {status: {sluice: {restore: {source: Initial}}}}]`,
		bad:  running + `spec: {restartNonce: 1}`,
		good: running,
		says: "stateful jobs (1) stop with a new savepoint and resume from it; its stateless jobs (2) restart from " +
			"empty state",
	},

	{
		rule: "state-loss-unconfirmed", want: refuseFull, on: app,
		given: savepointApp,
		bad:   running + stateless,
		good:  running + stateless + confirming("7"),
		says:  `sluice.dev/confirm-state-loss: "7"`,
	},
	{
		rule: "state-loss-unconfirmed", want: refuseFull, on: app,
		given: savepointApp,
		bad:   running + stateless + confirming("6"),
		good:  running + suspend,
		says:  "drops",
	},
	{
		rule: "state-loss-unconfirmed", want: refuseFull, on: job,
		given: savepointJob,
		bad:   running + `job: {upgradeMode: null}`,
		good:  deployed(neverRan, "CREATED") + stateless,
		says:  "drops",
	},
	{
		rule: "state-loss-unconfirmed", want: refuseFull, on: app,
		given: suspendedState,
		bad:   suspended + stateless,
		good:  deployed(`restore: {source: Empty}`, "FINISHED") + stateless,
		says:  "resumes",
	},
	{
		rule: "state-loss-unconfirmed", want: refuseFull, on: app,
		given: lastStateApp,
		bad:   running + `job: {upgradeMode: stateless, state: suspended}`,
		good:  running + `job: {upgradeMode: stateless, savepointRedeployNonce: 1, initialSavepointPath: "s3://state/s"}`,
		says:  "drops",
	},
}

var settingRows = []row{
	{
		rule: "config-value-invalid", want: refuse, on: app,
		bad:  config(operator + `periodic.checkpoint.interval: "0 3 * * *"`),
		good: config(operator + `periodic.checkpoint.interval: "0 0 3 * * ?"`),
		says: "Quartz",
	},
	{
		rule: "config-value-invalid", want: refuse, on: app,
		given: config(savepointsOnS3),
		bad:   config(operator + `periodic.savepoint.interval: daily`),
		good:  config(operator + `periodic.savepoint.interval: ""`),
		says:  "30 min",
	},
	{
		rule: "config-value-invalid", want: refuse, on: app,
		bad:  config(operator + `savepoint.format.type: UNKNOWN`),
		good: config(operator + `savepoint.format.type: native`),
		says: "CANONICAL or NATIVE",
	},
	{
		rule: "config-value-invalid", want: refuse, on: app,
		bad:  config(operator + `savepoint.history.max.count: -1`),
		good: config(operator + `savepoint.history.max.count: 0`),
		says: "0 or more",
	},
	{
		rule: "not-supported", want: warnFull, on: app,
		bad:  config(operator + `snapshot.resource.enabled: false`),
		good: config(operator + `snapshot.resource.enabled: true`),
		says: "always keeps",
	},
	{
		rule: "not-supported", want: warnFull, on: job,
		bad:  config(operator + `savepoint.trigger.grace-period: 1 min`),
		good: config(operator + `savepoint.history.max.age: 1 d`),
		says: "tracked in status",
	},
	{
		rule: "not-supported", want: warnFull, on: app,
		bad:  config(`execution.savepoint.path: "s3://state/s"`),
		good: `job: {initialSavepointPath: "s3://state/s"}`,
		says: "drops execution.savepoint.path",
	},
	{
		rule: "not-supported", want: warnFull, on: app,
		bad:  `metadata: {annotations: {sluice.dev/recover: "true"}}`,
		good: `metadata: {annotations: {sluice.dev/recover: snapshot}}`,
		says: "snapshot, resume or fresh",
	},
	{
		rule: "not-supported", want: warnFull, on: job,
		bad:  config(operator + `cluster.health-check.enabled: true`),
		good: cluster(config(operator + `cluster.health-check.enabled: true`)),
		says: "applications only",
	},
}

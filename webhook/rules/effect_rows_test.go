package rules_test

const (
	atWork       = `run: {step: Started, worked: true}, restore: {source: Empty}`
	neverWorked  = `run: {step: Started}, restore: {source: Initial}`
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

// deployed makes a layer an edit of generation 7 of a resource that Sluice runs, with this in its ledger.
func deployed(ledger, state string) string {
	return `old: {recorded: {}, metadata: {generation: 7}, status: {jobStatus: {state: ` + state + `}, sluice: {` + ledger + `}}}, `
}

func confirming(generation string) string {
	return `, metadata: {annotations: {sluice.dev/confirm-state-loss: "` + generation + `"}}`
}

var (
	running   = deployed(atWork, "RUNNING")
	suspended = deployed(atSavepoint, "FINISHED")
)

var effectRows = []row{
	{"edit-restarts", warnFull, app, savepointApp, running + newArguments, running + lastState, "restarts the job from a new savepoint."},
	{"edit-restarts", warnFull, job, savepointJob, running + newArguments, running + `job: {savepointTriggerNonce: 1}`, "from a new savepoint."},
	{"edit-restarts", warnFull, app, savepointApp, deployed(atWork, "RESTARTING") + newArguments, running + suspend, "from its last checkpoint."},
	{"edit-restarts", warnFull, app, lastStateApp, running + `spec: {restartNonce: 1}`, `old: {}, spec: {restartNonce: 1}`, "from its last checkpoint."},
	{"edit-restarts", warnFull, app, lastStateApp, running + `spec: {flinkVersion: v2_2}`, `old: {recorded: {}}, spec: {flinkVersion: v2_2}`, "from a new savepoint."},
	{"edit-restarts", warnFull, app, lastState + `, ` + stateOnS3, running + newArguments, running, "if it takes none"},
	{"edit-restarts", warnFull, app, ``, running + newArguments, running + config(operator+`job.restart.failed: true`), "restarts the job from empty state."},
	{"edit-restarts", warnFull, app, savepointApp, running + redeploy, running + `job: {initialSavepointPath: "s3://state/s"}`, "from initialSavepointPath."},
	{"edit-restarts", warnFull, app, suspendedState, suspended + resume, suspended + newArguments, "starts the job from the savepoint s3://state/savepoints/last."},
	{"edit-restarts", warnFull, app, suspendedState, suspended + redeploy, suspended, "will resume from initialSavepointPath"},
	{"edit-restarts", warnFull, app, savepointApp, deployed(`restore: {source: Unknown}`, "FAILED") + newArguments, running, "does not start it"},
	{"edit-restarts", warnFull, session, stateOnS3, running + `spec: {restartNonce: 1}`, running + `spec: {ingress: {template: flink.example.com}}`, "come back from their last checkpoints"},
	{"edit-restarts", warnFull, session, config(checkpointsOnS3, savepointsOnS3) + `, jobs: [{}, {}, {` + savepointMode + `}, {` + suspend + `}, {status: {sluice: {restore: {source: Initial}}}}]`, running + `spec: {restartNonce: 1}`, running,
		"stateful jobs (1) stop with a new savepoint and resume from it; its stateless jobs (2) restart from empty state"},

	{"state-loss-unconfirmed", refuseFull, app, savepointApp, running + stateless, running + stateless + confirming("7"), `sluice.dev/confirm-state-loss: "7"`},
	{"state-loss-unconfirmed", refuseFull, app, savepointApp, running + stateless + confirming("6"), running + suspend, "drops"},
	{"state-loss-unconfirmed", refuseFull, job, savepointJob, running + `job: {upgradeMode: null}`, deployed(neverWorked, "CREATED") + stateless, "drops"},
	{"state-loss-unconfirmed", refuseFull, app, suspendedState, suspended + stateless, deployed(`restore: {source: Empty}`, "FINISHED") + stateless, "resumes"},
	{"state-loss-unconfirmed", refuseFull, app, lastStateApp, running + `job: {upgradeMode: stateless, state: suspended}`,
		running + `job: {upgradeMode: stateless, savepointRedeployNonce: 1, initialSavepointPath: "s3://state/s"}`, "drops"},
}

var settingRows = []row{
	{"config-value-invalid", refuse, app, ``, config(operator + `periodic.checkpoint.interval: "0 3 * * *"`), config(operator + `periodic.checkpoint.interval: "0 0 3 * * ?"`), "Quartz"},
	{"config-value-invalid", refuse, app, config(savepointsOnS3), config(operator + `periodic.savepoint.interval: daily`), config(operator + `periodic.savepoint.interval: ""`), "30 min"},
	{"config-value-invalid", refuse, app, ``, config(operator + `savepoint.format.type: UNKNOWN`), config(operator + `savepoint.format.type: native`), "CANONICAL or NATIVE"},
	{"config-value-invalid", refuse, app, ``, config(operator + `savepoint.history.max.count: -1`), config(operator + `savepoint.history.max.count: 0`), "0 or more"},
	{"not-supported", warnFull, app, ``, config(operator + `snapshot.resource.enabled: false`), config(operator + `snapshot.resource.enabled: true`), "always keeps"},
	{"not-supported", warnFull, job, ``, config(operator + `savepoint.trigger.grace-period: 1 min`), config(operator + `savepoint.history.max.age: 1 d`), "tracked in status"},
	{"not-supported", warnFull, app, ``, config(`execution.savepoint.path: "s3://state/s"`), `job: {initialSavepointPath: "s3://state/s"}`, "drops execution.savepoint.path"},
	{"not-supported", warnFull, session, config(`kubernetes.hostnetwork.enabled: true`), ``, standalone, "REST port"},
	{"not-supported", warnFull, app, ``, `metadata: {annotations: {sluice.dev/recover: "true"}}`, `metadata: {annotations: {sluice.dev/recover: snapshot}}`, "snapshot, resume or fresh"},
	{"not-supported", warnFull, job, ``, config(operator + `cluster.health-check.enabled: true`), cluster(config(operator + `cluster.health-check.enabled: true`)), "applications only"},
	{"not-supported", warnFull, job, ``, config(operator + `deployment.rollback.enabled: true`), config(operator + `deployment.rollback.enabled: false`), "never rolled back"},
	{"not-supported", warnFull, job, ``, config(operator + `deployment.rollback.enabled: true`), cluster(config(haOnS3 + `, ` + operator + `deployment.rollback.enabled: true`)), "never rolled back"},
	{"not-supported", warnFull, app, ``, config(`job.autoscaler.enabled: true`), config(`job.autoscaler.enabled: false`), "keeps its parallelism"},
	{"not-supported", warnFull, job, ``, config(`job.autoscaler.enabled: true`), config(`job.autoscaler.enabled: false`), "keeps its parallelism"},
	{"not-supported", warnFull, app, ``, `job: {autoscalerResetNonce: 1}`, ``, "no autoscaler to reset"},
	{"not-supported", warnFull, session, ``, config(`security.ssl.rest.enabled: true`), config(`security.ssl.internal.enabled: true`), "over TLS"},
	{"not-supported", warnFull, app, config(haOnS3), config(`high-availability.type: ZooKeeper, high-availability.zookeeper.quorum: "zk:2181"`), ``, "in ZooKeeper"},
}

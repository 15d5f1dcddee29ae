package rules_test

const (
	localJar  = `job: {jarURI: "local:///jars/orders.jar", entryClass: Orders}`
	remoteJar = `job: {jarURI: "https://jars.example.com/orders.jar"}`
	mountsJar = `containers: [{name: flink-main-container, volumeMounts: [{name: jars, mountPath: /jars}]}], volumes: [{name: jars}]`
)

func jarAt(address string) string { return `job: {jarURI: "` + address + `"}` }

var jarRows = []row{
	{"jar-address-invalid", refuse, job, ``, jarAt("https://jars.example.com/my job.jar"), jarAt("https://jars.example.com/my%20job.jar"), "%20"},
	{"jar-address-invalid", refuse, job, ``, jarAt("https:///orders.jar"), jarAt("HTTPS://jars.example.com/orders.jar"), "well-formed"},
	{"jar-address-invalid", refuse, app, ``, jarAt("local://opt/flink/a.jar"), jarAt("local:///opt/flink/a.jar"), "three slashes"},
	{"jar-scheme-unsupported", refuse, job, ``, jarAt("/opt/flink/a.jar"), jarAt("s3://jars/a.jar"), "controller's own disk"},
	{"jar-scheme-unsupported", warnIfGated, job, ``, jarAt("file:///opt/flink/a.jar"), jarAt("gs://jars/a.jar"), "controller's own disk"},
	{"jar-scheme-unsupported", warnIfGated, job, ``, jarAt("hdfs://name/a.jar"), jarAt("abfss://jars@account.dfs.core.windows.net/a.jar"), `"hdfs"`},
	{"jar-scheme-unsupported", refuseGate, job, ``, localJar, `job: {jarURI: null, entryClass: Orders}`, "Apache operator"},
	{"jar-scheme-unsupported", refuse, job, localJar, cluster(`spec: {flinkVersion: v1_16}`), cluster(`spec: {flinkVersion: v1_17}`), "1.17 or later"},
	{"jar-scheme-unsupported", refuse, app, remoteJar, `spec: {flinkVersion: v1_18}`, `spec: {flinkVersion: v1_19}`, "1.19 or later"},
	{"jar-scheme-unsupported", refuse, app, jarAt("s3://jars/a.jar"), `spec: {flinkVersion: v1_18, image: "flink:1.18"}`, ``, "1.19 or later"},
	{"jar-scheme-unsupported", refuse, app, jarAt("http://jars.example.com/a.jar"), ``, config(`user.artifacts.raw-http-enabled: true`), "raw-http-enabled"},
	{"jar-scheme-unsupported", refuse, app, standalone, jarAt("s3://jars/a.jar"), jarAt("file:///jars/a.jar"), "standalone"},
	{"jar-on-one-role", refuse, job, localJar, cluster(jobManager(podOf(mountsJar))), cluster(`pod: {` + mountsJar + `}`), "the TaskManager does not"},
	{"jar-on-one-role", refuse, job, localJar, cluster(taskManager(podOf(mountsJar))), ``, "the JobManager does not"},
	{"entry-class-required", refuse, job, localJar, `job: {entryClass: null}`, ``, "inside the pods"},
	{"entry-class-required", refuse, job, `job: {jarURI: null}`, ``, `job: {entryClass: Orders}`, "neither"},
	{"entry-class-required", refuse, job, ``, `jar: {}`, `jar: {mainClass: Orders}`, "Main-Class"},
	{"entry-class-missing", refuse, job, `job: {entryClass: Order}`, `jar: {similarClass: Orders}`, `jar: {hasEntryClass: true}`, `Did you mean "Orders"?`},
	{"entry-class-missing", warn, job, `job: {entryClass: Order}`, `jar: {}`, ``, "classpath"},

	{"jar-not-allowed", warnIfGated, job, ``, `probe: not_allowed`, ``, `add "https://jars.example.com/" to the chart value artifacts.allow`},
	{"jar-not-allowed", result{}, app, remoteJar, `probe: not_allowed`, ``, ""},
	{"jar-unreachable", refuse, job, ``, `probe: not_found`, ``, "https://jars.example.com/orders.jar"},
	{"jar-unreachable", refuse, job, ``, `probe: unreachable`, ``, "host and port"},
	{"jar-unreachable", warnIfGated, job, ``, `probe: denied`, ``, "user.artifacts.http.header"},
	{"jar-unreachable", warn, job, `dryRun: true`, `probe: not_found`, ``, "Publish"},
	{"jar-unreachable", warn, job, `dryRun: true`, `probe: unreachable`, ``, "host and port"},
	{"jar-unreachable", refuse, app, remoteJar, `probe: not_found`, `probe: not_found, ` + jarAt("s3://jars/a.jar"), "Publish"},
	{"jar-unreachable", warn, app, remoteJar, `probe: unreachable`, ``, "host and port"},
	{"jar-unreachable", warn, app, remoteJar, `probe: denied`, ``, "user.artifacts.http-headers"},
	{"jar-unreachable", refuse, job, `probe: not_found`, `old: {job: {state: suspended}}`, `old: {job: {parallelism: 2}}`, "Publish"},
	{"jar-unreachable", refuse, job, `probe: not_found`, `old: {job: {entryClass: Old}}`, `old: {}, job: {state: suspended}`, "Publish"},
	{"jar-unreachable", refuse, job, `probe: not_found`, `old: {` + jarAt("https://jars.example.com/orders.jar?v=1") + `}`, `old: {}`, "Publish"},
	{"jar-not-a-jar", refuse, job, ``, `probe: not_zip`, ``, "login"},
	{"jar-not-a-jar", refuse, app, remoteJar, `probe: not_zip`, ``, "login"},
	{"jar-not-a-jar", warn, job, `dryRun: true`, `probe: not_zip`, ``, "login"},
	{"jar-unverified", warn, job, ``, `probe: inconclusive`, ``, "not checked"},
}

const (
	misspeltCluster = `spec: {deploymentName: shard}`
	misspeltTarget  = `spec: {jobReference: {name: ap}}`
	checkpoint      = `spec: {savepoint: null, checkpoint: {}}`
	deleted         = `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}`
)

func owner(value string) string {
	return `metadata: {annotations: {sluice.dev/owner: "` + value + `"}}`
}

var targetRows = []row{
	{"deployment-name-invalid", refuse, job, ``, `spec: {deploymentName: null}`, ``, "names no cluster"},
	{"deployment-name-invalid", refuse, job, `dryRun: true`, `spec: {deploymentName: Shared}`, `metadata: {name: any.name}`, `Did you mean "shared"?`},
	{"deployment-missing", refuse, job, misspeltCluster, ``, `blind: true`, `no FlinkDeployment "shard" in namespace "etl". Did you mean "shared"? If it comes later in the same apply, apply again.`},
	{"deployment-missing", refuse, job, ``, `metadata: {namespace: other}`, ``, "Create it first"},
	{"deployment-missing", warn, job, `dryRun: true`, misspeltCluster, ``, "A real apply"},
	{"deployment-missing", warn, job, `partial: true`, misspeltCluster, ``, "of the input"},
	{"deployment-not-session", refuse, job, ``, `spec: {deploymentName: app}`, cluster(standalone), "application"},
	{"deployment-not-session", refuse, job, ``, cluster(`metadata: {labels: {flink.apache.org/canary: "true"}}`), cluster(`metadata: {labels: {flink.apache.org/canary: "false"}}`), "canary"},
	{"deployment-terminating", refuse, job, ``, cluster(deleted), ``, "being deleted"},

	{"snapshot-invalid", refuse, snapshot, ``, `spec: {checkpoint: {}}`, checkpoint, "exactly one"},
	{"snapshot-invalid", refuse, snapshot, ``, `spec: {savepoint: null}`, ``, "exactly one"},
	{"snapshot-invalid", refuse, snapshot, `spec: {jobReference: null}`, ``, `spec: {savepoint: {alreadyExists: true}}`, "names no job"},
	{"snapshot-invalid", refuse, snapshot, `spec: {savepoint: {alreadyExists: true}}`, `spec: {savepoint: {path: null}}`, misspeltTarget, "needs its path"},
	{"snapshot-invalid", refuse, snapshot, `spec: {savepoint: {formatType: UNKNOWN}}`, ``, `spec: {savepoint: {alreadyExists: true}}`, "UNKNOWN"},
	{"snapshot-target-missing", refuse, snapshot, misspeltTarget, `status: {state: TRIGGER_PENDING}`, `status: {state: COMPLETED}`, `Did you mean "app"?`},
	{"snapshot-target-missing", refuse, snapshot, `spec: {jobReference: {kind: FlinkSessionJob}}`, ``, `spec: {jobReference: {name: orders}}`, "no FlinkSessionJob"},
	{"snapshot-target-missing", refuse, snapshot, misspeltTarget, `metadata: {annotations: {sluice.dev/path: " "}}`, `metadata: {annotations: {sluice.dev/path: "s3://state/s"}}`, "no FlinkDeployment"},
	{"snapshot-target-missing", warn, snapshot, `dryRun: true`, misspeltTarget, ``, "A real apply"},
	{"snapshot-target-missing", warn, snapshot, `partial: true`, misspeltTarget, ``, "of the input"},
	{"snapshot-impossible", refuse, snapshot, ``, `spec: {jobReference: {name: shared}}`, ``, "session cluster"},
	{"snapshot-impossible", refuse, snapshot, checkpoint, `app: {spec: {flinkVersion: v1_16}}`, `app: {spec: {flinkVersion: v1_17}}`, "1.17"},

	{"owner-invalid", refuse, job, ``, owner("nightly"), owner("launcher"), "<kind>/<name>"},
	{"owner-invalid", refuse, app, ``, owner("Job/a/b"), owner("job.batch/nightly"), "<kind>/<name>"},
	{"owner-invalid", refuse, app, ``, owner("Secret/token"), owner("pod/runner"), "ownerKinds"},
	{"owner-missing", refuse, job, owner("Job/nightly"), `owner: absent`, ``, "Job/nightly"},
	{"owner-missing", warn, job, `dryRun: true, ` + owner("Job/nightly"), `owner: absent`, ``, "Job/nightly"},
	{"owner-unreadable", refuse, app, owner("Job/nightly"), `owner: unreadable`, ``, "may not get"},
	{"owner-not-set", warn, app, owner("launcher"), `owner: noLauncher`, ``, "no launcher"},
	{"owner-not-set", warn, app, owner("launcher"), `owner: failed`, ``, "looked up"},
	{"owner-not-set", warn, app, owner("Job/nightly"), `old: {` + owner("Job/daily") + `}`, `old: {}`, "only on create"},
}

const suspendedOnLastState = `old: {recorded: {spec: {flinkVersion: v1_20}, job: {state: suspended, upgradeMode: last-state}}, spec: {flinkVersion: v1_20}}`

var changeRows = []row{
	{"deployment-changed", refuse, job, ``, `old: {spec: {deploymentName: other}}`, `old: {spec: {deploymentName: null}}`, `from cluster "other"`},
	{"deployment-changed", refuse, job, ``, `old: {recorded: {spec: {deploymentName: other}}, spec: {deploymentName: other}}`, `old: {recorded: {}, spec: {deploymentName: other}}`, "cannot move"},
	{"cluster-kind-changed", refuse, app, ``, `old: {spec: {job: null}}`, `old: {recorded: {}, spec: {job: null}}`, "cannot become an application"},
	{"cluster-kind-changed", refuse, app, `old: {recorded: {}}`, `spec: {job: null}`, `job: {parallelism: 2}`, "cannot become a session cluster"},
	{"mode-changed", refuse, session, `old: {recorded: {}}`, standalone, `spec: {mode: native}`, "from native to standalone"},
	{"mode-changed", refuse, session, ``, `old: {` + standalone + `}`, `old: {spec: {mode: native}}`, "from standalone to native"},
	{"version-change-unsafe", refuse, app, lastState + `, ` + config(haOnS3, checkpointsOnS3), suspendedOnLastState, suspendedOnLastState + `, job: {upgradeMode: stateless}`, "Resume it on Flink 1.20"},
	{"version-change-unsafe", refuse, app, savepointMode + `, ` + config(checkpointsOnS3, savepointsOnS3), suspendedOnLastState, `old: {recorded: {spec: {flinkVersion: v1_20}, job: {state: suspended}}}`, "last-state"},
	{"redeploy-without-path", refuse, app, `old: {}, job: {savepointRedeployNonce: 1}`, `job: {initialSavepointPath: " "}`, `job: {initialSavepointPath: "s3://state/s"}`, "initialSavepointPath"},
	{"redeploy-without-path", refuse, job, `old: {job: {savepointRedeployNonce: 1}}`, `job: {savepointRedeployNonce: 2}`, ``, "initialSavepointPath"},

	{"cluster-breaks-job", refuse, session, `old: {` + config(haOnS3, checkpointsOnS3) + `}, ` + config(checkpointsOnS3), `jobs: [{` + lastState + `}]`, `jobs: [{}]`, `FlinkSessionJob "orders": last-state needs high availability`},
	{"cluster-breaks-job", refuse, session, `old: {` + config(haOnS3, checkpointsOnS3) + `}, ` + config(haOnS3), `jobs: [{` + lastState + `}]`, `jobs: [{` + lastState + `, ` + deleted + `}]`, "checkpoint directory"},
	{"cluster-breaks-job", refuse, session, `jobs: [{` + savepointMode + `}], ` + config(checkpointsOnS3, `state.savepoints.dir: "file:///state/s"`), `old: {` + stateOn(claim) + `}`, `old: {spec: {restartNonce: 1}}`, "lost with the pod"},
	{"cluster-breaks-job", refuseFull, session, `old: {}, jobs: [{` + localJar + `}]`, jobManager(podOf(mountsJar)), `pod: {` + mountsJar + `}`, "both load the jar"},
}

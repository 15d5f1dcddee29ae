package rules_test

import "github.com/sluice-operator/sluice/webhook/rules"

const (
	localJar  = `job: {jarURI: "local:///jars/orders.jar", entryClass: Orders}`
	remoteJar = `job: {jarURI: "https://jars.example.com/orders.jar"}`
	anyScheme = `defaults: {kubernetes.operator.user.artifacts.allowed-schemes: "https;s3;gs;abfss;file;hdfs"}`
	mountsJar = `containers: [{name: flink-main-container, volumeMounts: [{name: jars, mountPath: /jars}]}], ` +
		`volumes: [{name: jars, persistentVolumeClaim: {claimName: jars}}]`
)

func jarAt(address string) string { return `job: {jarURI: "` + address + `"}` }

var jarRows = []row{
	{
		rule: "jar-address-invalid", want: refuse, on: job,
		bad:  jarAt("https://jars.example.com/my job.jar"),
		good: jarAt("https://jars.example.com/my%20job.jar"),
		says: "%20",
	},
	{
		rule: "jar-address-invalid", want: refuse, on: job,
		bad:  jarAt("https:///orders.jar"),
		good: jarAt("HTTPS://jars.example.com/orders.jar"),
		says: "well-formed",
	},
	{
		rule: "jar-address-invalid", want: refuse, on: app,
		bad:  jarAt("local://opt/flink/a.jar"),
		good: jarAt("local:///opt/flink/a.jar"),
		says: "three slashes",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: job,
		given: anyScheme,
		bad:   jarAt("/opt/flink/a.jar"),
		good:  jarAt("s3://jars/a.jar"),
		says:  "controller's own disk",
	},
	{
		rule: "jar-scheme-unsupported", want: warnIfGateOnly, on: job,
		given: anyScheme,
		bad:   jarAt("file:///opt/flink/a.jar"),
		good:  jarAt("gs://jars/a.jar"),
		says:  "controller's own disk",
	},
	{
		rule: "jar-scheme-unsupported", want: warnIfGateOnly, on: job,
		given: anyScheme,
		bad:   jarAt("hdfs://name/a.jar"),
		good:  jarAt("abfss://jars@account.dfs.core.windows.net/a.jar"),
		says:  `"hdfs"`,
	},
	{
		rule: "jar-scheme-unsupported", want: refuseGateOnly, on: job,
		bad:  localJar,
		good: `job: {jarURI: null, entryClass: Orders}`,
		says: "Apache operator",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: job,
		given: localJar,
		bad:   cluster(`spec: {flinkVersion: v1_19}`),
		good:  cluster(`spec: {flinkVersion: v1_20}`),
		says:  "1.20 or later",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: job,
		given: `job: {jarURI: "local:///opt/flink/lib/orders.jar", entryClass: Orders}`,
		bad:   cluster(`spec: {flinkVersion: v1_16}`),
		good:  cluster(`spec: {flinkVersion: v1_17}`),
		says:  "1.17 or later",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: app,
		given: remoteJar,
		bad:   `spec: {flinkVersion: v1_18}`,
		good:  `spec: {flinkVersion: v1_19}`,
		says:  "1.19 or later",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: app,
		given: jarAt("s3://jars/a.jar"),
		bad:   `spec: {flinkVersion: v1_18, image: "flink:1.18"}`,
		says:  "1.19 or later",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: app,
		given: jarAt("http://jars.example.com/a.jar"),
		good:  config(`user.artifacts.raw-http-enabled: true`),
		says:  "raw-http-enabled",
	},
	{
		rule: "jar-scheme-unsupported", want: refuse, on: app,
		given: `spec: {mode: standalone, flinkVersion: v1_18}`,
		bad:   jarAt("s3://jars/a.jar"),
		good:  jarAt("file:///jars/a.jar"),
		says:  "standalone",
	},
	{
		rule: "jar-scheme-unsupported", want: refuseGateOnly, on: app,
		given: standalone,
		bad:   jarAt("s3://jars/a.jar"),
		says:  "standalone",
	},
	{
		rule: "jar-scheme-unsupported", want: refuseFull, on: app,
		given: standalone + `, job: {entryClass: Orders}`,
		bad:   jarAt("http://jars.example.com/a.jar"),
		good:  remoteJar,
		says:  "raw-http-enabled",
	},
	{
		rule: "jar-scheme-unsupported", want: refuseGateOnly, on: app,
		given: standalone,
		bad:   jarAt("/jars/a.jar"),
		says:  "Put local:// before it",
	},
	{
		rule: "jar-scheme-unsupported", want: severities{gateOnly: rules.Warning}, on: job,
		given: jarAt("s3://jars/a.jar"),
		good:  anyScheme,
		says:  "allowed-schemes",
	},
	{
		rule: "jar-scheme-unsupported", want: refuseGateOnly, on: job,
		given: anyScheme,
		bad:   jarAt("http://jars.example.com/a.jar"),
		says:  "allowed-schemes",
	},
	{
		rule: "jar-not-in-pod", want: refuse, on: job,
		given: localJar,
		bad:   cluster(stock),
		says:  "not in the stock image",
	},
	{
		rule: "restore-path-missing", want: warn, on: job,
		given: `job: {initialSavepointPath: /tmp/savepoint-1}`,
		bad:   cluster(stock),
		says:  "not in the stock image",
	},
	{
		rule: "parallelism-above-slots", want: warn, on: job,
		given: cluster(standalone),
		bad:   `job: {parallelism: 2}`,
		says:  `raise taskManager.replicas of FlinkDeployment "shared"`,
	},
	{
		rule: "jar-on-one-role", want: refuse, on: job,
		given: localJar,
		bad:   cluster(jobManager(podOf(mountsJar))),
		good:  cluster(`pod: {` + mountsJar + `}`),
		says:  "the TaskManager does not",
	},
	{
		rule: "jar-on-one-role", want: refuse, on: job,
		given: localJar,
		bad:   cluster(taskManager(podOf(mountsJar))),
		says:  "the JobManager does not",
	},
	{
		rule: "entry-class-required", want: refuse, on: job,
		given: localJar,
		bad:   `job: {entryClass: null}`,
		says:  "inside the pods",
	},
	{
		rule: "entry-class-required", want: refuse, on: job,
		given: `job: {jarURI: null}`,
		good:  `job: {entryClass: Orders}`,
		says:  "neither",
	},
	{
		rule: "entry-class-required", want: refuse, on: job,
		bad:  `jar: {}`,
		good: `jar: {mainClass: Orders}`,
		says: "Main-Class",
	},
	{
		rule: "entry-class-required", want: refuse, on: app,
		given: `spec: {mode: standalone, image: "flink:1.18", flinkVersion: v1_18}, ` + remoteJar,
		good:  `job: {entryClass: Orders}`,
		says:  "remote jar on the classpath",
	},
	{
		rule: "entry-class-required", want: warnIfFull, on: app,
		given: `spec: {mode: standalone, flinkVersion: v1_18}, ` + remoteJar,
		good:  `job: {entryClass: Orders}`,
		says:  "remote jar on the classpath",
	},
	{
		rule: "entry-class-missing", want: refuse, on: job,
		given: `job: {entryClass: Order}`,
		bad:   `jar: {similarClass: Orders}`,
		good:  `jar: {hasEntryClass: true}`,
		says:  `Did you mean "Orders"?`,
	},
	{
		rule: "entry-class-missing", want: warn, on: job,
		given: `job: {entryClass: Order}`,
		bad:   `jar: {}`,
		says:  "classpath",
	},

	{
		rule: "jar-not-allowed", want: warnIfGateOnly, on: job,
		bad:  `probe: not_allowed`,
		says: `add "https://jars.example.com/" to the chart value artifacts.allow`,
	},
	{
		rule: "jar-not-allowed", want: severities{}, on: app,
		given: remoteJar,
		bad:   `probe: not_allowed`,
	},
	{
		rule: "jar-unreachable", want: refuse, on: job,
		bad:  `probe: not_found`,
		says: "https://jars.example.com/orders.jar",
	},
	{
		rule: "jar-unreachable", want: refuse, on: job,
		bad:  `probe: unreachable`,
		says: "host and port",
	},
	{
		rule: "jar-unreachable", want: warnIfGateOnly, on: job,
		bad:  `probe: denied`,
		says: "user.artifacts.http.header",
	},
	{
		rule: "jar-unreachable", want: warn, on: job,
		given: `dryRun: true`,
		bad:   `probe: not_found`,
		says:  "Publish",
	},
	{
		rule: "jar-unreachable", want: warn, on: job,
		given: `dryRun: true`,
		bad:   `probe: unreachable`,
		says:  "host and port",
	},
	{
		rule: "jar-unreachable", want: refuse, on: app,
		given: remoteJar,
		bad:   `probe: not_found`,
		good:  `probe: not_found, ` + jarAt("s3://jars/a.jar"),
		says:  "Publish",
	},
	{
		rule: "jar-unreachable", want: warn, on: app,
		given: remoteJar,
		bad:   `probe: unreachable`,
		says:  "host and port",
	},
	{
		rule: "jar-unreachable", want: warn, on: app,
		given: remoteJar,
		bad:   `probe: denied`,
		says:  "user.artifacts.http-headers",
	},
	{
		rule: "jar-unreachable", want: refuse, on: job,
		given: `probe: not_found`,
		bad:   `old: {job: {state: suspended}}`,
		good:  `old: {job: {parallelism: 2}}`,
		says:  "Publish",
	},
	{
		rule: "jar-unreachable", want: refuse, on: job,
		given: `probe: not_found`,
		bad:   `old: {job: {entryClass: Old}}`,
		good:  `old: {}, job: {state: suspended}`,
		says:  "Publish",
	},
	{
		rule: "jar-unreachable", want: refuse, on: job,
		given: `probe: not_found`,
		bad:   `old: {` + jarAt("https://jars.example.com/orders.jar?v=1") + `}`,
		good:  `old: {}`,
		says:  "Publish",
	},
	{
		rule: "jar-not-a-jar", want: refuse, on: job,
		bad:  `probe: not_zip`,
		says: "login",
	},
	{
		rule: "jar-not-a-jar", want: refuse, on: app,
		given: remoteJar,
		bad:   `probe: not_zip`,
		says:  "login",
	},
	{
		rule: "jar-not-a-jar", want: warn, on: job,
		given: `dryRun: true`,
		bad:   `probe: not_zip`,
		says:  "login",
	},
	{
		rule: "jar-unverified", want: warn, on: job,
		bad:  `probe: inconclusive`,
		says: "not checked",
	},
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
	{
		rule: "deployment-name-invalid", want: refuse, on: job,
		bad:  `spec: {deploymentName: null}`,
		says: "names no cluster",
	},
	{
		rule: "deployment-name-invalid", want: refuse, on: job,
		given: `dryRun: true`,
		bad:   `spec: {deploymentName: Shared}`,
		good:  `metadata: {name: any.name}`,
		says:  `Did you mean "shared"?`,
	},
	{
		rule: "deployment-missing", want: refuse, on: job,
		given: misspeltCluster,
		good:  `targetUnknown: true`,
		says: `no FlinkDeployment "shard" in namespace "etl". ` +
			`Did you mean "shared"? If it comes later in the same apply, apply again.`,
	},
	{
		rule: "deployment-missing", want: refuse, on: job,
		bad:  `metadata: {namespace: other}`,
		says: "Create it first",
	},
	{
		rule: "deployment-missing", want: warn, on: job,
		given: `dryRun: true`,
		bad:   misspeltCluster,
		says:  "A real apply",
	},
	{
		rule: "deployment-missing", want: warn, on: job,
		given: `partial: true`,
		bad:   misspeltCluster,
		says:  "of the input",
	},
	{
		rule: "deployment-not-session", want: refuse, on: job,
		bad:  `spec: {deploymentName: app}`,
		good: cluster(standalone),
		says: "application",
	},
	{
		rule: "deployment-not-session", want: refuse, on: job,
		bad:  cluster(`metadata: {labels: {flink.apache.org/canary: "true"}}`),
		good: cluster(`metadata: {labels: {flink.apache.org/canary: "false"}}`),
		says: "canary",
	},
	{
		rule: "deployment-terminating", want: refuse, on: job,
		bad:  cluster(deleted),
		says: "being deleted",
	},

	{
		rule: "snapshot-invalid", want: refuse, on: snapshot,
		bad:  `spec: {checkpoint: {}}`,
		good: checkpoint,
		says: "exactly one",
	},
	{
		rule: "snapshot-invalid", want: refuse, on: snapshot,
		bad:  `spec: {savepoint: null}`,
		says: "exactly one",
	},
	{
		rule: "snapshot-invalid", want: refuse, on: snapshot,
		given: `spec: {jobReference: null}`,
		good:  `spec: {savepoint: {alreadyExists: true}}`,
		says:  "names no job",
	},
	{
		rule: "snapshot-invalid", want: refuse, on: snapshot,
		given: `spec: {savepoint: {alreadyExists: true}}`,
		bad:   `spec: {savepoint: {path: null}}`,
		good:  misspeltTarget,
		says:  "needs its path",
	},
	{
		rule: "snapshot-invalid", want: refuse, on: snapshot,
		given: `spec: {savepoint: {formatType: UNKNOWN}}`,
		good:  `spec: {savepoint: {alreadyExists: true}}`,
		says:  "UNKNOWN",
	},
	{
		rule: "snapshot-target-missing", want: refuse, on: snapshot,
		given: misspeltTarget,
		bad:   `status: {state: TRIGGER_PENDING}`,
		good:  `status: {state: COMPLETED}`,
		says:  `Did you mean "app"?`,
	},
	{
		rule: "snapshot-target-missing", want: refuse, on: snapshot,
		given: `spec: {jobReference: {kind: FlinkSessionJob}}`,
		good:  `spec: {jobReference: {name: orders}}`,
		says:  "no FlinkSessionJob",
	},
	{
		rule: "snapshot-target-missing", want: refuse, on: snapshot,
		given: misspeltTarget,
		bad:   `metadata: {annotations: {sluice.dev/path: " "}}`,
		good:  `metadata: {annotations: {sluice.dev/path: "s3://state/s"}}`,
		says:  "no FlinkDeployment",
	},
	{
		rule: "snapshot-target-missing", want: warn, on: snapshot,
		given: `dryRun: true`,
		bad:   misspeltTarget,
		says:  "A real apply",
	},
	{
		rule: "snapshot-target-missing", want: warn, on: snapshot,
		given: `partial: true`,
		bad:   misspeltTarget,
		says:  "of the input",
	},
	{
		rule: "snapshot-impossible", want: refuse, on: snapshot,
		bad:  `spec: {jobReference: {name: shared}}`,
		says: "session cluster",
	},
	{
		rule: "snapshot-impossible", want: refuse, on: snapshot,
		given: checkpoint,
		bad:   `app: {spec: {flinkVersion: v1_16}}`,
		good:  `app: {spec: {flinkVersion: v1_17}}`,
		says:  "1.17",
	},

	{
		rule: "owner-invalid", want: refuse, on: job,
		bad:  owner("nightly"),
		good: owner("launcher"),
		says: "<kind>/<name>",
	},
	{
		rule: "owner-invalid", want: refuse, on: app,
		bad:  owner("Job/a/b"),
		good: owner("job.batch/nightly"),
		says: "<kind>/<name>",
	},
	{
		rule: "owner-invalid", want: refuse, on: app,
		bad:  owner("Secret/token"),
		good: owner("pod/runner"),
		says: "ownerKinds",
	},
	{
		rule: "owner-missing", want: refuse, on: job,
		given: owner("Job/nightly"),
		bad:   `owner: absent`,
		says:  "Job/nightly",
	},
	{
		rule: "owner-missing", want: warn, on: job,
		given: `dryRun: true, ` + owner("Job/nightly"),
		bad:   `owner: absent`,
		says:  "Job/nightly",
	},
	{
		rule: "owner-unreadable", want: refuse, on: app,
		given: owner("Job/nightly"),
		bad:   `owner: unreadable`,
		says:  "may not get",
	},
	{
		rule: "owner-not-set", want: warn, on: app,
		given: owner("launcher"),
		bad:   `owner: noLauncher`,
		says:  "no launcher",
	},
	{
		rule: "owner-not-set", want: warn, on: app,
		given: owner("launcher"),
		bad:   `owner: failed`,
		says:  "looked up",
	},
	{
		rule: "owner-not-set", want: warn, on: app,
		given: owner("Job/nightly"),
		bad:   `old: {` + owner("Job/daily") + `}`,
		good:  `old: {}`,
		says:  "only on create",
	},
	{
		rule: "storage-not-durable", want: warn, on: snapshot,
		bad:  `spec: {savepoint: {path: "file:///tmp/manual"}}`,
		says: "lost with the JobManager's pod",
	},
}

const suspendedOnLastState = `old: {recorded: {spec: {flinkVersion: v1_20}, job: {state: suspended, ` +
	`upgradeMode: last-state}}, spec: {flinkVersion: v1_20}}`

var changeRows = []row{
	{
		rule: "deployment-changed", want: refuse, on: job,
		bad:  `old: {spec: {deploymentName: other}}`,
		good: `old: {spec: {deploymentName: null}}`,
		says: `from cluster "other"`,
	},
	{
		rule: "deployment-changed", want: refuse, on: job,
		bad:  `old: {recorded: {spec: {deploymentName: other}}, spec: {deploymentName: other}}`,
		good: `old: {recorded: {}, spec: {deploymentName: other}}`,
		says: "cannot move",
	},
	{
		rule: "cluster-kind-changed", want: refuse, on: app,
		bad:  `old: {spec: {job: null}}`,
		good: `old: {recorded: {}, spec: {job: null}}`,
		says: "cannot become an application",
	},
	{
		rule: "cluster-kind-changed", want: refuse, on: app,
		given: `old: {recorded: {}}`,
		bad:   `spec: {job: null}`,
		good:  `job: {parallelism: 2}`,
		says:  "cannot become a session cluster",
	},
	{
		rule: "mode-changed", want: refuse, on: session,
		given: `old: {recorded: {}}`,
		bad:   standalone,
		good:  `spec: {mode: native}`,
		says:  "from native to standalone",
	},
	{
		rule: "mode-changed", want: refuse, on: session,
		bad:  `old: {` + standalone + `}`,
		good: `old: {spec: {mode: native}}`,
		says: "from standalone to native",
	},
	{
		rule: "version-change-unsafe", want: refuse, on: app,
		given: lastState + `, ` + config(haOnS3, checkpointsOnS3),
		bad:   suspendedOnLastState,
		good:  suspendedOnLastState + `, job: {upgradeMode: stateless}`,
		says:  "Resume it on Flink 1.20",
	},
	{
		rule: "version-change-unsafe", want: refuse, on: app,
		given: savepointMode + `, ` + config(checkpointsOnS3, savepointsOnS3),
		bad:   suspendedOnLastState,
		good:  `old: {recorded: {spec: {flinkVersion: v1_20}, job: {state: suspended}}}`,
		says:  "last-state",
	},
	{
		rule: "redeploy-without-path", want: refuse, on: app,
		given: `old: {}, job: {savepointRedeployNonce: 1}`,
		bad:   `job: {initialSavepointPath: " "}`,
		good:  `job: {initialSavepointPath: "s3://state/s"}`,
		says:  "initialSavepointPath",
	},
	{
		rule: "redeploy-without-path", want: refuse, on: job,
		given: `old: {job: {savepointRedeployNonce: 1}}`,
		bad:   `job: {savepointRedeployNonce: 2}`,
		says:  "initialSavepointPath",
	},

	{
		rule: "cluster-breaks-job", want: refuse, on: session,
		given: `old: {` + config(haOnS3, checkpointsOnS3) + `}, ` + config(checkpointsOnS3),
		bad:   `jobs: [{` + lastState + `}]`,
		good:  `jobs: [{}]`,
		says:  `FlinkSessionJob "orders": last-state needs high availability`,
	},
	{
		rule: "cluster-breaks-job", want: refuse, on: session,
		given: `old: {` + config(haOnS3, checkpointsOnS3) + `}, ` + config(haOnS3),
		bad:   `jobs: [{` + lastState + `}]`,
		good:  `jobs: [{` + lastState + `, ` + deleted + `}]`,
		says:  "checkpoint directory",
	},
	{
		rule: "cluster-breaks-job", want: refuse, on: session,
		given: `jobs: [{` + savepointMode + `}], ` + config(checkpointsOnS3, `state.savepoints.dir: "file:///state/s"`),
		bad:   `old: {` + stateOn(claim) + `}`,
		good:  `old: {spec: {restartNonce: 1}}`,
		says:  "lost with the pod",
	},
	{
		rule: "cluster-breaks-job", want: refuseFull, on: session,
		given: `old: {}, jobs: [{` + localJar + `}]`,
		bad:   jobManager(podOf(mountsJar)),
		good:  `pod: {` + mountsJar + `}`,
		says:  "both load the jar",
	},
}

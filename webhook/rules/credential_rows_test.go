package rules_test

const (
	downloadHeader = `kubernetes.operator.user.artifacts.http.header: "Authorization:Bearer hunter2"`
	artifactHeader = `user.artifacts.http-headers: "Authorization:Bearer hunter2"`
)

func headerHosts(list string) string {
	return `kubernetes.operator.user.artifacts.http.hosts: "` + list + `"`
}

var credentialRows = []row{
	{
		rule: "jar-headers-withheld", want: warnFull, on: job,
		given: cluster(config(downloadHeader)),
		good:  cluster(config(headerHosts("jars.example.com"))),
		says:  "add jars.example.com to",
	},
	{
		rule: "jar-headers-withheld", want: warnFull, on: job,
		given: `defaults: {` + downloadHeader + `}`,
		good:  config(`kubernetes.operator.user.artifacts.http.header: ""`),
		says:  "defaultConfiguration",
	},
	{
		rule: "jar-headers-withheld", want: warnFull, on: app,
		given: `defaults: {` + artifactHeader + `}`,
		bad:   remoteJar,
		says:  "user.artifacts.http-headers",
	},
	{
		rule: "jar-headers-exposed", want: refuseGateOnly, on: job,
		given: cluster(config(downloadHeader + `, ` + headerHosts("jars.example.com"))),
		bad:   jarAt("https://other.example/a.jar"),
		says:  "other.example",
	},
	{
		rule: "jar-headers-exposed", want: severities{gateOnly: "warning"}, on: job,
		given: cluster(config(downloadHeader)),
		good:  config(downloadHeader),
		says:  "would be sent",
	},
	{
		rule: "jar-unreachable", want: warnIfGateOnly, on: job,
		given: cluster(config(downloadHeader)),
		bad:   `probe: not_found`,
		says:  "were not sent",
	},
	{
		rule: "sluice-namespace", want: warn, on: app,
		bad:  `metadata: {namespace: sluice}`,
		says: "act as Sluice",
	},
	{
		rule: "service-account-missing", want: warn, on: app,
		bad:  `absent: [flink]`,
		says: "`kubectl -n etl create serviceaccount flink && kubectl -n etl create rolebinding",
	},
	{
		rule: "service-account-missing", want: warn, on: app,
		given: `absent: [flink]`,
		bad:   `metadata: {namespace: sluice}`,
		good:  `absent: []`,
		says:  "other than Sluice's own",
	},
	{
		rule: "service-account-missing", want: warn, on: app,
		given: `absent: ["a;b"]`,
		bad:   `spec: {serviceAccount: "a;b"}`,
		says:  "Correct the name",
	},
	{
		rule: "service-account-rights", want: warn, on: app,
		bad:  `noRights: true`,
		says: "`kubectl -n etl create rolebinding sluice-job-flink --clusterrole=sluice-job --serviceaccount=etl:flink`",
	},
	{
		rule: "service-account-rights", want: warn, on: app,
		given: config(`kubernetes.hostnetwork.enabled: true`),
		bad:   `noRights: true`,
		says:  "Bind it to a Role",
	},
	{
		rule: "storage-address-credentials", want: warnIfFull, on: app,
		bad:  config(`state.checkpoints.dir: "s3p://KEY:hunter2@state/c"`),
		good: config(`state.checkpoints.dir: "abfss://state@acme.dfs.core.windows.net/c"`),
		says: "checkpoint directory",
	},
	{
		rule: "storage-address-credentials", want: refuse, on: session,
		bad:  config(`state.savepoints.dir: "s3://KEY:hun/ter2@state/s"`),
		good: config(`state.savepoints.dir: "hdfs://name:8020/s@1"`),
		says: "savepoint directory",
	},
	{
		rule: "storage-address-credentials", want: refuse, on: job,
		bad:  `job: {initialSavepointPath: "wasbs://c@acme.example/s?sig=hunter2"}`,
		good: `job: {initialSavepointPath: "wasbs://c@acme.example/s"}`,
		says: "initialSavepointPath",
	},
	{
		rule: "storage-address-credentials", want: warn, on: job,
		bad:  cluster(config(`state.savepoints.dir: "s3p://KEY:hunter2@state/s"`)),
		says: "savepoint directory",
	},
	{
		rule: "storage-address-credentials", want: refuse, on: app,
		bad:  `defaults: {state.savepoints.dir: "s3://state/s?X-Amz-Signature=hunter2"}`,
		says: "savepoint directory",
	},
	{
		rule: "storage-address-credentials", want: warn, on: session,
		bad:  config(`high-availability.storageDir: "s3p://KEY:hunter2@state/ha"`),
		says: "storageDir",
	},
	{
		rule: "storage-address-credentials", want: warn, on: snapshot,
		bad:  `spec: {savepoint: {alreadyExists: true, path: "s3://state/s?sig=hunter2/savepoint-1"}}`,
		says: "spec.savepoint.path",
	},
	{
		rule: "storage-address-credentials", want: refuse, on: snapshot,
		bad:  `spec: {savepoint: {path: "s3://state/s?sig=hunter2"}}`,
		says: "spec.savepoint.path",
	},
	{
		rule: "storage-address-credentials", want: warnIfFull, on: snapshot,
		bad:  `spec: {savepoint: {path: "s3p://KEY:hunter2@state/s"}}`,
		says: "spec.savepoint.path",
	},
	{
		rule: "storage-address-credentials", want: warn, on: snapshot,
		bad:  `metadata: {annotations: {sluice.dev/path: "s3p://KEY:hunter2@state/s"}}`,
		says: "annotated",
	},
	{
		rule: "config-value-invalid", want: refuse, on: session,
		bad:  config(headerHosts("*.example.com")),
		good: config(headerHosts("a.example.com;http://b:8081")),
		says: "no wildcard",
	},
}

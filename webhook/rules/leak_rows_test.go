package rules_test

const (
	downloadHeader = `kubernetes.operator.user.artifacts.http.header: "Authorization:Bearer hunter2"`
	artifactHeader = `user.artifacts.http-headers: "Authorization:Bearer hunter2"`
)

func headerHosts(list string) string {
	return `kubernetes.operator.user.artifacts.http.hosts: "` + list + `"`
}

var leakRows = []row{
	{"jar-headers-withheld", warnFull, job, cluster(config(downloadHeader)), ``, cluster(config(headerHosts("jars.example.com"))), "add jars.example.com to"},
	{"jar-headers-withheld", warnFull, job, `defaults: {` + downloadHeader + `}`, ``, config(`kubernetes.operator.user.artifacts.http.header: ""`), "defaultConfiguration"},
	{"jar-headers-withheld", warnFull, app, `defaults: {` + artifactHeader + `}`, remoteJar, ``, "user.artifacts.http-headers"},
	{"jar-headers-exposed", refuseGate, job, cluster(config(downloadHeader + `, ` + headerHosts("jars.example.com"))), jarAt("https://other.example/a.jar"), ``, "other.example"},
	{"jar-headers-exposed", result{gateOnly: "warning"}, job, cluster(config(downloadHeader)), ``, config(downloadHeader), "would be sent"},
	{"jar-unreachable", warnIfGated, job, cluster(config(downloadHeader)), `probe: not_found`, ``, "were not sent"},
	{"sluice-namespace", warn, app, ``, `metadata: {namespace: sluice}`, ``, "act as Sluice"},
	{"service-account-missing", warn, app, ``, `absent: [flink]`, ``, "`kubectl -n etl create serviceaccount flink && kubectl -n etl create rolebinding"},
	{"service-account-missing", warn, app, `absent: [flink]`, `metadata: {namespace: sluice}`, `absent: []`, "other than Sluice's own"},
	{"service-account-missing", warn, app, `absent: ["a;b"]`, `spec: {serviceAccount: "a;b"}`, ``, "Correct the name"},
	{"service-account-rights", warn, app, ``, `noRights: true`, ``, "`kubectl -n etl create rolebinding sluice-job-flink --clusterrole=sluice-job --serviceaccount=etl:flink`"},
	{"service-account-rights", warn, app, config(`kubernetes.hostnetwork.enabled: true`), `noRights: true`, ``, "Bind it to a Role"},
	{"storage-address-credentials", warnIfFull, app, ``, config(`state.checkpoints.dir: "s3p://KEY:hunter2@state/c"`), config(`state.checkpoints.dir: "abfss://state@acme.dfs.core.windows.net/c"`), "checkpoint directory"},
	{"storage-address-credentials", refuse, session, ``, config(`state.savepoints.dir: "s3://KEY:hun/ter2@state/s"`), config(`state.savepoints.dir: "hdfs://name:8020/s@1"`), "savepoint directory"},
	{"storage-address-credentials", refuse, job, ``, `job: {initialSavepointPath: "wasbs://c@acme.example/s?sig=hunter2"}`, `job: {initialSavepointPath: "wasbs://c@acme.example/s"}`, "initialSavepointPath"},
	{"storage-address-credentials", warn, job, ``, cluster(config(`state.savepoints.dir: "s3p://KEY:hunter2@state/s"`)), ``, "savepoint directory"},
	{"storage-address-credentials", refuse, app, ``, `defaults: {state.savepoints.dir: "s3://state/s?X-Amz-Signature=hunter2"}`, ``, "savepoint directory"},
	{"storage-address-credentials", warn, session, ``, config(`high-availability.storageDir: "s3p://KEY:hunter2@state/ha"`), ``, "storageDir"},
	{"storage-address-credentials", warn, snapshot, ``, `spec: {savepoint: {alreadyExists: true, path: "s3://state/s?sig=hunter2/savepoint-1"}}`, ``, "spec.savepoint.path"},
	{"storage-address-credentials", refuse, snapshot, ``, `spec: {savepoint: {path: "s3://state/s?sig=hunter2"}}`, ``, "spec.savepoint.path"},
	{"storage-address-credentials", warnIfFull, snapshot, ``, `spec: {savepoint: {path: "s3p://KEY:hunter2@state/s"}}`, ``, "spec.savepoint.path"},
	{"storage-address-credentials", warn, snapshot, ``, `metadata: {annotations: {sluice.dev/path: "s3p://KEY:hunter2@state/s"}}`, ``, "annotated"},
	{"config-value-invalid", refuse, session, ``, config(headerHosts("*.example.com")), config(headerHosts("a.example.com;http://b:8081")), "no wildcard"},
}

package plugin_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReportHoldsNoSecret(t *testing.T) {
	c := newCluster(t)
	c.resource(deployment, "orders", `
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"job":{"args":["--password","leak-applied"]}}}'
spec:
  image: flink:2.1
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "7"
    s3.secret-key: leak-key
    fs.s3a: {secret: {key: leak-nested}}
    security.ssl.keystore-password: 90817263
    execution.checkpointing.dir: s3://user:leak-address@state/checkpoints
    env.java.opts.all: -Ddb.password=leak-option -Xss1m
  podTemplate:
    spec:
      containers:
        - {name: flink-main-container, env: [{name: API_TOKEN, value: leak-variable}, {name: STRIPE_KEY, value: leak-2}]}
  job:
    jarURI: https://jars.example.com/job.jar?signature=leak-query
    args: [--topic, payments, --password, leak, --api-key=leak-inline]
`)
	c.setStatus(deployment, "orders", "Stalled", "JobFailed",
		`reconciliationStatus: {lastStableSpec: '{"spec":{"flinkConfiguration":{"s3.secret-key":"leak-stable"}}}'}`)
	c.create("v1", "ConfigMap", "flink-config-orders", `data: {config.yaml: "s3.access-key: leak-default"}`)
	c.create("v1", "Event", "a", "{involvedObject: {name: orders, namespace: "+c.namespace+"}, message: Refused leak-variable}")
	c.create("v1", "Event", "b", "{involvedObject: {name: other, namespace: "+c.namespace+"}, message: Unrelated}")
	c.pod("jm", "orders", "jobmanager", "state: {waiting: {}}, lastState: {terminated: {exitCode: 1}}")
	c.pod("tm", "orders", "taskmanager", runs)
	c.logs.Store("jm/flink-main-container/previous", `Arguments: --topic;payments;--password;leak;
Denied: leak-key leak-nested 90817263 leak-address leak-option leak-inline leak-applied leak-stable leak-default
jdbc:mysql://db/orders?password=leak-log and token=leak-token
token=`+strings.Repeat("a", 900)+`leak 'secret' = '`+strings.Repeat("b", 900)+`leak'
-----BEGIN PRIVATE KEY-----
leakAAAA
-----END PRIVATE KEY-----
`)

	file := filepath.Join(t.TempDir(), "report.tar.gz")
	assert.Equal(t, file+"\n", c.run("report", "orders", "--file", file).exits(0, "the report lacks logs/tm"))
	c.run("report", "orders", "--file", file).exits(2, "exists")

	tar := func(flags string) string {
		output, err := exec.CommandContext(t.Context(), "tar", flags, file).Output()
		require.NoError(t, err)
		return string(output)
	}
	names, content := tar("-tzf"), tar("-xOzf")
	for _, name := range []string{
		"status.yaml", "flinkdeployments/orders.yaml", "pods/jm.yaml", "logs/jm/flink-main-container.previous.log", "missing.txt",
	} {
		assert.Contains(t, names, "/"+name+"\n")
	}
	for _, secret := range []string{"leak", "90817263", "Unrelated"} {
		assert.NotContains(t, content, secret)
	}
	for _, kept := range []string{
		`numberOfTaskSlots: "7"`, "payments", "-Xss1m", "state/checkpoints", "Refused ***", "JobFailed",
	} {
		assert.Contains(t, content, kept)
	}
}

func TestAReportOfASessionClusterHoldsNoSecretOfItsJobs(t *testing.T) {
	c := newCluster(t)
	c.resource(deployment, "shared", `spec: {image: "flink:2.1",
  flinkConfiguration: {kubernetes.env.secretKeyRef: "env:DIR,secret:totals,key:dir"}}`)
	c.resource("FlinkSessionJob", "orders", `spec: {deploymentName: shared, job: {sql: {script: `+
		`"CREATE TABLE totals WITH ('password' =\n 'it''s-a-leak', 'path' = '${env:DIR}'); INSERT INTO totals VALUES (1)"}}}`)
	c.pod("jm", "shared", "jobmanager", runs)
	c.logs.Store("jm/flink-main-container", "Denied: it's-a-leak\njava.io.IOException: no directory /leak")

	file := filepath.Join(t.TempDir(), "report.tar.gz")
	c.run("report", "shared", "--file", file).exits(0)
	content, err := exec.CommandContext(t.Context(), "tar", "-xOzf", file).Output()
	require.NoError(t, err)
	assert.NotContains(t, string(content), "leak")
	assert.Contains(t, string(content), "Denied: ***")
	assert.Contains(t, string(content), "INSERT INTO totals")
}

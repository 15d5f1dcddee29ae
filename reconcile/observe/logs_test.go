package observe

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/reconcile/env"
)

const (
	driverLogs    = "2026-01-01 12:00:00,000 INFO  org.apache.flink.client.python.PythonDriver [] - "
	scriptStarted = driverLogs + "--------------------------- Python Process Started --------------------------\n"
	scriptExited  = driverLogs + "--------------------------- Python Process Exited ---------------------------\n"
	exitCodeOnly  = "java.lang.RuntimeException: Python process exits with code: 1"
	driverFailed  = driverLogs + "Run python process failed\n" + exitCodeOnly + "\n\tat a.B.c(B.java:1)\n"

	missingModule = `Traceback (most recent call last):
  File "<frozen runpy>", line 198, in _run_module_as_main
  File "/tmp/pyflink/1/2/orders.py", line 3, in <module>
    import pandas
ModuleNotFoundError: No module named 'pandas'
`
	missingModuleCause = ": ModuleNotFoundError: No module named 'pandas' " +
		"(Python, at /tmp/pyflink/1/2/orders.py:3 in <module>)"
)

// scriptRun is what PythonDriver makes of a script's output: it prints each line, and logs it too.
func scriptRun(output string) string {
	log := scriptStarted
	for line := range strings.Lines(output) {
		log += line + driverLogs + line
	}
	return log + scriptExited + driverFailed
}

func TestAPythonScriptsTracebackIsReadFromTheLog(t *testing.T) {
	const syntaxError = "  File \"/opt/orders.py\", line 2\n    def (\n        ^\nSyntaxError: invalid syntax\n"
	const javaError = `Traceback (most recent call last):
  File "/opt/orders.py", line 9, in <module>
  File "/opt/flink/opt/python/py4j-0.10.9.7-src.zip/py4j/protocol.py", line 326, in get_return_value
py4j.protocol.Py4JJavaError: An error occurred while calling o8.executeSql.
: org.apache.flink.table.api.ValidationException: no such table
	at a.B.c(B.java:1)
`
	for name, test := range map[string]struct{ log, adds string }{
		"an exception":   {scriptRun(missingModule), missingModuleCause},
		"a syntax error": {scriptRun(syntaxError), ": SyntaxError: invalid syntax (Python, at /opt/orders.py:2)"},
		"from Java": {scriptRun(javaError), ": py4j.protocol.Py4JJavaError: An error occurred while calling o8.executeSql. " +
			"org.apache.flink.table.api.ValidationException: no such table (Python, at /opt/orders.py:9 in <module>)"},
		"its start has scrolled away": {strings.TrimPrefix(scriptRun(missingModule), scriptStarted), missingModuleCause},
		"an earlier script's":         {scriptRun(missingModule) + scriptRun("usage: orders.py TOPIC\n"), ""},
		"two scripts at once":         {scriptStarted + scriptRun(missingModule), ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := New(&env.Env{PodLog: func(context.Context, *corev1.Pod, string, bool) string { return test.log }})
			objects := &ClusterObjects{JobManagerPods: []*corev1.Pod{{}}}
			assert.Equal(t, exitCodeOnly+test.adds, o.WithPythonCause(t.Context(), objects, exitCodeOnly))
			assert.Equal(t, "another failure", o.WithPythonCause(t.Context(), objects, "another failure"))
			assert.Equal(t, exitCodeOnly+test.adds, rootCause(test.log), "for a JobManager that exits")
		})
	}
}

func TestTheLogGivesTheRootCauseOfAFailedCheckpoint(t *testing.T) {
	const failed = " WARN  CheckpointFailureManager [] - Failed to trigger or complete checkpoint "
	const log = "2026-01-01 00:00:01,000" + failed + `7 for job aaaa. (2 consecutive failed attempts so far)
org.apache.flink.runtime.checkpoint.CheckpointException: Asynchronous task checkpoint failed.
	at Some.frame(Some.java:1)
Caused by: java.nio.file.AccessDeniedException: s3://state/checkpoints
	at Some.frame(Some.java:1)
2026-01-01 00:00:02,000` + failed + `9 for job bbbb. (0 consecutive failed attempts so far)
org.apache.flink.runtime.checkpoint.CheckpointException: Checkpoint expired before completing.
2026-01-01 00:00:03,000 ERROR Other [] - Something else
java.lang.RuntimeException: wrapper
Caused by: java.lang.IllegalStateException: of another job
`
	const cause = "The JobManager logs: java.nio.file.AccessDeniedException: s3://state/checkpoints"
	assert.Equal(t, cause, checkpointFailureInLog(log, "aaaa"))
	assert.Empty(t, checkpointFailureInLog(log, "bbbb"))
	assert.Empty(t, checkpointFailureInLog(log, "cccc"))
}

func TestOnlyARefusedPodInTheLogIsPodBlocked(t *testing.T) {
	const (
		failure  = "Caused by: io.fabric8.kubernetes.client.KubernetesClientException: Failure executing: "
		conflict = failure + "PATCH at: https://10.96.0.1:443/api/v1/namespaces/etl/configmaps/orders-cluster-config-map. " +
			"Message: the object has been modified. Received status: Status(code=409).\n"
		quota = failure + "POST at: https://10.96.0.1:443/api/v1/namespaces/etl/pods. " +
			`Message: pods "orders-taskmanager-1-20" ` +
			"is forbidden: exceeded quota: small. Received status: Status(code=403, name=orders-taskmanager-1-20).\n"
	)
	assert.Empty(t, podRefusalInLog(conflict))
	assert.Equal(t, "the pod is forbidden: exceeded quota: small", podRefusalInLog(quota+conflict))
}

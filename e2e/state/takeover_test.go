package state

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

const adoptedJobID = "0123456789abcdef0123456789abcdef"

// takeover adopts a cluster that Flink's own client created, as the Apache operator has it do.
func takeover(s *harness.Scenario, flink harness.Flink) {
	t := s.T
	app := resource{s, v1beta1.KindDeployment, "adopted"}
	manifest := cluster(s, app.name, flink, false) + countingJob(app.name, harness.JobsJar, v1beta1.UpgradeSavepoint)
	// Paused, so that the status is the other operator's before Sluice acts.
	apply(s, strings.Replace(manifest, "{name: adopted}", `{name: adopted, annotations: {sluice.dev/paused: "true"}}`, 1))
	app.waitReason("Paused")
	var object v1beta1.FlinkDeployment
	s.Get(app.name, &object)
	launchWithClient(s, flink, &object)
	s.Eventually("the job counts", func(c *assert.CollectT) { assert.NotEmpty(c, app.committed(c)) })
	pods := podUIDs(s)

	app.kubectl("patch", "--subresource=status", "--type=json",
		"--patch", `[{"op": "replace", "path": "/status", "value": `+apacheStatus(s, &object)+`}]`)
	app.kubectl("annotate", v1beta1.AnnotationPaused+"-")
	s.Eventually("Sluice says that it leaves the resource alone", func(c *assert.CollectT) {
		assert.Contains(c, s.TryKubectl("events", "--for", "flinkdeployment/"+app.name).Stdout, "NotTakenOver")
	})
	s.Get(app.name, &object)
	assert.Nil(t, object.Status.Sluice)
	record := object.Status.ReconciliationStatus.LastReconciledSpec

	app.kubectl("label", v1beta1.LabelTakeover+"=true")
	status := app.waitCounting("JobRunning")
	assert.Equal(t, adoptedJobID, status.JobStatus.JobID)
	assert.Equal(t, record, status.ReconciliationStatus.LastReconciledSpec)
	assert.Equal(t, pods, podUIDs(s))

	t.Log("an upgrade of Sluice, with other defaults")
	history := strings.ReplaceAll(string(flink), ".", "") // The run on another Flink version has upgraded Sluice too.
	otherDefaults := harness.Install{
		Values: `{defaultConfiguration: {config.yaml: "web.checkpoints.history: ` + history + `"}}`,
	}
	s.Must(s.TryUpgrade(otherDefaults, "--force-conflicts"))
	s.WaitForReplicas()
	app.edit("{job: {upgradeMode: last-state}}") // No restart, and a generation for the new release to report on.
	assert.Equal(t, adoptedJobID, app.waitCounting("JobRunning").JobStatus.JobID)
	assert.Equal(t, pods, podUIDs(s))

	t.Log("the first upgrade under Sluice")
	app.edit("{restartNonce: 1, job: {upgradeMode: savepoint}}")
	app.resumesFrom(v1beta1.RestoreSavepoint, status)
}

func podUIDs(s *harness.Scenario) (uids []types.UID) {
	var pods corev1.PodList
	s.List(&pods, "component!=toolbox")
	for _, pod := range pods.Items {
		uids = append(uids, pod.UID)
	}
	require.Len(s.T, uids, 2)
	return uids
}

func launchWithClient(s *harness.Scenario, flink harness.Flink, owner *v1beta1.FlinkDeployment) {
	pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "template"}, ` +
		string(owner.Spec.PodTemplate.Raw[1:])
	s.FlinkClient(flink, map[string]string{
		"kubernetes.cluster-id":          owner.Name,
		"kubernetes.container.image.ref": flink.Image(), "kubernetes.service-account": "flink",
		"kubernetes.jobmanager.owner.reference": fmt.Sprintf(
			"apiVersion:flink.apache.org/v1beta1,kind:FlinkDeployment,name:%s,uid:%s,blockOwnerDeletion:true,controller:false",
			owner.Name, owner.UID),
		"kubernetes.jobmanager.cpu.amount": "0.1", "jobmanager.memory.process.size": "768m",
		"kubernetes.taskmanager.cpu.amount": "0.1", "taskmanager.memory.process.size": "1024m",
		"state.checkpoints.dir": "file:///state/checkpoints", "execution.checkpointing.interval": "2s",
		"execution.shutdown-on-application-finish": "false", "$internal.pipeline.job-id": adoptedJobID,
		"env.java.opts.all": "--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED " +
			"--add-exports=java.base/sun.net.util=ALL-UNNAMED",
	}, pod,
		"flink", flink.RunApplication(), "-t", "kubernetes-application",
		harness.JobsJar, "--output", "/state/out/"+owner.Name)
}

// apacheStatus is the status that the Apache operator leaves, with the defaults and nulls that it records.
func apacheStatus(s *harness.Scenario, object *v1beta1.FlinkDeployment) string {
	role := func(memory, replicas string) string {
		return fmt.Sprintf(`{"resource":{"cpu":0.1,"memory":%q,"ephemeralStorage":null},`+
			`"resources":null,"replicas":%s,"podTemplate":null}`, memory, replicas)
	}
	record, err := json.Marshal(fmt.Sprintf(
		`{"spec":{"job":{"jarURI":%q,"parallelism":1,"entryClass":"sluice.test.Count","args":["--output","/state/out/%s"],`+
			`"state":"running","savepointTriggerNonce":null,"initialSavepointPath":null,"checkpointTriggerNonce":null,`+
			`"upgradeMode":"stateless","allowNonRestoredState":null,"savepointRedeployNonce":null},`+
			`"restartNonce":null,"flinkConfiguration":%s,"image":%q,"imagePullPolicy":null,`+
			`"serviceAccount":"flink","flinkVersion":%q,"ingress":null,"podTemplate":%s,"jobManager":%s,"taskManager":%s,`+
			`"logConfiguration":null,"mode":"native"},`+
			`"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}`,
		harness.JobsJar, object.Name,
		object.Spec.FlinkConfiguration.Raw, object.Spec.Image, object.Spec.FlinkVersion, object.Spec.PodTemplate.Raw,
		role("768m", "1"), role("1024m", "null")))
	require.NoError(s.T, err)
	return fmt.Sprintf(`{"lifecycleState":"STABLE","observedGeneration":1,"jobManagerDeploymentStatus":"READY",
		"jobStatus":{"state":"RUNNING","jobId":%q,"jobName":"adopted",
			"savepointInfo":{"savepointHistory":[],"lastPeriodicSavepointTimestamp":0},
			"checkpointInfo":{"lastPeriodicCheckpointTimestamp":0}},
		"conditions":[{"type":"Running","status":"True","reason":"Running","message":"Job status RUNNING",
			"lastTransitionTime":"2026-01-01T00:00:00Z"}],
		"reconciliationStatus":{"state":"DEPLOYED","reconciliationTimestamp":1767225600000,
			"lastReconciledSpec":%s,"lastStableSpec":%[2]s}}`, adoptedJobID, record)
}

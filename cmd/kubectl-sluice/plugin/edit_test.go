package plugin_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/toolbox/toolboxtest"
)

const pending = "Pending: Sluice has not acted"

func (c *cluster) ordersJob() *v1beta1.JobSpec {
	return c.get(deployment, "orders").(*v1beta1.FlinkDeployment).Spec.Job
}

func TestSuspendAndResumeWaitForTheResult(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	c.run("suspend", "orders", "--dry-run").exits(0, "stops with a savepoint")
	require.Empty(t, c.ordersJob().State)

	suspend := c.start("", "suspend", "orders")
	suspend.says(pending)
	assert.Equal(t, v1beta1.JobSuspended, c.ordersJob().State)
	c.setStatus(deployment, "orders", "Reconciling", "Stopping", "")
	suspend.says("Stopping: Because.")
	c.setStatus(deployment, "orders", "Ready", "Suspended", `jobStatus: {state: FINISHED, upgradeSavepointPath: "s3://state/a"},
  sluice: {run: null, restore: {source: Savepoint, path: "s3://state/a"}}`)
	assert.Contains(t, suspend.exits(0), "It resumes from s3://state/a")
	assert.NotContains(t, suspend.stderr.String(), "Warning")
	c.run("restart", "orders").exits(2, "is suspended")
	c.run("savepoint", "orders").exits(1, "does not run")

	resume := c.start("", "resume", "orders", "-o", "json")
	resume.says(pending)
	c.setStatus(deployment, "orders", "Stalled", "RestorePathUnusable", "")
	assert.Contains(t, resume.exits(1, "Admission does not say"), `"reason": "RestorePathUnusable"`)
}

func TestAnEditThatIsUndoneOrSlowDoesNotPass(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "stateless", "")
	c.patch("orders", "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: apps}}")
	suspend := c.start("", "suspend", "orders")
	suspend.says(pending)
	c.patch("orders", "spec: {job: {state: running}}")
	c.setStatus(deployment, "orders", "Ready", "JobRunning", "")
	suspend.exits(1, "its state is dropped", "Warning: Flux manages", "someone else has changed job.state")

	c.patch("orders", "metadata: {annotations: {argocd.argoproj.io/tracking-id: apps}}")
	c.run("restart", "orders", "--timeout", "1s").exits(3, "Warning: Argo CD manages", "no result within 1s")
	before := c.get(deployment, "orders").GetGeneration()
	c.run("restart", "orders", "--wait=false").exits(0)
	assert.Equal(t, before+1, c.get(deployment, "orders").GetGeneration())

	c.patch("orders", `metadata: {annotations: {sluice.dev/paused: "true"}}`)
	c.run("restart", "orders").exits(2, "is paused")
	c.resource(deployment, "session", `spec: {image: "flink:2.1"}`)
	c.run("suspend", "session").exits(2, "is a session cluster")
}

func TestABlueGreenDeploymentIsEditedThroughItsTemplate(t *testing.T) {
	c := newCluster(t)
	c.resource(blueGreen, "orders", "spec: {template: {spec: "+applicationSpec("savepoint", "")+"}}")
	c.application("orders-blue", "savepoint", "")
	c.patch("orders-blue", `metadata: {ownerReferences: [
  {apiVersion: flink.apache.org/v1beta1, kind: FlinkBlueGreenDeployment, name: orders, uid: a, controller: false}]}`)
	c.run("restart", "orders-blue").exits(2, "Name orders instead")
	c.run("restart", "orders", "--wait=false").exits(0)
	assert.NotNil(t, c.get(blueGreen, "orders").(*v1beta1.FlinkBlueGreenDeployment).Spec.Template.Spec.RestartNonce)
}

func TestSavepointPrintsItsPath(t *testing.T) {
	for state, code := range map[string]int{"COMPLETED": 0, "FAILED": 1, "ABANDONED": 1} {
		c := newCluster(t)
		c.application("orders", "savepoint", "")
		c.run("savepoint", "orders", "--format", "zip").exits(2, "neither canonical nor native")
		savepoint := c.start("", "savepoint", "orders", "--format", "native")
		savepoint.says(pending)

		var snapshots v1beta1.FlinkStateSnapshotList
		require.NoError(t, env.Client.List(t.Context(), &snapshots, client.InNamespace(c.namespace)))
		require.Len(t, snapshots.Items, 1)
		snapshot := snapshots.Items[0]
		assert.Equal(t, &v1beta1.JobReference{Kind: deployment, Name: "orders"}, snapshot.Spec.JobReference)
		assert.Equal(t, v1beta1.FormatNative, snapshot.Spec.Savepoint.FormatType)
		assert.Zero(t, *snapshot.Spec.BackoffLimit)
		c.setStatus(v1beta1.KindSnapshot, snapshot.Name, "Ready", "Done", `path: "s3://state/a", state: `+state)
		assert.Equal(t, code == 0, savepoint.exits(code) == "s3://state/a\n")
	}
}

// runToolbox plays the kubelet for the toolbox pod that a command creates. answer returns the last line of its log.
func (c *cluster) runToolbox(command *process, answer func(*toolbox.Request) string) {
	command.says("Reading the storage")
	pods := c.toolboxPods()
	require.Len(c.t, pods, 1)
	pod := &pods[0]
	var configMap corev1.ConfigMap
	require.NoError(c.t, env.Client.Get(c.t.Context(), client.ObjectKeyFromObject(pod), &configMap))
	assert.Equal(c.t, pod.UID, configMap.OwnerReferences[0].UID)
	var request toolbox.Request
	require.NoError(c.t, json.Unmarshal([]byte(configMap.Data[toolbox.RequestFile]), &request))

	c.logs.Store(pod.Name+"/flink-main-container", "SLF4J: no binding\n"+answer(&request))
	binding := &corev1.Binding{Target: corev1.ObjectReference{Name: c.namespace}}
	binding.Name = pod.Name
	require.NoError(c.t, env.Client.SubResource("binding").Create(c.t.Context(), pod, binding))
	c.setContainerStatus(pod.Name, "state: {terminated: {exitCode: 0}}")
}

func (c *cluster) toolboxPods() (pods []corev1.Pod) {
	var all corev1.PodList
	require.NoError(c.t, env.Client.List(c.t.Context(), &all, client.InNamespace(c.namespace)))
	for _, pod := range all.Items {
		if pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

const (
	storedCheckpoint = "s3://state/checkpoints/" + jobID + "/chk-9"
	storedSavepoint  = "s3://state/savepoints/savepoint-a1b2c3-000000000001"
)

func fakeStorage(request *toolbox.Request) string {
	return new(toolboxtest.Fake).Run(request, []toolboxtest.Point{
		{Path: storedSavepoint, ID: 1, Written: time.Now().Add(-72 * time.Hour), Bytes: 3 << 29},
		{Path: storedCheckpoint, ID: 9, Written: time.Now().Add(-20 * time.Minute), Bytes: 512},
	}, time.Now())
}

func TestRestorePointsComeFromAPodThatIsThenDeleted(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", `state.savepoints.dir: "s3://state/savepoints"`)
	list := c.start("", "restore-points", "orders")
	c.runToolbox(list, fakeStorage)
	assert.Regexp(t, `\n1 +Checkpoint +20m +512 B +`+storedCheckpoint+`\n2 +Savepoint +3d +1.5 GiB +`+storedSavepoint,
		list.exits(0))
	assert.Empty(t, c.toolboxPods())

	for log, cause := range map[string]string{`{"failure":"Access Denied"}`: "Access Denied", "": "the toolbox ended"} {
		list = c.start("", "restore-points", "orders")
		c.runToolbox(list, func(*toolbox.Request) string { return log })
		assert.Empty(t, list.exits(1, cause))
	}

	list = c.start("", "restore-points", "orders")
	list.says("Reading the storage")
	list.interrupt()
	list.exits(2, "interrupted")
	assert.Empty(t, c.toolboxPods())
}

func TestRestoreNeedsAConfirmation(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", `state.savepoints.dir: "s3://state/savepoints"`)
	c.run("restore", "orders", "--from", storedSavepoint).exits(2, "gives up all newer state", "not confirmed")
	c.start("n\n", "restore", "orders", "--from", storedSavepoint).exits(2, "not confirmed")
	c.run("restore", "orders", "--yes").exits(2, "--from")
	c.run("restore", "orders", "--yes", "--from", storedCheckpoint).exits(2, "Flink may delete")
	restore := c.start("3\ny\n", "restore", "orders")
	c.runToolbox(restore, fakeStorage)
	restore.exits(2, "no number of the list")
	require.EqualValues(t, 1, c.get(deployment, "orders").GetGeneration())

	c.patch("orders", "spec: {job: {state: suspended}}")
	restore = c.start("2\ny\n", "restore", "orders")
	c.runToolbox(restore, fakeStorage)
	restore.says(pending)
	c.setStatus(deployment, "orders", "Ready", "JobRunning", "")
	restore.exits(0)
	first := c.ordersJob()
	assert.Equal(t, storedSavepoint, first.InitialSavepointPath)
	assert.Equal(t, v1beta1.JobRunning, first.State)

	c.setStatus(deployment, "orders", "Stalled", "StateSurvives", "")
	c.run("restore", "orders", "--from", storedSavepoint, "--yes", "--wait=false").exits(0)
	assert.True(t, v1beta1.NonceChanged(first.SavepointRedeployNonce, c.ordersJob().SavepointRedeployNonce))
	assert.Equal(t, v1beta1.RecoverFresh, c.get(deployment, "orders").GetAnnotations()[v1beta1.AnnotationRecover])
}

func TestNoEditGivesUpStateForARestoreThatIsPending(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	record, err := json.Marshal(map[string]any{"spec": c.get(deployment, "orders").(*v1beta1.FlinkDeployment).Spec})
	require.NoError(t, err)
	c.run("restore", "orders", "--from", storedSavepoint, "--yes", "--wait=false").exits(0)
	c.setStatus(deployment, "orders", "Stalled", "RestorePathUnusable",
		fmt.Sprintf("%s, reconciliationStatus: {lastReconciledSpec: %q}", running, record))
	c.run("suspend", "orders").exits(2, "remove job.savepointRedeployNonce")
	c.run("restart", "orders").exits(2, "remove job.savepointRedeployNonce")
}

func TestWhatAnotherOperatorRunsIsNotEdited(t *testing.T) {
	c := newCluster(t)
	c.resource(deployment, "orders", "spec: "+applicationSpec("savepoint", ""))
	c.setStatus(deployment, "orders", "Running", "Running", "lifecycleState: STABLE")
	assert.Contains(t, c.run("status", "orders").exits(1), "Another operator runs it")
	c.run("suspend", "orders").exits(2, "another operator")
}

func TestAJobWhoseSpecIsRefusedCanBeSuspendedAndNotRestarted(t *testing.T) {
	c := newCluster(t)
	c.application("orders", "savepoint", "")
	record, err := json.Marshal(map[string]any{"spec": c.get(deployment, "orders").(*v1beta1.FlinkDeployment).Spec})
	require.NoError(t, err)
	status := fmt.Sprintf("%s, reconciliationStatus: {lastReconciledSpec: %q}", running, record)
	c.setStatus(deployment, "orders", "Stalled", "SpecRefused", status)
	c.run("restart", "orders").exits(2, "an edit of flinkdeployment/orders that is not applied")

	suspend := c.start("", "suspend", "orders")
	suspend.says(pending)
	c.setStatus(deployment, "orders", "Stalled", "SpecRefused", status)
	suspend.says("Stopping the job")
	c.setStatus(deployment, "orders", "Stalled", "SpecRefused", status+", lifecycleState: SUSPENDED")
	suspend.exits(0)
}

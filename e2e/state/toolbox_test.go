package state

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// One standalone application goes through all that needs a toolbox pod, in a namespace that allows only restricted pods.
func TestSlowToolbox(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink1, func(s *harness.Scenario, flink harness.Flink) {
		app := resource{s, v1beta1.KindDeployment, "count"}
		manifest := configured(cluster(s, app.name, flink, true), incrementalRocksDB...) + "  mode: standalone\n" +
			countingJob(app.name, harness.JobsJar, v1beta1.UpgradeLastState)
		app.waitsForAQuota(restricted(s, manifest))
		app.isNotStoppedForABadPath()
		app.hasItsLeftoversRemoved()
		app.isTakenBackFromOlderState()
	})
}

func TestSlowJobWhoseCheckpointsAreGoneStallsUntilTheyAreBack(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		app := resource{s, v1beta1.KindDeployment, "count"}
		apply(s, cluster(s, app.name, flink, false)+countingJob(app.name, harness.JobsJar, v1beta1.UpgradeSavepoint))
		jobID := app.waitCounting("JobRunning").JobStatus.JobID
		s.Eventually("a JobManager would know that there was a checkpoint", func(c *assert.CollectT) {
			assert.Contains(c, s.TryKubectl("get", "configmap", "flink-config-count", "--output=yaml").Stdout, "minCheckpoint")
		})

		dir := filepath.Join(s.HostPath(), "checkpoints", jobID)
		app.whileNoPodCanStart(func() {
			s.Kubectl("delete", "pods", "--all")
			require.NoError(s.T, os.Rename(dir, dir+"-moved"))
		})
		assert.Contains(s.T, app.waitReason("RestorePointUnknown").Error, "/state/checkpoints/"+jobID)

		require.NoError(s.T, os.RemoveAll(dir))
		require.NoError(s.T, os.Rename(dir+"-moved", dir))
		app.edit("{restartNonce: 1}")
		assert.Contains(s.T, app.waitCounting("JobRunning").Sluice.Run.From.Path, jobID+"/chk-")
	})
}

// whileNoPodCanStart holds the namespace to a quota of no pods for the time of a function.
func (r resource) whileNoPodCanStart(do func()) {
	r.T.Helper()
	limitPods(r.Scenario, 0)
	do()
	removePodLimit(r.Scenario)
}

// restricted enforces that Pod Security level in the namespace, and makes the manifest of a cluster meet it.
func restricted(s *harness.Scenario, manifest string) string {
	s.Kubectl("label", "namespace", s.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.AddVolume("state")
	return `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: state}
spec: {storageClassName: state, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---` + strings.NewReplacer(
		fmt.Sprintf("hostPath: {path: %q}", s.HostPath()), "persistentVolumeClaim: {claimName: state}",
		"containers:", "securityContext: {runAsNonRoot: true, runAsUser: 9999, seccompProfile: {type: RuntimeDefault}}\n"+
			"      containers:",
		"volumeMounts:", "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, volumeMounts:",
	).Replace(manifest)
}

func (r resource) waitsForAQuota(manifest string) {
	r.T.Log("without the quota for a toolbox pod, the job does not start")
	r.whileNoPodCanStart(func() {
		apply(r.Scenario, manifest)
		assert.Regexp(r.T, "toolbox pod cannot be created.*exceeded quota", r.WaitReason(r.kind, r.name, "PodBlocked").Message)
	})
	r.waitCounting("JobRunning")
}

func (r resource) isNotStoppedForABadPath() {
	r.T.Log("a restore path that does not exist")
	before := r.waitReason("JobRunning")
	dir := "/state/checkpoints/" + before.JobStatus.JobID
	r.edit(fmt.Sprintf("{job: {savepointRedeployNonce: 1, initialSavepointPath: 'file://%s/chk-99999'}}", dir))
	status := r.waitCounting("RestorePathUnusable")
	assert.Contains(r.T, status.Error, "chk-99999, which does not exist. The job keeps replacing its own checkpoints.")
	r.edit("{job: {savepointRedeployNonce: null, initialSavepointPath: null}}")
	r.stillRuns(before)
}

func (r resource) hasItsLeftoversRemoved() {
	r.T.Log("two last-state upgrades leave the first run's files behind")
	state := volume{r.Scenario}
	first := r.waitCounting("JobRunning")
	status := first
	for nonce := range 2 {
		r.waitCheckpoint(r.name, status)
		r.edit(fmt.Sprintf("{restartNonce: %d}", nonce+1))
		status = r.resumesFrom(v1beta1.RestoreCheckpoint, status)
	}
	r.waitLinked(state)
	firstFiles := "checkpoints/" + first.JobStatus.JobID
	var deployment v1beta1.FlinkDeployment
	r.Eventually("the leftovers are reported", func(c *assert.CollectT) {
		require.NoError(c, r.TryGet(r.name, &deployment))
		require.NotNil(c, deployment.Status.Sluice.Leftovers)
		assert.Greater(c, int(deployment.Status.Sluice.Leftovers.Files), len(state.Keys(firstFiles)))
		left := r.TryKubectl("get", "pods", "--selector=component=toolbox", "--output=name")
		require.NoError(c, left.Err)
		assert.Empty(c, left.Stdout)
	})
	require.NotEmpty(r.T, state.Keys(firstFiles+"/shared/"))

	r.kubectl("annotate", v1beta1.AnnotationRemoveLeftovers+"="+deployment.Status.Sluice.Leftovers.ID)
	r.Wait(r.name, &deployment, "has no leftovers", func() bool { return deployment.Status.Sluice.Leftovers == nil })
	assert.Empty(r.T, state.Keys(firstFiles))
	for _, key := range state.Keys("ha/") {
		assert.NotContains(r.T, key, first.JobStatus.JobID)
	}
	assert.FileExists(r.T, metadataFile(r.Scenario, status.Sluice.Run.From.Path))

	r.T.Log("the job still recovers")
	r.Kubectl("delete", "pods", "--selector=component=jobmanager")
	r.waitRestoredByItsJobManager(status.JobStatus.JobID)
	r.waitCounting("JobRunning")
}

func (r resource) isTakenBackFromOlderState() {
	r.T.Log("the HA data keeps the job and loses its checkpoints, so Flink runs it from where the run began")
	before := r.waitReason("JobRunning")
	var newest string
	r.whileNoPodCanStart(func() {
		r.Kubectl("delete", "pods", "--selector=component=jobmanager")
		r.Kubectl("delete", "configmap", r.name+"-"+before.JobStatus.JobID+"-config-map")
		_, newest = newestCheckpoint(r.T, volume{r.Scenario}, before.JobStatus.JobID)
	})
	assert.Contains(r.T, r.waitNextRun(before).From.Path, path.Dir(newest))
}

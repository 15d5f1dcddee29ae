package state

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestAnUpgradeFromTheLastReleaseRestartsNothing(t *testing.T) {
	s := harness.Empty(t)
	app := resource{s, v1beta1.KindDeployment, "count"}
	shared := resource{s, v1beta1.KindDeployment, "shared"}
	job := resource{s, v1beta1.KindSessionJob, "orders"}
	manifests := cluster(s, app.name, harness.Flink1, true) +
		countingJob(app.name, harness.JobsJar, v1beta1.UpgradeLastState) +
		"---" + cluster(s, shared.name, harness.Flink2, false) +
		sessionJob(job.name, harness.JobsJar, v1beta1.UpgradeSavepoint)

	t.Log("under the last release")
	release := harness.Install{LastRelease: true}
	s.Install(release)
	s.Apply(s.Helm("template", harness.Release, release.Chart(), "--show-only", "templates/job-rbac.yaml"))
	apply(s, manifests)
	appStatus := app.waitCounting("JobRunning")
	jobStatus := job.waitCounting("JobRunning")
	pods := restartsByPod(s)
	releaseImage := sluiceImage(s)
	require.Len(t, pods, 4)

	t.Log("helm upgrade")
	s.Must(s.TryUpgrade(harness.Full, "--wait"))
	s.WaitForReplicas()
	require.NotEqual(t, releaseImage, sluiceImage(s))

	// Applying the manifests again is what GitOps does. The edit restarts nothing, and gives the new leader a
	// generation to report on: only then is it certain that it has decided on each resource.
	apply(s, manifests)
	for _, r := range []resource{shared, app, job} {
		r.edit("{flinkConfiguration: {kubernetes.operator.deployment.readiness.timeout: 11 min}}")
	}
	shared.waitReason("ClusterReady")
	app.stillRuns(appStatus)
	job.stillRuns(jobStatus)
	app.waitLinked(volume{s})
	job.waitLinked(volume{s})
	assert.Equal(t, pods, restartsByPod(s))

	t.Log("both jobs upgrade with their state")
	app.waitCheckpoint(app.name, appStatus)
	app.edit("{job: {parallelism: 2}}")
	job.edit("{job: {parallelism: 2}}")
	app.resumesFrom(v1beta1.RestoreCheckpoint, appStatus)
	job.resumesFrom(v1beta1.RestoreSavepoint, jobStatus)
}

// stillRuns checks that the job of that status goes on counting.
func (r resource) stillRuns(before v1beta1.CommonStatus) {
	r.T.Helper()
	after := r.waitCounting("JobRunning")
	assert.Equal(r.T, before.JobStatus.JobID, after.JobStatus.JobID)
	assert.Equal(r.T, before.JobStatus.StartTime, after.JobStatus.StartTime)
	assert.Equal(r.T, before.Sluice.Run.ID, after.Sluice.Run.ID)
}

func restartsByPod(s *harness.Scenario) map[types.UID]int32 {
	var pods corev1.PodList
	s.List(&pods, "component!=toolbox")
	restarts := map[types.UID]int32{}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			restarts[pod.UID] += container.RestartCount
		}
	}
	return restarts
}

func sluiceImage(s *harness.Scenario) string {
	var pods corev1.PodList
	s.In(harness.SluiceNamespace).List(&pods, harness.SluicePods)
	require.NotEmpty(s.T, pods.Items)
	return pods.Items[0].Spec.Containers[0].Image
}

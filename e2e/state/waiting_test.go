package state

import (
	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// While the adaptive scheduler waits for TaskManagers, Flink says that the job has taken no checkpoint, however many
// it has. These scenarios edit a job at that moment.

const adaptiveScheduler = "jobmanager.scheduler: adaptive"

func waitingApplicationWithHA(s *harness.Scenario, flink harness.Flink) {
	app := resource{s, v1beta1.KindDeployment, "count"}
	manifest := cluster(s, app.name, flink, true) + countingJob(app.name, harness.JobsJar, v1beta1.UpgradeLastState)
	apply(s, configured(manifest, adaptiveScheduler))
	status := app.losesItsTaskManagers(app.name)

	app.edit("{restartNonce: 1}")
	assert.Equal(s.T, v1beta1.RestoreHA, app.waitNextRun(status).From.Source)

	removePodLimit(s)
	app.waitCounting("JobRunning")
}

func waitingApplicationWithoutHA(s *harness.Scenario, flink harness.Flink) {
	app := resource{s, v1beta1.KindDeployment, "count"}
	manifest := cluster(s, app.name, flink, false) + countingJob(app.name, harness.JobsJar, v1beta1.UpgradeSavepoint)
	apply(s, configured(manifest, adaptiveScheduler))
	var deployment v1beta1.FlinkDeployment
	app.waitReason("JobRunning")
	s.Wait(app.name, &deployment, "is known to have a checkpoint", func() bool {
		return deployment.Status.Sluice.Run.Checkpoints == v1beta1.CheckpointsCompleted
	})
	status := app.losesItsTaskManagers(app.name)

	app.edit("{restartNonce: 1}")
	assert.Contains(s.T, app.waitNextRun(status).From.Path, status.JobStatus.JobID+"/chk-")

	removePodLimit(s)
	app.waitCounting("JobRunning")
}

func waitingSessionJob(s *harness.Scenario, flink harness.Flink) {
	job := resource{s, v1beta1.KindSessionJob, "orders"}
	manifest := cluster(s, "shared", flink, true) + sessionJob(job.name, harness.JobsJar, v1beta1.UpgradeLastState)
	apply(s, configured(manifest, adaptiveScheduler))
	job.upgradesOnceItHasTaskManagers("shared")
}

// upgradesOnceItHasTaskManagers checks that an edit is held back while nothing tells where the job's state is.
func (r resource) upgradesOnceItHasTaskManagers(clusterName string) {
	r.T.Helper()
	status := r.losesItsTaskManagers(clusterName)

	r.edit("{restartNonce: 1}")
	assert.Equal(r.T, status.JobStatus.JobID, r.waitReason("CannotKeepState").JobStatus.JobID)

	removePodLimit(r.Scenario)
	assert.NotEmpty(r.T, r.waitNextRun(status).From.Path)
	r.waitCounting("JobRunning")
}

// losesItsTaskManagers lets the job take checkpoints, and then leaves it waiting, as the drain of a node would.
func (r resource) losesItsTaskManagers(clusterName string) v1beta1.CommonStatus {
	r.T.Helper()
	status := r.waitCounting("JobRunning")
	r.waitCheckpoint(clusterName, status)

	limitPods(r.Scenario, 1) // The JobManager.
	r.Kubectl("delete", "pods", "--selector", "component=taskmanager")
	r.Eventually("Flink shows no checkpoint", func(c *assert.CollectT) {
		assert.Zero(c, r.completedCheckpoints(c, clusterName, status))
	})
	return status
}

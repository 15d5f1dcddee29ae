package state

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// These scenarios edit last-state jobs that cannot simply be cancelled and started from their newest checkpoint.

// deletingCheckpoints has main() overrule the retention that Sluice configures.
func deletingCheckpoints(manifest string) string {
	const setting = "--set, execution.checkpointing.externalized-checkpoint-retention, DELETE_ON_CANCELLATION, "
	return strings.Replace(manifest, "args: [", "args: ["+setting, 1)
}

func applicationThatDeletesCheckpoints(s *harness.Scenario, flink harness.Flink) {
	app := resource{s, v1beta1.KindDeployment, "count"}
	manifest := cluster(s, app.name, flink, true) + countingJob(app.name, harness.JobsJar, v1beta1.UpgradeLastState)
	apply(s, deletingCheckpoints(manifest))
	app.outlivesItsCheckpoints(app.name)
}

func sessionJobThatDeletesCheckpoints(s *harness.Scenario, flink harness.Flink) {
	job := resource{s, v1beta1.KindSessionJob, "orders"}
	manifest := cluster(s, "shared", flink, true) + sessionJob(job.name, harness.JobsJar, v1beta1.UpgradeLastState)
	apply(s, deletingCheckpoints(manifest))
	job.outlivesItsCheckpoints("shared")
}

func (r resource) outlivesItsCheckpoints(clusterName string) {
	r.T.Helper()
	status := r.waitCounting("JobRunning")
	r.waitCheckpoint(clusterName, status)
	require.True(r.T, r.checkpointConfig(clusterName, status).Externalization.DeleteOnCancellation)

	r.edit("{restartNonce: 1}")
	source := r.waitNextRun(status).From.Source
	assert.Contains(r.T, []v1beta1.RestoreSource{v1beta1.RestoreSavepoint, v1beta1.RestoreHA}, source)
	r.waitCounting("JobRunning")
}

// changelogApplication uses the backend that cannot take the full checkpoint that follows a restore with NO_CLAIM.
// The job commits numbers only when a checkpoint completes, so counting on shows that it still takes them.
func changelogApplication(s *harness.Scenario, flink harness.Flink) {
	app := resource{s, v1beta1.KindDeployment, "count"}
	manifest := cluster(s, app.name, flink, true) + countingJob(app.name, harness.JobsJar, v1beta1.UpgradeLastState)
	apply(s, configured(manifest,
		"state.changelog.enabled: true",
		"state.changelog.storage: filesystem",
		"state.changelog.dstl.dfs.base-path: file:///state/changelog",
	))
	status := app.waitCounting("JobRunning")
	app.waitCheckpoint(app.name, status)
	require.True(s.T, app.checkpointConfig(app.name, status).Changelog)

	app.edit("{restartNonce: 1}")
	app.waitNextRun(status)
	app.waitCounting("JobRunning")
}

// checkpointConfig is what the job really runs with.
type checkpointConfig struct {
	Externalization struct {
		DeleteOnCancellation bool `json:"delete_on_cancellation"`
	}
	Changelog bool `json:"state_changelog_enabled"`
}

func (r resource) checkpointConfig(clusterName string, status v1beta1.CommonStatus) (config checkpointConfig) {
	r.T.Helper()
	require.NoError(r.T, r.TryFlinkREST(clusterName, "/jobs/"+status.JobStatus.JobID+"/checkpoints/config", &config))
	return config
}

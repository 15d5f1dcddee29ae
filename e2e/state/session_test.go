package state

import (
	"fmt"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func sessionJob(name, jar string, mode v1beta1.UpgradeMode) string {
	return fmt.Sprintf(`---
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata: {name: %s}
spec:
  deploymentName: shared
%s`, name, countingJob(name, jar, mode))
}

// sessionCluster has no high availability, so its jobs keep their state only through what Sluice does.
func sessionCluster(s *harness.Scenario, flink harness.Flink) {
	t := s.T
	shared := resource{s, v1beta1.KindDeployment, "shared"}
	remote := resource{s, v1beta1.KindSessionJob, "remote"}
	local := resource{s, v1beta1.KindSessionJob, "local"}
	clusterAndRemote := cluster(s, shared.name, flink, false) +
		sessionJob(remote.name, s.ServeJar(flink), v1beta1.UpgradeSavepoint)
	apply(s, clusterAndRemote+sessionJob(local.name, harness.JobsJar, v1beta1.UpgradeSavepoint))
	remoteStatus := remote.waitCounting("JobRunning")
	localStatus := local.waitCounting("JobRunning")

	t.Log("snapshots on demand")
	local.takesSnapshots()

	t.Log("a savepoint upgrade of one job")
	remote.edit("{restartNonce: 1}")
	remoteStatus = remote.resumesFrom(v1beta1.RestoreSavepoint, remoteStatus)

	t.Log("an edit of the cluster")
	shared.edit("{restartNonce: 1}")
	shared.waitReason("ClusterReady")
	remote.resumesFrom(v1beta1.RestoreSavepoint, remoteStatus)
	local.resumesFrom(v1beta1.RestoreSavepoint, localStatus)

	t.Log("a deletion in the foreground")
	shared.kubectl("delete", "--cascade=foreground")
	assert.Contains(t, remote.finalSnapshot(), "/savepoint-")
	assert.Contains(t, local.finalSnapshot(), "/savepoint-")

	t.Log("applied again")
	apply(s, clusterAndRemote)
	remote.resumesOnlyWhenTold()
}

func sessionWithHA(s *harness.Scenario, flink harness.Flink) {
	shared := resource{s, v1beta1.KindDeployment, "shared"}
	job := resource{s, v1beta1.KindSessionJob, "orders"}
	apply(s, cluster(s, shared.name, flink, true)+sessionJob(job.name, harness.JobsJar, v1beta1.UpgradeLastState))
	status := job.waitCounting("JobRunning")

	job.waitCheckpoint(shared.name, status)
	job.edit("{restartNonce: 1}")
	status = job.resumesFrom(v1beta1.RestoreCheckpoint, status)

	shared.edit("{restartNonce: 1}")
	shared.waitReason("ClusterReady")
	after := job.waitCounting("JobRunning")
	assert.Equal(s.T, status.JobStatus.JobID, after.JobStatus.JobID, "high availability brings the same job back")
}

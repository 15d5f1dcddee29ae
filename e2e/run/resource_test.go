// Package run proves that applied resources run on real Flink, and that their status matches what Flink does.
package run

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

var timeout = "--timeout=" + harness.Timeout.String()

// resource is a FlinkDeployment or FlinkSessionJob of a scenario.
type resource struct {
	*harness.Scenario
	kind, name string
	// cluster names the FlinkDeployment that runs it.
	cluster string
}

func deployment(s *harness.Scenario, name string) resource {
	return resource{s, v1beta1.KindDeployment, name, name}
}

func (r resource) sessionJob(name string) resource {
	return resource{r.Scenario, v1beta1.KindSessionJob, name, r.name}
}

// clusterManifest ends inside flinkConfiguration. More keys may follow, and then the rest of the spec.
func clusterManifest(name string, flink harness.Flink) string {
	return fmt.Sprintf(`
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata: {name: %s}
spec:
  image: %s
  flinkVersion: %s
  jobManager: {resource: {cpu: 0.1, memory: 768m}}
  taskManager: {resource: {cpu: 0.1, memory: 1024m}}
  flinkConfiguration:
    execution.checkpointing.interval: 2s`, name, flink.Image(), flink.Version())
}

// durableState ends a clusterManifest's flinkConfiguration with high availability and storage in the scenario's
// HostPath. The rest of the spec may follow.
func durableState(s *harness.Scenario) string {
	return fmt.Sprintf(`
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    state.checkpoints.dir: file:///state/checkpoints
    state.savepoints.dir: file:///state/savepoints
  podTemplate:
    spec:
      containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: /state}]}]
      volumes: [{name: state, hostPath: {path: %q}}]`, s.HostPath())
}

// manifest is that of a session job with the given spec.job. The rest of its spec may follow.
func (r resource) manifest(job string) string {
	return fmt.Sprintf(`
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata: {name: %s}
spec:
  deploymentName: %s
  job: %s`, r.name, r.cluster, job)
}

// edit merges YAML into the spec.
func (r resource) edit(spec string) {
	r.T.Helper()
	r.Kubectl("patch", r.kind, r.name, "--type=merge", "--patch", "spec: "+spec)
}

func (r resource) waitReason(reason string) harness.Status {
	r.T.Helper()
	return r.WaitReason(r.kind, r.name, reason)
}

func (r resource) status() v1beta1.CommonStatus {
	r.T.Helper()
	if r.kind == v1beta1.KindSessionJob {
		var job v1beta1.FlinkSessionJob
		r.Get(r.name, &job)
		return job.Status
	}
	var cluster v1beta1.FlinkDeployment
	r.Get(r.name, &cluster)
	return cluster.Status.CommonStatus
}

// flinkJob is a row of Flink's list of jobs.
type flinkJob struct {
	ID          string `json:"jid"`
	Name, State string
	Tasks       struct{ Running, Finished, Total int }
}

func (r resource) flinkJobs(t assert.TestingT) []flinkJob {
	var overview struct{ Jobs []flinkJob }
	assert.NoError(t, r.TryFlinkREST(r.cluster, "/jobs/overview", &overview))
	return overview.Jobs
}

// activeCopies returns the jobs of the resource's name that Flink has not ended.
func (r resource) activeCopies(t assert.TestingT) (jobs []flinkJob) {
	for _, job := range r.flinkJobs(t) {
		if strings.HasSuffix(job.Name, r.name) && !v1beta1.FlinkJobState(job.State).Terminal() {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// waitRunning waits until the job is Ready. It then checks that Flink has one copy of the job, which runs all its
// tasks and takes checkpoints.
func (r resource) waitRunning() (job flinkJob) {
	r.T.Helper()
	r.waitReason("JobRunning")
	r.Eventually("Flink runs one copy of "+r.name, func(c *assert.CollectT) {
		copies := r.activeCopies(c)
		require.Len(c, copies, 1)
		job = copies[0]
	})
	require.Equal(r.T, job.ID, r.status().JobStatus.JobID)
	require.Equal(r.T, job.Tasks.Total, job.Tasks.Running+job.Tasks.Finished)
	r.waitForCheckpoints(job, 1)
	return job
}

func (r resource) waitForCheckpoints(job flinkJob, count int) (completed int) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("%s has completed %d checkpoints", r.name, count), func(c *assert.CollectT) {
		var checkpoints struct{ Counts struct{ Completed int } }
		require.NoError(c, r.TryFlinkREST(r.cluster, "/jobs/"+job.ID+"/checkpoints", &checkpoints))
		completed = checkpoints.Counts.Completed
		assert.GreaterOrEqual(c, completed, count)
	})
	return completed
}

// pod returns the cluster's only pod of that component.
func (r resource) pod(component string) corev1.Pod {
	r.T.Helper()
	var pods corev1.PodList
	r.List(&pods, "app="+r.cluster+",component="+component)
	require.Len(r.T, pods.Items, 1)
	return pods.Items[0]
}

func (r resource) jobManagerUID() types.UID {
	r.T.Helper()
	return r.pod("jobmanager").UID
}

// deleteCompletely deletes a FlinkDeployment, and waits until the namespace holds only what Kubernetes puts into each.
func (r resource) deleteCompletely(flags ...string) {
	r.T.Helper()
	r.Kubectl(append([]string{"delete", r.kind, r.name, timeout}, flags...)...)
	r.Eventually("nothing is left", func(c *assert.CollectT) {
		const kinds = "flinkdeployments,flinksessionjobs,deployments,replicasets,pods,services,configmaps,ingresses"
		left := r.TryKubectl("get", kinds, "--output=name")
		require.NoError(c, left.Err)
		assert.Equal(c, []string{"configmap/kube-root-ca.crt"}, strings.Fields(left.Stdout))
	})
}

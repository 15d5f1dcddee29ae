package state

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

var incrementalRocksDB = []string{
	"state.backend.type: rocksdb",
	`execution.checkpointing.incremental: "true"`,
	// Otherwise the metadata would hold the small files of this job, and share none with other checkpoints.
	"execution.checkpointing.data-inline-threshold: 0b",
}

// The scenarios stop Sluice, so they run one after the other.
func TestStateFindsItsWayBack(t *testing.T) {
	s := harness.Alone(t, harness.Full)
	t.Run("volume", func(t *testing.T) {
		s.Sub(t).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
			loseOneThingAfterAnother(s, flink, volume{s})
		})
	})
	if !harness.Thorough() {
		return
	}
	t.Run("S3", func(t *testing.T) {
		s.Sub(t).OnFlink(harness.Flink1, func(s *harness.Scenario, flink harness.Flink) {
			loseOneThingAfterAnother(s, flink, newBucket(s, flink))
		})
	})
}

// fleet is some counting jobs that share their directories.
type fleet struct {
	*harness.Scenario
	state     store
	manifests string
	// applications are among the jobs.
	jobs, applications []resource
	sessionJob         resource
}

func loseOneThingAfterAnother(s *harness.Scenario, flink harness.Flink, state store) {
	defer s.StartSluice() // After a failure too, or nothing could be cleaned up.
	f := newFleet(s, flink, state)
	apply(s, f.manifests)
	f.waitCounting()
	f.losesJobManagersWhileSluiceIsDown()
	if harness.Thorough() {
		f.losesJobManagersInTheMiddleOfACheckpoint()
	}
	f.losesKubernetes()
}

// killable gives the pods a shared process namespace. Java is then not the first process, which no signal could kill.
func killable(manifest string) string {
	return strings.Replace(manifest, "containers:", "shareProcessNamespace: true\n      containers:", 1)
}

func newFleet(s *harness.Scenario, flink harness.Flink, state store) *fleet {
	f := &fleet{Scenario: s, state: state, sessionJob: resource{s, v1beta1.KindSessionJob, "orders"}}
	addCluster := func(manifest string) {
		f.manifests += "\n---" + killable(state.use(manifest))
	}
	addApplication := func(name, cluster string, mode v1beta1.UpgradeMode) {
		addCluster(cluster + countingJob(name, harness.JobsJar, mode))
		f.applications = append(f.applications, resource{s, v1beta1.KindDeployment, name})
	}
	addApplication("plain", configured(cluster(s, "plain", flink, false), incrementalRocksDB...), v1beta1.UpgradeSavepoint)
	if harness.Thorough() {
		addApplication("with-ha", cluster(s, "with-ha", flink, true), v1beta1.UpgradeLastState)
	}
	addCluster(cluster(s, "shared", flink, false) + sessionJob(f.sessionJob.name, harness.JobsJar, v1beta1.UpgradeSavepoint))
	f.jobs = append([]resource{f.sessionJob}, f.applications...)
	return f
}

// waitCounting returns the job IDs by the names of the resources.
func (f *fleet) waitCounting() map[string]string {
	f.T.Helper()
	ids := map[string]string{}
	for _, job := range f.jobs {
		ids[job.name] = job.waitCounting("JobRunning").JobStatus.JobID
		job.waitLinked(f.state)
	}
	return ids
}

func (f *fleet) losesJobManagersWhileSluiceIsDown() {
	f.T.Log("while Sluice is down, the JobManagers are killed and the HA ConfigMaps are deleted")
	before := f.waitCounting()
	session := f.sessionJob.waitReason("JobRunning")
	f.StopSluice()
	var pods corev1.PodList
	f.List(&pods, "component=jobmanager")
	for _, pod := range pods.Items {
		f.Kubectl("exec", pod.Name, "--", "bash", "-c", "kill -KILL $(pidof java)")
	}
	f.Kubectl("delete", "configmaps", "--selector", "configmap-type=high-availability")
	// An old TaskManager refuses the jar of a job that is submitted anew. Only the other applications keep theirs.
	plain := f.applications[0]
	f.Kubectl("delete", "pods", "--selector=component=taskmanager,app="+plain.name)
	for _, app := range f.applications {
		app.waitRestoredByItsJobManager(before[app.name])
	}
	plain.requireCountGoesOn()

	f.StartSluice()
	assert.Contains(f.T, f.sessionJob.waitNextRun(session).From.Path, session.JobStatus.JobID+"/chk-")
	assert.Equal(f.T, before[plain.name], f.waitCounting()[plain.name], "Sluice has no reason to restart it")
	assert.Regexp(f.T, `StateFound .*`+session.JobStatus.JobID+`/chk-\d+`, f.Kubectl("get", "events"))
}

// waitRestoredByItsJobManager waits until a new JobManager has restored a checkpoint of the job itself.
func (r resource) waitRestoredByItsJobManager(jobID string) {
	r.T.Helper()
	r.Eventually("the job is restored", func(c *assert.CollectT) {
		var statistics struct {
			Latest struct {
				Restored struct {
					Path string `json:"external_path"`
				}
			}
		}
		require.NoError(c, r.TryFlinkREST(r.name, "/jobs/"+jobID+"/checkpoints", &statistics))
		assert.Contains(c, statistics.Latest.Restored.Path, jobID+"/chk-")
	})
}

func (f *fleet) losesJobManagersInTheMiddleOfACheckpoint() {
	f.T.Log("the JobManagers die while they write a checkpoint")
	ids := f.waitCounting()
	session := f.sessionJob.waitReason("JobRunning")
	f.sessionJob.whileNoPodCanStart(func() {
		f.Kubectl("delete", "pods", "--all")
		for _, id := range ids {
			cutNextCheckpointShort(f.T, f.state, id)
		}
	})
	f.sessionJob.waitNextRun(session)
	f.waitCounting()
}

func (f *fleet) losesKubernetes() {
	f.T.Log("Kubernetes is wiped, and the manifests are applied again")
	ids := f.waitCounting()
	f.StopSluice()
	f.Wipe()
	f.StartSluice()
	apply(f.Scenario, f.manifests)
	for _, job := range f.jobs {
		_, metadata := newestCheckpoint(f.T, f.state, ids[job.name])
		status := job.waitReason("StateSurvives")
		assert.Regexp(f.T, fmt.Sprintf(`/%s, written at \S+ and \w+ old`, path.Dir(metadata)), status.Error)
		assert.Nil(f.T, status.Sluice.Run)
		job.kubectl("annotate", v1beta1.AnnotationRecover+"="+v1beta1.RecoverResume)
	}
	f.waitCounting()
	f.Eventually("no toolbox pod is left", func(c *assert.CollectT) {
		left := f.TryKubectl("get", "pods,configmaps", "--selector=component=toolbox", "--output=name")
		require.NoError(c, left.Err)
		assert.Empty(c, left.Stdout)
	})
	assert.NotContains(f.T, f.Kubectl("get", "flink,events", "--output=yaml"), harness.S3SecretKey)
}

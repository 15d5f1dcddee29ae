package released

// This is the only file that knows the reconciler's Go names.

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// world is what Kubernetes and Flink show of a resource. In the zero value, an application has no cluster.
type world struct {
	// after is how much time has passed since the status last changed.
	after time.Duration
	// random is what the reconciler draws for a new ID.
	random string

	// up means that the cluster of the stored run exists, and that its JobManager answers.
	up bool
	// pullFails means that the cluster exists, and that its image cannot be pulled.
	pullFails bool
	// job is the state in which Flink lists the job of the stored status, if it does.
	job string
	// checkpoint is the job's newest checkpoint, and savepoint the result of the stop's trigger.
	checkpoint, savepoint string
	// inHA means that the high-availability data holds a checkpoint of the job.
	inHA bool
	// stored is the state that the toolbox finds. Each path that it checks is good.
	stored *v1beta1.FoundState
}

func (s *stored) decode(t *testing.T) v1beta1.Object {
	t.Helper()
	data, err := s.MarshalJSON()
	require.NoError(t, err)
	object := v1beta1.New(s.GetKind())
	require.NoError(t, json.Unmarshal(data, object))
	require.Nil(t, object.Undecodable())
	return object
}

func (s *stored) resolve(t *testing.T) *workload.Workload {
	t.Helper()
	object := s.decode(t)
	job, isJob := object.(*v1beta1.FlinkSessionJob)
	if isJob {
		return workload.FromSessionJob(job, s.cluster.resolve(t).Deployed().Cluster, flink.Defaults{})
	}
	return workload.FromDeployment(object.(*v1beta1.FlinkDeployment), flink.Defaults{})
}

func (s *stored) looksForeign(t *testing.T) bool { return s.resolve(t).ManagedByOtherOperator() }
func (s *stored) looksEdited(t *testing.T) bool  { return s.resolve(t).Edited() }

// reconcile stores each status that the reconciler writes, until it acts or has nothing more to write. It returns
// the action, or "".
func (s *stored) reconcile(t *testing.T, w world) string {
	t.Helper()
	now := s.lastChange().Add(w.after)
	observed := s.observe(w, now)
	for range 10 {
		resource := s.resolve(t)
		decision := lifecycle.Decide(lifecycle.Observation{
			Workload: resource,
			Now:      now,
			RandomID: cmp.Or(w.random, "ffffffffffffffffffffffffffffffff"),
			Observed: observed,
		})
		require.NotNil(t, decision.Status, "the reconciler leaves the resource alone")
		if lookup := decision.Status.Sluice.Lookup; lookup != nil {
			lookup.Result = &v1beta1.LookupResult{Found: w.stored}
		}
		before := encode(t, resource.Status)
		after := encode(t, decision.Status)
		var status map[string]any
		require.NoError(t, kjson.UnmarshalCaseSensitivePreserveInts([]byte(after), &status))
		s.Object["status"] = status
		if decision.Action != lifecycle.ActionNone || before == after {
			return string(decision.Action)
		}
	}
	require.FailNow(t, "the status never settles")
	return ""
}

func (s *stored) observe(w world, now time.Time) lifecycle.ObservedState {
	jobID := s.text("status.jobStatus.jobId")
	observed := lifecycle.ObservedState{Live: &lifecycle.LiveState{}}
	if w.up || w.pullFails {
		observed.Cluster = lifecycle.ClusterState{
			Deployment:     lifecycle.DeploymentActive,
			HasObjects:     true,
			NeverRestarted: true,
			RunID:          s.cluster.runID(),
		}
	}
	if w.pullFails {
		observed.Cluster.JobManagerError = conditions.Explain(v1beta1.ReasonImagePullFailed, "not found")
	}
	if w.up {
		observed.Cluster.ContainerReady = true
		observed.Cluster.JobManagerInstanceID = cmp.Or(s.text("status.sluice.run.jobManager"), "a JobManager")
		observed.Flink = lifecycle.FlinkState{Poll: lifecycle.PollSucceeded, TaskManagers: 1}
	}
	if s.cluster != s {
		observed.SessionCluster = lifecycle.SessionClusterState{Phase: lifecycle.SessionClusterUnavailable}
		if w.up {
			observed.SessionCluster.Phase = lifecycle.SessionClusterRunning
		}
	}
	if w.job != "" {
		job := rest.Job{ID: rest.JobID(jobID), State: v1beta1.FlinkJobState(w.job), StartTime: s.GetCreationTimestamp().Time}
		job.Tasks.Total = 2
		if job.State == v1beta1.StateRunning {
			job.Tasks.Running = 2
		}
		observed.Live.CheckpointConfig = &rest.CheckpointConfig{Interval: time.Minute, RetainedOnCancel: true}
		observed.Flink.Jobs = []rest.Job{job}
		observed.Live.Checkpoints = &rest.Checkpoints{}
		observed.Live.CheckpointsFinal = job.State.Terminal()
	}
	if w.checkpoint != "" {
		latest := &rest.RestorePoint{ID: 7, Path: w.checkpoint, Time: now}
		observed.Live.Checkpoints = &rest.Checkpoints{Completed: 7, Latest: latest}
	}
	if w.savepoint != "" {
		observed.Live.StopSavepoint = &rest.OperationResult{Done: true, Location: w.savepoint}
	}
	if w.inHA {
		observed.Live.HA = lifecycle.HAData{Exists: true, Jobs: map[string]lifecycle.HAEntry{jobID: lifecycle.HACheckpoint}}
	}
	return observed
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

package lifecycle

import (
	"slices"
	"time"

	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// Observation is everything that a decision depends on.
type Observation struct {
	Workload *workload.Workload
	Now      time.Time
	// RandomID is 32 random hexadecimal digits, for the ID of a new run, job or savepoint.
	RandomID string
	// MayTakeOver means that the administrator lets Sluice take over other operators' resources in this namespace.
	MayTakeOver bool
	// StandBack is how much longer the resource must be left to another operator that has been seen at work on it.
	StandBack time.Duration

	Observed ObservedState
	Actions  ActionState
}

// ObservedState is what Kubernetes and Flink show of a workload.
type ObservedState struct {
	// For a session job, Cluster and Flink describe its session cluster.
	Cluster ClusterState
	Flink   FlinkState
	// SessionCluster is set for a session job only.
	SessionCluster SessionClusterState

	// Live is nil if the fields above come from caches. Decide then never acts or records anything, and asks for a
	// live read instead. Otherwise all fields were read after this version of the resource was written.
	Live *LiveState
}

// DeploymentState is the state of the Deployment that has the cluster's name.
type DeploymentState int

// The values of DeploymentState.
const (
	// DeploymentAbsent means that there is no such Deployment, or that it is being deleted.
	DeploymentAbsent DeploymentState = iota
	// DeploymentNameConflict means that it belongs to something else.
	DeploymentNameConflict
	// DeploymentActive means that it is the resource's own, and asks for a JobManager.
	DeploymentActive
	// DeploymentScaledDown means that it is the resource's own, and has been scaled to zero.
	DeploymentScaledDown
)

// ClusterState is what a cluster's Kubernetes objects show.
type ClusterState struct {
	Deployment DeploymentState
	// RunID is that of the run that the Deployment was created for. A run that was taken over has none.
	RunID string
	// HasObjects means that the Deployment, a pod or another object of a run is still there, even if it is terminating.
	HasObjects bool
	// Drifted means that an object of the run is missing, or lags behind an edit that needs no restart. It is never
	// set for a session job.
	Drifted bool
	// LacksMeshService counts as drift only while the JobManager does not answer, since most meshes need no such Service.
	LacksMeshService bool
	// ZooKeeperRoot is the one that Sluice chose when it created the Deployment, or "".
	ZooKeeperRoot string
	// Released means that the ConfigMap of a held job has its restore path.
	Released bool

	// JobManagerInstanceID changes whenever a JobManager process starts or ends. It is empty while none runs.
	JobManagerInstanceID string
	// ContainerReady means that the JobManager may be running a job, whether or not Sluice can reach it.
	ContainerReady bool
	// NeverRestarted means that the JobManager has been neither restarted nor replaced since it was deployed.
	NeverRestarted bool
	// LiveTaskManagers counts the pods of that role that have not ended and are not being deleted.
	LiveTaskManagers int

	// JobManagerError and TaskManagerError say why a pod of that role cannot start. Each is nil if nothing is wrong.
	JobManagerError  *conditions.Explanation
	TaskManagerError *conditions.Explanation
}

// HasDeployment reports whether the resource has a JobManager Deployment that is not being deleted.
func (c *ClusterState) HasDeployment() bool {
	return c.Deployment == DeploymentActive || c.Deployment == DeploymentScaledDown
}

// JobManagerRuns reports whether a JobManager process runs.
func (c *ClusterState) JobManagerRuns() bool { return c.JobManagerInstanceID != "" }

// PollResult is how the last poll of the current JobManager process went.
type PollResult int

// The values of PollResult.
const (
	NotPolled PollResult = iota
	PollFailed
	PollSucceeded
)

// FlinkState is what the JobManager's REST API said.
type FlinkState struct {
	Poll PollResult
	// Error says why the poll failed.
	Error string

	Jobs         []rest.Job
	TaskManagers int
	Config       rest.Config
}

// Answers reports whether the JobManager answered its last poll.
func (f FlinkState) Answers() bool { return f.Poll == PollSucceeded }

// Job returns the job with the ID, or nil if Flink does not list it.
func (f FlinkState) Job(id string) *rest.Job {
	if i := slices.IndexFunc(f.Jobs, func(job rest.Job) bool { return string(job.ID) == id }); i >= 0 {
		return &f.Jobs[i]
	}
	return nil
}

// SessionClusterPhase is what a session cluster's status means for its jobs.
type SessionClusterPhase int

// The values of SessionClusterPhase.
const (
	// SessionClusterMissing means that no session cluster has the name.
	SessionClusterMissing SessionClusterPhase = iota
	// SessionClusterUnavailable means that it is not deployed, is being deleted, or is run by another operator.
	SessionClusterUnavailable
	// SessionClusterRunning means that it is deployed, and not about to stop.
	SessionClusterRunning
	// SessionClusterRestarting means that it is about to restart, and that Flink will bring back the jobs that run.
	SessionClusterRestarting
	// SessionClusterDraining means that it is about to restart, and will forget its jobs.
	SessionClusterDraining
)

// SessionClusterState describes the FlinkDeployment that a session job names.
type SessionClusterState struct {
	Phase    SessionClusterPhase
	Deleting bool
	// Message is that of its Ready condition.
	Message string
}

// LiveState holds the facts that cost a request each, and so are in no cache.
type LiveState struct {
	// SpecErrors holds the errors that admission would find in an edited spec.
	SpecErrors string

	// Checkpoints is nil if the job's statistics could not be read, or if it has only just been submitted.
	Checkpoints *rest.Checkpoints
	// CheckpointsFinal means that the job has ended, and that Checkpoints can no longer change.
	CheckpointsFinal bool
	// CheckpointConfig is nil if it could not be read. That of a stateless job is read only once the job has ended.
	CheckpointConfig *rest.CheckpointConfig
	// StopSavepoint is the state of the savepoint of the stop under way. It is nil if Flink does not know its trigger
	// ID, or if it could not be read.
	StopSavepoint *rest.OperationResult
	// ReadError says why one of the above could not be read.
	ReadError string

	// Exceptions are the job's last failures, newest first.
	Exceptions []rest.Exception
	// ExceptionsRead means that Flink was asked for them and answered, so that an empty list means none.
	ExceptionsRead bool
	// Batch means that the job was found to run in batch mode.
	Batch bool
	// Held means that the JobManager was seen to wait for the job's restore path.
	Held bool

	// Jars are those that were uploaded for a session job.
	Jars []rest.JarID
	// HA is empty for a session job.
	HA HAData
	// PreviousSnapshot is the newest snapshot of an earlier resource of this name, or nil.
	PreviousSnapshot *RestorePoint
	// SessionJobs are those that name a session cluster.
	SessionJobs []SessionJobState
}

// lastException returns the root cause of the job's newest failure, or "".
func (l *LiveState) lastException() string {
	if len(l.Exceptions) == 0 {
		return ""
	}
	return l.Exceptions[0].Cause
}

// HAData is what a cluster's high-availability ConfigMaps hold.
type HAData struct {
	Exists bool
	// HasJobGraphs means that the next JobManager would run the old program, whatever jar it is given.
	HasJobGraphs bool
	// Jobs is keyed by job ID.
	Jobs map[string]HAEntry
}

// HAEntry is what the high-availability data holds for one job.
type HAEntry int

// The values of HAEntry, from the least to the most.
const (
	HANoEntry HAEntry = iota
	HANoCheckpoint
	HACheckpoint
)

// SessionJobState is what a session cluster needs to know about one of its jobs.
type SessionJobState struct {
	Name  string
	JobID string
	// Deleting means that the job is being deleted, or will be deleted with the cluster.
	Deleting bool
	// HoldsState means that the job may be running, and is stateful.
	HoldsState bool
	// StartingOrStopping means that the job is being submitted or stopped.
	StartingOrStopping bool
}

// ActionState is what this process knows about the actions that it started for a workload. A restart empties it.
type ActionState struct {
	// Running means that an action is under way.
	Running bool
	// LastResult is that of the last action. It is dropped once a decision on a live read has seen it.
	LastResult *ActionResult
	// UnusedJar is a jar that this process has uploaded, and has sent no run request for.
	UnusedJar *UploadedJar
	// JobManagerBusy means that a session job must not upload its jar yet, because its JobManager has enough other jobs
	// to start.
	JobManagerBusy bool
	// LastLiveRead is when the last decision on a live read was made.
	LastLiveRead time.Time
}

// ActionResult is how an action ended.
type ActionResult struct {
	Action Action
	// Intent is the Decision.Intent that the action was started for. The result counts for no other.
	Intent string
	// Failure is nil if the action succeeded.
	Failure *conditions.Explanation
	// Rejected means that Flink answered, and turned the request down.
	Rejected bool
	Ended    time.Time
}

// UploadedJar is a jar on a JobManager.
type UploadedJar struct {
	ID                   rest.JarID
	JobManagerInstanceID string
	// Generation is that of the spec that named the jar.
	Generation int64
	// Identity is the JarIdentity of that spec's job.
	Identity string
}

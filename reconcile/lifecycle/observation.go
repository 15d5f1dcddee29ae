// Package lifecycle is the pure decision behind applications, session clusters and session jobs: an observation
// in, one step out.
package lifecycle

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Observation is all that a decision rests on.
type Observation struct {
	Resource *Resource
	Now      time.Time
	// Nonce is 32 random hexadecimal digits, for whatever ID the decision needs.
	Nonce string
	// MayTakeOver means that the administrator has opted the namespace in.
	MayTakeOver bool
	World       World
	Memory      Memory
}

// World is what lies outside the resource.
type World struct {
	// Confirmed means that it was all read live, after the resource was last written, and that Details is filled
	// in. Otherwise it comes from caches, and may say how things are but never what to do.
	Confirmed bool
	// Cluster and Flink are those of a session job's cluster too.
	Cluster Cluster
	Flink   Flink
	Host    Host
	Details Details
}

// Cluster is the state of a cluster's Kubernetes objects.
type Cluster struct {
	// Exists means that the resource has a JobManager Deployment that is not being deleted. RunID is its run's.
	Exists bool
	RunID  string
	// Foreign means that a Deployment of that name belongs to something else.
	Foreign bool
	// Remains means that the resource's Deployment, or any of its pods, is still there.
	Remains bool
	// Drifted means that an object of the run is missing, or lags behind an edit that needs no restart.
	Drifted bool
	// Incarnation changes whenever a JobManager process starts or ends. It is empty while none runs.
	Incarnation string
	// Original means that the JobManager has been neither restarted nor replaced since it was deployed.
	Original bool
	// Serves means that the JobManager's container is ready, so that it may run a job whether or not it can be reached.
	Serves bool
	// ScaledDown means that the JobManager has been told to end.
	ScaledDown bool
	// Broken says why no JobManager can start, and Trouble why a TaskManager cannot.
	Broken, Trouble *Cause
}

// Flink is what a JobManager said.
type Flink struct {
	// Asked is false while no answer and no failure is known for the present incarnation.
	Asked   bool
	Answers bool
	// Error says why it does not answer.
	Error        string
	Jobs         []rest.Job
	TaskManagers int
	Config       rest.Config
}

// Host is the FlinkDeployment that a session job names.
type Host struct {
	Exists, Deleting bool
	// Open means that it is deployed and not about to stop.
	Open bool
	// Draining means that it is about to restart, and will forget its jobs. With Restarting, those that run come back.
	Draining, Restarting bool
	// Message is that of its Ready condition.
	Message string
}

// Details are the facts that cost a request each.
type Details struct {
	// Refusal holds the errors that admission would find in an edited spec.
	Refusal string

	// Checkpoints is nil if the job's statistics could not be read. Final means that they can no longer change.
	Checkpoints *rest.Checkpoints
	Final       bool
	// CheckpointConfig is nil if it could not be read. A stateless job is asked only once it has ended.
	CheckpointConfig *rest.CheckpointConfig
	// Stop is the state of the stop's savepoint. It is nil if Flink does not know the trigger, or with Error.
	Stop *rest.OperationResult
	// Error says why one of the above could not be read.
	Error string
	// Exceptions are the job's last failures, newest first. ExceptionsRead tells none from a failed request.
	Exceptions     []rest.Exception
	ExceptionsRead bool
	// Batch means that the job was found to run in batch mode.
	Batch bool
	// Jars are the resource's uploads.
	Jars []rest.JarID

	HA HAData
	// Survivor is the newest snapshot of an earlier resource of this name, or nil.
	Survivor *Survivor
	// Dependents are the session jobs that name the cluster.
	Dependents []Dependent
}

// exception returns the root cause of the job's newest failure, or "".
func (d *Details) exception() string {
	if len(d.Exceptions) == 0 {
		return ""
	}
	return d.Exceptions[0].Cause
}

// HAData is what a cluster's high-availability ConfigMaps hold.
type HAData struct {
	Exists bool
	// Graphs means that the next JobManager would run the old program, whatever jar it is given.
	Graphs bool
	// Checkpointed says, for each job that has an entry, whether that points to a checkpoint.
	Checkpointed map[string]bool
}

// Dependent is a session job, as its cluster sees it.
type Dependent struct {
	Name string
	// Leaving means that it is being deleted, or will be with the cluster.
	Leaving bool
	// HoldsState means that it may be running, with state that it is to keep.
	HoldsState bool
	// JobID is that of its run. Changing means that it is being submitted or stopped.
	JobID    string
	Changing bool
}

// Memory is what this process knows of the actions that it started. A restart empties it.
type Memory struct {
	// Busy means that an action is under way.
	Busy bool
	// Outcome is that of the last action, until a decision has taken it in.
	Outcome *Outcome
	// Upload is a jar that this process uploaded and has sent no run request for.
	Upload *Upload
}

// Outcome is how an action ended.
type Outcome struct {
	Action Action
	// Intent is the Decision.Intent that it was started for. It counts for no other.
	Intent string
	// Failure is nil if the action succeeded.
	Failure *Cause
	// Rejected means that Flink answered, and turned the request down.
	Rejected bool
}

// Upload is a jar on a JobManager.
type Upload struct {
	ID          rest.JarID
	Incarnation string
	// Generation is the one that it was fetched for.
	Generation int64
}

// Kind is what a resource runs.
type Kind int

// The kinds.
const (
	Application Kind = iota
	SessionCluster
	SessionJob
)

// Resource is a FlinkDeployment or a FlinkSessionJob with its specs resolved.
type Resource struct {
	Kind   Kind
	Meta   *metav1.ObjectMeta
	Status *v1beta1.FlinkDeploymentStatus
	// Wanted is the spec. Recorded is the one last acted on, and nil before the first.
	Wanted, Recorded *Plan
	// Unreadable says why the resource cannot be acted on at all.
	Unreadable string

	deploymentName string
	host           *flink.Cluster
	defaults       flink.Defaults
	record         *record
	edit           func() Change
}

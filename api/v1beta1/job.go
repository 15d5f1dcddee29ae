package v1beta1

// JobState is the state that a job is asked to be in.
// +kubebuilder:validation:Enum=running;suspended
type JobState string

// The values of JobState.
const (
	JobRunning   JobState = "running"
	JobSuspended JobState = "suspended"
)

// UpgradeMode says how state is carried over a stop.
// +kubebuilder:validation:Enum=last-state;savepoint;stateless
type UpgradeMode string

// The values of UpgradeMode.
const (
	UpgradeStateless UpgradeMode = "stateless"
	UpgradeSavepoint UpgradeMode = "savepoint"
	UpgradeLastState UpgradeMode = "last-state"
)

// Stateful reports whether the mode promises to keep the job's state.
func (m UpgradeMode) Stateful() bool {
	return m == UpgradeSavepoint || m == UpgradeLastState
}

// JobSpec describes one Flink job.
type JobSpec struct {
	// Address of the job's jar. local:// is a path inside the Flink pods. An application's remote jar is fetched
	// by its JobManager, a session job's by the controller. Leave it out if the code is already on the classpath.
	JarURI string `json:"jarURI,omitempty"`
	// Class with the job's main method. Defaults to the one that the jar's manifest names.
	EntryClass string `json:"entryClass,omitempty"`
	// Arguments of the main method.
	Args []string `json:"args,omitempty"`
	// A script in Flink SQL, in place of jarURI, entryClass and args. It needs Flink 1.20 or later.
	SQL *SQLSpec `json:"sql,omitempty"`
	// Parallelism of the job. For an application, taskManager.replicas times the slots overrides it.
	Parallelism *int32 `json:"parallelism,omitempty"`
	// Whether the job should be running (the default) or suspended.
	State JobState `json:"state,omitempty"`
	// How state is carried over a stop: not at all (stateless), in a new savepoint (savepoint), or in the latest
	// checkpoint (last-state). A new job with a durable checkpoint directory defaults to a mode that keeps its
	// state, and any other to stateless. An edit that leaves the field out keeps its value.
	UpgradeMode UpgradeMode `json:"upgradeMode,omitempty"`
	// Savepoint or checkpoint to start from. Read on the first start, and when savepointRedeployNonce changes.
	InitialSavepointPath string `json:"initialSavepointPath,omitempty"`
	// Lets a restore drop state that no operator of the job claims.
	AllowNonRestoredState *bool `json:"allowNonRestoredState,omitempty"`
	// A new value restarts the job from initialSavepointPath and gives up its present state.
	SavepointRedeployNonce *int64 `json:"savepointRedeployNonce,omitempty"`
	// A new value takes one savepoint. Prefer a FlinkStateSnapshot.
	SavepointTriggerNonce *int64 `json:"savepointTriggerNonce,omitempty"`
	// A new value takes one checkpoint. Prefer a FlinkStateSnapshot.
	CheckpointTriggerNonce *int64 `json:"checkpointTriggerNonce,omitempty"`
	// A new value clears the autoscaler's decisions. A job that it has rescaled restarts with the parallelism of its spec.
	AutoscalerResetNonce *int64 `json:"autoscalerResetNonce,omitempty"`
}

// NonceChanged reports whether a nonce asks for something: it has a new value. Removing one asks for nothing.
func NonceChanged(before, after *int64) bool {
	return after != nil && (before == nil || *before != *after)
}

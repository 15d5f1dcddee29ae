package v1beta1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Snapshots are not in the category "flink", since `kubectl delete flink --all` would then delete savepoints.

// FlinkStateSnapshot is one savepoint or checkpoint of a job.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=flinksnp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.status.path`
// +kubebuilder:printcolumn:name="Result Timestamp",type=string,JSONPath=`.status.resultTimestamp`
// +kubebuilder:printcolumn:name="Snapshot State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FlinkStateSnapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The snapshot that is wanted.
	Spec FlinkStateSnapshotSpec `json:"spec,omitzero"`
	// The snapshot as it was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status FlinkStateSnapshotStatus `json:"status,omitzero"`

	fault *DecodeFault `json:"-"`
}

// FlinkStateSnapshotList is a list of FlinkStateSnapshots.
// +kubebuilder:object:root=true
type FlinkStateSnapshotList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FlinkStateSnapshot `json:"items"`
}

// FlinkStateSnapshotSpec asks for a savepoint or a checkpoint.
type FlinkStateSnapshotSpec struct {
	// The job to take the snapshot of, in the same namespace.
	JobReference *JobReference `json:"jobReference,omitempty"`
	// Asks for a savepoint. Give this or checkpoint.
	Savepoint *SavepointSpec `json:"savepoint,omitempty"`
	// Asks for a full checkpoint, written as {}. Needs Flink 1.17. Give this or savepoint.
	Checkpoint *CheckpointSpec `json:"checkpoint,omitempty"`
	// How often to retry a failed attempt: 0 for never, -1 (the default) for no limit.
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
}

// JobReference names an application or a session job.
type JobReference struct {
	// Kind of the resource that runs the job.
	// +kubebuilder:validation:Enum=FlinkDeployment;FlinkSessionJob
	Kind string `json:"kind,omitempty"`
	// Name of that resource.
	Name string `json:"name,omitempty"`
}

// SavepointFormat is the binary format of a savepoint.
// +kubebuilder:validation:Enum=CANONICAL;NATIVE;UNKNOWN
type SavepointFormat string

// The values of SavepointFormat.
const (
	FormatCanonical SavepointFormat = "CANONICAL"
	FormatNative    SavepointFormat = "NATIVE"
	FormatUnknown   SavepointFormat = "UNKNOWN"
)

// SavepointSpec describes a savepoint.
type SavepointSpec struct {
	// Directory to write into, by default the job's savepoint directory. With alreadyExists, the savepoint itself.
	Path string `json:"path,omitempty"`
	// Format of the savepoint. Defaults to CANONICAL.
	FormatType SavepointFormat `json:"formatType,omitempty"`
	// Whether deleting this resource deletes the savepoint's files. Defaults to true for a savepoint that this
	// resource took, and to false for one that it only registers and for a resource that has an owner.
	DisposeOnDelete *bool `json:"disposeOnDelete,omitempty"`
	// Registers the savepoint at path and takes none.
	AlreadyExists bool `json:"alreadyExists,omitempty"`
}

// CheckpointSpec describes a checkpoint. It has no settings.
type CheckpointSpec struct{}

// SnapshotState is the progress of a snapshot.
// +kubebuilder:validation:Enum=ABANDONED;COMPLETED;FAILED;IN_PROGRESS;TRIGGER_PENDING
type SnapshotState string

// The values of SnapshotState.
const (
	SnapshotTriggerPending SnapshotState = "TRIGGER_PENDING"
	SnapshotInProgress     SnapshotState = "IN_PROGRESS"
	SnapshotCompleted      SnapshotState = "COMPLETED"
	SnapshotFailed         SnapshotState = "FAILED"
	SnapshotAbandoned      SnapshotState = "ABANDONED"
)

// FlinkStateSnapshotStatus is the progress and result of a snapshot.
type FlinkStateSnapshotStatus struct {
	ConditionedStatus `json:",inline"`

	// Progress of the snapshot.
	State SnapshotState `json:"state,omitempty"`
	// Flink's ID of the present attempt.
	TriggerID string `json:"triggerId,omitempty"`
	// When the present attempt began, in RFC 3339.
	TriggerTimestamp string `json:"triggerTimestamp,omitempty"`
	// When the result was seen, in RFC 3339.
	ResultTimestamp string `json:"resultTimestamp,omitempty"`
	// Where the snapshot lies.
	Path string `json:"path,omitempty"`
	// Number of failed attempts.
	Failures int32 `json:"failures,omitempty"`
}

// RestoredPath returns the path of a snapshot that was restored from a backup without its status, or "". It reads
// AnnotationPath only until an attempt begins, so the annotation never replaces what Flink reports.
func (s *FlinkStateSnapshot) RestoredPath() string {
	unfinished := s.Status.State == "" || s.Status.State == SnapshotTriggerPending || s.Status.State == SnapshotInProgress
	if !unfinished || s.Status.TriggerID != "" {
		return ""
	}
	return strings.TrimSpace(s.Annotations[AnnotationPath])
}

package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FlinkSessionJob is a job that runs on a session cluster.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=sessionjob,categories=flink
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Job Status",type=string,JSONPath=`.status.jobStatus.state`
// +kubebuilder:printcolumn:name="Lifecycle State",type=string,JSONPath=`.status.lifecycleState`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type FlinkSessionJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The job that is wanted.
	Spec FlinkSessionJobSpec `json:"spec,omitzero"`
	// The job as it was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status CommonStatus `json:"status,omitzero"`

	fault *DecodeFault `json:"-"`
}

// FlinkSessionJobList is a list of FlinkSessionJobs.
// +kubebuilder:object:root=true
type FlinkSessionJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FlinkSessionJob `json:"items"`
}

// FlinkSessionJobSpec describes a job and where it runs.
type FlinkSessionJobSpec struct {
	CommonSpec `json:",inline"`

	// Name of the session cluster: a FlinkDeployment without a job, in the same namespace. It cannot be changed.
	DeploymentName string `json:"deploymentName,omitempty"`
}

// IsDeletedWith reports whether deleting the cluster deletes the job. It does if the cluster owns the job, or if the
// job's AnnotationCascadeFrom names the cluster.
func (j *FlinkSessionJob) IsDeletedWith(cluster metav1.Object) bool {
	for _, owner := range j.OwnerReferences {
		if owner.UID == cluster.GetUID() {
			return true
		}
	}
	mark, marked := j.Annotations[AnnotationCascadeFrom]
	return marked && mark == string(cluster.GetUID()) && j.Annotations[AnnotationCascade] != "false"
}

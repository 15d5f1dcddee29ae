package v1beta1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FlinkBlueGreenDeployment is an application that is upgraded by starting a second FlinkDeployment beside the first.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=flinkbgdep,categories=flink
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Job Status",type=string,JSONPath=`.status.jobStatus.state`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.blueGreenState`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type FlinkBlueGreenDeployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The application that is wanted.
	Spec FlinkBlueGreenDeploymentSpec `json:"spec,omitzero"`
	// The application as it was last observed.
	// +kubebuilder:default={"observedGeneration":-1,"blueGreenState":"INITIALIZING_BLUE"}
	Status FlinkBlueGreenDeploymentStatus `json:"status,omitzero"`

	fault *DecodeFault `json:"-"`
}

// FlinkBlueGreenDeploymentList is a list of FlinkBlueGreenDeployments.
// +kubebuilder:object:root=true
type FlinkBlueGreenDeploymentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FlinkBlueGreenDeployment `json:"items"`
}

// FlinkBlueGreenDeploymentSpec describes an application, and how it gets from one colour to the other.
type FlinkBlueGreenDeploymentSpec struct {
	// The settings under kubernetes.operator.bluegreen.
	Configuration map[string]string `json:"configuration,omitempty"`
	// An Ingress for the web interface and REST API of the active colour.
	Ingress *IngressSpec `json:"ingress,omitempty"`
	// What the FlinkDeployment of each colour is made from.
	Template DeploymentTemplate `json:"template,omitzero"`
}

// DeploymentTemplate describes a FlinkDeployment.
type DeploymentTemplate struct {
	// Its labels and annotations.
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata TemplateMetadata `json:"metadata,omitzero"`
	// Its spec, which needs a job.
	Spec FlinkDeploymentSpec `json:"spec,omitzero"`
}

// TemplateMetadata is the metadata of a DeploymentTemplate.
type TemplateMetadata struct {
	// Has no effect. The FlinkDeployments are named NAME-blue and NAME-green.
	Name string `json:"name,omitempty"`
	// Has no effect.
	Namespace string `json:"namespace,omitempty"`
	// Labels of each FlinkDeployment.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations of each FlinkDeployment.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Colour tells apart the two FlinkDeployments of a FlinkBlueGreenDeployment, which are called its children.
type Colour string

// The values of Colour.
const (
	Blue  Colour = "BLUE"
	Green Colour = "GREEN"
)

// Other returns the opposite colour.
func (c Colour) Other() Colour {
	if c == Blue {
		return Green
	}
	return Blue
}

// ChildName names the FlinkDeployment of this colour.
func (c Colour) ChildName(parent string) string {
	return parent + "-" + strings.ToLower(string(c))
}

// ParseChildName undoes ChildName. It reports false for a name that ends in no colour.
func ParseChildName(name string) (parent string, colour Colour, isChild bool) {
	for _, colour := range []Colour{Blue, Green} {
		if parent, found := strings.CutSuffix(name, colour.ChildName("")); found {
			return parent, colour, true
		}
	}
	return "", "", false
}

// BlueGreenState is the Apache operator's summary of which colour is active, or is about to be.
// +kubebuilder:validation:Enum=ACTIVE_BLUE;ACTIVE_GREEN;INITIALIZING_BLUE;SAVEPOINTING_BLUE;SAVEPOINTING_GREEN;TRANSITIONING_TO_BLUE;TRANSITIONING_TO_GREEN
type BlueGreenState string

// InitializingBlue is the state of a resource that has no child yet.
const InitializingBlue BlueGreenState = "INITIALIZING_BLUE"

// Active is the state in which this colour runs the job, and no transition is under way.
func (c Colour) Active() BlueGreenState { return "ACTIVE_" + BlueGreenState(c) }

// Savepointing is the state in which this colour takes the savepoint of a transition.
func (c Colour) Savepointing() BlueGreenState { return "SAVEPOINTING_" + BlueGreenState(c) }

// TransitioningTo is the state in which this colour is being started.
func (c Colour) TransitioningTo() BlueGreenState { return "TRANSITIONING_TO_" + BlueGreenState(c) }

// FlinkBlueGreenDeploymentStatus is the observed state of a FlinkBlueGreenDeployment.
type FlinkBlueGreenDeploymentStatus struct {
	ConditionedStatus `json:",inline"`

	// Which colour is active, or is about to be.
	BlueGreenState BlueGreenState `json:"blueGreenState,omitempty"`
	// The job of the colour that the Service leads to. Its state is SUSPENDED while that is suspended.
	JobStatus JobStatus `json:"jobStatus,omitzero"`
	// The spec that the active colour was made from, as JSON.
	LastReconciledSpec string `json:"lastReconciledSpec,omitempty"`
	// When that spec was recorded, in RFC 3339.
	LastReconciledTimestamp string `json:"lastReconciledTimestamp,omitempty"`
	// When the present step of a transition is aborted, unless it has succeeded. The start of 1970 stands for never.
	AbortTimestamp string `json:"abortTimestamp,omitempty"`
	// When the new colour of an overlap had shown that it works. The start of 1970 stands for never.
	DeploymentReadyTimestamp string `json:"deploymentReadyTimestamp,omitempty"`
	// Only the Apache operator sets this.
	SavepointTriggerID string `json:"savepointTriggerId,omitempty"`
	// The shard that holds the resource. Absent for the default shard.
	Shard string `json:"shard,omitempty"`
	// What Sluice must remember to carry on after a restart. Read the conditions instead.
	Sluice *BlueGreenReconcilerState `json:"sluice,omitempty"`
}

// IsDefault reports whether no operator has acted on the resource. The CRD gives a new one the state INITIALIZING_BLUE,
// because the Apache operator fails on a status that has no state.
func (s *FlinkBlueGreenDeploymentStatus) IsDefault() bool {
	isInitial := s.BlueGreenState == "" || s.BlueGreenState == InitializingBlue
	return isInitial && s.Sluice == nil && s.LastReconciledSpec == "" && s.JobStatus.State == ""
}

// ActiveColour returns the colour that holds the job's state, also in a status that the Apache operator has written.
func (s *FlinkBlueGreenDeploymentStatus) ActiveColour() Colour {
	if s.Sluice != nil && s.Sluice.Active != "" {
		return s.Sluice.Active
	}
	switch s.BlueGreenState {
	case Green.Active(), Green.Savepointing():
		return Green
	default:
		return Blue
	}
}

// BlueGreenReconcilerState is all that Sluice must remember about a FlinkBlueGreenDeployment.
type BlueGreenReconcilerState struct {
	// Checksum of lastReconciledSpec and blueGreenState as Sluice wrote them. If it does not match, another operator has
	// managed the resource since.
	StatusChecksum string `json:"checksum,omitempty"`
	// The colour that holds the job's state: BLUE or GREEN. It changes at the end of a transition.
	Active Colour `json:"active,omitempty"`
	// The resource was taken over from another operator, so its default strategy is overlap.
	TakenOver bool `json:"takenOver,omitempty"`
	// The last generation whose upgradeMode kept state.
	StatefulGeneration int64 `json:"statefulGeneration,omitempty"`
	// The transition to the other colour, while one is under way.
	Transition *Transition `json:"transition,omitempty"`
	// The transition that was last aborted, until the spec is edited.
	Aborted *AbortedTransition `json:"aborted,omitempty"`
	// Since when the resource has waited for something other than a transition or its active colour.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
}

// Strategy is how a transition gets the job from one colour to the other.
type Strategy string

// The values of Strategy.
const (
	// StrategyHandover stops the old job before the new one starts.
	StrategyHandover Strategy = "handover"
	// StrategyOverlap runs both jobs until the new one works.
	StrategyOverlap Strategy = "overlap"
)

// TransitionStep is how far a transition has got.
type TransitionStep string

// The values of TransitionStep. A handover has all but Savepointing. An overlap has only that and Starting.
const (
	// TransitionPreparing means that the new colour's cluster starts, and holds its job.
	TransitionPreparing TransitionStep = "Preparing"
	// TransitionStopping means that the old colour may have been told to stop.
	TransitionStopping TransitionStep = "Stopping"
	// TransitionSavepointing means that the old colour takes a savepoint, and keeps running.
	TransitionSavepointing TransitionStep = "Savepointing"
	// TransitionStarting means that the new colour may have been told to run its job.
	TransitionStarting TransitionStep = "Starting"
	// TransitionAborting means that the new colour is being stopped, to learn whether it has state of its own.
	TransitionAborting TransitionStep = "Aborting"
)

// Transition is the intent to make the other colour the active one.
type Transition struct {
	// Tells this transition from any other.
	ID string `json:"id,omitempty"`
	// handover or overlap.
	Strategy Strategy `json:"strategy,omitempty"`
	// The generation of the resource that the transition began for.
	Generation int64 `json:"generation,omitempty"`
	// The spec that the new colour is made from, as JSON.
	Spec string `json:"spec,omitempty"`
	// Preparing, Stopping, Savepointing, Starting or Aborting.
	Step TransitionStep `json:"step,omitempty"`
	// When that step began.
	Since metav1.Time `json:"since,omitzero"`
	// The savepoint or checkpoint that the new colour starts from.
	From string `json:"from,omitempty"`
	// The new colour starts from the template's initialSavepointPath instead.
	FromInitialPath bool `json:"fromInitialPath,omitempty"`
	// The JobManager processes that the old colour had before it was told to stop.
	OldJobManagers []string `json:"oldJobManagers,omitempty"`
	// Since when the new colour has done all that it must before it is promoted.
	ReadySince *metav1.Time `json:"readySince,omitempty"`
	// Why the transition is being aborted.
	Cause string `json:"cause,omitempty"`
}

// AbortedTransition is a transition that is not tried again until the spec is edited.
type AbortedTransition struct {
	// The generation of the resource that the transition was for.
	Generation int64 `json:"generation,omitempty"`
	// Why it was aborted.
	Cause string `json:"cause,omitempty"`
}

// ParentOf returns the reference of a blue/green child to its parent, or nil. That is not marked as its controller.
func ParentOf(object metav1.Object) *metav1.OwnerReference {
	parent, _, isChild := ParseChildName(object.GetName())
	for _, owner := range object.GetOwnerReferences() {
		if isChild && owner.Kind == KindBlueGreen && owner.Name == parent {
			return &owner
		}
	}
	return nil
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FlinkPolicy is a team's own rules and defaults for Flink resources.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Existing Faults",type=string,JSONPath=`.spec.existingFaults`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FlinkPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the policy selects and asks for.
	Spec FlinkPolicySpec `json:"spec"`
}

// FlinkPolicyList is a list of FlinkPolicies.
// +kubebuilder:object:root=true
type FlinkPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FlinkPolicy `json:"items"`
}

// FlinkPolicySpec says what a policy selects and asks for.
type FlinkPolicySpec struct {
	// What happens when a rule finds something. Only enforce changes what is admitted or stored. With warn, findings
	// are shown as warnings. With audit, they appear only in metrics, the API server's audit log and `sluice audit`.
	// +kubebuilder:default=enforce
	Action Action `json:"action,omitempty"`
	// What happens when the spec of a resource is changed while it still has an error that it had before: warn, or
	// block. Suspending a job always passes.
	// +kubebuilder:default=warn
	ExistingFaults ExistingFaults `json:"existingFaults,omitempty"`
	// The namespaces that the policy covers, by their labels. By default, all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// The resources that the policy covers, by their labels. By default, all. A resource's author chooses its labels,
	// so a policy with this selector cannot lower a built-in rule.
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`
	// New severities for built-in rules, by the name of the rule.
	Severities map[string]Severity `json:"severities,omitempty"`
	// The policy's own rules.
	// +kubebuilder:validation:MaxItems=100
	// +listType=map
	// +listMapKey=name
	Rules []Rule `json:"rules,omitempty"`
	// Settings to add to a new resource whose effective configuration lacks them.
	Defaults []Default `json:"defaults,omitempty"`
	// Resources to which some rules do not apply, for a time.
	Exceptions []Exception `json:"exceptions,omitempty"`
}

// Action is what a policy's findings do.
// +kubebuilder:validation:Enum=enforce;warn;audit
type Action string

// The actions.
const (
	ActionEnforce Action = "enforce"
	ActionWarn    Action = "warn"
	ActionAudit   Action = "audit"
)

// ExistingFaults says whether an error that a resource already had blocks a change of its spec.
// +kubebuilder:validation:Enum=warn;block
type ExistingFaults string

// The values of ExistingFaults.
const (
	ExistingWarn  ExistingFaults = "warn"
	ExistingBlock ExistingFaults = "block"
)

// Severity is what a rule reports.
// +kubebuilder:validation:Enum=error;warning;ignore
type Severity string

// The severities. The last is not called "off", which YAML reads as false.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityIgnore  Severity = "ignore"
)

// ResourceType is a type of Flink resource.
// +kubebuilder:validation:Enum=Application;SessionCluster;SessionJob;Snapshot
type ResourceType string

// The resource types. The first two are a FlinkDeployment with and without a job.
const (
	Application    ResourceType = "Application"
	SessionCluster ResourceType = "SessionCluster"
	SessionJob     ResourceType = "SessionJob"
	Snapshot       ResourceType = "Snapshot"
)

// Rule is a condition in CEL that a resource must meet.
type Rule struct {
	// The rule's name, a DNS label. Findings carry it as <policy>/<name>.
	Name string `json:"name"`
	// The types of resource to check. By default, all but Snapshot.
	AppliesTo []ResourceType `json:"appliesTo,omitempty"`
	// A CEL expression that is true if the resource obeys the rule. It can read object, oldObject, config, ownConfig,
	// flinkVersion, job, pods, credentials and cluster.
	Expression string `json:"expression"`
	// What the rule reports. By default, error.
	Severity Severity `json:"severity,omitempty"`
	// The path at which to report, such as spec.image. By default, spec.
	Field string `json:"field,omitempty"`
	// What is wrong, in one sentence.
	Message string `json:"message"`
	// A CEL expression for a more exact message. An error counts as existing only while its message stays the same.
	MessageExpression string `json:"messageExpression,omitempty"`
	// What to do about it.
	Fix string `json:"fix"`
}

// Default is configuration for new resources.
type Default struct {
	// The types of resource to add it to. By default, all but Snapshot.
	AppliesTo []ResourceType `json:"appliesTo,omitempty"`
	// Values by dotted key. In a value, $(namespace) and $(name) stand for those of the resource.
	FlinkConfiguration map[string]string `json:"flinkConfiguration"`
}

// Exception switches rules off for some resources, for a time.
type Exception struct {
	// Names of this policy's rules, or of built-in rules.
	Rules []string `json:"rules"`
	// The namespace of the resources.
	Namespace string `json:"namespace"`
	// The names of the resources. By default, all in the namespace.
	Names []string `json:"names,omitempty"`
	// The types of resource. By default, all.
	AppliesTo []ResourceType `json:"appliesTo,omitempty"`
	// Why the exception was granted.
	Reason string `json:"reason"`
	// When it ends: a time such as 2030-01-31T12:00:00Z, or a date, which means the start of that day in UTC.
	Expires string `json:"expires"`
}

package rules

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Installation is how Sluice is installed.
type Installation struct {
	// GateOnly means that the Apache operator runs the resources.
	GateOnly bool
	Defaults flink.Defaults
	// OwnerKinds are the kinds that the owner annotation may name. If nil, they are not known.
	OwnerKinds []schema.GroupKind
	// Namespace is Sluice's own, if it is known.
	Namespace string
	// JobClusterRole names a ClusterRole with the rights that Flink needs, if one is installed.
	JobClusterRole string
}

// Input is everything that the rules are told.
type Input struct {
	Installation
	New Subject
	// Old is nil on create.
	Old *Subject
	// DryRun means that what the resource refers to, its jar included, may be yet to come.
	DryRun bool
	// Partial means that the facts come from files, and a resource that they lack may exist elsewhere.
	Partial bool
	Facts   Facts
	// SeverityOverride is nil to leave every rule its own severity.
	SeverityOverride SeverityOverride
}

// SeverityOverride gives the severity of a fault, or "" to drop it, and a text to append to its fix. The rule has the severity
// that it would report on create; inherited says that the old object had the fault too.
type SeverityOverride func(rule Rule, inherited bool) (severity Severity, note string)

// Subject is one version of a resource, with its effective view.
type Subject struct {
	Object v1beta1.Object
	// Cluster is a FlinkDeployment itself, or a session job's cluster if that is known and is one.
	Cluster *flink.Cluster
	// Job is nil for a session cluster and for a snapshot.
	Job *flink.Job
}

// NewSubject builds the effective view of an object. The cluster is that of a session job, or nil.
func NewSubject(object v1beta1.Object, cluster *flink.Cluster, defaults flink.Defaults) Subject {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		name := object.Name
		if name == "" && object.GenerateName != "" {
			name = object.GenerateName + "xxxxx" // As long as the API server will make it.
		}
		own := flink.NewCluster(object.Namespace, name, &object.Spec, defaults)
		return Subject{Object: object, Cluster: own, Job: own.Job}
	case *v1beta1.FlinkSessionJob:
		job := flink.NewSessionJob(object.Namespace, object.Name, &object.Spec, cluster, defaults)
		return Subject{Object: object, Cluster: cluster, Job: job}
	default:
		return Subject{Object: object}
	}
}

// SessionCluster returns the subject's cluster if session jobs can run on it.
func (s Subject) SessionCluster() *flink.Cluster {
	if s.Cluster == nil || s.Job != nil || v1beta1.IsCanary(s.Object) || !SpecDecodes(s.Object) {
		return nil
	}
	return s.Cluster
}

// SpecDecodes passes over a fault in status, which the author did not write and which must not switch the rules off.
func SpecDecodes(object v1beta1.Object) bool {
	fault := object.Undecodable()
	return fault == nil || fault.Field == "status" || strings.HasPrefix(fault.Field, "status.")
}

// Tristate is a fact that may be unknown. An unknown fact never refuses.
type Tristate int

// The values of Tristate.
const (
	Unknown Tristate = iota
	Yes
	No
)

// Facts is what is known of the world around a resource. The zero value knows nothing.
type Facts struct {
	// Target is a session job's cluster, or a snapshot's job.
	Target Target
	// Jobs are the session jobs that name a cluster that is being edited.
	Jobs       []*v1beta1.FlinkSessionJob
	Claims     map[string]Claim
	ConfigMaps map[string]Tristate
	Accounts   map[string]Account
	Jar        artifact.Result
	// Buckets says, by the address of a state directory, whether its bucket exists.
	Buckets map[string]Tristate
	Owner   Owner
	// UnknownFields are the paths in a file that the API server would refuse or drop.
	UnknownFields []string
}

// Target is the resource that another one names.
type Target struct {
	Exists Tristate
	Subject
	// ExistingNames are the names that exist, if the target does not.
	ExistingNames []string
}

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Exists      Tristate
	AccessModes []corev1.PersistentVolumeAccessMode
}

// Account is a service account.
type Account struct {
	Exists        Tristate
	MissingRights []flink.Permission
}

// OwnerState is what came of looking for the owner that the owner annotation asks for.
type OwnerState int

// The values of OwnerState.
const (
	OwnerNotSought OwnerState = iota
	OwnerFound
	OwnerAbsent
	// OwnerUnreadable: the requester may not read it.
	OwnerUnreadable
	// OwnerNoLauncher: the request did not come from a pod of the same namespace.
	OwnerNoLauncher
	// OwnerLookupFailed: the API server did not say.
	OwnerLookupFailed
)

// Owner is the object that the owner annotation asks for.
type Owner struct {
	State     OwnerState
	Reference metav1.OwnerReference
}

// WithNew returns the input with another object as its subject. A session job keeps the cluster from the facts.
func (in Input) WithNew(object v1beta1.Object) Input {
	in.New = NewSubject(object, in.Facts.Target.SessionCluster(), in.Defaults)
	return in
}

// Config returns the effective configuration, which is nil for a snapshot.
func (s Subject) Config() flink.Config {
	switch {
	case s.Job != nil:
		return s.Job.Config
	case s.Cluster != nil:
		return s.Cluster.Config
	default:
		return nil
	}
}

// OwnConfig returns the settings that the resource itself has, without those that it inherits.
func (s Subject) OwnConfig() flink.Config {
	switch {
	case s.Job != nil:
		return s.Job.Own.Config
	case s.Cluster != nil:
		return s.Cluster.Own.Config
	default:
		return nil
	}
}

// Version returns the Flink version of the subject's cluster, or the zero value if that is not known.
func (s Subject) Version() flink.Version {
	if s.Cluster == nil {
		return flink.Version{}
	}
	return s.Cluster.Version
}

package rules

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Tristate is a fact that may be unknown. An unknown fact never refuses.
type Tristate int

// The values of Tristate.
const (
	Unknown Tristate = iota
	Yes
	No
)

// Facts is what is known about the objects around a resource. In the zero value, everything is unknown.
type Facts struct {
	// Target is a session job's cluster, or a snapshot's job.
	Target Target
	// Jobs are the session jobs that name a cluster that is being edited.
	Jobs       []*v1beta1.FlinkSessionJob
	Claims     map[string]Claim
	ConfigMaps map[string]Tristate
	Accounts   map[string]Account
	Jar        artifact.Result
	Script     Script
	// Buckets says, by the address of a state directory, whether its bucket exists.
	Buckets map[string]Tristate
	Owner   Owner
	// Pods has the dry runs of the roles' pods, and OldPods those of the old object's.
	Pods, OldPods PodDryRuns
	// TLSStores is nil if it is not known.
	TLSStores *TLSStores
	// UnknownFields are the paths in a file that the API server would refuse or drop.
	UnknownFields []string
}

// Target is the resource that another one names.
type Target struct {
	Exists Tristate
	Subject
	// ExistingNames are the names of its kind in the namespace. They are set only if the target does not exist.
	ExistingNames []string
}

// TLSStores says why Sluice cannot use its own trust store and its key store. An error is nil for one that it can use.
type TLSStores struct{ TrustErr, KeyErr error }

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

// OwnerState is the result of looking for the object that the owner annotation asks for.
type OwnerState int

// The values of OwnerState.
const (
	OwnerNotSought OwnerState = iota
	OwnerFound
	OwnerAbsent
	// OwnerUnreadable means that the requester may not read the object.
	OwnerUnreadable
	// OwnerNoLauncher means that the request did not come from a pod in the same namespace.
	OwnerNoLauncher
	// OwnerLookupFailed means that the API server did not answer.
	OwnerLookupFailed
)

// Owner is the object that the owner annotation asks for.
type Owner struct {
	State     OwnerState
	Reference metav1.OwnerReference
}

package bluegreen

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
)

// Decision is what to do next. If it records something in status.sluice, it has neither Routes nor a Write. They
// follow in a later decision, from the stored status.
type Decision struct {
	// Routes keep the Service and the Ingress up to date. They come before the Write, and do not hold it up if they fail.
	Routes []Write
	// Write may be nil.
	Write *Write
	// Status is nil if the status is to stay as it is.
	Status *v1beta1.FlinkBlueGreenDeploymentStatus
	// Event is a Kubernetes event to record, or nil.
	Event *conditions.Explanation
	// RequeueAfter is when to decide again if nothing else prompts it. Zero means never.
	RequeueAfter time.Duration
}

// Verb is what a Write does.
type Verb int

// The values of Verb.
const (
	// Create creates the Object.
	Create Verb = iota
	// Apply creates or updates the Object, with server-side apply.
	Apply
	// Patch changes the Stored object into the Object, unless it has changed since it was read.
	Patch
	// Delete deletes the Stored object.
	Delete
	// Retire is a Patch that may be refused, and then a Delete.
	Retire
)

// Object is a Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Write is one change to one object. Each is safe to repeat.
type Write struct {
	Verb           Verb
	Stored, Object Object
}

// step is what the conditions are to say, and the write to make, if any.
type step struct {
	conditions.Summary
	write *Write
	// hasOwnDeadline means that something else ends the wait, or that it may last.
	hasOwnDeadline bool
}

func progressing(reason v1beta1.Reason, format string, args ...any) *step {
	return &step{Summary: conditions.New(conditions.Reconciling, reason, format, args...)}
}

func stalled(reason v1beta1.Reason, format string, args ...any) *step {
	return &step{Summary: conditions.New(conditions.Stalled, reason, format, args...)}
}

func transitioning(format string, args ...any) *step {
	return progressing(v1beta1.ReasonTransitioning, format, args...)
}

// sameAs repeats what a child's conditions say.
func sameAs(child *Child) *step {
	summary := child.summary()
	summary.Message = child.Meta.Name + ": " + summary.Message
	return &step{Summary: summary, hasOwnDeadline: summary.Reason != v1beta1.ReasonDeploying}
}

func (s *step) do(write *Write) *step {
	s.write = write
	return s
}

// because adds what a child is waiting for. If that is a fault, the child's reason takes the place of the step's.
func (s *step) because(child *Child) *step {
	cause := child.summary().WithoutDeadline()
	s.Message += " " + child.Meta.Name + ": " + cause.Message
	if child.hasFault() {
		s.Reason = cause.Reason
	}
	return s
}

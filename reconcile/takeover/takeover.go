// Package takeover notices another operator that is still at work on a resource which Sluice may take over. The package
// does no I/O and reads no clock. Begin with Watch. events.go has the events of a takeover, for all kinds.
//
// An operator shows itself only by writing the status. The Apache operator does that when it has something to report,
// so its silence proves nothing, and one that is idle goes unnoticed until it writes.
package takeover

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// QuietPeriod is how long after another operator's last write Sluice takes the resource over. It is five times the
// Apache operator's default interval between two reconciles.
const QuietPeriod = 5 * time.Minute

// OptedIn reports whether Sluice may take a resource over, given the namespaces that the administrator has opted in.
func OptedIn(resource metav1.Object, namespaces []string) bool {
	return resource.GetLabels()[v1beta1.LabelTakeover] == "true" || slices.Contains(namespaces, resource.GetNamespace())
}

// Version is one version of a resource.
type Version struct {
	OptedIn bool
	// OtherStatus is the status if another operator wrote it, and otherwise nil. It must not be changed afterwards.
	OtherStatus any
	// PredatesResource means that this status was recorded before the resource was created, as one from a backup is.
	PredatesResource bool
}

// Watch follows the versions of one resource. It is kept in memory, since the other operator erases what Sluice stores
// in the status. The zero value has seen none.
type Watch struct {
	last      Version
	lastWrite time.Time
	// restored means that a write has been put down to a restore from a backup. That happens only once to a resource.
	restored bool
}

// Observe takes the versions in their order. It returns how much longer Sluice has to stand back, or zero.
func (w *Watch) Observe(version Version, now time.Time) time.Duration {
	last := w.last
	w.last = version
	switch {
	case !version.OptedIn, version.OtherStatus == nil:
		w.lastWrite = time.Time{}
	case !last.OptedIn:
		// The status may be from before the opt-in, when the other operator was right to write it.
	case equality.Semantic.DeepEqual(last.OtherStatus, version.OtherStatus):
	case version.PredatesResource && last.OtherStatus == nil && !w.restored:
		w.restored = true
	default:
		w.lastWrite = now
	}
	return max(0, w.lastWrite.Add(QuietPeriod).Sub(now))
}

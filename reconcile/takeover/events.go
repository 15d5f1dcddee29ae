package takeover

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
)

const leftAlone = "Another operator wrote this status, so Sluice leaves the resource alone"

// NotOptedIn is the event for a resource that Sluice may not take over.
func NotOptedIn() *conditions.Explanation {
	return conditions.Explain(v1beta1.ReasonNotTakenOver,
		"%s. Once that operator no longer watches it, label it %s=true.", leftAlone, v1beta1.LabelTakeover)
}

// StandingBack is the event for a resource whose Watch says to wait.
func StandingBack() *conditions.Explanation {
	return conditions.Explain(v1beta1.ReasonOtherOperatorActive,
		"Another operator still writes this status, so Sluice stands back. Stop that operator. "+
			"Sluice takes the resource over once it has written nothing for %.0f minutes.", QuietPeriod.Minutes())
}

// BlockedBy is the event for a resource that is opted in, and cannot be taken over as it is.
func BlockedBy(obstacle workload.TakeoverObstacle) *conditions.Explanation {
	return conditions.Explain(v1beta1.ReasonNotTakenOver, "%s: %s %s", leftAlone, obstacle.Cause, obstacle.Fix)
}

// Done is the event for a resource that Sluice has taken over.
func Done() *conditions.Explanation {
	return conditions.Explain(v1beta1.ReasonTakenOver, "Taken over from another operator, with no restart.")
}

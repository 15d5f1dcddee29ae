package bluegreen

import (
	"cmp"
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/takeover"
)

// ManagedByOtherOperator reports whether another operator was the last to write the resource's status.
func ManagedByOtherOperator(parent *v1beta1.FlinkBlueGreenDeployment) bool {
	status := &parent.Status
	if status.Sluice == nil {
		return !status.IsDefault()
	}
	return status.Sluice.StatusChecksum != checksumOf(status)
}

// TakeoverObstacles returns what keeps Sluice from taking the resource over, apart from its children's own obstacles.
func TakeoverObstacles(parent *v1beta1.FlinkBlueGreenDeployment) []workload.TakeoverObstacle {
	status := parent.Status
	settled := []v1beta1.BlueGreenState{v1beta1.Blue.Active(), v1beta1.Green.Active()}
	neverStarted := status.BlueGreenState == v1beta1.InitializingBlue && status.JobStatus.State == v1beta1.StateSuspended
	switch {
	case parent.Undecodable() != nil:
		return []workload.TakeoverObstacle{{Cause: parent.Undecodable().Cause() + ".", Fix: "Correct it."}}
	case !slices.Contains(settled, status.BlueGreenState) && !neverStarted, status.SavepointTriggerID != "":
		return []workload.TakeoverObstacle{{
			Cause: "it is in the middle of a transition (" + string(status.BlueGreenState) + ").",
			Fix:   "Let that operator finish it.",
		}}
	default:
		return nil
	}
}

// takeOver derives status.sluice from the status that another operator wrote. Until Sluice may take the resource over,
// it writes no status at all, because that operator may still be at work.
func (p *planner) takeOver() Decision {
	if !p.MayTakeOver && p.Parent.Labels[v1beta1.LabelTakeover] != "true" {
		return Decision{Event: takeover.NotOptedIn()}
	}
	if p.StandBack > 0 {
		return Decision{Event: takeover.StandingBack(), RequeueAfter: p.StandBack}
	}
	stored := p.Parent.Status
	p.state = v1beta1.BlueGreenReconcilerState{Active: v1beta1.Blue, TakenOver: true}
	if stored.BlueGreenState == v1beta1.Green.Active() {
		p.state.Active = v1beta1.Green
	}
	if obstacles := append(TakeoverObstacles(p.Parent), p.childObstacles()...); obstacles != nil {
		return Decision{Event: takeover.BlockedBy(obstacles[0])}
	}
	if stored.JobStatus.State == v1beta1.StateFailing && p.active() != nil {
		p.inheritAbort()
	}
	return Decision{
		Status: p.buildStatus(conditions.New(conditions.Reconciling, v1beta1.ReasonDeploying, "Taking %s over.", p.activeName())),
		Event:  takeover.Done(),
	}
}

func (p *planner) childObstacles() (obstacles []workload.TakeoverObstacle) {
	active := p.active()
	switch {
	case p.Parent.Status.BlueGreenState == v1beta1.InitializingBlue && len(p.Children) == 0:
	case !active.exists():
		// A new child would not find the state of a job that Sluice has never seen.
		obstacles = append(obstacles, workload.TakeoverObstacle{
			Cause: "its active colour, " + p.activeName() + ", is gone.",
			Fix:   "Delete the resource, and create it again with the job's last savepoint as its initialSavepointPath.",
		})
	case active.ManagedByOtherOperator():
		for _, obstacle := range active.TakeoverObstacles() {
			obstacle.Cause = "for " + active.Meta.Name + ", " + obstacle.Cause
			obstacles = append(obstacles, obstacle)
		}
	}
	return obstacles
}

// inheritAbort is for a resource whose recorded spec has failed, and is not what its active child runs.
func (p *planner) inheritAbort() {
	running := *p.Parent.Spec.DeepCopy()
	running.Template.Spec = *p.active().Object.Spec.DeepCopy()
	running.Template.Spec.Ingress = p.template().Spec.Ingress
	if job := running.Template.Spec.Job; job != nil {
		job.InitialSavepointPath = ""
	}
	p.record = encodeRecord(running)
	cause := cmp.Or(p.Parent.Status.Error, "The other operator gives no cause.")
	p.state.Aborted = &v1beta1.AbortedTransition{Generation: p.Parent.Generation, Cause: p.desired.Redact(cause)}
}

package bluegreen

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/text"
)

// This file builds the status. The Apache operator's fields keep their meaning, so that it could take a resource back.

// never is how that operator writes a time that is not set.
const never = "1970-01-01T00:00:00Z"

func (p *planner) buildStatus(summary conditions.Summary) *v1beta1.FlinkBlueGreenDeploymentStatus {
	status := p.Parent.Status.DeepCopy()
	summary.Message = p.desired.Redact(summary.Message)
	conditions.Set(&status.ConditionedStatus, p.Parent.Generation, p.now, summary)
	status.BlueGreenState = p.blueGreenState(summary)
	status.JobStatus = p.jobStatus()
	if status.LastReconciledSpec != p.record {
		status.LastReconciledSpec = p.record
		status.LastReconciledTimestamp = timestamp(p.now.Time)
	}
	status.AbortTimestamp = never
	status.DeploymentReadyTimestamp = never
	switch transition := p.state.Transition; {
	case transition == nil || transition.Step == v1beta1.TransitionAborting:
	case transition.ReadySince == nil:
		status.AbortTimestamp = timestamp(transition.Since.Add(p.settings.GracePeriod))
	default:
		status.DeploymentReadyTimestamp = timestamp(transition.ReadySince.Time)
	}
	p.state.StatusChecksum = checksumOf(status)
	status.Sluice = &p.state
	return status
}

func timestamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }

func checksumOf(status *v1beta1.FlinkBlueGreenDeploymentStatus) string {
	return text.Digest(status.LastReconciledSpec + string(status.BlueGreenState))
}

func (p *planner) blueGreenState(summary conditions.Summary) v1beta1.BlueGreenState {
	active, transition := p.state.Active, p.state.Transition
	switch {
	case transition == nil && p.record == "" && p.active() == nil:
		return v1beta1.InitializingBlue
	case transition == nil && p.isFirstStart() && summary.State != conditions.Ready:
		return active.TransitioningTo()
	case transition == nil:
		return active.Active()
	case transition.Step == v1beta1.TransitionStopping, transition.Step == v1beta1.TransitionSavepointing:
		return active.Savepointing()
	default:
		return active.Other().TransitioningTo()
	}
}

// isFirstStart reports whether the stored status has never shown an active colour.
func (p *planner) isFirstStart() bool {
	stored := p.Parent.Status
	inTransition := stored.Sluice != nil && stored.Sluice.Transition != nil
	return stored.BlueGreenState == v1beta1.InitializingBlue ||
		stored.BlueGreenState == p.state.Active.TransitioningTo() && !inTransition
}

func (p *planner) jobStatus() v1beta1.JobStatus {
	child := p.serving()
	var status v1beta1.JobStatus
	if child != nil {
		status = *child.Status.JobStatus.DeepCopy()
	}
	switch {
	case p.desired.Suspended() && (child == nil || child.is(v1beta1.ReasonSuspended)):
		status.State = v1beta1.StateSuspended
	case child == nil || child.Run() == nil:
		status.State = v1beta1.StateReconciling
	}
	return status
}

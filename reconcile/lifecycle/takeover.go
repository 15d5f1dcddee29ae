package lifecycle

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/takeover"
)

// takeOver derives status.sluice from the status that another operator wrote, and changes nothing else. Until Sluice
// may take the resource over, it writes no status at all, because that operator may still be at work.
func (p *planner) takeOver(namespaceOptedIn bool, standBack time.Duration) Decision {
	if !namespaceOptedIn && p.Meta.Labels[v1beta1.LabelTakeover] != "true" {
		return Decision{Event: takeover.NotOptedIn()}
	}
	if standBack > 0 {
		return Decision{Event: takeover.StandingBack(), RequeueAfter: standBack}
	}
	if obstacles := p.TakeoverObstacles(); obstacles != nil {
		return Decision{Event: takeover.BlockedBy(obstacles[0])}
	}
	if p.Record != nil { // Without a record, that operator never deployed the resource.
		p.inheritState()
	}
	status := p.Status.DeepCopy()
	status.Autoscaler = p.Decisions
	// The other operator may have kept conditions from when Sluice last ran the resource.
	status.Conditions = slices.DeleteFunc(status.Conditions, func(condition metav1.Condition) bool {
		return condition.Type != v1beta1.ConditionRunning
	})
	return Decision{
		Status:       p.withState(status),
		Event:        takeover.Done(),
		RequeueAfter: changingRequeueInterval,
	}
}

func (p *planner) inheritState() {
	job := p.Status.JobStatus
	rolledBack := p.Status.ReconciliationStatus.State == v1beta1.ReconciliationRolledBack
	p.state = v1beta1.ReconcilerState{
		Runs:        1,
		Restore:     p.inheritedRestore(),
		Rollback:    rolledBack,
		UpgradeMode: p.Desired.UpgradeMode(),
	}
	if p.LastReconciled.Suspended() {
		return
	}
	p.state.Run = &v1beta1.Run{
		JobID:      job.JobID,
		Generation: p.Status.ObservedGeneration,
		Time:       p.now,
		Step:       v1beta1.RunStarted,
		From:       v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: job.JobID},
		Rollback:   rolledBack,
		WasRunning: rolledBack || p.IsStable() || job.State == v1beta1.StateRunning,
	}
	if p.Record.Spec.Job != nil && !p.state.Run.WasRunning && !job.State.Terminal() {
		p.state.Run.From = p.inheritedStart()
		p.state.Restore = p.state.Run.From
	}
	if p.Record.Spec.Job != nil && job.State.Terminal() && job.State != v1beta1.StateCanceled {
		p.state.Run.Step = v1beta1.RunEnded
		p.state.Run.End = &v1beta1.RunEnd{State: job.State, Time: p.now, RestorePointResolved: true}
	}
}

// inheritedStart returns what the other operator has started a job from that it has never seen run. Of any other job
// that does not count, since it may have checkpointed where Sluice would not look.
func (p *planner) inheritedStart() v1beta1.Restore {
	switch path := p.Status.JobStatus.UpgradeSavepointPath; {
	case !p.Record.Spec.Job.UpgradeMode.Stateful():
		return emptyRestore
	case path != "" && path != lastStatePath:
		return v1beta1.Restore{Source: v1beta1.RestoreCheckpoint, Path: path}
	default:
		return p.state.Run.From
	}
}

// inheritedRestore returns where the other operator would restore the job from.
func (p *planner) inheritedRestore() v1beta1.Restore {
	job, recorded := p.Status.JobStatus, p.Record.Spec.Job
	path := job.UpgradeSavepointPath
	if info := job.SavepointInfo; info != nil && info.LastSavepoint != nil {
		path = cmp.Or(path, info.LastSavepoint.Location)
	}
	suspended := p.LastReconciled.Suspended()
	switch {
	case recorded == nil, suspended && p.Kind == workload.Application && recorded.UpgradeMode == v1beta1.UpgradeLastState:
		version := p.LastReconciled.Cluster.Version.Name()
		return v1beta1.Restore{Source: v1beta1.RestoreHA, JobID: job.JobID, FlinkVersion: version}
	case suspended && !recorded.UpgradeMode.Stateful():
		return emptyRestore
	case path != "" && path != lastStatePath && (suspended || job.State.Terminal()):
		return v1beta1.Restore{Source: v1beta1.RestoreCheckpoint, Path: path, JobID: job.JobID}
	default:
		return v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: job.JobID}
	}
}

package lifecycle

import (
	"cmp"
	"encoding/json"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// report derives the whole status from the ledger, the observation and the situation.
func (p *pass) report(s situation) *v1beta1.FlinkDeploymentStatus {
	if p.deleting() && s.health != healthy && s.Reason != reasonDeleting && !p.memory.Busy {
		s.Message += " " + forceAdvice
	}
	s.Message = p.Scrub(s.Message)
	mapPaths(&p.ledger, p.pathForStatus)
	status := p.Status.DeepCopy()
	SetHealth(&status.ConditionedStatus, p.Meta.Generation, p.now, s.health == healthy, s.health == stuck, s.Cause)
	if !p.memory.Busy && (p.Unreadable == "" || p.deleting()) {
		p.reportRecord(&status.ReconciliationStatus)
		if p.Kind != SessionCluster {
			p.reportJob(&status.JobStatus)
		}
		if p.Kind != SessionJob {
			p.reportCluster(status)
		}
	}
	status.LifecycleState = p.lifecycleState(s, status.ReconciliationStatus.State)
	p.ledger.StatusChecksum = sealOf(&status.CommonStatus)
	status.Sluice = &p.ledger
	return status
}

// SetHealth sets the conditions that every kind has: Ready always, and at most one of Reconciling and Stalled.
func SetHealth(health *v1beta1.ConditionedStatus, generation int64, now metav1.Time, isReady, isStalled bool, cause Cause) {
	health.ObservedGeneration, health.Error = generation, ""
	for _, condition := range []struct {
		name  string
		holds bool
	}{{v1beta1.ConditionReady, isReady}, {v1beta1.ConditionReconciling, !isReady && !isStalled}, {v1beta1.ConditionStalled, isStalled}} {
		if condition.holds || condition.name == v1beta1.ConditionReady {
			setCondition(health, now, condition.name, condition.holds, cause)
		} else {
			meta.RemoveStatusCondition(&health.Conditions, condition.name)
		}
	}
	if isStalled || cause.Reason.IsFault() {
		text, _ := json.Marshal(map[string]string{"type": string(cause.Reason), "message": cause.Message})
		health.Error = string(text)
	}
}

// IsFault reports whether the reason names something wrong, and not just a step that takes time.
func (r Reason) IsFault() bool {
	switch r {
	case ReasonDeployFailed, ReasonImagePullFailed, ReasonUnschedulable, ReasonPodBlocked, ReasonPodCrashing, ReasonRightsMissing,
		reasonClusterMissing, ReasonJarUnavailable, reasonJobRestarting, ReasonJobLost, ReasonSavepointFailed, ReasonSnapshotFailed, reasonCannotKeepState:
		return true
	default:
		return false
	}
}

func setCondition(health *v1beta1.ConditionedStatus, now metav1.Time, name string, holds bool, cause Cause) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&health.Conditions, metav1.Condition{
		Type: name, Status: status, Reason: string(cause.Reason), Message: cause.Message,
		ObservedGeneration: health.ObservedGeneration, LastTransitionTime: now,
	})
}

func (p *pass) deployed() bool {
	run := p.ledger.Run
	return run != nil && (run.Step == v1beta1.RunStarted || run.Step == v1beta1.RunEnded)
}

// reportRecord keeps the Apache operator's conventions, so that it could take the resource back.
func (p *pass) reportRecord(status *v1beta1.ReconciliationStatus) {
	switch run, settled := p.ledger.Run, p.deployed() && p.ledger.Stop == nil; {
	case p.ledger.Rollback && settled && run.Rollback:
		status.State = v1beta1.ReconciliationRolledBack
	case p.ledger.Rollback:
		status.State = v1beta1.ReconciliationRollingBack
	case settled, run == nil && p.suspended() && p.recorded != nil:
		status.State = v1beta1.ReconciliationDeployed
	default:
		status.State = v1beta1.ReconciliationUpgrading
	}
	if p.recorded == nil {
		return
	}
	next := record{Spec: *p.recorded.Spec}
	next.Metadata.FirstDeployment = p.ledger.Runs <= 1 && p.ledger.Run != nil
	changed := p.recorded != p.Recorded
	if next.Spec.Job != nil {
		job := next.Spec.Job.DeepCopy()
		job.State, job.UpgradeMode = v1beta1.JobSuspended, restoreMode(p.ledger.Restore)
		if p.deployed() {
			job.State, job.UpgradeMode = v1beta1.JobRunning, restoreMode(p.ledger.Run.From)
		}
		if p.record != nil && p.record.Spec.Job != nil { // A trigger nonce is recorded once it is served.
			job.SavepointTriggerNonce, job.CheckpointTriggerNonce = p.record.Spec.Job.SavepointTriggerNonce, p.record.Spec.Job.CheckpointTriggerNonce
		}
		// While a job runs, its record stays as it is, whoever wrote it.
		changed = changed || job.State != p.record.Spec.Job.State || !p.deployed() && job.UpgradeMode != p.record.Spec.Job.UpgradeMode
		next.Spec.Job = job
	}
	if changed {
		status.LastReconciledSpec, status.ReconciliationTimestamp = p.encode(next), p.now.UnixMilli()
	}
	if p.markStable {
		status.LastStableSpec = status.LastReconciledSpec
	}
}

// restoreMode is never stateless for state that exists, so that the Apache operator would not start it empty.
func restoreMode(restore v1beta1.Restore) v1beta1.UpgradeMode {
	switch {
	case restore.Source == v1beta1.RestoreHA:
		return v1beta1.UpgradeLastState
	case restore.Path != "" || restore.Source == v1beta1.RestoreUnknown:
		return v1beta1.UpgradeSavepoint
	default:
		return v1beta1.UpgradeStateless
	}
}

func (p *pass) reportJob(status *v1beta1.JobStatus) {
	run, job, state := p.ledger.Run, p.job(), status.State
	if run != nil && run.JobID != status.JobID {
		status.JobID, status.StartTime = run.JobID, ""
	}
	switch {
	case run != nil && run.End != nil:
		state = run.End.State
	case job != nil:
		state = job.State
	case run != nil:
		state = v1beta1.StateReconciling
	case state != "" && !state.Terminal():
		state = p.lastState(status.JobID)
	}
	if job != nil {
		status.JobName, status.StartTime = job.Name, strconv.FormatInt(job.StartTime.UnixMilli(), 10)
	}
	if state != status.State {
		status.State, status.UpdateTime = state, strconv.FormatInt(p.now.UnixMilli(), 10)
	}
	if status.UpgradeSavepointPath = RestorePath(p.ledger.Restore); p.ledger.Restore.Source == v1beta1.RestoreUnknown {
		status.UpgradeSavepointPath = lastStatePath
	}
	status.SavepointInfo = cmp.Or(status.SavepointInfo, &v1beta1.SavepointInfo{})
	if status.SavepointInfo.SavepointHistory == nil {
		status.SavepointInfo.SavepointHistory = []v1beta1.Savepoint{}
	}
	status.CheckpointInfo = cmp.Or(status.CheckpointInfo, &v1beta1.CheckpointInfo{})
}

// lastState is that of a job whose run is over.
func (p *pass) lastState(id string) v1beta1.FlinkJobState {
	for _, job := range p.Flink.Jobs {
		if string(job.ID) == id && job.State.Terminal() {
			return job.State
		}
	}
	if p.unwanted() {
		return v1beta1.StateFinished
	}
	return v1beta1.StateReconciling
}

func (p *pass) lifecycleState(s situation, state v1beta1.ReconciliationState) v1beta1.LifecycleState {
	failed := s.Reason == reasonJobFailed || s.Reason == ReasonProgramFailed || s.Reason == ReasonRestorePointUnknown
	switch {
	case p.deleting():
		return v1beta1.LifecycleDeleting
	case failed, p.recorded == nil && s.health == stuck:
		return v1beta1.LifecycleFailed
	case p.recorded == nil:
		return v1beta1.LifecycleCreated
	case state == v1beta1.ReconciliationUpgrading, state == v1beta1.ReconciliationDeployed && p.ledger.Run == nil && s.health == underWay:
		return v1beta1.LifecycleUpgrading
	case state == v1beta1.ReconciliationRollingBack, state == v1beta1.ReconciliationRolledBack && s.health == underWay:
		return v1beta1.LifecycleRollingBack
	case state == v1beta1.ReconciliationRolledBack:
		return v1beta1.LifecycleRolledBack
	case p.ledger.Run == nil:
		return v1beta1.LifecycleSuspended
	case proven(p.ledger.Run), p.ledger.Run.WasRunning && s.health == healthy:
		return v1beta1.LifecycleStable
	default:
		return v1beta1.LifecycleDeployed
	}
}

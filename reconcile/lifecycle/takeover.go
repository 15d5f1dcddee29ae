package lifecycle

import (
	"cmp"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

func sealOf(status *v1beta1.CommonStatus) string {
	return digest(status.ReconciliationStatus.LastReconciledSpec + status.JobStatus.JobID)
}

// Foreign reports whether another operator was the last to run the resource.
func (r *Resource) Foreign() bool {
	status := &r.Status.CommonStatus
	if status.Sluice == nil {
		return status.LifecycleState != "" || status.ReconciliationStatus.LastReconciledSpec != ""
	}
	return status.Sluice.StatusChecksum != sealOf(status)
}

// takeOver turns the other operator's status into a ledger, and touches nothing else. Until it may, it does not
// write the status either, since that operator may still be at work.
func (p *pass) takeOver(namespaceOptedIn bool) Decision {
	if obstacle := p.takeoverObstacle(namespaceOptedIn); obstacle != nil {
		return Decision{Notice: obstacle}
	}
	if p.record != nil { // Else that operator never deployed it.
		p.inheritLedger()
	}
	status := p.Status.DeepCopy()
	p.ledger.StatusChecksum, status.Sluice = sealOf(&status.CommonStatus), &p.ledger
	return Decision{Status: status, Notice: NewCause(ReasonTakenOver, "Taken over from another operator, with no restart."), Again: changingPace}
}

func (p *pass) inheritLedger() {
	job, recorded := p.Status.JobStatus, p.record.Spec.Job
	p.ledger = v1beta1.ReconcilerState{Runs: 1, Restore: p.foreignRestore(), Rollback: p.Status.ReconciliationStatus.State == v1beta1.ReconciliationRolledBack}
	if p.Wanted.Job != nil {
		p.ledger.UpgradeMode = p.Wanted.Job.Spec.UpgradeMode
	}
	if recorded == nil || recorded.State != v1beta1.JobSuspended {
		run := &v1beta1.Run{
			JobID: job.JobID, Generation: p.Status.ObservedGeneration, Time: p.now, Step: v1beta1.RunStarted,
			From: v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: job.JobID}, Rollback: p.ledger.Rollback,
			WasRunning: p.ledger.Rollback || p.isStable() || job.State == v1beta1.StateRunning,
		}
		if recorded != nil && job.State.Terminal() && job.State != v1beta1.StateCanceled {
			run.Step, run.End = v1beta1.RunEnded, &v1beta1.RunEnd{State: job.State, Time: p.now, RestorePointResolved: true}
		}
		p.ledger.Run = run
	}
}

func (p *pass) takeoverObstacle(namespaceOptedIn bool) *Cause {
	const leftAlone = "Another operator wrote this status, so Sluice leaves the resource alone"
	if !namespaceOptedIn && p.Meta.Labels[v1beta1.LabelTakeover] != "true" {
		return NewCause(reasonNotTakenOver, "%s. Once that operator no longer watches it, label it %s=true.", leftAlone, v1beta1.LabelTakeover)
	}
	if obstacles := p.TakeoverObstacles(); obstacles != nil {
		return NewCause(reasonNotTakenOver, "%s: %s %s", leftAlone, obstacles[0].Cause, obstacles[0].Fix)
	}
	return nil
}

// Obstacle is a reason not to take a resource over.
type Obstacle struct{ Cause, Fix string }

// TakeoverObstacles returns all that would keep Sluice from taking a foreign resource over, once it is opted in.
func (r *Resource) TakeoverObstacles() (obstacles []Obstacle) {
	if r.Unreadable != "" {
		return []Obstacle{{r.Unreadable + ".", "Correct it."}}
	}
	if lacking := r.Wanted.unsupported(); lacking != nil && r.Meta.Annotations[v1beta1.AnnotationAcceptUnsupported] != "true" {
		obstacles = append(obstacles, Obstacle{
			"it uses " + strings.Join(lacking, " and ") + ", which Sluice lacks.",
			"To take it over all the same, annotate it " + v1beta1.AnnotationAcceptUnsupported + "=true.",
		})
	}
	if r.record == nil {
		return obstacles
	}
	// The Apache operator leaves a job that it suspended by cancelling in UPGRADING for good.
	job, state := r.record.Spec.Job, r.Status.ReconciliationStatus.State
	atRest := job != nil && job.State == v1beta1.JobSuspended && r.suspended() && r.Status.JobStatus.State.Terminal()
	if state != v1beta1.ReconciliationDeployed && state != v1beta1.ReconciliationRolledBack && !atRest {
		obstacles = append(obstacles, Obstacle{"it is in the middle of a change (" + string(state) + ").", "Let that operator finish it."})
	}
	return obstacles
}

// unsupported names the features that a job would lose, or that would keep Sluice from running it.
func (plan *Plan) unsupported() (features []string) {
	if plan.Operator.Autoscaler {
		features = append(features, "the autoscaler")
	}
	if plan.Config.Bool(flink.KeyRESTTLS, false) {
		features = append(features, "REST over TLS")
	}
	if plan.Config.HighAvailability() && !plan.Config.KubernetesHA() {
		features = append(features, "high availability outside Kubernetes")
	}
	return features
}

// foreignRestore reads where the other operator would restore a job that does not run.
func (p *pass) foreignRestore() v1beta1.Restore {
	job, recorded := p.Status.JobStatus, p.record.Spec.Job
	path := job.UpgradeSavepointPath
	if info := job.SavepointInfo; info != nil && info.LastSavepoint != nil {
		path = cmp.Or(path, info.LastSavepoint.Location)
	}
	suspended := recorded != nil && recorded.State == v1beta1.JobSuspended
	switch {
	case recorded == nil, suspended && p.Kind == Application && recorded.UpgradeMode == v1beta1.UpgradeLastState:
		return v1beta1.Restore{Source: v1beta1.RestoreHA, JobID: job.JobID, FlinkVersion: p.Recorded.Cluster.Version.Name()}
	case suspended && !recorded.UpgradeMode.Stateful():
		return emptyState
	case path != "" && path != lastStatePath && (suspended || job.State.Terminal()):
		return v1beta1.Restore{Source: v1beta1.RestoreCheckpoint, Path: path, JobID: job.JobID}
	default:
		return v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: job.JobID}
	}
}

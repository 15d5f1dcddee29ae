package lifecycle

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file turns an observation into the facts from which workload.PlanUpgrade chooses how to stop a job. A fact is
// true only if it is proven: that Flink shows no checkpoint does not mean that there is none.

// upgrade describes the stop of the job, which is nil if Flink does not show it.
func (p *planner) upgrade(job *rest.Job) workload.Upgrade {
	return workload.Upgrade{
		Target:            p.target(),
		Mode:              p.effectiveMode(),
		DropsState:        p.dropsState(),
		Redeploy:          p.redeploys(),
		Rollback:          p.rollingBack(),
		ClusterForgetsJob: p.clusterForgetsJob(),
		ClusterDeleting:   p.SessionCluster.Deleting,
		Job:               p.jobFacts(job),
	}
}

func (p *planner) jobFacts(job *rest.Job) workload.JobFacts {
	run, config := p.state.Run, p.live.CheckpointConfig
	facts := workload.JobFacts{
		Phase:              p.jobPhase(job),
		Readiness:          p.kind.readiness(job).Summary,
		WasRunning:         run.WasRunning,
		SavepointFailed:    p.lastFailureReason() == v1beta1.ReasonSavepointFailed,
		TakesCheckpoints:   config != nil && config.Interval > 0,
		RetainsCheckpoints: p.retainsCheckpoints(),
		CheckpointInHA:     p.haEntry() == HACheckpoint || p.zooKeeperKeepsCheckpoints(),
		RemovalKeepsState:  p.removalKeepsState(),
		NeedsClaimMode:     p.state.Changelog && run.Checkpoints != v1beta1.CheckpointsCompleted,
	}
	if job == nil {
		return facts
	}
	facts.BeingRecovered = job.State == v1beta1.StateInitializing && run.WasRunning && p.waited() <= p.failoverTimeout()
	facts.CancelKeepsState = p.cancelKeepsState(job)
	facts.CheckpointAge = p.now.Sub(job.StartTime)
	if checkpoints := p.live.Checkpoints; checkpoints != nil && checkpoints.Latest != nil {
		facts.HasCheckpoint = true
		facts.CheckpointAge = min(facts.CheckpointAge, p.now.Sub(checkpoints.Latest.Time))
	}
	return facts
}

func (p *planner) jobPhase(job *rest.Job) workload.JobPhase {
	switch {
	case job == nil && p.jobWillNotAppear():
		return workload.JobAbsent
	case job == nil:
		return workload.JobMayAppear
	case p.canCheckpoint(job):
		return workload.JobCanTakeSavepoint
	case job.HasTasks():
		return workload.JobCannotTakeSavepoint
	default:
		return workload.JobWithoutTasks
	}
}

func (p *planner) canCheckpoint(job *rest.Job) bool { return job.AllTasksRun() && !p.state.Run.Batch }

// jobWillNotAppear reports whether there is no use in waiting for an application's JobManager to show the job.
func (p *planner) jobWillNotAppear() bool {
	noProcess := !p.Cluster.JobManagerRuns()
	// Without high availability, nothing would tell of a job that starts just as its JobManager is removed.
	notStarted := p.neverSubmitted() && (p.hasHA() || noProcess)
	down := p.Cluster.JobManagerError != nil || p.waited() > p.failoverTimeout() || p.Deleting() && noProcess
	return notStarted || down
}

// neverSubmitted reports whether an application's main() has not submitted the job. That Sluice has not seen the job
// run is not enough, because a JobManager that cannot be reached runs its job all the same.
func (p *planner) neverSubmitted() bool {
	switch {
	case p.state.Run.WasRunning || p.job() != nil:
		return false
	case p.Flink.Answers():
		return p.Cluster.NeverRestarted || !p.hasHA()
	default:
		return !p.Cluster.ContainerReady
	}
}

// removalKeepsState reports whether the target can restore the job's newest state after the cluster is removed.
func (p *planner) removalKeepsState() bool {
	switch {
	case p.Kind != workload.Application:
		return false
	case p.haEntry() == HACheckpoint:
		return canReadHA(p.target(), p.Deployed().Cluster.Version.Name())
	case p.storageOutlivesRemoval(), p.zooKeeperKeepsCheckpoints():
		return true
	case p.state.Run.Checkpoints == v1beta1.CheckpointsCompleted:
		return false
	default:
		return p.haEntry() == HANoCheckpoint || p.neverSubmitted()
	}
}

// cancelKeepsState reports whether the job's newest state can be restored after a cancel. That includes a checkpoint
// that the job completes between now and its end.
func (p *planner) cancelKeepsState(job *rest.Job) bool {
	if p.live.Checkpoints == nil {
		return false
	}
	from, latest, retained := p.state.Run.From, p.live.Checkpoints.Latest, p.retainsCheckpoints()
	mayLoseNextCheckpoint := p.canCheckpoint(job) && !retained
	switch {
	case latest == nil && p.statisticsMayBeStale(job) && !retained:
		return false
	case latest == nil:
		return from.Source != v1beta1.RestoreUnknown && p.tookNoCheckpoint(job) && !mayLoseNextCheckpoint
	case !job.HasTasks():
		return false // These statistics come from Flink's cache. Those of the cancelled job would be empty.
	case latest.Restored && (latest.Savepoint || latest.Path == from.Path):
		return !mayLoseNextCheckpoint
	default:
		// The checkpoint counts even if it shows as discarded. Flink's cached statistics say that as soon as a newer
		// checkpoint has replaced it.
		return latest.Path != "" && retained
	}
}

// statisticsMayBeStale reports whether Flink's cache may still hold the empty checkpoint statistics from when the
// adaptive scheduler was waiting for TaskManagers.
func (p *planner) statisticsMayBeStale(job *rest.Job) bool {
	return p.Deployed().Config.MayScheduleAdaptively() && p.state.Run.WasRunning && tasksJustChanged(job)
}

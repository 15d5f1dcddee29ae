package lifecycle

import (
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// jobManagerTimeout is how long Sluice waits for a JobManager that may only be slow, before it does without it.
const jobManagerTimeout = time.Minute

// application plans for a FlinkDeployment with a job. Its JobManager runs main() by itself whenever it starts.
type application struct{ *planner }

func (a application) checkRun() *step {
	a.checkForRerun()
	if correction := a.checkCluster(a.starting, a.restoreAfterLoss); correction != nil {
		return correction
	}
	run, job := a.state.Run, a.job()
	if a.phase() == v1beta1.RunStarted && !a.removingCluster() {
		if lost := a.checkJobManager(); lost != nil {
			return lost
		}
		return a.release()
	}
	if a.endedJobRunsAgain() && run.End.State == v1beta1.StateFailed && !a.keepsState() && !a.runIsObsolete() {
		// The JobManager has restarted and run main() again, which does a stateless job no harm.
		run.Step = v1beta1.RunStarted
		run.End = nil
		a.state.Restore = run.From
		return a.readiness(job)
	}
	return nil
}

// checkJobManager ends a run whose job is lost, because its JobManager has restarted.
func (a application) checkJobManager() *step {
	if a.jobWentBack() {
		return a.loseRun(a.unknownRestore(), "The JobManager restarted, and did not restore a checkpoint that is new enough.")
	}
	// Flink may exit before it lists the job as failed.
	if crash := a.Cluster.JobManagerError; crash != nil && foundNoCheckpoint(crash.Message) {
		return a.loseRun(a.restoreAfterLoss(), noCheckpointFound)
	}
	if !a.hasHA() && !a.resumesItself() && a.keepsState() && a.jobManagerReplaced() {
		// Left alone, the next JobManager would start the job again from where this run began.
		return a.loseRun(a.restoreAfterLoss(), "The JobManager restarted without high availability.")
	}
	notRecovered := a.job() == nil && a.Flink.Answers() && a.state.Run.WasRunning && a.hasHA() && !a.Cluster.NeverRestarted
	// A job that is in the high-availability data has not ended. From 2.3 on, Flink lists a recovered job only once
	// main() has run again.
	isInHA := a.haEntry() == HACheckpoint || a.live.HA.HasJobGraphs
	if notRecovered && !isInHA && a.waited() > a.failoverTimeout() {
		return a.loseRun(a.restoreAfterLoss(), "The job ended, and its JobManager restarted before that was seen.")
	}
	return nil
}

// restoreAfterLoss returns where the run's state is when its JobManager cannot be asked.
func (a application) restoreAfterLoss() v1beta1.Restore {
	run, stop := a.state.Run, a.state.Stop
	// Without high availability, only the check before a removal can have shown that the job did not run unseen.
	neverRan := !run.WasRunning && (a.removingCluster() || a.Deployed().Config.KubernetesHA())
	// Its JobManager too would start the job from where the run began, if storage held nothing newer.
	onlyStorageTells := !a.hasHA() || a.Deployed().Config.ZooKeeperHA()
	mayStartOver := onlyStorageTells && a.resumesItself() && (!run.WasRunning || a.removingCluster())
	switch {
	case stop != nil && stop.DiscardState, run.Held():
		return a.droppedRestore()
	case a.haEntry() == HACheckpoint && a.awaitsFirstCheckpoint() && run.ResumesFromStorage:
		// Flink enters the restored savepoint there too, so only storage tells whether the old colour may come back.
		return a.unlessStorageHasNewer(run.From)
	case a.haEntry() == HACheckpoint:
		return a.haRestore()
	case !a.keepsState():
		return a.droppedRestore()
	case run.Checkpoints == v1beta1.CheckpointsCompleted:
		// The entry has lost its checkpoint: either the job ended, or the ConfigMap was deleted.
		return a.unknownRestore()
	case a.haEntry() == HANoCheckpoint && a.removingCluster(), neverRan:
		return a.unlessStorageHasNewer(run.From)
	case run.DeletesCheckpoints:
		// That storage holds no checkpoint would not prove that the job took none.
		return a.unknownRestore()
	case a.haEntry() == HANoCheckpoint, mayStartOver:
		return a.unlessStorageHasNewer(run.From)
	default:
		return a.unknownRestore()
	}
}

func (a application) start() *step {
	from, obstacle := a.jobRestorePoint()
	if first := a.beforeNewCluster(from, obstacle); first != nil {
		return first
	}
	if a.live.HA.HasJobGraphs {
		return progressing(v1beta1.ReasonRemovingCluster, "Removing the old program from the high-availability data.").
			do(ActionDropJobGraphs)
	}
	run := a.beginRun(from)
	if a.awaitsHandover() {
		run.Hold = &v1beta1.Hold{}
	}
	run.JobID = a.jobID()
	if fixed := a.target().Config.Text(flink.KeyFixedJobID); from.Source != v1beta1.RestoreHA && workload.IsJobID(fixed) {
		run.JobID = strings.ToLower(fixed)
	}
	if a.keepsState() && a.target().StorageRoot() != "" {
		run.ResumesFromStorage = true
		run.Changelog = a.mayUseChangelog()
		run.DeletesCheckpoints = !a.target().Config.RetainsCheckpoints() // This counts until the job has told.
	}
	return a.starting()
}

func (a application) starting() *step {
	if a.state.Run.Held() {
		return progressing(v1beta1.ReasonDeploying, "Creating the cluster, whose job will wait for its restore point.")
	}
	return progressing(v1beta1.ReasonDeploying,
		"Creating the cluster, to start the job from %s.", describe(a.state.Run.From))
}

func (a application) prepare() *step { return a.starting().do(ActionDeploy) }

func (a application) readiness(job *rest.Job) *step {
	switch {
	case !a.Flink.Answers():
		return a.jobManagerDown()
	case job != nil && a.state.Run.Held():
		return a.heldReadiness(job)
	case job != nil:
		return a.jobReadiness(job)
	case a.hasHA() && !a.Cluster.NeverRestarted:
		return progressing(v1beta1.ReasonJobStarting, "The JobManager has restarted, and lists no job. Either main() has "+
			"not submitted it yet, or it ended before the restart, and Flink does not run it again.").
			because(a.Cluster.JobManagerError)
	default:
		return progressing(v1beta1.ReasonJobStarting, "The JobManager answers, and main() has not submitted the job yet.").
			because(a.Cluster.JobManagerError)
	}
}

func (a application) beginStop() *step {
	if !a.mustRemoveToStop() {
		return a.beginJobStop()
	}
	a.state.Stop = &v1beta1.Stop{Method: v1beta1.StopRemove, Time: a.now, DiscardState: a.state.Run.Held() || a.dropsState()}
	return stoppingBy(v1beta1.StopRemove)
}

func (a application) continueStop() *step {
	stop, job := a.state.Stop, a.job()
	needsNoResult := stop.DiscardState || a.Deleting()
	switch {
	case a.stopIsUnsafe():
		return a.abandonStop()
	case stop.Method == v1beta1.StopRemove:
		return stoppingBy(stop.Method).do(ActionRemoveCluster)
	case job == nil:
		return a.continueStopWithoutJob()
	case stop.Method == v1beta1.StopCancel && needsNoResult && a.since(stop.Time) > jobManagerTimeout:
		return a.giveUpCancel(job)
	default:
		return a.continueJobStop(job)
	}
}

// continueStopWithoutJob turns a savepoint or a cancel into a removal, if the JobManager no longer shows the job.
func (a application) continueStopWithoutJob() *step {
	stop, plan := a.state.Stop, a.PlanUpgrade(a.upgrade(nil))
	if plan.Stop == "" {
		return a.readiness(nil).because(&plan.Wait.Explanation)
	}
	// A JobManager that still runs may hold the result of the stop.
	mayHoldResult := a.Cluster.JobManagerRuns() && a.Cluster.JobManagerError == nil
	if mayHoldResult && !a.dropsState() && !a.Deleting() {
		return a.readiness(nil)
	}
	stopping := stoppingBy(stop.Method)
	stop.Method = plan.Stop
	stop.DiscardState = stop.DiscardState || a.dropsState()
	return stopping
}

// giveUpCancel removes the cluster of a job that does not end, at the cost of the job's last restore point. If the
// cancel is late only because Sluice was down, the way to stop is chosen again.
func (a application) giveUpCancel(job *rest.Job) *step {
	wasTried := job.State == v1beta1.StateCancelling || job.State == v1beta1.StateFailing || a.lastFailed(ActionCancel)
	if !wasTried && !a.state.Stop.DiscardState {
		return a.abandonStop()
	}
	a.state.Stop.Method = v1beta1.StopRemove
	return stoppingBy(v1beta1.StopCancel)
}

// shouldRemoveEndedCluster reports whether the cluster of a job that stays ended should go now.
func (a application) shouldRemoveEndedCluster() bool {
	run := a.state.Run
	// Without high availability, a JobManager that restarts runs the job again. It stays only where that does no harm.
	rerunDoesHarm := !a.hasHA() && run.WasRunning && (run.End.State == v1beta1.StateFinished || a.keepsState())
	ttlExpired := a.since(run.End.Time) > a.Desired.Operator.ShutdownTTL
	return a.Cluster.HasObjects && (a.endedJobRunsAgain() || !a.Cluster.HasDeployment() || rerunDoesHarm || ttlExpired)
}

func (a application) finishDeletion() *step {
	if a.keepsState() && a.state.Restore.Source == v1beta1.RestoreHA && !a.Retired() {
		return finalize() // The high-availability data stays, because it is the only way to the job's state.
	}
	return a.deleteHAAndFinalize()
}

func (a application) fillStatus(status *v1beta1.FlinkDeploymentStatus) {
	a.fillJobStatus(&status.JobStatus)
	a.fillClusterStatus(status, status.JobStatus.State)
}

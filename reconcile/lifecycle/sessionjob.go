package lifecycle

import (
	"cmp"
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// sessionJob is the kindPlanner of a FlinkSessionJob, and decide.go says when each of its methods is called. Sluice
// uploads the job's jar to the JobManager of its session cluster, and asks Flink to run it. submit.go has those steps.
type sessionJob struct{ *planner }

func (s sessionJob) checkRun() *step {
	if cleanup := s.cleanUpJarsAndDuplicates(); cleanup != nil {
		return cleanup
	}
	job := s.job()
	if job != nil && !s.runHasStarted() {
		s.recordSubmitted()
	}
	switch {
	case s.phase() == v1beta1.RunStarted && job == nil && (s.Flink.Answers() || s.cannotBeRunning()):
		return s.loseRun(s.restoreAfterLoss(), "The cluster no longer knows the job.")
	case s.phase() == v1beta1.RunStarted && s.jobWentBack():
		return progressing(v1beta1.ReasonStopping,
			"Cancelling the job, which a new JobManager runs from before its last checkpoint.").cancel(job.ID)
	case s.endedJobRunsAgain():
		return progressing(v1beta1.ReasonStopping, "Cancelling the job, which came back after it had ended.").cancel(job.ID)
	default:
		return nil
	}
}

// cleanUpJarsAndDuplicates leaves no jar that a delayed request could still run, and no second copy of the job.
func (s sessionJob) cleanUpJarsAndDuplicates() *step {
	if !s.Flink.Answers() {
		return nil
	}
	usable := s.usableJar()
	spare := slices.DeleteFunc(slices.Clone(s.live.Jars), func(id rest.JarID) bool {
		return usable != nil && usable.ID == id && !s.nothingShouldRun()
	})
	if len(spare) > 0 {
		deleting := progressing(v1beta1.ReasonSubmitting, "Deleting an upload that has served.")
		deleting.jars = spare
		return deleting.do(ActionDeleteJars)
	}
	for _, job := range s.Flink.Jobs {
		number, own := s.RunNumber(string(job.ID))
		isCurrent := s.state.Run != nil && s.state.Run.JobID == string(job.ID)
		if own && !isCurrent && !job.State.Terminal() {
			return s.handleUnrecordedJob(job, number)
		}
	}
	return nil
}

// handleUnrecordedJob adopts or cancels a running job that belongs to this resource, but that the status does not name.
func (s sessionJob) handleUnrecordedJob(job rest.Job, runNumber uint16) *step {
	runsAhead := int16(runNumber - uint16(s.state.Runs)) // The number in a job ID wraps around.
	switch current := s.job(); {
	case s.state.Run == nil && (runsAhead >= 0 || s.state.Runs == 0):
		s.adopt(string(job.ID), runNumber)
		return progressing(v1beta1.ReasonJobStarting, "Found the job running, and adopted it.")
	case runsAhead > 0 && (current == nil || current.State.Terminal()):
		// The status is older than the job, as after a restore from a backup. The next decision adopts the job.
		s.endRun(v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: string(job.ID)})
		return progressing(v1beta1.ReasonJobStarting, "Found a newer run of the job.")
	default:
		return progressing(v1beta1.ReasonStopping,
			"Cancelling job %s, which a request that was given up on has started.", job.ID).cancel(job.ID)
	}
}

// adopt records a running job as the current run. If the job runs another spec, an ordinary upgrade follows.
func (s sessionJob) adopt(jobID string, runNumber uint16) {
	from := v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: jobID}
	if s.state.Runs > 0 && runNumber == uint16(s.state.Runs) {
		from = s.state.Restore
	}
	if s.LastReconciled == nil {
		s.recordDesired()
	}
	s.state.Runs = int32(runNumber)
	s.state.Lookup = nil
	s.state.Run = &v1beta1.Run{
		ID:                   s.randomID,
		JobID:                jobID,
		Generation:           s.Meta.Generation,
		Time:                 s.now,
		Step:                 v1beta1.RunStarted,
		From:                 from,
		JobManagerInstanceID: s.Cluster.JobManagerInstanceID,
		Outdated:             !s.nextReconciled.MatchesJobID(jobID),
	}
}

// cannotBeRunning reports whether the job is gone for good, although Flink cannot be asked.
func (s sessionJob) cannotBeRunning() bool {
	cluster := s.Desired.Cluster
	switch {
	case s.SessionCluster.Phase == SessionClusterMissing:
		return s.nothingShouldRun()
	case s.SessionCluster.Deleting && s.Deleting():
		return !s.Cluster.JobManagerRuns() && !s.jobManagerMayRecoverJob() || s.waited() > s.failoverTimeout()
	case cluster == nil || cluster.Config.HighAvailability() || s.Cluster.Deployment == DeploymentNameConflict:
		return false
	default:
		// Without high availability, the job ends with the JobManager process that ran it.
		return !s.Cluster.JobManagerRuns() || s.jobManagerReplaced()
	}
}

// jobManagerMayRecoverJob reports whether a JobManager that is down is likely to come back, and the job with it.
func (s sessionJob) jobManagerMayRecoverJob() bool {
	cluster, failure := s.Desired.Cluster, s.Cluster.JobManagerError
	canStart := failure == nil || failure.Reason == v1beta1.ReasonPodCrashing
	return s.Cluster.Deployment == DeploymentActive && canStart && cluster != nil && cluster.Config.HighAvailability()
}

// restoreAfterLoss returns the restore point of a job that its cluster no longer knows.
func (s sessionJob) restoreAfterLoss() v1beta1.Restore {
	if stop := s.state.Stop; stop != nil && stop.DiscardState || !s.keepsState() {
		return s.droppedRestore()
	}
	return s.unknownRestore()
}

func (s sessionJob) start() *step {
	from, obstacle := s.jobRestorePoint()
	switch {
	case obstacle != nil && obstacle.awaitsEvent:
		return obstacle
	case s.cached() && s.clusterTakesJobs():
		return readLive()
	case s.refusedAtRest():
		return s.specRefused()
	case obstacle != nil:
		return obstacle
	case !s.clusterTakesJobs():
		return s.waitForCluster()
	}
	run := s.beginRun(from)
	run.JobID = s.jobID()
	return s.prepare()
}

func (s sessionJob) starting() *step {
	return progressing(v1beta1.ReasonSubmitting, "Submitting the job, to start from %s.", describe(s.state.Run.From))
}

func (s sessionJob) clusterTakesJobs() bool {
	return s.SessionCluster.Phase == SessionClusterRunning && s.Flink.Answers()
}

func (s sessionJob) waitForCluster() *step {
	switch cluster, name := s.SessionCluster, s.SessionClusterName; {
	case cluster.Phase == SessionClusterMissing:
		return progressing(v1beta1.ReasonClusterMissing, "There is no session cluster %q.", name)
	case cluster.Deleting && s.Deleting() && !s.Flink.Answers():
		return progressing(v1beta1.ReasonClusterNotReady, "The cluster %q is being deleted, and its JobManager does not answer. "+
			"After %s, the job is deleted with no savepoint. Cause: %s", name, s.failoverTimeout(), s.whyNoAnswer())
	case cluster.Deleting:
		return progressing(v1beta1.ReasonClusterNotReady, "The cluster %q is being deleted.", name)
	case cluster.Phase == SessionClusterRunning && s.Flink.Error != "":
		return progressing(v1beta1.ReasonClusterNotReady, "The cluster %q does not answer: %s", name, s.Flink.Error)
	default:
		return progressing(v1beta1.ReasonClusterNotReady, "Waiting for the cluster %q. %s", name, cluster.Message)
	}
}

func (s sessionJob) whyNoAnswer() string {
	if failure := s.Cluster.JobManagerError; failure != nil {
		return failure.Message
	}
	return cmp.Or(s.Flink.Error, "it does not run.")
}

func (s sessionJob) readiness(job *rest.Job) *step {
	if !s.Flink.Answers() || job == nil {
		return s.waitForCluster()
	}
	return s.jobReadiness(job)
}

func (s sessionJob) beginStop() *step {
	// A JobManager that restarts forgets how a stop went.
	resultWouldBeLost := s.SessionCluster.Phase == SessionClusterRestarting && !s.dropsState()
	// The old job runs on until the jar that replaces it is in hand.
	needsNewJar := !s.nothingShouldRun() && !s.clusterForgetsJob() && s.usableJar() == nil
	switch {
	case s.job() == nil, resultWouldBeLost, needsNewJar && !s.clusterTakesJobs():
		return s.waitForCluster()
	case needsNewJar:
		return progressing(v1beta1.ReasonSubmitting, "Fetching the new jar before the job is stopped.").do(ActionUploadJar)
	default:
		return s.beginJobStop()
	}
}

func (s sessionJob) continueStop() *step {
	switch job := s.job(); {
	case s.stopIsUnsafe():
		return s.abandonStop()
	case job == nil:
		return s.waitForCluster()
	default:
		return s.continueJobStop(job)
	}
}

func (sessionJob) finishDeletion() *step { return finalize() }

func (s sessionJob) fillStatus(status *v1beta1.FlinkDeploymentStatus) {
	s.fillJobStatus(&status.JobStatus)
}

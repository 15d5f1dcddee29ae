package lifecycle

import (
	"slices"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Sluice uploads a session job's jar anew for each attempt to start the job, and deletes it afterwards. Only the
// process that uploaded a jar asks Flink to run it, and only once. So a delayed request from an earlier attempt cannot
// start a second copy. A retry keeps the job ID, so that Flink refuses it if the first request got through after all.

const (
	// submissionGrace is how long a run request may still start its job after its jar was deleted.
	submissionGrace = 20 * time.Second
	// jobListRetention is how long Sluice trusts Flink to list a job that has ended. By default Flink does so for an hour.
	jobListRetention = 30 * time.Minute
)

// usableJar returns the uploaded jar that a run request may be sent for, or nil.
func (s sessionJob) usableJar() *UploadedJar {
	jar := s.actions.UnusedJar
	if jar == nil || jar.JobManagerInstanceID != s.Cluster.JobManagerInstanceID || jar.Generation != s.Meta.Generation {
		return nil
	}
	// A rollback changes the target, and not the generation.
	if !slices.Contains(s.live.Jars, jar.ID) || jar.Identity != s.target().Job.JarIdentity() {
		return nil
	}
	return jar
}

// prepare uploads the jar, and then records the run request that is going to be sent.
func (s sessionJob) prepare() *step {
	run, jar := s.state.Run, s.usableJar()
	switch {
	case !s.clusterTakesJobs():
		return s.waitForCluster()
	case jar == nil:
		return s.starting().do(ActionUploadJar).atOnce()
	}
	run.Step = v1beta1.RunSubmitting
	run.JobManagerInstanceID = s.Cluster.JobManagerInstanceID
	run.Request = &v1beta1.RunRequest{JarID: string(jar.ID), Time: s.now}
	return s.starting()
}

// recordSubmitted records that Flink lists the job of a run that was being prepared or submitted.
func (s sessionJob) recordSubmitted() {
	s.state.Run.Step = v1beta1.RunStarted
	s.state.Run.Request = nil
	if s.lastFailed(ActionUploadJar) {
		s.state.LastFailure = nil
	}
}

// submit sends the recorded run request, or finds out why Flink does not list its job.
func (s sessionJob) submit() *step {
	run, request := s.state.Run, s.state.Run.Request
	notSent := s.actions.UnusedJar != nil && string(s.actions.UnusedJar.ID) == request.JarID
	sameJobManager := run.JobManagerInstanceID == s.Cluster.JobManagerInstanceID
	if result := s.resultOf(ActionSubmit); result != nil && result.Rejected && sameJobManager {
		request.Rejected = true
	}
	switch {
	case notSent && s.usableJar() != nil && s.clusterTakesJobs() && !s.mustStop():
		return s.starting().do(ActionSubmit)
	case notSent, request.Rejected && sameJobManager && s.Flink.Answers():
		return s.dropRequest()

	// The request may have been sent, and its result is not known.
	case !s.Flink.Answers() && !s.cannotBeRunning():
		return s.waitForCluster()
	case !sameJobManager || !s.Flink.Answers() || s.since(request.Time) > jobListRetention:
		return s.loseRun(s.restoreAfterLoss(),
			"The JobManager changed while the job was being submitted, and may have run it.")
	case request.JarDeletedAt == nil:
		request.JarDeletedAt = &s.now // checkRun has deleted the jar by now.
		return s.starting()
	case s.since(*request.JarDeletedAt) > submissionGrace:
		return s.dropRequest()
	default:
		return progressing(v1beta1.ReasonSubmitting,
			"Waiting to see whether a run request that got no answer starts the job.")
	}
}

// dropRequest records that the run request has started no job, and can no longer do so.
func (s sessionJob) dropRequest() *step {
	s.state.Run.Step = v1beta1.RunPreparing
	s.state.Run.Request = nil
	return s.starting()
}

// queued replaces the step that would upload a jar. A short wait goes unmentioned, since each message costs a write.
func (p *planner) queued(upload *step) *step {
	upload.awaitsEvent = true
	if p.waited() >= awaitingEventRequeueInterval {
		upload.Message += " Waiting for other jobs on this JobManager to start."
	}
	return upload.do(ActionQueue)
}

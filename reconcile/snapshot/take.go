package snapshot

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const (
	// The wait after a failed attempt doubles from firstBackoff up to longestBackoff.
	firstBackoff   = 10 * time.Second
	longestBackoff = 10 * time.Minute
	// statisticsLag is how far behind Flink's checkpoint statistics may be.
	statisticsLag = 10 * time.Second
)

// beginAttempt records a new trigger ID, once the job runs. The request follows in a later decision.
func (p *planner) beginAttempt() step {
	wontRun := whyJobWillNotRun(p.Target)
	backoff := lifecycle.Backoff(firstBackoff, longestBackoff, p.status.Failures)
	switch {
	case wontRun == "" && p.status.Failures > 0 && p.sinceResult() < backoff:
		return progressing(v1beta1.ReasonSnapshotFailed, "%s",
			p.lastMessage(v1beta1.ReasonSnapshotFailed, "Waiting to try again."))
	case wontRun == "" && !statusShowsJobRunning(p.Target):
		return p.waitForJob()
	case p.Live == nil:
		return readLive
	case wontRun != "":
		return p.abandon(wontRun)
	case !p.jobRuns():
		return p.waitForJob()
	}
	p.status.State = v1beta1.SnapshotInProgress
	p.status.TriggerID = p.RandomID
	p.status.TriggerTimestamp = timestamp(p.Now)
	p.status.ResultTimestamp = ""
	return p.inProgress()
}

// continueAttempt records the result of the attempt once Flink has one.
func (p *planner) continueAttempt() step {
	if p.Live == nil {
		return readLive
	}
	switch result, wontRun := p.Live.Operation, whyJobWillNotRun(p.Target); {
	case result == nil:
		return p.trigger()
	case !result.Done:
		return p.inProgress()
	case result.Failure != "" && wontRun != "":
		return p.abandon(wontRun)
	case result.JobGone && !p.jobRuns():
		// The job is being replaced, which does not count as a failure of the snapshot.
		p.status.State = v1beta1.SnapshotTriggerPending
		return p.waitForJob()
	case result.Failure != "":
		return p.fail(result.Failure)
	case result.Location != "":
		return p.complete(result.Location)
	}
	// The checkpoint is complete. Flink's statistics get some time to show where it lies.
	p.status.ResultTimestamp = cmp.Or(p.status.ResultTimestamp, timestamp(p.Now))
	if p.sinceResult() < statisticsLag {
		return p.inProgress()
	}
	return p.complete("")
}

// trigger is for an attempt whose trigger ID Flink does not know. Either the request has not been sent yet, or the
// JobManager has forgotten it.
func (p *planner) trigger() step {
	switch rejection, wontRun := p.rejectionOf(ActionTrigger), whyJobWillNotRun(p.Target); {
	case rejection != "":
		return p.fail(rejection)
	case wontRun != "" && (p.Live.ReadError == "" || p.jobStalled()):
		return p.abandon(wontRun)
	case p.jobRuns():
		return p.inProgress().do(ActionTrigger)
	default:
		return p.waitForJob()
	}
}

func (p *planner) inProgress() step {
	return progressing(v1beta1.ReasonSnapshotInProgress, "Flink is taking the %s.", p.noun())
}

func (p *planner) complete(path string) step {
	p.endAttempt(v1beta1.SnapshotCompleted)
	p.status.Path = path
	return p.describeResult()
}

func (p *planner) abandon(why string) step {
	p.endAttempt(v1beta1.SnapshotAbandoned)
	return stalled(v1beta1.ReasonSnapshotAbandoned, "No %s was taken: %s.", p.noun(), why)
}

func (p *planner) fail(cause string) step {
	p.status.Failures++
	if limit := ptr.Deref(p.Snapshot.Spec.BackoffLimit, -1); limit >= 0 && p.status.Failures > limit {
		p.endAttempt(v1beta1.SnapshotFailed)
		return stalled(v1beta1.ReasonSnapshotFailed,
			"The %s failed, and its backoffLimit allows no more tries: %s", p.noun(), cause)
	}
	p.endAttempt(v1beta1.SnapshotTriggerPending)
	return progressing(v1beta1.ReasonSnapshotFailed, "The %s failed, and will be tried again: %s", p.noun(), cause)
}

func (p *planner) endAttempt(next v1beta1.SnapshotState) {
	p.status.State = next
	p.status.ResultTimestamp = timestamp(p.Now)
}

func (p *planner) waitForJob() step {
	why := ""
	if p.Live != nil && p.Live.ReadError != "" {
		why = " Its JobManager does not answer: " + p.Live.ReadError
	} else if job := p.jobSummary(); job.Reason != v1beta1.ReasonJobRunning {
		why = " " + job.Message
	}
	return p.waitingForJob("Waiting for the job to run." + why)
}

// waitingForJob is Stalled while the job is, so that the wait has the job's deadline.
func (p *planner) waitingForJob(message string) step {
	if p.jobStalled() {
		return stalled(v1beta1.ReasonWaitingForJob, "%s", message)
	}
	return progressing(v1beta1.ReasonWaitingForJob, "%s", message)
}

func (p *planner) jobSummary() conditions.Summary {
	return conditions.Get(&p.Target.Status.ConditionedStatus)
}

func (p *planner) jobStalled() bool { return p.jobSummary().State == conditions.Stalled }

// jobRuns reports whether both the job's status and Flink show that it can take a snapshot.
func (p *planner) jobRuns() bool {
	return statusShowsJobRunning(p.Target) && p.Live.ReadError == "" && p.Live.Job != nil && p.Live.Job.AllTasksRun()
}

// statusShowsJobRunning reports whether the job runs, and is not being stopped.
func statusShowsJobRunning(job *workload.Workload) bool {
	run := job.Run()
	started := run != nil && run.Step == v1beta1.RunStarted && run.WasRunning && job.Status.Sluice.Stop == nil
	return started && job.Status.JobStatus.State == v1beta1.StateRunning && whyJobWillNotRun(job) == ""
}

// whyJobWillNotRun says why the job will not run unless someone asks it to, or returns "". The job may be nil.
func whyJobWillNotRun(job *workload.Workload) string {
	if job == nil {
		return "the job does not exist"
	}
	switch run := job.Run(); {
	case job.Deleting():
		return "the job is being deleted"
	case job.Kind == workload.SessionCluster || job.Desired.Job == nil:
		return "the resource has no job"
	case job.Suspended():
		return "the job is suspended"
	case run == nil || run.End == nil || !run.End.RestorePointResolved || job.Edited():
		return ""
	case run.End.State == v1beta1.StateFinished:
		return "the job has finished"
	case job.Desired.Operator.RestartFailed:
		return ""
	default:
		return "the job has failed"
	}
}

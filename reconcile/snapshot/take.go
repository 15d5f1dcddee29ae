package snapshot

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const (
	firstBackoff, longestBackoff = 10 * time.Second, 10 * time.Minute
	// statisticsLag is how far behind Flink's checkpoint statistics may be.
	statisticsLag = 10 * time.Second
)

// Runs reports whether the resource's status shows a job at work that is not being stopped.
func Runs(target *lifecycle.Resource) bool {
	run := target.Run()
	return run != nil && run.Step == v1beta1.RunStarted && run.WasRunning && target.Status.Sluice.Stop == nil &&
		target.Status.JobStatus.State == v1beta1.StateRunning && whyOver(target) == ""
}

// whyOver says why the job will not run unless someone asks it to, or returns "".
func whyOver(target *lifecycle.Resource) string {
	if target == nil {
		return "the job does not exist"
	}
	switch run := target.Run(); {
	case target.Meta.DeletionTimestamp != nil:
		return "the job is being deleted"
	case target.Kind == lifecycle.SessionCluster || target.Wanted.Job == nil:
		return "the resource has no job"
	case target.Wanted.Job.Spec.State == v1beta1.JobSuspended:
		return "the job is suspended"
	case run == nil || run.End == nil || !run.End.RestorePointResolved || target.Edited():
		return ""
	case run.End.State == v1beta1.StateFinished:
		return "the job has finished"
	case target.Wanted.Operator.RestartFailed:
		return ""
	default:
		return "the job has failed"
	}
}

func (p *pass) pending() step {
	over := whyOver(p.Target)
	backoff := min(firstBackoff<<min(max(p.status.Failures-1, 0), 10), longestBackoff)
	switch {
	case over == "" && p.status.Failures > 0 && p.sinceResult() < backoff:
		return progressing(lifecycle.ReasonSnapshotFailed, "%s", p.lastMessage(lifecycle.ReasonSnapshotFailed, "Waiting to try again."))
	case over == "" && !Runs(p.Target):
		return p.waitForJob()
	case p.Live == nil:
		return inspect
	case over != "":
		return p.abandon(over)
	case !p.jobWorks():
		return p.waitForJob()
	}
	p.status.State, p.status.TriggerID = v1beta1.SnapshotInProgress, p.Nonce
	p.status.TriggerTimestamp, p.status.ResultTimestamp = timestamp(p.Now), ""
	return p.taking()
}

func (p *pass) jobWorks() bool {
	return Runs(p.Target) && p.Live.Error == "" && p.Live.Job != nil && p.Live.Job.AllTasksRun()
}

func (p *pass) taking() step {
	return progressing(ReasonInProgress, "Flink is taking the %s.", p.noun())
}

// waitForJob stalls when the job does, so that the wait has the job's deadline.
func (p *pass) waitForJob() step {
	why := ""
	if ready := meta.FindStatusCondition(p.Target.Status.Conditions, v1beta1.ConditionReady); p.Live != nil && p.Live.Error != "" {
		why = " Its JobManager does not answer: " + p.Live.Error
	} else if ready != nil && ready.Reason != string(lifecycle.ReasonJobRunning) {
		why = " " + ready.Message
	}
	waiting := progressing(ReasonWaitingForJob, "Waiting for the job to run.%s", why)
	waiting.stalled = p.targetStalled()
	return waiting
}

func (p *pass) targetStalled() bool {
	return meta.IsStatusConditionTrue(p.Target.Status.Conditions, v1beta1.ConditionStalled)
}

// inProgress sends the request whenever Flink does not know its ID: it was not sent yet, or a JobManager has
// forgotten it.
func (p *pass) inProgress() step {
	if p.Live == nil {
		return inspect
	}
	switch result, over := p.Live.Result, whyOver(p.Target); {
	case result == nil && p.refusalOf(Trigger) != "":
		return p.fail(p.refusalOf(Trigger))
	case result == nil && over != "" && (p.Live.Error == "" || p.targetStalled()):
		return p.abandon(over)
	case result == nil && p.jobWorks():
		return p.taking().then(Trigger)
	case result == nil:
		return p.waitForJob()
	case !result.Done:
		return p.taking()
	case result.Failure != "" && over != "":
		return p.abandon(over)
	case result.JobGone && !p.jobWorks():
		p.status.State = v1beta1.SnapshotTriggerPending // The job is being replaced, which is no fault of this attempt.
		return p.waitForJob()
	case result.Failure != "":
		return p.fail(result.Failure)
	case result.Location != "":
		return p.complete(result.Location)
	}
	p.status.ResultTimestamp = cmp.Or(p.status.ResultTimestamp, timestamp(p.Now))
	if p.sinceResult() < statisticsLag {
		return p.taking()
	}
	return p.complete("")
}

func (p *pass) complete(path string) step {
	p.status.State, p.status.Path, p.status.ResultTimestamp = v1beta1.SnapshotCompleted, path, timestamp(p.Now)
	return p.final()
}

func (p *pass) abandon(why string) step {
	p.status.State, p.status.ResultTimestamp = v1beta1.SnapshotAbandoned, timestamp(p.Now)
	return stalled(ReasonAbandoned, "No %s was taken: %s.", p.noun(), why)
}

func (p *pass) fail(cause string) step {
	p.status.Failures++
	p.status.ResultTimestamp = timestamp(p.Now)
	if limit := ptr.Deref(p.Snapshot.Spec.BackoffLimit, -1); limit >= 0 && p.status.Failures > limit {
		p.status.State = v1beta1.SnapshotFailed
		return stalled(lifecycle.ReasonSnapshotFailed, "The %s failed, and its backoffLimit allows no more tries: %s", p.noun(), cause)
	}
	p.status.State = v1beta1.SnapshotTriggerPending
	return progressing(lifecycle.ReasonSnapshotFailed, "The %s failed, and will be tried again: %s", p.noun(), cause)
}

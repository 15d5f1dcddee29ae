package lifecycle

import (
	"slices"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	// submissionGrace is how long a run request may still start its job after its jar was deleted.
	submissionGrace = 20 * time.Second
	// jobListSpan is how long Flink is trusted to list an ended job. By default it keeps one for an hour.
	jobListSpan = 30 * time.Minute
)

func (p *pass) hostOpen() bool { return p.Host.Open && p.Flink.Answers }

func (p *pass) waitForHost() step {
	switch {
	case !p.Host.Exists:
		return progressing(reasonClusterMissing, "There is no session cluster %q.", p.deploymentName).wait()
	case p.Host.Deleting:
		return progressing(reasonClusterNotReady, "The cluster %q is being deleted.", p.deploymentName).wait()
	case p.Flink.Error != "" && p.Host.Open:
		return progressing(reasonClusterNotReady, "The cluster %q does not answer: %s", p.deploymentName, p.Flink.Error).wait()
	default:
		return progressing(reasonClusterNotReady, "Waiting for the cluster %q. %s", p.deploymentName, p.Host.Message).wait()
	}
}

// upload returns the jar that is ready for a run request, or nil.
func (p *pass) upload() *Upload {
	upload := p.memory.Upload
	if upload == nil || upload.Incarnation != p.Cluster.Incarnation || upload.Generation != p.Meta.Generation ||
		p.Confirmed && !slices.Contains(p.Details.Jars, upload.ID) {
		return nil
	}
	return upload
}

// tidySession comes before any other step of a session job. It leaves no upload that an old request could still
// run, and no second copy of the job.
func (p *pass) tidySession() (step, bool) {
	if p.Kind != SessionJob || !p.Flink.Answers {
		return step{}, false
	}
	spare := slices.DeleteFunc(slices.Clone(p.Details.Jars), func(id rest.JarID) bool {
		upload := p.upload()
		return upload != nil && upload.ID == id && !p.unwanted()
	})
	if len(spare) > 0 {
		return step{situation: progressing(reasonSubmitting, "Deleting an upload that has served."), action: DeleteJars, jars: spare}, true
	}
	run := p.ledger.Run
	for _, job := range p.Flink.Jobs {
		newer, own := p.runsSince(string(job.ID))
		switch {
		case !own || job.State.Terminal() || run != nil && run.JobID == string(job.ID):
		case run == nil && (newer >= 0 || p.ledger.Runs == 0):
			p.adopt(job, newer)
			return progressing(reasonJobStarting, "Found the job running, and adopted it.").wait(), true
		case newer > 0 && (p.job() == nil || p.job().State.Terminal()):
			p.endRun(p.unknownRestore()) // The status is older than the job, as after a restore from a backup.
			return progressing(reasonJobStarting, "Found a newer run of the job.").wait(), true
		default:
			stopping := progressing(reasonStopping, "Cancelling job %s, which a request that was given up on has started.", job.ID)
			return step{situation: stopping, action: Cancel, jobID: job.ID}, true
		}
	}
	return step{}, false
}

// adopt takes a running job of this resource for its run. If it runs another spec, an ordinary upgrade follows.
func (p *pass) adopt(job rest.Job, newer int32) {
	id := string(job.ID)
	run := &v1beta1.Run{
		ID: p.nonce, JobID: id, Generation: p.Meta.Generation, Time: p.now, Step: v1beta1.RunStarted, JobManagerInstanceID: p.Cluster.Incarnation,
		From: v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: id},
	}
	if newer == 0 && p.ledger.Runs > 0 {
		run.From = p.ledger.Restore
	}
	if p.Recorded == nil {
		p.recordWanted()
	}
	run.Outdated = id[nameEnd:specEnd] != specDigits(p.recorded)
	p.ledger.Run, p.ledger.Runs = run, int32(uint16(p.ledger.Runs+newer))
}

func (p *pass) prepareJar() step {
	upload := p.upload()
	switch {
	case !p.hostOpen():
		return p.waitForHost()
	case upload == nil:
		return p.starting().then(UploadJar)
	}
	run := p.ledger.Run
	run.Step, run.JobManagerInstanceID = v1beta1.RunSubmitting, p.Cluster.Incarnation
	run.Request = &v1beta1.RunRequest{JarID: string(upload.ID), Time: p.now}
	return p.starting().wait()
}

// submitting decides while a run request may be in flight. Only the process that made the upload sends one, and
// only once; a retry keeps the job ID, so that Flink refuses it should the first have got through after all.
func (p *pass) submitting() step {
	run, upload := p.ledger.Run, p.upload()
	request := run.Request
	unsent := p.memory.Upload != nil && string(p.memory.Upload.ID) == request.JarID
	sameJobManager := run.JobManagerInstanceID == p.Cluster.Incarnation
	if outcome := p.outcomeOf(Submit); outcome != nil && outcome.Rejected && sameJobManager {
		request.Rejected = true
	}
	switch {
	case p.job() != nil:
		run.Step, run.Request = v1beta1.RunStarted, nil
		if setback := p.ledger.LastFailure; setback != nil && setback.Step == string(UploadJar) {
			p.ledger.LastFailure = nil
		}
	case unsent && upload != nil && p.hostOpen() && !p.mustStop():
		return p.starting().then(Submit)
	case unsent, request.Rejected && sameJobManager && p.Flink.Answers:
		run.Step, run.Request = v1beta1.RunPreparing, nil
	case !p.Flink.Answers && !p.sessionJobGone():
		return p.waitForHost()
	case !sameJobManager || !p.Flink.Answers || p.since(request.Time) > jobListSpan:
		return p.lose("The JobManager changed while the job was being submitted, and may have run it.")
	case request.JarDeletedAt == nil:
		request.JarDeletedAt = &p.now
	case p.since(*request.JarDeletedAt) > submissionGrace:
		run.Step, run.Request = v1beta1.RunPreparing, nil
	default:
		return progressing(reasonSubmitting, "Waiting to see whether a run request that got no answer starts the job.").wait()
	}
	return p.starting().wait()
}

// sessionJobGone reports whether the job cannot be running, and cannot come back, although Flink cannot be asked.
func (p *pass) sessionJobGone() bool {
	run := p.ledger.Run
	switch {
	case !p.Host.Exists:
		return p.unwanted()
	case p.Host.Deleting && p.deleting():
		return p.Cluster.Incarnation == "" && !p.jobManagerMayRecoverJob() || p.waited() > patience
	default:
		forgets := p.host != nil && !p.host.Config.HighAvailability()
		return forgets && !p.Cluster.Foreign && (p.Cluster.Incarnation == "" || run.JobManagerInstanceID != "" && run.JobManagerInstanceID != p.Cluster.Incarnation)
	}
}

// jobManagerMayRecoverJob reports whether a JobManager that is down is likely to come back, and the job with it.
func (p *pass) jobManagerMayRecoverJob() bool {
	broken := p.Cluster.Broken
	restarts := p.Cluster.Exists && !p.Cluster.ScaledDown && (broken == nil || broken.Reason == ReasonPodCrashing)
	return restarts && p.host != nil && p.host.Config.HighAvailability()
}

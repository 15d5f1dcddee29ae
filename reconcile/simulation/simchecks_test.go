package simulation

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/statustest"
)

// simJob is what the checks know of a name. It comes from what the user asked and what Flink did, and outlives the
// resource. A job's state is a count, so a restore from a lower one has lost state.
type simJob struct {
	// floor is the count of the newest point that the next start could restore.
	floor int64
	// mayDrop means that the user has asked for the state to be given up, and the controller may not have done so yet.
	mayDrop bool
	// finished means that the status has called the job finished, and nobody has edited it since.
	finished bool
	// exhausted means that a run has reached the end of its input.
	exhausted bool
	// seen is the job that the status last showed at work.
	seen string
	// excuses are the reasons for which the schedule has given the resource cause to stall.
	excuses []string
}

type simRun struct {
	known, started bool
	state          v1beta1.FlinkJobState
	// rerun marks what the controller cannot prevent: the kubelet restarted the JobManager of an application that
	// has no high availability, and it ran main() again from its old configuration. If the status had shown a
	// stateful or finished job, doomed is set: the rerun must go, and its state must never be restored.
	rerun, doomed bool
}

func (s *sim) job(name string) *simJob {
	if s.jobs[name] == nil {
		s.jobs[name] = &simJob{}
	}
	return s.jobs[name]
}

func (s *sim) excuse(name string, reasons ...string) {
	s.job(name).excuses = append(s.job(name).excuses, reasons...)
}

// excuseLoss lets those jobs of a dying JobManager stall whose state is in no high-availability data.
func (s *sim) excuseLoss(cluster string) {
	for _, object := range s.resources() {
		_, status := simParts(object)
		run := simLedger(status).Run
		if run != nil && !slices.ContainsFunc(s.flink.HAJobs(cluster), func(job flinktest.HAJob) bool { return string(job.ID) == run.JobID }) {
			s.excuse(object.GetName(), "RestorePointUnknown", "CannotKeepState")
			if !run.WasRunning && object.GetName() == cluster {
				// Nothing tells an application that ran unseen from one that never ran, or from a slow main().
				s.job(cluster).mayDrop = true
				s.excuse(cluster, "JobStarting")
			}
		}
	}
}

// checkChange follows what the user asks, and holds each status to the rules.
func (s *sim) checkChange(change simChange) {
	object, ours := change.after.(v1beta1.Object)
	if !ours {
		return
	}
	was, old := simParts(change.before)
	spec, status := simParts(object)
	job := s.job(change.name)
	if err := statustest.Check(object); err != nil {
		s.failf("the status of %s breaks the rules: %v: %v", change.name, err, simSummary{status})
	}
	if spec.Job != nil && (change.before == nil || change.before.GetGeneration() != object.GetGeneration()) {
		redeploys := was.Job != nil && v1beta1.NonceChanged(was.Job.SavepointRedeployNonce, spec.Job.SavepointRedeployNonce)
		job.mayDrop = job.mayDrop || !spec.Job.UpgradeMode.Stateful() || redeploys
		job.finished = false
	}
	asked := object.GetAnnotations()[v1beta1.AnnotationRecover]
	if (asked == v1beta1.RecoverFresh || asked == v1beta1.RecoverSnapshot) && simLedger(status).Runs == 0 {
		job.mayDrop = true
	}
	if status.Sluice == nil || change.before == nil || change.before.GetGeneration() != object.GetGeneration() {
		return
	}
	if simReady(old).Reason != "" || simReady(status).Reason != "" {
		s.logf("    %s: %v", change.name, simSummary{status})
	}
	if run := status.Sluice.Run; run != nil && run.WasRunning && spec.Job != nil && spec.Job.UpgradeMode.Stateful() {
		job.seen = run.JobID
	}
	switch s.reason(change.name) {
	case "JobRunning":
		job.seen, job.mayDrop = status.JobStatus.JobID, !spec.Job.UpgradeMode.Stateful()
	case "JobFinished":
		job.finished = true
	}
}

// checkRuns holds what Flink has done to the promises about state.
func (s *sim) checkRuns() {
	runs, active := s.flink.Runs(), map[string]bool{}
	s.runs = append(s.runs, make([]simRun, len(runs)-len(s.runs))...)
	for i, run := range runs {
		if s.jobs[run.Name] == nil {
			continue // The stand-in for a main() that threw.
		}
		if run.Active() && active[run.Name] {
			s.failf("two copies of %s run", run.Name)
		}
		active[run.Name] = active[run.Name] || run.Active()
		if note := &s.runs[i]; !note.known || note.state != run.State || run.Active() {
			s.checkRun(run, note, runs[:i])
		}
	}
	for _, object := range s.resources() {
		_, status := simParts(object)
		// A job that has ended is past the point that it started from, and one that is to start needs it.
		if ledger := simLedger(status); ledger.Restore.Path != "" && ledger.Restore.Source != v1beta1.RestoreInitial {
			if _, stored := s.flink.Stored(simWithPassword(ledger.Restore.Path)); !stored && !s.overwrittenByRerun(ledger.Restore.Path) {
				s.failf("the restore point of %s, %s, has been disposed of", object.GetName(), ledger.Restore.Path)
			}
		}
	}
}

// overwrittenByRerun reports whether Kubernetes ran the job that wrote a checkpoint again, under the same ID.
func (s *sim) overwrittenByRerun(path string) bool {
	for i, run := range s.flink.Runs() {
		if s.runs[i].rerun && strings.Contains(path, "/"+string(run.Request.JobID)+"/") {
			s.excuse(run.Name, "JobFailed", "PodCrashing")
			return true
		}
	}
	return false
}

func (s *sim) checkRun(run flinktest.Run, note *simRun, earlier []flinktest.Run) {
	job := s.job(run.Name)
	if !note.known {
		note.known = true
		note.rerun = run.JarSHA256 == "" && !s.hasHA(run.ClusterID) &&
			slices.ContainsFunc(earlier, func(other flinktest.Run) bool { return other.Request.JobID == run.Request.JobID })
		note.doomed = note.rerun && (job.finished || job.seen == string(run.Request.JobID) && !job.mayDrop)
		if run.JarSHA256 != "" && !run.Recovered && slices.ContainsFunc(earlier, func(other flinktest.Run) bool {
			return other.Request.JobID == run.Request.JobID && other.State.Terminal()
		}) {
			s.failf("%s is submitted under the ID of a job that has ended", run.Name)
		}
		if job.finished && !note.rerun {
			s.failf("%s runs again, although it was recorded as finished", run.Name)
		}
	}
	if note.state != run.State {
		note.state = run.State
		s.logf("FLINK: job %s of %s is %s (from %d %q, saved %d, recovered %t, rerun %t)", run.Request.JobID[20:], run.Name, run.State, run.From.Count, run.From.Path, run.Saved.Count, run.Recovered, note.rerun)
	}
	if !run.Started {
		return
	}
	if !note.started {
		note.started = true
		if run.From.Count < job.floor && !job.mayDrop && !note.rerun {
			s.failf("%s starts from count %d (%q), although it had saved %d", run.Name, run.From.Count, run.From.Path, job.floor)
		}
		if !note.doomed {
			job.floor = run.From.Count
		}
	}
	// Flink itself recovers from a checkpoint, and passes over a savepoint that the job outlived.
	if !note.doomed && (!run.Saved.Savepoint || run.State == v1beta1.StateFinished) {
		job.floor = max(job.floor, run.Saved.Count)
	}
}

func (s *sim) hasHA(cluster string) bool {
	return slices.ContainsFunc(s.containers, func(c *simContainer) bool { return c.cluster == cluster && c.options.HA })
}

// onlyRetries reports whether all that goes on is the retrying of something that has failed several times.
func (s *sim) onlyRetries() bool {
	retries := false
	for _, object := range s.resources() {
		name := object.GetName()
		setback := simLedger(s.status(name)).LastFailure
		switch {
		case s.reason(name) == "":
			return false
		case s.stalled(name) && setback != nil && setback.Count >= 3 && slices.Contains(s.job(name).excuses, setback.Reason) && s.flink.Now().Sub(setback.Time.Time) > 0:
			retries = true
		case s.stalled(name) && s.reason(name) == "SpecRefused" && s.keepsCrashing(name):
			retries = true
		case s.stalled(name) && strings.Contains(s.message(name), "exits with code") && slices.Contains(s.job(name).excuses, "PodCrashing"):
			retries = true
		case !s.stalled(name) && s.reason(name) != "ClusterReady" && s.reason(name) != "JobRunning":
			return false
		}
	}
	return retries && s.process != nil
}

func (s *sim) keepsCrashing(name string) bool {
	return slices.ContainsFunc(s.activeRuns(name), func(run flinktest.Run) bool { return slices.Contains(run.Request.Args, "--fail-after") })
}

// checkOutcome compares each status with the world, once nothing changes any more.
func (s *sim) checkOutcome() {
	runs := s.flink.Runs()
	for i, run := range runs {
		if run.Active() && s.jobs[run.Name] != nil && s.object(run.Name) == nil && !slices.Contains(s.job(run.Name).excuses, "Abandoned") {
			s.failf("%s outlives its resource", run.Name)
		}
		if run.Active() && s.runs[i].doomed && !s.job(run.Name).mayDrop {
			s.failf("%s was started again from its old state by Kubernetes, and is left running", run.Name)
		}
	}
	for _, object := range s.resources() {
		name, reason := object.GetName(), s.reason(object.GetName())
		switch {
		case reason == "" || meta.IsStatusConditionTrue(s.status(name).Conditions, v1beta1.ConditionReconciling):
			s.failf("%s stays in a passing state: %v", name, simSummary{s.status(name)})
		case s.stalled(name) && !slices.Contains(s.job(name).excuses, reason):
			s.failf("%s has stalled without cause: %v", name, simSummary{s.status(name)})
		case !s.stalled(name):
			s.checkReady(object, runs)
		}
	}
	if len(s.resources()) == 0 {
		for _, kind := range simKinds[3:] {
			for _, object := range s.api.simStore[kind] {
				if !isSimHA(object) {
					s.failf("the %s %s is left behind", kind, object.GetName())
				}
			}
		}
	}
}

func (s *sim) checkReady(object client.Object, runs []flinktest.Run) {
	name := object.GetName()
	spec, status := simParts(object)
	active, id := s.activeRuns(name), status.JobStatus.JobID
	var isTrue bool
	switch s.reason(name) {
	case "ClusterReady":
		isTrue = s.jobManager(name) != nil
	case "Suspended":
		isTrue = active == nil && s.api.get("Deployment", name) == nil
	case "JobRunning":
		isTrue = len(active) == 1 && string(active[0].Request.JobID) == id && slices.Equal(active[0].Request.Args, spec.Job.Args) &&
			cmp.Or(active[0].Request.EntryClass, spec.Job.EntryClass) == spec.Job.EntryClass
	case "JobFinished":
		// A job that was stopped is FINISHED too, with the savepoint as its last act.
		isTrue = active == nil && slices.ContainsFunc(runs, func(run flinktest.Run) bool {
			return string(run.Request.JobID) == id && run.State == v1beta1.StateFinished && (!run.Saved.Savepoint || s.job(name).exhausted)
		})
	}
	if !isTrue {
		s.failf("the status of %s is not true: %v", name, simSummary{status})
	}
}

// outcome names how a schedule ended for the job.
func (s *sim) outcome() string {
	if s.stalled(simOrders) {
		return "Stalled:" + s.reason(simOrders)
	}
	return cmp.Or(strings.TrimPrefix(s.reason(simOrders), "Job"), "Deleted")
}

package simulation

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/statustest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// jobRecord is what the checks know of a name. It comes from what the user asked and what Flink did, and outlives the
// resource. A job's state is a count, so a restore from a lower one has lost state.
type jobRecord struct {
	// newestWentBack means that a rerun from older state wrote the newest checkpoint, as that of a stateless job may.
	newestWentBack bool
	// minRestoreCount is the count of the newest point that the next start could restore.
	minRestoreCount int64
	// newest is that point, if the last run wrote it.
	newest flinktest.Snapshot
	// knownCheckpoint is the checkpoint that the status last showed the run to have completed, or 0.
	knownCheckpoint int64
	// mayDropState means that the user has asked to drop the state, and the controller may not have done so yet.
	mayDropState bool
	// finished means that the status has called the job finished, and nobody has edited it since.
	finished bool
	// reachedEnd means that a run has reached the end of its input.
	reachedEnd bool
	// endedJobID is the last job that did. Flink has deleted its newest state, so nothing could go on from that.
	endedJobID rest.JobID
	// seenEndedJobID is the last job whose end the status has recorded.
	seenEndedJobID rest.JobID
	// runningJobID is the ID of the job that the status last showed running.
	runningJobID string
	// allowedStalls are the reasons for which the schedule has given the resource cause to stall.
	allowedStalls []string
}

// runRecord is what the checks know of one run of a job in Flink.
type runRecord struct {
	// known means that the checks have seen the run, and started that they have seen it restore its state.
	known, started bool
	state          v1beta1.FlinkJobState
	// rerun means that the kubelet restarted the JobManager of an application, and that it ran main() again because no
	// high-availability data had the job.
	rerun bool
	// mayGoBack marks a rerun that nothing could start from the job's newest state: it has no toolbox, or Flink has
	// deleted that state.
	mayGoBack bool
	// mustBeRemoved marks a rerun of a job that the status had shown as finished, or that has gone back behind what the
	// status had shown. The controller must remove it, and never restore its state.
	mustBeRemoved bool
}

func (w *world) job(name string) *jobRecord {
	name = jobName(name)
	if w.jobs[name] == nil {
		w.jobs[name] = &jobRecord{}
	}
	return w.jobs[name]
}

// allowStall records that the schedule has given a resource cause to stall with those reasons.
func (w *world) allowStall(name string, reasons ...string) {
	w.job(name).allowedStalls = append(w.job(name).allowedStalls, reasons...)
}

func (w *world) mayStall(name, reason string) bool {
	return slices.Contains(w.job(name).allowedStalls, reason)
}

// allowStallForLostJobManager is called when a JobManager is about to end. It lets each job stall whose state is not
// in that cluster's high-availability data.
func (w *world) allowStallForLostJobManager(cluster string) {
	for _, object := range w.resources() {
		_, status := specAndStatus(object)
		run := reconcilerState(status).Run
		isRun := func(job flinktest.HAJob) bool { return string(job.ID) == run.JobID }
		ofOtherColour := w.parent() != nil && object.GetName() != cluster
		if w.deletesCheckpoints && (run == nil || run.MinCheckpoint == 0) {
			// The job may have ended just before, or may run again after its stop. Neither would leave a checkpoint.
			w.allowStall(object.GetName(), "RestorePointUnknown")
		}
		if run == nil || run.Held() || ofOtherColour || slices.ContainsFunc(w.flink.HAJobs(w.haName(cluster)), isRun) {
			continue
		}
		w.allowStall(object.GetName(), "RestorePointUnknown", "CannotKeepState")
		if !run.WasRunning && object.GetName() == cluster && w.parent() == nil {
			// The controller cannot tell an application that ran unseen from one that never ran, or from a slow main().
			w.job(cluster).mayDropState = true
			w.allowStall(cluster, "JobStarting")
		}
	}
}

// checkChange records what the user asks of a resource, and checks each status against the rules.
func (w *world) checkChange(change watchEvent) {
	w.checkDeletionDelay(change)
	object, ours := change.after.(v1beta1.Object)
	if !ours {
		return
	}
	oldSpec, oldStatus := specAndStatus(change.before)
	spec, status := specAndStatus(object)
	job := w.job(change.name)
	if err := statustest.Check(object); err != nil {
		w.failf("the status of %s breaks the rules: %v: %v", change.name, err, statusSummary{status})
	}
	if parent, isParent := object.(*v1beta1.FlinkBlueGreenDeployment); isParent {
		w.traceParent(parent)
	}
	newGeneration := change.before == nil || change.before.GetGeneration() != object.GetGeneration()
	if spec.Job != nil && newGeneration {
		redeploys := oldSpec.Job != nil &&
			v1beta1.NonceChanged(oldSpec.Job.SavepointRedeployNonce, spec.Job.SavepointRedeployNonce)
		job.mayDropState = job.mayDropState || !spec.Job.UpgradeMode.Stateful() || redeploys
		job.finished = false
	}
	recovery := object.GetAnnotations()[v1beta1.AnnotationRecover]
	if parent := w.parent(); parent != nil {
		recovery = parent.Annotations[v1beta1.AnnotationRecover] // That of a child comes from the controller.
	}
	recoveryDropsState := recovery == v1beta1.RecoverFresh || recovery == v1beta1.RecoverSnapshot
	if recoveryDropsState && reconcilerState(status).Runs == 0 {
		job.mayDropState = true
	}
	if status.Sluice == nil || newGeneration {
		return
	}
	if readyCondition(oldStatus).Reason != "" || readyCondition(status).Reason != "" {
		w.logf("    %s: %v", change.name, statusSummary{status})
	}
	if run := status.Sluice.Run; run != nil && run.WasRunning && spec.Job != nil && spec.Job.UpgradeMode.Stateful() {
		job.runningJobID = run.JobID
		job.knownCheckpoint = run.MinCheckpoint
	}
	if run := status.Sluice.Run; run != nil && run.End != nil {
		job.seenEndedJobID = rest.JobID(run.JobID)
	}
	switch w.reason(change.name) {
	case "JobRunning":
		job.runningJobID = status.JobStatus.JobID
		job.mayDropState = !spec.Job.UpgradeMode.Stateful()
	case "JobFinished":
		job.finished = true
	}
}

// checkDeletionDelay checks what admission relies on when it takes the owner of a new job from its cache.
func (w *world) checkDeletionDelay(change watchEvent) {
	cluster, isDeployment := change.before.(*v1beta1.FlinkDeployment)
	if !isDeployment || change.after != nil || cluster.Spec.Job != nil || cluster.Status.Sluice == nil {
		return
	}
	byController := w.process != nil && w.process.current != nil
	if byController && w.flink.Now().Sub(cluster.DeletionTimestamp.Time) <= workload.DeletionDelay {
		w.failf("the session cluster %s is gone too soon after its deletion", change.name)
	}
}

// checkRuns checks that no job runs twice or loses state, and that each restore point exists.
func (w *world) checkRuns() {
	runs := w.flink.Runs()
	active := map[string]bool{}
	w.runs = append(w.runs, make([]runRecord, len(runs)-len(w.runs))...)
	for i, run := range runs {
		name := jobName(run.Name)
		if w.jobs[name] == nil {
			continue // The fake lists a main() that threw as a job of another name.
		}
		if w.mayOverlap {
			name = run.Name
		}
		isCopy := run.Active() && !run.Held
		if isCopy && active[name] {
			w.failf("two copies of %s run", name)
		}
		active[name] = active[name] || isCopy
		if record := &w.runs[i]; !record.known || record.state != run.State || run.Active() {
			w.checkRun(run, record, runs[:i])
		}
	}
	for _, object := range w.resources() {
		_, status := specAndStatus(object)
		// A job that has ended is past the point that it started from, and one that is to start needs it.
		restore := reconcilerState(status).Restore
		if restore.Path == "" || restore.Source == v1beta1.RestoreInitial || w.checkpointsAreLost {
			continue
		}
		if !w.stored(addPassword(restore.Path)) && !w.overwrittenByRerun(restore.Path) {
			w.failf("the restore point of %s, %s, has been disposed of", object.GetName(), restore.Path)
		}
	}
}

// overwrittenByRerun reports whether Kubernetes ran the job that wrote a checkpoint again, under the same ID.
func (w *world) overwrittenByRerun(path string) bool {
	for i, run := range w.flink.Runs() {
		if w.runs[i].mayGoBack && strings.Contains(path, "/"+string(run.Request.JobID)+"/") {
			w.allowStall(run.Name, "JobFailed", "PodCrashing")
			return true
		}
	}
	return false
}

// checkNewRun checks a run that Flink shows for the first time.
func (w *world) checkNewRun(run flinktest.Run, record *runRecord, earlier []flinktest.Run) {
	job := w.job(run.Name)
	sameID := func(other flinktest.Run) bool { return other.Request.JobID == run.Request.JobID }
	endedWithSameID := func(other flinktest.Run) bool { return sameID(other) && other.State.Terminal() }
	isApplication := run.JarSHA256 == ""
	hadStateToKeep := job.runningJobID == string(run.Request.JobID) && !job.mayDropState

	record.known = true
	container := w.container(run.ClusterID)
	record.rerun = isApplication && !run.Recovered && !container.restoresHA() && slices.ContainsFunc(earlier, sameID)
	stateIsGone := job.newest.Path != "" && !w.stored(job.newest.Path)
	record.mayGoBack = record.rerun && (container.request == nil || stateIsGone)
	isNoticed := container.request == nil && !container.options.HA || job.knownCheckpoint > 0
	record.mustBeRemoved = record.rerun && job.finished || record.mayGoBack && hadStateToKeep && isNoticed
	if !isApplication && !run.Recovered && slices.ContainsFunc(earlier, endedWithSameID) {
		w.failf("%s is submitted under the ID of a job that has ended", run.Name)
	}
	if job.finished && !record.rerun {
		w.failf("%s runs again, although it was recorded as finished", run.Name)
	}
}

// checkRun checks what a run started from, and records what it has saved.
func (w *world) checkRun(run flinktest.Run, record *runRecord, earlier []flinktest.Run) {
	job := w.job(run.Name)
	if !record.known {
		w.checkNewRun(run, record, earlier)
	}
	if record.state != run.State {
		record.state = run.State
		w.logf("FLINK: job %s of %s is %s (from %d %q, saved %d, recovered %t, rerun %t)",
			run.Request.JobID[20:], run.Name, run.State,
			run.From.Count, run.From.Path, run.Saved.Count, run.Recovered, record.rerun)
	}
	if !run.Started {
		return
	}
	if run.RescalesWithoutCheckpoint > 0 && !job.mayDropState {
		w.failf("%s was rescaled in place with no checkpoint to go on from", run.Name)
	}
	if !record.started {
		record.started = true
		if w.container(run.ClusterID).request != nil && run.From.Count >= job.minRestoreCount && !job.finished {
			record.mustBeRemoved = false // The toolbox has found state that is as new as what is gone.
		}
		mayGoBack := job.mayDropState || record.mayGoBack || record.mustBeRemoved || w.endLeftNoTrace(job, run) ||
			w.mayStartBehind(run)
		if run.From.Count < job.minRestoreCount && !mayGoBack {
			w.failf("%s starts from count %d (%q), although it had saved %d",
				run.Name, run.From.Count, run.From.Path, job.minRestoreCount)
		}
		if !record.mustBeRemoved {
			job.minRestoreCount = run.From.Count
			job.newest = flinktest.Snapshot{}
			if run.From.JobID == run.Request.JobID && !run.From.Savepoint {
				job.newest = run.From
			}
		}
	}
	// Flink itself recovers from a checkpoint, and ignores a savepoint after which the job ran on.
	if !record.mustBeRemoved && (!run.Saved.Savepoint || run.State == v1beta1.StateFinished) {
		job.minRestoreCount = max(job.minRestoreCount, run.Saved.Count)
		if run.Saved.Path != "" {
			job.newest = run.Saved
			job.newestWentBack = record.mayGoBack
		}
	}
}

// endLeftNoTrace reports whether a run follows one that reached its end, and whose newest state nothing could tell of.
func (w *world) endLeftNoTrace(job *jobRecord, run flinktest.Run) bool {
	ended := job.endedJobID
	wasUnseen := job.newest.JobID == ended && job.seenEndedJobID != ended && job.knownCheckpoint == 0
	return ended != "" && (wasUnseen || run.From.JobID == ended && w.ranAgain(ended))
}

// ranAgain reports whether Kubernetes has run a job again. Flink never deletes the point that such a rerun restored.
func (w *world) ranAgain(id rest.JobID) bool {
	for i, run := range w.flink.Runs() {
		if run.Request.JobID == id && w.runs[i].rerun {
			return true
		}
	}
	return false
}

// container returns the newest container of a cluster's JobManager, or an empty one.
func (w *world) container(cluster string) *flinkContainer {
	for _, container := range slices.Backward(w.containers) {
		if container.cluster == cluster {
			return container
		}
	}
	return &flinkContainer{}
}

// checkNoStateIsIgnored holds a stalled job to the promise that it comes back from what its last run left in storage.
func (w *world) checkNoStateIsIgnored(name string) {
	newest := w.job(name).newest
	isOfLastRun := string(newest.JobID) == w.status(name).JobStatus.JobID
	isPassed := newest.JobID == w.job(name).endedJobID || w.job(name).newestWentBack
	// A rerun from a savepoint leaves no trace if it deletes its checkpoints.
	mayBePassed := newest.Savepoint && w.deletesCheckpoints
	if w.reason(name) == "RestorePointUnknown" && isOfLastRun && !isPassed && !mayBePassed && w.stored(newest.Path) {
		w.failf("%s has stalled, although %s exists: %v", name, newest.Path, statusSummary{w.status(name)})
	}
}

// checkOutcome compares each status with the world, once nothing changes any more.
func (w *world) checkOutcome() {
	runs := w.flink.Runs()
	for i, run := range runs {
		lostItsResource := w.jobs[jobName(run.Name)] != nil && w.object(run.Name) == nil
		if run.Active() && lostItsResource {
			w.failf("%s outlives its resource", run.Name)
		}
		if run.Active() && w.runs[i].mustBeRemoved && !w.job(run.Name).mayDropState {
			w.failf("%s was started again from its old state by Kubernetes, and is left running", run.Name)
		}
	}
	for _, object := range w.resources() {
		name := object.GetName()
		reason := w.reason(object.GetName())
		switch {
		case reason == "" || meta.IsStatusConditionTrue(w.status(name).Conditions, v1beta1.ConditionReconciling):
			w.failf("%s never stops reconciling: %v", name, statusSummary{w.status(name)})
		case w.stalled(name) && !w.mayStall(name, reason):
			w.failf("%s has stalled without cause: %v", name, statusSummary{w.status(name)})
		case reason == "PreflightFailed" && (!w.editCannotRun(name) || w.activeRuns(orders) == nil && name == orders):
			w.failf("the status of %s is not true: %v", name, statusSummary{w.status(name)})
		case w.stalled(name):
			w.checkNoStateIsIgnored(name)
		default:
			w.checkReady(object, runs)
		}
	}
	if len(w.resources()) == 0 {
		for _, kind := range builtInKinds {
			for _, object := range w.api.objectStore[kind] {
				if !isHAConfigMap(object) {
					w.failf("the %s %s is left behind", kind, object.GetName())
				}
			}
		}
	}
}

// checkReady checks that what the reason of a resource that has not stalled claims is true.
func (w *world) checkReady(object client.Object, runs []flinktest.Run) {
	name := object.GetName()
	spec, status := specAndStatus(object)
	active := w.activeRuns(name)
	id := status.JobStatus.JobID
	var isTrue bool
	switch w.reason(name) {
	case "ClusterReady":
		isTrue = w.jobManager(name) != nil
	case "Suspended":
		isTrue = active == nil && w.api.get("Deployment", name) == nil
	case "JobRunning":
		entryClass := spec.Job.EntryClass
		if spec.Job.SQL != nil {
			entryClass = toolbox.SQLClass
		}
		isTrue = len(active) == 1 &&
			string(active[0].Request.JobID) == id &&
			slices.Equal(active[0].Request.Args, spec.Job.Args) &&
			cmp.Or(active[0].Request.EntryClass, entryClass) == entryClass
	case "JobFinished":
		// A job that was stopped is FINISHED too, and the last thing that it saved is a savepoint.
		isTrue = active == nil && slices.ContainsFunc(runs, func(run flinktest.Run) bool {
			wasStopped := run.Saved.Savepoint && !w.job(name).reachedEnd
			return string(run.Request.JobID) == id && run.State == v1beta1.StateFinished && !wasStopped
		})
	}
	if !isTrue {
		w.failf("the status of %s is not true: %v", name, statusSummary{status})
	}
}

// checkLastSnapshot checks that a snapshot holds the newest state of the deleted job.
func (w *world) checkLastSnapshot() {
	for _, object := range w.api.objectStore[v1beta1.KindSnapshot] {
		if savepoint := object.(*v1beta1.FlinkStateSnapshot).Spec.Savepoint; savepoint != nil {
			if point, stored := w.flink.Stored(savepoint.Path); stored && point.Count >= w.job(orders).minRestoreCount {
				return
			}
		}
	}
	w.failf("no snapshot holds the last state of the deleted job")
}

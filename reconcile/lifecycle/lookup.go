package lifecycle

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file has the decisions that depend on what lies in the job's storage. Each records a question in
// status.sluice.lookup, and waits until the storage controller has added the result.

// lookUp returns the answer to a question. While there is none, it returns the step that says why.
func (p *planner) lookUp(question v1beta1.Question, doing string) (*v1beta1.LookupResult, *step) {
	question.Spec = p.targetName()
	question.Generation = p.Meta.Generation
	question.Recover = p.Meta.Annotations[v1beta1.AnnotationRecover]
	waiting := progressing(v1beta1.ReasonReadingStorage, "%s", doing)
	lookup := p.state.Lookup
	asked := lookup != nil && lookup.Question == question
	switch {
	case asked && lookup.Result != nil && lookup.Result.Failure == nil:
		return lookup.Result, nil

	// The pod runs with the spec's image and service account, so the spec must have been checked.
	case p.Kind == workload.SessionJob && !(sessionJob{p}).clusterTakesJobs():
		return nil, sessionJob{p}.waitForCluster()
	case p.cached() && asked && lookup.Result == nil && p.lastSummary().Reason == waiting.Reason:
		waiting.awaitsEvent = true
		return nil, waiting
	case p.cached():
		return nil, readLive()
	case p.refusedAtRest():
		return nil, p.specRefused()

	case !asked:
		p.state.Lookup = &v1beta1.Lookup{ID: p.randomID, Question: question}
	case lookup.Result != nil:
		return lookup.Result, progressing(lookup.Result.Failure.Reason, "%s %s", doing, lookup.Result.Failure.Message)
	}
	return nil, waiting
}

// targetName names the spec that target returns.
func (p *planner) targetName() v1beta1.SpecName {
	switch {
	case p.rollingBack():
		return v1beta1.SpecLastStable
	case p.editWithheld():
		return v1beta1.SpecLastReconciled
	default:
		return v1beta1.SpecDesired
	}
}

// findLastRun replaces a restore point that cannot be used with the last run's newest state in storage. It returns
// ifNothing if there is none.
func (p *planner) findLastRun(ifNothing *step) *step {
	last := p.state.Restore
	storage := p.StorageOfLastRun(last)
	if storage == nil {
		return ifNothing
	}
	result, wait := p.lookUp(v1beta1.Question{Find: v1beta1.FindLastRun}, "Looking for the job's newest checkpoint.")
	found := wait == nil && result.Found != nil
	// The edit that moves a job away from a directory that it could not use must not wait for that directory.
	movesAway := wait != nil && wait.Reason == v1beta1.ReasonStorageUnreadable && !p.targetUses(storage)
	switch {
	case found && !storage.RerunSince.IsZero() && storage.RerunSince.Before(&result.Found.Written):
		return stalled(v1beta1.ReasonRestorePointUnknown, "A JobManager ran the job again from older state, and the newest "+
			"checkpoint in storage is of that rerun: %s. %s", describeFound(result.Found), workload.HowToGoOn)
	case found && result.Found.MayBePassed && last.Fallback == nil && !storage.NoCheckpoints:
		return stalled(v1beta1.ReasonRestorePointUnknown, "The job is gone, and has left no checkpoint. It may have "+
			"taken some after its newest savepoint, %s. %s", describeFound(result.Found), workload.HowToGoOn)
	case found && result.Found.Source == v1beta1.RestoreSavepoint && storage.MayHideRerun:
		return stalled(v1beta1.ReasonRestorePointUnknown, "The job's newest savepoint is %s. A JobManager may have run the job "+
			"on from there, and deleted the checkpoints that it does not retain. %s", describeFound(result.Found), workload.HowToGoOn)
	case found:
		p.state.Restore = restoreOf(result.Found)
		p.event = conditions.Explain(v1beta1.ReasonStateFound,
			"Found the job's newest state in storage: %s.", describeFound(result.Found))
	case last.Fallback != nil && (wait == nil || movesAway):
		p.state.Restore = fallbackOf(last)
	case wait != nil:
		return wait
	default:
		return ifNothing
	}
	p.state.Lookup = nil
	return progressing(v1beta1.ReasonReadingStorage, "The job goes on from %s.", describe(p.state.Restore))
}

// targetUses reports whether the target has the same state directories as an earlier run.
func (p *planner) targetUses(storage *v1beta1.JobStorage) bool {
	root := strings.TrimSuffix(p.PathForStatus(p.target().StorageRoot()), "/")
	sameCheckpointDir := storage.CheckpointDir == "" || strings.HasPrefix(storage.CheckpointDir+"/", root+"/")
	return sameCheckpointDir && storage.SavepointDir == p.PathForStatus(p.target().SavepointDir())
}

// looksForEarlierResource reports whether the next start is the first of a stateful job, and nothing has yet decided
// where its state comes from.
func (p *planner) looksForEarlierResource() bool {
	isFirst := p.state.Runs == 0 && p.state.Restore.Source == v1beta1.RestoreInitial && !p.redeploys()
	decided := p.Meta.Annotations[v1beta1.AnnotationRecover] == v1beta1.RecoverFresh || p.jobsWithCheckpointInHA() != nil
	return isFirst && !decided && p.keepsState() && p.target().StorageRoot() != ""
}

// earlierResourceQuestion checks initialSavepointPath too, so that a first start needs only one pod.
func (p *planner) earlierResourceQuestion() v1beta1.Question {
	question := v1beta1.Question{
		Find:  v1beta1.FindEarlierResource,
		Check: p.PathForStatus(p.target().Job.Spec.InitialSavepointPath),
	}
	if snapshot := p.live.PreviousSnapshot; snapshot != nil && snapshot.Kind != UnknownPoint {
		question.NewerThan = snapshot.Path
	}
	return question
}

// findEarlierResource returns the state that an earlier resource of this name has left in storage. It returns nil if
// there is none, or if that resource's newest snapshot tells more.
func (p *planner) findEarlierResource() (*v1beta1.FoundState, *step) {
	if !p.looksForEarlierResource() {
		return nil, nil
	}
	question, doing := p.earlierResourceQuestion(), "Looking for the state of an earlier job of this name."
	if question.Check != "" {
		doing = "Checking initialSavepointPath, and looking for the state of an earlier job of this name."
	}
	result, wait := p.lookUp(question, doing)
	if wait != nil {
		return nil, wait
	}
	switch found, snapshot := result.Found, p.live.PreviousSnapshot; {
	case found == nil, snapshot == nil, snapshot.Kind == LastPoint:
		return found, nil
	case found.MayBePassed:
		return nil, nil // The snapshot shows that the job did take checkpoints.
	case snapshot.Kind == UnknownPoint && !strings.HasSuffix(snapshot.Path, "/"+found.JobID):
		return nil, nil
	default:
		return found, nil
	}
}

// checkPath returns nil once the job may start from a path. If the path cannot be checked, the job starts all the
// same: nothing runs that could be harmed, and naming a path must stay a way out when no toolbox can run.
func (p *planner) checkPath(path string) *step {
	result, obstacle := p.lookUpPath(path)
	if result != nil && result.Failure != nil {
		return nil
	}
	return obstacle
}

// checkRedeployPath returns nil once the job may be stopped for the path of a redeploy, or if it stops for another reason.
func (p *planner) checkRedeployPath() *step {
	if !p.redeploys() || p.nothingShouldRun() || p.clusterForgetsJob() {
		return nil
	}
	switch path, job := p.Desired.Job.Spec.InitialSavepointPath, p.job(); {
	case path == "":
		return nil
	case job == nil || !p.tasksRun(job):
		return p.checkPath(path)
	default:
		_, obstacle := p.lookUpPath(path)
		return obstacle
	}
}

func (p *planner) lookUpPath(path string) (*v1beta1.LookupResult, *step) {
	question := v1beta1.Question{Check: p.PathForStatus(path)}
	if p.looksForEarlierResource() {
		question = p.earlierResourceQuestion()
	}
	result, wait := p.lookUp(question, "Checking the path that the job is to start from.")
	if wait != nil || result.Unusable == "" {
		return result, wait
	}
	fix := "Put the files there, or correct initialSavepointPath."
	if p.state.Restore.Source != v1beta1.RestoreInitial && !p.redeploys() {
		fix = "Put the files back, or set initialSavepointPath and change savepointRedeployNonce."
	}
	return result, stalled(v1beta1.ReasonRestorePathUnusable,
		"The job is to start from %s, which %s. %s %s",
		path, strings.TrimSuffix(result.Unusable, "."), p.describeNearest(result.Nearest), fix)
}

// describeNearest offers a good path in place of an unusable one, unless that path is about to be gone too.
func (p *planner) describeNearest(nearest string) string {
	switch job := p.job(); {
	case nearest == "":
		return "Sluice sees no complete checkpoint near it, and no savepoint of this job."
	case job != nil && job.AllTasksRun() && flink.IsCheckpointOf(nearest, string(job.ID)):
		return "The job keeps replacing its own checkpoints. To name its present state, take a savepoint."
	default:
		return fmt.Sprintf("The nearest good one is %s.", nearest)
	}
}

func restoreOf(found *v1beta1.FoundState) v1beta1.Restore {
	return v1beta1.Restore{Source: found.Source, Path: found.Path, JobID: found.JobID}
}

func fallbackOf(restore v1beta1.Restore) v1beta1.Restore {
	return v1beta1.Restore{Source: restore.Fallback.Source, Path: restore.Fallback.Path}
}

// describeFound gives the age at the time of the lookup, so that the message does not change while the job is stalled.
func describeFound(found *v1beta1.FoundState) string {
	return fmt.Sprintf("%s, written at %s and %s old when Sluice looked", found.Path,
		found.Written.UTC().Format(time.RFC3339), duration.HumanDuration(max(found.Seen.Sub(found.Written.Time), 0)))
}

// describeSearch says where the toolbox looks for a run's state.
func describeSearch(storage *v1beta1.JobStorage) string {
	var places []string
	if storage.CheckpointDir != "" {
		number := ""
		if storage.MinCheckpoint > 0 {
			number = fmt.Sprintf(" from chk-%d on", storage.MinCheckpoint)
		}
		places = append(places, fmt.Sprintf("no complete checkpoint%s under %s", number, storage.CheckpointDir))
	}
	if storage.SavepointDir != "" && !storage.Since.IsZero() {
		places = append(places, "no savepoint that ended this run under "+storage.SavepointDir)
	}
	if places == nil {
		return "no checkpoint of it"
	}
	search := strings.Join(places, ", and ")
	if storage.DeletesCheckpoints {
		search += ". The job does not retain its checkpoints, so Flink may have deleted one"
	}
	if storage.From != "" {
		search += ". The run had started from " + storage.From
	}
	return search
}

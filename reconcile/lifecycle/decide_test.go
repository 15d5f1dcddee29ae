package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// want is what a row expects of a decision.
type want struct {
	// box is where the decision's status is in the diagram of a job's states. It is empty if there is no status.
	box    string
	action Action
	// The fields below are checked only if they are set.
	reason v1beta1.Reason
	stop   v1beta1.StopMethod
	event  v1beta1.Reason
	// restore is the source of the recorded restore point, followed by its path if it has one.
	restore string
}

type row struct {
	name  string
	given *given
	want  want
}

func boxOf(status *v1beta1.FlinkDeploymentStatus) string {
	switch {
	case status == nil:
		return ""
	case status.Sluice.Run == nil:
		return "Idle"
	case status.Sluice.Run.Step == v1beta1.RunStarted && status.Sluice.Stop != nil:
		return "Stopping"
	default:
		return string(status.Sluice.Run.Step)
	}
}

func (r row) check(t *testing.T) {
	decision := r.given.decide(t)
	got := want{box: boxOf(decision.Status), action: decision.Action}
	if r.want.event != "" && decision.Event != nil {
		got.event = decision.Event.Reason
	}
	if status := decision.Status; status != nil {
		if r.want.reason != "" {
			got.reason = conditions.Get(&status.ConditionedStatus).Reason
		}
		if r.want.stop != "" && status.Sluice.Stop != nil {
			got.stop = status.Sluice.Stop.Method
		}
		if r.want.restore != "" {
			got.restore = from(status.Sluice.Restore.Source, status.Sluice.Restore.Path)
		}
	}
	assert.Equal(t, r.want, got)
}

func checkRows(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.name, r.check)
	}
}

func from(source v1beta1.RestoreSource, path string) string {
	if path == "" {
		return string(source)
	}
	return string(source) + " " + path
}

var (
	fromInitial      = from(v1beta1.RestoreInitial, "")
	fromEmpty        = from(v1beta1.RestoreEmpty, "")
	fromUnknown      = from(v1beta1.RestoreUnknown, "")
	fromHA           = from(v1beta1.RestoreHA, "")
	fromStart        = from(v1beta1.RestoreSavepoint, startPath)
	fromNewSavepoint = from(v1beta1.RestoreSavepoint, savepointPath)
	fromCheckpoint   = from(v1beta1.RestoreCheckpoint, checkpointPath)

	savepointWritten = rest.OperationResult{Done: true, Location: savepointPath}
	rollbackOn       = setting(flink.KeyRollback, "true")
)

// The rows are grouped by the box that they start in, in the diagram of docs/design/job-states.md. A group has a row
// for each edge that leaves the box, and rows for what the workload does while it stays there.
func TestTheLifeOfARun(t *testing.T) {
	for box, rows := range map[string][]row{
		"Idle":       idleRows(),
		"Preparing":  preparingRows(),
		"Submitting": submittingRows(),
		"Started":    startedRows(),
		"Stopping":   stoppingRows(),
		"Ended":      endedRows(),
	} {
		t.Run(box, func(t *testing.T) {
			for _, r := range rows {
				if r.given.state != nil {
					status := v1beta1.FlinkDeploymentStatus{CommonStatus: r.given.status(t)}
					require.Equal(t, box, boxOf(&status), "the row %q is in the wrong group", r.name)
				}
			}
			checkRows(t, rows)
		})
	}
}

func idleRows() []row {
	return []row{
		{"a new resource that is suspended begins here",
			anApplication(suspend),
			want{box: "Idle", reason: v1beta1.ReasonSuspended}},
		{"a new application should run",
			anApplication(),
			want{box: "Preparing", restore: fromInitial}},
		{"a new session job should run",
			aSessionJob(),
			want{box: "Preparing", action: ActionUploadJar, restore: fromInitial}},
		{"a new session job should run, and its JobManager is busy",
			aSessionJob().with(func(g *given) { g.actions.JobManagerBusy = true }),
			want{box: "Preparing", action: ActionQueue, reason: v1beta1.ReasonSubmitting}},
		{"a session job's jar was uploaded before its stop",
			aSessionJob().idle(v1beta1.RestoreSavepoint, startPath).jarUploaded(),
			want{box: "Submitting"}},
		{"a new session cluster should run",
			aSessionCluster(),
			want{box: "Preparing", restore: fromEmpty}},
		{"the restore point is known",
			anApplication().idle(v1beta1.RestoreCheckpoint, checkpointPath),
			want{box: "Preparing", restore: fromCheckpoint}},
		{"the restore point is not known",
			anApplication().idle(v1beta1.RestoreUnknown, ""),
			want{box: "Idle", reason: v1beta1.ReasonRestorePointUnknown}},
		{"a redeploy names the restore point",
			anApplication().idle(v1beta1.RestoreUnknown, "").edited(redeployFrom(startPath)),
			want{box: "Preparing", restore: from(v1beta1.RestoreInitial, startPath)}},
		{"a stateless job needs no restore point",
			anApplication(stateless).idle(v1beta1.RestoreUnknown, ""),
			want{box: "Preparing", restore: fromEmpty}},
		{"the state is in HA data",
			anApplication(withHA).idle(v1beta1.RestoreHA, "").checkpointInHA(),
			want{box: "Preparing", restore: fromHA}},
		{"that HA data is gone",
			anApplication(withHA).idle(v1beta1.RestoreHA, ""),
			want{box: "Idle", reason: v1beta1.ReasonRestorePointUnknown}},
		{"the spec cannot read that HA data",
			anApplication().idle(v1beta1.RestoreHA, "").checkpointInHA(),
			want{box: "Idle", reason: v1beta1.ReasonCannotKeepState}},
		{"HA data that the next run does not need",
			anApplication(withHA).idle(v1beta1.RestoreSavepoint, startPath).checkpointInHA(),
			want{box: "Idle", action: ActionDeleteHA}},
		{"pods of the last run are left",
			anApplication().idle(v1beta1.RestoreSavepoint, startPath).clusterUp(),
			want{box: "Idle", action: ActionRemoveCluster}},
		{"the name is taken",
			anApplication().with(func(g *given) { g.observed.Cluster.Deployment = DeploymentNameConflict }),
			want{box: "Idle", reason: v1beta1.ReasonNameTaken}},
		{"the spec is refused",
			anApplication().specRefused(),
			want{box: "Idle", reason: v1beta1.ReasonSpecRefused}},
		{"a session job has no cluster",
			aSessionJob().clusterGone().clusterPhase(SessionClusterMissing),
			want{box: "Idle", reason: v1beta1.ReasonClusterMissing}},
		{"deleted",
			anApplication().idle(v1beta1.RestoreSavepoint, startPath).deleted(),
			want{box: "Idle", action: ActionFinalize}},
		{"deleted, with HA data that is not needed",
			anApplication(withHA).idle(v1beta1.RestoreSavepoint, startPath).checkpointInHA().deleted(),
			want{box: "Idle", action: ActionDeleteHA}},
		{"deleted, with the state only in HA data",
			anApplication(withHA).idle(v1beta1.RestoreHA, "").checkpointInHA().deleted(),
			want{box: "Idle", action: ActionFinalize}},
	}
}

func preparingRows() []row {
	return []row{
		{"the cluster is created",
			anApplication().preparing(),
			want{box: "Preparing", action: ActionDeploy}},
		{"the JobManager Deployment exists",
			anApplication().preparing().clusterUp(),
			want{box: "Started"}},
		{"the Deployment is gone, but its job has checkpointed",
			anApplication(withHA).preparing().checkpointInHA(),
			want{box: "Started"}},
		{"a session job's jar is to be uploaded",
			aSessionJob().preparing(),
			want{box: "Preparing", action: ActionUploadJar}},
		{"a session job's jar is uploaded",
			aSessionJob().preparing().jarUploaded(),
			want{box: "Submitting"}},
		{"a jar that another process uploaded is not used",
			aSessionJob().preparing().with(func(g *given) { g.observed.Live.Jars = []rest.JarID{jarID} }),
			want{box: "Preparing", action: ActionDeleteJars}},
		{"the spec changed",
			anApplication().preparing().edited(newArguments),
			want{box: "Idle", restore: fromStart}},
	}
}

func submittingRows() []row {
	return []row{
		{"the request is sent",
			aSessionJob().submitting().jarUploaded(),
			want{box: "Submitting", action: ActionSubmit}},
		{"Flink lists the job",
			aSessionJob().submitting().jobIs(v1beta1.StateInitializing),
			want{box: "Started"}},
		{"Flink turned the request down",
			aSessionJob().submitting().with(func(g *given) { g.state.Run.Request.Rejected = true }),
			want{box: "Preparing"}},
		{"a request without an answer may still start the job",
			aSessionJob().submitting().jarDeleted(10 * time.Second),
			want{box: "Submitting"}},
		{"the request started nothing",
			aSessionJob().submitting().jarDeleted(30 * time.Second),
			want{box: "Preparing"}},
		{"the JobManager changed",
			aSessionJob().submitting().jobManagerRestarted(),
			want{box: "Idle", restore: fromUnknown, event: v1beta1.ReasonJobLost}},
	}
}

func startedRows() []row {
	const adaptive = `flinkConfiguration: {jobmanager.scheduler: adaptive}`
	return []row{
		{"all tasks run",
			anApplication().running(),
			want{box: "Started", reason: v1beta1.ReasonJobRunning}},
		{"a session cluster answers",
			aSessionCluster().started(),
			want{box: "Started", reason: v1beta1.ReasonClusterReady}},
		{"an object has drifted",
			anApplication().running().with(func(g *given) { g.observed.Cluster.Drifted = true }),
			want{box: "Started", action: ActionDeploy}},
		{"an edit that needs no restart",
			anApplication(adaptive).running().edited(setting(flink.KeyVertexParallelism, "a:2")),
			want{box: "Started", reason: v1beta1.ReasonScaling}},
		{"a rescale is pending",
			anApplication(adaptive).running().with(func(g *given) { g.state.Run.RescalePending = true }),
			want{box: "Started", action: ActionRescale}},
		{"a refused edit stops nothing",
			anApplication().running().edited(newArguments).specRefused(),
			want{box: "Started", reason: v1beta1.ReasonSpecRefused}},
		{"nor does one that drops state without confirmation",
			anApplication().running().edited(newArguments, stateless),
			want{box: "Started", reason: v1beta1.ReasonSpecRefused}},

		{"edit",
			anApplication().running().edited(newArguments),
			want{box: "Stopping"}},
		{"edit of a session job, whose new jar comes first",
			aSessionJob().running().edited(newArguments),
			want{box: "Started", action: ActionUploadJar}},
		{"edit of a session job, with the new jar in hand",
			aSessionJob().running().edited(newArguments).jarUploaded(),
			want{box: "Stopping"}},
		{"edit of a session cluster",
			aSessionCluster().running().edited(newVersion),
			want{box: "Stopping", stop: v1beta1.StopRemove}},
		{"suspend",
			anApplication().running().edited(suspend),
			want{box: "Stopping"}},
		{"delete",
			anApplication().running().deleted(),
			want{box: "Stopping"}},
		{"delete of a session cluster that has jobs",
			aSessionCluster().running().withSessionJob(SessionJobState{}).deleted(),
			want{box: "Started", reason: v1beta1.ReasonWaitingForJobs}},
		{"a rollback is due",
			anApplication(rollbackOn).started().afterBadEdit(),
			want{box: "Started", event: v1beta1.ReasonRolledBack}},
		{"rollback",
			anApplication(rollbackOn).running().rollingBack(),
			want{box: "Stopping"}},

		{"finished",
			anApplication().running().jobIs(v1beta1.StateFinished),
			want{box: "Ended", reason: v1beta1.ReasonJobFinished, restore: fromUnknown}},
		{"failed, and Flink does not say why yet",
			anApplication().running().jobIs(v1beta1.StateFailed),
			want{box: "Ended", reason: v1beta1.ReasonStopping, restore: fromUnknown}},
		{"failed",
			anApplication().running().jobIs(v1beta1.StateFailed).with(func(g *given) {
				g.observed.Live.Exceptions = []rest.Exception{{Cause: "java.io.IOException"}}
			}),
			want{box: "Ended", reason: v1beta1.ReasonJobFailed, restore: fromCheckpoint}},
		{"cancelled, and its statistics may still change",
			anApplication().running().jobIs(v1beta1.StateCanceled).with(statisticsNotFinal),
			want{box: "Ended", restore: fromUnknown}},

		{"the job vanished",
			aSessionJob().running().jobNotListed(),
			want{box: "Idle", restore: fromUnknown, event: v1beta1.ReasonJobLost}},
		{"the cluster vanished",
			anApplication().running().clusterGone(),
			want{box: "Idle", restore: fromUnknown, event: v1beta1.ReasonJobLost}},
		{"a new JobManager does not list a job that has left the HA data",
			anApplication(withHA).running().jobManagerRestarted().jobNotListed().waitingFor(61 * time.Second),
			want{box: "Idle", restore: fromUnknown, event: v1beta1.ReasonJobLost}},
		{"Flink 2.3 does not list a recovered job while main() runs",
			anApplication(withHA).running().noCheckpointYet().jobManagerRestarted().jobNotListed().waitingFor(61 * time.Second).
				with(func(g *given) { g.observed.Live.HA = HAData{Exists: true, HasJobGraphs: true} }),
			want{box: "Started", reason: v1beta1.ReasonJobStarting}},
		{"a long lease has held up the failover",
			anApplication(withHA, "flinkConfiguration: {high-availability.kubernetes.leader-election.lease-duration: 1m}").
				running().jobManagerRestarted().jobNotListed().waitingFor(61 * time.Second),
			want{box: "Started", reason: v1beta1.ReasonJobStarting}},
		{"the cluster vanished, and left HA data",
			anApplication(withHA).running().checkpointInHA().clusterGone(),
			want{box: "Idle", restore: fromHA}},
		{"the JobManager restarted without HA",
			anApplication().running().jobManagerRestarted(),
			want{box: "Idle", restore: fromUnknown}},
		{"the JobManager restarted with HA",
			anApplication(withHA).running().checkpointInHA().jobManagerRestarted().jobNotListed().waitingFor(time.Hour),
			want{box: "Started", reason: v1beta1.ReasonJobStarting}},
	}
}

func statisticsNotFinal(g *given) { g.observed.Live.CheckpointsFinal = false }

func stoppingRows() []row {
	stopping := func(method v1beta1.StopMethod, spec ...string) *given {
		return anApplication(spec...).running().edited(newArguments).stopping(method)
	}
	clusterStopping := func() *given {
		g := aSessionCluster().running().edited(newVersion).stopping(v1beta1.StopRemove)
		g.state.Stop.StopJobsFirst = true
		return g
	}
	return []row{
		{"the savepoint is asked for",
			stopping(v1beta1.StopSavepoint),
			want{box: "Stopping", action: ActionStopWithSavepoint}},
		{"the savepoint is being written",
			stopping(v1beta1.StopSavepoint).savepointResult(rest.OperationResult{}),
			want{box: "Stopping"}},
		{"the job is cancelled",
			stopping(v1beta1.StopCancel),
			want{box: "Stopping", action: ActionCancel}},
		{"the job is cancelled although the edit was taken back",
			anApplication().running().stopping(v1beta1.StopCancel),
			want{box: "Stopping", action: ActionCancel}},
		{"the cluster is removed",
			stopping(v1beta1.StopRemove, withHA).checkpointInHA(),
			want{box: "Stopping", action: ActionRemoveCluster}},
		{"a session cluster waits for a stateful job",
			clusterStopping().withSessionJob(SessionJobState{HoldsState: true}),
			want{box: "Stopping", reason: v1beta1.ReasonWaitingForJobs}},
		{"a session cluster does not wait for a stateless job",
			clusterStopping().withSessionJob(SessionJobState{}),
			want{box: "Stopping", action: ActionRemoveCluster}},

		{"the savepoint failed",
			stopping(v1beta1.StopSavepoint).savepointResult(rest.OperationResult{Done: true, Failure: "denied"}),
			want{box: "Started", reason: v1beta1.ReasonSavepointFailed}},
		{"the cancel would now lose state",
			stopping(v1beta1.StopCancel).withoutTasks(),
			want{box: "Started"}},
		{"the removal would now lose state",
			stopping(v1beta1.StopRemove, withHA),
			want{box: "Started"}},
		{"the job ended",
			stopping(v1beta1.StopCancel).jobIs(v1beta1.StateCanceled).with(statisticsNotFinal),
			want{box: "Ended"}},
		{"the cluster was removed",
			stopping(v1beta1.StopRemove, withHA).checkpointInHA().clusterGone(),
			want{box: "Idle", restore: fromHA}},
		{"the cluster was removed before the job was submitted",
			anApplication().started().edited(newArguments).stopping(v1beta1.StopRemove).clusterGone(),
			want{box: "Idle", restore: fromStart}},
	}
}

func endedRows() []row {
	cancelled := func(spec ...string) *given {
		return anApplication(spec...).running().edited(newArguments).stopping(v1beta1.StopCancel).ended(v1beta1.StateCanceled)
	}
	failed := func(spec ...string) *given {
		return anApplication(append(spec, withHA)...).running().ended(v1beta1.StateFailed).resolved()
	}
	return []row{
		{"it stopped with a savepoint",
			anApplication().running().stopping(v1beta1.StopSavepoint).ended(v1beta1.StateFinished).
				savepointResult(savepointWritten),
			want{box: "Idle", restore: fromNewSavepoint}},
		{"it was cancelled, and its checkpoint is retained",
			cancelled(),
			want{box: "Idle", restore: fromCheckpoint}},
		{"it was cancelled, and Flink deleted its checkpoint",
			cancelled().checkpointsNotRetained(),
			want{box: "Idle", restore: fromUnknown}},
		{"it was cancelled before its first checkpoint",
			cancelled().noCheckpointYet(),
			want{box: "Idle", restore: fromStart}},
		{"it was cancelled, and its state is not needed",
			cancelled(stateless).with(func(g *given) { g.state.Stop.DiscardState = true }),
			want{box: "Idle", restore: fromEmpty}},
		{"it was cancelled from outside",
			anApplication().running().ended(v1beta1.StateCanceled),
			want{box: "Idle", restore: fromCheckpoint, event: v1beta1.ReasonJobLost}},
		{"it failed, and is edited",
			failed().edited(newArguments),
			want{box: "Idle", restore: fromCheckpoint}},
		{"it failed, and the spec asks for a retry",
			failed(setting(flink.KeyRestartFailed, "true")),
			want{box: "Idle", restore: fromCheckpoint}},

		{"it failed, and stays so",
			failed(),
			want{box: "Ended", reason: v1beta1.ReasonJobFailed}},
		{"it finished just as it was being stopped",
			anApplication().running().stopping(v1beta1.StopSavepoint).ended(v1beta1.StateFinished),
			want{box: "Ended", reason: v1beta1.ReasonJobFinished}},
		{"it finished, and a restart of its JobManager would run it again",
			anApplication().running().ended(v1beta1.StateFinished).resolved(),
			want{box: "Ended", action: ActionRemoveCluster}},
		{"a session job came back",
			aSessionJob().running().ended(v1beta1.StateFinished).resolved().jobIs(v1beta1.StateRunning),
			want{box: "Ended", action: ActionCancel}},
		{"a stateless application that had failed came back",
			failed(stateless).jobIs(v1beta1.StateRunning),
			want{box: "Started"}},
	}
}

func TestWhenNothingIsDone(t *testing.T) {
	checkRows(t, []row{
		{"a cache causes no action",
			anApplication().preparing().fromCache(),
			want{action: ActionReadLive}},
		{"a cache causes no record",
			anApplication().preparing().clusterUp().fromCache(),
			want{action: ActionReadLive}},
		{"a job that Flink restarts for lack of slots waits for them",
			aSessionJob().started().restarting().with(func(g *given) {
				g.observed.Live.Exceptions = []rest.Exception{{Cause: "NoResourceAvailableException: Could not acquire"}}
			}),
			want{box: "Started", reason: v1beta1.ReasonWaitingForSlots}},
		{"a cache is enough for a job that runs",
			anApplication().running().fromCache(),
			want{box: "Started", reason: v1beta1.ReasonJobRunning}},
		{"a decision that records something does not act",
			anApplication().running().stopping(v1beta1.StopCancel).with(func(g *given) { g.state.Run.Checkpoints = "" }),
			want{box: "Stopping"}},
		{"another action is under way",
			anApplication().preparing().with(func(g *given) { g.actions.Running = true }),
			want{box: "Preparing"}},
		{"the action has just failed",
			anApplication().preparing().failed(ActionDeploy, v1beta1.ReasonDeployFailed, 0),
			want{box: "Preparing", reason: v1beta1.ReasonDeployFailed}},
		{"but not if it failed a while ago",
			anApplication().preparing().failed(ActionDeploy, v1beta1.ReasonDeployFailed, time.Minute),
			want{box: "Preparing", action: ActionDeploy}},
		{"the resource is paused",
			anApplication().running().edited(newArguments).annotated(v1beta1.AnnotationPaused, "true"),
			want{box: "Started", reason: v1beta1.ReasonPaused}},
		{"but not if its deletion is forced",
			anApplication().running().deleted().
				annotated(v1beta1.AnnotationPaused, "true").annotated(v1beta1.AnnotationForceDelete, "true"),
			want{box: "Started", action: ActionFinalize}},
	})
}

// The rows follow the table "A resource that is created again" of docs/reference/state.md.
func TestComingBackWithoutStatus(t *testing.T) {
	stalls := want{box: "Idle", reason: v1beta1.ReasonStateSurvives}
	answered := func(answer string) *given { return anApplication(withHA).annotated(v1beta1.AnnotationRecover, answer) }
	ownJobRuns := func(g *given) {
		w := g.observation(t).Workload
		g.observed.Flink.Jobs[0].ID = rest.JobID(w.NewJobID(w.Desired, 4, randomID))
	}
	checkRows(t, []row{
		{"its job runs on the session cluster",
			aSessionJob().jobIs(v1beta1.StateRunning).with(ownJobRuns),
			want{box: "Started"}},
		{"HA data of one job", anApplication(withHA).checkpointInHA(), stalls},
		{"HA data of one job, resumed",
			answered(v1beta1.RecoverResume).checkpointInHA(),
			want{box: "Preparing", restore: fromHA}},
		{"HA data of one job, started fresh",
			answered(v1beta1.RecoverFresh).checkpointInHA(),
			want{box: "Idle", action: ActionDeleteHA}},
		{"HA data that the spec would delete", aSessionCluster().checkpointInHA(), stalls},
		{"an unknown restore point", answered(v1beta1.RecoverSnapshot).previousSnapshot(UnknownPoint), stalls},
		{"a snapshot that was passed", answered(v1beta1.RecoverResume).previousSnapshot(PassedPoint), stalls},
		{"a snapshot that was passed, accepted",
			answered(v1beta1.RecoverSnapshot).previousSnapshot(PassedPoint),
			want{box: "Preparing", restore: fromNewSavepoint}},
		{"any other snapshot", anApplication().previousSnapshot(LastPoint), stalls},
		{"any other snapshot, resumed",
			answered(v1beta1.RecoverResume).previousSnapshot(LastPoint),
			want{box: "Preparing", restore: fromNewSavepoint}},
		{"a stateless job ignores snapshots",
			anApplication(stateless).previousSnapshot(LastPoint),
			want{box: "Preparing", restore: fromInitial}},
	})
}

func TestAPausedResourceSaysThatItsSpecIsRefused(t *testing.T) {
	g := anApplication().idle(v1beta1.RestoreSavepoint, startPath).specRefused().
		failed(ActionDeleteHA, v1beta1.ReasonDeployFailed, time.Minute).annotated(v1beta1.AnnotationPaused, "true")
	summary := conditions.Get(&Decide(g.observation(t)).Status.ConditionedStatus)
	assert.Equal(t, v1beta1.ReasonPaused, summary.Reason)
	assert.Contains(t, summary.Message, "Next: The spec is not applied: spec.job.entryClass")
}

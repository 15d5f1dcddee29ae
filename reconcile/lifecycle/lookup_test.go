package lifecycle

import (
	"testing"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

func idleWith(reason v1beta1.Reason) want { return want{box: "Idle", reason: reason} }

func mayBePassed(g *given) { g.result.Found.MayBePassed = true }

func TestFindingTheLastRunInStorage(t *testing.T) {
	unknown := func() *given { return anApplication().idle(v1beta1.RestoreUnknown, "") }
	withFallback := func() *given {
		return unknown().with(func(g *given) {
			g.state.Restore.Storage = &v1beta1.JobStorage{
				JobID: jobID, CheckpointDir: "s3://state/checkpoints/" + jobID, SavepointDir: "s3://state/checkpoints",
			}
			g.state.Restore.Fallback = &v1beta1.Fallback{Source: v1beta1.RestoreSavepoint, Path: startPath}
		})
	}
	found := want{box: "Idle", restore: fromCheckpoint, event: v1beta1.ReasonStateFound}
	const unreadable = v1beta1.ReasonStorageUnreadable
	checkRows(t, []row{
		{"the question is recorded", unknown().storageNotAsked(), idleWith(v1beta1.ReasonReadingStorage)},
		{"a checkpoint is found", unknown().checkpointInStorage(), found},
		{"for a session job", aSessionJob().idle(v1beta1.RestoreUnknown, "").checkpointInStorage(), found},
		{"for HA data that is gone", anApplication(withHA).idle(v1beta1.RestoreHA, "").checkpointInStorage(), found},
		{"for HA data that the spec cannot read",
			anApplication().idle(v1beta1.RestoreHA, "").checkpointInHA().checkpointInStorage(), found},
		{"it wins over the fallback", withFallback().checkpointInStorage(), found},
		{"the job may have checkpointed past what is found",
			unknown().checkpointInStorage().with(mayBePassed), idleWith(v1beta1.ReasonRestorePointUnknown)},
		{"which is still better than the fallback", withFallback().checkpointInStorage().with(mayBePassed), found},
		{"nothing is found", unknown(), idleWith(v1beta1.ReasonRestorePointUnknown)},
		{"nothing is found, and there is a fallback", withFallback(), want{box: "Idle", restore: fromStart}},
		{"storage cannot be read", unknown().lookupFails(unreadable), idleWith(unreadable)},
		{"that is no reason to fall back",
			withFallback().lookupFails(unreadable), want{box: "Idle", reason: unreadable, restore: fromUnknown}},
		{"unless an edit moves the job away from that storage",
			withFallback().lookupFails(unreadable).edited(setting(flink.KeyCheckpointDir, "s3://other/checkpoints")),
			want{box: "Idle", restore: fromStart}},
		{"no pod can run", unknown().lookupFails(v1beta1.ReasonPodBlocked), idleWith(v1beta1.ReasonPodBlocked)},
	})
}

func TestFindingAnEarlierResourceInStorage(t *testing.T) {
	resumed := func() *given {
		return anApplication().annotated(v1beta1.AnnotationRecover, v1beta1.RecoverResume).checkpointInStorage()
	}
	stalls := idleWith(v1beta1.ReasonStateSurvives)
	goesOn := want{box: "Preparing", restore: fromCheckpoint}
	checkRows(t, []row{
		{"a first start waits for the answer", anApplication().storageNotAsked(), idleWith(v1beta1.ReasonReadingStorage)},
		{"also if storage cannot be read",
			anApplication().lookupFails(v1beta1.ReasonStorageUnreadable), idleWith(v1beta1.ReasonStorageUnreadable)},
		{"a stateless job does not ask", anApplication(stateless).storageNotAsked(), want{box: "Preparing"}},
		{"nor does one that is to start fresh",
			anApplication().annotated(v1beta1.AnnotationRecover, v1beta1.RecoverFresh).storageNotAsked(),
			want{box: "Preparing"}},
		{"state is found", anApplication().checkpointInStorage(), stalls},
		{"it is resumed", resumed(), goesOn},
		{"the spec names it",
			anApplication(`job: {initialSavepointPath: "` + checkpointPath + `/"}`).checkpointInStorage(),
			want{box: "Preparing"}},
		{"it is newer than a snapshot", resumed().previousSnapshot(PassedPoint), goesOn},
		{"the job may have checkpointed past it", resumed().with(mayBePassed), stalls},
		{"and the user accepts that",
			resumed().with(mayBePassed).annotated(v1beta1.AnnotationRecover, v1beta1.RecoverSnapshot), goesOn},
		{"the job has checkpointed past both", resumed().previousSnapshot(PassedPoint).with(mayBePassed), stalls},
		{"it is not of the job whose restore point is unknown", resumed().previousSnapshot(UnknownPoint), stalls},
	})
}

func TestCheckingARestorePath(t *testing.T) {
	redeployed := func() *given { return anApplication().running().edited(redeployFrom(startPath)) }
	const unusable = v1beta1.ReasonRestorePathUnusable
	checkRows(t, []row{
		{"a job runs on while it is checked",
			redeployed().storageNotAsked(), want{box: "Started", reason: v1beta1.ReasonReadingStorage}},
		{"and if it is absent", redeployed().pathAbsent(), want{box: "Started", reason: unusable}},
		{"and if it cannot be checked",
			redeployed().lookupFails(v1beta1.ReasonPodBlocked), want{box: "Started", reason: v1beta1.ReasonPodBlocked}},
		{"a job that does not run needs no toolbox for its way out",
			anApplication().idle(v1beta1.RestoreUnknown, "").edited(redeployFrom(startPath)).
				lookupFails(v1beta1.ReasonPodBlocked),
			want{box: "Preparing"}},
		{"a first start", anApplication(stateless, `job: {initialSavepointPath: "s3://a/b"}`).pathAbsent(), idleWith(unusable)},
		{"a suspended job that resumes",
			anApplication(suspend, savepointMode).idle(v1beta1.RestoreSavepoint, savepointPath).
				edited(`job: {state: running}`).pathAbsent(),
			idleWith(unusable)},
		{"the savepoint of an upgrade is not checked",
			anApplication().idle(v1beta1.RestoreSavepoint, savepointPath).storageNotAsked(), want{box: "Preparing"}},
	})
}

func TestAJobManagerThatResumesItsJob(t *testing.T) {
	restarted := func() *given { return anApplication().running().withToolbox().jobManagerRestarted() }
	lost := want{box: "Idle", restore: fromUnknown, event: v1beta1.ReasonJobLost}
	checkRows(t, []row{
		{"is left alone", restarted(), want{box: "Started", reason: v1beta1.ReasonJobRunning}},
		{"is replaced if the job takes no checkpoints",
			restarted().noCheckpointYet().with(func(g *given) { g.state.Run.Checkpoints = v1beta1.CheckpointsOff }), lost},
		{"is left alone if it has restored the known checkpoint",
			restarted().recoveredFrom(3), want{box: "Started", reason: v1beta1.ReasonJobRunning}},
		{"is replaced if the job has gone back, whatever it has taken since", restarted().recoveredFrom(2), lost},
		{"is replaced if a standby has started the job empty", anApplication(withHA).running().recoveredFrom(0), lost},
		{"and that job has no checkpoint yet",
			anApplication(withHA).running().recoveredFrom(0).with(func(g *given) {
				g.observed.Live.Checkpoints.Latest = nil
			}), lost},
		{"has a session job that went back cancelled",
			aSessionJob().running().recoveredFrom(0), want{box: "Started", action: ActionCancel}},
		{"whose new checkpoints then do not count",
			aSessionJob().running().ended(v1beta1.StateCanceled).recoveredFrom(0), want{box: "Idle", restore: fromUnknown}},
		{"is replaced if it has found no checkpoint",
			restarted().withoutTasks().ended(v1beta1.StateFailed).with(func(g *given) {
				g.state.Run.End.Failure = "Cannot find " + toolbox.NoCheckpointPath
			}), lost},
		{"also if it exits for that",
			anApplication().running().withToolbox().jobManagerBroken().with(func(g *given) {
				g.observed.Cluster.JobManagerError.Message = "Cannot find " + toolbox.NoCheckpointPath
			}), lost},
		{"is stopped if an old TaskManager refuses the job's jar",
			restarted().jobIs(v1beta1.StateRestarting).with(func(g *given) {
				g.observed.Live.Exceptions = []rest.Exception{{Cause: "The library registration " + oldJarException}}
			}),
			want{box: "Stopping", stop: v1beta1.StopCancel}},
		{"is removed for an edit if it is broken",
			anApplication().running().withToolbox().jobManagerBroken().edited(newArguments),
			want{box: "Stopping", stop: v1beta1.StopRemove}},
		{"is removed for an edit if its job waits for TaskManagers",
			anApplication().running().withToolbox().withoutTasks().edited(newArguments),
			want{box: "Stopping", stop: v1beta1.StopRemove}},
	})
}

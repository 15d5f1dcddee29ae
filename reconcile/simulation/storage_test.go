package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// requireResumed requires that the job runs, and that its last start took up all that the one before had saved.
func (w *world) requireResumed(t *testing.T, starts int) {
	t.Helper()
	w.requireOutcome("Running", starts)
	require.Positive(t, w.lastRun().From.Count)
	assert.Equal(t, w.flink.Runs()[starts-2].Saved, w.lastRun().From)
}

func TestAJobManagerGoesOnFromStorageWhileTheControllerIsDown(t *testing.T) {
	for name, edits := range map[string][]string{"native": nil, "standalone": {withStandalone}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.start(savepointApp, edits...)
				w.crashFor(2 * time.Minute)
				w.killJobManager(orders)
				w.run(30)
				w.killJobManager(orders)
				w.requireResumed(t, 3)
				assert.EqualValues(t, 1, w.status(orders).Sluice.Runs, "the controller restarts nothing")
			})
		})
	}
}

func TestAJobGoesOnFromStorageWhenItsHADataIsLost(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.loseHAData(setup.cluster())
		w.requireResumed(t, 2)
	}, lastStateAppHA, lastStateSessionHA)
}

func TestALostClusterIsReplacedFromStorageWithAnEvent(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.deleteJobManager(setup.cluster())
		w.requireResumed(t, 2)
		assert.True(t, w.sawEvent("StateFound: Found the job's newest state in storage: "+w.lastRun().From.Path))
	}, savepointApp, savepointSession)
}

func TestAJobWhoseCheckpointsAreGoneStallsAndSaysWhereSluiceLooked(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.run(60)
		job := w.lastRun().Request.JobID
		w.killJobManager(setup.cluster())
		w.loseCheckpoints()
		w.settle()
		assert.Equal(t, "Stalled:RestorePointUnknown", w.outcome())
		assert.Contains(t, w.message(orders), "on under s3://state/checkpoints/"+string(job))
		assert.False(t, w.lastRun().Started && len(w.flink.Runs()) > 1, "it has run from empty state")
	}, savepointApp, savepointSession)
}

func TestEmptyStorageProvesNothingOfAJobThatDeletesItsCheckpoints(t *testing.T) {
	simulate(t, func(w *world) {
		w.apply(savepointApp, withRelease(1, mainDeletesCheckpoints))
		w.await(orders, "JobRunning")
		w.crashFor(time.Minute)
		w.run(10)
		require.Positive(t, w.lastRun().Saved.Count)
		w.actOnJob("is cancelled from outside", cancelFromOutside)
		w.run(2)
		w.deleteJobManager(orders)
		w.requireOutcome("Stalled:RestorePointUnknown", 1)
	})
}

func TestAJobThatDeletesItsCheckpointsIsNotLeftToStartOver(t *testing.T) {
	simulate(t, func(w *world) {
		w.apply(savepointApp, withRelease(1, mainDeletesCheckpoints))
		w.await(orders, "JobRunning")
		w.run(8)
		require.Positive(t, w.lastRun().Saved.Count)
		require.Zero(t, w.status(orders).Sluice.Run.MinCheckpoint)
		w.loseCheckpoints()
		w.killJobManager(orders)
		w.requireOutcome("Stalled:RestorePointUnknown", 2)
	})
}

func TestAJobThatDeletesItsCheckpointsMayHaveRunUnseen(t *testing.T) {
	simulate(t, func(w *world) {
		w.apply(savepointApp, inConfig("execution.checkpointing.externalized-checkpoint-retention: DELETE_ON_CANCELLATION"))
		w.await(orders, "JobManagerStarting")
		w.crashFor(time.Minute)
		w.run(20)
		require.Positive(t, w.lastRun().Saved.Count)
		w.loseCheckpoints()
		w.deleteJobManager(orders)
		w.requireOutcome("Stalled:RestorePointUnknown", 1)
		assert.Contains(t, w.message(orders), "does not retain its checkpoints")
	})
}

func TestTheCheckpointsOfARerunDoNotCount(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessApp) // So its JobManager has no toolbox.
		w.changeMode(v1beta1.UpgradeSavepoint)
		w.run(10)
		w.crashFor(2 * time.Minute)
		w.killJobManager(orders)
		w.run(120)
		w.requireOutcome("Stalled:RestorePointUnknown", 2)
		assert.Contains(t, w.message(orders), "is of that rerun")
	})
}

func TestNothingStartsWhileStorageCannotBeRead(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.storageIsDown = true
		w.killJobManager(setup.cluster())
		w.awaitStall(t, "StorageUnreadable", storageFailure)
		assert.Len(t, w.flink.Runs(), 1)
		w.storageIsDown = false
		w.requireResumed(t, 2)
	}, savepointApp, savepointSession)
}

func TestAJobThatGetsNoToolboxPodSaysSo(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.quotaIsUsedUp = true
		w.apply(setup)
		w.awaitStall(t, "PodBlocked", "exceeded quota")
		w.quotaIsUsedUp = false
		w.requireOutcome("Running", 1)
	}, savepointApp, savepointSession)
}

func TestAJobThatCannotBeLinkedStaysReady(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessApp)
		w.quotaIsUsedUp = true
		w.changeMode(v1beta1.UpgradeSavepoint)
		w.run(600)
		assert.Equal(t, "Running", w.outcome())
		assert.True(t, w.sawEvent("StateNotLinked"))
		w.quotaIsUsedUp = false
		w.requireOutcome("Running", 1)
		assert.NotEmpty(t, w.status(orders).Sluice.Link)
	})
}

func TestASavepointWhoseResultWasLostIsFoundInStorage(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.edit(orders, withRelease(2))
		w.waitFor("the stop", func() bool { return w.status(orders).Sluice.Stop != nil })
		w.crashFor(3 * time.Second)
		w.waitFor("the savepoint", func() bool { return w.lastRun().State == v1beta1.StateFinished })
		stop := w.lastRun().Saved
		w.deleteJobManager(setup.cluster())
		w.requireOutcome("Running", 2)
		assert.Equal(t, stop, w.lastRun().From)
	}, savepointApp, savepointSession)
}

// restartJobManagerAfterTheStop edits a job. Its JobManager restarts unseen between the savepoint and its removal.
func (w *world) restartJobManagerAfterTheStop(edit string) {
	w.chooseFault = func(_ requestKind, what string) requestFault {
		if what == "patch Deployment orders" {
			w.chooseFault = nil
			return crashBefore
		}
		return noFault
	}
	w.downtime = func() time.Duration { return time.Minute }
	w.edit(orders, edit)
	w.waitFor("the crash", func() bool { return w.process == nil })
	w.killJobManager(orders)
}

func TestARerunAfterAStopThatDeletesItsCheckpointsStallsTheJob(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withRelease(1, mainDeletesCheckpoints))
		w.restartJobManagerAfterTheStop(withRelease(2))
		w.allowStall(orders, "RestorePointUnknown")
		w.requireOutcome("Stalled:RestorePointUnknown", 2)
		assert.Contains(t, w.message(orders), w.flink.Runs()[0].Saved.Path)
	})
}

func TestHAThatIsTurnedOnLaterDoesNotRuleOutARerun(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp, withRelease(1, mainDeletesCheckpoints))
		w.restartJobManagerAfterTheStop(withSuspension)
		w.allowStall(orders, "RestorePointUnknown")
		w.settle()
		w.edit(orders, withHA)
		w.settle()
		w.edit(orders, withResumption)
		w.requireOutcome("Stalled:RestorePointUnknown", 2)
	})
}

func TestAJobThatRunsAgainAfterItsStopIsNotTakenBack(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp)
		w.restartJobManagerAfterTheStop(withRelease(2))
		w.requireResumed(t, 3)
	})
}

func TestTheSameManifestsAreEnoughAfterKubernetesIsLost(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.upgrade(2)
		w.run(30)
		w.loseKubernetes()
		w.run(600)
		w.allowStall(orders, "StateSurvives")
		w.apply(setup)
		w.requireOutcome("Stalled:StateSurvives", 2)
		assert.Contains(t, w.message(orders), w.lastRun().Saved.Path+", written at 2026-01-01T00:0")
		assert.Contains(t, w.message(orders), "and 10m old")
		w.edit(orders, withRecovery(v1beta1.RecoverResume))
		w.requireResumed(t, 3)
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestASuspendedJobIsFoundAfterKubernetesIsLost(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		w.loseKubernetes()
		w.apply(savepointApp, withRecovery(v1beta1.RecoverResume))
		w.requireResumed(t, 2)
	})
}

func TestDroppedStateIsNotOfferedAfterKubernetesIsLost(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		w.changeMode(v1beta1.UpgradeStateless)
		w.requireOutcome("Suspended", 1)
		w.loseKubernetes()
		w.apply(lastStateAppHA)
		w.requireOutcome("Running", 2)
		assert.Equal(t, flinktest.Snapshot{}, w.lastRun().From)
	})
}

func TestARunningJobIsNotStoppedForAPathThatIsAbsent(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		const absent = "s3://elsewhere/savepoint"
		w.edit(orders, inJob(`savepointRedeployNonce: 1, initialSavepointPath: "`+absent+`"`))
		w.await(orders, "RestorePathUnusable")
		assert.Contains(t, w.message(orders), absent+", which does not exist. The job keeps replacing its own checkpoints.")
		w.run(600)
		require.Len(t, w.activeRuns(orders), 1)

		w.flink.AddSavepoint(absent, 5000)
		w.requireOutcome("Running", 2)
		assert.Equal(t, absent, w.lastRun().From.Path)
	}, savepointApp, statelessApp, savepointSession)
}

func TestAPathThatIsAbsentIsAnsweredWithTheNearestGoodOne(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		w.edit(orders, withResumption, inJob(`savepointRedeployNonce: 1, initialSavepointPath: "s3://state/savepoints/absent"`))
		w.await(orders, "RestorePathUnusable")
		assert.Contains(t, w.message(orders), "The nearest good one is "+w.lastRun().Saved.Path+".")
	}, savepointApp, savepointSession)
}

func TestLeftoversAreRemovedOnlyForTheIDOfTheirReport(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.toolbox.Leftovers = toolbox.Leftovers{Files: 3, Bytes: 3 << 20}
		w.start(lastStateAppHA)
		w.run(5)
		from := w.upgrade(2)
		w.settle()
		report := w.status(orders).Sluice.Leftovers
		require.NotNil(t, report)
		assert.True(t, w.sawEvent("3 files (3.0 MiB) that this job does not need. To delete them, run: kubectl annotate "+
			"--overwrite --namespace etl flinkdeployment/orders sluice.dev/remove-leftovers="+report.ID))
		lastRequest := func() *toolbox.Request { return w.toolboxRequests[len(w.toolboxRequests)-1] }
		ask := func(id string) {
			w.edit(orders, inAnnotations(fmt.Sprintf("%s: %q", v1beta1.AnnotationRemoveLeftovers, id)))
			w.requireOutcome("Running", 2)
		}

		ask("true")
		assert.Equal(t, toolbox.Link, lastRequest().Command)
		assert.True(t, w.sawEvent("LeftoversKept"))

		const named = "s3://state/checkpoints/00000000000000000000000000000001/chk-1"
		w.create(v1beta1.KindDeployment, "copy", clusterSpec, withGoodMain, withSuspension,
			inJob(`jarURI: "local:///a.jar", initialSavepointPath: "`+named+`"`))
		ask(report.ID)
		assert.Equal(t, toolbox.Remove, lastRequest().Command)
		assert.ElementsMatch(t, []string{from, named}, lastRequest().KeepPaths)
		assert.Equal(t, string(w.lastRun().Request.JobID), lastRequest().Job.ID)
		assert.Nil(t, w.status(orders).Sluice.Leftovers)
		assert.NotContains(t, w.object(orders).GetAnnotations(), v1beta1.AnnotationRemoveLeftovers)
	})
}

func TestARefusedSpecGetsNoToolboxPod(t *testing.T) {
	simulate(t, func(w *world) {
		w.allowStall(orders, "SpecRefused")
		w.apply(savepointApp, inConfig("high-availability.type: kubernetes"))
		w.requireOutcome("Stalled:SpecRefused", 0)
		assert.Empty(t, w.toolboxRequests)
	})
}

func TestNoToolboxPodIsLeftAtRest(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.upgrade(2)
		w.settle()
		for _, kind := range builtInKinds {
			for _, object := range w.api.objectStore[kind] {
				assert.NotContains(t, object.GetName(), "toolbox")
			}
		}
	}, savepointApp, savepointSession)
}

func TestAJobThatCrashesASharedPodDoesNotTurnOffAnotherJobsCheck(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessSession)
		w.crashingPath = "s3://elsewhere/huge"
		w.addSessionJob("first", shared, withGoodMain, inJob("upgradeMode: savepoint")) // The others wait for its pod.
		w.work()
		w.addSessionJob("huge", shared, withGoodMain, inJob(`initialSavepointPath: "`+w.crashingPath+`"`))
		w.addSessionJob("typo", shared, withGoodMain, inJob(`initialSavepointPath: "s3://elsewhere/absent"`))
		w.await("typo", "RestorePathUnusable")
		assert.Zero(t, w.status("typo").Sluice.Runs)
	})
}

func TestJobsWhoseAnswersDoNotFitIntoOnePodAllGetTheirOwn(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointSession)
		names := w.startBurst(40, withGoodMain, inJob("upgradeMode: savepoint"))
		w.run(30)
		lost := map[string]string{}
		for _, name := range names {
			lost[name] = w.status(name).JobStatus.JobID
		}
		w.toolboxPods = 0
		w.killJobManager(shared)
		w.requireOutcome("Running", 2*41)
		for _, name := range names {
			assert.EqualValues(t, lost[name], w.activeRuns(name)[0].From.JobID, name)
		}
		assert.Less(t, w.toolboxPods, 20)
	})
}

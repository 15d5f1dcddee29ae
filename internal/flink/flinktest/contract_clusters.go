package flinktest

import (
	"testing"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	contractSlots = 4
	// shortCache keeps the waits for fresh statistics short.
	shortCache = "300"
)

func sessionWithHA(t *testing.T, target Target) {
	p := start(t, target, Options{ClusterID: "with-ha", HA: true, Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": shortCache, "metrics.fetcher.update-interval": shortCache,
	}})
	p.check("describes itself", describesItself)
	p.check("unknown job", unknownJob)
	p.check("jars", jars)
	p.check("program that fails", programThatFails)
	p.check("program inside the cluster", programInsideTheCluster)
	p.check("job without slots", jobWithoutSlots)
	p.check("failing task", failingTask)
	p.check("snapshots on demand", snapshotsOnDemand)
	p.check("stop and restore", stopAndRestore)
	p.check("retention", retention)
	p.check("claim mode in the configuration", claimModeInConfiguration)
	p.check("main overrides the retention", mainOverridesRetention)
	p.check("changelog needs another claim mode", changelogNeedsAnotherClaimMode)
	p.check("failing checkpoints", failingCheckpoints)
	p.check("restart between two lists", restartBetweenTwoLists)
	p.check("batch job", batchJob)
	p.check("ID of an ended job runs again", func(p *probe) {
		for _, id := range endedJobs(p) {
			// Flink refuses the ID until it has cleaned up after the job.
			p.await("the ID to be accepted", func() bool {
				_, err := p.flink.RunJar(p.Context(), p.jar, rest.RunRequest{JobID: id})
				p.True(err == nil || rest.Is(err, rest.DuplicateJob), "%v", err)
				return err == nil
			})
			p.awaitTasks(id)
			p.NoError(p.flink.Cancel(p.Context(), id))
			p.await("the job to leave the list, as one does that ends a second time", func() bool { return p.job(id).ID == "" })
		}
	})
	p.check("restart keeps only running jobs", func(p *probe) {
		stopped, savepoint := p.run(rest.RunRequest{}), p.newSavepoint()
		p.Empty(p.stop(stopped, savepoint).Failure)
		running := p.run(rest.RunRequest{Configuration: checkpointing(p.target, nil)})
		before, started := p.awaitLatest(running), p.job(running).StartTime

		p.restart()
		p.awaitState(running, v1beta1.StateRunning)
		p.GreaterOrEqual(p.awaitLatest(running).ID, before.ID)
		p.True(p.job(running).StartTime.After(started), "a recovered job starts anew")
		p.Zero(p.job(stopped))
		_, err := p.flink.SavepointResult(p.Context(), stopped, savepoint.Trigger)
		p.failsAs(rest.NotFound, err)
		_, err = p.flink.RunJar(p.Context(), p.jar, rest.RunRequest{})
		p.failsAs(rest.NotFound, err)
	})
}

func adaptiveSession(t *testing.T, target Target) {
	p := start(t, target, Options{ClusterID: "adaptive", Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": shortCache, keyScheduler[0]: "adaptive",
	}})
	p.check("waiting job hides its checkpoints", waitingJobHidesItsCheckpoints)
}

func sessionWithoutHA(t *testing.T, target Target) {
	p := start(t, target, Options{ClusterID: "without-ha", Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": "3600000", keyOperationExpiry[0]: "10s",
		keyScheduler[0]: "adaptive", "jobmanager.adaptive-scheduler.scaling-interval.min": "0s",
	}})
	p.check("abandoned run request", abandonedRunRequest)
	p.check("rescaling", rescaling)
	p.check("statistics are cached and triggers expire", func(p *probe) {
		id, savepoint := p.run(rest.RunRequest{}), p.newSavepoint()
		before, err := p.flink.Checkpoints(p.Context(), id)
		p.NoError(err)
		p.NotEmpty(p.stop(id, savepoint).Location)
		p.awaitState(id, v1beta1.StateFinished)

		after, err := p.flink.Checkpoints(p.Context(), id)
		p.NoError(err)
		p.Equal(before, after, "the savepoint does not show yet")
		_, final, err := p.flink.FinalCheckpoints(p.Context(), id)
		p.NoError(err)
		p.False(final)

		p.await("the trigger to be forgotten", func() bool {
			_, err := p.flink.SavepointResult(p.Context(), id, savepoint.Trigger)
			return rest.Is(err, rest.NotFound)
		})
	})
	p.check("ID of an ended job is refused until a restart, which forgets all", func(p *probe) {
		ended := endedJobs(p)
		for _, id := range ended {
			_, err := p.flink.RunJar(p.Context(), p.jar, rest.RunRequest{JobID: id})
			p.failsAs(rest.DuplicateJob, err)
		}
		p.run(rest.RunRequest{})

		p.restart()
		p.Empty(p.jobs())
		p.jar = p.upload("again.jar")
		p.submit(rest.RunRequest{JobID: ended[0]})
	})
}

// endedJobs returns a FINISHED, a FAILED and a CANCELED job, and checks what they answer.
func endedJobs(p *probe) []rest.JobID {
	finished := p.submit(rest.RunRequest{Args: []string{"--limit", "1"}})
	failed := p.submit(rest.RunRequest{Args: []string{"--fail"}})
	canceled := p.run(rest.RunRequest{})
	_, err := p.flink.RunJar(p.Context(), p.jar, rest.RunRequest{JobID: canceled})
	p.failsAs(rest.DuplicateJob, err)
	p.cancel(canceled)
	p.awaitState(finished, v1beta1.StateFinished)
	p.awaitState(failed, v1beta1.StateFailed)
	p.Equal(TaskFailure, p.awaitException(failed).Cause)
	cause, err := p.flink.Failure(p.Context(), failed)
	p.NoError(err)
	p.Equal(TaskFailure, cause)

	ended := []rest.JobID{finished, failed, canceled}
	for _, id := range ended {
		before := p.job(id)
		p.NotZero(before.EndTime)
		known, err := p.flink.HasJob(p.Context(), id)
		p.NoError(err)
		p.True(known)
		p.NoError(p.flink.Cancel(p.Context(), id))
		p.Equal(before.State, p.job(id).State)
	}
	return ended
}

func application(t *testing.T, target Target) {
	options := func(clusterID string, ha bool, request rest.RunRequest) Options {
		return Options{ClusterID: clusterID, HA: ha, Application: &request, Config: checkpointing(target, map[string]string{
			"web.refresh-interval": shortCache, keyShutdown[0]: "false", keySubmitFailedJob[0]: "true",
		})}
	}
	id := newID[rest.JobID]()
	var savepoint string
	t.Run("runs again after it was stopped, if its JobManager restarts", func(t *testing.T) {
		cluster := options("stopped", true, rest.RunRequest{JobID: id, EntryClass: CountClass})
		cluster.Slots = 1
		p := start(t, target, cluster)
		p.awaitTasks(id)
		_, err := p.flink.Jars(p.Context())
		p.failsAs(rest.Refused, err)
		savepoint = p.stop(id, p.newSavepoint()).Location
		p.Equal(savepoint, p.finalPoint(id).Path)

		// A JobManager that is killed before it has cleaned up leaves that to the next one, which
		// lists the job as FINISHED meanwhile.
		p.await("the job to run again", func() bool {
			p.restart()
			var state v1beta1.FlinkJobState
			p.await("the job to be listed", func() bool {
				state = p.job(id).State
				return state == v1beta1.StateRunning || state == v1beta1.StateFinished
			})
			return state == v1beta1.StateRunning
		})
	})
	t.Run("starts from its restore path", func(t *testing.T) {
		cluster := options("restored", false, rest.RunRequest{JobID: id, EntryClass: CountClass, SavepointPath: savepoint})
		delete(cluster.Config, keyInterval[0])
		p := start(t, target, cluster)
		p.awaitState(id, v1beta1.StateRunning)
		p.Equal(savepoint, p.awaitLatest(id).Path)
	})
	t.Run("has a failed job when main throws", func(t *testing.T) {
		p := start(t, target, options("throws", false, rest.RunRequest{JobID: id, EntryClass: ThrowClass}))
		p.awaitState(id, v1beta1.StateFailed)
		p.Equal(MainFailure, p.awaitException(id).Cause)
		p.Nil(p.finalPoint(id))
		stats, err := p.flink.Checkpoints(p.Context(), id)
		p.NoError(err)
		p.Zero(stats)
	})
}

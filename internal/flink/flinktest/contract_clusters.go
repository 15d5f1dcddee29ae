package flinktest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	contractSlots = 4
	// shortCache keeps the waits for fresh statistics short.
	shortCache = "300"
)

// The first releases that take a configuration with a run request, and that rescale a job in place.
var firstWithJobConfig, firstWithRequirements = flink.V1_17, flink.V1_18

func sessionWithHA(t *testing.T, target Target) {
	c := start(t, target, Options{ClusterID: "with-ha", HA: true, Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": shortCache, "metrics.fetcher.update-interval": shortCache,
	}})
	c.check("describes itself", describesItself)
	c.check("unknown job", unknownJob)
	c.check("jars", jars)
	c.check("program that fails", programThatFails)
	c.checkSince(flink.V1_20, "plan of a program", planOfAProgram)
	c.checkSince(flink.V1_20, "program inside the cluster", programInsideTheCluster)
	c.check("job without slots", jobWithoutSlots)
	c.checkSince(firstWithJobConfig, "failing task", failingTask)
	c.checkSince(firstWithJobConfig, "snapshots on demand", snapshotsOnDemand)
	c.checkSince(firstWithJobConfig, "stop and restore", stopAndRestore)
	c.checkSince(firstWithJobConfig, "retention", retention)
	c.checkSince(firstWithJobConfig, "claim mode in the configuration", claimModeInConfiguration)
	c.checkSince(firstWithJobConfig, "main overrides the retention", mainOverridesRetention)
	c.checkSince(firstWithJobConfig, "changelog needs another claim mode", changelogNeedsAnotherClaimMode)
	c.checkSince(firstWithJobConfig, "failing checkpoints", failingCheckpoints)
	c.checkSince(firstWithJobConfig, "restart between two lists", restartBetweenTwoLists)
	c.checkSince(firstWithJobConfig, "batch job", batchJob)
	c.check("ID of an ended job runs again before 2.3", func(c *contractTest) {
		for _, id := range endedJobs(c) {
			if !c.version.Before(flink.V2_3) {
				c.failsToRun(rest.DuplicateJob, rest.RunRequest{JobID: id}) // Not while Flink lists its application.
				continue
			}
			// Flink refuses the ID until it has cleaned up after the job.
			c.await("the ID to be accepted", func() bool {
				_, err := c.flink.RunJar(c.Context(), c.jar, rest.RunRequest{JobID: id})
				c.True(err == nil || rest.Is(err, rest.DuplicateJob), "%v", err)
				return err == nil
			})
			c.awaitTasks(id)
			c.NoError(c.flink.Cancel(c.Context(), id))
			c.await("the job to leave the list, as one does that ends a second time", func() bool { return c.job(id).ID == "" })
		}
	})
	c.checkSince(firstWithJobConfig, "restart keeps only running jobs", func(c *contractTest) {
		if c.version == flink.V2_3 {
			c.Skip("the jobs that failed to restore have left results on which the next JobManager of Flink 2.3.0 exits")
		}
		stopped := c.run(rest.RunRequest{})
		savepoint := c.newSavepoint()
		c.Empty(c.stop(stopped, savepoint).Failure)
		running := c.run(rest.RunRequest{Configuration: checkpointing(c.target, nil)})
		before := c.awaitLatest(running)
		started := c.job(running).StartTime

		c.restart()
		c.awaitState(running, v1beta1.StateRunning)
		c.GreaterOrEqual(c.awaitLatest(running).ID, before.ID)
		c.True(c.job(running).StartTime.After(started), "a recovered job starts anew")
		c.Zero(c.job(stopped))
		_, err := c.flink.SavepointResult(c.Context(), stopped, savepoint.Trigger)
		c.failsAs(rest.NotFound, err)
		c.failsToRun(rest.NotFound, rest.RunRequest{})
	})
}

func adaptiveSession(t *testing.T, target Target) {
	c := start(t, target, Options{ClusterID: "adaptive", Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": shortCache, keyScheduler[0]: "adaptive",
	}})
	c.checkSince(firstWithRequirements, "waiting job hides its checkpoints", waitingJobHidesItsCheckpoints)
}

func sessionWithoutHA(t *testing.T, target Target) {
	c := start(t, target, Options{ClusterID: "without-ha", Slots: contractSlots, Config: map[string]string{
		"web.refresh-interval": "3600000", keyOperationExpiry[0]: "10s",
		keyScheduler[0]: "adaptive", "jobmanager.adaptive-scheduler.scaling-interval.min": "0s",
	}})
	c.check("abandoned run request", abandonedRunRequest)
	c.checkSince(firstWithRequirements, "rescaling", rescaling)
	c.check("statistics are cached and triggers expire", func(c *contractTest) {
		id := c.run(rest.RunRequest{})
		savepoint := c.newSavepoint()
		before := c.checkpoints(id)
		c.NotEmpty(c.stop(id, savepoint).Location)
		c.awaitState(id, v1beta1.StateFinished)

		c.Equal(before, c.checkpoints(id), "the savepoint does not show yet")
		_, final, err := c.flink.FinalCheckpoints(c.Context(), id)
		c.NoError(err)
		c.False(final)

		c.await("the trigger to be forgotten", func() bool {
			_, err := c.flink.SavepointResult(c.Context(), id, savepoint.Trigger)
			return rest.Is(err, rest.NotFound)
		})
	})
	c.check("ID of an ended job is refused until a restart, which forgets all", func(c *contractTest) {
		ended := endedJobs(c)
		for _, id := range ended {
			c.failsToRun(rest.DuplicateJob, rest.RunRequest{JobID: id})
		}
		c.run(rest.RunRequest{})

		c.restart()
		c.Empty(c.jobs())
		c.jar = c.upload("again.jar")
		c.submit(rest.RunRequest{JobID: ended[0]})
	})
}

func shutdown(t *testing.T, target Target) {
	c := start(t, target, Options{ClusterID: "shutdown", Slots: contractSlots})
	c.checkSince(firstWithJobConfig, "without HA deletes the checkpoints that are not retained", func(c *contractTest) {
		checkpointWith := func(retention string) string {
			_, path := c.takeCheckpoint(c.run(rest.RunRequest{
				Configuration: map[string]string{keyCheckpointDir[0]: target.Directory(), keyRetention[0]: retention},
			}))
			return path
		}
		retained := checkpointWith("RETAIN_ON_CANCELLATION")
		deleted := checkpointWith("DELETE_ON_CANCELLATION")

		c.cluster.RestartGracefully()
		c.connect()
		c.jar = c.upload("again.jar")
		c.submit(rest.RunRequest{SavepointPath: retained})
		c.cannotRestore(rest.RunRequest{SavepointPath: deleted}, "FileNotFoundException")
	})
}

// endedJobs returns a FINISHED, a FAILED and a CANCELED job, and checks what they answer.
func endedJobs(c *contractTest) []rest.JobID {
	finished := c.submit(rest.RunRequest{Args: []string{"--limit", "1"}})
	failed := c.submit(rest.RunRequest{Args: []string{"--fail"}})
	canceled := c.run(rest.RunRequest{})
	c.failsToRun(rest.DuplicateJob, rest.RunRequest{JobID: canceled})
	c.cancel(canceled)
	c.awaitState(finished, v1beta1.StateFinished)
	c.awaitState(failed, v1beta1.StateFailed)
	c.Equal(TaskFailure, c.awaitException(failed).Cause)
	c.Equal(TaskFailure, ask(c, c.flink.Failure, failed))

	ended := []rest.JobID{finished, failed, canceled}
	for _, id := range ended {
		before := c.job(id)
		c.NotZero(before.EndTime)
		c.True(ask(c, c.flink.HasJob, id))
		c.NoError(c.flink.Cancel(c.Context(), id))
		c.Equal(before.State, c.job(id).State)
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
		c := start(t, target, cluster)
		c.awaitTasks(id)
		_, err := c.flink.Jars(c.Context())
		c.failsAs(rest.Refused, err)
		savepoint = c.stop(id, c.newSavepoint()).Location
		c.Equal(savepoint, c.finalPoint(id).Path)

		// A JobManager that is killed before it has cleaned up leaves that to the next one, which
		// lists the job as FINISHED meanwhile.
		c.await("the job to run again", func() bool {
			c.restart()
			var state v1beta1.FlinkJobState
			c.await("the job to be listed", func() bool {
				state = c.job(id).State
				return state == v1beta1.StateRunning || state == v1beta1.StateFinished
			})
			return state == v1beta1.StateRunning
		})
	})
	t.Run("starts from its restore path", func(t *testing.T) {
		require.NotEmpty(t, savepoint, "it needs the savepoint of the subtest before it")
		cluster := options("restored", false, rest.RunRequest{JobID: id, EntryClass: CountClass, SavepointPath: savepoint})
		delete(cluster.Config, keyInterval[0])
		c := start(t, target, cluster)
		c.awaitState(id, v1beta1.StateRunning)
		c.Equal(savepoint, c.awaitLatest(id).Path)
	})
	t.Run("has a failed job when main throws", func(t *testing.T) {
		c := start(t, target, options("throws", false, rest.RunRequest{JobID: id, EntryClass: ThrowClass}))
		c.awaitState(id, v1beta1.StateFailed)
		c.Equal(MainFailure, c.awaitException(id).Cause)
		c.Nil(c.finalPoint(id))
		c.Zero(c.checkpoints(id))
	})
}

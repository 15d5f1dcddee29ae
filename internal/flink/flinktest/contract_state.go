package flinktest

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func snapshotsOnDemand(c *contractTest) {
	ctx := c.Context()
	directory := c.target.Directory()
	id := c.run(rest.RunRequest{
		Configuration: map[string]string{keyCheckpointDir[0]: directory, keySavepointDir[0]: directory},
	})
	c.Zero(c.checkpoints(id))

	number, path := c.takeCheckpoint(id)
	c.Equal(fmt.Sprintf("%s/%s/chk-%d", normalPath(directory), id, number), path)

	// The job's own savepoint directory is no default.
	c.failsAs(rest.Refused, c.flink.TriggerSavepoint(ctx, id, rest.SavepointRequest{Trigger: newID[rest.TriggerID]()}))
	savepoint := c.newSavepoint()
	savepoint.Format = v1beta1.FormatNative
	c.NoError(c.flink.TriggerSavepoint(ctx, id, savepoint))
	location := c.savepointResult(id, savepoint.Trigger).Location
	c.Contains(location, normalPath(savepoint.Directory)+"/savepoint-")
	c.True(c.job(id).AllTasksRun())
	c.cancel(id)

	for range 2 {
		disposal, err := c.flink.DisposeSavepoint(ctx, location)
		c.NoError(err)
		c.Empty(c.awaitResult(func() (rest.OperationResult, error) { return c.flink.DisposalResult(ctx, disposal) }).Failure)
	}
	latest := c.finalPoint(id)
	c.Equal(location, latest.Path)
	c.False(latest.Discarded, "the statistics do not learn of a disposal")
	c.cannotRestore(rest.RunRequest{SavepointPath: location}, "FileNotFoundException")
}

func (c *contractTest) takeCheckpoint(id rest.JobID) (number int64, path string) {
	ctx, trigger := c.Context(), newID[rest.TriggerID]()
	c.NoError(c.flink.TriggerCheckpoint(ctx, id, trigger, rest.CheckpointFull))
	checkpoint := c.awaitResult(func() (rest.OperationResult, error) { return c.flink.CheckpointResult(ctx, id, trigger) })
	c.Empty(checkpoint.Failure)
	c.await("the checkpoint's path", func() bool {
		var err error
		path, err = c.flink.CheckpointPath(ctx, id, checkpoint.CheckpointID)
		c.True(err == nil || rest.Is(err, rest.NotFound), "%v", err)
		return path != ""
	})
	return checkpoint.CheckpointID, path
}

// cannotRestore checks that a request fails and leaves a FAILED job that knows no restore point.
func (c *contractTest) cannotRestore(request rest.RunRequest, cause string) {
	request.JobID = newID[rest.JobID]()
	c.Contains(c.failsToRun(rest.ProgramFailed, request), cause)
	c.awaitState(request.JobID, v1beta1.StateFailed)
	c.Contains(c.awaitException(request.JobID).Cause, cause)
	c.Nil(c.finalPoint(request.JobID))
}

func stopAndRestore(c *contractTest) {
	withSink := []string{"--output", c.target.Directory() + "/output"}
	id := c.run(rest.RunRequest{Args: withSink, Configuration: checkpointing(c.target, nil)})
	c.awaitLatest(id)

	// A trigger ID keeps its first result, even a failure.
	failing := rest.SavepointRequest{Trigger: newID[rest.TriggerID](), Directory: UnwritableDirectory}
	failed := c.stop(id, failing)
	c.Equal(rest.OperationResult{
		Done: true, Failure: "java.io.IOException: Failed to create savepoint directory at file:/proc/unwritable",
	}, failed)
	failing.Directory = c.target.Directory()
	c.Equal(failed, c.stop(id, failing))
	c.awaitTasks(id)

	savepoint := c.newSavepoint()
	c.NoError(c.flink.Stop(c.Context(), id, savepoint, false))
	stopped := c.stop(id, savepoint)
	c.Empty(stopped.Failure)
	c.awaitState(id, v1beta1.StateFinished)
	c.Equal(stopped, c.stop(id, savepoint), "the same trigger ID, after the job has ended")
	c.True(c.stop(id, c.newSavepoint()).JobGone, "another trigger ID, after the job has ended")
	latest := c.finalPoint(id)
	c.Equal(stopped.Location, latest.Path)
	c.True(latest.Savepoint && latest.Restorable() && !latest.Restored)
	c.Positive(latest.Size)
	c.NotZero(latest.Time)

	// Without the sink, the savepoint has state that the program lacks.
	c.cannotRestore(rest.RunRequest{SavepointPath: stopped.Location}, "Cannot map checkpoint/savepoint state")
	c.cannotRestore(rest.RunRequest{
		SavepointPath:         stopped.Location,
		AllowNonRestoredState: new(false),
		Configuration:         map[string]string{keyIgnoreState[0]: "true"},
	}, "Cannot map checkpoint/savepoint state")
	restored := c.run(rest.RunRequest{SavepointPath: stopped.Location, AllowNonRestoredState: new(true)})
	c.cancel(restored)
	start := c.finalPoint(restored)
	c.Equal(&rest.RestorePoint{ID: latest.ID, Path: latest.Path, Savepoint: true, Restored: true, Time: start.Time}, start)

	// By default a job leaves the savepoint alone, even after it has checkpointed past it.
	c.checkpointPast(stopped.Location, rest.RunRequest{Args: withSink, Configuration: checkpointing(c.target, nil)})
	c.cancel(c.submit(rest.RunRequest{Args: withSink, SavepointPath: stopped.Location}))
}

// checkpointPast runs a job from path until it has completed a checkpoint of its own.
func (c *contractTest) checkpointPast(path string, request rest.RunRequest) {
	request.SavepointPath = path
	id := c.run(request)
	c.await("a checkpoint", func() bool { return !c.awaitLatest(id).Restored })
	stats, err := c.flink.Checkpoints(c.Context(), id)
	c.NoError(err)
	c.Positive(stats.RestoredID)
	c.Equal(path, stats.RestoredPath)
	c.Greater(stats.Latest.ID, stats.RestoredID, "the numbering goes on from the restored point")
	c.cancel(id)
	c.True(c.finalPoint(id).Restorable())
}

func claimModeInConfiguration(c *contractTest) {
	location := c.stop(c.run(rest.RunRequest{}), c.newSavepoint()).Location
	c.checkpointPast(location, rest.RunRequest{
		Configuration: checkpointing(c.target, map[string]string{keyClaimMode[0]: "CLAIM"}),
	})
	c.cannotRestore(rest.RunRequest{
		Configuration: map[string]string{keyRestorePath[0]: location},
	}, "FileNotFoundException")
}

func retention(c *contractTest) {
	retained := c.submit(rest.RunRequest{Configuration: checkpointing(c.target, nil)})
	dropped := c.submit(rest.RunRequest{
		Configuration: checkpointing(c.target, map[string]string{keyRetention[0]: "NO_EXTERNALIZED_CHECKPOINTS"}),
	})
	inMemory := c.submit(rest.RunRequest{Configuration: map[string]string{keyInterval[0]: "500ms"}})
	bounded := c.submit(rest.RunRequest{Args: []string{"--limit", "5"}, Configuration: checkpointing(c.target, nil)})
	for _, id := range []rest.JobID{retained, dropped, inMemory} {
		c.awaitLatest(id)
		c.cancel(id)
	}

	c.Empty(c.finalPoint(inMemory).Path)
	for _, id := range []rest.JobID{dropped, bounded} {
		c.await("the checkpoint to be discarded", func() bool { return c.finalPoint(id).Discarded })
		latest := c.finalPoint(id)
		c.NotEmpty(latest.Path)
		c.False(latest.Restorable())
	}
	latest := c.finalPoint(retained)
	c.True(latest.Restorable() && !latest.Savepoint)
	resumed := c.submit(rest.RunRequest{SavepointPath: latest.Path})
	c.Equal(latest.Path, c.awaitLatest(resumed).Path)
	c.cancel(resumed)
}

package flinktest

import (
	"fmt"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func snapshotsOnDemand(p *probe) {
	ctx, directory := p.Context(), p.target.Directory()
	id := p.run(rest.RunRequest{Configuration: map[string]string{keyCheckpointDir[0]: directory, keySavepointDir[0]: directory}})
	stats, err := p.flink.Checkpoints(ctx, id)
	p.NoError(err)
	p.Zero(stats)

	trigger := newID[rest.TriggerID]()
	p.NoError(p.flink.TriggerCheckpoint(ctx, id, trigger, rest.CheckpointFull))
	checkpoint := p.awaitResult(func() (rest.OperationResult, error) { return p.flink.CheckpointResult(ctx, id, trigger) })
	p.Empty(checkpoint.Failure)
	var path string
	p.await("the checkpoint's path", func() bool {
		path, err = p.flink.CheckpointPath(ctx, id, checkpoint.CheckpointID)
		p.True(err == nil || rest.Is(err, rest.NotFound), "%v", err)
		return path != ""
	})
	p.Equal(fmt.Sprintf("%s/%s/chk-%d", normalPath(directory), id, checkpoint.CheckpointID), path)

	// The job's own savepoint directory is no default.
	p.failsAs(rest.Refused, p.flink.TriggerSavepoint(ctx, id, rest.SavepointRequest{Trigger: newID[rest.TriggerID]()}))
	savepoint := p.newSavepoint()
	savepoint.Format = v1beta1.FormatNative
	p.NoError(p.flink.TriggerSavepoint(ctx, id, savepoint))
	location := p.savepointResult(id, savepoint.Trigger).Location
	p.Contains(location, normalPath(savepoint.Directory)+"/savepoint-")
	p.True(p.job(id).AllTasksRun())
	p.cancel(id)

	for range 2 {
		disposal, err := p.flink.DisposeSavepoint(ctx, location)
		p.NoError(err)
		p.Empty(p.awaitResult(func() (rest.OperationResult, error) { return p.flink.DisposalResult(ctx, disposal) }).Failure)
	}
	latest := p.finalPoint(id)
	p.Equal(location, latest.Path)
	p.False(latest.Discarded, "the statistics do not learn of a disposal")
	p.cannotRestore(rest.RunRequest{SavepointPath: location}, "FileNotFoundException")
}

// cannotRestore checks that a request fails and leaves a FAILED job that knows no restore point.
func (p *probe) cannotRestore(request rest.RunRequest, cause string) {
	p.Helper()
	request.JobID = newID[rest.JobID]()
	_, err := p.flink.RunJar(p.Context(), p.jar, request)
	p.failsAs(rest.ProgramFailed, err)
	p.Contains(rest.Cause(err), cause)
	p.awaitState(request.JobID, v1beta1.StateFailed)
	p.Contains(p.awaitException(request.JobID).Cause, cause)
	p.Nil(p.finalPoint(request.JobID))
}

func stopAndRestore(p *probe) {
	withSink := []string{"--output", p.target.Directory() + "/output"}
	id := p.run(rest.RunRequest{Args: withSink, Configuration: checkpointing(p.target, nil)})
	p.awaitLatest(id)

	// A trigger ID keeps its first result, even a failure.
	failing := rest.SavepointRequest{Trigger: newID[rest.TriggerID](), Directory: UnwritableDirectory}
	failed := p.stop(id, failing)
	p.Equal(rest.OperationResult{Done: true, Failure: "java.io.IOException: Failed to create savepoint directory at file:/proc/unwritable"}, failed)
	failing.Directory = p.target.Directory()
	p.Equal(failed, p.stop(id, failing))
	p.awaitTasks(id)

	savepoint := p.newSavepoint()
	p.NoError(p.flink.Stop(p.Context(), id, savepoint, false))
	stopped := p.stop(id, savepoint)
	p.Empty(stopped.Failure)
	p.awaitState(id, v1beta1.StateFinished)
	p.Equal(stopped, p.stop(id, savepoint), "the same trigger ID, after the job has ended")
	p.True(p.stop(id, p.newSavepoint()).JobGone, "another trigger ID, after the job has ended")
	latest := p.finalPoint(id)
	p.Equal(stopped.Location, latest.Path)
	p.True(latest.Savepoint && latest.Restorable() && !latest.Restored)
	p.Positive(latest.Size)
	p.NotZero(latest.Time)

	// Without the sink, the savepoint has state that the program lacks.
	p.cannotRestore(rest.RunRequest{SavepointPath: stopped.Location}, "Cannot map checkpoint/savepoint state")
	restored := p.run(rest.RunRequest{SavepointPath: stopped.Location, AllowNonRestoredState: true})
	p.cancel(restored)
	start := p.finalPoint(restored)
	p.Equal(&rest.RestorePoint{ID: latest.ID, Path: latest.Path, Savepoint: true, Restored: true, Time: start.Time}, start)

	// By default a job leaves the savepoint alone, even after it has checkpointed past it.
	p.checkpointPast(stopped.Location, rest.RunRequest{Args: withSink, Configuration: checkpointing(p.target, nil)})
	p.cancel(p.submit(rest.RunRequest{Args: withSink, SavepointPath: stopped.Location}))
}

// checkpointPast runs a job from path until it has completed a checkpoint of its own.
func (p *probe) checkpointPast(path string, request rest.RunRequest) {
	p.Helper()
	request.SavepointPath = path
	id := p.run(request)
	p.await("a checkpoint", func() bool { return !p.awaitLatest(id).Restored })
	p.cancel(id)
	p.True(p.finalPoint(id).Restorable())
}

func claimModeInConfiguration(p *probe) {
	location := p.stop(p.run(rest.RunRequest{}), p.newSavepoint()).Location
	p.checkpointPast(location, rest.RunRequest{Configuration: checkpointing(p.target, map[string]string{keyClaimMode[0]: "CLAIM"})})
	p.cannotRestore(rest.RunRequest{Configuration: map[string]string{keyRestorePath[0]: location}}, "FileNotFoundException")
}

func retention(p *probe) {
	retained := p.submit(rest.RunRequest{Configuration: checkpointing(p.target, nil)})
	dropped := p.submit(rest.RunRequest{Configuration: checkpointing(p.target, map[string]string{keyRetention[0]: "NO_EXTERNALIZED_CHECKPOINTS"})})
	inMemory := p.submit(rest.RunRequest{Configuration: map[string]string{keyInterval[0]: "500ms"}})
	bounded := p.submit(rest.RunRequest{Args: []string{"--limit", "5"}, Configuration: checkpointing(p.target, nil)})
	for _, id := range []rest.JobID{retained, dropped, inMemory} {
		p.awaitLatest(id)
		p.cancel(id)
	}

	p.Empty(p.finalPoint(inMemory).Path)
	for _, id := range []rest.JobID{dropped, bounded} {
		p.await("the checkpoint to be discarded", func() bool { return p.finalPoint(id).Discarded })
		latest := p.finalPoint(id)
		p.NotEmpty(latest.Path)
		p.False(latest.Restorable())
	}
	latest := p.finalPoint(retained)
	p.True(latest.Restorable() && !latest.Savepoint)
	resumed := p.submit(rest.RunRequest{SavepointPath: latest.Path})
	p.Equal(latest.Path, p.awaitLatest(resumed).Path)
	p.cancel(resumed)
}

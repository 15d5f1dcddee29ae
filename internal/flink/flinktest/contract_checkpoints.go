package flinktest

import (
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func (p *probe) checkpointConfig(id rest.JobID) rest.CheckpointConfig {
	p.Helper()
	config, err := p.flink.CheckpointConfig(p.Context(), id)
	p.NoError(err)
	return config
}

func (p *probe) checkpoints(id rest.JobID) rest.Checkpoints {
	p.Helper()
	stats, err := p.flink.Checkpoints(p.Context(), id)
	p.NoError(err)
	return stats
}

func mainOverridesRetention(p *probe) {
	configured := p.run(rest.RunRequest{Configuration: checkpointing(p.target, nil)})
	expected := rest.CheckpointConfig{Interval: 500 * time.Millisecond, Timeout: 10 * time.Minute, RetainedOnCancel: true}
	p.Equal(expected, p.checkpointConfig(configured))
	p.cancel(configured)

	overridden := p.run(rest.RunRequest{
		Args:          []string{"--set", keyRetention[0], "DELETE_ON_CANCELLATION"},
		Configuration: checkpointing(p.target, nil),
	})
	expected.RetainedOnCancel = false
	p.Equal(expected, p.checkpointConfig(overridden))
	p.NotEmpty(p.awaitLatest(overridden).Path, "the path does not tell")
	p.cancel(overridden)
	p.await("the checkpoint to be discarded", func() bool { return p.finalPoint(overridden).Discarded })
	p.Equal(expected, p.checkpointConfig(overridden), "after the job's end")

	never := p.run(rest.RunRequest{})
	p.Zero(p.checkpointConfig(never).Interval)
	p.cancel(never)
}

func changelogNeedsAnotherClaimMode(p *probe) {
	savepoint := p.stop(p.run(rest.RunRequest{}), p.newSavepoint()).Location
	withChangelog := func(claimMode string) map[string]string {
		return checkpointing(p.target, map[string]string{keyChangelog[0]: "true", keyClaimMode[0]: claimMode})
	}
	unclaimed := p.submit(rest.RunRequest{SavepointPath: savepoint, Configuration: withChangelog("NO_CLAIM")})
	p.Contains(p.awaitException(unclaimed).Cause, "does not support enforcing a full snapshot")
	p.True(p.checkpointConfig(unclaimed).Changelog)
	p.cancel(unclaimed)

	p.checkpointPast(savepoint, rest.RunRequest{Configuration: withChangelog("LEGACY")})
	// The savepoint is still there.
	p.cancel(p.submit(rest.RunRequest{SavepointPath: savepoint}))
}

func failingCheckpoints(p *probe) {
	id := p.run(rest.RunRequest{Args: []string{"--stall-while", "/"}, Configuration: checkpointing(p.target, map[string]string{
		keyTimeout[0]: "200ms", keyTolerated[0]: "1000",
	})})
	p.await("three failures in a row", func() bool { return p.checkpoints(id).FailedInARow >= 3 })
	p.Equal(CheckpointExpired, p.checkpoints(id).Failure)
	p.True(p.job(id).AllTasksRun(), "the list of jobs does not tell")
	p.cancel(id)
}

func restartBetweenTwoLists(p *probe) {
	id := p.run(rest.RunRequest{Args: []string{"--fail-after", "2000"}, Configuration: checkpointing(p.target, nil)})
	before := p.job(id)
	p.await("the tasks to run again", func() bool {
		failure, job := p.awaitException(id), p.job(id)
		return job.AllTasksRun() && failure.Time.After(before.StartTime) && job.TasksChanged.After(failure.Time)
	})
	after := p.job(id)
	p.Equal(before.StartTime, after.StartTime)
	p.False(after.Now.Before(after.TasksChanged))
	p.cancel(id)
}

func batchJob(p *probe) {
	id := p.submit(rest.RunRequest{Configuration: checkpointing(p.target, map[string]string{keyRuntimeMode[0]: "BATCH"})})
	p.await("a task", func() bool { return p.job(id).Tasks.Running > 0 })
	batch, err := p.flink.IsBatch(p.Context(), id)
	p.NoError(err)
	p.True(batch)
	p.Zero(p.checkpointConfig(id))
	p.Zero(p.checkpoints(id))
	p.cancel(id)

	streaming := p.run(rest.RunRequest{})
	batch, err = p.flink.IsBatch(p.Context(), streaming)
	p.NoError(err)
	p.False(batch)
	p.cancel(streaming)
}

// waitingJobHidesItsCheckpoints makes an adaptive job wait by asking for more slots than the cluster has.
func waitingJobHidesItsCheckpoints(p *probe) {
	id := p.run(rest.RunRequest{Args: []string{"--fail-after", "3000"}, Configuration: checkpointing(p.target, nil)})
	p.await("a checkpoint", func() bool { return p.checkpoints(id).Completed > 0 })
	requirements, err := p.flink.Requirements(p.Context(), id)
	p.NoError(err)
	for vertex := range requirements {
		requirements[vertex] = rest.VertexRequirements{Parallelism: rest.Bounds{Lower: contractSlots + 1, Upper: contractSlots + 1}}
	}
	p.NoError(p.flink.SetRequirements(p.Context(), id, requirements))
	p.awaitState(id, v1beta1.StateCreated)
	p.False(p.job(id).HasTasks())
	p.await("empty statistics", func() bool { return p.checkpoints(id) == rest.Checkpoints{} })

	p.cancel(id)
	p.False(p.job(id).HasTasks())
	p.Zero(p.checkpoints(id))
}

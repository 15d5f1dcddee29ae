package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// jobIn returns Flink's row for the subject's job, or nil.
func (s *subject) jobIn(answer lifecycle.FlinkState) *rest.Job {
	if run := s.Run(); run != nil {
		return answer.Job(run.JobID)
	}
	return nil
}

// listJobs polls the JobManager. Flink leaves a job whose JobMaster does not answer out of its list, so a list
// without the subject's job counts as an answer only if Flink also says that it does not know the job.
func (e *engine) listJobs(ctx context.Context, s *subject, seen *sight) lifecycle.FlinkState {
	answer, run := e.ask(ctx, s.clusterKey(), seen), s.Run()
	mayExist := run != nil && run.JobID != "" && (run.End == nil || !run.End.RestorePointResolved) &&
		(s.Kind == workload.Application || run.Step != v1beta1.RunPreparing)
	if !answer.Answers() || !mayExist || s.jobIn(answer) != nil {
		return answer
	}
	lookup, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	known, err := e.flinkAt(seen).HasJob(lookup, rest.JobID(run.JobID))
	switch {
	case err != nil:
		return lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: seen.address + ": the job does not answer: " + rest.Cause(err)}
	case !known:
		return answer
	}
	answer = e.ask(ctx, s.clusterKey(), seen) // It may have been submitted since the first list.
	if answer.Answers() && s.jobIn(answer) == nil {
		return lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: seen.address + ": it knows the job, and does not list it"}
	}
	return answer
}

// inspectJob asks Flink for the details. One that cannot be read is missing, and blocks only what needs it.
func (e *engine) inspectJob(ctx context.Context, s *subject, seen *sight, world *lifecycle.ObservedState) {
	flink, details := e.flinkAt(seen), world.Live
	if s.Kind == workload.SessionJob {
		jars, err := flink.Jars(ctx)
		if err != nil && !rest.Is(err, rest.Refused) { // Refused where web submission is off.
			world.Flink = lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: seen.address + ": " + rest.Cause(err)}
			return
		}
		for _, jar := range jars {
			if strings.HasPrefix(jar.Name, uploadPrefix(s)) {
				details.Jars = append(details.Jars, jar.ID)
			}
		}
	}
	if ledger := s.Status.Sluice; ledger != nil && ledger.Stop != nil && ledger.Stop.TriggerID != "" {
		result, err := flink.SavepointResult(ctx, rest.JobID(ledger.Run.JobID), rest.TriggerID(ledger.Stop.TriggerID))
		if err == nil {
			details.StopSavepoint = &result
		} else if !rest.Is(err, rest.NotFound) {
			details.ReadError = rest.Cause(err)
		}
	}
	if job := s.jobIn(world.Flink); job != nil {
		inspectCheckpoints(ctx, flink, s, job, details)
		inspectTasks(ctx, flink, s.Run(), job, details)
	}
}

// inspectCheckpoints gives the statistics of a job with state only together with its settings, since a stop is
// chosen from both.
func inspectCheckpoints(ctx context.Context, flink *rest.Client, s *subject, job *rest.Job, details *lifecycle.LiveState) {
	var (
		checkpoints rest.Checkpoints
		config      rest.CheckpointConfig
		final       bool
		err         error
	)
	if job.State.Terminal() {
		checkpoints, final, err = flink.FinalCheckpoints(ctx, job.ID)
	} else {
		checkpoints, err = flink.Checkpoints(ctx, job.ID)
	}
	needsConfig := s.MayKeepState()
	if job.State.Terminal() {
		needsConfig = final && job.HasTasks() // A stateless job may be made stateful before its next run.
	}
	if err == nil && needsConfig {
		config, err = flink.CheckpointConfig(ctx, job.ID)
		if err == nil {
			details.CheckpointConfig = &config
		}
	}
	switch {
	case err == nil:
		details.Checkpoints, details.CheckpointsFinal = &checkpoints, final
	case job.State.Terminal() || job.AllTasksRun():
		details.ReadError = rest.Cause(err)
	}
}

// inspectTasks reads why tasks do not run, or have restarted.
func inspectTasks(ctx context.Context, flink *rest.Client, run *v1beta1.Run, job *rest.Job, details *lifecycle.LiveState) {
	stopped := job.State == v1beta1.StateFinished || job.State == v1beta1.StateCanceled
	unchanged := job.AllTasksRun() && job.TasksChanged.UnixMilli() == run.TasksChanged
	if !unchanged && (!stopped || !job.HasTasks()) {
		exceptions, err := flink.Exceptions(ctx, job.ID)
		details.Exceptions, details.ExceptionsRead = exceptions, err == nil
	}
	if details.ExceptionsRead && job.State == v1beta1.StateFailed && !job.HasTasks() {
		// The adaptive scheduler does not add the failure of a job without tasks to the job's history.
		if cause, _ := flink.Failure(ctx, job.ID); cause != "" {
			details.Exceptions = slices.Insert(details.Exceptions, 0, rest.Exception{Cause: cause, Time: job.EndTime})
		}
	}
	// A batch job is told from one that lacks slots, and from one that could take a savepoint.
	noCheckpoints := details.CheckpointConfig != nil && *details.CheckpointConfig == rest.CheckpointConfig{}
	if !run.Batch && job.State == v1beta1.StateRunning && job.Tasks.Running > 0 && (!job.AllTasksRun() || noCheckpoints) {
		details.Batch, _ = flink.IsBatch(ctx, job.ID)
	}
}

package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// readFlink polls the JobManager, and adds the details of the workload's job to the live state. A detail that cannot
// be read is left out, and holds up only the decisions that need it.
func (o *Observer) readFlink(
	ctx context.Context, scope *Scope, objects *ClusterObjects, live *lifecycle.LiveState,
) lifecycle.FlinkState {
	answer := o.listJobs(ctx, scope, objects)
	if !answer.Answers() {
		return answer
	}
	jobManager := objects.RESTClient(o.Flink)
	if scope.Kind == workload.SessionJob {
		jars, err := jobManager.Jars(ctx)
		// A cluster on which web submission is off refuses the request, and has no jars.
		if err != nil && !rest.Is(err, rest.Refused) {
			return failedPoll(objects, rest.Cause(err))
		}
		for _, jar := range jars {
			if strings.HasPrefix(jar.Name, scope.JarPrefix()) {
				live.Jars = append(live.Jars, jar.ID)
			}
		}
	}
	if state := scope.Status.Sluice; state != nil && state.Stop != nil && state.Stop.TriggerID != "" {
		result, err := jobManager.SavepointResult(ctx, rest.JobID(state.Run.JobID), rest.TriggerID(state.Stop.TriggerID))
		if err == nil {
			live.StopSavepoint = &result
		} else if !rest.Is(err, rest.NotFound) {
			live.ReadError = rest.Cause(err)
		}
	}
	if job := scope.JobIn(answer); job != nil {
		err := readCheckpoints(ctx, jobManager, scope, job, live)
		// Flink has no statistics for a job that is still starting, which is no error.
		if err != nil && (job.State.Terminal() || job.AllTasksRun()) {
			live.ReadError = rest.Cause(err)
		}
		readTasks(ctx, jobManager, scope.Run(), job, live)
	}
	return answer
}

// listJobs polls the JobManager. Flink leaves a job whose JobMaster does not answer out of its list. So a list without
// the workload's job counts as an answer only if Flink also says that it does not know the job.
func (o *Observer) listJobs(ctx context.Context, scope *Scope, objects *ClusterObjects) lifecycle.FlinkState {
	answer := o.pollNow(ctx, scope.clusterName(), objects)
	if !answer.Answers() || !jobMayExist(scope) || scope.JobIn(answer) != nil {
		return answer
	}
	lookup, cancel := context.WithTimeout(ctx, PollTimeout)
	defer cancel()
	known, err := objects.RESTClient(o.Flink).HasJob(lookup, rest.JobID(scope.Run().JobID))
	if err != nil {
		return failedPoll(objects, "the job does not answer: "+rest.Cause(err))
	}
	if !known {
		return answer
	}
	// The job may have been submitted since the first list.
	answer = o.pollNow(ctx, scope.clusterName(), objects)
	if answer.Answers() && scope.JobIn(answer) == nil {
		return failedPoll(objects, "it knows the job, and does not list it")
	}
	return answer
}

func jobMayExist(scope *Scope) bool {
	run := scope.Run()
	return mayHoldState(run) && run.JobID != "" && (scope.Kind == workload.Application || run.Step != v1beta1.RunPreparing)
}

// mayHoldState reports whether there is a run, and its final restore point is not recorded yet.
func mayHoldState(run *v1beta1.Run) bool {
	return run != nil && (run.End == nil || !run.End.RestorePointResolved)
}

func failedPoll(objects *ClusterObjects, cause string) lifecycle.FlinkState {
	return lifecycle.FlinkState{Poll: lifecycle.PollFailed, Error: objects.address + ": " + cause}
}

// readCheckpoints gives the statistics of a job with state only together with its checkpoint settings, since the way
// to stop the job is chosen from both.
func readCheckpoints(
	ctx context.Context, jobManager *rest.Client, scope *Scope, job *rest.Job, live *lifecycle.LiveState,
) (err error) {
	var checkpoints rest.Checkpoints
	final := false
	needsConfig := scope.MayKeepState()
	if job.State.Terminal() {
		checkpoints, final, err = jobManager.FinalCheckpoints(ctx, job.ID)
		// Even a stateless job needs them now, since it may be made stateful before its next run.
		needsConfig = final && job.HasTasks()
	} else {
		checkpoints, err = jobManager.Checkpoints(ctx, job.ID)
	}
	if err != nil {
		return err
	}
	if needsConfig {
		config, err := jobManager.CheckpointConfig(ctx, job.ID)
		if err != nil {
			return err
		}
		live.CheckpointConfig = &config
	}
	live.Checkpoints = &checkpoints
	live.CheckpointsFinal = final
	return nil
}

// readTasks reads why the job's tasks do not run, or have restarted.
func readTasks(ctx context.Context, jobManager *rest.Client, run *v1beta1.Run, job *rest.Job, live *lifecycle.LiveState) {
	stopped := job.HasTasks() && (job.State == v1beta1.StateFinished || job.State == v1beta1.StateCanceled)
	unchanged := job.AllTasksRun() && job.TasksChanged.UnixMilli() == run.TasksChanged
	if !stopped && !unchanged {
		exceptions, err := jobManager.Exceptions(ctx, job.ID)
		live.Exceptions = exceptions
		live.ExceptionsRead = err == nil
	}
	if live.ExceptionsRead && job.State == v1beta1.StateFailed && !job.HasTasks() {
		// The adaptive scheduler does not add the failure of a job without tasks to the job's history.
		if cause, _ := jobManager.Failure(ctx, job.ID); cause != "" {
			live.Exceptions = slices.Insert(live.Exceptions, 0, rest.Exception{Cause: cause, Time: job.EndTime})
		}
	}
	// A batch job looks like one that lacks slots, or like one that could take a savepoint, so Flink is asked.
	takesNoCheckpoints := live.CheckpointConfig != nil && *live.CheckpointConfig == rest.CheckpointConfig{}
	someTasksRun := job.State == v1beta1.StateRunning && job.Tasks.Running > 0
	if !run.Batch && someTasksRun && (!job.AllTasksRun() || takesNoCheckpoints) {
		live.Batch, _ = jobManager.IsBatch(ctx, job.ID)
	}
}

package lifecycle

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// standing says how a run that is left alone is doing.
func (p *pass) standing(job *rest.Job) situation {
	switch {
	case !p.Flink.Answers:
		return p.jobManagerDown()
	case p.Kind == SessionCluster && p.Flink.TaskManagers == 0 && p.Deployed().Cluster.TaskManagers() > 0:
		return progressing(reasonWaitingForSlots, "The JobManager answers, and no TaskManager has registered yet.").because(p.Cluster.Trouble)
	case p.Kind == SessionCluster:
		return ready(reasonClusterReady, "The JobManager answers.")
	case job == nil && !p.Cluster.Original && p.Deployed().Config.HighAvailability():
		return progressing(reasonJobStarting, "The JobManager has restarted, and lists no job. Either main() has not submitted it yet, "+
			"or it ended before the restart, and Flink does not run it again.").because(p.Cluster.Broken)
	case job == nil:
		return progressing(reasonJobStarting, "The JobManager answers, and main() has not submitted the job yet.").because(p.Cluster.Broken)
	case p.tasksRun(job):
		return p.standingWithTasks(job)
	default:
		return p.standingWithoutTasks(job)
	}
}

func (p *pass) standingWithTasks(job *rest.Job) situation {
	run := p.ledger.Run
	wasReady := meta.IsStatusConditionTrue(p.Status.Conditions, v1beta1.ConditionReady)
	switch {
	case !p.recovered(job):
		return p.restarting()
	case run.CheckpointFailure != "" && p.stateful():
		return stalled(reasonCheckpointsFailing, "The job runs, and its checkpoints keep failing: %s", run.CheckpointFailure)
	case run.TasksChanged != 0 && p.mayHaveRestarted(job) && !wasReady:
		return progressing(reasonJobStarting, "The tasks have started again. Waiting to learn whether they had failed.")
	case run.Batch:
		return ready(ReasonJobRunning, "The batch job runs.")
	default:
		return ready(ReasonJobRunning, "All tasks run.")
	}
}

func (p *pass) standingWithoutTasks(job *rest.Job) situation {
	exception, restarts := p.Details.exception(), p.ledger.Run.Restarts
	failing := job.State == v1beta1.StateRestarting && exception != "" && !isLackOfSlots(exception)
	switch {
	case p.Cluster.Trouble != nil && !failing:
		return situation{}.because(p.Cluster.Trouble)
	case restarts != nil && restarts.Count >= restartsToStall:
		return p.restarting()
	case exception != "" && (job.HasTasks() || failing):
		return progressing(reasonJobRestarting, "The job restarts after a failure: %s", exception)
	case job.State == v1beta1.StateRunning || job.State == v1beta1.StateCreated:
		return progressing(reasonWaitingForSlots, "%d of %d tasks run, and %d TaskManagers have registered.",
			job.Tasks.Running, job.Tasks.Total, p.Flink.TaskManagers)
	default:
		return progressing(reasonJobStarting, "The job is %s.", job.State)
	}
}

func (p *pass) jobManagerDown() situation {
	switch {
	case p.Kind == SessionJob:
		return p.waitForHost().situation
	case p.Cluster.Incarnation == "":
		return progressing(reasonJobManagerStarting, "Waiting for the JobManager's container to start.").because(p.Cluster.Broken)
	default:
		return progressing(ReasonJobManagerUnreachable, "Waiting for the JobManager's REST API: %s", p.Flink.Error).because(p.Cluster.Broken)
	}
}

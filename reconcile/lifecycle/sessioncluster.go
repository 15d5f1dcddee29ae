package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func holdsState(job Dependent) bool { return job.HoldsState }

// dependents names the session jobs that match, or returns "".
func (p *pass) dependents(match func(Dependent) bool) string {
	var names []string
	for _, job := range p.Details.Dependents {
		if match(job) {
			names = append(names, job.Name)
		}
	}
	return listed(names)
}

func listed(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (p *pass) keepsJobs() bool { return KeepsJobs(p.Deployed(), p.target()) }

// KeepsJobs reports whether a session cluster's jobs come back by themselves after a restart from one plan into another.
func KeepsJobs(from, to *Plan) bool {
	before, after := from.Config, to.Config
	return before.HighAvailability() && after.HighAvailability() && before.KubernetesHA() == after.KubernetesHA() &&
		from.Cluster.Version == to.Cluster.Version && before.Text(flink.KeyHAStorageDir) == after.Text(flink.KeyHAStorageDir)
}

// restsOnJobManager reports whether only the present JobManager may know where a job's state is. High availability
// brings back a job that runs, and not the outcome of a submission or of an end.
func (p *pass) restsOnJobManager(dependent Dependent) bool {
	ended := slices.ContainsFunc(p.Flink.Jobs, func(job rest.Job) bool {
		return string(job.ID) == dependent.JobID && (job.State.Terminal() || job.State == v1beta1.StateCancelling)
	})
	// Without an answer, any job may have ended.
	return dependent.HoldsState && (dependent.Changing || ended || !p.Flink.Answers)
}

func (p *pass) beginClusterStop() step {
	if waiting, held := p.heldByJobs(); held {
		return waiting
	}
	p.ledger.Stop = &v1beta1.Stop{Method: v1beta1.StopRemove, Time: p.now, StopJobsFirst: !p.deleting() && !p.keepsJobs()}
	return progressing(reasonStopping, "Stopping the cluster.").wait()
}

// stoppingCluster lists the jobs after the stop is stored, and a job reads the cluster after its run is stored.
// So one of the two always sees the other.
func (p *pass) stoppingCluster() step {
	stop, holders, unrecorded := p.ledger.Stop, p.dependents(holdsState), p.dependents(p.restsOnJobManager)
	forgotten := p.Cluster.Incarnation == "" && !p.Deployed().Config.HighAvailability()
	if waiting, held := p.heldByJobs(); held {
		return waiting
	}
	switch {
	case p.deleting():
	case !stop.StopJobsFirst && !p.keepsJobs() && p.Flink.Answers:
		stop.StopJobsFirst = true
		return progressing(reasonStopping, "Stopping the cluster.").wait()
	case !stop.StopJobsFirst && unrecorded != "" && (p.Flink.Answers || p.Cluster.Incarnation != "" && p.since(stop.Time) < patience):
		return progressing(reasonWaitingForJobs, "Waiting for these jobs to finish starting or stopping: %s.", unrecorded).wait()
	case !stop.StopJobsFirst || holders == "" || forgotten:
	case !p.mustStop():
		p.ledger.Stop = nil
		return progressing(reasonDeploying, "The edit was taken back.").wait()
	default:
		return progressing(reasonWaitingForJobs, "The cluster will forget its jobs, so it waits for these to stop with their state: %s.", holders).wait()
	}
	return progressing(reasonStopping, "Removing the cluster.").then(RemoveCluster)
}

package autoscale

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/autoscale"
)

// job is a workload, with what Flink has said about its current run.
type job struct {
	*workload.Workload
	settings *flink.AutoscalerSettings
	// config is nil until the run was sampled, and metrics while it cannot be.
	config  *runConfig
	metrics *rest.JobMetrics
}

// runConfig is fixed for the life of a job in Flink.
type runConfig struct {
	// checkpointInterval is zero if the job takes no checkpoints.
	checkpointInterval time.Duration
	// defaultParallelism is read only if Flink ignores the parallelism of single vertices.
	defaultParallelism int
}

// describe returns what a decision needs to know about the job.
func (j job) describe() autoscale.Job {
	cluster := j.Desired.Cluster
	size, _ := cluster.ProcessSize(flink.TaskManager)
	return autoscale.Job{
		InPlace:             j.rescalesInPlace(),
		SameParallelism:     j.hasSameParallelism(),
		DefaultParallelism:  ptr.Deref(j.config, runConfig{}).defaultParallelism,
		AdviceOnly:          j.whyAdviceOnly(),
		Applied:             isApplied(j.Workload),
		SizesIgnored:        j.sizesIgnored(),
		Failure:             j.failure(),
		SlotsPerTaskManager: cluster.Config.Slots(),
		TaskManagerCPU:      cluster.Config.Float(flink.TaskManager.KubernetesKey("cpu.amount"), float64(cluster.Config.Slots())),
		TaskManagerMemory:   int64(size),
	}
}

// pendingRescale returns the rescale that is being checked, or nil.
func pendingRescale(w *workload.Workload) *v1beta1.Rescale {
	if w.Decisions == nil {
		return nil
	}
	return w.Decisions.Rescale
}

// mayBeSampled reports whether a streaming job runs, and the user has not asked to replace it.
func mayBeSampled(w *workload.Workload) bool {
	run := w.Run()
	return run != nil && run.Step == v1beta1.RunStarted && run.WasRunning && !run.Batch && w.Status.Sluice.Stop == nil &&
		(!w.EditedByUser() || pendingRescale(w) != nil)
}

// isApplied reports whether the life cycle has done all that the desired spec asks of it.
func isApplied(w *workload.Workload) bool {
	run := w.Run()
	if run == nil || w.Edited() || w.Status.Sluice.Stop != nil {
		return false
	}
	started := run.Step == v1beta1.RunStarted || run.Step == v1beta1.RunEnded
	return started && !run.RescalePending && !run.Outdated
}

// takesCheckpoints goes by the status and the spec for a job that cannot be sampled.
func (j job) takesCheckpoints() bool {
	if j.config != nil {
		return j.config.checkpointInterval > 0
	}
	return j.Desired.TakesCheckpoints(j.Run())
}

// restartDropsState reports whether the job has state, which its upgradeMode does not keep.
func (j job) restartDropsState() bool {
	run := j.Run()
	return !j.Stateful() && (j.takesCheckpoints() || run != nil && run.From.Path != "")
}

// tunesMemory reports whether a rescale also changes the TaskManagers, which needs a restart.
func (j job) tunesMemory() bool {
	return j.Kind == workload.Application && j.settings.MemoryTuning && !j.restartDropsState()
}

// takesRequirements reports whether the running job can be given a new parallelism. Flink then restarts its tasks from
// the last checkpoint, so a job with state must take them.
func (j job) takesRequirements() bool {
	hasState := j.Stateful() || j.restartDropsState()
	return j.Desired.RescalesInPlace() && (j.takesCheckpoints() || !hasState)
}

func (j job) rescalesInPlace() bool { return j.takesRequirements() && !j.tunesMemory() }

// hasSameParallelism reports whether only the default parallelism can size the job.
func (j job) hasSameParallelism() bool {
	return !j.Desired.StartsWithOverrides() && !j.takesRequirements()
}

func (j job) sizesIgnored() bool {
	switch {
	case j.Decisions == nil || !isApplied(j.Workload) || j.Desired.StartsWithOverrides():
		return false
	case j.hasSameParallelism():
		return j.Decisions.DefaultParallelism == 0
	default:
		return !isSizedBySluice(j.Workload)
	}
}

func (j job) whyAdviceOnly() string {
	cluster := j.Desired.Cluster
	switch {
	case cluster.Version.Before(flink.V1_17):
		return "the autoscaler needs Flink 1.17 or later"
	case cluster.Config.ReactiveMode():
		return "in reactive mode, the number of TaskManagers decides the parallelism"
	case j.EditedByUser():
		return "an edit of the spec is not applied yet"
	case j.Status.Sluice.Rollback && pendingRescale(j.Workload) == nil:
		return "the spec was rolled back"
	case j.restartDropsState() && !j.rescalesInPlace():
		return "the job has state, which a restart with upgradeMode stateless would drop"
	case j.hasSameParallelism() && j.ignoresDefaultParallelism():
		return "the job's code sets its parallelism, and this Flink can only change the default one"
	case j.hasSameParallelism() && j.mayDropOperatorState():
		return "a new default parallelism can change how operators are chained, and allowNonRestoredState would " +
			"then drop their state"
	default:
		return ""
	}
}

// ignoresDefaultParallelism reports whether the code sets the parallelism of the whole job, or of each vertex.
func (j job) ignoresDefaultParallelism() bool {
	switch {
	case j.metrics == nil || !isApplied(j.Workload):
		return false
	case j.config.defaultParallelism != j.JobToStart().Parallelism:
		return true
	case pendingRescale(j.Workload) != nil:
		return false // The job may only be short of slots.
	}
	return !slices.ContainsFunc(j.metrics.Vertices, func(vertex rest.Vertex) bool {
		return vertex.Parallelism == j.config.defaultParallelism
	})
}

// mayDropOperatorState reports whether Flink would pass over state whose operator has got another ID.
func (j job) mayDropOperatorState() bool {
	return j.Stateful() && j.Desired.Job.AllowsNonRestoredState()
}

// failure returns what is wrong with the job, unless its size cannot be the cause.
func (j job) failure() string {
	summary := conditions.Get(&j.Status.ConditionedStatus)
	if summary.State != conditions.Stalled {
		return ""
	}
	switch summary.Reason {
	case v1beta1.ReasonSpecRefused, v1beta1.ReasonClusterNotReady, v1beta1.ReasonClusterMissing,
		v1beta1.ReasonPreflightRunning, v1beta1.ReasonPreflightFailed:
		return ""
	case v1beta1.ReasonCheckpointsFailing:
		// Back pressure makes checkpoints time out, and this reason lasts until the first one after a rescale in place.
		if j.rescalesInPlace() {
			return ""
		}
	default:
	}
	return summary.WithoutDeadline().Message
}

func (j job) hasFailed() bool {
	run := j.Run()
	return run != nil && run.End != nil && run.End.State == v1beta1.StateFailed
}

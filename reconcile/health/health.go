// Package health judges a running job from slow, periodic samples of its checkpoints and restarts. It finds
// checkpoints that keep failing, reports an application's state size, and runs the opt-in health check. It does no I/O
// and reads no clock.
//
// Begin with Assess. This package owns status.sluice.run.checkpointFailure and two keys of status.clusterInfo. It asks
// for a restart with a lifecycle.Request.
package health

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// The shortest and the longest time between two samples of a job.
const (
	MinInterval = 30 * time.Second
	MaxInterval = 3 * time.Minute
)

// The keys of status.clusterInfo that this package owns.
const (
	InfoStateSize   = "state-size"
	InfoHealthCheck = "ClusterHealthInfo"
)

// ShouldSample reports whether the resource is an application or a stateful session job that is being left to run.
func ShouldSample(w *workload.Workload) bool {
	run := w.Run()
	if run == nil || w.ManagedByOtherOperator() || w.DecodeError != "" || w.Deleting() {
		return false
	}
	started := run.Step == v1beta1.RunStarted && w.Status.JobStatus.StartTime != ""
	stopping := run.Outdated || w.Status.Sluice.Stop != nil
	hasResults := w.Kind == workload.Application || w.Stateful()
	return started && !stopping && hasResults && (run.WasRunning || CheckEnabled(w))
}

// CheckEnabled reports whether the resource has opted in to the health check. Only an application can.
func CheckEnabled(w *workload.Workload) bool {
	return w.Kind == workload.Application && w.Desired.Operator.HealthCheck
}

// Interval returns how long to wait after the last sample, which may be nil. Without the health check, a job is
// sampled no more often than its checkpoints can change.
func Interval(w *workload.Workload, last *Sample) time.Duration {
	switch {
	case CheckEnabled(w) || last == nil:
		return MinInterval
	case w.Stateful() && last.Config.Interval > 0:
		return min(max(last.Config.Interval, MinInterval), MaxInterval)
	default:
		return MaxInterval
	}
}

// Assess returns the status that follows from a sample, and the event of a restart, if there is to be one. The
// decision has no action: the workload's own controller derives the conditions and restarts the job.
func Assess(w *workload.Workload, sample *Sample) lifecycle.Decision {
	request := lifecycle.Request{Checkpoints: &sample.Checkpoints}
	var check *checkState
	if CheckEnabled(w) {
		check = loadCheckState(w)
		check.update(sample, w.Desired.Operator)
		if !check.Result.Healthy {
			request.Restart = conditions.Explain(v1beta1.ReasonRestartUnhealthyJob,
				"Restarting the unhealthy job: %s.", check.Result.Error)
		}
	}
	decision := lifecycle.Apply(w, request)
	decision.Status.Sluice.Run.CheckpointFailure = checkpointFailure(w, sample)
	if w.Kind != workload.SessionJob {
		fillClusterInfo(decision.Status, sample, check)
	}
	return decision
}

// checkpointFailure returns why the checkpoints of a stateful job keep failing, or "".
func checkpointFailure(w *workload.Workload, sample *Sample) string {
	stats, recorded := sample.Checkpoints, w.Run().CheckpointFailure
	// The logged cause differs for each checkpoint. It is recorded anew only when Flink's own message changes.
	isNews := recorded == "" || !strings.HasPrefix(recorded, stats.Failure)
	// Empty statistics, as after a restart of the JobManager, do not show that the cause has gone.
	succeeds := stats.FailedInARow == 0 && sample.unlistedFailures == 0 && sample.hasOwnCheckpoint()
	switch {
	case !w.Stateful(), succeeds:
		return ""
	case sample.CheckpointsFail() && isNews:
		return w.Redact(cmp.Or(stats.Failure, "They cannot be triggered.") + " " + sample.LoggedCause)
	default:
		return recorded
	}
}

// fillClusterInfo sets this package's keys. The check is nil if the health check is off.
func fillClusterInfo(status *v1beta1.FlinkDeploymentStatus, sample *Sample, check *checkState) {
	if status.ClusterInfo == nil {
		status.ClusterInfo = map[string]string{}
	}
	if sample.hasOwnCheckpoint() {
		status.ClusterInfo[InfoStateSize] = strconv.FormatInt(sample.Checkpoints.Latest.Size, 10)
	}
	delete(status.ClusterInfo, InfoHealthCheck)
	if check != nil {
		text, _ := json.Marshal(check)
		status.ClusterInfo[InfoHealthCheck] = string(text)
	}
}

package health

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// checkState is what the health check remembers between two samples. It is stored in status.clusterInfo, in the
// Apache operator's shape. Its times are in epoch milliseconds.
type checkState struct {
	Time int64 `json:"timeStamp"`
	// Restarts is Flink's count at RestartsSince, when the current window began. Both are zero until Flink has a count.
	Restarts      int64 `json:"numRestarts"`
	RestartsSince int64 `json:"numRestartsEvaluationTimeStamp"`
	// Checkpoints is the number of completed checkpoints, which has not changed since CheckpointsSince.
	Checkpoints      int64 `json:"numCompletedCheckpoints"`
	CheckpointsSince int64 `json:"numCompletedCheckpointsIncreasedTimeStamp"`
	Result           struct {
		Healthy bool   `json:"healthy"`
		Error   string `json:"error,omitempty"`
	} `json:"healthResult"`
}

// loadCheckState returns the stored state, or an empty one if that belongs to an earlier run.
func loadCheckState(w *workload.Workload) *checkState {
	var stored checkState
	err := json.Unmarshal([]byte(w.Status.ClusterInfo[InfoHealthCheck]), &stored)
	if err != nil || stored.Time <= w.Run().Time.UnixMilli() {
		return &checkState{}
	}
	return &stored
}

func (c *checkState) update(sample *Sample, settings *flink.OperatorSettings) {
	c.Time = sample.Time.UnixMilli()
	c.Result.Error = ""
	c.checkProgress(sample, progressWindow(settings, sample.Config))
	if sample.Restarts != nil {
		c.checkRestarts(sample, settings.RestartWindow, settings.RestartThreshold)
	}
	c.Result.Healthy = c.Result.Error == ""
}

func (c *checkState) checkProgress(sample *Sample, window time.Duration) {
	if sample.Checkpoints.Completed != c.Checkpoints || c.CheckpointsSince == 0 {
		c.Checkpoints = sample.Checkpoints.Completed
		c.CheckpointsSince = c.Time
	}
	if window > 0 && sample.Time.Sub(time.UnixMilli(c.CheckpointsSince)) > window {
		c.Result.Error = fmt.Sprintf("it has completed no checkpoint in %s", window)
	}
}

func (c *checkState) checkRestarts(sample *Sample, window time.Duration, threshold int) {
	elapsed := sample.Time.Sub(time.UnixMilli(c.RestartsSince))
	restarts := float64(*sample.Restarts - c.Restarts)
	counting := c.RestartsSince != 0 && restarts >= 0 // A new JobManager counts from zero.
	if elapsed > window {
		restarts *= float64(window) / float64(elapsed)
	}
	if counting && restarts > float64(threshold) {
		c.Result.Error = fmt.Sprintf("it has restarted more than %d times in %s", threshold, window)
	}
	if !counting || elapsed > window {
		c.Restarts = *sample.Restarts
		c.RestartsSince = c.Time
	}
}

// progressWindow returns how long a job may go without a checkpoint, or zero for no limit. It is never so short that
// Flink would still be tolerating the failed checkpoints.
func progressWindow(settings *flink.OperatorSettings, job rest.CheckpointConfig) time.Duration {
	if !settings.ProgressCheck || settings.ProgressWindow == 0 && job.Interval == 0 {
		return 0
	}
	tries := time.Duration(min(max(job.TolerableFailures, 0), 1000) + 2)
	return max(settings.ProgressWindow, max(job.Interval, job.Timeout)*tries)
}

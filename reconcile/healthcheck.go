package reconcile

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const (
	// How often a job is asked at most, and at least.
	checkedPace, uncheckedPace = 30 * time.Second, 3 * time.Minute
	firstReadingAfter          = 10 * time.Second

	infoStateSize, infoHealth = "state-size", "ClusterHealthInfo"

	reasonUnhealthy lifecycle.Reason = "RestartUnhealthyJob"
)

// vitals is one reading of a job.
type vitals struct {
	time          time.Time
	config        rest.CheckpointConfig
	checkpoints   rest.Checkpoints
	restarts      int64
	restartsKnown bool

	// tasksRun and tasksChanged say whether the tasks ran all the time between two readings.
	tasksRun     bool
	tasksChanged int64
	// unlistedFailures are the failed checkpoints since the last one in Flink's history.
	unlistedFailures int64
	// loggedCause is what the JobManager's log says of checkpoints that keep failing.
	loggedCause string
}

// healthInfo has the Apache operator's shape. Times are in epoch milliseconds.
type healthInfo struct {
	Time int64 `json:"timeStamp"`
	// Restarts is the count at RestartsSince, when the present window began. That is zero until Flink tells one.
	Restarts         int64 `json:"numRestarts"`
	RestartsSince    int64 `json:"numRestartsEvaluationTimeStamp"`
	Checkpoints      int64 `json:"numCompletedCheckpoints"`
	CheckpointsSince int64 `json:"numCompletedCheckpointsIncreasedTimeStamp"`
	Result           struct {
		Healthy bool   `json:"healthy"`
		Error   string `json:"error,omitempty"`
	} `json:"healthResult"`
}

// watched reports whether the resource is an application or a stateful session job that is being left to run.
func watched(r *lifecycle.Resource) bool {
	run := r.Run()
	if run == nil || r.Foreign() || r.Unreadable != "" || r.Meta.DeletionTimestamp != nil {
		return false
	}
	leftToRun := run.Step == v1beta1.RunStarted && !run.Outdated && r.Status.Sluice.Stop == nil && r.Status.JobStatus.StartTime != ""
	return leftToRun && (r.Kind == lifecycle.Application || r.Stateful()) && (run.WasRunning || checksHealth(r))
}

func checksHealth(r *lifecycle.Resource) bool {
	return r.Kind == lifecycle.Application && r.Wanted.Operator.HealthCheck
}

// healthPace asks no more often than a job's checkpoints can change. Last is the newest reading, or nil.
func healthPace(r *lifecycle.Resource, last *vitals) time.Duration {
	switch {
	case checksHealth(r) || last == nil:
		return checkedPace
	case r.Stateful() && last.config.Interval > 0:
		return min(max(last.config.Interval, checkedPace), uncheckedPace)
	default:
		return uncheckedPace
	}
}

// assess returns the status that follows from a reading. It marks an unhealthy run as outdated, which the
// lifecycle answers with an ordinary upgrade.
func assess(r *lifecycle.Resource, now vitals) lifecycle.Decision {
	decision := lifecycle.Decision{Status: r.Status.DeepCopy()}
	noteCheckpoints(r, decision.Status.Sluice.Run, now)
	if r.Kind == lifecycle.SessionJob {
		return decision
	}
	if decision.Status.ClusterInfo == nil {
		decision.Status.ClusterInfo = map[string]string{}
	}
	clusterInfo, run := decision.Status.ClusterInfo, decision.Status.Sluice.Run
	if latest := now.checkpoints.Latest; latest != nil && !latest.Restored {
		clusterInfo[infoStateSize] = strconv.FormatInt(latest.Size, 10)
	}
	if !checksHealth(r) {
		delete(clusterInfo, infoHealth)
		return decision
	}
	var info healthInfo
	if json.Unmarshal([]byte(clusterInfo[infoHealth]), &info) != nil || info.Time <= run.Time.UnixMilli() {
		info = healthInfo{}
	}
	info.takeIn(now, r)
	text, _ := json.Marshal(info)
	clusterInfo[infoHealth] = string(text)
	if !info.Result.Healthy && mayRestart(r) {
		run.Outdated, decision.Notice = true, lifecycle.NewCause(reasonUnhealthy, "Restarting the unhealthy job: %s.", info.Result.Error)
	}
	return decision
}

// mayRestart leaves a job to an edit that is pending, which may be a refused one, and to a rollback.
func mayRestart(r *lifecycle.Resource) bool {
	return r.Meta.Annotations[v1beta1.AnnotationPaused] != "true" && !r.Edited() && (r.Run().WasRunning || !r.Wanted.Operator.Rollback)
}

func (info *healthInfo) takeIn(now vitals, r *lifecycle.Resource) {
	settings, millis := r.Wanted.Operator, now.time.UnixMilli()
	info.Time, info.Result.Error = millis, ""
	if now.checkpoints.Completed != info.Checkpoints || info.CheckpointsSince == 0 {
		info.Checkpoints, info.CheckpointsSince = now.checkpoints.Completed, millis
	}
	if window := progressWindow(settings, now.config); window > 0 && now.time.Sub(time.UnixMilli(info.CheckpointsSince)) > window {
		info.Result.Error = fmt.Sprintf("it has completed no checkpoint in %s", window)
	}
	if now.restartsKnown {
		info.countRestarts(now, settings.RestartWindow, settings.RestartThreshold)
	}
	info.Result.Healthy = info.Result.Error == ""
}

func (info *healthInfo) countRestarts(now vitals, window time.Duration, threshold int) {
	elapsed, restarts := now.time.Sub(time.UnixMilli(info.RestartsSince)), float64(now.restarts-info.Restarts)
	counting := info.RestartsSince != 0 && restarts >= 0 // A new JobManager counts from zero.
	if elapsed > window {
		restarts *= float64(window) / float64(elapsed)
	}
	if counting && restarts > float64(threshold) {
		info.Result.Error = fmt.Sprintf("it has restarted more than %d times in %s", threshold, window)
	}
	if !counting || elapsed > window {
		info.Restarts, info.RestartsSince = now.restarts, now.time.UnixMilli()
	}
}

// progressWindow is how long a job may go without a checkpoint, or zero for ever. It is never so short that
// Flink's own tolerance of failed checkpoints would still be running.
func progressWindow(settings *flink.OperatorSettings, job rest.CheckpointConfig) time.Duration {
	window := settings.ProgressWindow
	if !settings.ProgressCheck || window == 0 && job.Interval == 0 {
		return 0
	}
	tries := time.Duration(min(max(job.TolerableFailures, 0), 1000) + 2)
	return max(window, max(job.Interval, job.Timeout)*tries)
}

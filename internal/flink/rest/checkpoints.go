package rest

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Checkpoints is what one JobManager has seen of a job's checkpoints and savepoints.
type Checkpoints struct {
	// Latest is the newest checkpoint or savepoint that the job has completed or was restored from. It is given even if
	// it cannot be restored, because an older one would lose state. It is nil if there is none, and also for a job
	// without tasks: see [Job.HasTasks].
	Latest *RestorePoint
	// RestoredID and RestoredPath are those of the point that the job was last restored from, or zero.
	RestoredID   int64
	RestoredPath string
	// These counts include savepoints.
	Completed, Failed, InProgress int64
	// LastID is that of the newest checkpoint or savepoint that was begun.
	LastID int64
	// FailedInARow counts the checkpoints that have failed since one completed, as far as Flink's history of ten
	// goes back. One that fails before it gets an ID is only counted in Failed.
	FailedInARow int
	// Failure is Flink's message about the newest failed checkpoint. It names the stage that failed, but seldom the
	// cause.
	Failure string
}

// RestorePoint is a checkpoint or a savepoint.
type RestorePoint struct {
	ID int64
	// Path is empty if the checkpoint was not externalized: it lay in the JobManager's memory.
	Path      string
	Savepoint bool
	// Restored means that the job started from this point and has completed none since. Flink
	// then knows neither its size nor whether it is discarded, and Time is that of the restore.
	Restored bool
	// Discarded means that Flink has deleted the checkpoint. It stays false for a disposed savepoint.
	Discarded bool
	// Time is when it was triggered.
	Time time.Time
	// Size is the full size of the state in bytes.
	Size int64
}

// Restorable reports whether there is a point and, as far as Flink knows, a job can start from it.
func (p *RestorePoint) Restorable() bool { return p != nil && p.Path != "" && !p.Discarded }

type checkpointReply struct {
	ID          int64  `json:"id"`
	Status      string `json:"status"`
	Path        string `json:"external_path"`
	Savepoint   bool   `json:"is_savepoint"`
	Discarded   bool   `json:"discarded"`
	TriggerTime int64  `json:"trigger_timestamp"`
	RestoreTime int64  `json:"restore_timestamp"`
	Size        int64  `json:"state_size"`
	Failure     string `json:"failure_message"`
}

func (r *checkpointReply) externalPath(action string) (string, error) {
	if r.Path == "<checkpoint-not-externally-addressable>" {
		return "", nil
	}
	return checkedPath(action, r.Path)
}

// checkedPath refuses a path that is too long, because a truncated one would point to the wrong place.
func checkedPath(action, path string) (string, error) {
	if len(path) > maxPathBytes {
		return "", badReply(action, "a path is too long")
	}
	return path, nil
}

// Checkpoints returns a job's checkpoint statistics, which are empty if it takes no checkpoints.
//
// Flink serves them from a cache, so they can be seconds old, even once the job has ended. To
// choose a point to restore from, use [Client.FinalCheckpoints].
func (c *Client) Checkpoints(ctx context.Context, job JobID) (Checkpoints, error) {
	const action = "read the job's checkpoints"
	var reply struct {
		Counts *struct {
			Completed  int64 `json:"completed"`
			Failed     int64 `json:"failed"`
			InProgress int64 `json:"in_progress"`
		} `json:"counts"`
		Latest  struct{ Completed, Savepoint, Restored *checkpointReply } `json:"latest"`
		History []checkpointReply                                         `json:"history"`
	}
	if err := c.get(ctx, action, &reply, "jobs", string(job), "checkpoints"); err != nil {
		if Is(err, NotFound) && strings.Contains(Cause(err), "Checkpointing has not been enabled") {
			return Checkpoints{}, nil
		}
		return Checkpoints{}, err
	}
	if reply.Counts == nil {
		return Checkpoints{}, badReply(action, "it has no counts")
	}
	stats := Checkpoints{
		Completed: reply.Counts.Completed, Failed: reply.Counts.Failed, InProgress: reply.Counts.InProgress,
	}
	stats.readHistory(reply.History)
	if restored := reply.Latest.Restored; restored != nil {
		path, err := restored.externalPath(action)
		if err != nil {
			return Checkpoints{}, err
		}
		stats.RestoredID = restored.ID
		stats.RestoredPath = path
	}
	// The restored point comes last and so loses a tie, because only the other two say whether they are discarded.
	for _, p := range []*checkpointReply{reply.Latest.Completed, reply.Latest.Savepoint, reply.Latest.Restored} {
		isNewest := p != nil && (stats.Latest == nil || p.ID > stats.Latest.ID)
		if !isNewest {
			continue
		}
		path, err := p.externalPath(action)
		if err != nil {
			return Checkpoints{}, err
		}
		stats.Latest = &RestorePoint{
			ID: p.ID, Path: path, Savepoint: p.Savepoint, Restored: p == reply.Latest.Restored,
			Discarded: p.Discarded, Time: fromMillis(max(p.TriggerTime, p.RestoreTime)), Size: p.Size,
		}
	}
	return stats, nil
}

// readHistory takes the history as Flink lists it, newest first.
func (c *Checkpoints) readHistory(history []checkpointReply) {
	if len(history) > 0 {
		c.LastID = history[0].ID
	}
	for _, entry := range history {
		switch {
		case entry.Savepoint:
		case entry.Status == "COMPLETED":
			return
		case entry.Status == "FAILED":
			c.FailedInARow++
			c.Failure = cmp.Or(c.Failure, sanitize(entry.Failure))
		}
	}
}

// FinalCheckpoints returns the statistics of an ended job once they can no longer change. Until then final is false,
// and the caller should ask again in a second. By default that takes 3 s from the job's end. The time is measured on
// the JobManager's clock, so the caller need not remember when it saw the job end.
func (c *Client) FinalCheckpoints(ctx context.Context, job JobID) (stats Checkpoints, final bool, err error) {
	jobs, err := c.Jobs(ctx)
	if err != nil {
		return Checkpoints{}, false, err
	}
	// A job that ended without tasks has no statistics, and asking for its details can crash the handler.
	if slices.ContainsFunc(jobs, func(j Job) bool { return j.ID == job && j.State.Terminal() && !j.HasTasks() }) {
		return Checkpoints{}, true, nil
	}
	var details struct {
		State   v1beta1.FlinkJobState `json:"state"`
		EndTime int64                 `json:"end-time"`
		Now     int64                 `json:"now"`
	}
	if err := c.get(ctx, "read the job", &details, "jobs", string(job)); err != nil || !details.State.Terminal() {
		return Checkpoints{}, false, err
	}
	lifetime, err := c.cacheLifetime(ctx)
	if err != nil || details.Now-details.EndTime <= lifetime.Milliseconds() {
		return Checkpoints{}, false, err
	}
	stats, err = c.Checkpoints(ctx, job)
	return stats, err == nil, err
}

// cacheLifetime returns how long the JobManager may serve the same checkpoint statistics. Flink versions differ in
// which of two keys sets that, so it returns the longer.
func (c *Client) cacheLifetime(ctx context.Context) (time.Duration, error) {
	const action = "read the JobManager's configuration"
	var settings []struct{ Key, Value string }
	if err := c.get(ctx, action, &settings, "jobmanager", "config"); err != nil {
		return 0, err
	}
	const (
		refreshKey = "web.refresh-interval"
		cacheKey   = "rest.cache.checkpoint-statistics.timeout"
	)
	lifetimes := map[string]time.Duration{refreshKey: 3 * time.Second, cacheKey: 0}
	for _, setting := range settings {
		if _, wanted := lifetimes[setting.Key]; !wanted {
			continue
		}
		lifetime, err := flink.ParseDuration(setting.Value)
		if err != nil {
			return 0, badReply(action, setting.Key+" is not a duration")
		}
		lifetimes[setting.Key] = lifetime
	}
	return max(lifetimes[refreshKey], lifetimes[cacheKey]), nil
}

// CheckpointPath returns where a checkpoint lies, or "" if it is not complete or not externalized.
// It is NotFound for the first seconds, as the statistics are cached, and again once the
// checkpoint has left Flink's history of the last ten.
func (c *Client) CheckpointPath(ctx context.Context, job JobID, id int64) (string, error) {
	const action = "read the checkpoint"
	var reply checkpointReply
	if err := c.get(ctx, action, &reply, "jobs", string(job), "checkpoints", "details",
		strconv.FormatInt(id, 10)); err != nil {
		return "", err
	}
	return reply.externalPath(action)
}

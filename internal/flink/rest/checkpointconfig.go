package rest

import (
	"context"
	"math"
	"strings"
	"time"
)

// CheckpointConfig is how a job really takes checkpoints. Its main() or a SQL SET overrides Flink's configuration.
type CheckpointConfig struct {
	// Interval is zero if the job takes no checkpoints by itself.
	Interval, Timeout time.Duration
	TolerableFailures int
	// RetainedOnCancel means that a cancel leaves the newest checkpoint in storage.
	RetainedOnCancel bool
	// Changelog means that the job uses the changelog state backend. It can be wrong for a job without tasks.
	Changelog bool
}

// CheckpointConfig returns a job's checkpoint settings, which are zero if it cannot take checkpoints.
func (c *Client) CheckpointConfig(ctx context.Context, job JobID) (CheckpointConfig, error) {
	const action = "read the job's checkpoint settings"
	var reply struct {
		Interval          int64 `json:"interval"`
		Timeout           int64 `json:"timeout"`
		TolerableFailures int   `json:"tolerable_failed_checkpoints"`
		Changelog         bool  `json:"state_changelog_enabled"`
		Externalization   *struct {
			Enabled        bool `json:"enabled"`
			DeleteOnCancel bool `json:"delete_on_cancellation"`
		} `json:"externalization"`
	}
	err := c.get(ctx, action, &reply, "jobs", string(job), "checkpoints", "config")
	switch {
	case Is(err, NotFound) && strings.Contains(Cause(err), "Checkpointing is not enabled"):
		return CheckpointConfig{}, nil
	case err != nil:
		return CheckpointConfig{}, err
	case reply.Externalization == nil:
		return CheckpointConfig{}, badReply(action, "it does not say whether checkpoints are retained")
	}
	return CheckpointConfig{
		Interval:          millisOrNever(reply.Interval),
		Timeout:           millisOrNever(reply.Timeout),
		TolerableFailures: reply.TolerableFailures,
		RetainedOnCancel:  reply.Externalization.Enabled && !reply.Externalization.DeleteOnCancel,
		Changelog:         reply.Changelog,
	}, nil
}

// millisOrNever returns zero for a time that no Duration holds. Flink writes "never" as the largest number.
func millisOrNever(millis int64) time.Duration {
	if millis < 0 || millis > math.MaxInt64/int64(time.Millisecond) {
		return 0
	}
	return time.Duration(millis) * time.Millisecond
}

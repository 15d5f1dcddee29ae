package rest

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// TriggerID names a savepoint, checkpoint or disposal: 32 hexadecimal digits of the caller's choice.
//
// Repeating a request with the same ID starts nothing new, even if the first one failed. A
// JobManager forgets the ID when it restarts, and rest.async.store-duration (5 minutes by default)
// after the operation ends; its result is then NotFound.
type TriggerID string

// OperationResult is the state of a savepoint, checkpoint or disposal.
type OperationResult struct {
	// Done is false while the operation is in progress.
	Done bool
	// Failure is the root cause if it failed.
	Failure string
	// JobGone means that it failed because the job was unknown or had ended.
	JobGone bool
	// Location is the path of a savepoint. It comes with a Failure when a stop wrote its savepoint
	// and the job then failed: that savepoint is good, and is the one to restore.
	Location string
	// CheckpointID is the ID of a checkpoint.
	CheckpointID int64
}

// SavepointRequest describes a savepoint to take.
type SavepointRequest struct {
	Trigger TriggerID `json:"triggerId"`
	// Directory defaults to the savepoint directory of the cluster, not to that of the job.
	Directory string `json:"target-directory,omitempty"`
	// Format defaults to canonical.
	Format v1beta1.SavepointFormat `json:"formatType,omitempty"`
}

// Stop starts a savepoint after which the job ends as FINISHED. With drain, the job first fires all
// its event-time timers. Flink accepts this for any job, known or not: see [Client.SavepointResult].
func (c *Client) Stop(ctx context.Context, job JobID, savepoint SavepointRequest, drain bool) error {
	// This endpoint has another name for the directory than that of TriggerSavepoint.
	return c.trigger(ctx, "stop the job", struct {
		Trigger   TriggerID               `json:"triggerId"`
		Directory string                  `json:"targetDirectory,omitempty"`
		Format    v1beta1.SavepointFormat `json:"formatType,omitempty"`
		Drain     bool                    `json:"drain"`
	}{savepoint.Trigger, savepoint.Directory, savepoint.Format, drain}, "jobs", string(job), "stop")
}

// TriggerSavepoint starts a savepoint and leaves the job running.
func (c *Client) TriggerSavepoint(ctx context.Context, job JobID, savepoint SavepointRequest) error {
	return c.trigger(ctx, "trigger a savepoint", savepoint, "jobs", string(job), "savepoints")
}

// SavepointResult returns the state of a Stop or a TriggerSavepoint. It outlives the job.
func (c *Client) SavepointResult(ctx context.Context, job JobID, trigger TriggerID) (OperationResult, error) {
	const action = "read the savepoint's result"
	result, err := c.result(ctx, action, "jobs", string(job), "savepoints", string(trigger))
	if result.Done && result.Failure == "" && result.Location == "" {
		return OperationResult{}, badReply(action, "it has neither a location nor a failure")
	}
	return result, err
}

// CheckpointType says how much a triggered checkpoint writes.
type CheckpointType string

const (
	// CheckpointFull writes the whole state, also where checkpoints are incremental. It fails the tasks of a job
	// with the changelog state backend.
	CheckpointFull CheckpointType = "FULL"
	// CheckpointConfigured is of the kind that the job takes by itself.
	CheckpointConfigured CheckpointType = "CONFIGURED"
)

// TriggerCheckpoint starts a checkpoint. It is Refused before Flink 1.17.
func (c *Client) TriggerCheckpoint(
	ctx context.Context, job JobID, trigger TriggerID, checkpointType CheckpointType,
) error {
	return c.trigger(ctx, "trigger a checkpoint", struct {
		Trigger TriggerID      `json:"triggerId"`
		Type    CheckpointType `json:"checkpointType,omitempty"`
	}{trigger, checkpointType}, "jobs", string(job), "checkpoints")
}

// CheckpointResult returns the state of a TriggerCheckpoint.
func (c *Client) CheckpointResult(ctx context.Context, job JobID, trigger TriggerID) (OperationResult, error) {
	return c.result(ctx, "read the checkpoint's result", "jobs", string(job), "checkpoints", string(trigger))
}

// DisposeSavepoint starts deleting a savepoint's files. Here Flink chooses the trigger ID.
func (c *Client) DisposeSavepoint(ctx context.Context, path string) (TriggerID, error) {
	const action = "dispose of the savepoint"
	var reply struct {
		Trigger TriggerID `json:"request-id"`
	}
	err := c.do(ctx, request{
		action: action, method: http.MethodPost, path: []string{"savepoint-disposal"},
		body: map[string]string{"savepoint-path": path},
	}, &reply)
	if err != nil {
		return "", err
	}
	if !isPathSegment(string(reply.Trigger)) {
		return "", badReply(action, "the trigger ID is malformed")
	}
	return reply.Trigger, nil
}

// DisposalResult returns the state of a DisposeSavepoint. A savepoint that was already gone counts
// as disposed of, so that a disposal can be repeated.
func (c *Client) DisposalResult(ctx context.Context, trigger TriggerID) (OperationResult, error) {
	result, err := c.result(ctx, "read the disposal's result", "savepoint-disposal", string(trigger))
	if strings.HasPrefix(result.Failure, "java.io.FileNotFoundException: Cannot find checkpoint or savepoint") {
		result.Failure = ""
	}
	return result, err
}

func (c *Client) trigger(ctx context.Context, action string, body any, path ...string) error {
	return c.do(ctx, request{action: action, method: http.MethodPost, path: path, body: body}, nil)
}

var savepointOfFailedStop = regexp.MustCompile(
	`StopWithSavepointStoppingException: A savepoint has been created at: (.+?), but the corresponding job`)

func (c *Client) result(ctx context.Context, action string, path ...string) (OperationResult, error) {
	type throwable struct {
		Trace string `json:"stack-trace"`
	}
	var reply struct {
		Status    struct{ ID string } `json:"status"`
		Operation struct {
			Location          string     `json:"location"`
			CheckpointID      int64      `json:"checkpointId"`
			SavepointFailure  *throwable `json:"failure-cause"`
			CheckpointFailure *throwable `json:"failureCause"`
		} `json:"operation"`
	}
	if err := c.get(ctx, action, &reply, path...); err != nil {
		return OperationResult{}, err
	}
	switch reply.Status.ID {
	case "IN_PROGRESS":
		return OperationResult{}, nil
	case "COMPLETED": // Failures too.
	default:
		return OperationResult{}, badReply(action, "it has no status")
	}
	operation := reply.Operation
	result := OperationResult{Done: true, CheckpointID: operation.CheckpointID}
	if failure := cmp.Or(operation.SavepointFailure, operation.CheckpointFailure); failure != nil {
		result.Failure = rootCause(failure.Trace)
		result.JobGone = strings.HasPrefix(result.Failure, jobNotFoundClass)
		if match := savepointOfFailedStop.FindStringSubmatch(failure.Trace); match != nil {
			operation.Location = strings.Clone(match[1])
		}
	}
	location, err := checkedPath(action, operation.Location)
	if err != nil {
		return OperationResult{}, err
	}
	result.Location = location
	return result, nil
}

package flinktest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// UnwritableDirectory fails every savepoint that is written into it, on Linux and on the fake.
const UnwritableDirectory = "file:///proc/unwritable"

type operationKind string

const (
	// savepointOperation covers stops: the two share their trigger IDs.
	savepointOperation  operationKind = "savepoint"
	checkpointOperation operationKind = "checkpoint"
	disposalOperation   operationKind = "disposal"
)

type operationKey struct {
	kind    operationKind
	job     rest.JobID
	trigger rest.TriggerID
}

// operation is a request that is answered at once and carried out in a later Step.
type operation struct {
	operationKey
	carryOut func() (result object, failure exception)
	// result is nil while it is in progress.
	result object
	ended  time.Time
}

func (jm *JobManager) operation(key operationKey) *operation {
	for _, o := range jm.operations {
		if o.operationKey == key {
			return o
		}
	}
	return nil
}

func (jm *JobManager) begin(key operationKey, carryOut func() (object, exception)) reply {
	if key.trigger == "" {
		key.trigger = rest.TriggerID(jm.world.newID())
	}
	if !isHexID(string(key.trigger)) {
		return refusal(http.StatusBadRequest, "Request did not match expected format.")
	}
	if jm.operation(key) == nil {
		jm.operations = append(jm.operations, &operation{operationKey: key, carryOut: carryOut})
	}
	return reply{http.StatusAccepted, object{"request-id": key.trigger}}
}

func (jm *JobManager) stepOperations() {
	for _, o := range jm.operations {
		if o.result != nil || jm.injected.HoldOperations {
			continue
		}
		var failure exception
		o.result, failure = o.carryOut()
		if failure != nil {
			field := "failure-cause"
			if o.kind == checkpointOperation {
				field = "failureCause"
			}
			o.result = object{field: object{"stack-trace": failure.trace()}}
		}
		o.ended = jm.world.now
	}
	kept := jm.config.duration(keyOperationExpiry, 5*time.Minute)
	jm.operations = slices.DeleteFunc(jm.operations, func(o *operation) bool {
		return o.result != nil && jm.world.now.Sub(o.ended) > kept
	})
}

func resultOf(kind operationKind) endpoint {
	return noBody(func(jm *JobManager, r *http.Request) reply {
		o := jm.operation(operationKey{kind, jobID(r), rest.TriggerID(r.PathValue("trigger"))})
		switch {
		case o == nil:
			return refusal(http.StatusNotFound,
				fmt.Sprintf("There is no %s operation with triggerId=%s.", kind, r.PathValue("trigger")))
		case o.result == nil:
			return ok(object{"status": object{"id": "IN_PROGRESS"}})
		}
		return ok(object{"status": object{"id": "COMPLETED"}, "operation": o.result})
	})
}

const checkpointException = "org.apache.flink.runtime.checkpoint.CheckpointException: "

// beginSnapshot starts an operation on the job that has the ID now. It does not affect one that is submitted later.
func (jm *JobManager) beginSnapshot(key operationKey, take func(*job) (object, exception)) reply {
	j := jm.job(key.job)
	gone := j == nil || !j.Active()
	return jm.begin(key, func() (object, exception) {
		if gone {
			return nil, exception{jobNotFound(key.job)}
		}
		if !j.tasksRun {
			return nil, exception{checkpointException + "Not all required tasks are currently running."}
		}
		j.finishCheckpoint()
		return take(j)
	})
}

type stopBody struct {
	Trigger   rest.TriggerID `json:"triggerId"`
	Directory string         `json:"targetDirectory"`
	Format    string         `json:"formatType"`
	Drain     bool           `json:"drain"`
}

func (jm *JobManager) postStop(r *http.Request, body stopBody) reply {
	return jm.beginSavepoint(jobID(r), body, true)
}

type savepointBody struct {
	Trigger   rest.TriggerID `json:"triggerId"`
	Directory string         `json:"target-directory"`
	Format    string         `json:"formatType"`
}

func (jm *JobManager) postSavepoint(r *http.Request, body savepointBody) reply {
	request := stopBody{Trigger: body.Trigger, Directory: body.Directory, Format: body.Format}
	return jm.beginSavepoint(jobID(r), request, false)
}

// beginSavepoint starts a savepoint. With stop, the job ends after it.
func (jm *JobManager) beginSavepoint(id rest.JobID, request stopBody, stop bool) reply {
	directory := cmp.Or(request.Directory, jm.config.get(keySavepointDir))
	if directory == "" {
		return refusal(http.StatusBadRequest,
			"Config key ["+keySavepointDir[0]+"] is not set. Property [target-directory] must be provided.")
	}
	return jm.beginSnapshot(operationKey{savepointOperation, id, request.Trigger}, func(j *job) (object, exception) {
		snapshot := j.newSnapshot()
		if jm.injected.FailSavepoints || directory == UnwritableDirectory {
			j.stats.failed++
			return nil, exception{
				checkpointException + "An Exception occurred while triggering the checkpoint. IO-problem detected.",
				"java.io.IOException: Failed to create savepoint directory at " + normalPath(directory),
			}
		}
		snapshot.Savepoint = true
		snapshot.Native = request.Format == "NATIVE"
		snapshot.Drained = request.Drain
		snapshot.StoppedJob = stop
		snapshot.Path = fmt.Sprintf("%s/savepoint-%.6s-%s", normalPath(directory),
			id, strings.TrimLeft(jm.world.newID()[2:], "0"))
		j.complete(snapshot)
		if stop && jm.injected.FailAfterStopSavepoint {
			j.fail(taskFailure)
			const class = "org.apache.flink.runtime.scheduler.stopwithsavepoint.StopWithSavepointStoppingException"
			message := fmt.Sprintf("A savepoint has been created at: %s, but the corresponding job %s failed during stopping.",
				snapshot.Path, id)
			return nil, exception{class + ": " + message, TaskFailure}
		}
		if stop {
			j.end(v1beta1.StateFinished)
		}
		return object{"location": snapshot.Path}, nil
	})
}

type checkpointBody struct {
	Trigger rest.TriggerID `json:"triggerId"`
	Type    string         `json:"checkpointType"`
}

func (jm *JobManager) postCheckpoint(r *http.Request, body checkpointBody) reply {
	return jm.beginSnapshot(operationKey{checkpointOperation, jobID(r), body.Trigger}, func(j *job) (object, exception) {
		if body.Type == "FULL" && j.program.config.get(keyChangelog) == "true" {
			j.restart(changelogFailure)
			return nil, changelogFailure
		}
		snapshot := j.newCheckpoint()
		if jm.injected.FailCheckpoints {
			j.stats.failed++
			return nil, exception{checkpointException + CheckpointExpired}
		}
		j.complete(snapshot)
		return object{"checkpointId": snapshot.ID}, nil
	})
}

type disposalBody struct {
	Path string `json:"savepoint-path"`
}

func (jm *JobManager) postDisposal(_ *http.Request, body disposalBody) reply {
	return jm.begin(operationKey{kind: disposalOperation}, func() (object, exception) {
		snapshot := jm.world.files[normalPath(body.Path)]
		if snapshot == nil {
			return nil, exception{
				"org.apache.flink.util.FlinkException: Could not dispose savepoint " + body.Path + ".", missingSnapshot(body.Path),
			}
		}
		jm.world.discard(snapshot)
		return object{}, nil
	})
}

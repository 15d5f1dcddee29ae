package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
)

// ErrorKind says what a failed call means for the caller.
type ErrorKind int

const (
	// EffectUnknown means that the call may have taken effect, or may yet: a timeout, a lost
	// connection, a leader election, an internal error, or an answer that is not Flink's.
	EffectUnknown ErrorKind = iota
	// NotFound means that this JobManager does not know the job, jar, trigger or checkpoint. A JobManager that has
	// restarted also says so about what it once knew.
	NotFound
	// DuplicateJob means that a job with the requested ID runs. Without HA, and from Flink 2.3 on, it may have run.
	DuplicateJob
	// ProgramFailed means that main() could not be loaded or threw. A job can exist all the same:
	// a FAILED one if it could not be restored, a running one if main() threw after submitting it.
	ProgramFailed
	// Refused means that the request is invalid or unsupported, and had no effect.
	Refused
)

// Error is a failed call.
type Error struct {
	Kind ErrorKind
	// Cause is the root cause, in one bounded line that is fit for a status.
	Cause string
	// Status is the HTTP status, or 0 if there was no answer.
	Status int

	action  string
	wrapped error
}

func (e *Error) Error() string { return "cannot " + e.action + ": " + e.Cause }

// Unwrap returns the error of the transport or of an upload's reader, if there was one.
func (e *Error) Unwrap() error { return e.wrapped }

// Is reports whether err is a failed call of that kind.
func Is(err error, kind ErrorKind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// Cause returns the root cause of a failed call, or the text of any other error.
func Cause(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return err.Error()
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind != EffectUnknown && e.Status == status
}

func invalidRequest(action string, err error) error {
	return &Error{Kind: Refused, Cause: sanitize(err.Error()), action: action}
}

func noAnswer(action string, err error) error {
	// net/http adds this if the connection failed before the request was written, which is a matter of timing.
	cause := strings.TrimPrefix(err.Error(), "readLoopPeekFailLocked: ")
	// The local port differs for each connection, and a status that quoted it would be written at each poll.
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Source != nil {
		cause = strings.ReplaceAll(cause, failed.Source.String()+"->", "")
	}
	return &Error{Kind: EffectUnknown, Cause: sanitize(cause), action: action, wrapped: err}
}

func badReply(action, problem string) error {
	return &Error{Kind: EffectUnknown, Cause: sanitize("the reply is not Flink's: " + problem), action: action}
}

func errorFromReply(action string, status int, body []byte) error {
	var reply struct {
		Errors []string `json:"errors"`
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Errors) == 0 {
		// A proxy's or another program's 404 says nothing about a job.
		cause := fmt.Sprintf("the reply is not Flink's: HTTP status %d", status)
		if status == http.StatusMovedPermanently {
			cause = "the reply is a redirect, which Flink sends if it serves TLS and is asked without"
		}
		return &Error{Kind: EffectUnknown, Cause: cause, Status: status, action: action}
	}
	// After "Internal server error." comes the stack trace.
	trace := reply.Errors[len(reply.Errors)-1]
	cause := rootCause(trace)
	return &Error{Kind: classify(status, trace, cause), Cause: cause, Status: status, action: action}
}

const jobNotFoundClass = "org.apache.flink.runtime.messages.FlinkJobNotFoundException"

// classify looks at the exception before the status, because Flink answers 500 to many definite failures, and 400 to a
// submission that timed out inside it.
func classify(status int, trace, cause string) ErrorKind {
	switch {
	case status == http.StatusServiceUnavailable,
		strings.Contains(trace, ".pattern.AskTimeoutException"),
		strings.Contains(trace, "TimeoutException: Invocation of"),
		strings.Contains(trace, "org.apache.flink.runtime.rpc.exceptions."):
		return EffectUnknown
	case strings.HasPrefix(cause, "org.apache.flink.runtime.client.DuplicateJobSubmissionException"),
		// From 2.3 on, Flink wraps the job in an application of the same ID.
		strings.HasPrefix(cause, "org.apache.flink.runtime.client.DuplicateApplicationSubmissionException"):
		return DuplicateJob
	case strings.Contains(trace, "org.apache.flink.client.program.ProgramInvocationException"),
		strings.Contains(trace, "Could not execute application."),
		strings.Contains(trace, "No jobs included in application."):
		return ProgramFailed
	case strings.HasPrefix(cause, jobNotFoundClass),
		strings.Contains(trace, "RestHandlerException: Jar file ") && strings.Contains(trace, " does not exist"),
		strings.Contains(trace, "RestHandlerException: File ") && strings.Contains(trace, " does not exist in "):
		return NotFound
	case strings.HasPrefix(cause, "java.lang.UnsupportedOperationException"),
		// This JobManager has no such endpoint.
		strings.HasPrefix(cause, "Not found"), strings.HasPrefix(cause, "Unable to load requested file"):
		return Refused
	case status == http.StatusNotFound:
		return NotFound
	case status/100 == 4 && status != http.StatusRequestTimeout:
		return Refused
	}
	return EffectUnknown
}

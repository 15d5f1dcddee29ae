package preflight

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// A failed preflight is repeated after half the time since it began, within these bounds.
const (
	firstRetry   = 15 * time.Second
	longestRetry = 5 * time.Minute
)

// workingInterval is how often Sluice looks at a pod that works, since its warnings cause no reconcile.
const workingInterval = 3 * time.Second

// ofTaskManagers begins the cause of a failure that only their pod has.
const ofTaskManagers = "The TaskManagers could not run. "

// notRepeated joins the cause of a failure to the reason why that could not be checked again.
const notRepeated = " The last try to check that again gave no result. "

// Observation is everything that a decision depends on.
type Observation struct {
	// Workload has a preflight that IsDue.
	Workload *workload.Workload
	Now      time.Time
	// Pods lacks those that do not exist.
	Pods map[Pod]PodState
}

// Decision is what to do next for a preflight.
type Decision struct {
	// Create is a pod to create, or nil. The other fields are set only if it is nil.
	Create *Pod
	// Result is to be recorded, unless it is empty.
	Result v1beta1.PreflightResult
	// Repeat means that the pods are to be deleted, so that new ones check again.
	Repeat bool
	// RequeueAfter is when to decide again if nothing else prompts it. Zero means never.
	RequeueAfter time.Duration
}

// IsDue reports whether the workload waits for pods to check its present spec.
func IsDue(w *workload.Workload) bool {
	state := w.Status.Sluice
	if state == nil || !state.Preflight.HoldsEdit() || state.Preflight.Generation != w.Meta.Generation {
		return false
	}
	isOwn := !w.ManagedByOtherOperator() && w.DecodeError == ""
	return isOwn && !w.Deleting() && !w.Annotated(v1beta1.AnnotationPaused)
}

// Decide takes the roles in turn, so that only one pod runs at a time. The first that fails gives the result.
func Decide(o Observation) Decision {
	result := v1beta1.PreflightResult{Outcome: v1beta1.PreflightPassed}
	for _, role := range Roles(o.Workload) {
		decision := o.decideRole(role)
		switch decision.Result.Outcome {
		case v1beta1.PreflightPassed:
		case v1beta1.PreflightSkipped:
			result = decision.Result
		case v1beta1.PreflightFailed:
			return o.withRetry(decision.Result)
		default:
			return decision
		}
	}
	return Decision{Result: result}
}

func (o Observation) decideRole(role flink.RoleName) Decision {
	pod, wait := o.await(Pod{Role: role})
	switch {
	case wait != nil:
		return *wait
	case pod.Phase == PodBlocked:
		return o.fail(role, pod.Stage, pod.Cause)
	case pod.Phase == PodInconclusive && pod.Suspect:
		pod.Faults = map[v1beta1.PreflightStage]string{pod.Stage: pod.Cause}
	case pod.Phase == PodInconclusive:
		return o.skip(role, pod, pod.Cause)
	case len(pod.Faults) == 0:
		return Decision{Result: v1beta1.PreflightResult{Outcome: v1beta1.PreflightPassed}}
	}

	baseline, wait := o.await(Pod{Role: role, Baseline: true})
	if wait != nil {
		return *wait
	}
	if stage := pod.firstFault(baseline); stage != "" {
		return o.fail(role, stage, pod.Faults[stage])
	}
	fault := pod.Faults[pod.firstFault(PodState{Phase: PodEnded, Stage: v1beta1.StageStorage})]
	return o.skip(role, pod, "The spec that runs does not pass this check either, so it proves nothing. "+fault)
}

// await returns the state of a pod once that has no more to show. Until then, it returns what to do meanwhile.
func (o Observation) await(pod Pod) (PodState, *Decision) {
	state, exists := o.Pods[pod]
	timeout := o.Workload.Desired.Operator.PreflightTimeout
	switch {
	case !exists:
		return state, &Decision{Create: &pod}
	case state.Phase != PodWorking:
		return state, nil
	case o.Now.Sub(state.Changed) <= timeout:
		return state, &Decision{RequeueAfter: workingInterval}
	}
	state.Phase = PodInconclusive
	state.Cause = fmt.Sprintf("The pod has made no progress for %s. %s", timeout, state.Cause)
	return state, nil
}

func (o Observation) fail(role flink.RoleName, stage v1beta1.PreflightStage, cause string) Decision {
	if role == flink.TaskManager && !strings.HasPrefix(cause, ofTaskManagers) {
		cause = ofTaskManagers + cause
	}
	return Decision{Result: v1beta1.PreflightResult{
		Outcome: v1beta1.PreflightFailed,
		Role:    string(role),
		Stage:   stage,
		Message: o.message(cause),
	}}
}

// skip lets the edit through, unless it has failed before and the pod does not show that to be over. Otherwise a full
// quota would be enough to have a spec applied that is known not to run.
func (o Observation) skip(role flink.RoleName, pod PodState, cause string) Decision {
	last := o.Workload.Status.Sluice.Preflight.Result
	if last.Outcome == v1beta1.PreflightFailed && last.Role == string(role) && !pod.clears(last.Stage) {
		failure, _, _ := strings.Cut(last.Message, notRepeated)
		return o.fail(role, last.Stage, failure+notRepeated+cause)
	}
	return Decision{Result: v1beta1.PreflightResult{Outcome: v1beta1.PreflightSkipped, Message: o.message(cause)}}
}

// message makes a cause that may quote Flink or Kubernetes fit for a status.
func (o Observation) message(cause string) string { return text.Sentence(o.Workload.Redact(cause)) }

// withRetry leaves the pods until it is time to check again, so that the user can read their logs.
func (o Observation) withRetry(failure v1beta1.PreflightResult) Decision {
	var changed time.Time
	for _, pod := range o.Pods {
		if pod.Changed.After(changed) {
			changed = pod.Changed
		}
	}
	changed = cmp.Or(changed, o.Now)
	age := changed.Sub(o.Workload.Status.Sluice.Preflight.Time.Time)
	wait := changed.Add(min(max(age/2, firstRetry), longestRetry)).Sub(o.Now)
	return Decision{Result: failure, Repeat: wait <= 0, RequeueAfter: max(wait, 0)}
}

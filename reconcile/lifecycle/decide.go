package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// How soon to decide again for a workload that is changing, that has waited for over a minute, or that is stalled.
const (
	changingRequeueInterval = time.Second
	waitingRequeueInterval  = 3 * time.Second
	stalledRequeueInterval  = 5 * time.Second
)

// awaitingEventRequeueInterval only serves to notice the deadline. Thousands of jobs may wait for an event at once.
const awaitingEventRequeueInterval = 30 * time.Second

// maxWaitForPoll is how long a session job waits for a poll to show the effect of an action.
const maxWaitForPoll = 4 * time.Second

// planner makes one decision. Its methods change the draft of the next status, or return a step with an action.
type planner struct {
	*workload.Workload
	ObservedState
	kind     kindPlanner
	now      metav1.Time
	randomID string
	actions  ActionState
	// live is the LiveState, or an empty one if the observation comes from caches.
	live *LiveState
	// awaitingAction means that the status is to go on saying what it said when the last action began.
	awaitingAction bool

	draft
	// recheckAfter is when a workload that is ready needs another decision. Zero means never.
	recheckAfter time.Duration
}

// draft is what a decision is going to record.
type draft struct {
	// state becomes status.sluice.
	state v1beta1.ReconcilerState
	// nextReconciled becomes the last reconciled spec. With markStable, it becomes the last stable spec too.
	nextReconciled *workload.ResolvedSpec
	markStable     bool
	event          *conditions.Explanation
}

// kindPlanner is what differs between an application, a session job and a session cluster.
type kindPlanner interface {
	// checkRun compares the recorded run, or the lack of one, with what the cluster shows. It returns the step that
	// deals with a difference, or nil if there is none. It comes before all of the methods below.
	checkRun() *step
	// start begins a run, or says what keeps one from beginning.
	start() *step
	// prepare creates what a run that has begun needs.
	prepare() *step
	// readiness says how a started run is doing. The job is nil if Flink does not list it.
	readiness(job *rest.Job) *step
	// beginStop records how the run is going to be stopped, and continueStop carries that out.
	beginStop() *step
	continueStop() *step
	// finishDeletion cleans up after a deleted resource, once nothing runs.
	finishDeletion() *step
	// fillStatus sets the fields of the Apache operator's status that the kind has.
	fillStatus(status *v1beta1.FlinkDeploymentStatus)
}

// Decide returns what to do next for a workload.
func Decide(o Observation) Decision {
	p := newPlanner(o)
	if p.ManagedByOtherOperator() {
		return p.takeOver(o.MayTakeOver, o.StandBack)
	}
	p.loadState()
	p.awaitingAction = p.awaitsAction()
	before := draft{state: *p.state.DeepCopy(), nextReconciled: p.LastReconciled}

	next := p.nextStep()

	records := p.nextReconciled != p.LastReconciled || p.markStable || !equality.Semantic.DeepEqual(before.state, p.state)
	if !records && p.lastFailureIsObsolete(next.action) {
		p.state.LastFailure = nil
		records = true
	}
	queues := next.action == ActionUploadJar && p.actions.JobManagerBusy && !p.backingOff(next.action)
	acts := next.action != ActionNone && !queues
	switch {
	case next.action == ActionReadLive, (records || acts) && p.cached():
		// Nothing changes on the basis of cached data.
		return Decision{Action: ActionReadLive}
	case p.paused() && (acts || queues || records && next.State != conditions.Ready):
		// A paused workload may record that all is well, and nothing else.
		p.draft = before
		next = pausedBefore(next)
	case queues:
		next = p.queued(next)
	case records && !next.harmless:
		// The action follows in a later decision, from the stored status.
		next.action = ActionNone
	case next.action == ActionFinalize && p.Kind == workload.SessionCluster && p.waited() <= workload.DeletionDelay:
		next.action = ActionNone // The wait is measured in whole seconds, so this takes longer than the delay.
	case p.backingOff(next.action), p.resultOf(next.action) != nil:
		// The action has just been taken. Taking it again before its effect shows would be a busy loop.
		next.action = ActionNone
	}
	return p.decision(next)
}

func newPlanner(o Observation) *planner {
	p := &planner{
		Workload:      o.Workload,
		ObservedState: o.Observed,
		now:           metav1.NewTime(o.Now.Truncate(time.Second)),
		randomID:      o.RandomID,
		actions:       o.Actions,
		live:          cmp.Or(o.Observed.Live, &LiveState{}),
		draft:         draft{state: initialState, nextReconciled: o.Workload.LastReconciled},
	}
	switch p.Kind {
	case workload.Application:
		p.kind = application{p}
	case workload.SessionJob:
		p.kind = sessionJob{p}
	case workload.SessionCluster:
		p.kind = sessionCluster{p}
	}
	return p
}

// initialState is status.sluice of a new resource.
var initialState = v1beta1.ReconcilerState{Restore: initialRestore}

// loadState starts the draft from the stored status. What it changes needs no live read: it depends on the resource
// alone, and the write of the status fails if that has changed.
func (p *planner) loadState() {
	if p.Status.Sluice != nil {
		p.state = *p.Status.Sluice.DeepCopy()
		p.mapPaths(p.PathForFlink)
	}
	if p.Status.ObservedGeneration != p.Meta.Generation {
		p.resetBackoffAndDeadline()
		p.state.Lookup = nil
	}
	if preflight := p.state.Preflight; preflight != nil && preflight.Generation != p.Meta.Generation {
		p.state.Preflight = nil
	}
	switch {
	case p.Desired.UpgradeMode().Stateful():
		p.state.StatefulGeneration = p.Meta.Generation
	case p.MayBecomeStateless():
		p.state.StatefulGeneration = 0
		p.state.UpgradeMode = v1beta1.UpgradeStateless
	}
}

// nextStep first takes in what has happened. Then it names the state that the workload is in, and maps that to a step.
func (p *planner) nextStep() *step {
	// A deletion goes ahead without a spec, unless something runs and no record says what.
	blockedByDecodeError := p.DecodeError != "" && (!p.Deleting() || p.LastReconciled == nil && p.state.Run != nil)
	notPolledYet := p.Cluster.JobManagerRuns() && p.Flink.Poll == NotPolled
	switch {
	case p.awaitingAction:
		return p.unchanged()
	case p.forceDeleted():
		return progressing(v1beta1.ReasonDeleting, "The deletion is forced.").do(ActionFinalize)
	case blockedByDecodeError:
		return stalled(v1beta1.ReasonSpecRefused,
			"The resource does not decode, so nothing is done to it: %s.", p.DecodeError)
	case p.cached() && (notPolledYet || p.actions.UnusedJar != nil || p.actions.LastResult != nil):
		return readLive()
	}
	p.recordActionResult()
	p.dropObsoletePreflight()
	if correction := p.kind.checkRun(); correction != nil {
		return correction
	}
	if next := p.trackJob(); next != nil {
		return next
	}
	return p.stepFor(p.currentState())
}

// awaitsAction reports whether an action is under way, or has just succeeded and is about to show in a poll. A live
// read before that would only lead to a status that is outdated a moment later.
func (p *planner) awaitsAction() bool {
	result, job := p.actions.LastResult, p.job()
	switch {
	case p.actions.Running:
		return true
	case p.Kind != workload.SessionJob || !p.cached() || result == nil || result.Failure != nil:
		return false
	case result.Intent != p.intent() || p.now.Sub(result.Ended) >= maxWaitForPoll || !p.Flink.Answers():
		return false
	case job != nil && job.State.Terminal():
		return false
	case result.Action == ActionSubmit:
		return job == nil || !job.AllTasksRun()
	default:
		return result.Action == ActionCancel && p.Deleting() && job != nil
	}
}

func (p *planner) decision(next *step) Decision {
	summary := p.withAdvice(p.mostImportant(next.Summary))
	if p.preflightFailed() && !p.awaitingAction {
		summary = p.withFailedPreflight(summary)
	}
	summary = p.applyDeadline(summary)
	d := Decision{
		Status:       p.buildStatus(summary),
		RequeueAfter: p.requeueAfter(summary.State, next),
		Action:       next.action,
		Intent:       p.intent(),
		JobID:        next.jobID,
		Jars:         next.jars,
	}
	if p.event != nil {
		d.Event = &conditions.Explanation{Reason: p.event.Reason, Message: p.Redact(p.event.Message)}
	}
	if d.Action == ActionFinalize {
		d.FinalSnapshot = p.finalSnapshot()
	}
	if d.Action == ActionUploadJar {
		d.Job = p.target().Job
	}
	return d
}

func (p *planner) requeueAfter(state conditions.State, next *step) time.Duration {
	switch {
	case next.awaitsEvent:
		return awaitingEventRequeueInterval
	case state == conditions.Stalled && !p.Deleting():
		return stalledRequeueInterval
	case state == conditions.Ready:
		return p.recheckAfter
	case p.waited() > time.Minute:
		return waitingRequeueInterval
	default:
		return changingRequeueInterval
	}
}

// intent changes with the spec, the autoscaler's parallelism, the run, the run request and the stop.
func (p *planner) intent() string {
	run := cmp.Or(p.state.Run, &v1beta1.Run{})
	request := cmp.Or(run.Request, &v1beta1.RunRequest{})
	stop := cmp.Or(p.state.Stop, &v1beta1.Stop{})
	parallelism := p.Desired.Config.Text(flink.KeyVertexParallelism)
	return fmt.Sprint(p.Meta.Generation, parallelism, run.ID, request.JarID, stop.TriggerID)
}

func (p *planner) cached() bool { return p.Live == nil }

func (p *planner) forceDeleted() bool {
	return p.Deleting() && p.Annotated(v1beta1.AnnotationForceDelete)
}

func (p *planner) paused() bool {
	isCanary := v1beta1.IsCanary(p.Meta) && !p.Deleting()
	return isCanary || p.Annotated(v1beta1.AnnotationPaused) && !p.forceDeleted()
}

func pausedBefore(next *step) *step {
	return progressing(v1beta1.ReasonPaused,
		"Nothing is done while the resource is annotated %s. Next: %s", v1beta1.AnnotationPaused, next.Message)
}

func (p *planner) since(then metav1.Time) time.Duration { return p.now.Sub(then.Time) }

// job returns the run's job, or nil if there is no run or Flink does not list the job.
func (p *planner) job() *rest.Job {
	if p.state.Run == nil {
		return nil
	}
	return p.Flink.Job(p.state.Run.JobID)
}

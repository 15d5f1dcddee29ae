package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// Action is one thing to do to Flink or Kubernetes. Each is safe to repeat, but for Submit.
type Action string

// The actions.
const (
	NoAction Action = ""
	// Inspect asks for a confirmed observation.
	Inspect Action = "Inspect"

	// Deploy creates the objects of the run, or those of them that are missing.
	Deploy        Action = "Deploy"
	RemoveCluster Action = "RemoveCluster"
	DeleteHA      Action = "DeleteHA"
	DropJobGraphs Action = "DropJobGraphs"

	UploadJar  Action = "UploadJar"
	Submit     Action = "Submit"
	DeleteJars Action = "DeleteJars"

	StopWithSavepoint Action = "StopWithSavepoint"
	Cancel            Action = "Cancel"
	Rescale           Action = "Rescale"

	// Release lets a deleted resource go.
	Release Action = "Release"
)

// Decision is the next step. It either changes what the status remembers or has an action, never both: so an
// action always follows from a status that is already stored.
type Decision struct {
	// Status is nil to leave it as it is.
	Status *v1beta1.FlinkDeploymentStatus
	Action Action
	// Intent tells the outcome of this action from that of the same action for an earlier run or stop.
	Intent string
	// JobID is the job that Cancel ends.
	JobID rest.JobID
	// Job is the one whose jar UploadJar fetches.
	Job *flink.Job
	// Jars are those that DeleteJars deletes.
	Jars []rest.JarID
	// Survivor, with Release, is the snapshot to leave behind, or nil.
	Survivor *Survivor

	// Notice is something that happened, and that the conditions will not go on showing.
	Notice *Cause
	// Again is when to look again if nothing else prompts it. Zero means never.
	Again time.Duration
}

// How often a resource is looked at while it changes, while it waits, and while it is stalled.
const (
	changingPace = time.Second
	waitingPace  = 3 * time.Second
	stalledPace  = 5 * time.Second
)

// pass is one decision in the making. Its methods change the ledger, or return a step with an action.
type pass struct {
	*Resource
	World
	now    metav1.Time
	nonce  string
	memory Memory

	ledger v1beta1.ReconcilerState
	// recorded is the spec that the status will record, and markStable says that it is known to work.
	recorded   *Plan
	markStable bool
	notice     *Cause
	// recheck is when a resource that is ready must be looked at again. Zero means never.
	recheck time.Duration
}

// step is where a resource stands, and what to do about it.
type step struct {
	situation
	action Action
	jobID  rest.JobID
	jars   []rest.JarID
}

func (s situation) then(action Action) step { return step{situation: s, action: action} }
func (s situation) wait() step              { return step{situation: s} }

// Decide returns the next step for a resource.
func Decide(o Observation) Decision {
	p := &pass{
		Resource: o.Resource, World: o.World, now: metav1.NewTime(o.Now.Truncate(time.Second)), nonce: o.Nonce, memory: o.Memory,
		ledger: v1beta1.ReconcilerState{Restore: v1beta1.Restore{Source: v1beta1.RestoreInitial}}, recorded: o.Resource.Recorded,
	}
	if p.Foreign() {
		return p.takeOver(o.MayTakeOver)
	}
	if p.Status.Sluice != nil {
		p.ledger = *p.Status.Sluice.DeepCopy()
		mapPaths(&p.ledger, p.PathForFlink)
	}
	if p.Status.ObservedGeneration != p.Meta.Generation {
		p.ledger.LastFailure, p.ledger.WaitingSince = nil, nil // An edit gets a fresh start.
	}
	p.recordStatefulGeneration()
	before := *p.ledger.DeepCopy()
	next := p.next()
	remembers := p.recorded != p.Recorded || p.markStable || !equality.Semantic.DeepEqual(before, p.ledger)
	if !remembers && p.outgrewSetback(next.action) {
		p.ledger.LastFailure, remembers = nil, true
	}
	acts := remembers || next.action != NoAction
	switch {
	case next.action == Inspect, acts && !p.Confirmed:
		return Decision{Action: Inspect}
	case acts && p.paused() && (next.action != NoAction || next.health != healthy): // That all is well is only noted.
		p.ledger, p.recorded, p.markStable, p.notice = before, p.Recorded, false, nil
		next = progressing(ReasonPaused, "Nothing is done while the resource is annotated %s. Next: %s", v1beta1.AnnotationPaused, next.Message).wait()
	case remembers || p.backingOff(next.action) || p.outcomeOf(next.action) != nil:
		// An action that has just been taken is given time to show, or waiting for it would be a busy loop.
		next.action = NoAction
	}
	return p.decision(next)
}

func (p *pass) next() step {
	switch {
	case p.memory.Busy:
		return p.asBefore().wait()
	case p.deleting() && p.Meta.Annotations[v1beta1.AnnotationForceDelete] == "true":
		return progressing(reasonDeleting, "The deletion is forced.").then(Release)
	case p.Unreadable != "" && (!p.deleting() || p.Recorded == nil && p.ledger.Run != nil):
		return stalled(ReasonSpecRefused, "The resource does not decode, so nothing is done to it: %s.", p.Unreadable).wait()
	case !p.Confirmed && (p.Cluster.Incarnation != "" && !p.Flink.Asked || p.memory.Upload != nil || p.memory.Outcome != nil):
		return step{action: Inspect}
	}
	p.takeInOutcome()
	if tidy, needed := p.tidySession(); needed {
		return tidy
	}
	run := p.ledger.Run
	switch {
	case run == nil:
		return p.idle()
	case run.Step == v1beta1.RunPreparing:
		return p.preparing()
	case run.Step == v1beta1.RunSubmitting:
		return p.submitting()
	case run.Step == v1beta1.RunEnded:
		return p.ended()
	default:
		return p.started()
	}
}

func (p *pass) decision(next step) Decision {
	standing := p.withDeadline(p.overruled(next.situation))
	d := Decision{Action: next.action, Intent: p.intent(), JobID: next.jobID, Jars: next.jars, Notice: p.scrubbed(p.notice)}
	d.Status = p.report(standing)
	switch next.action {
	case Release:
		d.Survivor = p.survivorToLeave()
	case UploadJar:
		d.Job = p.target().Job
	default:
	}
	switch {
	case standing.health == stuck && !p.deleting():
		d.Again = stalledPace
	case standing.health == healthy:
		d.Again = p.recheck
	case p.waited() > time.Minute:
		d.Again = waitingPace
	default:
		d.Again = changingPace
	}
	return d
}

func (p *pass) intent() string {
	run := cmp.Or(p.ledger.Run, &v1beta1.Run{})
	return fmt.Sprint(p.Meta.Generation, run.ID, cmp.Or(run.Request, &v1beta1.RunRequest{}).JarID, cmp.Or(p.ledger.Stop, &v1beta1.Stop{}).TriggerID)
}

func (p *pass) deleting() bool { return p.Meta.DeletionTimestamp != nil }

func (p *pass) paused() bool {
	held := p.Meta.Annotations[v1beta1.AnnotationPaused] == "true" || v1beta1.IsCanary(p.Meta) && !p.deleting()
	return held && (!p.deleting() || p.Meta.Annotations[v1beta1.AnnotationForceDelete] != "true")
}

func (p *pass) since(then metav1.Time) time.Duration { return p.now.Sub(then.Time) }

// job returns Flink's row for the run's job, or nil.
func (p *pass) job() *rest.Job {
	for i, job := range p.Flink.Jobs {
		if p.ledger.Run != nil && string(job.ID) == p.ledger.Run.JobID {
			return &p.Flink.Jobs[i]
		}
	}
	return nil
}

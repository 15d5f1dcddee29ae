package reconcile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const (
	// inspectionLife is how long an inspection may be acted on. A process that was paused must look again.
	inspectionLife = 10 * time.Second
	// abortAfter is how long a slow action is left to finish although it is no longer wanted.
	abortAfter = 10 * time.Second
	// changingAge is how old a poll may be while a resource changes.
	changingAge = 700 * time.Millisecond
)

type observation struct {
	lifecycle.Observation
	subject *subject
	sight   *sight
	// again is when to try again if there is no observation yet.
	again time.Duration
	// turn is that of the inspection. It lasts until the pass is over, so that inspections cannot outrun the passes.
	turn turn
}

// observe uses the inspection that has just come back, or else the caches.
func (e *engine) observe(ctx context.Context, s *subject, work *errand) (o observation, proceed bool, err error) {
	var (
		running    lifecycle.Action
		inspection *inspection
		overtaken  bool
	)
	o = observation{subject: s, Observation: lifecycle.Observation{
		Workload: s.Workload, Now: e.now(), RandomID: e.nonce(), MayTakeOver: slices.Contains(e.takeoverNamespaces, s.id.Namespace),
	}}
	work.update(func() {
		running, inspection, work.inspection = work.running, work.inspection, nil
		o.Actions = lifecycle.ActionState{Running: running != lifecycle.ActionNone, LastResult: work.outcome, UnusedJar: work.upload}
		overtaken = o.Actions.Running && o.Now.Sub(work.started) > abortAfter && (work.generation != s.Meta.Generation || running == lifecycle.ActionSubmit && e.runs(s))
	})
	if inspection != nil {
		o.turn = inspection.turn
	}
	switch {
	case running == lifecycle.ActionReadLive:
		return o, false, nil
	case overtaken:
		work.abort()
	case inspection == nil:
	case inspection.err != nil:
		return o, false, inspection.err
	case inspection.subject.Meta.ResourceVersion != s.Meta.ResourceVersion || o.Now.Sub(inspection.ended) > inspectionLife:
		o.again = cacheLag
		return o, false, nil
	default:
		o.subject, o.sight, o.Workload, o.Observed = inspection.subject, inspection.sight, inspection.subject.Workload, inspection.world
		return o, true, nil
	}
	if s.ManagedByOtherOperator() {
		return o, true, nil
	}
	if o.sight, err = e.look(ctx, e.client, s); err != nil {
		return o, false, err
	}
	maxAge, ready := changingAge, meta.IsStatusConditionTrue(s.Status.Conditions, v1beta1.ConditionReady)
	if ready {
		maxAge = restingPace - changingAge
	}
	o.Observed = lifecycle.ObservedState{Cluster: o.sight.ClusterState, Flink: e.polled(s, o.sight, maxAge), SessionCluster: s.host}
	resting := ready && s.Status.ObservedGeneration == s.Meta.Generation && s.Meta.DeletionTimestamp == nil
	if resting && s.Kind == workload.SessionJob && o.sight.JobManagerInstanceID != "" && o.Observed.Flink.Poll == lifecycle.NotPolled {
		o.again = restingPace // One first poll serves all of a cluster's jobs, and wakes them.
		return o, false, nil
	}
	return o, true, nil
}

// runs reports whether the last poll saw the subject's job at work, whatever its main() is still doing.
func (e *engine) runs(s *subject) bool {
	if s.cluster == nil || s.Run() == nil {
		return false
	}
	return slices.ContainsFunc(e.lastPoll(s.clusterKey()).Jobs, func(job rest.Job) bool {
		return string(job.ID) == s.Run().JobID && job.AllTasksRun()
	})
}

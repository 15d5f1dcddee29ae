package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

const (
	inspectionTimeout = 45 * time.Second
	// The wait after a failed inspection doubles from firstRetry, up to retryDoublings times.
	firstRetry, retryDoublings = 100 * time.Millisecond, 6
)

// inspection is a whole observation, read live. Every step rests on one, so that no cache can cause a step.
type inspection struct {
	subject *subject
	sight   *sight
	world   lifecycle.ObservedState
	ended   time.Time
	err     error
	turn    turn
}

// startInspection returns how long to wait first, if the last one failed.
func (e *engine) startInspection(id resourceID, work *errand) (wait time.Duration) {
	var underWay bool
	work.update(func() {
		if wait = work.retryAt.Sub(e.now()); wait <= 0 {
			work.running, underWay = lifecycle.ActionReadLive, work.progressed
		}
	})
	if wait > 0 {
		return wait
	}
	e.turns.take(underWay, func(turn turn) {
		e.start(id, work, lifecycle.ActionReadLive, 0, func(ctx context.Context) func() {
			ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
			defer cancel()
			defer turn.endAfter(2 * turnPatience) // No pass may come for it, or the inspection may panic.
			found := &inspection{turn: turn}
			if found.err = e.inspect(ctx, id, found); errors.Is(found.err, errOvertaken) || apierrors.IsNotFound(found.err) {
				turn.end()
				return func() {}
			}
			found.ended = e.now()
			return func() {
				if work.inspection = found; found.err == nil {
					work.failures = 0
					return
				}
				work.retryAt, work.failures = found.ended.Add(firstRetry<<work.failures), min(work.failures+1, retryDoublings)
			}
		})
	})
	return 0
}

var errOvertaken = errors.New("the resource or its JobManager changed during the inspection")

func (e *engine) inspect(ctx context.Context, id resourceID, found *inspection) (err error) {
	if found.subject, err = e.load(ctx, e.live, id); err != nil {
		return err
	}
	s, world := found.subject, &found.world
	if found.sight, err = e.look(ctx, e.live, s); err != nil {
		return err
	}
	seen := found.sight
	world.Live = &lifecycle.LiveState{}
	if seen.JobManagerInstanceID != "" {
		keepTurn := found.turn.endAfter(turnPatience)
		world.Flink = e.listJobs(ctx, s, seen)
		if world.Flink.Answers() {
			e.inspectJob(ctx, s, seen, world)
		}
		keepTurn()
		// An answer counts only for the process that the pods show both before and after it.
		if after, err := lookAtPods(ctx, e.live, s); err != nil || after.JobManagerInstanceID != seen.JobManagerInstanceID {
			return cmp.Or(err, errOvertaken)
		}
	}
	keepTurn := found.turn.endAfter(turnPatience) // A node may be slow to give a log.
	e.diagnose(ctx, s, seen, world.Flink)
	if exceptions := world.Live.Exceptions; len(exceptions) > 0 {
		exceptions[0].Cause = e.withPythonCause(ctx, seen, exceptions[0].Cause)
	}
	keepTurn()
	if err := e.inspectSurroundings(ctx, s, seen, world.Live); err != nil {
		return err
	}
	world.Cluster, world.SessionCluster = seen.ClusterState, s.host
	latest := metadataOf(v1beta1.GroupVersion.WithKind(id.kind), metav1.ObjectMeta{})
	if err := e.live.Get(ctx, id.NamespacedName, latest); err != nil || latest.ResourceVersion != s.Meta.ResourceVersion {
		return cmp.Or(err, errOvertaken)
	}
	return nil
}

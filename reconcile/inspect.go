package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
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
	world   lifecycle.World
	ended   time.Time
	err     error
	turn    turn
}

// startInspection returns how long to wait first, if the last one failed.
func (e *engine) startInspection(id resourceID, work *errand) (wait time.Duration) {
	var underWay bool
	work.update(func() {
		if wait = work.retryAt.Sub(e.now()); wait <= 0 {
			work.running, underWay = lifecycle.Inspect, work.progressed
		}
	})
	if wait > 0 {
		return wait
	}
	e.turns.take(underWay, func(turn turn) {
		e.start(id, work, lifecycle.Inspect, 0, func(ctx context.Context) func() {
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
	if seen.Incarnation != "" {
		keepTurn := found.turn.endAfter(turnPatience)
		if world.Flink = e.ask(ctx, s.clusterKey(), seen); world.Flink.Answers {
			e.inspectJob(ctx, s, seen, world)
		}
		keepTurn()
		// An answer counts only for the process that the pods show both before and after it.
		if after, err := lookAtPods(ctx, e.live, s); err != nil || after.Incarnation != seen.Incarnation {
			return cmp.Or(err, errOvertaken)
		}
	}
	keepTurn := found.turn.endAfter(turnPatience) // A node may be slow to give a log.
	e.diagnose(ctx, s, seen, world.Flink)
	world.Details.Exception = e.withPythonCause(ctx, seen, world.Details.Exception)
	keepTurn()
	if err := e.inspectSurroundings(ctx, s, seen, &world.Details); err != nil {
		return err
	}
	world.Confirmed, world.Cluster, world.Host = true, seen.Cluster, s.host
	latest := metadataOf(v1beta1.GroupVersion.WithKind(id.kind), metav1.ObjectMeta{})
	if err := e.live.Get(ctx, id.NamespacedName, latest); err != nil || latest.ResourceVersion != s.Meta.ResourceVersion {
		return cmp.Or(err, errOvertaken)
	}
	return nil
}

// jobIn returns Flink's row for the subject's job, or nil.
func (s *subject) jobIn(answer lifecycle.Flink) *rest.Job {
	if run := s.Run(); run != nil {
		if i := slices.IndexFunc(answer.Jobs, func(job rest.Job) bool { return string(job.ID) == run.JobID }); i >= 0 {
			return &answer.Jobs[i]
		}
	}
	return nil
}

// inspectJob asks Flink for the details. One that cannot be read is missing, and blocks only what needs it.
func (e *engine) inspectJob(ctx context.Context, s *subject, seen *sight, world *lifecycle.World) {
	flink, details := e.flinkAt(seen), &world.Details
	if s.Kind == lifecycle.SessionJob {
		jars, err := flink.Jars(ctx)
		if err != nil && !rest.Is(err, rest.Refused) { // Refused where web submission is off.
			world.Flink = lifecycle.Flink{Asked: true, Error: seen.address + ": " + rest.Cause(err)}
			return
		}
		for _, jar := range jars {
			if strings.HasPrefix(jar.Name, uploadPrefix(s)) {
				details.Jars = append(details.Jars, jar.ID)
			}
		}
	}
	if ledger := s.Status.Sluice; ledger != nil && ledger.Stop != nil && ledger.Stop.TriggerID != "" {
		result, err := flink.SavepointResult(ctx, rest.JobID(ledger.Run.JobID), rest.TriggerID(ledger.Stop.TriggerID))
		if err == nil {
			details.Stop = &result
		} else if !rest.Is(err, rest.NotFound) {
			details.Error = rest.Cause(err)
		}
	}
	if job := s.jobIn(world.Flink); job != nil {
		inspectListedJob(ctx, flink, job, details)
	}
}

func inspectListedJob(ctx context.Context, flink *rest.Client, job *rest.Job, details *lifecycle.Details) {
	var checkpoints rest.Checkpoints
	var err error
	if job.State.Terminal() {
		checkpoints, details.Final, err = flink.FinalCheckpoints(ctx, job.ID)
	} else {
		checkpoints, err = flink.Checkpoints(ctx, job.ID)
	}
	if err == nil {
		details.Checkpoints = &checkpoints
	} else if details.Final = false; job.State.Terminal() || job.AllTasksRun() {
		details.Error = rest.Cause(err)
	}
	if !job.AllTasksRun() && job.State != v1beta1.StateFinished && job.State != v1beta1.StateCanceled {
		if exception, _ := flink.LatestException(ctx, job.ID); exception != nil {
			details.Exception = exception.Cause
		}
	}
}

package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// snapshotSim is a simulation that runs the controllers of snapshots too.
type snapshotSim struct {
	*sim
	t *testing.T
	// sent holds the commands that were meant for Flink.
	sent []string
}

var (
	savepointApplication = simSetup{mode: v1beta1.UpgradeSavepoint, ha: true}
	savepointSessionJob  = simSetup{mode: v1beta1.UpgradeSavepoint, ha: true, session: true}
)

func withSnapshots(t *testing.T, script func(*snapshotSim)) {
	simulate(t, func(world *sim) {
		s := &snapshotSim{sim: world, t: t}
		world.snapshots = true
		s.fateOf = func(kind simCall, what string) simFate {
			if kind == simCommand {
				s.sent = append(s.sent, what)
			}
			return simServed
		}
		script(s)
	})
}

// forBothKinds runs a script on an application and on a session job, once they run.
func forBothKinds(t *testing.T, script func(*snapshotSim), edits ...string) {
	for _, setup := range []simSetup{savepointApplication, savepointSessionJob} {
		t.Run(setup.String(), func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(setup, edits...)
				script(s)
			})
		})
	}
}

func (s *snapshotSim) waitFor(what string, holds func() bool) {
	for seconds := 0; !holds(); seconds++ {
		require.Less(s.t, seconds, 300, "it never happens: %s", what)
		s.tick(time.Second)
	}
}

// ask creates a snapshot of the job.
func (s *snapshotSim) ask(name, spec string) {
	reference := fmt.Sprintf("jobReference: {kind: %s, name: %s}", simKindOf(s.object(simOrders)), simOrders)
	s.create(v1beta1.KindSnapshot, name, inSpec(reference), inSpec(spec))
}

// take returns the path of a new savepoint.
func (s *snapshotSim) take(name string) string {
	s.ask(name, "savepoint: {}")
	return s.awaitSnapshot(name, "Completed").Status.Path
}

func (s *snapshotSim) snapshot(name string) *v1beta1.FlinkStateSnapshot {
	found, _ := s.api.get(v1beta1.KindSnapshot, name).(*v1beta1.FlinkStateSnapshot)
	return found
}

// snapshots returns those whose name has that part.
func (s *snapshotSim) snapshots(part string) (found []*v1beta1.FlinkStateSnapshot) {
	for _, object := range s.api.simStore[v1beta1.KindSnapshot] {
		if strings.Contains(object.GetName(), part) {
			found = append(found, object.(*v1beta1.FlinkStateSnapshot))
		}
	}
	return found
}

func (s *snapshotSim) awaitSnapshot(name, reason string) *v1beta1.FlinkStateSnapshot {
	s.waitFor(name+" is "+reason, func() bool {
		require.NotNil(s.t, s.snapshot(name), "%s is gone", name)
		ready := meta.FindStatusCondition(s.snapshot(name).Status.Conditions, v1beta1.ConditionReady)
		return ready != nil && ready.Reason == reason
	})
	return s.snapshot(name)
}

func (s *snapshotSim) editSnapshot(name string, edits ...string) {
	require.NoError(s.t, s.api.update(simEdited(s.snapshot(name), edits), false))
}

func (s *snapshotSim) deleteSnapshot(name string) {
	require.NoError(s.t, s.api.delete(v1beta1.KindSnapshot, name))
}

func (s *snapshotSim) awaitGone(name string) {
	s.waitFor(name+" is gone", func() bool { return s.snapshot(name) == nil })
}

func (s *snapshotSim) stored(path string) bool {
	_, stored := s.flink.Stored(path)
	return stored
}

// upgrade returns the savepoint that the new run started from.
func (s *snapshotSim) upgrade(release int) string {
	runs := len(s.flink.Runs())
	s.edit(simOrders, withRelease(release))
	s.waitFor("the new run", func() bool { return len(s.flink.Runs()) > runs && s.reason(simOrders) == "JobRunning" })
	return s.lastRun().From.Path
}

func (s *snapshotSim) saw(event string) bool {
	return slices.ContainsFunc(s.events, func(text string) bool { return strings.Contains(text, event) })
}

// completedSavepoints is Flink's own count, for a job that takes no checkpoints.
func (s *snapshotSim) completedSavepoints() int64 {
	s.run(5) // Flink caches its statistics.
	run := s.lastRun()
	statistics, err := s.jobManager(run.ClusterID).Client().Checkpoints(s.t.Context(), run.Request.JobID)
	require.NoError(s.t, err)
	return statistics.Completed
}

// withEachFault plays a script again for each write or command that follows its call of arm, and each thing that
// can go wrong with one.
func withEachFault(t *testing.T, script func(s *snapshotSim, arm func())) {
	for _, fate := range []simFate{simCrashBefore, simCrashAfter, simRequestLost, simReplyLost} {
		for at, struck := 1, true; struck; at++ {
			struck = false
			withSnapshots(t, func(s *snapshotSim) {
				script(s, func() {
					calls := 0
					s.fateOf = func(kind simCall, _ string) simFate {
						if kind == simWrite || kind == simCommand {
							if calls++; calls == at {
								struck = true
								return fate
							}
						}
						return simServed
					}
				})
			})
			require.False(t, t.Failed(), "fate %d at request %d", fate, at)
			require.True(t, struck || at > 3, "the script makes too few requests")
		}
	}
}

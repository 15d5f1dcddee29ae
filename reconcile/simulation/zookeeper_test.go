package simulation

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/toolbox/toolboxtest"
)

const (
	quorum = "zk:2181"
	// mistypedQuorum never answers the toolbox.
	mistypedQuorum = "kz:2181"
	// latch is the ephemeral node of a JobManager.
	latch = "/leader/latch/1"
)

var (
	statelessAppZK     = jobSetup{mode: v1beta1.UpgradeStateless, ha: true, zooKeeper: true}
	lastStateAppZK     = jobSetup{mode: v1beta1.UpgradeLastState, ha: true, zooKeeper: true}
	lastStateSessionZK = jobSetup{session: true, mode: v1beta1.UpgradeLastState, ha: true, zooKeeper: true}
)

// zooKeeperAddress returns the quorum, followed by the path that Flink derives.
func zooKeeperAddress(cluster string, config map[string]string) string {
	return config[flink.KeyHAQuorum] + path.Join("/", cmp.Or(config[flink.KeyHARoot], "flink"), cluster)
}

// haName returns the name of the high-availability data that a cluster has last used.
func (w *world) haName(cluster string) string { return cmp.Or(w.haPaths[cluster], cluster) }

// mirrorHAToZooKeeper writes the nodes that each JobManager would.
func (w *world) mirrorHAToZooKeeper() {
	for _, zooKeeper := range w.zooKeepers {
		maps.DeleteFunc(zooKeeper, func(node string, _ bool) bool { return strings.HasSuffix(node, latch) })
	}
	for _, container := range w.containers {
		w.haPaths[container.cluster] = container.options.HAPath
		address, below, usesZooKeeper := strings.Cut(container.options.HAPath, "/")
		if !usesZooKeeper || container.flink == nil || !container.flink.Up() {
			continue
		}
		zooKeeper, root := w.zooKeeper(address), "/"+below
		for _, node := range zooKeeper.Below(root + "/jobs") {
			delete(zooKeeper, node)
		}
		zooKeeper[root+"/leader"], zooKeeper[root+latch] = false, true
		for _, job := range w.flink.HAJobs(container.options.HAPath) {
			zooKeeper[root+"/jobs/"+string(job.ID)] = false
		}
	}
}

func (w *world) zooKeeper(quorum string) toolboxtest.ZooKeeper {
	if w.zooKeepers[quorum] == nil {
		w.zooKeepers[quorum] = toolboxtest.ZooKeeper{}
	}
	return w.zooKeepers[quorum]
}

// runToolboxOnZooKeeper tells the fake Flink what the toolbox has deleted.
func (w *world) runToolboxOnZooKeeper(request *toolbox.Request) string {
	zooKeeper := w.zooKeeper(request.Quorum)
	w.toolbox.ZooKeepers = nil
	if !w.zooKeeperIsDown && request.Quorum != mistypedQuorum {
		w.toolbox.ZooKeepers = w.zooKeepers
	}
	before := zooKeeper.Below("")
	output := w.toolbox.Run(request, nil, w.flink.Now())
	for _, node := range before {
		if root, isLeader := strings.CutSuffix(node, "/leader"); isLeader && len(zooKeeper.Below(root)) == 0 {
			w.flink.DeleteHA(request.Quorum + root)
		}
	}
	w.logf("TOOLBOX: %s %v: %s", request.Command, request.ZNodes, output)
	return output
}

// zooKeeperRoots returns the address of each cluster's data.
func (w *world) zooKeeperRoots() (roots []string) {
	for _, quorum := range slices.Sorted(maps.Keys(w.zooKeepers)) {
		for _, node := range w.zooKeepers[quorum].Below("") {
			if root, isLeader := strings.CutSuffix(node, "/leader"); isLeader {
				roots = append(roots, quorum+root)
			}
		}
	}
	return roots
}

// zooKeeperIsClean reports whether ZooKeeper holds no data but that of the cluster's last run.
func zooKeeperIsClean(w *world, setup jobSetup) bool {
	if w.object(setup.cluster()) == nil {
		return w.zooKeeperRoots() == nil
	}
	return slices.Equal(w.zooKeeperRoots(), []string{w.haName(setup.cluster())})
}

// startUnderApache runs the job under the path that Flink derives, and then takes it over.
func (w *world) startUnderApache(setup jobSetup, edits ...string) {
	w.ignoresZooKeeperRoot = true
	w.start(setup, edits...)
	w.ignoresZooKeeperRoot = false
	changeObject(w.api, w.api.get("Deployment", setup.cluster()).(*appsv1.Deployment), func(deployment *appsv1.Deployment) {
		delete(deployment.Annotations, "sluice.dev/zookeeper-root")
	})
	w.handToApache()
	w.edit(setup.cluster(), withTakeover)
	w.edit(orders, withTakeover)
	w.requireOutcome("Running", 1)
}

func TestEveryTransitionSurvivesACrashWithZooKeeper(t *testing.T) {
	names := []string{"upgrade", "rollback", "recovery", "cluster-change", "deletion", "cascade"}
	all := slices.DeleteFunc(slices.Clone(transitions), func(tr transition) bool { return !slices.Contains(names, tr.name) })
	require.Len(t, all, len(names))
	all = append(all, transition{
		name: "upgrade-by-removal", outcome: "Running", starts: 1,
		only:    isHAApplication,
		before:  startJob(withRemoval),
		trigger: editJob(withRelease(2)),
	}, transition{
		name: "other-zookeeper", outcome: "Running", starts: 1,
		before:  startJob(),
		trigger: func(w *world, setup jobSetup) { w.edit(setup.cluster(), withOtherZooKeeper) },
	})
	for i := range all {
		all[i].reached = func(w *world, setup jobSetup) bool {
			return zooKeeperIsClean(w, setup) || w.sawEvent("The deletion has waited")
		}
	}
	crashAtEveryRequest(t, all, []jobSetup{lastStateAppZK, lastStateSessionZK})
}

func TestRandomSchedulesWithZooKeeper(t *testing.T) {
	withHA := slices.DeleteFunc(allSetups(), func(setup jobSetup) bool { return !setup.ha })
	playSchedules(t, max(*schedulesFlag/5, 1), func(w *world) {
		setup := pick(w, withHA...)
		setup.zooKeeper = true
		w.playSetupAtRandom(setup)
	})
}

func TestNoRunResumesTheJobGraphOfAnEarlierOneFromZooKeeper(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.startUnderApache(setup, withRelease(1, mainDeletesCheckpoints))
		w.zooKeeperIsDown = true
		w.setFlinkFailures(flinktest.Failures{Unreachable: true})
		w.edit(orders, withRelease(2))
		w.waitFor("the cluster is removed", func() bool { return w.jobManager(orders) == nil })
		require.True(t, w.flink.HAJobs(quorum + "/flink/orders")[0].HasGraph)

		w.setFlinkFailures(flinktest.Failures{})
		w.await(orders, "JobRunning")
		assert.False(t, w.lastRun().Recovered)
		assert.Equal(t, setup.mode.Stateful(), w.lastRun().From == w.flink.Runs()[0].Saved)

		w.zooKeeperIsDown = false
		w.requireOutcome("Running", 2)
		assert.True(t, zooKeeperIsClean(w, setup))
	}, statelessAppZK, lastStateAppZK)
}

func TestASessionClusterKeepsItsPathInZooKeeperWhileItKeepsItsJobs(t *testing.T) {
	simulate(t, func(w *world) {
		w.startUnderApache(lastStateSessionZK)
		w.edit(shared, withImage(2))
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().Recovered)
		assert.Equal(t, []string{quorum + "/flink/shared"}, w.zooKeeperRoots())

		w.edit(shared, inConfig("high-availability.zookeeper.path.root: team/"))
		w.requireOutcome("Running", 3)
		assert.True(t, w.lastRun().From.Savepoint)
		require.Len(t, w.zooKeeperRoots(), 1)
		assert.Regexp(t, "^"+quorum+"/team/etl_[0-9a-f]{16}/shared$", w.zooKeeperRoots()[0])

		w.edit(shared, withHA)
		w.requireOutcome("Running", 4)
		assert.True(t, w.lastRun().From.Savepoint)
		assert.Empty(t, w.zooKeeperRoots())
	})
}

func TestASecondTakeoverFindsThePathThatSluiceChose(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateSessionZK)
		roots := w.zooKeeperRoots()
		w.handToApache()
		w.edit(shared, withTakeover)
		w.edit(orders, withTakeover)
		w.requireOutcome("Running", 1)
		w.edit(shared, withImage(2))
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().Recovered)
		assert.Equal(t, roots, w.zooKeeperRoots())
	})
}

func TestANewDefaultRootInZooKeeperStopsTheJobsBeforeTheirClusterRestarts(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateSessionZK)
		w.defaults = must(flink.ParseDefaults(map[string]string{flink.ConfigFile: flink.KeyHARoot + ": /team"}))
		w.crash()
		w.requireOutcome("Running", 1)
		w.edit(shared, withImage(2))
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint)
	})
}

func TestTheDataOfANamesakeInZooKeeperStays(t *testing.T) {
	namesakes := map[string]toolboxtest.ZooKeeper{
		"suspended": {"/flink/orders/jobs/" + toolboxtest.OtherJob: false},
		"running":   {"/flink/orders/leader/latch/2": true},
	}
	for name, nodes := range namesakes {
		t.Run(name+" beside a new resource", func(t *testing.T) {
			simulate(t, func(w *world) {
				w.zooKeepers[quorum] = maps.Clone(nodes)
				w.start(lastStateAppZK)
				w.upgrade(2)
				w.delete(orders)
				w.requireOutcome("Deleted", 2)
				assert.Equal(t, nodes, w.zooKeepers[quorum])
				assert.False(t, w.sawEvent("ZooKeeperNotCleaned"))
			})
		})
		t.Run(name+" under the path of one that was taken over", func(t *testing.T) {
			simulate(t, func(w *world) {
				w.startUnderApache(lastStateAppZK)
				w.edit(orders, withSuspension)
				w.await(orders, "Suspended")
				w.zooKeepers[quorum] = maps.Clone(nodes)
				w.delete(orders)
				w.requireOutcome("Deleted", 1)
				assert.Equal(t, nodes, w.zooKeepers[quorum])
				assert.True(t, w.sawEvent("Sluice leaves this in ZooKeeper: /flink/orders at zk:2181"))
			})
		})
	}
}

func TestADeletionDoesNotWaitForGoodForZooKeeper(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		isGone := func() bool { return w.object(setup.cluster()) == nil }
		w.start(setup)
		w.zooKeeperIsDown = true
		w.delete(setup.cluster())
		w.run(100)
		assert.Contains(t, w.message(setup.cluster()), "Deleting the high-availability data in ZooKeeper.")
		assert.True(t, w.sawEvent("ZooKeeper at zk:2181 does not answer"))
		w.until("the deletion ends", time.Minute, isGone)
		assert.True(t, w.sawEvent("Sluice leaves this in ZooKeeper: /flink/etl_"))
		w.checkLastSnapshot()
	}, lastStateAppZK, lastStateSessionZK)

	simulate(t, func(w *world) {
		w.start(statelessAppZK)
		w.quotaIsUsedUp = true
		w.delete(orders)
		w.until("the deletion ends", 20*time.Second, func() bool { return w.object(orders) == nil })
		assert.True(t, w.sawEvent("The toolbox pod cannot be created"))
	})
}

func TestAZooKeeperThatIsGoneIsNotAskedForGood(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessAppZK)
		w.zooKeeperIsDown = true
		w.edit(orders, withHA)
		w.requireOutcome("Running", 2)
		assert.True(t, w.sawEvent("Sluice leaves this in ZooKeeper"))
		assert.Equal(t, &v1beta1.ZooKeeperData{}, w.status(orders).Sluice.ZooKeeper)
	})
}

func TestADeletionKeepsCheckpointsThatOnlyZooKeeperRetains(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppZK, withRelease(1, mainDeletesCheckpoints))
		w.run(10)
		w.drain(orders)
		w.run(5)
		w.delete(orders)
		w.waitFor("the deletion ends", func() bool { return w.object(orders) == nil })
		assert.Empty(t, w.zooKeeperRoots())

		w.setFlinkFailures(flinktest.Failures{})
		w.apply(lastStateAppZK, withRecovery(v1beta1.RecoverResume))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestAFailoverMayTakeAsLongAsAZooKeeperSession(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppZK, inJob("upgradeMode: savepoint"))
		w.setFlinkFailures(flinktest.Failures{LeaderElection: true})
		w.edit(orders, withRelease(2))
		w.run(75)
		w.setFlinkFailures(flinktest.Failures{})
		w.requireOutcome("Running", 2)
		assert.True(t, w.lastRun().From.Savepoint, "the cluster was not removed meanwhile")
	})
}

func TestAJobThatIsDeletedWithAClusterWithoutALeaderSaysWhyItWaits(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateSessionZK)
		w.setFlinkFailures(flinktest.Failures{LeaderElection: true})
		w.delete(shared)
		w.run(30)
		assert.Contains(t, w.message(orders), "After 2m0s, the job is deleted with no savepoint.")
		assert.Contains(t, w.message(orders), "Check ZooKeeper at zk:2181.")
		w.until("the deletion ends", 5*time.Minute, func() bool { return w.object(shared) == nil })

		w.setFlinkFailures(flinktest.Failures{})
		w.apply(lastStateSessionZK, withRecovery(v1beta1.RecoverResume))
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	})
}

func TestAQuorumThatDoesNotAnswerStopsNoJob(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.allowStall(setup.cluster(), "PreflightFailed")
		w.edit(setup.cluster(), inConfig(flink.KeyHAQuorum+": "+strconv.Quote(mistypedQuorum)))
		w.await(setup.cluster(), "PreflightFailed")
		assert.Contains(t, w.message(setup.cluster()), "ZooKeeper at "+mistypedQuorum+" does not answer")
		assert.True(t, w.flink.Runs()[0].Active())
	}, lastStateAppZK, lastStateSessionZK)
}

func TestAQuorumThatDoesNotAnswerHoldsUpNoCleanupAtAnother(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessAppZK, inConfig(flink.KeyPreflight+": false"))
		w.allowStall(orders, "PodCrashing")
		w.edit(orders, inConfig(flink.KeyHAQuorum+": "+strconv.Quote(mistypedQuorum)))
		w.waitFor("the edit is applied", func() bool { return w.status(orders).Sluice.Runs == 2 })
		w.edit(orders, inConfig(flink.KeyHAQuorum+": "+strconv.Quote(quorum)))
		w.until("one path is left at the quorum", 3*time.Minute, func() bool {
			return w.status(orders).Sluice.Runs == 3 && len(w.zooKeeperRoots()) > 0 && !slices.ContainsFunc(
				w.status(orders).Sluice.ZooKeeper.Obsolete, func(znode v1beta1.ZNode) bool { return znode.Quorum == quorum })
		})
	})
}

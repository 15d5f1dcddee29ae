package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/reconcile/health"
)

var (
	lastStateApplication = simSetup{mode: v1beta1.UpgradeLastState, ha: true}
	withHealthCheck      = inConfig(`kubernetes.operator.cluster.health-check.enabled: "true", execution.checkpointing.timeout: 40 s,
		kubernetes.operator.cluster.health-check.restarts.threshold: "3"`)
)

func (s *snapshotSim) clusterInfo() map[string]string {
	return s.object(simOrders).(*v1beta1.FlinkDeployment).Status.ClusterInfo
}

func (s *snapshotSim) awaitRestartWithState(cause string) {
	s.waitFor("the event", func() bool { return s.saw("RestartUnhealthyJob: Restarting the unhealthy job: " + cause) })
	s.setFaults(flinktest.Failures{})
	s.waitFor("the new run", func() bool { return len(s.flink.Runs()) == 2 && s.reason(simOrders) == "JobRunning" })
	assert.Positive(s.t, s.lastRun().From.Count)
	s.run(200)
	assert.Len(s.t, s.flink.Runs(), 2, "the new run starts with a clean record")
	assert.Contains(s.t, s.clusterInfo()[health.InfoHealthCheck], `"healthy":true`)
}

func TestAJobWithoutCheckpointsIsRestarted(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(lastStateApplication, withHealthCheck)
		s.run(200)
		require.Len(t, s.flink.Runs(), 1)
		s.setFaults(flinktest.Failures{FailCheckpoints: true})
		s.awaitRestartWithState("it has completed no checkpoint in 1m20s")
	})
}

func TestTheProgressWindowCanBeLengthened(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(lastStateApplication, withHealthCheck, inConfig("kubernetes.operator.cluster.health-check.checkpoint-progress.window: 4 min"))
		s.setFaults(flinktest.Failures{FailCheckpoints: true})
		s.run(200)
		require.Len(t, s.flink.Runs(), 1)
		s.awaitRestartWithState("it has completed no checkpoint in 4m0s")
	})
}

func TestAJobThatKeepsFailingIsRestarted(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(lastStateApplication, withHealthCheck)
		failEvery := func(seconds, times int) {
			for range times {
				s.tamper("has a task fail", (*flinktest.JobManager).FailTask)
				s.run(seconds)
			}
		}
		failEvery(70, 6)
		require.False(t, s.saw("RestartUnhealthyJob"))
		for tries := 0; tries < 20 && !s.saw("RestartUnhealthyJob"); tries++ {
			failEvery(7, 1)
		}
		s.awaitRestartWithState("it has restarted more than 3 times in 2m0s")
	})
}

func TestAnUnhealthyJobIsLeftAloneUnlessAsked(t *testing.T) {
	for name, edits := range map[string][]string{
		"no health check":   {inConfig("execution.checkpointing.timeout: 40 s")},
		"no progress check": {withHealthCheck, inConfig(`kubernetes.operator.cluster.health-check.checkpoint-progress.enabled: "false"`)},
		"paused":            {withHealthCheck, inAnnotations(`sluice.dev/paused: "true"`)},
		"a refused edit":    {withHealthCheck, inJob("entryClass: not a class")},
	} {
		t.Run(name, func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.start(lastStateApplication, edits[0])
				s.edit(simOrders, edits[1:]...)
				s.setFaults(flinktest.Failures{FailCheckpoints: true})
				s.run(200)
				assert.False(t, s.status(simOrders).Sluice.Run.Outdated)
				assert.Len(t, s.flink.Runs(), 1)
				assert.True(t, s.lastRun().Active())
			})
		})
	}
}

func TestTheStateSizeIsWrittenOnlyWhenItChanges(t *testing.T) {
	withSnapshots(t, func(s *snapshotSim) {
		s.start(lastStateApplication)
		s.run(5)
		s.setFaults(flinktest.Failures{FailCheckpoints: true})
		s.run(int(health.MaxInterval/time.Second) + 5)
		assert.Regexp(t, `^[1-9]\d*$`, s.clusterInfo()[health.InfoStateSize])
		assert.NotContains(t, s.clusterInfo(), health.InfoHealthCheck)
		writes := s.calls[simWrite]
		s.run(400)
		assert.Equal(t, writes, s.calls[simWrite])
	})
}

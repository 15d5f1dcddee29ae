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

var withHealthCheck = inConfig(`execution.checkpointing.timeout: 40 s,
		kubernetes.operator.cluster.health-check.enabled: "true",
		kubernetes.operator.cluster.health-check.restarts.threshold: "3"`)

func (w *world) clusterInfo() map[string]string {
	return w.object(orders).(*v1beta1.FlinkDeployment).Status.ClusterInfo
}

func (w *world) awaitRestartWithState(t *testing.T, cause string) {
	event := "RestartUnhealthyJob: Restarting the unhealthy job: " + cause
	w.waitFor("the event", func() bool { return w.sawEvent(event) })
	w.setFlinkFailures(flinktest.Failures{})
	w.waitFor("the new run", func() bool { return len(w.flink.Runs()) == 2 && w.reason(orders) == "JobRunning" })
	assert.Positive(t, w.lastRun().From.Count)
	w.run(200)
	assert.Len(t, w.flink.Runs(), 2, "the new run starts with a clean record")
	assert.Contains(t, w.clusterInfo()[health.InfoHealthCheck], `"healthy":true`)
}

func TestAJobWithoutCheckpointsIsRestarted(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(lastStateAppHA, withHealthCheck)
		w.run(200)
		require.Len(t, w.flink.Runs(), 1)
		w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
		w.awaitRestartWithState(t, "it has completed no checkpoint in 1m20s")
	})
}

func TestTheProgressWindowCanBeLengthened(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(lastStateAppHA, withHealthCheck, withSetting("cluster.health-check.checkpoint-progress.window", "4 min"))
		w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
		w.run(200)
		require.Len(t, w.flink.Runs(), 1)
		w.awaitRestartWithState(t, "it has completed no checkpoint in 4m0s")
	})
}

func TestAJobThatKeepsFailingIsRestarted(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(lastStateAppHA, withHealthCheck)
		failEvery := func(seconds, times int) {
			for range times {
				w.actOnJob("has a task fail", (*flinktest.JobManager).FailTask)
				w.run(seconds)
			}
		}
		failEvery(70, 6)
		require.False(t, w.sawEvent("RestartUnhealthyJob"))
		for tries := 0; tries < 20 && !w.sawEvent("RestartUnhealthyJob"); tries++ {
			failEvery(7, 1)
		}
		w.awaitRestartWithState(t, "it has restarted more than 3 times in 2m0s")
	})
}

func TestAnUnhealthyJobIsLeftAloneUnlessAsked(t *testing.T) {
	for name, edits := range map[string][]string{
		"no health check":   {inConfig("execution.checkpointing.timeout: 40 s")},
		"no progress check": {withHealthCheck, withSetting("cluster.health-check.checkpoint-progress.enabled", false)},
		"paused":            {withHealthCheck, inAnnotations(`sluice.dev/paused: "true"`)},
		"a refused edit":    {withHealthCheck, inJob("entryClass: not a class")},
	} {
		t.Run(name, func(t *testing.T) {
			simulateWithSnapshots(t, func(w *world) {
				w.start(lastStateAppHA, edits[0])
				w.edit(orders, edits[1:]...)
				w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
				w.run(200)
				assert.False(t, w.status(orders).Sluice.Run.Outdated)
				assert.Len(t, w.flink.Runs(), 1)
				assert.True(t, w.lastRun().Active())
			})
		})
	}
}

func TestTheStateSizeIsWrittenOnlyWhenItChanges(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(lastStateAppHA)
		w.run(5)
		w.setFlinkFailures(flinktest.Failures{FailCheckpoints: true})
		w.run(int(health.MaxInterval/time.Second) + 5)
		assert.Regexp(t, `^[1-9]\d*$`, w.clusterInfo()[health.InfoStateSize])
		assert.NotContains(t, w.clusterInfo(), health.InfoHealthCheck)
		writes := w.calls[kubeWrite]
		w.run(400)
		assert.Equal(t, writes, w.calls[kubeWrite])
	})
}

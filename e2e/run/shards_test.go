package run

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// The tests in scale/ run shards as an administrator. This one shows that the chart gives them the rights they need.
func TestSlowShardsFromTheChart(t *testing.T) {
	sharded := harness.Install{Values: "shards: [{name: a, selector: shard=a, replicas: 1}]"}
	harness.Alone(t, sharded).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		t := s.T
		cluster := deployment(s, "shared")
		orders := cluster.sessionJob("orders")
		waitShard := func(shard string) {
			var stored v1beta1.FlinkDeployment
			s.Wait(cluster.name, &stored, "is in the shard "+shard, func() bool { return stored.Status.Shard == shard })
		}
		s.Apply(harness.SessionCluster(cluster.name, flink))
		s.Kubectl("label", cluster.kind, cluster.name, "shard=a")
		waitShard("a")
		s.Apply(harness.SessionJob(orders.name, cluster.name, s.ServeJar(flink)))
		orders.waitReason("JobRunning")
		job, jobManager := orders.status().JobStatus.JobID, cluster.jobManagerUID()

		t.Log("the shard is removed with the right to its lease, and its cluster moves back with no restart")
		s.Install(harness.Full)
		waitShard("")
		assert.Equal(t, job, orders.status().JobStatus.JobID)
		assert.Equal(t, jobManager, cluster.jobManagerUID())

		t.Log("the job's failure becomes an event")
		orders.edit("{job: {args: [--fail]}}")
		s.Eventually("an event has the exception", func(c *assert.CollectT) {
			events := s.TryKubectl("get", "events", "--field-selector=reason=JobException", "--output=jsonpath={..message}")
			assert.Contains(c, events.Stdout, flinktest.TaskFailure)
		})

		t.Log("a shard is added again")
		s.Install(sharded)
		waitShard("a")
	})
}

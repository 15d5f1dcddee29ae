package run

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// countingScript takes a label for its output, and the end of its query. Its TaskManager prints each new count.
const countingScript = `
apiVersion: v1
kind: ConfigMap
metadata: {name: queries}
data:
  job.sql: |
    CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '2');
    CREATE TABLE counts (c BIGINT) WITH ('connector' = 'print', 'print-identifier' = '%s');
    INSERT INTO counts SELECT COUNT(*) FROM numbers %s;
`

func countingSQLApplication(s *harness.Scenario, flink harness.Flink) string {
	return harness.WithHeapForSQL(clusterManifest("count", flink)) + durableState(s) + `
  job: {sql: {configMapKeyRef: {name: queries, key: job.sql}}, upgradeMode: savepoint}`
}

func TestSlowSQLKeepsItsTextAndItsState(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		t := s.T
		app := deployment(s, "count")
		s.Apply(fmt.Sprintf(countingScript, "first", ""))
		s.Apply(countingSQLApplication(s, flink))
		s.WaitStable(app.kind, app.name)

		t.Log("a failover while the ConfigMap holds a script that cannot be planned")
		s.Apply(fmt.Sprintf(countingScript, "second", "WHERE absent > 0"))
		app.waitReason("PreflightFailed")
		s.Kubectl("delete", "pods", "--selector=app=count", timeout)
		requireRestoredCount(s, app.name, "first")

		t.Log("a query that the state does not fit")
		s.Apply(fmt.Sprintf(countingScript, "third", "GROUP BY MOD(n, 2)"))
		s.WaitStatus(app.kind, app.name, "fails to restore", func(status harness.Status) bool {
			stalled := status.TrueCondition == v1beta1.ConditionStalled
			return stalled && strings.Contains(status.Message, "StateMigrationException")
		})
		app.edit(`{flinkConfiguration: {kubernetes.operator.deployment.rollback.enabled: true,
			kubernetes.operator.deployment.readiness.timeout: 1s}}`)
		app.waitReason("RolledBack")
		requireRestoredCount(s, app.name, "first")
	})
}

func TestSlowSQLMovesToGreen(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		s.Apply(fmt.Sprintf(countingScript, "first", ""))
		head, spec, _ := strings.Cut(countingSQLApplication(s, flink), "\nspec:")
		s.Apply(strings.Replace(head, v1beta1.KindDeployment, v1beta1.KindBlueGreen, 1) +
			"\nspec:\n  template:\n    spec:" + strings.ReplaceAll(spec, "\n", "\n    "))
		s.WaitReason(v1beta1.KindBlueGreen, "count", "JobRunning")
		waitForFirstCount(s, "count-blue", "first")

		s.Apply(fmt.Sprintf(countingScript, "second", ""))
		requireRestoredCount(s, "count-green", "second")
		s.WaitGone("count-blue", &v1beta1.FlinkDeployment{})
	})
}

// requireRestoredCount checks that the cluster's TaskManager runs the script with that label, and did not start empty.
func requireRestoredCount(s *harness.Scenario, cluster, label string) {
	s.T.Helper()
	require.Greater(s.T, waitForFirstCount(s, cluster, label), 1)
}

// waitForFirstCount returns the first count that the cluster's TaskManager has printed with that label.
func waitForFirstCount(s *harness.Scenario, cluster, label string) (count int) {
	s.T.Helper()
	line := regexp.MustCompile(label + `> \+[IU]\[(\d+)]`)
	s.Eventually(cluster+" prints a count of the script "+label, func(c *assert.CollectT) {
		log := s.TryKubectl("logs", "--tail=-1", "--selector=component=taskmanager,app="+cluster)
		match := line.FindStringSubmatch(log.Stdout)
		require.NotNil(c, match)
		count, _ = strconv.Atoi(match[1])
	})
	return count
}

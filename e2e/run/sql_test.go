package run

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// sqlScript takes the column that it selects, in its third line.
const sqlScript = `
apiVersion: v1
kind: ConfigMap
metadata: {name: queries}
data:
  job.sql: |
    CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '${env:RATE}');
    CREATE TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole');
    INSERT INTO nowhere SELECT %s FROM numbers;
`

const (
	sqlSecret = `{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {rate: "1"}}`
	sqlRate   = `  flinkConfiguration: {kubernetes.env.secretKeyRef: "env:RATE,secret:source,key:rate"}` + "\n"
	sqlJob    = "  job: {sql: {configMapKeyRef: {name: queries, key: job.sql}}}\n"

	sqlSessionJob = `
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata: {name: in-session}
spec:
  deploymentName: shared
` + sqlJob
)

func TestSlowSQLFollowsItsConfigMap(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		t := s.T
		cluster := func(name string) string {
			return harness.WithHeapForSQL(harness.SessionCluster(name, flink)) + sqlRate
		}
		require.ErrorContains(t, s.TryApply(cluster("application")+sqlJob).Err, "sql-script-missing")
		s.Apply(sqlSecret)
		s.Apply(fmt.Sprintf(sqlScript, "n"))
		s.Apply(cluster("application") + sqlJob)
		s.Apply(cluster("shared"))
		s.Apply(sqlSessionJob)

		// await returns the job IDs of both resources, once both statuses hold what is asked.
		await := func(what string, holds func(v1beta1.CommonStatus) bool) []string {
			var application v1beta1.FlinkDeployment
			var job v1beta1.FlinkSessionJob
			s.Wait("application", &application, what, func() bool { return holds(application.Status.CommonStatus) })
			s.Wait("in-session", &job, what, func() bool { return holds(job.Status) })
			return []string{application.Status.Sluice.Run.JobID, job.Status.Sluice.Run.JobID}
		}
		runs := func(column string) func(v1beta1.CommonStatus) bool {
			return func(status v1beta1.CommonStatus) bool {
				return strings.Contains(status.ReconciliationStatus.LastStableSpec, "SELECT "+column+" FROM")
			}
		}
		first := await("runs the script", runs("n"))

		s.Apply(fmt.Sprintf(sqlScript, "m"))
		assert.Equal(t, first, await("names the line", func(status v1beta1.CommonStatus) bool {
			return strings.Contains(status.Error, "the old spec still runs") && strings.Contains(status.Error, "at line 3")
		}))

		s.Apply(fmt.Sprintf(sqlScript, "'"))
		assert.Equal(t, first, await("names the rule", func(status v1beta1.CommonStatus) bool {
			return strings.Contains(status.Error, "sql-script-invalid")
		}))

		s.Apply(fmt.Sprintf(sqlScript, "n / 2"))
		for _, id := range await("runs the new script", runs("n / 2")) {
			assert.NotContains(t, first, id)
		}
	})
}

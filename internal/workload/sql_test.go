package workload

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

func TestAnExceptionThatMayQuoteASecretLosesItsMessage(t *testing.T) {
	const (
		failure  = "The job failed: java.io.IOException: Failed to create /out/hunter2"
		planning = "java.lang.IllegalArgumentException: The SQL statement at line 2 has failed. Column 'm' not found"
	)
	for option, want := range map[string]string{"path": "The job failed: java.io.IOException: ***", "password": failure} {
		deployment := &v1beta1.FlinkDeployment{}
		deployment.Spec.Job = &v1beta1.JobSpec{SQL: &v1beta1.SQLSpec{
			Script: "CREATE TABLE a WITH ('" + option + "' = '/out/${env:KEY}'); INSERT INTO a VALUES (1)",
		}}
		w := FromDeployment(deployment, flink.Defaults{})
		assert.Equal(t, want, w.Redact(failure), option)
		assert.Equal(t, planning, w.Redact(planning), option)
	}
}

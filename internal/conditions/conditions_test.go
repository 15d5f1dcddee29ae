package conditions

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestEachSummaryReplacesTheLast(t *testing.T) {
	var status v1beta1.ConditionedStatus
	assert.Zero(t, Get(&status))
	for _, row := range []struct {
		summary    Summary
		conditions []string
		error      string
	}{
		{New(Reconciling, v1beta1.ReasonDeploying, "Why."), []string{"Ready=False", "Reconciling=True"}, ""},
		{New(Stalled, v1beta1.ReasonNameTaken, "Why."), []string{"Ready=False", "Stalled=True"},
			`{"message":"Why.","type":"NameTaken"}`},
		{New(Reconciling, v1beta1.ReasonPodBlocked, "Why."), []string{"Ready=False", "Reconciling=True"},
			`{"message":"Why.","type":"PodBlocked"}`},
		{New(Ready, v1beta1.ReasonJobRunning, "Why."), []string{"Ready=True"}, ""},
	} {
		Set(&status, 3, metav1.Now(), row.summary)

		var conditions []string
		for _, condition := range status.Conditions {
			conditions = append(conditions, condition.Type+"="+string(condition.Status))
			assert.EqualValues(t, 3, condition.ObservedGeneration)
		}
		assert.Equal(t, row.conditions, conditions)
		assert.Equal(t, row.error, status.Error)
		assert.Equal(t, row.summary, Get(&status))
	}
}

func TestAStoredDeadlineCanBeTakenBack(t *testing.T) {
	waiting := New(Reconciling, v1beta1.ReasonDeploying, "Creating the cluster.")
	stored := New(Stalled, v1beta1.ReasonDeploying, "No progress by the deadline. Creating the cluster.")
	assert.Equal(t, stored, waiting.Overdue())
	assert.Equal(t, waiting, stored.WithoutDeadline())

	failed := New(Stalled, v1beta1.ReasonJobFailed, "The job failed.")
	assert.Equal(t, failed, failed.WithoutDeadline())
}

package statustest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func health(holds, reason string) v1beta1.ConditionedStatus {
	condition := metav1.Condition{Type: holds, Status: metav1.ConditionTrue, Reason: reason, Message: "Why.", ObservedGeneration: 2}
	h := v1beta1.ConditionedStatus{ObservedGeneration: 2, Conditions: []metav1.Condition{condition}}
	if holds != v1beta1.ConditionReady {
		condition.Type, condition.Status = v1beta1.ConditionReady, metav1.ConditionFalse
		h.Conditions = append(h.Conditions, condition)
	}
	if holds == v1beta1.ConditionStalled {
		h.Error = "Why."
	}
	return h
}

func expect(t *testing.T, broken string, object v1beta1.Object) {
	t.Helper()
	if broken == "" {
		assert.NoError(t, Check(object))
	} else {
		assert.ErrorContains(t, Check(object), broken)
	}
}

func TestDeployments(t *testing.T) {
	type app = v1beta1.FlinkDeployment
	in := func(holds, reason string, state v1beta1.LifecycleState) func(*app) {
		return func(d *app) { d.Status.ConditionedStatus, d.Status.LifecycleState = health(holds, reason), state }
	}
	for name, row := range map[string]struct {
		change func(*app)
		broken string
	}{
		"running":         {func(*app) {}, ""},
		"never looked at": {func(d *app) { d.Status = v1beta1.FlinkDeploymentStatus{}; d.Status.ObservedGeneration = -1 }, ""},
		"another operator's": {func(d *app) {
			d.Status.Conditions, d.Status.ReconciliationStatus.LastReconciledSpec = nil, "{}"
		}, ""},
		"an edit not yet seen": {func(d *app) { d.Generation, d.Spec.Job.State = 3, v1beta1.JobSuspended }, ""},
		"restarting":           {in("Reconciling", "JobRestarting", "STABLE"), ""},
		"failed":               {in("Stalled", "JobFailed", "FAILED"), ""},

		"no conditions": {func(d *app) { d.Status.Conditions = nil }, "no Ready"},
		"nothing holds": {func(d *app) { d.Status.Conditions[0].Status = "False" }, "exactly one"},
		"two hold": {func(d *app) {
			d.Status.ConditionedStatus = health("Stalled", "X")
			d.Status.Conditions[1].Status = "True"
		}, "exactly one"},
		"a stale condition":       {func(d *app) { d.Status.Conditions[0].ObservedGeneration = 1 }, "describes generation 1"},
		"ready with an error":     {func(d *app) { d.Status.Error = "x" }, "Ready with the error"},
		"stalled without one":     {func(d *app) { d.Status.ConditionedStatus = health("Stalled", "X"); d.Status.Error = "" }, "no error"},
		"ready while upgrading":   {in("Ready", "JobRunning", "UPGRADING"), "not one of"},
		"suspended too early":     {in("Reconciling", "Stopping", "SUSPENDED"), "not one of"},
		"failed but stable":       {in("Stalled", "JobFailed", "STABLE"), "not one of"},
		"deleting unasked":        {in("Reconciling", "Deleting", "DELETING"), "not being deleted"},
		"ready against the spec":  {func(d *app) { d.Spec.Job.State = v1beta1.JobSuspended }, "spec.job.state"},
		"ready without a job":     {func(d *app) { d.Status.JobStatus.State = v1beta1.StateRestarting }, "RESTARTING"},
		"ready without a manager": {func(d *app) { d.Status.JobManagerDeploymentStatus = v1beta1.JobManagerMissing }, "MISSING"},
	} {
		t.Run(name, func(t *testing.T) {
			d := &app{}
			d.Generation, d.Spec.Job = 2, &v1beta1.JobSpec{}
			in("Ready", "JobRunning", "STABLE")(d)
			d.Status.JobStatus.State, d.Status.JobManagerDeploymentStatus = v1beta1.StateRunning, v1beta1.JobManagerReady
			row.change(d)
			expect(t, row.broken, d)
		})
	}
}

func TestSnapshots(t *testing.T) {
	for _, row := range []struct {
		holds  string
		state  v1beta1.SnapshotState
		broken string
	}{
		{"Reconciling", v1beta1.SnapshotInProgress, ""},
		{"Ready", v1beta1.SnapshotCompleted, ""},
		{"Stalled", v1beta1.SnapshotAbandoned, ""},
		{"Ready", v1beta1.SnapshotInProgress, "Ready with"},
		{"Reconciling", v1beta1.SnapshotCompleted, "Reconciling with"},
		{"Reconciling", v1beta1.SnapshotFailed, "Reconciling with"},
	} {
		snapshot := &v1beta1.FlinkStateSnapshot{Status: v1beta1.FlinkStateSnapshotStatus{ConditionedStatus: health(row.holds, "X"), State: row.state}}
		snapshot.Generation = 2
		expect(t, row.broken, snapshot)
	}
}

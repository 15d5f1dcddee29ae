package statustest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func statusWith(condition, reason string) v1beta1.ConditionedStatus {
	entry := metav1.Condition{
		Type: condition, Status: metav1.ConditionTrue, Reason: reason, Message: "Why.", ObservedGeneration: 2,
	}
	h := v1beta1.ConditionedStatus{ObservedGeneration: 2, Conditions: []metav1.Condition{entry}}
	if condition != v1beta1.ConditionReady {
		entry.Type = v1beta1.ConditionReady
		entry.Status = metav1.ConditionFalse
		h.Conditions = append(h.Conditions, entry)
	}
	if condition == v1beta1.ConditionStalled {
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
	in := func(condition, reason string, state v1beta1.LifecycleState) func(*app) {
		return func(d *app) {
			d.Status.ConditionedStatus = statusWith(condition, reason)
			d.Status.LifecycleState = state
		}
	}
	for name, row := range map[string]struct {
		change func(*app)
		broken string
	}{
		"running": {func(*app) {}, ""},
		"never looked at": {
			func(d *app) { d.Status = v1beta1.FlinkDeploymentStatus{}; d.Status.ObservedGeneration = -1 }, "",
		},
		"another operator's": {func(d *app) {
			d.Status.Conditions = nil
			d.Status.ReconciliationStatus.LastReconciledSpec = "{}"
		}, ""},
		"an edit not yet seen": {func(d *app) {
			d.Generation = 3
			d.Spec.Job.State = v1beta1.JobSuspended
		}, ""},
		"restarting": {in("Reconciling", "JobRestarting", "STABLE"), ""},
		"failed":     {in("Stalled", "JobFailed", "FAILED"), ""},

		"no conditions":   {func(d *app) { d.Status.Conditions = nil }, "no Ready"},
		"nothing is True": {func(d *app) { d.Status.Conditions[0].Status = "False" }, "exactly one"},
		"two are True": {func(d *app) {
			d.Status.ConditionedStatus = statusWith("Stalled", "X")
			d.Status.Conditions[1].Status = "True"
		}, "exactly one"},
		"a stale condition":   {func(d *app) { d.Status.Conditions[0].ObservedGeneration = 1 }, "describes generation 1"},
		"ready with an error": {func(d *app) { d.Status.Error = "x" }, "Ready with the error"},
		"stalled without one": {
			func(d *app) { d.Status.ConditionedStatus = statusWith("Stalled", "X"); d.Status.Error = "" }, "no error",
		},
		"ready while upgrading":  {in("Ready", "JobRunning", "UPGRADING"), "not one of"},
		"suspended too early":    {in("Reconciling", "Stopping", "SUSPENDED"), "not one of"},
		"failed but stable":      {in("Stalled", "JobFailed", "STABLE"), "not one of"},
		"deleting unasked":       {in("Reconciling", "Deleting", "DELETING"), "not being deleted"},
		"ready against the spec": {func(d *app) { d.Spec.Job.State = v1beta1.JobSuspended }, "spec.job.state"},
		"ready without a job":    {func(d *app) { d.Status.JobStatus.State = v1beta1.StateRestarting }, "RESTARTING"},
		"ready without a manager": {
			func(d *app) { d.Status.JobManagerDeploymentStatus = v1beta1.JobManagerMissing }, "MISSING",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := &app{}
			d.Generation = 2
			d.Spec.Job = &v1beta1.JobSpec{}
			in("Ready", "JobRunning", "STABLE")(d)
			d.Status.JobStatus.State = v1beta1.StateRunning
			d.Status.JobManagerDeploymentStatus = v1beta1.JobManagerReady
			row.change(d)
			expect(t, row.broken, d)
		})
	}
}

func TestSnapshots(t *testing.T) {
	for _, row := range []struct {
		condition string
		state     v1beta1.SnapshotState
		broken    string
	}{
		{"Reconciling", v1beta1.SnapshotInProgress, ""},
		{"Ready", v1beta1.SnapshotCompleted, ""},
		{"Stalled", v1beta1.SnapshotAbandoned, ""},
		{"Ready", v1beta1.SnapshotInProgress, "Ready with"},
		{"Reconciling", v1beta1.SnapshotCompleted, "Reconciling with"},
		{"Reconciling", v1beta1.SnapshotFailed, "Reconciling with"},
	} {
		snapshot := &v1beta1.FlinkStateSnapshot{
			Status: v1beta1.FlinkStateSnapshotStatus{ConditionedStatus: statusWith(row.condition, "X"), State: row.state},
		}
		snapshot.Generation = 2
		expect(t, row.broken, snapshot)
	}
}

package snapshot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

func decode[T any](t *testing.T, fields string) *T {
	var object T
	require.NoError(t, yaml.Unmarshal([]byte("{"+fields+"}"), &object))
	return &object
}

// application is one that Sluice has deployed, and whose job then runs or is suspended.
func application(t *testing.T, state v1beta1.JobState, config string) *workload.Workload {
	object := decode[v1beta1.FlinkDeployment](t,
		`metadata: {name: orders}, spec: {job: {state: suspended}, flinkConfiguration: {`+config+`}}`)
	object.Status = *lifecycle.Decide(lifecycle.Observation{
		Workload: workload.FromDeployment(object, flink.Defaults{}),
		Observed: lifecycle.ObservedState{Live: &lifecycle.LiveState{}},
	}).Status
	object.Spec.Job.State = state
	if state == v1beta1.JobRunning {
		object.Status.JobStatus.State = v1beta1.StateRunning
		object.Status.Sluice.Run = &v1beta1.Run{JobID: "job", Step: v1beta1.RunStarted, WasRunning: true}
	}
	return workload.FromDeployment(object, flink.Defaults{})
}

func TestDecisions(t *testing.T) {
	const (
		reference = `jobReference: {kind: FlinkDeployment, name: orders}`
		wanted    = `spec: {savepoint: {}, backoffLimit: 0, ` + reference + `}`
		triggered = wanted + `, status: {state: IN_PROGRESS, triggerId: one}`
		deleted   = wanted + `, metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"},
			status: {state: COMPLETED, triggerId: one, path: "s3://b/s"}`
		checked = `spec: {checkpoint: {}, ` + reference + `}, status: {state: IN_PROGRESS`
	)
	running := application(t, v1beta1.JobRunning, "s3.secret-key: hunter2")
	suspended := application(t, v1beta1.JobSuspended, "")
	inHA := application(t, v1beta1.JobSuspended, "")
	inHA.Status.Sluice.Restore.Source = v1beta1.RestoreHA
	job := &rest.Job{State: v1beta1.StateRunning, Tasks: rest.Tasks{Total: 1, Running: 1}}
	answer := func(result *rest.OperationResult) *LiveState {
		return &LiveState{JobManagerRuns: true, Job: job, Operation: result}
	}
	for _, test := range []struct {
		name, snapshot string
		target         *workload.Workload
		live           *LiveState
		lastResult     *ActionResult
		want           string
	}{
		{"a cache starts nothing", wanted, running, nil, nil, "Inspect"},
		{"a cache abandons nothing", wanted, nil, nil, nil, "Inspect"},
		{"a cache finalizes nothing", deleted, nil, nil, nil, "Inspect"},
		{"the trigger ID comes first", wanted, running, answer(nil), nil, "IN_PROGRESS InProgress"},
		{"then the request", triggered, running, answer(nil), nil, "Trigger IN_PROGRESS InProgress"},
		{"a rejection is a failure",
			triggered, running, answer(nil), &ActionResult{"one", ActionTrigger, "no directory"}, "FAILED SnapshotFailed"},
		{"but not of a later attempt",
			triggered, running, answer(nil), &ActionResult{"old", ActionTrigger, "no directory"},
			"Trigger IN_PROGRESS InProgress"},
		{"a failure keeps secrets",
			triggered, running, answer(&rest.OperationResult{Done: true, Failure: "bad key hunter2"}), nil,
			"FAILED SnapshotFailed"},
		{"a result outlives its job",
			triggered, suspended, answer(&rest.OperationResult{Done: true, Location: "s3://b/s"}), nil, "COMPLETED Completed"},
		{"silence is no result",
			triggered, suspended, &LiveState{JobManagerRuns: true, ReadError: "timeout"}, nil, "IN_PROGRESS WaitingForJob"},
		{"no target", wanted, nil, &LiveState{}, nil, "ABANDONED SnapshotAbandoned"},
		{"a registration needs no job",
			`spec: {savepoint: {alreadyExists: true, path: "s3://b/s"}}`, nil, nil, nil, "COMPLETED Completed"},
		{"neither kind", `spec: {` + reference + `}`, running, nil, nil, "TRIGGER_PENDING SpecRefused"},
		{"a checkpoint waits for its path",
			checked + `}`, running, answer(&rest.OperationResult{Done: true}), nil, "IN_PROGRESS InProgress"},
		{"but not for good",
			checked + `, resultTimestamp: "2026-01-01T11:59:00Z"}`,
			running, answer(&rest.OperationResult{Done: true}), nil, "COMPLETED Completed"},
		{"disposal", deleted, running, answer(nil), nil, "Dispose COMPLETED Disposing"},
		{"its result is checked",
			deleted, running, answer(&rest.OperationResult{Done: true, Failure: "denied"}), nil, "COMPLETED DisposalFailed"},
		{"its success ends the deletion", deleted, running, answer(&rest.OperationResult{Done: true}), nil, "Release"},
		{"an unlisted job may need it", deleted, running, &LiveState{JobManagerRuns: true}, nil, "COMPLETED WaitingForJob"},
		{"one that has yet to restore, too",
			deleted, running, &LiveState{JobManagerRuns: true, Job: &rest.Job{}}, nil, "COMPLETED WaitingForJob"},
		{"high-availability data, too", deleted, inHA, &LiveState{JobManagerRuns: true}, nil, "COMPLETED WaitingForJob"},
		{"unread statistics may name it",
			deleted, running, &LiveState{JobManagerRuns: true, Job: job, ReadError: "timeout"}, nil, "COMPLETED WaitingForJob"},
		{"a duplicate keeps the files",
			deleted, running, &LiveState{JobManagerRuns: true, Job: job, Duplicate: "other"}, nil, "Release FilesLeft"},
		{"no JobManager will come", deleted, suspended, &LiveState{}, nil, "Release FilesLeft"},
	} {
		t.Run(test.name, func(t *testing.T) {
			decision := Decide(Observation{
				Snapshot:   decode[v1beta1.FlinkStateSnapshot](t, test.snapshot),
				Target:     test.target,
				Now:        thursday,
				RandomID:   "new",
				Live:       test.live,
				LastResult: test.lastResult,
			})
			got := string(decision.Action)
			if status := decision.Status; status != nil {
				got += " " + string(status.State) + " " + status.Conditions[0].Reason
				assert.NotContains(t, fmt.Sprint(status), "hunter2")
			}
			if decision.Event != nil {
				got += " " + string(decision.Event.Reason)
			}
			assert.Equal(t, test.want, strings.TrimSpace(got))
		})
	}
}

func TestNeedsSavepoint(t *testing.T) {
	const (
		initial = `spec: {job: {initialSavepointPath: "s3a://b/s/_metadata", savepointRedeployNonce: 2}}`
		record  = `, status: {sluice: {restore: {source: %s}},
			reconciliationStatus: {lastReconciledSpec: '{"job": {"savepointRedeployNonce": %d}}'}}`
	)
	for fields, want := range map[string]bool{
		`status: {sluice: {restore: {path: "s3://b/s/"}}}`:          true,
		`status: {sluice: {run: {from: {path: "s3://b//s"}}}}`:      true,
		`status: {jobStatus: {upgradeSavepointPath: "s3://b/s"}}`:   true,
		`status: {sluice: {restore: {path: "s3://b/s2"}, run: {}}}`: false,
		`status: {sluice: {restore: {path: "s3://other/s"}}}`:       false,
		initial: true,
		initial + fmt.Sprintf(record, "Initial", 2):    true,
		initial + fmt.Sprintf(record, "Checkpoint", 1): true,
		initial + fmt.Sprintf(record, "Checkpoint", 2): false,
	} {
		job := decode[v1beta1.FlinkSessionJob](t, fields)
		assert.Equal(t, want, NeedsSavepoint(&job.Spec.CommonSpec, &job.Status, "s3://b/s"), fields)
	}
}

func TestHistory(t *testing.T) {
	var existing []*v1beta1.FlinkStateSnapshot
	for hours, entry := range []string{
		"PERIODIC IN_PROGRESS", "PERIODIC FAILED", "PERIODIC FAILED", "PERIODIC COMPLETED",
		"MANUAL COMPLETED", "UPGRADE COMPLETED", "PERIODIC COMPLETED",
	} {
		trigger, state, _ := strings.Cut(entry, " ")
		existing = append(existing, decode[v1beta1.FlinkStateSnapshot](t, fmt.Sprintf(
			`metadata: {name: "%d", labels: {snapshot.trigger-type: %s}}, spec: {savepoint: {}},
			status: {state: %s, triggerTimestamp: "%s"}`,
			hours, trigger, state, timestamp(thursday.Add(-time.Duration(hours)*time.Hour)))))
	}
	const limit = "kubernetes.operator.savepoint.history.max."
	for config, want := range map[string]string{
		"":                    " 18h0m0s",
		limit + "count: 2":    "6 19h0m0s",
		limit + "count: 0":    "6521 0s",
		limit + "age: 90 min": "652 30m0s",
		limit + "count: 0, kubernetes.operator.savepoint.cleanup.enabled: false": " 0s",
	} {
		expired, again := Expired(application(t, v1beta1.JobRunning, config), existing, thursday)
		names := ""
		for _, snapshot := range expired {
			names += snapshot.Name
		}
		assert.Equal(t, want, names+" "+again.String(), config)
	}
	expired, _ := Expired(application(t, v1beta1.JobSuspended, limit+"count: 0"), existing, thursday)
	assert.Empty(t, expired)
}

var thursday = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC).In(time.FixedZone("east", 5*3600))

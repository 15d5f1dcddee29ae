package plugin

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/workload"
)

// summary is what a resource says about itself. Scripts read its JSON.
type summary struct {
	Kind      string                `json:"kind"`
	Namespace string                `json:"namespace"`
	Name      string                `json:"name"`
	Ready     bool                  `json:"ready"`
	Stalled   bool                  `json:"stalled"`
	Reason    v1beta1.Reason        `json:"reason"`
	Message   string                `json:"message"`
	JobID     string                `json:"jobId,omitempty"`
	JobState  v1beta1.FlinkJobState `json:"jobState,omitempty"`
	// StartTime is absent unless the job runs.
	StartTime time.Time `json:"startTime,omitzero"`
	// RestorePoint is what a suspended job will start from.
	RestorePoint string `json:"restorePoint,omitempty"`

	// suspended may be true of a Stalled resource too.
	suspended bool
}

// reasonPending stands for a status that does not describe the present spec.
const reasonPending v1beta1.Reason = "Pending"

// reasonOtherOperator stands for a status that has none of Sluice's conditions, and never will before a takeover.
const reasonOtherOperator v1beta1.Reason = "OtherOperator"

func summarize(object v1beta1.Object) summary {
	var status *v1beta1.ConditionedStatus
	var job v1beta1.JobStatus
	var lifecycle v1beta1.LifecycleState
	ofOtherOperator := false
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		status, job = &object.Status.ConditionedStatus, object.Status.JobStatus
		ofOtherOperator = workload.WrittenByOtherOperator(&object.Status.CommonStatus)
		lifecycle = object.Status.LifecycleState
	case *v1beta1.FlinkSessionJob:
		status, job = &object.Status.ConditionedStatus, object.Status.JobStatus
		ofOtherOperator = workload.WrittenByOtherOperator(&object.Status)
		lifecycle = object.Status.LifecycleState
	case *v1beta1.FlinkBlueGreenDeployment:
		status, job = &object.Status.ConditionedStatus, object.Status.JobStatus
		ofOtherOperator = object.Status.Sluice == nil && !object.Status.IsDefault()
	case *v1beta1.FlinkStateSnapshot:
		status = &object.Status.ConditionedStatus
	}
	state := conditions.Get(status)
	if ofOtherOperator {
		state = conditions.New(conditions.Reconciling, reasonOtherOperator, "Another operator runs it.")
	} else if status.ObservedGeneration < object.GetGeneration() || state.Reason == "" {
		state = conditions.New(conditions.Reconciling, reasonPending, "Sluice has not acted on this spec yet.")
	}
	s := summary{
		Kind: kindOf(object), Namespace: object.GetNamespace(), Name: object.GetName(),
		Ready: state.State == conditions.Ready, Stalled: state.State == conditions.Stalled,
		Reason: state.Reason, Message: state.Message, JobID: job.JobID, JobState: job.State,
		suspended: lifecycle == v1beta1.LifecycleSuspended,
	}
	if millis, err := strconv.ParseInt(job.StartTime, 10, 64); err == nil && job.State == v1beta1.StateRunning {
		s.StartTime = time.UnixMilli(millis).UTC()
	}
	if s.Reason == v1beta1.ReasonSuspended {
		s.RestorePoint = job.UpgradeSavepointPath
	}
	return s
}

func (s summary) explanation() string { return string(s.Reason) + ": " + s.Message }

func (s summary) readiness() string {
	switch {
	case s.Ready:
		return "Ready"
	case s.Stalled:
		return "Stalled"
	default:
		return "Reconciling"
	}
}

// unknown fills a cell that has no value.
const unknown = "-"

// age treats a time in the future as now, since the clocks of the user and of the cluster may differ.
func age(since time.Time) string {
	if since.IsZero() {
		return unknown
	}
	return duration.HumanDuration(max(time.Since(since), 0))
}

func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, unit := float64(bytes)/1024, 0
	for ; value >= 1024; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}

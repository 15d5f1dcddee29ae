// Package statustest holds the rules that every status written by Sluice obeys, for tests to run after each pass.
package statustest

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Check returns every rule that the object's status breaks, or nil. A status that Sluice has not yet reported in
// passes, and one that lags the generation is not compared with the spec.
func Check(object v1beta1.Object) error {
	c := &checker{object: object}
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		if !inherited(&object.Status.CommonStatus) && c.conditions(&object.Status.ConditionedStatus) {
			c.lifecycle(&object.Status.CommonStatus, object.Spec.Job)
			c.jobManager(&object.Status)
		}
	case *v1beta1.FlinkSessionJob:
		if !inherited(&object.Status) && c.conditions(&object.Status.ConditionedStatus) {
			c.lifecycle(&object.Status, object.Spec.Job)
		}
	case *v1beta1.FlinkStateSnapshot:
		if c.conditions(&object.Status.ConditionedStatus) {
			c.snapshot(object)
		}
	}
	return errors.Join(c.broken...)
}

type checker struct {
	object v1beta1.Object
	// holds is the one of Ready, Reconciling and Stalled that is true.
	holds  metav1.Condition
	broken []error
}

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok {
		c.broken = append(c.broken, fmt.Errorf(format, args...))
	}
}

// inherited reports whether the status is still as another operator left it, but for the ledger of a takeover.
func inherited(status *v1beta1.CommonStatus) bool {
	if status.ReconciliationStatus.LastReconciledSpec == "" {
		return false
	}
	ledger := status.Sluice
	return ledger == nil || meta.FindStatusCondition(status.Conditions, v1beta1.ConditionReady) == nil && (ledger.Run == nil || ledger.Run.ID == "")
}

// conditions checks what all kinds share, and reports whether the rest can be judged.
func (c *checker) conditions(health *v1beta1.ConditionedStatus) bool {
	if health.ObservedGeneration <= 0 && len(health.Conditions) == 0 {
		return false
	}
	c.require(health.ObservedGeneration <= c.object.GetGeneration(),
		"observedGeneration %d is ahead of generation %d", health.ObservedGeneration, c.object.GetGeneration())
	ready := meta.FindStatusCondition(health.Conditions, v1beta1.ConditionReady)
	if c.require(ready != nil, "there is no Ready condition"); ready == nil {
		return false
	}
	c.require(ready.Status != metav1.ConditionUnknown, "Ready is Unknown")
	c.require(ready.Reason != "" && ready.Message != "", "Ready lacks a reason or a message")

	var holding []string
	for _, condition := range health.Conditions {
		if !slices.Contains([]string{v1beta1.ConditionReady, v1beta1.ConditionReconciling, v1beta1.ConditionStalled}, condition.Type) {
			continue
		}
		c.require(condition.ObservedGeneration == health.ObservedGeneration,
			"%s describes generation %d, and the status %d", condition.Type, condition.ObservedGeneration, health.ObservedGeneration)
		c.require(condition.Reason == ready.Reason && condition.Message == ready.Message, "%s and Ready give different causes", condition.Type)
		if condition.Status == metav1.ConditionTrue {
			holding, c.holds = append(holding, condition.Type), condition
		} else {
			c.require(condition.Type == v1beta1.ConditionReady, "%s is present but not True", condition.Type)
		}
	}
	c.require(len(holding) == 1, "exactly one of Ready, Reconciling and Stalled must be True, not %v", holding)
	c.require(c.holds.Type != v1beta1.ConditionReady || health.Error == "", "Ready with the error %s", health.Error)
	c.require(c.holds.Type != v1beta1.ConditionStalled || health.Error != "", "Stalled with no error")
	return len(holding) == 1
}

func (c *checker) lifecycle(status *v1beta1.CommonStatus, job *v1beta1.JobSpec) {
	state := status.LifecycleState
	allow := func(states ...v1beta1.LifecycleState) {
		c.require(slices.Contains(states, state), "%s (%s) with lifecycleState %q, not one of %v", c.holds.Type, c.holds.Reason, state, states)
	}
	switch {
	case state == v1beta1.LifecycleDeleting:
		c.require(c.object.GetDeletionTimestamp() != nil, "DELETING, but not being deleted")
		c.require(c.holds.Type != v1beta1.ConditionReady, "Ready while DELETING")
	case c.holds.Type == v1beta1.ConditionReconciling:
		allow(v1beta1.LifecycleCreated, v1beta1.LifecycleDeployed, v1beta1.LifecycleUpgrading, v1beta1.LifecycleRollingBack, v1beta1.LifecycleStable)
	case c.holds.Reason == "JobFailed" || c.holds.Reason == "ProgramFailed" || c.holds.Reason == "RestorePointUnknown":
		allow(v1beta1.LifecycleFailed)
	case c.holds.Reason == "RolledBack":
		allow(v1beta1.LifecycleRolledBack)
	case c.holds.Type == v1beta1.ConditionStalled:
		c.require(state != "" && state != v1beta1.LifecycleCreated, "Stalled with lifecycleState %q", state)
	case c.holds.Reason == "Suspended":
		allow(v1beta1.LifecycleSuspended)
	default:
		allow(v1beta1.LifecycleStable)
	}
	if c.holds.Type == v1beta1.ConditionReady {
		c.readyJob(status, job)
	}
}

func (c *checker) readyJob(status *v1beta1.CommonStatus, job *v1beta1.JobSpec) {
	reason, state := c.holds.Reason, status.JobStatus.State
	switch reason {
	case "JobRunning":
		c.require(state == v1beta1.StateRunning, "JobRunning with the job %q", state)
	case "JobFinished":
		c.require(state == v1beta1.StateFinished, "JobFinished with the job %q", state)
	case "Suspended":
		c.require(state != v1beta1.StateRunning, "Suspended with the job RUNNING")
	default:
		c.require(reason == "ClusterReady", "Ready for the reason %s", reason)
	}
	if job != nil && status.ObservedGeneration == c.object.GetGeneration() {
		c.require((job.State == v1beta1.JobSuspended) == (reason == "Suspended"), "Ready (%s), but spec.job.state is %q", reason, job.State)
	}
}

func (c *checker) jobManager(status *v1beta1.FlinkDeploymentStatus) {
	if c.holds.Type == v1beta1.ConditionReady && (c.holds.Reason == "ClusterReady" || c.holds.Reason == "JobRunning") {
		c.require(status.JobManagerDeploymentStatus == v1beta1.JobManagerReady, "Ready with the JobManager %q", status.JobManagerDeploymentStatus)
	}
}

func (c *checker) snapshot(snapshot *v1beta1.FlinkStateSnapshot) {
	state, holds := snapshot.Status.State, c.holds.Type
	c.require(holds != v1beta1.ConditionReady || state == v1beta1.SnapshotCompleted, "Ready with the snapshot %q", state)
	if snapshot.DeletionTimestamp != nil {
		return
	}
	switch state {
	case v1beta1.SnapshotCompleted:
		c.require(holds == v1beta1.ConditionReady, "%s with the snapshot COMPLETED", holds)
		c.require(snapshot.Spec.Savepoint == nil || snapshot.Status.Path != "", "a COMPLETED savepoint has no path")
	case v1beta1.SnapshotFailed, v1beta1.SnapshotAbandoned:
		c.require(holds == v1beta1.ConditionStalled, "%s with the snapshot %s", holds, state)
	default:
	}
}

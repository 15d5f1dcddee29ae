package workload

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// StatusChecksum digests the fields of a status that any operator changes when it runs the resource. Sluice stores it
// with each status that it writes.
func StatusChecksum(status *v1beta1.CommonStatus) string {
	return digest(status.ReconciliationStatus.LastReconciledSpec + status.JobStatus.JobID)
}

// WrittenByOtherOperator reports whether another operator was the last to write the status.
func WrittenByOtherOperator(status *v1beta1.CommonStatus) bool {
	if status.Sluice == nil {
		return status.LifecycleState != "" || status.ReconciliationStatus.LastReconciledSpec != ""
	}
	return status.Sluice.StatusChecksum != StatusChecksum(status)
}

// ManagedByOtherOperator reports whether another operator was the last to run the resource.
func (w *Workload) ManagedByOtherOperator() bool {
	return WrittenByOtherOperator(&w.Status.CommonStatus)
}

// TakeoverObstacle is a reason not to take a resource over from another operator.
type TakeoverObstacle struct{ Cause, Fix string }

// TakeoverObstacles returns all that would keep Sluice from taking the resource over, once it is opted in.
func (w *Workload) TakeoverObstacles() (obstacles []TakeoverObstacle) {
	if w.DecodeError != "" {
		return []TakeoverObstacle{{Cause: w.DecodeError + ".", Fix: "Correct it."}}
	}
	config := w.Desired.Config
	hasOwnHAFactory := config.HighAvailability() && !config.KubernetesHA() && !config.ZooKeeperHA()
	if hasOwnHAFactory && !w.Annotated(v1beta1.AnnotationAcceptUnsupported) {
		obstacles = append(obstacles, TakeoverObstacle{
			Cause: "it uses high availability through a factory class of its own, which Sluice lacks.",
			Fix:   "To take it over all the same, annotate it " + v1beta1.AnnotationAcceptUnsupported + "=true.",
		})
	}
	if w.autoscaledUnasked() {
		obstacles = append(obstacles, TakeoverObstacle{
			Cause: "that operator's autoscaler has sized the job, and the settings that Sluice has leave it off.",
			Fix:   "Set " + flink.KeyAutoscaler + " in the resource, or in the chart's defaultConfiguration.",
		})
	}
	state := w.Status.ReconciliationStatus.State
	settled := state == v1beta1.ReconciliationDeployed || state == v1beta1.ReconciliationRolledBack
	// When the Apache operator suspends a job by cancelling it, it leaves the state UPGRADING for good.
	suspended := w.LastReconciled.Suspended() && w.Suspended() && w.Status.JobStatus.State.Terminal()
	if w.Record != nil && !settled && !suspended {
		obstacles = append(obstacles, TakeoverObstacle{
			Cause: "it is in the middle of a change (" + string(state) + ").",
			Fix:   "Let that operator finish it.",
		})
	}
	return obstacles
}

// autoscaledUnasked reports whether the job was autoscaled through the other operator's own defaults. Sluice would
// restart it at the parallelism of its spec.
func (w *Workload) autoscaledUnasked() bool {
	settled := w.Status.ObservedGeneration == w.Meta.Generation
	return settled && w.Written.HasJob() && !w.Written.Config.Has(flink.KeyAutoscaler) && w.recordedDecisions() != nil
}

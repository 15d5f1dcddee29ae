package check

import (
	"encoding/json"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// The rules for an update read the generation and the status of the old object. A file has neither, so this file
// makes them up, on the assumption that the previous revision was deployed and works.

// placeholderSavepoint stands for the savepoint of a suspended job, whose path no file knows.
const placeholderSavepoint = "file:///unnamed"

// assumeGeneration chooses the old object's generation so that a confirmation of state loss counts only if the
// edited revision adds or changes it.
func assumeGeneration(old, edited v1beta1.Object) {
	if old.GetGeneration() != 0 {
		return
	}
	confirmation := edited.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss]
	generation, err := strconv.ParseInt(confirmation, 10, 64)
	if err != nil || confirmation == old.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss] {
		generation = -1
	}
	old.SetGeneration(generation)
}

// assumeDeployed gives the old object the status of a resource that works, unless it was exported from a cluster with
// its own status. The edited object gets the same status, as it does in an update.
func assumeDeployed(old, edited v1beta1.Object, installation rules.Installation) {
	switch old := old.(type) {
	case *v1beta1.FlinkDeployment:
		if old.Status.ReconciliationStatus.LastReconciledSpec == "" {
			recorded := *old.Spec.DeepCopy()
			job := recorded.Job
			if job != nil && job.UpgradeMode == v1beta1.UpgradeLastState && !installation.GateOnly {
				// When Sluice stops a working job, it records a restore point that does not depend on HA data.
				job.UpgradeMode = v1beta1.UpgradeSavepoint
			}
			old.Status.CommonStatus = deployedStatus(recorded, job)
			old.Status.JobManagerDeploymentStatus = v1beta1.JobManagerReady
			if !installation.GateOnly {
				old.Status.Sluice = stateAfterTakeover(workload.FromDeployment(old.DeepCopy(), installation.Defaults))
			}
		}
		edited.(*v1beta1.FlinkDeployment).Status = old.Status
	case *v1beta1.FlinkSessionJob:
		if old.Status.ReconciliationStatus.LastReconciledSpec == "" {
			old.Status = deployedStatus(old.Spec, old.Spec.Job)
			if !installation.GateOnly {
				old.Status.Sluice = stateAfterTakeover(workload.FromSessionJob(old.DeepCopy(), nil, installation.Defaults))
			}
		}
		edited.(*v1beta1.FlinkSessionJob).Status = old.Status
	}
}

// deployedStatus returns the status that the Apache operator writes for a spec that works.
func deployedStatus[Spec v1beta1.FlinkDeploymentSpec | v1beta1.FlinkSessionJobSpec](
	spec Spec, job *v1beta1.JobSpec,
) (status v1beta1.CommonStatus) {
	metadata := v1beta1.RecordMetadata{APIVersion: v1beta1.GroupVersion.String()}
	// The spec was decoded from JSON, so it encodes without an error.
	record, _ := json.Marshal(v1beta1.RecordedSpec[Spec]{Spec: spec, Metadata: metadata})
	status.ReconciliationStatus = v1beta1.ReconciliationStatus{
		State:              v1beta1.ReconciliationDeployed,
		LastReconciledSpec: string(record),
		LastStableSpec:     string(record),
	}
	status.LifecycleState = v1beta1.LifecycleStable
	switch {
	case job == nil:
	case job.State == v1beta1.JobSuspended:
		status.LifecycleState = v1beta1.LifecycleSuspended
		status.JobStatus.State = v1beta1.StateFinished
		status.JobStatus.UpgradeSavepointPath = placeholderSavepoint
	default:
		status.JobStatus.State = v1beta1.StateRunning
	}
	return status
}

// stateAfterTakeover returns the status.sluice that the reconciler would write if it took the resource over.
func stateAfterTakeover(resource *workload.Workload) *v1beta1.ReconcilerState {
	resource.Meta.Annotations = map[string]string{v1beta1.AnnotationAcceptUnsupported: "true"}
	if status := lifecycle.Decide(lifecycle.Observation{Workload: resource, MayTakeOver: true}).Status; status != nil {
		return status.Sluice
	}
	return nil
}

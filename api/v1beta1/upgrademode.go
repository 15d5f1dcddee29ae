package v1beta1

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// apacheFieldManager is the Apache operator's field manager. Some of its releases write their own defaults into the
// spec when they add a finalizer.
const apacheFieldManager = "fabric8-kubernetes-client"

// StatelessByDefault reports whether a job is stateless although its author never said so, because upgradeMode is
// absent or admission filled it in. It returns false if the metadata does not tell, as for a file.
func StatelessByDefault(object metav1.Object, job *JobSpec) bool {
	if job == nil || object.GetAnnotations()[AnnotationStateless] == "true" {
		return false
	}
	if job.UpgradeMode != UpgradeStateless {
		return job.UpgradeMode == ""
	}
	lastApplied := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if appliesStateless(lastApplied) {
		return false
	}
	// The API server notes who wrote a field before it calls webhooks, so a default has no manager.
	managers := object.GetManagedFields()
	for _, manager := range managers {
		byOperator := manager.Manager == apacheFieldManager && lastApplied != ""
		if managesUpgradeMode(manager) && !byOperator {
			return false
		}
	}
	return len(managers) > 0
}

func appliesStateless(manifest string) bool {
	var applied struct {
		Spec struct {
			Job struct {
				UpgradeMode UpgradeMode `json:"upgradeMode"`
			} `json:"job"`
		} `json:"spec"`
	}
	return json.Unmarshal([]byte(manifest), &applied) == nil && applied.Spec.Job.UpgradeMode == UpgradeStateless
}

func managesUpgradeMode(manager metav1.ManagedFieldsEntry) bool {
	if manager.FieldsV1 == nil || manager.Subresource != "" {
		return false
	}
	var fields struct {
		Spec struct {
			Job struct {
				UpgradeMode *struct{} `json:"f:upgradeMode"`
			} `json:"f:job"`
		} `json:"f:spec"`
	}
	return json.Unmarshal(manager.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.Job.UpgradeMode != nil
}

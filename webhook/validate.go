package webhook

import (
	"context"
	"encoding/json"
	"net/http"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	review "sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func (h handlers) validate(ctx context.Context, request review.Request) review.Response {
	if request.SubResource == "scale" {
		return h.validateScale(ctx, request)
	}
	decoded, err := decodeRequest(request)
	if err != nil {
		return review.Errored(http.StatusBadRequest, err)
	}
	if request.Kind.Kind == v1beta1.KindDeployment && !decoded.DryRun {
		h.expectChange(client.ObjectKeyFromObject(decoded.New))
	}
	if decoded.OnlyLoadsScript() {
		// No one would see a refusal. The reconciler checks the script, and the status then shows its faults.
		return review.Allowed("")
	}
	validate := h.validator.Validate
	if decoded.Old != nil && !v1beta1.IsCanary(decoded.Old) {
		edit := editOf(request.OldObject.Raw, request.Object.Raw)
		if edit == policy.OnlySuspends {
			validate = h.validator.ValidateSuspension
		}
		if edit == policy.ChangesSpec && !rules.SpecDecodes(decoded.New) {
			// No rule can read a spec that does not decode. Such an edit is refused like a create, even if the old
			// spec did not decode either.
			decoded.Old = nil
		}
	}
	return respond(ctx, request.Kind.Kind, decoded.New.GetName(), validate(ctx, decoded))
}

func editOf(oldJSON, newJSON []byte) policy.Edit {
	var old, updated map[string]any
	oldErr := kjson.UnmarshalCaseSensitivePreserveInts(oldJSON, &old)
	newErr := kjson.UnmarshalCaseSensitivePreserveInts(newJSON, &updated)
	if oldErr != nil || newErr != nil {
		return policy.ChangesSpec
	}
	return policy.EditOf(old, updated)
}

// validateScale validates `kubectl scale` as an edit of spec.taskManager.replicas.
func (h handlers) validateScale(ctx context.Context, request review.Request) review.Response {
	var scale autoscalingv1.Scale
	if err := json.Unmarshal(request.Object.Raw, &scale); err != nil {
		return review.Errored(http.StatusBadRequest, err)
	}
	key := types.NamespacedName{Namespace: request.Namespace, Name: request.Name}
	old, exists := h.validator.Uncached.Resource(ctx, v1beta1.KindDeployment, key)
	if exists != rules.Yes {
		return review.Allowed("")
	}
	scaled := old.(*v1beta1.FlinkDeployment).DeepCopy()
	if scaled.Spec.TaskManager == nil {
		scaled.Spec.TaskManager = &v1beta1.RoleSpec{}
	}
	scaled.Spec.TaskManager.Replicas = &scale.Spec.Replicas
	result := h.validator.Validate(ctx, admission.Request{New: scaled, Old: old, Requester: request.UserInfo})
	return respond(ctx, v1beta1.KindDeployment, request.Name, result)
}

// validatePolicy refuses a FlinkPolicy that could not be applied.
func validatePolicy(_ context.Context, request review.Request) review.Response {
	var source v1alpha1.FlinkPolicy
	if err := json.Unmarshal(request.Object.Raw, &source); err != nil {
		return review.Errored(http.StatusBadRequest, err)
	}
	response := review.Allowed("")
	if errs := policy.Compile(&source).Errors; len(errs) > 0 {
		kind := v1alpha1.GroupVersion.WithKind(v1alpha1.KindPolicy).GroupKind()
		response.Allowed = false
		response.Result = &apierrors.NewInvalid(kind, source.Name, errs).ErrStatus
	}
	return response
}

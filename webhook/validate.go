package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func (h handlers) validate(ctx context.Context, request ctrladmission.Request) ctrladmission.Response {
	if request.SubResource == "scale" {
		return h.validateScale(ctx, request)
	}
	decoded, err := decodeRequest(request)
	if err != nil {
		return ctrladmission.Errored(http.StatusBadRequest, err)
	}
	if decoded.Old != nil && !v1beta1.IsCanary(decoded.Old) {
		switch editOf(request.OldObject.Raw, request.Object.Raw) {
		case policy.OnlySuspends:
			return answer(ctx, request.Kind.Kind, decoded.New.GetName(), h.cached.ValidateSuspension(ctx, decoded))
		case policy.ChangesSpec:
			// No rule can see into a spec that does not decode, so an edit of it must make it decode.
			if fault := decoded.New.Undecodable(); fault != nil && !strings.HasPrefix(fault.Field, "status") {
				decoded.Old = nil
			}
		case policy.KeepsSpec:
		}
	}
	return answer(ctx, request.Kind.Kind, decoded.New.GetName(), h.judge(ctx, decoded))
}

// judge lets the cache admit, and never find fault: a job's cluster may have been mended a moment ago in the same
// apply. The probe's result is remembered, so judging again is quick; with no time left, it would only lose facts.
func (h handlers) judge(ctx context.Context, request admission.Request) policy.Result {
	if _, isJob := request.New.(*v1beta1.FlinkSessionJob); isJob {
		if result := h.cached.Validate(ctx, request); len(result.Findings) == 0 || ctx.Err() != nil {
			return result
		}
	}
	return h.live.Validate(ctx, request)
}

func editOf(before, after []byte) policy.Edit {
	var old, updated map[string]any
	if kjson.UnmarshalCaseSensitivePreserveInts(before, &old) != nil || kjson.UnmarshalCaseSensitivePreserveInts(after, &updated) != nil {
		return policy.ChangesSpec
	}
	return policy.EditOf(old, updated)
}

// validateScale judges `kubectl scale` as the edit of taskManager.replicas that it is.
func (h handlers) validateScale(ctx context.Context, request ctrladmission.Request) ctrladmission.Response {
	var scale autoscalingv1.Scale
	if err := json.Unmarshal(request.Object.Raw, &scale); err != nil {
		return ctrladmission.Errored(http.StatusBadRequest, err)
	}
	old, exists := h.live.Source.Resource(ctx, v1beta1.KindDeployment, types.NamespacedName{Namespace: request.Namespace, Name: request.Name})
	if exists != rules.Yes {
		return ctrladmission.Allowed("")
	}
	scaled := old.(*v1beta1.FlinkDeployment).DeepCopy()
	if scaled.Spec.TaskManager == nil {
		scaled.Spec.TaskManager = &v1beta1.RoleSpec{}
	}
	scaled.Spec.TaskManager.Replicas = &scale.Spec.Replicas
	result := h.live.Validate(ctx, admission.Request{New: scaled, Old: old, Requester: request.UserInfo})
	return answer(ctx, v1beta1.KindDeployment, request.Name, result)
}

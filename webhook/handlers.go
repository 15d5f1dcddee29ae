// Package webhook answers admission requests: decode, gather facts, evaluate, answer.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// budget leaves the API server's 5 s unspent. A fact that is not in by then stays unknown.
const budget = 4 * time.Second

type handlers struct {
	cached admission.Validator
	// live reads a resource's target from the API server, since it may have been created, changed or deleted
	// a moment ago in the same apply.
	live    admission.Validator
	haOwner haOwnerFunc
}

// Handlers returns the admission handlers by path. The validator's Source is set from the cluster.
func Handlers(validator admission.Validator, cluster *admission.ClusterSource) map[string]http.Handler {
	validator.Views = admission.NewViewCache()
	h := handlers{cached: validator, live: validator, haOwner: cluster.HAOwner}
	h.cached.Source, h.live.Source = cluster, cluster.Uncached()
	return map[string]http.Handler{
		"/validate":        withinBudget(h.validate),
		"/validate-policy": withinBudget(validatePolicy),
		"/blue-green":      withinBudget(h.warnOfBlueGreen),
		"/mutate":          withinBudget(h.mutate),
		"/own-launched":    withinBudget(h.ownLaunched),
	}
}

func withinBudget(handle ctrladmission.HandlerFunc) http.Handler {
	return &ctrladmission.Webhook{Handler: ctrladmission.HandlerFunc(func(ctx context.Context, request ctrladmission.Request) ctrladmission.Response {
		// A shutdown cancels the request's context, and a fact that stays unknown for that would admit.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), budget)
		defer cancel()
		return handle(ctx, request)
	})}
}

func decodeRequest(request ctrladmission.Request) (admission.Request, error) {
	decoded := admission.Request{Requester: request.UserInfo, DryRun: request.DryRun != nil && *request.DryRun}
	var err error
	if decoded.New, err = decode(request, request.Object.Raw); err == nil && request.Operation == admissionv1.Update {
		decoded.Old, err = decode(request, request.OldObject.Raw)
	}
	return decoded, err
}

func decode(request ctrladmission.Request, raw []byte) (v1beta1.Object, error) {
	object := v1beta1.New(request.Kind.Kind)
	if object == nil {
		return nil, fmt.Errorf("%q is not a Flink kind", request.Kind.Kind)
	}
	if err := object.UnmarshalJSON(raw); err != nil {
		return nil, fmt.Errorf("the %s is not a Kubernetes object", request.Kind.Kind)
	}
	object.SetNamespace(request.Namespace)
	return object, nil
}
